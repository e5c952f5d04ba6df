// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/arbiter.hpp"

#include <algorithm>

#include "agent/sma.hpp"
#include "fabric/time/packet.hpp"

namespace softib::fabric::timed {
namespace {

constexpr std::uint8_t kNoHighLimit = 255;
constexpr std::uint32_t kHighLimitUnitBlocks = 4096 / kBlockBytes;
constexpr std::uint8_t kEqualWeight = 64;

}  // namespace

std::uint16_t Arbiter::configure(const Port& port) {
  const std::size_t capacity = agent::vl_arbitration_capacity(*port.node);
  const auto fill = [](Table& table, auto vl_and_weight) {
    table.lanes = 0;
    for (std::size_t i = 0; i < kDataLanes; ++i) {
      const unsigned both = vl_and_weight(i);
      Entry& entry = table.entries[i];
      entry.vl = static_cast<std::uint8_t>(both >> 8);
      entry.weight = static_cast<std::uint8_t>(entry.vl < kDataLanes ? both : 0);
      table.lanes |= entry.weight != 0 ? 1U << entry.vl : 0;
    }
  };
  const auto stored = [&](std::size_t first) {
    return [&, first](std::size_t i) {
      return i < capacity && port.data_lanes() > 1 ? port.vl_arbitration.get(first + i) : 0U;
    };
  };
  fill(low_, stored(0));
  fill(high_, stored(capacity));
  if ((low_.lanes | high_.lanes) == 0) {
    fill(low_, [](std::size_t i) { return i << 8 | kEqualWeight; });
  }
  high_limit_ = port.vl_high_limit;
  return low_.lanes | high_.lanes;
}

void Arbiter::restart() {
  high_blocks_ = 0;
  for (Table* table : {&high_, &low_}) {
    table->current = 0;
    for (Entry& entry : table->entries) {
      entry.blocks_left = 0;
    }
  }
}

std::uint8_t Arbiter::Table::choose(std::uint16_t ready) {
  for (;;) {
    Entry& entry = entries[current];
    if (entry.blocks_left > 0 && (ready >> entry.vl & 1) != 0) {
      return entry.vl;
    }
    entry.blocks_left = std::min<std::int16_t>(entry.blocks_left, 0);
    current = current + 1U < kDataLanes ? current + 1 : 0;
    entries[current].blocks_left += entries[current].weight;
  }
}

std::uint8_t Arbiter::choose(std::uint16_t ready) {
  const bool high_spent =
      high_limit_ != kNoHighLimit && high_blocks_ > high_limit_ * kHighLimitUnitBlocks;
  chose_high_ = (ready & high_.lanes) != 0 && (!high_spent || (ready & low_.lanes) == 0);
  if (high_spent || !chose_high_) {
    high_blocks_ = 0;
  }
  return (chose_high_ ? high_ : low_).choose(ready);
}

void Arbiter::charge(std::uint16_t blocks) {
  Table& table = chose_high_ ? high_ : low_;
  table.entries[table.current].blocks_left -= static_cast<std::int16_t>(blocks);
  high_blocks_ += chose_high_ ? blocks : 0;
}

}  // namespace softib::fabric::timed
