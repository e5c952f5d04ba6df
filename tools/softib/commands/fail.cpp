// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/fail.hpp"

#include <algorithm>

#include "error.hpp"
#include "host/host.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/reach.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

bool asks_for_fault(const FailOptions& options) {
  return options.faults.registration || options.faults.qp_creation || options.qpn;
}

std::vector<NodeIndex> adapters_named(const Topology& live, const std::string& name) {
  if (name.empty()) {
    return attached_nodes(live);
  }
  std::vector<NodeIndex> nodes = select_nodes(live, name);
  std::erase_if(nodes, [&](NodeIndex index) { return live.nodes[index].device.empty(); });
  if (nodes.empty()) {
    throw Error("\"{}\" is no attached CA, so it has no programs", printable(name));
  }
  return nodes;
}

std::string host_faults_table(const Topology& live, const std::vector<AdapterFaults>& adapters) {
  const auto cell = [](std::optional<std::uint32_t> calls) {
    return calls.value_or(0) == 0 ? "-" : std::to_string(calls.value_or(0));
  };
  std::vector<Cells> rows{{"DEVICE", "REG-MR", "CREATE-QP"}};
  for (const auto& [index, faults] : adapters) {
    rows.push_back(
        {printable(live.nodes[index].device), cell(faults.registration), cell(faults.qp_creation)});
  }
  return align(rows);
}

}  // namespace

std::string fail(Fabric& fabric, const FailOptions& options) {
  const Topology live = fabric.snapshot(Fabric::Detail::kNodes);
  const std::vector<NodeIndex> nodes = adapters_named(live, options.node);
  if (options.qpn && nodes.size() > 1) {
    throw Error("\"{}\" is {}, and --qp is for one", printable(options.node),
                count_of(nodes.size(), "adapter"));
  }
  const bool changes = options.clear || asks_for_fault(options);
  std::vector<AdapterFaults> adapters;
  for (const NodeIndex index : nodes) {
    const Guid guid = live.nodes[index].guid;
    if (changes) {
      fabric.set_host_faults(guid, options.clear ? HostFaults{0, 0} : options.faults, options.qpn);
    }
    adapters.emplace_back(index, fabric.host_faults(guid));
  }
  if (options.json) {
    return host_faults_json(live, adapters);
  }
  return changes ? "" : host_faults_table(live, adapters);
}

void run(const FailOptions& options) {
  if (options.clear && asks_for_fault(options)) {
    throw UsageError("--clear goes with no fault");
  }
  if (asks_for_fault(options) && options.node.empty()) {
    throw UsageError("name the adapter that is to have the fault");
  }
  if (!current_host()->has_verbs()) {
    throw Error("these faults are of verbs, and `softib run` has none; use `softib-vm`");
  }
  Fabric fabric;
  Output().write(fail(fabric, options));
}

}  // namespace softib::cli
