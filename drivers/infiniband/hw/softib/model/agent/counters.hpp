// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's performance counters.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>

#include "base/memory.hpp"

namespace softib::agent {

template <typename T>
constexpr T saturating_sum(T a, T b) {
  T sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::numeric_limits<T>::max() : sum;
}

// A count that stops at its largest value. Any context.
template <typename T>
class Saturating {
 public:
  [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }
  void add(T amount) {
    T seen = get();
    while (!value_.compare_exchange_weak(seen, saturating_sum(seen, amount),
                                         std::memory_order_relaxed)) {
    }
  }

 private:
  std::atomic<T> value_{};
};

// Only add() and the two count calls may be used without the fabric's mutex.
class Counters {
 public:
  void add(softib_counter counter, std::uint64_t amount) { values_[counter].add(amount); }
  void count_sent(std::uint64_t packets, std::uint64_t words, bool multicast);
  void count_received(std::uint64_t packets, std::uint64_t words, bool multicast);

  std::uint64_t get(softib_counter counter);
  // Any growth goes on from the new value.
  void set(softib_counter counter, std::uint64_t value);

  // Makes room for set_rate(). May sleep; false if memory runs out.
  [[nodiscard]] bool prepare_rates();
  void set_rate(softib_counter counter, std::uint64_t per_second);

 private:
  // Growth is credited when the counter is read, so it needs no timer.
  struct Growth {
    std::uint64_t per_second;
    std::uint64_t since_ns;
    std::uint64_t credited;
  };

  void catch_up(softib_counter counter);

  std::array<Saturating<std::uint64_t>, SOFTIB_COUNTER_COUNT> values_;
  Box<std::array<Growth, SOFTIB_COUNTER_COUNT>> growth_;
};

}  // namespace softib::agent
