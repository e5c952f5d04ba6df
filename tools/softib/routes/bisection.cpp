// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/bisection.hpp"

#include <algorithm>
#include <random>

namespace softib::cli {
namespace {

// Enough for the mean to be within about 0.002 of its limit.
constexpr std::size_t kFlowsInAll = 50'000;
constexpr std::size_t kFewestPairings = 10;

}  // namespace

double effective_bisection(const Tables& tables, Levels& levels) {
  const auto gbps = [&](PortIndex port) {
    return data_gbps(tables.live.any_cable_at(tables.ref_of(port))->running_rate());
  };
  Tracer tracer(tables, levels);
  std::vector<HostPort> hosts = tables.hosts;
  std::mt19937 random;
  std::vector<unsigned> flows_on(tables.ports.size());
  double sum = 0;
  std::size_t counted = 0;
  const std::size_t senders = hosts.size() & ~std::size_t{1};
  for (std::size_t pairing = 0;
       senders != 0 && (pairing < kFewestPairings || pairing * senders < kFlowsInAll); ++pairing) {
    std::ranges::shuffle(hosts, random);
    std::vector<std::vector<Path::Hop>> flows;
    for (std::size_t i = 0; i < senders; ++i) {
      const HostPort& partner = hosts[i ^ 1];
      const Path& path = tracer.trace(hosts[i].port, partner.port, partner.first_lid);
      counted += path.cause() != Cause::kPartition ? 1 : 0;
      if (path.arrives()) {
        for (const Path::Hop& hop : flows.emplace_back(path.hops)) {
          ++flows_on[hop.out];
        }
      }
    }
    for (const std::vector<Path::Hop>& hops : flows) {
      const double alone = std::min(gbps(hops.front().out), gbps(hops.back().out));
      double share = alone;
      for (const Path::Hop& hop : hops) {
        share = std::min(share, gbps(hop.out) / flows_on[hop.out]);
      }
      sum += share / alone;
    }
    std::ranges::fill(flows_on, 0);
  }
  return counted != 0 ? sum / static_cast<double>(counted) : 0;
}

}  // namespace softib::cli
