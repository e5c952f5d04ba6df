// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/adapters.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "suggest.hpp"
#include "text.hpp"
#include "topology/scenario.hpp"

namespace softib::cli {
namespace {

// The ports of a vSwitch.
constexpr unsigned kUplinkPort = 1;
constexpr unsigned kPhysicalFunctionPort = 2;

// rdma-ndd writes "HOST DEVICE". Mellanox's own scripts write "HOST HCA-1" for mlx5_0.
std::string device_in_description(const Node& node) {
  constexpr std::string_view kNumbered = "HCA-";
  constexpr std::uint16_t kFirstMlx5Id = 0x1011;
  constexpr std::uint16_t kLastMlx5Id = 0x1fff;
  const std::string_view word =
      trim(trim(node.description).substr(short_name(node.description).size()));
  if (!word.starts_with(kNumbered)) {
    return usable_device_name(word);
  }
  const std::uint64_t number = parse_unsigned(word.substr(kNumbered.size()), 10).value_or(0);
  const bool mlx5 = node.device_id >= kFirstMlx5Id && node.device_id <= kLastMlx5Id;
  return number != 0 && node.vendor_id == kMellanoxVendorId
             ? fmt::format("mlx{}_{}", mlx5 ? 5 : 4, number - 1)
             : "";
}

}  // namespace

Topology without_inner_nodes(Topology live) {
  for (Node& node : live.nodes) {
    if (node.function && node.device.empty()) {
      node.device = node.function->device;
    }
  }
  if (std::ranges::none_of(live.nodes, &Node::is_inner)) {
    return live;
  }

  Topology outer;
  std::vector<NodeIndex> places;
  for (const Node& node : live.nodes) {
    places.push_back(static_cast<NodeIndex>(outer.nodes.size()));
    if (!node.is_inner()) {
      for (Port& port : outer.nodes.emplace_back(node).ports) {
        port.cable = port.remote = std::nullopt;
      }
    }
  }
  const auto move_out = [&](PortRef& end) {
    if (live.nodes[end.node].is_inner()) {
      const PortRef inward{end.node, kPhysicalFunctionPort};
      if (!live.nodes[end.node].is_switch() || end.port != kUplinkPort ||
          live.cable_at(inward) == nullptr) {
        return false;
      }
      end = live.cable_at(inward)->other_end(inward);
    }
    end.node = places[end.node];
    return true;
  };
  for (Cable cable : live.cables) {
    if (move_out(cable.ends[0]) && move_out(cable.ends[1])) {
      outer.connect(cable.ends[0], cable.ends[1], cable.rate) = cable;
    }
  }
  for (RemoteCable cable : live.remotes) {
    if (move_out(cable.ends[0]) && move_out(cable.ends[1])) {
      outer.port(cable.ends[0]).remote = static_cast<std::uint32_t>(outer.remotes.size());
      outer.remotes.push_back(std::move(cable));
    }
  }
  for (Growth growth : live.growths) {
    if (!live.nodes[growth.port.node].is_inner() && move_out(growth.port)) {
      outer.growths.push_back(std::move(growth));
    }
  }
  return outer;
}

std::vector<Attachment> cas_of_host(const Topology& topology, std::string_view host) {
  std::vector<Attachment> cas;
  std::set<std::string> hosts;
  std::set<std::string> taken;
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    const Node& node = topology.nodes[index];
    if (!node.is_host()) {
      continue;
    }
    if (*hosts.emplace(short_name(node.description)).first == trim(host)) {
      const std::string device = device_in_description(node);
      cas.push_back({index, taken.insert(device).second ? device : ""});
    }
  }
  if (cas.empty() || trim(host).empty()) {
    throw Error("no CA's description starts with the host name \"{}\"{}", printable(host),
                did_you_mean(host, std::vector(hosts.begin(), hosts.end())));
  }
  std::ranges::stable_sort(cas, [](const Attachment& a, const Attachment& b) {
    return strverscmp(a.device.c_str(), b.device.c_str()) < 0;
  });
  return cas;
}

}  // namespace softib::cli
