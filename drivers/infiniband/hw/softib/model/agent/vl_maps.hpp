// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's SLtoVLMappingTables, one for each port that a packet may have come in by.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "agent/table.hpp"

namespace softib::agent {

// A map has SL 0's lane in its top nibble. The default changes with the operational lanes, so no
// value can stand for "never set", and each map has a flag.
class VlMaps {
 public:
  // Until a subnet manager says otherwise, SLs take turns at the operational lanes below 8.
  [[nodiscard]] std::uint64_t get(std::uint8_t input, std::uint8_t operational_vls) const {
    if ((words_.get(input / kFlagsPerWord) & flag_of(input)) != 0) {
      return words_.get(kFlagWords + input) ^ kEightLanes;
    }
    constexpr std::uint64_t kEachNibble = 0x1111'1111'1111'1111;
    const unsigned lanes = 1U << (std::min<unsigned>(operational_vls, 4) - 1);
    return kEightLanes & kEachNibble * (lanes - 1);
  }

  [[nodiscard]] bool all_default() const { return words_.stored().empty(); }

  // If memory runs out, it changes nothing and returns false. May sleep.
  [[nodiscard]] bool set(std::uint8_t input, std::uint64_t map) {
    const std::size_t word = input / kFlagsPerWord;
    return put(kFlagWords + input, map ^ kEightLanes) &&
           put(word, words_.get(word) | flag_of(input));
  }

 private:
  static constexpr std::uint64_t kEightLanes = 0x0123'4567'0123'4567;
  static constexpr std::size_t kFlagsPerWord = 64;
  static constexpr std::size_t kFlagWords = 256 / kFlagsPerWord;

  static std::uint64_t flag_of(std::uint8_t input) { return 1ULL << input % kFlagsPerWord; }

  bool put(std::size_t index, std::uint64_t value) {
    return words_.assign(index, 1, [&](std::size_t) { return value; });
  }

  // The flags, and then each map's difference from the usual one, which therefore takes no room.
  Table<std::uint64_t> words_;
};

}  // namespace softib::agent
