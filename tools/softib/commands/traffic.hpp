// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that loads a timed fabric with synthetic flows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "control/fabric.hpp"

namespace softib::cli {

struct TrafficOptions {
  std::vector<std::string> flows;
  std::optional<std::string> pattern;
  std::optional<std::string> hosts;
  std::string duration = "10ms";
  std::optional<std::uint8_t> sl;
  std::uint16_t size_bytes = 0;
  std::optional<std::string> gbps;
  std::uint64_t seed = 1;
  unsigned top = 10;
  bool json = false;
};
void run(const TrafficOptions& options);

// Throws Error unless the fabric is timed.
VirtualClock clock_of(Fabric& fabric);

}  // namespace softib::cli
