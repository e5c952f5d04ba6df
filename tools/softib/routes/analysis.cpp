// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/analysis.hpp"

#include <algorithm>
#include <cmath>

#include "routes/bisection.hpp"

namespace softib::cli {
namespace {

// Other hosts make other pairings, whose mean differs a little.
constexpr double kBisectionNoise = 0.005;

}  // namespace

std::uint64_t Score::peak() const {
  std::uint64_t most = 0;
  for (const auto& [port, load] : loads) {
    most = std::max(most, load.joins_switches ? load.paths : 0);
  }
  return most;
}

Analysis::Analysis(const Tables& tables, Levels& levels, const StepReport& report)
    : survey(survey_routes(tables, levels, report)),
      loops(find_credit_loops(tables, survey, levels, report)),
      bisection(std::round(1e4 * effective_bisection(tables, levels)) / 1e4) {
  for (PortIndex port = 0; port < survey.load.size(); ++port) {
    if (survey.load[port] != 0) {
      busiest.push_back(port);
    }
  }
  std::ranges::stable_sort(busiest, std::greater(),
                           [&](PortIndex port) { return survey.load[port]; });
}

Score Analysis::score(const Tables& tables) const {
  Score made{survey.pairs,
             survey.unreachable,
             survey.max_hops(),
             survey.longer,
             loops.size(),
             bisection,
             {}};
  for (const PortIndex port : busiest) {
    const PortRef ref = tables.ref_of(port);
    made.loads[{tables.live.nodes[ref.node].guid, ref.port}] = {
        tables.live.port_name(ref), survey.load[port], tables.joins_switches(port)};
  }
  return made;
}

Comparison::Comparison(const Score& before, const Score& now) : pairs_before(before.pairs) {
  const auto fewer_is_better = [&](const char* name, const char* words, std::uint64_t was,
                                   std::uint64_t is) {
    if (was != is) {
      (is < was ? better : worse)
          .push_back({name, words, static_cast<double>(was), static_cast<double>(is)});
    }
  };
  fewer_is_better("unreachable", "unreachable pairs", before.unreachable, now.unreachable);
  // How many are listed depends on the order in which they are found.
  if ((before.credit_loops == 0) != (now.credit_loops == 0)) {
    fewer_is_better("credit_loops", "credit loops", before.credit_loops, now.credit_loops);
  }
  fewer_is_better("max_hops", "most switches crossed", before.max_hops, now.max_hops);
  // These two grow with the hosts, however well they are routed.
  if (before.pairs == now.pairs) {
    fewer_is_better("longer", "paths longer than need be", before.longer, now.longer);
    fewer_is_better("peak", "most paths on a cable between switches", before.peak(), now.peak());
  }
  if (std::abs(now.bisection - before.bisection) > kBisectionNoise) {
    (now.bisection > before.bisection ? better : worse)
        .push_back({"bisection", "effective bisection bandwidth", before.bisection, now.bisection});
  }

  std::map<std::pair<Guid, unsigned>, Shift> by_port;
  for (const Score* score : {&before, &now}) {
    for (const auto& [port, load] : score->loads) {
      if (load.joins_switches) {
        by_port[port].port = load.name;
        (score == &now ? by_port[port].now : by_port[port].before) = load.paths;
      }
    }
  }
  for (auto& [port, shift] : by_port) {
    if (shift.before != shift.now) {
      shifts.push_back(std::move(shift));
    }
  }
  std::ranges::stable_sort(shifts, std::greater(), [](const Shift& shift) {
    return static_cast<std::int64_t>(shift.now - shift.before);
  });
}

}  // namespace softib::cli
