// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/reach.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace softib::cli {
namespace {

void add_linked_ports(const Topology& live, NodeIndex node, std::vector<PortRef>& ports) {
  for (unsigned number = 1; number <= live.nodes[node].port_count(); ++number) {
    if (live.has_link({node, number})) {
      ports.push_back({node, number});
    }
  }
}

}  // namespace

std::vector<PortRef> attached_ports(const Topology& live) {
  std::vector<PortRef> ports;
  for (NodeIndex node = 0; node < live.nodes.size(); ++node) {
    if (!live.nodes[node].device.empty()) {
      add_linked_ports(live, node, ports);
    }
  }
  // The length first, so that softib10 follows softib9.
  std::ranges::stable_sort(ports, {}, [&](PortRef port) {
    const std::string& device = live.nodes[port.node].device;
    return std::pair(device.size(), std::string_view(device));
  });
  return ports;
}

std::vector<PortRef> reachable_ports(const Topology& live, const std::vector<PortRef>& from) {
  std::vector<PortRef> found;
  std::vector<PortRef> candidates = from;
  std::set<std::pair<NodeIndex, unsigned>> seen;
  std::vector<bool> entered(live.nodes.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const PortRef port = candidates[i];
    if (!seen.emplace(port.node, port.port).second) {
      continue;
    }
    found.push_back(port);
    if (const Cable* cable = live.cable_at(port); cable != nullptr && cable->link_up) {
      candidates.push_back(cable->other_end(port));
    }
    if (live.nodes[port.node].is_switch() && !entered[port.node]) {
      entered[port.node] = true;
      add_linked_ports(live, port.node, candidates);
    }
  }
  return found;
}

std::vector<std::vector<PortRef>> subnets_of(const Topology& live,
                                             const std::vector<PortRef>& from) {
  std::vector<std::vector<PortRef>> subnets;
  std::set<std::pair<NodeIndex, unsigned>> left;
  for (const PortRef port : from) {
    left.emplace(port.node, port.port);
  }
  for (const PortRef start : from) {
    if (left.contains({start.node, start.port})) {
      for (const PortRef port : subnets.emplace_back(reachable_ports(live, {start}))) {
        left.erase({port.node, port.port});
      }
    }
  }
  return subnets;
}

std::vector<NodeIndex> attached_nodes(const Topology& live) {
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < live.nodes.size(); ++node) {
    if (!live.nodes[node].device.empty()) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

std::string device_port(const Topology& live, PortRef port) {
  const std::string& device = live.nodes[port.node].device;
  return device.empty() ? live.port_name(port) : device + "/" + std::to_string(port.port);
}

std::vector<PortRef> sm_ports(const Topology& live) {
  std::vector<PortRef> ports = attached_ports(live);
  std::erase_if(ports, [&](PortRef port) { return !live.port(port).runs_sm; });
  return ports;
}

}  // namespace softib::cli
