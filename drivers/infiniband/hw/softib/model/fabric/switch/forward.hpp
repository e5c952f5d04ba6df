// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A burst's way through the fabric. Each call needs a read section, and may change the burst's VL.
#pragma once

#include <cstdint>

#include "fabric/switch/rules.hpp"
#include "fabric/topology/node.hpp"

namespace softib::fabric {

using rules::kMaxHops;

// Sends a burst out of a port, or from a switch's port 0 into its relay. If the payload is a
// parcel's MAD, naming the parcel saves the next node's agent a copy.
void send_from(Port& port, Burst& burst, Runner& runner, Parcel* carrier = nullptr);

// CaPort::transmit().
std::uint32_t transmit(Port& port, Burst& burst, Sender& sender, Runner& runner);

// Whether the cables on the way of a packet that is about to arrive at a port have room for it. If
// not, the sender is parked.
bool has_room_onward(Port& port, const Burst& packet, Sender& sender);

// Ends the way of such a packet, at the port that it would have left the switch by.
void discard_for_want_of_room(Port& port, const Burst& packet);

// Takes a packet on that a cable has held back, after so many hops.
void arrive(Port& port, Burst& packet, std::uint8_t hops, Runner& runner);

// Gives a packet that has come in by a port to that node's adapter or agents.
void end_way(Port& in, const Burst& packet, Runner& runner);

// The first port from a number on that a switch copies a multicast packet to, or 0.
unsigned next_member(const Node& node, std::uint16_t mlid, std::uint8_t input, unsigned from);

// The port by which a switch's table sends a LID, or null.
inline Port* look_up(const Node& node, std::uint16_t dlid) {
  const agent::SwitchState& state = node.switching;
  const std::uint8_t number = state.lft.get(dlid, agent::SwitchState::kNoPort);
  return number <= node.port_count && dlid <= state.lft_top.get() ? &node.ports[number] : nullptr;
}

}  // namespace softib::fabric
