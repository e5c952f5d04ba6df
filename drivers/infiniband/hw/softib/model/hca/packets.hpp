// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the requester and the responder both know: steps, PSNs, and how messages are cut up.
#pragma once

#include <cstdint>

#include "port/drop.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

// Why a burst was dropped, if it was.
class Dropped {
 public:
  constexpr Dropped() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Dropped(DropReason reason) : value_(static_cast<int>(reason)) {}

  constexpr explicit operator bool() const { return value_ >= 0; }
  constexpr DropReason operator*() const { return static_cast<DropReason>(value_); }

 private:
  int value_ = -1;  // GCC would pass a std::optional through memory, where loading it stalls.
};

// What a step found to do.
enum class Next : std::uint8_t {
  kNothing,
  kBurst,  // The burst is ready to go.
  kAgain,  // Nothing to send yet, but another step will get further.
};

constexpr std::uint32_t kFlushesPerStep = 16;

// At most half of the PSN space is outstanding, so the other half is duplicates, IBA 9.7.1. Inside,
// PSNs are 64 bits wide and never wrap; they start at kPsnOrigin so that they can be counted back.
constexpr std::uint32_t kPsnWindow = 1U << 23;
constexpr std::uint64_t kPsnOrigin = std::uint64_t{kPsnMask} + 1;

constexpr std::uint32_t wire_psn(std::uint64_t psn) { return psn & kPsnMask; }

// The wide PSN that a packet's stands for: within a window of the one expected.
constexpr std::uint64_t widen_psn(std::uint32_t psn, std::uint64_t expected) {
  const std::uint32_t ahead = psn_offset(psn, wire_psn(expected));
  return expected + ahead - (ahead < kPsnWindow ? 0 : kPsnOrigin);
}

constexpr std::uint32_t packets_for(std::uint32_t length, std::uint32_t mtu) {
  return length <= mtu ? 1 : (length - 1) / mtu + 1;
}

// The part of a message that the next burst carries.
struct Cut {
  std::uint32_t offset;
  std::uint32_t length;
};

// Every packet is full but a message's last, which is empty only if it is also the first.
constexpr bool sizes_fit(const Burst& burst, std::uint32_t mtu) {
  const std::uint32_t length = burst.payload.length();
  if (burst.packets > 1 && burst.mtu != mtu) {
    return false;
  }
  if (!burst.last) {
    return length == burst.packets * mtu;
  }
  return packets_for(length, mtu) == burst.packets && (length != 0 || burst.first);
}

}  // namespace softib::hca
