// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What links carry, for the model and the command alike.
#pragma once

#include <array>
#include <cstdint>

namespace softib {

// The rate of data, which is what the line code leaves. The speed counts from 1 for SDR.
constexpr std::uint32_t data_mbps(unsigned lanes, unsigned speed) {
  constexpr std::array<std::uint32_t, 8> kOfOneLane{2'000,  4'000,  8'000,  10'000,
                                                    13'636, 25'000, 50'000, 100'000};
  return lanes * kOfOneLane[speed - 1];
}

}  // namespace softib
