// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which nodes and cables of a file are those of the live fabric.
#pragma once

#include <optional>
#include <vector>

#include "topology/reader.hpp"

namespace softib::cli {

struct NodeFate {
  std::optional<NodeIndex> was;  // the live node that it is, or replaces
  bool kept = false;
};

struct CableFate {
  std::optional<std::uint32_t> was;  // the live cable between the same ports, or that has moved
  bool moved = false;
  bool kept = false;  // its nodes are, and its rate is the same
};

struct Matching {
  // The fabric once it matches the file, in the file's order. What is kept has its GUIDs, LIDs,
  // devices, pulls, faults and growth, and whatever else the file leaves unsaid.
  Topology after;
  // Parallel to its nodes and cables.
  std::vector<NodeFate> nodes;
  std::vector<CableFate> cables;
  // Parallel to the live ones: what each becomes.
  std::vector<std::optional<NodeIndex>> next_node;
  std::vector<std::optional<std::uint32_t>> next_cable;

  [[nodiscard]] bool keeps(NodeIndex live) const {
    const std::optional<NodeIndex> next = next_node[live];
    return next && nodes[*next].kept;
  }
};

// A cable's rate is what the file says, or else `given`, or else what it was, or else `fallback`.
// Throws Error, as "FILE:LINE: cause".
Matching match(const Topology& live, const TopologyFile& file, PartialRate given, Rate fallback);

}  // namespace softib::cli
