// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A fabric seen as a tree.
#pragma once

#include <vector>

#include "draw/switches.hpp"

namespace softib::cli::picture {

struct Tiers {
  Tiers(const Topology& topology, const Switches& all_switches);

  // The switches of some tiers, by name.
  [[nodiscard]] Nodes between(unsigned low, unsigned high) const;
  // The switches of each tier that hang together with the tiers below: a pod's leaves, its spines,
  // and all cores.
  [[nodiscard]] std::vector<Nodes> groups() const;

  const Switches& switches;
  // By node: 0 for CAs and routers, 1 for the switches that hosts are cabled to, and for the others
  // 1 more than their distance from those.
  std::vector<unsigned> of;
  unsigned top = 1;
  bool is_tree = true;  // few cables stay within a tier
};

}  // namespace softib::cli::picture
