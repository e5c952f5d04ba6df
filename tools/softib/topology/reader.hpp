// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/origins.hpp"
#include "topology/scenario.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

struct TopologyFile {
  // Nodes are in the order of their records; those only named as a peer come last.
  Topology topology;
  // "FILE:LINE: what was assumed"
  std::vector<std::string> warnings;
  std::optional<Scenario> scenario;
  Origins origins;

  // For the cables that have no width or speed in the file.
  void set_default_rate(Rate rate);
};

// Reads ibnetdiscover's text or port list, iblinkinfo's output, a .lst file or an ibsim net file.
// Cables for which the text has no width or speed take them from a scenario's options, or else from
// `default_rate`. Throws Error, as "NAME:LINE: cause". It opens no file, and so refuses ibsim's
// `include`.
TopologyFile parse_topology(std::string bytes, const std::string& name, Rate default_rate = {});

// Likewise, from a file or "-", and from those that it includes.
TopologyFile read_topology(const std::string& path, Rate default_rate = {});

}  // namespace softib::cli
