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
//                    leave_runner(), and once the lock is released, pins_.unpin().
//
// To end it: pins_.drain(), see to it that nothing else queues work_, and stop_work().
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
    owner_lock_.assert_held();
    if (running_ == 0) {
      __atomic_store_n(&running_, 1, __ATOMIC_RELAXED);
      pins_.pin();
      runner.add(*this);
    }
  }

  void leave_runner() {
    __atomic_store_n(&running_, 0, __ATOMIC_RELEASE);
    if (awaited_) {
      softib_os_wake(&running_);
    }
  }

  // Sleeps until it is on no runner. Callers take turns.
  void wait_for_runner() {
    set_awaited(true);
    softib_os_wait_for_zero(&running_);
    set_awaited(false);
  }

  void stop_work() {
    work_.stop();
    overtime_.stop();
  }

  PinCount pins_;  // A runner has one, and so has on_work().
  TimedWork work_;

 private:
  void run() {
    if (pins_.try_pin()) {
      Runner runner;
      static_cast<Self*>(this)->on_work(runner);
      pins_.unpin();
      runner.run();
    }
  }

  void hand_off() final {
    {
      const Guard guard(owner_lock_);
      leave_runner();
      overtime_.queue();
    }
    pins_.unpin();
  }

  void set_awaited(bool awaited) {
    const Guard guard(owner_lock_);
    awaited_ = awaited;
  }

  Work overtime_;
  SpinLock& owner_lock_;       // Guards the rest.
  std::uint32_t running_ = 0;  // 1 while it is on a runner.
  bool awaited_ = false;
};

}  // namespace softib
