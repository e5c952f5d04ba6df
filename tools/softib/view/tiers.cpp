// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/tiers.hpp"

#include <algorithm>
#include <cstring>
#include <string>

namespace softib::cli {
namespace {

using Row = std::vector<NodeIndex>;
using Neighbours = std::vector<std::vector<NodeIndex>>;

// One entry for each cable.
Neighbours find_neighbours(const Topology& topology) {
  Neighbours neighbours(topology.nodes.size());
  for (const Cable& cable : topology.cables) {
    const auto [a, b] = cable.ends;
    if (a.node != b.node) {
      neighbours[a.node].push_back(b.node);
      neighbours[b.node].push_back(a.node);
    }
  }
  return neighbours;
}

// A spine often has a few service hosts too. It shows by neighbours that have far more.
Row find_leaves(const Topology& topology, const Neighbours& neighbours) {
  std::vector<std::ptrdiff_t> hosts(topology.nodes.size());
  for (NodeIndex index = 0; index < hosts.size(); ++index) {
    if (topology.nodes[index].is_switch()) {
      hosts[index] = std::ranges::count_if(
          neighbours[index], [&](NodeIndex peer) { return topology.nodes[peer].is_host(); });
    }
  }
  Row leaves;
  for (NodeIndex index = 0; index < hosts.size(); ++index) {
    const auto dwarfs_it = [&](NodeIndex peer) { return hosts[peer] > 2 * hosts[index]; };
    if (hosts[index] > 0 && std::ranges::none_of(neighbours[index], dwarfs_it)) {
      leaves.push_back(index);
    }
  }
  return leaves;
}

std::vector<unsigned> find_tiers(const Topology& topology, const Neighbours& neighbours) {
  std::vector<unsigned> tiers(topology.nodes.size());
  Row queue = find_leaves(topology, neighbours);
  for (const NodeIndex leaf : queue) {
    tiers[leaf] = 1;
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeIndex index = queue[next];
    for (const NodeIndex peer : neighbours[index]) {
      if (topology.nodes[peer].is_switch() && tiers[peer] == 0) {
        tiers[peer] = tiers[index] + 1;
        queue.push_back(peer);
      }
    }
  }
  for (NodeIndex index = 0; index < tiers.size(); ++index) {
    if (topology.nodes[index].is_switch()) {
      tiers[index] = std::max(tiers[index], 1U);
    }
  }
  return tiers;
}

}  // namespace

std::vector<Row> arrange_in_tiers(const Topology& topology, const std::vector<bool>& shown) {
  const Neighbours neighbours = find_neighbours(topology);
  const std::vector<unsigned> tiers = find_tiers(topology, neighbours);
  std::vector<Row> rows(2);
  for (NodeIndex index = 0; index < tiers.size(); ++index) {
    if (shown[index]) {
      rows.resize(std::max<std::size_t>(rows.size(), tiers[index] + 1));
      rows[tiers[index]].push_back(index);
    }
  }

  // People name leaves by rack, so their names order them best. Every other row follows the row
  // next to it, each node going to the mean place of its neighbours there.
  std::vector<double> place(tiers.size());
  const auto arrange = [&](unsigned tier) {
    for (const NodeIndex index : rows[tier]) {
      double sum = 0;
      double count = 0;
      for (const NodeIndex peer : neighbours[index]) {
        if (tier != 1 && tiers[peer] == std::max(tier, 2U) - 1) {
          sum += place[peer];
          ++count;
        }
      }
      place[index] = count == 0 ? 0 : sum / count;
    }
    std::ranges::stable_sort(rows[tier], [&](NodeIndex a, NodeIndex b) {
      return strverscmp(topology.nodes[a].description.c_str(),
                        topology.nodes[b].description.c_str()) < 0;
    });
    std::ranges::stable_sort(rows[tier], {}, [&](NodeIndex index) { return place[index]; });
    for (std::size_t i = 0; i < rows[tier].size(); ++i) {
      place[rows[tier][i]] = static_cast<double>(i);
    }
  };
  for (unsigned tier = 1; tier < rows.size(); ++tier) {
    arrange(tier);
  }
  arrange(0);
  return rows;
}

}  // namespace softib::cli
