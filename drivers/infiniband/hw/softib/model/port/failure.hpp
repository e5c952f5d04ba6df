// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Why a QP fails, and what its program has done wrong.
#pragma once

#include <softib/process.h>

#include <cstdint>

namespace softib {

enum class FailureReason : std::uint8_t {
  // As a responder.
  kBadOpcode,
  kQpLacksRight,
  kBadLength,
  kMisaligned,
  kTooManyReads,
  kBadRKey,
  kBadInvalidate,
  kReceiveTooSmall,
  kBadReceiveKey,
  kBadReceive,

  // As a requester.
  kBadSendLength,
  kBadSend,
  kBadSendKey,
  kBadKeyOperation,
  kBadResponse,
  kPeerRefusedRequest,
  kPeerRefusedAccess,
  kPeerFailed,
  kRetriesExceeded,
  kRnrRetriesExceeded,

  kCqOverflow,
  kInjected,

  // Mistakes, which only a strict adapter reports. A failure may follow.
  kBufferChanged,
  kUnsignalledQueue,
  kRegionDeregistered,
  kCqTooSmall,
};

constexpr unsigned kFailureReasons = static_cast<unsigned>(FailureReason::kCqTooSmall) + 1;
constexpr FailureReason kFirstMistake = FailureReason::kBufferChanged;

// What a key has against an access.
enum class KeyFault : std::uint8_t {
  kNone,
  kUnknown,
  kOtherPd,
  kInvalid,
  kStale,  // Its low byte has changed.
  kNoRight,
  kOutOfBounds,
  kKernelOnly,
  kWindowAsLKey,
  kOtherQp,
  kUnmapped,  // It is on demand, and the process has no such page.
};

constexpr unsigned kKeyFaults = static_cast<unsigned>(KeyFault::kUnmapped) + 1;

// The fields that a reason's words don't use are 0.
struct Failure {
  FailureReason reason{};
  KeyFault key_fault = KeyFault::kNone;
  std::uint16_t peer_lid = 0;
  std::uint32_t qpn = 0;
  std::uint32_t peer_qpn = 0;
  std::uint32_t key = 0;
  std::uint32_t rights = 0;  // Those that are missing.
  std::uint64_t address = 0;
  std::uint64_t length = 0;
  std::uint64_t wr_id = 0;
  softib_process process{};
};

}  // namespace softib
