// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a timed fabric is congested, by the waits of its ports.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

struct PortShare {
  PortRef port;
  double share = 0;  // of the time, from 0 to 1
};

inline std::span<const PortShare> first_of(std::span<const PortShare> ports, std::size_t most) {
  return ports.first(std::min(ports.size(), most));
}

// Both lists have the largest share first.
struct Congestion {
  Congestion(const Topology& live, std::uint64_t window_ns);

  // Ports that had packets and sent none, for at least a thousandth of the time.
  std::vector<PortShare> waiting;
  // Switches' ports that mostly sent at their full rate, and still had a queue.
  std::vector<PortShare> roots;
};

}  // namespace softib::cli
