// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/address.hpp"

#include "error.hpp"
#include "topology/lookup.hpp"

namespace softib::cli {
namespace {

// Few names need the ports, which take several times as long to get.
Address resolve(Fabric& fabric, const std::function<Target(const Topology&)>& find) {
  const auto address_in = [&](const Topology& topology) {
    const Target target = find(topology);
    return Address{topology.nodes[target.node].guid, target.port};
  };
  try {
    return address_in(fabric.snapshot(Fabric::Detail::kNodes));
  } catch (const Error&) {
    return address_in(fabric.snapshot());
  }
}

}  // namespace

Guid resolve_node(Fabric& fabric, const std::string& name) {
  return resolve(fabric,
                 [&](const Topology& topology) {
                   return Target{find_node(topology, name), {}};
                 })
      .node;
}

Address resolve_port(Fabric& fabric, const std::string& name) {
  return resolve(fabric, [&](const Topology& topology) {
    const PortRef port = find_port(topology, name);
    return Target{port.node, port.port};
  });
}

Address resolve_node_or_port(Fabric& fabric, const std::string& name) {
  return resolve(fabric, [&](const Topology& topology) { return find_target(topology, name); });
}

}  // namespace softib::cli
