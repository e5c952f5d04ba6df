// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/tables.hpp"

#include "topology/reach.hpp"

namespace softib::cli {
namespace {

std::vector<PortRef> host_ports_of(const Topology& live) {
  std::vector<PortRef> found;
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    const Node& node = live.nodes[index];
    const std::size_t before = found.size();
    for (unsigned number = 1; node.is_host() && number <= node.port_count(); ++number) {
      if (live.any_cable_at({index, number}) != nullptr) {
        found.push_back({index, number});
      }
    }
    if (node.is_host() && found.size() == before) {
      found.push_back({index, 1});
    }
  }
  std::ranges::sort(found, {}, [&](PortRef ref) { return live.port(ref).guid; });
  return found;
}

}  // namespace

Tables::Tables(Topology topology) : live(std::move(topology)), routes(live.nodes.size()) {
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    const Node& node = live.nodes[index];
    first_port.push_back(static_cast<PortIndex>(ports.size()));
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      ports.push_back({.node = index,
                       .number = static_cast<std::uint8_t>(number),
                       .on_switch = node.is_switch(),
                       .state = static_cast<softib::PortState>(node.ports[number].state)});
    }
  }
  first_port.push_back(static_cast<PortIndex>(ports.size()));
  for (const Cable& cable : live.cables) {
    for (const PortRef end : cable.ends) {
      ports[index_of(end)].peer = cable.link_up ? index_of(cable.other_end(end)) : kNoPort;
    }
  }

  std::vector<PortRef> starts = host_ports_of(live);
  for (const PortRef ref : starts) {
    hosts.push_back(host_at(ref));
  }
  island.resize(ports.size());
  for (PortIndex port = 0; port < ports.size(); ++port) {
    island[port] = port;
    if (ports[port].peer != kNoPort) {
      starts.push_back(ref_of(port));
    }
  }
  for (const std::vector<PortRef>& subnet : subnets_of(live, starts)) {
    const bool goes_on = std::ranges::any_of(
        subnet, [&](PortRef ref) { return live.port(ref).remote && live.has_link(ref); });
    for (const PortRef ref : subnet) {
      const std::uint32_t number = goes_on ? kNoPort : index_of(subnet.front());
      island[index_of(ref)] =
          island[ports[index_of(ref)].on_switch ? first_port[ref.node] : index_of(ref)] = number;
    }
  }
}

HostPort Tables::host_at(PortRef ref) const {
  const Port& port = live.nodes[ref.node].address_of(ref.port);
  const unsigned count = port.lid != 0 ? 1U << port.lmc : 1;
  const unsigned base = port.lid & ~(count - 1);
  // LID 0 is nobody's, though an LMC may reach down to it.
  const unsigned first = port.lid != 0 ? std::max(base, 1U) : 0;
  return {index_of(ref), static_cast<std::uint16_t>(first),
          static_cast<std::uint16_t>(base + count - first)};
}

}  // namespace softib::cli
