// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Between a burst of one packet and its bytes on the wire, from LRH through VCRC.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "wire/burst.hpp"

namespace softib {

using PacketBuffer = std::array<std::uint8_t, 4224>;

constexpr std::uint32_t kVcrcBytes = 2;

// A packet's payload is at most 4096 bytes, so it fits a PacketBuffer.
constexpr std::uint32_t encoded_bytes(const Burst& packet) {
  return packet.wire_bytes() + kVcrcBytes;
}

// Returns the part of the buffer that the packet fills.
std::span<std::uint8_t> encode_packet(const Burst& packet, std::span<std::uint8_t> buffer);

enum class Decoded : std::uint8_t { kOk, kBadVcrc, kBadIcrc, kMalformed };

// The bytes are untrusted. The packet's payload refers to them, through the extent.
Decoded decode_packet(std::span<const std::uint8_t> bytes, Burst& packet, Extent& payload);

}  // namespace softib
