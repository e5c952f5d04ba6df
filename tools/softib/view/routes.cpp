// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "text.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

std::string sender_name(const Tables& tables, PortIndex port) {
  return tables.live.port_name(tables.ref_of(port));
}

// The far port, or the address of the machine that has it.
std::string receiver_name(const Tables& tables, PortIndex port) {
  const RemoteCable* remote = tables.live.remote_at(tables.ref_of(port));
  return remote != nullptr ? remote->peer : sender_name(tables, tables.ports[port].peer);
}

const Cable& cable_of(const Tables& tables, PortIndex port) {
  return *tables.live.any_cable_at(tables.ref_of(port));
}

std::string indented(const std::string& lines) {
  std::string text;
  for (const std::string_view line : split(lines, '\n')) {
    text += line.empty() ? "" : fmt::format("  {}\n", line);
  }
  return text;
}

std::string gaps_text(const Tables& tables, const Survey& survey, std::size_t most) {
  if (survey.unreachable == 0) {
    return fmt::format("{}, {}: all are reachable\n", count_of(tables.hosts.size(), "host port"),
                       count_of(survey.pairs, "pair"));
  }
  std::string text =
      fmt::format("{}, {}: {} unreachable\n", count_of(tables.hosts.size(), "host port"),
                  count_of(survey.pairs, "pair"), survey.unreachable);
  std::uint64_t left = survey.unreachable;
  for (std::size_t i = 0; i < std::min(most, survey.gaps.size()); ++i) {
    const Gap& gap = survey.gaps[i];
    text += fmt::format("  {}: {}, {}\n    {}{}\n", describe(tables, gap), cause_words(gap.cause),
                        count_of(gap.pairs, "pair"), gap.pairs > 1 ? "for one, " : "", gap.example);
    left -= gap.pairs;
  }
  if (left != 0) {
    text += fmt::format("  and {} in {}\n", count_of(left, "more pair"),
                        count_of(survey.gaps.size() - most, "group"));
  }
  return text;
}

std::string hops_text(const Tables& tables, const Survey& survey) {
  std::vector<Cells> rows{{"SWITCHES", "PATHS"}};
  for (std::size_t hops = 0; hops < survey.by_hops.size(); ++hops) {
    if (survey.by_hops[hops] != 0) {
      rows.push_back({std::to_string(hops), std::to_string(survey.by_hops[hops])});
    }
  }
  std::string text = align(rows);
  text += survey.longer == 0 ? "No path is longer than it need be\n"
                             : fmt::format("{} longer than need be; the worst:\n",
                                           count_of(survey.longer, "path"));
  for (const Detour& detour : survey.detours) {
    text += fmt::format("  {} to {} at LID {} crosses {} switches, where {} would do\n",
                        host_name(tables, detour.from), host_name(tables, detour.to), detour.dlid,
                        detour.switches, detour.shortest);
  }
  return text;
}

// A host's own cable says nothing of the routing, unless there are no others.
std::string busiest_text(const Tables& tables, const Analysis& analysis, std::size_t most) {
  std::vector<PortIndex> ports = analysis.busiest;
  const auto joins_switches = [&](PortIndex port) { return tables.joins_switches(port); };
  const bool has_trunks = std::ranges::any_of(ports, joins_switches);
  if (has_trunks) {
    std::erase_if(ports, std::not_fn(joins_switches));
  }
  std::vector<Cells> rows{
      {has_trunks ? "BUSIEST BETWEEN SWITCHES" : "BUSIEST", "TO", "RATE", "PATHS"}};
  for (std::size_t i = 0; i < std::min(most, ports.size()); ++i) {
    rows.push_back({sender_name(tables, ports[i]), receiver_name(tables, ports[i]),
                    rate_name(cable_of(tables, ports[i]).running_rate()),
                    std::to_string(analysis.survey.load[ports[i]])});
  }
  return align(rows) +
         fmt::format("Effective bisection bandwidth: {:.2f} of what the hosts can send\n",
                     analysis.bisection);
}

std::string loops_text(const Tables& tables, const std::vector<CreditLoop>& loops) {
  std::string text = loops.empty() ? "No credit loop\n" : "";
  for (const CreditLoop& loop : loops) {
    std::vector<Cells> rows{{"PORT", "TO", "VL"}};
    for (const Path::Hop& hop : loop.hops) {
      rows.push_back(
          {sender_name(tables, hop.out), receiver_name(tables, hop.out), std::to_string(hop.vl)});
    }
    text +=
        fmt::format("A credit loop of {} can deadlock{}:\n{}", count_of(loop.hops.size(), "cable"),
                    loop.both_ways ? ", in either direction" : "", indented(align(rows)));
  }
  return text;
}

}  // namespace

std::string routes_text(const Tables& tables, const Analysis& analysis, std::size_t most) {
  std::string text = gaps_text(tables, analysis.survey, most) + "\n";
  if (!analysis.busiest.empty()) {
    text += hops_text(tables, analysis.survey) + "\n" + busiest_text(tables, analysis, most) + "\n";
  }
  return text + loops_text(tables, analysis.loops);
}

std::string comparison_text(const Comparison& comparison, const Score& now, std::size_t most) {
  std::string text;
  if (comparison.pairs_before != now.pairs) {
    text += fmt::format("The pairs have gone from {} to {}\n", comparison.pairs_before, now.pairs);
  }
  for (const auto& [title, changes] :
       {std::pair("better", &comparison.better), std::pair("worse", &comparison.worse)}) {
    text +=
        changes->empty() ? fmt::format("Nothing got {}\n", title) : fmt::format("Got {}:\n", title);
    for (const Comparison::Change& change : *changes) {
      const int digits = change.name == "bisection" ? 2 : 0;
      text += fmt::format("  {}: from {:.{}f} to {:.{}f}\n", change.words, change.before, digits,
                          change.now, digits);
    }
  }
  std::vector<Cells> rows{{"GAINED MOST PATHS", "BEFORE", "NOW"}};
  for (const Comparison::Shift& shift : comparison.shifts) {
    if (shift.now > shift.before && rows.size() <= most) {
      rows.push_back({shift.port, std::to_string(shift.before), std::to_string(shift.now)});
    }
  }
  return rows.size() > 1 ? text + "\n" + align(rows) : text;
}

std::string path_text(const Tables& tables, const Path& path) {
  std::string text = fmt::format("{} to {} at LID {}, SL {}: ", host_name(tables, path.from),
                                 host_name(tables, path.to), path.dlid, path.sl);
  text += path.arrives()
              ? count_of(path.switches, "switch") + "\n"
              : fmt::format("{}: {}\n", cause_words(path.cause()), explain(tables, path));
  std::vector<Cells> rows{{"FROM", "TO", "VL", "RATE", "TROUBLE"}};
  for (const Path::Hop& hop : first_round(path)) {
    const Cable& cable = cable_of(tables, hop.out);
    rows.push_back({sender_name(tables, hop.out), receiver_name(tables, hop.out),
                    std::to_string(hop.vl), rate_name(cable.running_rate()),
                    cable.fault.describe()});
  }
  return rows.size() > 1 ? text + indented(align(rows)) : text;
}

}  // namespace softib::cli
