// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A packet's two CRCs, IBA 7.8. Each goes on the wire with its low byte first.
#pragma once

#include <cstdint>
#include <span>

namespace softib {

// Of a packet from its LRH up to its ICRC, which must include the BTH.
std::uint32_t invariant_crc(std::span<const std::uint8_t> packet, bool has_grh);

// Of a packet from its LRH through its ICRC.
std::uint16_t variant_crc(std::span<const std::uint8_t> packet);

}  // namespace softib
