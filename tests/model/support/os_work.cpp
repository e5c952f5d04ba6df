// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h's work and timers for the tests: the native host's, on a simulated clock and for any thread.
#include <softib/os.h>

#include <mutex>
#include <thread>

#include "os/scheduler.hpp"
#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib::sim {
namespace {

struct SimulatedClock : os::Clock {
  SimulatedClock() { jump_to(1'000'000'000); }
};

SimulatedClock clock;
std::mutex scheduling;
os::Scheduler scheduler;
std::size_t works_run = 0;

softib_os_work* claim_work() {
  const std::lock_guard guard(scheduling);
  scheduler.fire_timers(clock.now_ns());
  softib_os_work* work = scheduler.begin_run();
  works_run += work != nullptr ? 1 : 0;
  return work;
}

bool advance_to_next_timer(std::uint64_t end_ns) {
  const std::lock_guard guard(scheduling);
  const std::optional<std::uint64_t> next_ns = scheduler.next_timer_ns();
  if (!next_ns || *next_ns > end_ns) {
    return false;
  }
  clock.jump_to(*next_ns);
  return true;
}

}  // namespace

void run() {
  while (softib_os_work* work = claim_work()) {
    os::Scheduler::run(work);
    const std::lock_guard guard(scheduling);
    os::Scheduler::end_run(work);
  }
  host::collect_retired();
}

void run_for(std::uint64_t duration_ns) {
  const std::uint64_t end_ns = clock.now_ns() + duration_ns;
  run_until_idle(duration_ns);
  clock.jump_to(end_ns);
}

void stall_for(std::uint64_t duration_ns) { clock.jump_to(clock.now_ns() + duration_ns); }

bool run_until_idle(std::uint64_t limit_ns) {
  const std::uint64_t end_ns = clock.now_ns() + limit_ns;
  do {
    run();
  } while (advance_to_next_timer(end_ns));
  return idle();
}

std::size_t total_works() {
  const std::lock_guard guard(scheduling);
  return works_run;
}

bool idle() {
  const std::lock_guard guard(scheduling);
  return !scheduler.has_queued() && !scheduler.next_timer_ns();
}

}  // namespace softib::sim

namespace sim = softib::sim;

void softib_os_work_init(softib_os_work* work, softib_os_work_kind /*kind*/,
                         void (*func)(softib_os_work*)) {
  softib::os::Scheduler::init(work, func);
}

void softib_os_work_queue(softib_os_work* work) {
  const std::lock_guard guard(sim::scheduling);
  sim::scheduler.queue(work);
}

void softib_os_work_queue_at(softib_os_work* work, std::uint64_t deadline_ns) {
  const std::lock_guard guard(sim::scheduling);
  sim::scheduler.queue_at(work, deadline_ns);
}

void softib_os_work_stop(softib_os_work* work) {
  softib::host::might_sleep("stopping work");
  std::unique_lock guard(sim::scheduling);
  sim::scheduler.stop(work);
  while (softib::os::Scheduler::running(work)) {
    guard.unlock();
    std::this_thread::yield();
    guard.lock();
  }
}

std::uint64_t softib_os_now_ns() { return sim::clock.now_ns(); }
