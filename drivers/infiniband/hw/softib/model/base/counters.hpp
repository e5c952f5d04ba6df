// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Counters that events raise, and that a user can set or make grow.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <span>

#include "base/lazy.hpp"
#include "base/memory.hpp"
#include "base/work.hpp"

namespace softib {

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

// Steady growth. It is credited when its counter is read, so it needs no timer.
struct Growth {
  // What has accrued since the last call.
  std::uint64_t collect() {
    const std::uint64_t elapsed_ns = now_ns() - since_ns;
    const std::uint64_t part_ns = elapsed_ns % kSecondNs;

    // The rate times the time, in pieces that fit 64 bits.
    std::uint64_t total = 0;
    if (__builtin_mul_overflow(per_second, elapsed_ns / kSecondNs, &total)) {
      total = std::numeric_limits<std::uint64_t>::max();
    }
    total = saturating_sum(
        total, per_second / kSecondNs * part_ns + per_second % kSecondNs * part_ns / kSecondNs);
    return total - std::exchange(credited, total);
  }

  std::uint64_t per_second;
  std::uint64_t since_ns;
  std::uint64_t credited;
};

// A counter for each value of an enum. Those from kFirstRare on take memory only once one of them
// is raised. Only prepare() and add() may be used without the fabric's mutex.
template <typename Name, std::size_t kCount, std::size_t kFirstRare = kCount>
class CounterSet {
 public:
  using Counter = Name;

  // False if there is no memory for it, and then it stays 0.
  [[nodiscard]] bool prepare(Counter counter) { return need(counter) != nullptr; }

  void add(Counter counter, std::uint64_t amount) {
    if (Value* value = need(counter)) {
      value->add(amount);
    }
  }

  std::uint64_t get(Counter counter) {
    catch_up(counter);
    const Value* value = find(counter);
    return value != nullptr ? value->get() : 0;
  }

  void read(std::span<std::uint64_t> values) {
    for (std::size_t i = 0; i < kCount; ++i) {
      values[i] = get(static_cast<Counter>(i));
    }
  }

  // Any growth goes on from the new value. For any but 0, the counter has been prepared.
  void set(Counter counter, std::uint64_t value) {
    if (growth_) {
      set_rate(counter, (*growth_)[counter].per_second);
    }
    if (Value* found = find(counter)) {
      found->set(value);
    }
  }

  // Makes room for set_rate(). May sleep; false if memory runs out.
  [[nodiscard]] bool prepare_rates() {
    if (!growth_) {
      growth_ = make_box<std::array<Growth, kCount>>(Alloc::kNoIo);
    }
    return growth_ != nullptr;
  }

  [[nodiscard]] std::uint64_t rate(Counter counter) const {
    return growth_ ? (*growth_)[counter].per_second : 0;
  }

  [[nodiscard]] bool growing() const {
    return growth_ && std::any_of(growth_->begin(), growth_->end(),
                                  [](const Growth& each) { return each.per_second != 0; });
  }

  void set_rate(Counter counter, std::uint64_t per_second) {
    catch_up(counter);
    if (growth_) {
      (*growth_)[counter] = {per_second, now_ns(), 0};
    }
  }

 private:
  using Value = Saturating<std::uint64_t>;

  static bool is_rare(std::size_t index) { return kFirstRare < kCount && index >= kFirstRare; }

  Value* find(Counter counter) {
    if (!is_rare(counter)) {
      return &usual_[counter];
    }
    auto* rare = rare_.get();
    return rare != nullptr ? &(*rare)[counter - kFirstRare] : nullptr;
  }

  Value* need(Counter counter) {
    return !is_rare(counter) || rare_.need() != nullptr ? find(counter) : nullptr;
  }

  void catch_up(Counter counter) {
    if (growth_ && (*growth_)[counter].per_second != 0) {
      add(counter, (*growth_)[counter].collect());
    }
  }

  std::array<Value, kFirstRare> usual_;
  Lazy<std::array<Value, kCount - kFirstRare>> rare_;
  Box<std::array<Growth, kCount>> growth_;
};

}  // namespace softib
