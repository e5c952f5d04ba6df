// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string>

#include "topology/topology.hpp"

namespace softib::cli {

// A folded host is only counted in its switch. Attached hosts, and those whose cable is down or
// faulty, are never folded.
enum class HostStyle : std::uint8_t { kAuto, kShow, kFold };

// A Graphviz graph with every position fixed: dot takes minutes to lay a large cluster out, and
// makes a picture too wide to read.
std::string draw_dot(const Topology& topology, HostStyle style);

}  // namespace softib::cli
