// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/tiers.hpp"

#include <algorithm>
#include <iterator>

namespace softib::cli::picture {
namespace {

// A spine often has a few service hosts too. It shows by neighbours that have far more.
Nodes find_leaves(const Topology& topology, const Switches& switches) {
  std::vector<unsigned> hosts(topology.nodes.size());
  for (NodeIndex index = 0; index < hosts.size(); ++index) {
    for (const NodeIndex peer : switches.peers[index]) {
      hosts[peer] += topology.nodes[index].is_host() ? 1 : 0;
    }
  }
  Nodes leaves;
  std::ranges::copy_if(switches.all, std::back_inserter(leaves), [&](NodeIndex index) {
    const auto dwarfs_it = [&](NodeIndex peer) { return hosts[peer] > 2 * hosts[index]; };
    return hosts[index] > 0 && std::ranges::none_of(switches.peers[index], dwarfs_it);
  });
  return leaves;
}

// A leaf with no hosts yet is as far from the others as a core is, but shares one's spines.
bool is_empty_leaf(const Switches& switches, const std::vector<unsigned>& tiers, NodeIndex index) {
  const Nodes& spines = switches.peers[index];
  return tiers[index] == 3 && spines.size() > 1 &&
         std::ranges::any_of(switches.peers[spines[0]], [&](NodeIndex leaf) {
           return tiers[leaf] == 1 && std::ranges::all_of(spines, [&](NodeIndex spine) {
                    return std::ranges::count(switches.peers[leaf], spine) != 0;
                  });
         });
}

}  // namespace

Tiers::Tiers(const Topology& topology, const Switches& all_switches)
    : switches(all_switches), of(topology.nodes.size()) {
  Nodes queue = find_leaves(topology, switches);
  for (const NodeIndex leaf : queue) {
    of[leaf] = 1;
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const NodeIndex peer : switches.peers[queue[next]]) {
      if (of[peer] == 0) {
        of[peer] = of[queue[next]] + 1;
        queue.push_back(peer);
      }
    }
  }
  for (const NodeIndex index : switches.all) {
    if (of[index] == 0 || is_empty_leaf(switches, of, index)) {
      of[index] = 1;
    }
    top = std::max(top, of[index]);
  }
  std::size_t flat_ends = 0;
  for (const NodeIndex index : switches.all) {
    for (const NodeIndex peer : switches.peers[index]) {
      flat_ends += of[peer] == of[index] ? 1 : 0;
    }
  }
  is_tree = flat_ends / 2 <= std::max<std::size_t>(1, switches.links / 4);
}

Nodes Tiers::between(unsigned low, unsigned high) const {
  Nodes nodes;
  std::ranges::copy_if(switches.all, std::back_inserter(nodes),
                       [&](NodeIndex index) { return low <= of[index] && of[index] <= high; });
  return nodes;
}

std::vector<Nodes> Tiers::groups() const {
  std::vector<Nodes> groups;
  for (unsigned tier = 1; tier <= top; ++tier) {
    for (Nodes& set : components(switches, between(1, std::max(tier, 2U)))) {
      std::erase_if(set, [&](NodeIndex index) { return of[index] != tier; });
      if (!set.empty()) {
        groups.push_back(std::move(set));
      }
    }
  }
  return groups;
}

}  // namespace softib::cli::picture
