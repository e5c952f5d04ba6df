// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Who does the work: a doorbell or a worker, a step at a time.
#pragma once

#include <cstdint>

#include "base/list.hpp"

namespace softib {

class Runner;

// Something with work to do, such as a QP or an agent. It sees to it that it is on one runner at a
// time, and that it outlives its stay there.
class Runnable : public Listed<Runnable> {
 public:
  // Does a bounded piece of work, such as moving one burst. Called with no lock held and outside
  // any read section, so it may sleep. True asks for another step; after false the runner never
  // touches the object again.
  virtual bool step(Runner& runner) = 0;

  // Called instead of step() once the runner's budget is spent: a worker must take over. The
  // runner never touches the object again.
  virtual void hand_off() = 0;

 protected:
  ~Runnable() = default;
};

// Lives on the stack of a doorbell or a worker. Whatever a step provokes (an acknowledgement, a
// read response, a MAD's reply) joins the list and gets its own step, so nothing nests.
class Runner {
 public:
  // Either limit is about half a millisecond of a current CPU.
  static constexpr std::uint32_t kBudgetBytes = 4U << 20;
  static constexpr std::uint32_t kBudgetSteps = 1024;

  void add(Runnable& runnable) { list_.push_back(runnable); }

  // Counts copied bytes against the budget.
  void spend(std::uint32_t bytes) { spent_bytes_ += bytes; }

  // Steps each in turn until the list is empty. If one is named, the others are handed off.
  void run(const Runnable* only = nullptr) {
    for (std::uint32_t steps = 0; Runnable* runnable = list_.pop_front(); ++steps) {
      if (steps >= kBudgetSteps || spent_bytes_ >= kBudgetBytes ||
          (only != nullptr && runnable != only)) {
        runnable->hand_off();
      } else if (runnable->step(*this)) {
        list_.push_back(*runnable);
      }
    }
  }

 private:
  List<Runnable> list_;
  std::uint64_t spent_bytes_ = 0;
};

}  // namespace softib
