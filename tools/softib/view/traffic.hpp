// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the command prints of a timed fabric.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "control/traffic.hpp"
#include "traffic/congestion.hpp"

namespace softib::cli {

struct TrafficReport {
  const Topology& live;  // afterwards
  const std::vector<Flow>& flows;
  std::vector<FlowResult> results;
  TrafficState state;
  Congestion congestion;
  std::uint64_t packet_hops = 0;
  std::uint64_t wall_ns = 0;
};

// Each list has at most `top` lines, but for that of the flows while they are few.
std::string traffic_text(const TrafficReport& report, std::size_t top);
std::string traffic_json(const TrafficReport& report, std::size_t top);

// For `softib show`.
std::string clock_lines(const VirtualClock& clock);

// As in "67%".
std::string percent(double share);

}  // namespace softib::cli
