// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/crc.hpp"

#include <softib/os.h>

#include <algorithm>
#include <array>

#include "wire/burst.hpp"

namespace softib {
namespace {

// x^16 + x^12 + x^3 + x + 1, least significant bit first.
constexpr std::uint16_t kVariantPolynomial = 0xd008;

// Table n gives the effect of a byte that n more bytes follow, so that 8 can be taken at a time.
constexpr auto kVariantTables = [] {
  std::array<std::array<std::uint16_t, 256>, 8> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte;
    for (std::array<std::uint16_t, 256>& table : tables) {
      for (int bit = 0; bit < 8; ++bit) {
        crc = crc >> 1 ^ ((crc & 1) != 0 ? kVariantPolynomial : 0);
      }
      table[byte] = static_cast<std::uint16_t>(crc);
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t invariant_crc(std::span<const std::uint8_t> packet, bool has_grh) {
  constexpr std::size_t kGrh = Burst::kLrhBytes;
  const std::size_t bth = kGrh + (has_grh ? sizeof(Grh) : 0);
  const std::size_t header_bytes = bth + Burst::kBthBytes;

  // Whatever a switch or a router may change counts as ones.
  std::array<std::uint8_t, kGrh + sizeof(Grh) + Burst::kBthBytes> headers{};
  std::copy_n(packet.begin(), header_bytes, headers.begin());
  if (has_grh) {
    std::fill_n(headers.begin(), kGrh, 0xff);
    headers[kGrh] |= 0x0f;  // TClass and FlowLabel
    std::fill_n(headers.begin() + kGrh + 1, 3, 0xff);
    headers[kGrh + offsetof(Grh, hop_limit)] = 0xff;
  } else {
    headers[0] |= 0xf0;  // VL
  }
  headers[bth + 4] = 0xff;  // FECN, BECN and reserved bits

  const std::uint32_t crc = softib_os_crc32(~0U, headers.data(), header_bytes);
  return ~softib_os_crc32(crc, packet.data() + header_bytes, packet.size() - header_bytes);
}

std::uint16_t variant_crc(std::span<const std::uint8_t> packet) {
  unsigned crc = 0xffff;
  const auto& tables = kVariantTables;
  const std::uint8_t* at = packet.data();
  for (std::size_t words = packet.size() / 8; words != 0; --words, at += 8) {
    crc = tables[7][(crc ^ at[0]) & 0xff] ^ tables[6][crc >> 8 ^ at[1]] ^ tables[5][at[2]] ^
          tables[4][at[3]] ^ tables[3][at[4]] ^ tables[2][at[5]] ^ tables[1][at[6]] ^
          tables[0][at[7]];
  }
  for (const std::uint8_t byte : packet.last(packet.size() % 8)) {
    crc = crc >> 8 ^ tables[0][(crc ^ byte) & 0xff];
  }
  return static_cast<std::uint16_t>(~crc);
}

}  // namespace softib
