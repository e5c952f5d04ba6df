// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's performance counters.
#pragma once

#include <softib/fabric.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "base/counters.hpp"
#include "base/lazy.hpp"

namespace softib::agent {

// A value, or the largest that a narrower type has.
template <typename T>
constexpr T narrowed(std::uint64_t value) {
  return static_cast<T>(std::min<std::uint64_t>(value, std::numeric_limits<T>::max()));
}

// Both SLs and VLs.
constexpr unsigned kLevels = 16;

// The counters that only the PMA's optional attributes show.
enum class Detail : std::uint8_t {
  // Each of these is the first of a row, which an SL or a VL is added to.
  kXmitDataSl = 0 * kLevels,
  kRcvDataSl = 1 * kLevels,
  kRcvPktsVl = 2 * kLevels,
  kRcvDataVl = 3 * kLevels,
  kXmitWaitVl = 4 * kLevels,
  kCongestionVl = 5 * kLevels,
  kRcvFecnSl = 6 * kLevels,
  kRcvBecnSl = 7 * kLevels,
  kTimeCongestedVl = 8 * kLevels,

  kOpRcvPkts = 9 * kLevels,
  kOpRcvData,
  kSyncHeaderErrors,
  kUnknownBlocks,
  kLane0Errors,
  kRcvFecn,
  kRcvBecn,
  kXmitTimeCongested,
  kCount,
};

constexpr Detail operator+(Detail row, unsigned level) {
  return static_cast<Detail>(static_cast<unsigned>(row) + level % kLevels);
}

// Most ports only ever see SL 0, on VL0 and VL15, and no error. The other counters take memory from
// their first event on, which is not counted if there is none. Any context.
class DetailCounters {
 public:
  void add(Detail detail, std::uint64_t amount);
  [[nodiscard]] std::uint32_t get(Detail detail) const;
  void clear(Detail detail);

 private:
  using Counter = Saturating<std::uint32_t>;
  static constexpr std::size_t kUsual = 8;

  static std::size_t usual_place(Detail detail);

  std::array<Counter, kUsual> usual_;
  Lazy<std::array<Counter, static_cast<std::size_t>(Detail::kCount)>> others_;
};

// Packets that have crossed a link alike.
struct Traffic {
  std::uint64_t packets;
  std::uint64_t words;
  std::uint8_t sl;
  std::uint8_t vl;
  bool multicast;
};

// The causes of errors and discards are the rare ones. What this adds needs no mutex.
struct Counters
    : CounterSet<softib_counter, SOFTIB_COUNTER_COUNT, SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS> {
  void count_sent(const Traffic& traffic);
  void count_received(const Traffic& traffic);

  DetailCounters details;
};

}  // namespace softib::agent
