// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/traffic.hpp"

#include <poll.h>
#include <softib/timing.h>

#include <algorithm>
#include <chrono>

#include "commands/address.hpp"
#include "commands/routes.hpp"
#include "commands/signals.hpp"
#include "control/traffic.hpp"
#include "error.hpp"
#include "output.hpp"
#include "units.hpp"
#include "view/traffic.hpp"

namespace softib::cli {
namespace {

TrafficParams params_of(const TrafficOptions& options) {
  constexpr std::uint64_t kShortestNs = 1'000;
  if (options.flows.empty() && !options.pattern) {
    throw UsageError("give some flows as FROM:TO, or a --pattern");
  }
  if (options.hosts && !options.pattern) {
    throw UsageError("--hosts goes with --pattern");
  }
  const std::uint64_t duration_ns = parse_duration_ns(options.duration);
  if (duration_ns < kShortestNs || duration_ns > SOFTIB_MAX_TRAFFIC_NS) {
    throw UsageError("--for must be 1us to 1h, not {}", options.duration);
  }
  return {duration_ns, options.seed, options.gbps ? parse_gbps_as_mbps(*options.gbps) : 0,
          options.size_bytes};
}

// As a program would that connects through rdma_cm.
void ask_for_levels(Fabric& fabric, const Topology& live, std::optional<std::uint8_t> fixed,
                    std::vector<Flow>& flows) {
  Levels levels(
      [&](PortRef from, std::uint16_t dlid) {
        return fabric.service_level(address_in(live, from), dlid);
      },
      fixed);
  Progress progress;
  for (std::size_t i = 0; i < flows.size(); ++i) {
    Flow& flow = flows[i];
    progress.show("Asking for service levels", i, flows.size());
    flow.sl = flow.sl ? flow.sl : levels.of(flow.from, live.port(flow.to).lid);
  }
  warn_of_levels(levels);
}

// Ctrl-C ends it early, with what it has measured so far.
TrafficState await_end(Traffic& traffic, std::uint64_t duration_ns) {
  constexpr int kLongestPauseMs = 20;
  const StopSignals signals;
  signals.divert();
  Progress progress;
  for (int pause_ms = 1;; pause_ms = std::min(2 * pause_ms, kLongestPauseMs)) {
    TrafficState state = traffic.state();
    if (state.ended) {
      return state;
    }
    progress.show("Sending", state.elapsed_ns, duration_ns);
    if (pollfd stop{signals.fd(), POLLIN, 0}; poll(&stop, 1, pause_ms) > 0) {
      traffic.stop();
    }
  }
}

}  // namespace

VirtualClock clock_of(Fabric& fabric) {
  const std::optional<VirtualClock> clock = fabric.info().clock;
  if (!clock) {
    throw Error("the fabric has no time in it; load it with --timed");
  }
  return *clock;
}

void run(const TrafficOptions& options) {
  const TrafficParams params = params_of(options);
  const Pattern pattern = parse_pattern(options.pattern.value_or("permutation"));
  Fabric fabric;
  const std::uint64_t hops_before = clock_of(fabric).packet_hops;
  const Topology before = fabric.snapshot();
  std::vector<Flow> flows;
  for (const std::string& text : options.flows) {
    flows.push_back(parse_flow(before, text));
  }
  if (options.pattern) {
    add_pattern(before, pattern, traffic_hosts(before, options.hosts.value_or("")), params.seed,
                flows);
  }
  ask_for_levels(fabric, before, options.sl, flows);

  const auto start = std::chrono::steady_clock::now();
  Traffic traffic(fabric, before, flows, params);
  const TrafficState state = await_end(traffic, params.duration_ns);
  const std::chrono::nanoseconds wall = std::chrono::steady_clock::now() - start;
  const Topology after = fabric.snapshot();
  const VirtualClock clock = fabric.info().clock.value_or(VirtualClock{});
  const TrafficReport report{after,
                             flows,
                             traffic.results(),
                             state,
                             Congestion(after, clock.window_ns),
                             clock.packet_hops - std::min(clock.packet_hops, hops_before),
                             static_cast<std::uint64_t>(wall.count())};
  Output().write(options.json ? traffic_json(report, options.top)
                              : traffic_text(report, options.top));
  if (state.lost_host) {
    throw Error("the traffic ended after {}, as one of its hosts was removed",
                format_duration(state.elapsed_ns));
  }
}

}  // namespace softib::cli
