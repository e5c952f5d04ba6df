// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "os/scheduler.hpp"

#include <algorithm>
#include <ctime>
#include <new>

namespace softib::os {

std::uint64_t Clock::now_ns() const {
  if (const std::uint64_t simulated_ns = simulated_ns_; simulated_ns != 0) {
    return simulated_ns;
  }
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

void Clock::jump_to(std::uint64_t time_ns) {
  simulated_ns_ = std::max(simulated_ns_.load(), time_ns);
}

Scheduler::Item& Scheduler::item_in(softib_os_work* storage) {
  static_assert(sizeof(Item) <= sizeof(softib_os_work));
  return *std::launder(reinterpret_cast<Item*>(storage));
}

void Scheduler::init(softib_os_work* storage, Function function) { new (storage) Item(function); }

void Scheduler::enqueue(Item& item) {
  if (!item.linked() && !item.stopped) {
    queue_.push_back(item);
  }
}

void Scheduler::cancel_timer(Item& item) {
  if (item.timer) {
    timers_.erase(*item.timer);
    item.timer.reset();
  }
}

void Scheduler::queue(softib_os_work* storage) { enqueue(item_in(storage)); }

void Scheduler::queue_at(softib_os_work* storage, std::uint64_t deadline_ns) {
  Item& item = item_in(storage);
  cancel_timer(item);
  if (!item.stopped) {
    item.timer = timers_.emplace(deadline_ns, &item);
  }
}

void Scheduler::stop(softib_os_work* storage) {
  Item& item = item_in(storage);
  item.stopped = true;
  cancel_timer(item);
  if (item.linked()) {
    item.unlink();
  }
}

bool Scheduler::running(softib_os_work* storage) { return item_in(storage).running; }

void Scheduler::fire_timers(std::uint64_t now_ns) {
  while (!timers_.empty() && timers_.begin()->first <= now_ns) {
    Item& due = *timers_.begin()->second;
    cancel_timer(due);
    enqueue(due);
  }
}

std::optional<std::uint64_t> Scheduler::next_timer_ns() const {
  return timers_.empty() ? std::nullopt : std::optional(timers_.begin()->first);
}

softib_os_work* Scheduler::begin_run() {
  Item* item = queue_.front();
  while (item != nullptr && item->running) {
    item = queue_.next(*item);
  }
  if (item != nullptr) {
    item->unlink();
    item->running = true;
  }
  return reinterpret_cast<softib_os_work*>(item);
}

void Scheduler::run(softib_os_work* storage) { item_in(storage).function(storage); }
void Scheduler::end_run(softib_os_work* storage) { item_in(storage).running = false; }

}  // namespace softib::os
