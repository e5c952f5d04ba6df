// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The syndrome of the ACK Extended Transport Header, IBA 9.7.5.2.
#pragma once

#include <cstdint>

namespace softib::syndrome {

constexpr std::uint8_t kKindMask = 0x60;
constexpr std::uint8_t kValueMask = 0x1f;

constexpr std::uint8_t kAckKind = 0x00;
constexpr std::uint8_t kRnrKind = 0x20;
constexpr std::uint8_t kNakKind = 0x60;

// The credit count 31 says that the responder doesn't use end-to-end credits.
constexpr std::uint8_t kAck = kAckKind | 31;
constexpr std::uint8_t kSequenceError = kNakKind | 0;
constexpr std::uint8_t kInvalidRequest = kNakKind | 1;
constexpr std::uint8_t kRemoteAccessError = kNakKind | 2;
constexpr std::uint8_t kRemoteOperationalError = kNakKind | 3;

// The wait that an RNR NAK asks for, IBA 9.7.5.2.8: 10, 20, 30, 40, 60, 80, 120 us and so on,
// doubling every second code. Code 0 follows code 31, at 655.36 ms.
constexpr std::uint64_t rnr_wait_ns(std::uint8_t timer) {
  const unsigned code = timer == 0 ? 32 : timer;
  if (code == 1) {
    return 10'000;
  }
  return (code % 2 == 0 ? 20'000ULL : 30'000ULL) << (code / 2 - 1);
}

}  // namespace softib::syndrome
