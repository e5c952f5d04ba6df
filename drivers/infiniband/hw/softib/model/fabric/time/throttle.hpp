// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a CA slows a source down that causes congestion, IBA A10.2.2.
#pragma once

#include <algorithm>
#include <cstdint>

#include "agent/congestion.hpp"
#include "fabric/time/event_queue.hpp"

namespace softib::fabric::timed {

// An index into the congestion control table, which falls with time and so needs no timer.
class Throttle {
 public:
  std::uint16_t index(const agent::Congestion& settings, std::uint8_t sl, std::uint64_t now_ps) {
    const CaCongestionEntry level = settings.level(sl);
    const std::uint64_t period_ps = level.ccti_timer.get() * kCongestionTickNs * kNanosecondPs;
    if (index_ <= level.ccti_min) {
      index_ = level.ccti_min;
      since_ps_ = now_ps;
    } else if (period_ps != 0) {
      const std::uint64_t periods = elapsed(since_ps_, now_ps) / period_ps;
      index_ -= std::min<std::uint64_t>(periods, index_ - level.ccti_min);
      since_ps_ += periods * period_ps;
    }
    return index_ = std::min(index_, settings.limit.get());
  }

  // A BECN has come. True if the index has reached the threshold for the log.
  bool raise(const agent::Congestion& settings, std::uint8_t sl, std::uint64_t now_ps) {
    const CaCongestionEntry level = settings.level(sl);
    const std::uint16_t before = index(settings, sl, now_ps);
    index_ = std::min<std::uint16_t>(before + level.ccti_increase, settings.limit.get());
    return before < level.trigger_threshold && index_ >= level.trigger_threshold;
  }

  std::uint64_t free_ps = 0;  // When its next packet may go.

 private:
  std::uint64_t since_ps_ = 0;
  std::uint16_t index_ = 0;
};

}  // namespace softib::fabric::timed
