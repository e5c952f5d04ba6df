// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/settings.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace softib::cli {
namespace {

Target target_at(PortRef port) { return {port.node, port.port}; }

void add_drains(const Topology& wanted, const Topology* now, NodeIndex node,
                std::vector<Setting>& settings) {
  std::vector<Setting> by_port;
  unsigned cabled = 0;
  unsigned drained = 0;
  for (PortRef port{node, 1}; port.port <= wanted.nodes[node].port_count(); ++port.port) {
    const Cable* cable = wanted.cable_at(port);
    if (cable == nullptr) {
      continue;
    }
    const Cable* old = now != nullptr ? now->cable_at(port) : nullptr;
    const bool is = old != nullptr && old->drained_at(port) && (cable->pulled || !old->pulled);
    const bool wants = cable->drained_at(port);
    ++cabled;
    drained += wants ? 1 : 0;
    if (is != wants) {
      by_port.push_back({wants ? Setting::Kind::kDrain : Setting::Kind::kUndrain, target_at(port)});
    }
  }
  if (!by_port.empty() && (drained == 0 || drained == cabled)) {
    by_port = {{by_port[0].kind, {node, std::nullopt}}};
  }
  settings.insert(settings.end(), by_port.begin(), by_port.end());
}

void add_growth(const Topology& wanted, const Topology* now, std::vector<Setting>& settings) {
  struct Rates {
    std::uint64_t now = 0;
    std::uint64_t wanted = 0;
  };
  std::map<std::tuple<NodeIndex, unsigned, std::string>, Rates> counters;
  for (const Growth& growth : wanted.growths) {
    counters[{growth.port.node, growth.port.port, growth.counter}].wanted = growth.per_second;
  }
  if (now != nullptr) {
    for (const Growth& growth : now->growths) {
      counters[{growth.port.node, growth.port.port, growth.counter}].now = growth.per_second;
    }
  }
  for (const auto& [key, rates] : counters) {
    if (const auto& [node, port, name] = key; rates.now != rates.wanted) {
      settings.push_back({Setting::Kind::kGrowth, {node, port}, {}, name, rates.wanted});
    }
  }
}

}  // namespace

std::vector<Setting> settings_for(const Topology& wanted, const Topology* now) {
  std::vector<Setting> settings;
  const Cable sound{};
  for (std::size_t i = 0; i < wanted.cables.size(); ++i) {
    const Cable& cable = wanted.cables[i];
    const Cable& old = now != nullptr ? now->cables[i] : sound;
    const Target end = target_at(cable.ends[0]);
    if (cable.pulled != old.pulled) {
      settings.push_back({cable.pulled ? Setting::Kind::kPull : Setting::Kind::kPlug, end});
    }
    if (cable.fault != old.fault && (cable.fault.any() || old.fault.any())) {
      settings.push_back({Setting::Kind::kFault, end, cable.fault});
    }
  }
  for (NodeIndex node = 0; node < wanted.nodes.size(); ++node) {
    add_drains(wanted, now, node, settings);
    const PciFault& fault = wanted.nodes[node].pci_fault;
    if (fault != (now != nullptr ? now->nodes[node].pci_fault : PciFault{})) {
      settings.push_back({Setting::Kind::kPci, {node, std::nullopt}, {}, {}, 0, fault});
    }
  }
  add_growth(wanted, now, settings);
  std::ranges::stable_sort(settings, {}, &Setting::kind);
  return settings;
}

}  // namespace softib::cli
