// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/crc.hpp"

#include <softib/os.h>

#include <algorithm>
#include <array>
#include <bit>

#include "wire/burst.hpp"

namespace softib {
namespace {

// x^16 + x^12 + x^3 + x + 1, least significant bit first.
constexpr std::uint16_t kVariantPolynomial = 0xd008;

constexpr auto kVariantTable = [] {
  std::array<std::uint16_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    unsigned crc = byte;
    for (int bit = 0; bit < 8; ++bit) {
      crc = crc >> 1 ^ ((crc & 1) != 0 ? kVariantPolynomial : 0);
    }
    table[byte] = static_cast<std::uint16_t>(crc);
  }
  return table;
}();

std::uint32_t crc16(std::uint32_t crc, const void* data, std::size_t length) {
  for (const std::uint8_t byte : std::span(static_cast<const std::uint8_t*>(data), length)) {
    crc = crc >> 8 ^ kVariantTable[(crc ^ byte) & 0xff];
  }
  return crc;
}

std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  __builtin_memcpy(&word, bytes, sizeof(word));
  return word;
}

// The same as plain_crc(crc, bytes), but with one load for 8 bytes where tables need 9 or more.
//
// Adding a multiple of its polynomial to a message leaves the CRC as it is. So each word can be
// cleared, by adding it to the bits that lie kDistances further on: those from the multiple's first
// term to each of the others. Only the last few words are left for plain_crc.
template <auto plain_crc, unsigned... kDistances>
std::uint32_t folded_crc(std::uint32_t crc, std::span<const std::uint8_t> bytes) {
  static_assert(std::min({kDistances...}) >= 64);
  constexpr std::size_t kWords = std::max({kDistances...}) / 64 + 1;
  std::array<std::uint8_t, (kWords + 1) * 8> rest{};
  if (bytes.size() < 2 * rest.size() || std::endian::native != std::endian::little) {
    return plain_crc(crc, bytes.data(), bytes.size());
  }

  std::array<std::uint64_t, kWords> ahead{crc};  // What is to be added to the next words.
  const std::size_t folded_bytes = (bytes.size() / 8 - kWords) * 8;
#pragma GCC unroll 4
  for (std::size_t at = 0; at != folded_bytes; at += 8) {
    const std::uint64_t word = word_at(bytes.data() + at) ^ ahead[0];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kWords; ++i) {
      ahead[i] = i + 1 < kWords ? ahead[i + 1] : 0;
    }
    ((ahead[kDistances / 64 - 1] ^= word << kDistances % 64), ...);
    ((ahead[kDistances / 64] ^= word >> 1 >> (63 - kDistances % 64)), ...);
  }

  std::copy(bytes.begin() + folded_bytes, bytes.end(), rest.begin());
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kWords; ++i) {
    const std::uint64_t word = word_at(&rest[i * 8]) ^ ahead[i];
    __builtin_memcpy(&rest[i * 8], &word, sizeof(word));
  }
  return plain_crc(0, rest.data(), bytes.size() - folded_bytes);
}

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
  // x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the polynomial.
  return ~folded_crc<softib_os_crc32, 145, 183, 211, 300>(crc, packet.subspan(header_bytes));
}

std::uint16_t variant_crc(std::span<const std::uint8_t> packet) {
  // The polynomial's 16th power: x^256 + x^192 + x^48 + x^16 + 1.
  return static_cast<std::uint16_t>(~folded_crc<crc16, 64, 208, 240, 256>(0xffff, packet));
}

}  // namespace softib
