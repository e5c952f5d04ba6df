// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Deferred work and timers over os.h.
#pragma once

#include <softib/os.h>

#include <cstdint>

#include "base/sync.hpp"

namespace softib {

constexpr std::uint64_t kMicrosecondNs = 1'000;
constexpr std::uint64_t kMillisecondNs = 1'000'000;
constexpr std::uint64_t kSecondNs = 1'000'000'000;

inline std::uint64_t now_ns() { return softib_os_now_ns(); }

// Calls a member function on a worker. os.h has the rules for each call.
class Work : softib_os_work, Immovable {
 public:
  // Use as: Work work_{Work::calling<&Qp::on_work>(this)};
  struct Target {
    void (*function)(void*);
    void* owner;
  };

  template <auto kMethod, typename Owner>
  static Target calling(Owner* owner) {
    return {[](void* object) { (static_cast<Owner*>(object)->*kMethod)(); }, owner};
  }

  explicit Work(Target target, softib_os_work_kind kind = SOFTIB_OS_WORK_URGENT)
      : softib_os_work{}, target_(target) {
    softib_os_work_init(this, kind, [](softib_os_work* work) {
      const Target& bound = static_cast<Work*>(work)->target_;
      bound.function(bound.owner);
    });
  }

  void queue() { softib_os_work_queue(this); }
  void queue_at(std::uint64_t deadline_ns) { softib_os_work_queue_at(this, deadline_ns); }
  // Must be called before the work is destroyed.
  void stop() { softib_os_work_stop(this); }

 private:
  Target target_;
};

// Work whose timer is only ever brought forward, so that setting it again is nearly free. A run
// that comes early finds nothing due, and sets it again. The owner's lock guards the timer.
class TimedWork : public Work {
 public:
  using Work::Work;

  void queue_by(std::uint64_t deadline_ns) {
    if (timer_ns_ == 0 || deadline_ns < timer_ns_) {
      timer_ns_ = deadline_ns;
      queue_at(deadline_ns);
    }
  }

  [[nodiscard]] bool timer_set() const { return timer_ns_ != 0; }

  // Each run must call this if the timer is set, to learn whether it has fired. Returns the time.
  std::uint64_t check_timer() {
    const std::uint64_t time_ns = now_ns();
    timer_ns_ = time_ns >= timer_ns_ ? 0 : timer_ns_;
    return time_ns;
  }

 private:
  using Work::queue_at;

  std::uint64_t timer_ns_ = 0;
};

}  // namespace softib
