// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/topology.hpp"

#include <fmt/format.h>

#include "text.hpp"

namespace softib::cli {
namespace {

constexpr std::uint16_t kAggregationNodeDeviceId = 0xcf09;

template <typename Enum, std::size_t N>
std::string_view name_from_one(const std::array<std::string_view, N>& names, Enum value) {
  const std::size_t index = static_cast<std::size_t>(value) - 1;
  return index < N ? names.at(index) : "Unknown";
}

}  // namespace

bool Node::is_host() const {
  // A port list has no device ids, and a node name map replaces descriptions.
  const bool aggregates =
      (vendor_id == kMellanoxVendorId && device_id == kAggregationNodeDeviceId) ||
      description.find("Aggregation Node") != std::string::npos;
  return type == NodeType::kCa && !aggregates && !is_inner();
}

std::string node_name(std::string_view description, Guid guid) {
  const std::string text = printable(description);
  return trim(text).empty() ? guid_text(guid) : std::string(trim(text));
}

std::string Node::name() const { return node_name(description, guid); }

std::string Troubles::describe() const {
  std::vector<std::string> parts;
  for (const auto& [count, noun] : {std::pair(pulled, "pulled cable"), std::pair(faults, "fault"),
                                    std::pair(growths, "growing counter")}) {
    if (count != 0) {
      parts.push_back(count_of(count, noun));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string Counts::describe() const {
  return fmt::format("{}, {}, {}{}", count_of(switches, "switch"), count_of(cas, "CA"),
                     routers == 0 ? "" : count_of(routers, "router") + ", ",
                     count_of(cables, "cable"));
}

const Cable* Topology::cable_at(PortRef ref) const {
  const auto& index = port(ref).cable;
  return index ? &cables.at(*index) : nullptr;
}

const RemoteCable* Topology::remote_at(PortRef ref) const {
  const std::optional<std::uint32_t> index = port(ref).remote;
  return index ? &remotes.at(*index) : nullptr;
}

const Cable* Topology::any_cable_at(PortRef ref) const {
  return port(ref).remote ? remote_at(ref) : cable_at(ref);
}

bool Topology::has_link(PortRef ref) const {
  const Cable* cable = any_cable_at(ref);
  return cable != nullptr && cable->link_up;
}

std::string RemoteCable::trouble() const {
  if (peer_version == 0) {
    return "the peer is silent";
  }
  return peer_version == version
             ? "down"
             : fmt::format("the peer has framing version {}, not {}", peer_version, version);
}

std::string Topology::port_name(PortRef ref) const {
  return fmt::format("{}/{}", nodes.at(ref.node).name(), ref.port);
}

Counts Topology::counts() const {
  Counts result{.cables = cables.size()};
  for (const Node& node : nodes) {
    result.switches += node.type == NodeType::kSwitch ? 1 : 0;
    result.cas += node.type == NodeType::kCa ? 1 : 0;
    result.routers += node.type == NodeType::kRouter ? 1 : 0;
  }
  return result;
}

Troubles Topology::troubles() const {
  Troubles result{.growths = growths.size()};
  for (const Node& node : nodes) {
    result.faults += node.pci_fault.any() ? 1 : 0;
  }
  for (const Cable& cable : cables) {
    result.pulled += cable.plugged() ? 0 : 1;
    result.faults += cable.fault.any() ? 1 : 0;
  }
  return result;
}

Cable& Topology::connect(PortRef a, PortRef b, Rate rate) {
  port(a).cable = port(b).cable = static_cast<std::uint32_t>(cables.size());
  Cable& cable = cables.emplace_back();
  cable.ends = {a, b};
  cable.rate = rate;
  return cable;
}

std::string guid_text(Guid guid) { return fmt::format("0x{:016x}", guid); }

std::string_view type_name(NodeType type) {
  return name_from_one(std::to_array<std::string_view>({"CA", "Switch", "Router"}), type);
}

std::string_view state_name(PortState state) {
  return name_from_one(std::to_array<std::string_view>({"Down", "Initializing", "Armed", "Active"}),
                       state);
}

std::string_view state_name(PhysicalState state) {
  return name_from_one(std::to_array<std::string_view>(
                           {"Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp"}),
                       state);
}

}  // namespace softib::cli
