// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "traffic/congestion.hpp"

#include <algorithm>

namespace softib::cli {

Congestion::Congestion(const Topology& live, std::uint64_t window_ns) {
  constexpr double kLeastWait = 0.001;
  constexpr double kLeastCrowded = 0.5;
  const auto share = [window_ns](std::uint64_t ns) {
    return static_cast<double>(std::min(ns, window_ns)) /
           static_cast<double>(std::max<std::uint64_t>(window_ns, 1));
  };
  for (const Cable& cable : live.cables) {
    for (const PortRef end : cable.ends) {
      const double waited = share(live.port(end).wait_ns);
      const double crowded = share(live.port(end).crowded_ns);
      if (waited >= kLeastWait) {
        waiting.push_back({end, waited});
      }
      if (crowded >= kLeastCrowded && waited < crowded / 20) {
        roots.push_back({end, crowded});
      }
    }
  }
  for (std::vector<PortShare>* list : {&waiting, &roots}) {
    std::ranges::stable_sort(*list, std::greater(), &PortShare::share);
  }
}

}  // namespace softib::cli
