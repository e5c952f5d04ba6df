// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The switches and how they are cabled, which is all that a fabric's shape depends on. A cable
// counts whether its link is up or not, so a picture keeps its layout when a link fails.
#pragma once

#include <cstddef>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli::picture {

using Nodes = std::vector<NodeIndex>;

// "leaf2" comes before "leaf10".
void sort_by_name(const Topology& topology, Nodes& nodes);

struct Switches {
  explicit Switches(const Topology& topology);

  Nodes all;                 // by name
  std::vector<Nodes> peers;  // by node: the other switches that it is cabled to, once, by port
  std::size_t links = 0;     // pairs of switches that cables join
};

// The sets that cables join, of some switches. They keep the order of their first members.
std::vector<Nodes> components(const Switches& switches, const Nodes& some);

}  // namespace softib::cli::picture
