// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How far the wall clock lets virtual time go.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/work.hpp"
#include "fabric/time/event_queue.hpp"

namespace softib::fabric::timed {

// The const calls need no lock.
class Pace {
 public:
  explicit Pace(std::uint32_t slowdown) : slowdown_(slowdown) {}

  [[nodiscard]] std::uint64_t allowed_ps() const { return scaled_ps(now_ns()) + offset_ps_.get(); }

  // When it may reach a time that lies so far ahead.
  [[nodiscard]] std::uint64_t wall_time_after(std::uint64_t virtual_ns) const {
    return now_ns() + std::max(virtual_ns * slowdown_, kLeastSleepNs);
  }

  // Goes on from a time.
  void start_at(std::uint64_t time_ps) { offset_ps_.set(time_ps - scaled_ps(now_ns())); }

  // Likewise allowed_ps(), but time waits rather than run too far ahead of the next event.
  std::uint64_t keep_near(std::uint64_t due_ps) {
    const std::uint64_t allowed = allowed_ps();
    const std::uint64_t excess_ps = elapsed(scaled_ps(kLongestLagNs), elapsed(due_ps, allowed));
    if (excess_ps != 0) {
      offset_ps_.set(offset_ps_.get() - excess_ps);
      waited_ns_ += excess_ps / kNanosecondPs * slowdown_ +
                    excess_ps % kNanosecondPs * slowdown_ / kNanosecondPs;
      last_wait_ns_ = now_ns();
    }
    return allowed - excess_ps;
  }

  // These are on the wall clock.
  [[nodiscard]] std::uint64_t waited_ns() const { return waited_ns_; }
  [[nodiscard]] bool is_behind() const {
    return last_wait_ns_ != 0 && now_ns() - last_wait_ns_ < kSecondNs;
  }

 private:
  // A wake-up costs more than the events that it serves.
  static constexpr std::uint64_t kLeastSleepNs = 100 * kMicrosecondNs;
  // A host that was held up for less than this catches up instead.
  static constexpr std::uint64_t kLongestLagNs = 100 * kMillisecondNs;

  [[nodiscard]] std::uint64_t scaled_ps(std::uint64_t wall_ns) const {
    return wall_ns / slowdown_ * kNanosecondPs + wall_ns % slowdown_ * kNanosecondPs / slowdown_;
  }

  const std::uint32_t slowdown_;
  Relaxed<std::uint64_t> offset_ps_;
  std::uint64_t waited_ns_ = 0;
  std::uint64_t last_wait_ns_ = 0;
};

}  // namespace softib::fabric::timed
