// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Synthetic traffic on the live fabric, which lasts no longer than this object. Failures throw
// Error.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "control/fabric.hpp"
#include "traffic/flows.hpp"

namespace softib::cli {

struct TrafficParams {
  std::uint64_t duration_ns = 0;
  std::uint64_t seed = 0;
  std::uint32_t most_mbps = 0;      // 0 for no limit
  std::uint16_t payload_bytes = 0;  // 0 for the MTU
};

struct Deadlock {
  struct Hop {
    Guid node = 0;
    unsigned port = 0;
    unsigned vl = 0;
  };

  std::uint64_t after_ns = 0;
  std::size_t length = 0;  // of which a long ring has only the first hops
  std::vector<Hop> hops;
};

struct TrafficState {
  std::uint64_t elapsed_ns = 0;
  std::uint64_t measured_ns = 0;
  bool ended = false;
  bool lost_host = false;  // which has ended it
  std::optional<Deadlock> deadlock;
};

struct FlowResult {
  std::uint64_t bytes = 0;
  std::uint64_t latency_ns = 0;
  std::uint64_t longest_ns = 0;
  std::uint64_t lost = 0;
  std::uint64_t notifications = 0;
};

class Traffic {
 public:
  // Starts it. A flow with no SL has 0.
  Traffic(const Fabric& fabric, const Topology& live, const std::vector<Flow>& flows,
          const TrafficParams& params);

  TrafficState state();
  void stop();
  // In the order of the flows.
  std::vector<FlowResult> results();

 private:
  Socket socket_;
};

}  // namespace softib::cli
