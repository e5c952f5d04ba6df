// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// LIDs, GIDs and keys, IBA 4.1 and 10.9.
#pragma once

#include <cstdint>

#include "wire/endian.hpp"

namespace softib {

constexpr std::uint16_t kFirstMulticastLid = 0xc000;
constexpr std::uint16_t kPermissiveLid = 0xffff;

constexpr bool is_multicast_lid(std::uint16_t lid) {
  return lid >= kFirstMulticastLid && lid != kPermissiveLid;
}

constexpr std::uint64_t kDefaultGidPrefix = 0xfe80'0000'0000'0000;

struct Gid {
  Be64 prefix;
  Be64 guid;

  [[nodiscard]] constexpr bool is_multicast() const { return prefix.bytes[0] == 0xff; }
  friend constexpr bool operator==(const Gid&, const Gid&) = default;
};
static_assert(sizeof(Gid) == 16 && alignof(Gid) == 1);

constexpr std::uint32_t kMulticastQpn = 0xff'ffff;
constexpr std::uint32_t kGsiQKey = 0x8001'0000;
constexpr std::uint8_t kManagementVl = 15;

// An SLtoVLMappingTable has SL 0's lane in its top nibble.
constexpr std::uint8_t vl_in_map(std::uint64_t map, std::uint8_t sl) {
  return static_cast<std::uint8_t>(map >> (60 - 4 * (sl & 15)) & 15);
}

constexpr std::uint16_t kDefaultPKey = 0xffff;
constexpr std::uint16_t kFullMember = 0x8000;

// The same valid partition, of which at least one is a full member, IBA 10.9.3.
constexpr bool p_keys_match(std::uint16_t a, std::uint16_t b) {
  return (a & ~kFullMember) != 0 && ((a ^ b) & ~kFullMember) == 0 && ((a | b) & kFullMember) != 0;
}

// PortInfo's and the verbs' encoding: 1 is 256 bytes, 5 is 4096.
constexpr std::uint8_t kMtu256 = 1;
constexpr std::uint8_t kMtu4096 = 5;
constexpr std::uint32_t mtu_bytes(std::uint8_t mtu) { return 128U << mtu; }

// The unit of the spec's timeouts is 4.096 us, raised by a power of two.
constexpr std::uint64_t timeout_ns(std::uint8_t exponent) { return 4096ULL << exponent; }

}  // namespace softib
