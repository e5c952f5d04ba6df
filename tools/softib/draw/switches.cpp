// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/switches.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

namespace softib::cli::picture {

void sort_by_name(const Topology& topology, Nodes& nodes) {
  std::ranges::sort(nodes, [&](NodeIndex left, NodeIndex right) {
    const Node& a = topology.nodes[left];
    const Node& b = topology.nodes[right];
    const int order = strverscmp(a.description.c_str(), b.description.c_str());
    return order != 0 ? order < 0 : a.guid < b.guid;
  });
}

Switches::Switches(const Topology& topology) : peers(topology.nodes.size()) {
  for (NodeIndex index = 0; index < peers.size(); ++index) {
    if (topology.nodes[index].is_switch()) {
      all.push_back(index);
    }
    for (unsigned port = 1; port <= topology.nodes[index].port_count(); ++port) {
      const Cable* cable = topology.cable_at({index, port});
      const NodeIndex peer = cable != nullptr ? cable->other_end({index, port}).node : index;
      if (peer != index && topology.nodes[peer].is_switch() &&
          std::ranges::count(peers[index], peer) == 0) {
        peers[index].push_back(peer);
        links += topology.nodes[index].is_switch() && index < peer ? 1 : 0;
      }
    }
  }
  sort_by_name(topology, all);
}

std::vector<Nodes> components(const Switches& switches, const Nodes& some) {
  constexpr std::size_t kUnseen = ~std::size_t{0};
  std::map<NodeIndex, std::size_t> set_of;
  for (const NodeIndex index : some) {
    set_of[index] = kUnseen;
  }
  std::vector<Nodes> sets;
  for (const NodeIndex first : some) {
    for (Nodes todo{first}; !todo.empty();) {
      const auto found = set_of.find(todo.back());
      todo.pop_back();
      if (found != set_of.end() && found->second == kUnseen) {
        found->second = sets.size();
        const Nodes& peers = switches.peers[found->first];
        todo.insert(todo.end(), peers.begin(), peers.end());
      }
    }
    sets.resize(std::max(sets.size(), set_of[first] + 1));
    sets[set_of[first]].push_back(first);
  }
  return sets;
}

}  // namespace softib::cli::picture
