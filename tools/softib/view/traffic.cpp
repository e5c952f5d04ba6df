// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "text.hpp"
#include "units.hpp"
#include "view/json_value.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kMostFlowsListed = 40;

double gbps_of(const TrafficReport& report, const FlowResult& result) {
  return static_cast<double>(result.bytes) * 8 /
         static_cast<double>(std::max<std::uint64_t>(report.state.measured_ns, 1));
}

// The node may have gone.
std::string hop_node(const Topology& live, const Deadlock::Hop& hop) {
  const auto found = std::ranges::find(live.nodes, hop.node, &Node::guid);
  return found != live.nodes.end() ? found->name() : guid_text(hop.node);
}

std::string flow_table(const TrafficReport& report, std::size_t top) {
  std::vector<std::size_t> order(report.flows.size());
  std::iota(order.begin(), order.end(), 0);
  const bool many = order.size() > std::max(top, kMostFlowsListed);
  if (many) {
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return report.results[i].bytes; });
    order.resize(top);
  }
  std::vector<Cells> rows{{"FROM", "TO", "SL", "Gb/s", "LATENCY", "LONGEST", "LOST", "CNPS"}};
  for (const std::size_t i : order) {
    const Flow& flow = report.flows[i];
    const FlowResult& result = report.results[i];
    const auto time = [&](std::uint64_t ns) {
      return result.bytes != 0 ? format_duration(ns) : "-";
    };
    rows.push_back({printable(flow.from_name), printable(flow.to_name),
                    std::to_string(flow.sl.value_or(0)),
                    fmt::format("{:.2f}", gbps_of(report, result)), time(result.latency_ns),
                    time(result.longest_ns), std::to_string(result.lost),
                    std::to_string(result.notifications)});
  }
  return (many ? fmt::format("The slowest {}:\n", top) : "") + align(rows);
}

std::string flow_summary(const TrafficReport& report) {
  double total = 0;
  for (const FlowResult& result : report.results) {
    total += gbps_of(report, result);
  }
  const auto [least, most] = std::ranges::minmax(report.results, {}, &FlowResult::bytes);
  return fmt::format("{} for {}: {:.2f} Gb/s{}\n", count_of(report.flows.size(), "flow"),
                     format_duration(report.state.elapsed_ns), total,
                     report.flows.size() > 1
                         ? fmt::format(" in all, from {:.2f} to {:.2f} each",
                                       gbps_of(report, least), gbps_of(report, most))
                         : "");
}

std::string share_table(const Topology& live, std::string_view title, const char* heading,
                        const std::vector<PortShare>& ports, std::size_t top) {
  std::vector<Cells> rows{{"PORT", "TO", heading}};
  for (const auto& [port, share] : first_of(ports, top)) {
    rows.push_back({live.port_name(port), live.port_name(live.cable_at(port)->other_end(port)),
                    percent(share)});
  }
  return ports.empty()
             ? ""
             : fmt::format(
                   "\n{}:\n{}{}", title, align(rows),
                   ports.size() > top ? fmt::format("and {} more\n", ports.size() - top) : "");
}

std::string deadlock_text(const Topology& live, const Deadlock& deadlock) {
  std::string text =
      fmt::format("\nDeadlock after {}, in a credit loop of {}:\n",
                  format_duration(deadlock.after_ns), count_of(deadlock.length, "cable"));
  for (const Deadlock::Hop& hop : deadlock.hops) {
    text += fmt::format("  {}/{} VL{}\n", hop_node(live, hop), hop.port, hop.vl);
  }
  return text;
}

Json share_list(const Topology& live, const std::vector<PortShare>& ports, std::size_t top) {
  Json list = Json::array();
  for (const auto& [port, share] : first_of(ports, top)) {
    list.push_back({{"node", live.nodes[port.node].name()},
                    {"port", port.port},
                    {"share", std::round(share * 1e4) / 1e4}});
  }
  return list;
}

}  // namespace

std::string percent(double share) {
  return fmt::format("{:.{}f}%", share * 100, share < 0.1 ? 1 : 0);
}

std::string clock_lines(const VirtualClock& clock) {
  std::string text =
      fmt::format("Timed: virtual time is at {}, and {}\n", format_duration(clock.time_ns),
                  clock.slowdown != 0
                      ? fmt::format("follows the wall clock at a slowdown of {}", clock.slowdown)
                      : "jumps from event to event");
  if (clock.waited_ns != 0) {
    text += fmt::format(
        "Virtual time has waited {} for this machine{}; a larger --slowdown avoids that\n",
        format_duration(clock.waited_ns), clock.behind ? ", which is behind now" : "");
  }
  return text;
}

std::string traffic_text(const TrafficReport& report, std::size_t top) {
  const Congestion& congestion = report.congestion;
  return flow_table(report, top) + flow_summary(report) +
         share_table(report.live, "Ports that waited most", "WAITED", congestion.waiting, top) +
         share_table(report.live, "Roots of congestion, which sent with a queue behind", "QUEUED",
                     congestion.roots, top) +
         (report.state.deadlock ? deadlock_text(report.live, *report.state.deadlock) : "");
}

std::string traffic_json(const TrafficReport& report, std::size_t top) {
  Json flows = Json::array();
  for (std::size_t i = 0; i < report.flows.size(); ++i) {
    const Flow& flow = report.flows[i];
    const FlowResult& result = report.results[i];
    flows.push_back({{"from", flow.from_name},
                     {"to", flow.to_name},
                     {"sl", flow.sl.value_or(0)},
                     {"gbps", std::round(gbps_of(report, result) * 1e4) / 1e4},
                     {"latency_ns", result.latency_ns},
                     {"max_latency_ns", result.longest_ns},
                     {"lost", result.lost},
                     {"cnps", result.notifications}});
  }
  const std::optional<Deadlock>& deadlock = report.state.deadlock;
  Json ring = Json::array();
  if (deadlock) {
    for (const Deadlock::Hop& hop : deadlock->hops) {
      ring.push_back({{"node", hop_node(report.live, hop)}, {"port", hop.port}, {"vl", hop.vl}});
    }
  }
  return dump({{"flows", flows},
               {"deadlock", deadlock.has_value()},
               {"deadlock_ns", deadlock ? Json(deadlock->after_ns) : Json()},
               {"ring", ring},
               {"waiting", share_list(report.live, report.congestion.waiting, top)},
               {"roots", share_list(report.live, report.congestion.roots, top)},
               {"elapsed_ns", report.state.elapsed_ns},
               {"wall_ns", report.wall_ns},
               {"packet_hops", report.packet_hops}});
}

}  // namespace softib::cli
