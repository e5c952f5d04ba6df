// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether a packet of data may leave a port, enter one, and cross a switch.
//
// The switches and `softib routes` both go by these, each with its own kind of port. That has
// link_state(), vl_for(input, sl), data_lanes(), enforces(direction) and find_p_key(predicate).
#pragma once

#include <cstdint>
#include <optional>

#include "port/drop.hpp"
#include "wire/address.hpp"
#include "wire/smp.hpp"

namespace softib::rules {

// A subnet manager reaches 63 hops each way, so no route that it makes is longer.
constexpr std::uint8_t kMaxHops = 128;

using Refusal = std::optional<DropReason>;

template <typename Port>
bool sends_data(const Port& out) {
  return out.link_state() == PortState::kActive;
}

template <typename Port>
bool takes_data(const Port& in) {
  return in.link_state() >= PortState::kArmed;
}

// Also chooses the packet's lane. The input is the port that it came into a switch by, else 0.
template <typename Port>
[[gnu::always_inline]] inline Refusal leave(const Port& out, std::uint8_t input, std::uint8_t sl,
                                            std::uint16_t p_key, std::uint8_t& vl) {
  if (!sends_data(out)) [[unlikely]] {
    return DropReason::kNotActive;
  }
  const std::uint8_t lane = out.vl_for(input, sl);
  if (lane >= out.data_lanes()) [[unlikely]] {
    return DropReason::kNoLane;
  }
  vl = lane;
  if (out.enforces(PortInfo::kEnforceOutbound) &&
      out.find_p_key([&](std::uint16_t key) { return p_keys_match(key, p_key); }) == 0) {
    return DropReason::kOutboundPartition;
  }
  return std::nullopt;
}

// A switch lets in what the table entitles its neighbour to send: a limited member may not pose as
// a full one.
template <typename Port>
[[gnu::always_inline]] inline Refusal enter(const Port& in, std::uint16_t p_key) {
  if (!takes_data(in)) [[unlikely]] {
    return DropReason::kNotListening;
  }
  const auto entitles = [&](std::uint16_t key) {
    return (key == p_key || key == (p_key | kFullMember)) && (key & ~kFullMember) != 0;
  };
  if (in.enforces(PortInfo::kEnforceInbound) && in.find_p_key(entitles) == 0) {
    return DropReason::kInboundPartition;
  }
  return std::nullopt;
}

// Of the port that a switch's table gives, or null. Port 0 is the switch itself.
template <typename Port>
[[gnu::always_inline]] inline Refusal relay(const Port& in, const Port* out) {
  if (out == nullptr) [[unlikely]] {
    return DropReason::kNoRoute;
  }
  return out == &in && out->number != 0 ? Refusal(DropReason::kLooping) : std::nullopt;
}

}  // namespace softib::rules
