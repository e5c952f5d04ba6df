// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "update/edits.hpp"

namespace softib::cli {
namespace {

bool same_identity(const Node& a, const Node& b) {
  return a.description == b.description && a.system_image_guid == b.system_image_guid &&
         a.vendor_id == b.vendor_id && a.device_id == b.device_id;
}

void add_removals(const Topology& live, const Matching& matching, std::vector<Edit>& edits) {
  for (std::size_t old = 0; old < live.cables.size(); ++old) {
    const auto& [a, b] = live.cables[old].ends;
    const std::optional<std::uint32_t> next = matching.next_cable[old];
    if (!(next && matching.cables[*next].kept) && matching.keeps(a.node) &&
        matching.keeps(b.node)) {
      edits.push_back(disconnect_edit(live, a));
    }
  }
  for (NodeIndex old = 0; old < live.nodes.size(); ++old) {
    if (!matching.keeps(old)) {
      edits.push_back({Edit::Op::kRemoveNode, &live.nodes[old]});
    }
  }
}

void add_node_edits(const Node& node, const Node* old, std::vector<Edit>& edits) {
  if (old == nullptr || !same_identity(node, *old)) {
    edits.push_back({old == nullptr ? Edit::Op::kAddNode : Edit::Op::kChangeNode, &node});
  }
  for (unsigned number = 0; number <= node.port_count(); ++number) {
    if (node.ports[number].guid != (old == nullptr ? 0 : old->ports[number].guid)) {
      edits.push_back({Edit::Op::kAddressPort, &node, number});
    }
  }
}

}  // namespace

Edit connect_edit(const Topology& topology, PortRef from, PortRef to, PartialRate rate) {
  return {Edit::Op::kConnect,
          &topology.nodes[from.node],
          from.port,
          topology.nodes[to.node].guid,
          to.port,
          rate};
}

Edit disconnect_edit(const Topology& topology, PortRef port) {
  return {Edit::Op::kDisconnect, &topology.nodes[port.node], port.port};
}

std::vector<Edit> edits_for(const Topology& live, const Matching& matching) {
  const Topology& after = matching.after;
  std::vector<Edit> edits;
  add_removals(live, matching, edits);
  // A new port may take a GUID that a kept one gives up.
  for (const bool kept : {true, false}) {
    for (NodeIndex index = 0; index < after.nodes.size(); ++index) {
      if (const NodeFate& fate = matching.nodes[index]; fate.kept == kept) {
        add_node_edits(after.nodes[index], kept ? &live.nodes[fate.was.value()] : nullptr, edits);
      }
    }
  }
  for (std::size_t index = 0; index < after.cables.size(); ++index) {
    if (const Cable& cable = after.cables[index]; !matching.cables[index].kept) {
      edits.push_back(
          connect_edit(after, cable.ends[0], cable.ends[1], {cable.rate.width, cable.rate.speed}));
    }
  }
  return edits;
}

}  // namespace softib::cli
