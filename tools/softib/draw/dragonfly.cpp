// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/dragonfly.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace softib::cli::picture {
namespace {

class GroupFinder {
 public:
  explicit GroupFinder(const Switches& switches)
      : switches_(switches), group_of_(switches.peers.size()), marked_(switches.peers.size()) {}

  std::vector<Nodes> find() {
    take_meshes();
    adopt_strays();
    // What is left are small groups that have lost too much to have a triangle.
    for (const Nodes& rest : components(switches_, loose(switches_.all))) {
      take(rest);
    }
    std::map<unsigned, std::size_t> rank;
    std::vector<Nodes> groups(count_);
    for (const NodeIndex index : switches_.all) {
      groups[rank.emplace(group_of_[index], rank.size()).first->second].push_back(index);
    }
    return is_dragonfly(groups) ? groups : std::vector<Nodes>{};
  }

 private:
  [[nodiscard]] Nodes loose(Nodes nodes) const {
    std::erase_if(nodes, [&](NodeIndex index) { return group_of_[index] != 0; });
    return nodes;
  }

  void take(const Nodes& group) {
    ++count_;
    for (const NodeIndex index : group) {
      group_of_[index] = count_;
    }
  }

  // How many of a set each of its members is cabled to.
  std::vector<std::size_t> ties(const Nodes& set) {
    std::vector<std::size_t> counts;
    std::ranges::for_each(set, [&](NodeIndex index) { marked_[index] = 1; });
    for (const NodeIndex index : set) {
      std::size_t& count = counts.emplace_back();
      std::ranges::for_each(switches_.peers[index],
                            [&](NodeIndex peer) { count += marked_[peer]; });
    }
    std::ranges::for_each(set, [&](NodeIndex index) { marked_[index] = 0; });
    return counts;
  }

  // A switch, and those of its neighbours that are cabled to most of each other.
  Nodes mesh_around(NodeIndex index) {
    Nodes mesh = loose(switches_.peers[index]);
    while (!mesh.empty()) {
      const std::vector<std::size_t> counts = ties(mesh);
      const std::size_t least = std::ranges::min(counts);
      if (least != 0 && 3 * (least + 1) >= 2 * mesh.size()) {
        break;
      }
      std::size_t at = 0;
      std::erase_if(mesh, [&](NodeIndex /*member*/) { return counts[at++] == least; });
    }
    mesh.push_back(index);
    return mesh;
  }

  // The largest first, since global cables can make small ones by chance.
  void take_meshes() {
    std::multimap<std::size_t, NodeIndex, std::greater<>> by_size;
    for (const NodeIndex index : switches_.all) {
      by_size.emplace(mesh_around(index).size(), index);
    }
    for (const auto& [size, index] : by_size) {
      if (size >= 3 && group_of_[index] == 0 && mesh_around(index).size() >= 3) {
        take(mesh_around(index));
      }
    }
  }

  void adopt_strays() {
    for (const NodeIndex index : loose(switches_.all)) {
      std::map<unsigned, unsigned> cables;
      unsigned most = 1;
      for (const NodeIndex peer : switches_.peers[index]) {
        if (group_of_[peer] != 0 && ++cables[group_of_[peer]] > most) {
          ++most;
          group_of_[index] = group_of_[peer];
        }
      }
    }
  }

  [[nodiscard]] bool is_dragonfly(const std::vector<Nodes>& groups) const {
    std::size_t largest = 0;
    std::size_t inner_ends = 0;
    std::set<std::pair<unsigned, unsigned>> joined;
    for (const Nodes& group : groups) {
      largest = std::max(largest, group.size());
      for (const NodeIndex index : group) {
        for (const NodeIndex peer : switches_.peers[index]) {
          if (group_of_[peer] == group_of_[index]) {
            ++inner_ends;
          } else {
            joined.emplace(group_of_[index], group_of_[peer]);
          }
        }
      }
    }
    const std::size_t count = groups.size();
    return count >= 2 && largest >= 3 && 4 * inner_ends >= 3 * count * largest * (largest - 1) &&
           3 * joined.size() >= 2 * count * (count - 1);
  }

  const Switches& switches_;
  std::vector<unsigned> group_of_;  // by node: from 1, or 0
  std::vector<unsigned char> marked_;
  unsigned count_ = 0;
};

}  // namespace

std::vector<Nodes> find_dragonfly(const Switches& switches) { return GroupFinder(switches).find(); }

}  // namespace softib::cli::picture
