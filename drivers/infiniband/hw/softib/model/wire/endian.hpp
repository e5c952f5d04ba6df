// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Big-endian fields. They hold bytes and convert only on request, so a forgotten swap does not
// compile and no structure needs packing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace softib {

template <typename T, std::size_t kBytes>
struct BigEndian {
  std::array<std::uint8_t, kBytes> bytes;

  static constexpr BigEndian of(T value) {
    BigEndian field{};
    field.set(value);
    return field;
  }

  [[nodiscard]] constexpr T get() const {
    std::uint64_t value = 0;
#pragma GCC unroll 8
    for (const std::uint8_t byte : bytes) {
      value = value << 8 | byte;
    }
    return static_cast<T>(value);
  }

  constexpr void set(T value) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBytes; ++i) {
      bytes[i] = static_cast<std::uint8_t>(value >> (8 * (kBytes - 1 - i)));
    }
  }

  friend constexpr bool operator==(const BigEndian&, const BigEndian&) = default;
};

using Be16 = BigEndian<std::uint16_t, 2>;
using Be24 = BigEndian<std::uint32_t, 3>;
using Be32 = BigEndian<std::uint32_t, 4>;
using Be64 = BigEndian<std::uint64_t, 8>;

}  // namespace softib
