// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Numbers that look random, and follow from a seed.
#pragma once

#include <cstdint>

namespace softib {

// SplitMix64, which gives a good sequence from any seed. Adding this to the seed moves it on by
// one.
constexpr std::uint64_t kRandomStride = 0x9e37'79b9'7f4a'7c15;

// The number at a place in that sequence.
constexpr std::uint64_t random_at(std::uint64_t seed, std::uint64_t place) {
  std::uint64_t mixed = seed + (place + 1) * kRandomStride;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58'476d'1ce4'e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d0'49bb'1331'11eb;
  return mixed ^ (mixed >> 31);
}

}  // namespace softib
