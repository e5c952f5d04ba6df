// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A drop, a QP's failure, a program's mistake or a deadlock, and the words for it.
#pragma once

#include <array>
#include <cstdint>

#include "base/text.hpp"
#include "port/drop.hpp"
#include "port/failure.hpp"

namespace softib::fabric {

// Both kinds of reason are numbered together.
constexpr unsigned kReasons = kDropReasons + kFailureReasons;
constexpr std::uint8_t reason_number(DropReason reason) {
  return static_cast<std::uint8_t>(reason);
}
constexpr std::uint8_t reason_number(FailureReason reason) {
  return static_cast<std::uint8_t>(kDropReasons + static_cast<unsigned>(reason));
}

// Drops that differ in nothing here are repeats of one incident.
struct Incident {
  enum class Kind : std::uint8_t { kDrop, kFailure, kMistake, kDeadlock };
  static constexpr unsigned kKinds = 4;

  bool operator==(const Incident&) const = default;
  [[nodiscard]] Kind kind() const {
    if (reason < kDropReasons) {
      return reason == reason_number(DropReason::kDeadlock) ? Kind::kDeadlock : Kind::kDrop;
    }
    return reason < reason_number(kFirstMistake) ? Kind::kFailure : Kind::kMistake;
  }

  std::uint64_t node_guid = 0;  // The node may have gone.
  std::uint8_t port = 0;
  std::uint8_t next_port = 0;  // Of a deadlock.
  std::uint8_t reason = 0;
  KeyFault key_fault = KeyFault::kNone;
  std::uint16_t slid = 0;
  std::uint16_t dlid = 0;  // Of a failure, the peer's.
  std::uint16_t p_key = 0;
  std::uint32_t qpn = 0;  // Of a drop, the destination.
  std::uint32_t peer_qpn = 0;
  std::uint32_t key = 0;  // Of a drop, the Q_Key; of a deadlock, the lane.
  std::uint32_t rights = 0;
  std::uint64_t address = 0;  // Of a deadlock, the GUID of the next node.
  std::uint64_t length = 0;
  std::uint64_t wr_id = 0;
  std::uint32_t pid = 0;
  std::array<char, sizeof(softib_process::name)> process{};
};

// Null past the last.
const char* reason_name(std::uint32_t reason);

// Its cause, without its place.
Text& operator<<(Text& text, const Incident& incident);

}  // namespace softib::fabric
