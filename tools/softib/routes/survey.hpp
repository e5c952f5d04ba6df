// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Following the tables from every host port to each LID of every other.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "routes/gaps.hpp"
#include "routes/trace.hpp"

namespace softib::cli {

using StepReport = std::function<void(std::string_view step, std::size_t done, std::size_t total)>;

// A path that crosses more switches than the cables need.
struct Detour {
  PortIndex from = 0;
  PortIndex to = 0;
  std::uint16_t dlid = 0;
  unsigned switches = 0;
  unsigned shortest = 0;
};

// A pair has a path for each LID of its target. Only those that arrive are counted.
struct Survey {
  [[nodiscard]] unsigned max_hops() const {
    return by_hops.empty() ? 0 : static_cast<unsigned>(by_hops.size()) - 1;
  }

  std::uint64_t pairs = 0;
  std::uint64_t unreachable = 0;  // pairs, at one LID or more
  std::vector<Gap> gaps;
  std::vector<std::uint64_t> by_hops;  // paths, by the switches that they cross
  std::uint64_t longer = 0;            // paths
  std::vector<Detour> detours;         // a few of the worst
  std::vector<std::uint64_t> load;     // paths, by the port that sends them
  // By a port that sends: the ports by which the next switch sends any of that on.
  std::vector<std::bitset<kMaxPorts + 1>> turns;
};

Survey survey_routes(const Tables& tables, Levels& levels, const StepReport& report);

}  // namespace softib::cli
