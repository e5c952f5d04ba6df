// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Failures that an adapter has in store, so that a program's error paths can be tested.
#pragma once

#include <atomic>
#include <cstdint>

namespace softib::hca {

// Picks one call out of those to come.
class Countdown {
 public:
  // 1 is the next, and 0 none.
  void set(std::uint32_t calls) { left_.store(calls, std::memory_order_relaxed); }
  [[nodiscard]] std::uint32_t left() const { return left_.load(std::memory_order_relaxed); }

  // Counts a call, and tells whether it is the one.
  [[nodiscard]] bool strikes() {
    std::uint32_t seen = left();
    while (seen != 0 && !left_.compare_exchange_weak(seen, seen - 1, std::memory_order_relaxed)) {
    }
    return seen == 1;
  }

 private:
  std::atomic<std::uint32_t> left_{0};
};

}  // namespace softib::hca
