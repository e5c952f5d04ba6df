// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a subnet manager has programmed into a fabric, laid out for following routes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "topology/topology.hpp"
#include "wire/address.hpp"
#include "wire/smp.hpp"

namespace softib::cli {

// The ports of all nodes are numbered together. The port that sends names a cable's direction.
using PortIndex = std::uint32_t;
inline constexpr PortIndex kNoPort = ~PortIndex{0};

// A port as the rules of forwarding want it.
struct RoutePort {
  [[nodiscard]] softib::PortState link_state() const { return state; }
  [[nodiscard]] std::uint8_t data_lanes() const { return lanes; }
  [[nodiscard]] bool enforces(std::uint8_t direction) const {
    return (enforcement & direction) != 0;
  }
  [[nodiscard]] std::uint64_t vl_map(std::uint8_t input) const {
    return vl_maps[input < vl_maps.size() ? input : 0];
  }
  [[nodiscard]] std::uint8_t vl_for(std::uint8_t input, std::uint8_t sl) const {
    return vl_in_map(vl_map(input), sl);
  }
  template <typename Accept>
  [[nodiscard]] std::uint16_t find_p_key(Accept accept) const {
    const auto found = std::ranges::find_if(p_keys, accept);
    return found != p_keys.end() ? *found : 0;
  }

  NodeIndex node = 0;
  PortIndex peer = kNoPort;  // while a local cable's link is up
  std::uint8_t number = 0;
  bool on_switch = false;
  softib::PortState state = softib::PortState::kDown;
  std::uint8_t lanes = 1;
  std::uint8_t enforcement = 0;
  std::vector<std::uint16_t> p_keys{kDefaultPKey};
  std::vector<std::uint64_t> vl_maps{0};  // by input port, or one for all
};

// A port of a host that has a cable, or the first of one that has none.
struct HostPort {
  PortIndex port = 0;
  std::uint16_t first_lid = 0;  // or 0
  std::uint16_t lid_count = 1;
};

struct Tables {
  // With no routes yet, and one lane.
  explicit Tables(Topology topology);

  [[nodiscard]] PortIndex index_of(PortRef ref) const { return first_port[ref.node] + ref.port; }
  [[nodiscard]] PortRef ref_of(PortIndex port) const {
    return {ports[port].node, ports[port].number};
  }
  [[nodiscard]] HostPort host_at(PortRef ref) const;
  // The port by which a switch sends a LID, or null.
  [[nodiscard]] const RoutePort* look_up(NodeIndex node, std::uint16_t lid) const {
    const unsigned number = lid < routes[node].size() ? routes[node][lid] : kMaxPorts + 1;
    return number < first_port[node + 1] - first_port[node] ? &ports[first_port[node] + number]
                                                            : nullptr;
  }
  [[nodiscard]] bool joins_switches(PortIndex port) const {
    return ports[port].on_switch && ports[port].peer != kNoPort &&
           ports[ports[port].peer].on_switch;
  }

  Topology live;
  std::vector<RoutePort> ports;
  std::vector<PortIndex> first_port;                       // by node, and one past the last
  std::vector<std::vector<std::uint8_t>> routes;           // by node and LID
  std::map<std::uint16_t, std::vector<PortIndex>> groups;  // switches' ports, in order
  std::vector<HostPort> hosts;                             // by GUID
  // By port: the same for all that links join. Those with a way to another machine may be joined.
  std::vector<std::uint32_t> island;
};

}  // namespace softib::cli
