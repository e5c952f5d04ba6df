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
  kOutOfSequence,
  kBadRequest,  // UC: a bad length, key or opcode sequence.

  // By the fabric.
};

}  // namespace softib
