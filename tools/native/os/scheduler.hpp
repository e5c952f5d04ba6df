// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h's work and timers in a process, on the real clock or on a simulated one. Callers take turns.
#pragma once

#include <softib/os.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>

#include "base/list.hpp"

namespace softib::os {

class Clock {
 public:
  [[nodiscard]] std::uint64_t now_ns() const;

  // From the first call on the clock is simulated: it moves by these calls alone, and never back.
  void jump_to(std::uint64_t time_ns);

 private:
  std::atomic<std::uint64_t> simulated_ns_ = 0;
};

class Scheduler {
 public:
  using Function = void (*)(softib_os_work*);

  static void init(softib_os_work* storage, Function function);
  void queue(softib_os_work* storage);
  void queue_at(softib_os_work* storage, std::uint64_t deadline_ns);
  // A run in progress goes on.
  void stop(softib_os_work* storage);
  [[nodiscard]] static bool running(softib_os_work* storage);

  // Queues the works whose time has come.
  void fire_timers(std::uint64_t now_ns);
  [[nodiscard]] std::optional<std::uint64_t> next_timer_ns() const;
  [[nodiscard]] bool has_queued() const { return !queue_.empty(); }

  // A run takes three steps, so that a lock can be dropped round the second. Null if none can run.
  softib_os_work* begin_run();
  static void run(softib_os_work* storage);
  static void end_run(softib_os_work* storage);

 private:
  struct Item;
  using Timers = std::multimap<std::uint64_t, Item*>;

  struct Item : Listed<Item> {
    explicit Item(Function its_function) : function(its_function) {}

    Function function;
    std::optional<Timers::iterator> timer;
    bool running = false;
    bool stopped = false;
  };

  static Item& item_in(softib_os_work* storage);
  void enqueue(Item& item);
  void cancel_timer(Item& item);

  List<Item> queue_;
  Timers timers_;
};

}  // namespace softib::os
