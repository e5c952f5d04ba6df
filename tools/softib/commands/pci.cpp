// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/pci.hpp"

#include <algorithm>

#include "control/fabric.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/select.hpp"
#include "view/functions.hpp"

namespace softib::cli {
namespace {

// By address. One that is not bound still goes by its device's name.
std::vector<NodeIndex> functions_named(Topology live, const std::string& name) {
  std::vector<NodeIndex> all;
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    if (Node& node = live.nodes[index]; node.function) {
      node.device = node.device.empty() ? node.function->device : node.device;
      all.push_back(index);
    }
  }
  const auto address = [&](NodeIndex index) { return live.nodes[index].function->address; };
  std::ranges::sort(all, {}, address);
  if (name.empty()) {
    return all;
  }
  if (const auto found = std::ranges::find(all, name, address); found != all.end()) {
    return {*found};
  }
  const std::vector<NodeIndex> named = select_nodes(live, name);
  std::erase_if(all, [&](NodeIndex index) { return std::ranges::count(named, index) == 0; });
  if (all.empty()) {
    throw Error("\"{}\" is no PCI function; only an attached CA is", printable(name));
  }
  return all;
}

}  // namespace

void run(const PciCommandOptions& options) {
  const PciFault fault = options.fault.parse();
  if (options.clear && fault.any()) {
    throw UsageError("--clear goes with no fault");
  }
  if (fault.any() && options.node.empty()) {
    throw UsageError("name the adapter that is to have the fault");
  }
  Fabric fabric;
  if (!fabric.info().defaults.pci.enabled) {
    throw Error("the fabric was loaded without --pci, so it has no PCI functions");
  }
  Topology live = fabric.snapshot(Fabric::Detail::kNodes);
  std::vector<NodeIndex> functions = functions_named(live, options.node);
  if (!fault.any() && !options.clear) {
    Output().write(options.json ? functions_json(live, functions)
                                : functions_table(live, functions));
    return;
  }

  std::erase_if(functions, [&](NodeIndex index) { return live.nodes[index].is_inner(); });
  if (functions.empty() && !options.node.empty()) {
    throw Error("\"{}\" is a virtual function, which shares the link of its adapter",
                printable(options.node));
  }
  for (const NodeIndex index : functions) {
    fabric.set_pci_fault(live.nodes[index].guid, fault);
  }
  if (options.json) {
    live = fabric.snapshot(Fabric::Detail::kNodes);
    Output().write(functions_json(live, functions_named(live, "")));
  }
}

}  // namespace softib::cli
