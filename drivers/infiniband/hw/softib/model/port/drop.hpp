// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Why a packet is dropped.
#pragma once

#include <cstdint>

namespace softib {

enum class DropReason : std::uint8_t {
  // By an adapter's transport.
  kNoSuchQp,
  kQpNotReady,
  kWrongService,   // The opcode is for another kind of QP, or the lane for another QP.
  kWrongPath,      // A connected QP's packet from another LID, or on another port.
  kWrongGid,       // The DGID is not the port's, nor a group that a QP has joined.
  kPKeyViolation,  // Counted in PortInfo, and reported by trap 257.
  kQKeyViolation,  // Counted in PortInfo, and reported by trap 258.
  kNoReceive,      // UD or UC, with no receive posted.
  kNoVl15Receive,  // The same on QP0, which VL15Dropped counts.
  kShortReceive,   // UD, with a next receive that has no room for it.
  kOutOfSequence,
  kBadRequest,  // UC: a bad length, key or opcode sequence.

  // By the fabric, at the port that would have sent it.
  kNotActive,  // The link is down, or not yet ready for data.
  kTooLong,    // For the port's NeighborMTU.
  kNoLane,     // Its SL maps to VL15, or to a lane that is not operational.
  kOutboundPartition,
  kCableFull,
  kHeadOfQueue,  // These three end a packet's wait in a timed fabric's switch.
  kStalledLane,
  kSwitchLifetime,

  // By the fabric, at the port that it came in by.
  kNotListening,  // Data, at a port that is not yet Armed.
  kLost,          // By a cable's fault.
  kBadCrc,
  kOverrun,  // On a lane that the port has no buffer for.
  kInboundPartition,
  kNoRoute,
  kNoGroup,  // A multicast LID that the switch has no ports for.
  kLooping,  // Its route leads back out, or it has made too many hops.
  kNoSwitchLane,
  kWrongLid,
  kBadDirectedRoute,
  kBadMad,
  kAgentBusy,  // Too many MADs wait for the agents; VL15Dropped or QP1Dropped counts it.
  kBadFrame,   // A remote cable's datagram, or the packet in it, is malformed.

  kDeadlock,  // Nothing is dropped yet, but nothing moves until something is.
};

constexpr unsigned kDropReasons = static_cast<unsigned>(DropReason::kDeadlock) + 1;

}  // namespace softib
