// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regular fabrics. Each function throws UsageError for a shape that can't be built.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

// A non-blocking folded Clos network.
struct FatTreeShape {
  unsigned radix = 8;
  unsigned levels = 2;
  unsigned hosts = 0;  // 0 for as many as fit
};

struct TorusShape {
  std::vector<unsigned> dimensions{4, 4};
  unsigned hosts_per_switch = 1;
};

// Groups of fully meshed switches, with cables between each pair of groups.
struct DragonflyShape {
  unsigned groups = 5;
  unsigned switches_per_group = 4;
  unsigned hosts_per_switch = 2;
  unsigned global_cables = 1;
};

Topology generate(const FatTreeShape& shape, Rate rate);
Topology generate(const TorusShape& shape, Rate rate);
Topology generate(const DragonflyShape& shape, Rate rate);

// "4x4x3"
std::vector<unsigned> parse_dimensions(std::string_view text);

// The torus-2QoS.conf with which OpenSM routes that torus.
std::string torus_2qos_conf(const TorusShape& shape);

}  // namespace softib::cli
