// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/cut_off.hpp"

#include "commands/address.hpp"
#include "topology/reach.hpp"

namespace softib::cli {
namespace {

// Gives its ports that have a link. One that has never had a cable has not been cut off.
std::vector<PortRef> mark_if_unlinked(Topology& live, NodeIndex index) {
  std::vector<PortRef> linked;
  bool cabled = false;
  for (unsigned number = 1; number <= live.nodes[index].port_count(); ++number) {
    cabled = cabled || live.any_cable_at({index, number}) != nullptr;
    if (live.has_link({index, number})) {
      linked.push_back({index, number});
    }
  }
  if (cabled && linked.empty()) {
    live.nodes[index].cut_off = "no link is up";
  }
  return linked;
}

}  // namespace

void mark_if_cut_off(Fabric& fabric, Topology& live, NodeIndex index) {
  for (const PortRef port : mark_if_unlinked(live, index)) {
    const std::optional<RouteFault> fault = fabric.isolation(address_in(live, port));
    live.nodes[index].cut_off = fault ? fault->words : "";
    // One good port is enough, and a switch's are all alike.
    if (!fault || live.nodes[index].is_switch()) {
      return;
    }
  }
}

void mark_islands(Fabric& fabric, Topology& live) {
  std::vector<PortRef> linked;
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    std::ranges::copy(mark_if_unlinked(live, index), std::back_inserter(linked));
  }
  const std::vector<std::vector<PortRef>> islands = subnets_of(live, linked);
  std::vector<NodeIndex> joined;
  for (std::size_t i = 0; islands.size() > 1 && i < islands.size(); ++i) {
    const std::optional<RouteFault> fault = fabric.isolation(address_in(live, islands[i].front()));
    for (const PortRef port : islands[i]) {
      if (fault && fault->no_cable) {
        live.nodes[port.node].cut_off = fault->words;
      } else {
        joined.push_back(port.node);
      }
    }
  }
  for (const NodeIndex index : joined) {
    live.nodes[index].cut_off.clear();
  }
}

}  // namespace softib::cli
