// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "text.hpp"

namespace softib::cli {
namespace {

std::string lid_text(const Port& port) { return port.lid == 0 ? "-" : std::to_string(port.lid); }

std::string pull_text(const Topology& topology, const Cable& cable) {
  Cells nodes;
  for (const PortRef end : cable.ends) {
    if (cable.drained_at(end)) {
      nodes.push_back(topology.nodes[end.node].name());
    }
  }
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes.empty() ? "pulled"
                       : fmt::format("pulled{} by the drain of {}", cable.pulled ? ", and" : "",
                                     fmt::join(nodes, " and "));
}

std::string trouble_cell(const Topology& topology, const Cable& cable,
                         const std::string& why_down = "down") {
  Cells parts;
  if (!cable.link_up) {
    parts.push_back(cable.plugged() ? why_down : pull_text(topology, cable));
  }
  // A remote cable's rate is only what this end offers.
  if (cable.running_rate() != cable.rate && cable.ends[0] != cable.ends[1]) {
    parts.push_back(fmt::format("degraded from {} to {}", rate_name(cable.rate),
                                rate_name(cable.running_rate())));
  }
  if (cable.fault.any()) {
    parts.push_back(cable.fault.describe());
  }
  if (cable.fault.harms_packets() || cable.fault.flap_random) {
    parts.push_back(fmt::format("seed {}", cable.fault.seed));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Cells node_row(const Node& node) {
  Cells lids;
  for (unsigned number = 0; number <= node.port_count(); ++number) {
    if ((number == 0) == node.is_switch()) {
      lids.push_back(lid_text(node.ports[number]));
    }
  }
  const auto count = [&node](auto counts) {
    return std::to_string(std::count_if(node.ports.begin() + 1, node.ports.end(), counts));
  };
  return {node.name(),
          std::string(type_name(node.type)),
          guid_text(node.guid),
          fmt::format("{}", fmt::join(lids, ",")),
          std::to_string(node.port_count()),
          count([](const Port& port) { return port.physical_state == PhysicalState::kLinkUp; }),
          count([](const Port& port) { return port.state == PortState::kActive; }),
          printable(node.device)};
}

// A row for each cause, with the switches and the number of hosts that it cuts off.
std::vector<Cells> cut_off_rows(const Topology& topology) {
  constexpr std::size_t kMostNamed = 3;
  std::map<std::string, std::array<Cells, 2>> by_cause;
  for (const Node& node : topology.nodes) {
    if (!node.cut_off.empty() && (node.is_switch() || node.is_host())) {
      by_cause[node.cut_off].at(node.is_switch() ? 0 : 1).push_back(node.name());
    }
  }
  std::vector<Cells> rows{{"CUT OFF", "WHY"}};
  for (const auto& [cause, kinds] : by_cause) {
    Cells parts;
    for (const auto& [names, noun] : {std::pair(kinds[0], "switch"), std::pair(kinds[1], "host")}) {
      if (names.size() > kMostNamed) {
        parts.push_back(count_of(names.size(), noun));
      } else {
        parts.insert(parts.end(), names.begin(), names.end());
      }
    }
    rows.push_back({fmt::format("{}", fmt::join(parts, ", ")), cause});
  }
  return rows;
}

}  // namespace

std::string align(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(row[i]));
    }
  }
  std::string text;
  for (const Cells& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      line.append(widths[i] - display_width(row[i]) + 2, ' ');
    }
    text += trim(line);
    text += '\n';
  }
  return text;
}

std::string fabric_table(const Topology& topology) {
  std::vector<Cells> nodes{{"NODE", "TYPE", "GUID", "LID", "PORTS", "LINKUP", "ACTIVE", "DEVICE"}};
  for (const Node& node : topology.nodes) {
    nodes.push_back(node_row(node));
  }
  std::vector<Cells> troubles{{"CABLE", "TO", "TROUBLE"}};
  for (const Cable& cable : topology.cables) {
    if (std::string trouble = trouble_cell(topology, cable); !trouble.empty()) {
      troubles.push_back({topology.port_name(cable.ends[0]), topology.port_name(cable.ends[1]),
                          std::move(trouble)});
    }
  }
  std::vector<Cells> remotes{{"REMOTE CABLE", "LISTEN", "PEER", "RATE", "TROUBLE"}};
  for (const RemoteCable& cable : topology.remotes) {
    remotes.push_back({topology.port_name(cable.ends[0]), cable.listen, cable.peer,
                       cable.link_up ? rate_name(cable.running_rate()) : "-",
                       trouble_cell(topology, cable, cable.trouble())});
  }
  const std::vector<Cells> cut_off = cut_off_rows(topology);
  return (nodes.size() > 1 ? align(nodes) + "\n" : "") +
         (remotes.size() > 1 ? align(remotes) + "\n" : "") +
         (troubles.size() > 1 ? align(troubles) + "\n" : "") +
         (cut_off.size() > 1 ? align(cut_off) + "\n" : "") + topology.counts().describe() + "\n";
}

std::string node_table(const Topology& topology, NodeIndex index) {
  const Node& node = topology.nodes[index];
  std::vector<Cells> rows{{"PORT", "STATE", "PHYSICAL", "LID", "RATE", "PEER", "TROUBLE"}};
  for (unsigned number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
    const Port& port = node.ports[number];
    Cells& row =
        rows.emplace_back(Cells{std::to_string(number), std::string(state_name(port.state)),
                                std::string(state_name(port.physical_state)), lid_text(port)});
    if (const Cable* cable = topology.cable_at({index, number})) {
      row.push_back(cable->link_up ? rate_name(cable->running_rate()) : "-");
      row.push_back(topology.port_name(cable->other_end({index, number})));
      row.push_back(trouble_cell(topology, *cable));
    } else if (const RemoteCable* remote = topology.remote_at({index, number})) {
      row.push_back(remote->link_up ? rate_name(remote->running_rate()) : "-");
      row.push_back(remote->peer);
      row.push_back(trouble_cell(topology, *remote, remote->trouble()));
    }
  }
  return fmt::format("{} \"{}\", GUID {}, vendor {:#x}, device {:#x}{}\n{}\n{}",
                     type_name(node.type), node.name(), guid_text(node.guid), node.vendor_id,
                     node.device_id,
                     node.device.empty() ? "" : ", attached as " + printable(node.device),
                     node.cut_off.empty() ? "" : "Cut off: " + node.cut_off + "\n", align(rows));
}

std::string device_lines(const Topology& live, const std::vector<NodeIndex>& cas) {
  std::string text;
  for (const NodeIndex index : cas) {
    const Node& node = live.nodes[index];
    text += fmt::format("{} is \"{}\", GUID {}\n", node.device, node.name(), guid_text(node.guid));
  }
  return text;
}

std::string totals_table(const Places& places, const std::vector<Incident>& totals) {
  std::vector<Cells> rows{{"PORT", "REASON", "COUNT"}};
  for (const Incident& total : totals) {
    rows.push_back({places.port(total), total.reason, std::to_string(total.count)});
  }
  return align(rows);
}

}  // namespace softib::cli
