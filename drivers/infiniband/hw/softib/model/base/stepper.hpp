// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a QP or a cable gets on a runner, and off it.
#pragma once

#include <cstdint>

#include "base/runner.hpp"
#include "base/sync.hpp"
#include "base/work.hpp"

namespace softib {

// Keeps Self on at most one runner, and alive while it is there. Self has two functions:
//
//   on_work(runner)  Follows work_.queue(), the timer or a runner out of budget. It may sleep, and
//                    may run twice at once. Under the lock, it checks the timer and calls wake().
//   step(runner)     Looks for work under the lock. If there is none it sets the timer and calls
//                    leave_runner(). Self may be gone once the lock is released.
//
// To end it: drain(), see to it that nothing else queues work_, and stop_work().
template <typename Self>
class Stepper : public Runnable {
 protected:
  // The second kind of work goes on where a runner was out of budget.
  Stepper(SpinLock& lock, softib_os_work_kind kind, softib_os_work_kind overtime_kind)
      : work_(Work::calling<&Stepper::run>(this), kind),
        overtime_(Work::calling<&Stepper::run>(this), overtime_kind),
        owner_lock_(lock) {}
  ~Stepper() = default;

  // If it has a runner already, that one looks for work under the lock before it leaves.
  void wake(Runner& runner) {
    if (join(runner)) {
      runner.add(*this);
    }
  }

  // As wake(), but for adding it to the list. True if it had no runner, and now has this one.
  [[nodiscard]] bool join(Runner& runner) {
    if (keep_runner()) {
      return false;
    }
    __atomic_store_n(&running_, kRunning, __ATOMIC_RELAXED);
    runner_ = &runner;
    return true;
  }

  // Whether it is between two steps on the caller's own runner, which may then take it off the
  // list.
  [[nodiscard]] bool waits_on(const Runner& runner) const {
    return runner_ == &runner && __atomic_load_n(&running_, __ATOMIC_RELAXED) != kIdle && linked();
  }

  void leave_runner() {
    __atomic_store_n(&running_, kIdle, __ATOMIC_RELEASE);
    if (awaited_) {
      softib_os_wake(&running_);
    }
  }

  // Says that the work in hand is its last, unless it is woken meanwhile. After that work it calls
  // try_to_leave(), without the lock. Self may be gone once that has succeeded.
  void expect_to_leave() {
    __atomic_store_n(&running_, awaited_ ? kRunning : kLeaving, __ATOMIC_RELAXED);
  }

  [[nodiscard]] bool try_to_leave() {
    std::uint32_t expected = kLeaving;
    return __atomic_load_n(&running_, __ATOMIC_RELAXED) == kLeaving &&
           __atomic_compare_exchange_n(&running_, &expected, kIdle, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
  }

  void hand_off() override {
    const Guard guard(owner_lock_);
    leave_runner();
    overtime_.queue();
  }

  // Sleeps until it is on no runner. Callers take turns.
  void wait_for_runner() {
    set_awaited(true);
    softib_os_wait_for_zero(&running_);
    set_awaited(false);
  }

  // Once only its own work can wake it: sleeps until that can't, and it has left its runner.
  void drain() {
    pins_.drain();
    wait_for_runner();
  }

  void stop_work() {
    work_.stop();
    overtime_.stop();
  }

  PinCount pins_;  // Of those who use it without being its runner, such as on_work().
  TimedWork work_;

 private:
  static constexpr std::uint32_t kIdle = 0;
  static constexpr std::uint32_t kRunning = 1;
  static constexpr std::uint32_t kLeaving = 2;

  void run() {
    if (pins_.try_pin()) {
      Runner runner;
      static_cast<Self*>(this)->on_work(runner);
      pins_.unpin();
      runner.run();
    }
  }

  // False if it has none.
  bool keep_runner() {
    owner_lock_.assert_held();
    std::uint32_t seen = __atomic_load_n(&running_, __ATOMIC_ACQUIRE);
    if (seen == kLeaving) [[unlikely]] {
      __atomic_compare_exchange_n(&running_, &seen, kRunning, false, __ATOMIC_ACQUIRE,
                                  __ATOMIC_ACQUIRE);
    }
    return seen != kIdle;
  }

  void set_awaited(bool awaited) {
    const Guard guard(owner_lock_);
    awaited_ = awaited;
    keep_runner();
  }

  Work overtime_;
  SpinLock& owner_lock_;            // Guards the rest.
  const Runner* runner_ = nullptr;  // The latest.
  std::uint32_t running_ = kIdle;
  bool awaited_ = false;
};

}  // namespace softib
