// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "os/process.hpp"

#include <softib/os.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace softib::os {
namespace {

struct Retired {
  void (*function)(softib_os_retired*);
  Retired* next;
};
static_assert(sizeof(Retired) <= sizeof(softib_os_retired));

// Between two looks at the sockets.
constexpr unsigned kBudgetWorks = 64;

Clock process_clock;
Scheduler process_scheduler;
Retired* first_retired = nullptr;

bool run_one() {
  softib_os_work* work = process_scheduler.begin_run();
  if (work != nullptr) {
    Scheduler::run(work);
    Scheduler::end_run(work);
  }
  return work != nullptr;
}

}  // namespace

Clock& clock() { return process_clock; }

bool run_work() {
  process_scheduler.fire_timers(process_clock.now_ns());
  for (unsigned count = 0; count < kBudgetWorks && run_one(); ++count) {
  }
  while (first_retired != nullptr) {
    Retired* retired = std::exchange(first_retired, first_retired->next);
    retired->function(reinterpret_cast<softib_os_retired*>(retired));
  }
  return process_scheduler.has_queued();
}

std::optional<std::uint64_t> next_timer_ns() { return process_scheduler.next_timer_ns(); }

}  // namespace softib::os

namespace os = softib::os;

// calloc() passes over malloc()'s quick lists, and each MAD takes a small block. The compiler would
// turn a memset() back into that call.
void* softib_os_alloc(std::size_t size, softib_os_alloc_mode /*how*/) {
  constexpr std::size_t kSmallBytes = 1024;
  if (size > kSmallBytes) {
    return std::calloc(1, size);
  }
  void* memory = std::malloc(size);
  if (memory != nullptr) {
    explicit_bzero(memory, size);
  }
  return memory;
}

void softib_os_free(void* memory) { std::free(memory); }

void softib_os_lock_init(softib_os_lock* /*lock*/, softib_os_lock_class* /*kind*/) {}
void softib_os_lock_acquire(softib_os_lock* /*lock*/) {}
void softib_os_lock_release(softib_os_lock* /*lock*/) {}
unsigned long softib_os_lock_acquire_irq(softib_os_lock* /*lock*/) { return 0; }
void softib_os_lock_release_irq(softib_os_lock* /*lock*/, unsigned long /*flags*/) {}
void softib_os_lock_assert_held(const softib_os_lock* /*lock*/) {}

void softib_os_mutex_init(softib_os_mutex* /*mutex*/, softib_os_lock_class* /*kind*/) {}
void softib_os_mutex_acquire(softib_os_mutex* /*mutex*/) {}
void softib_os_mutex_release(softib_os_mutex* /*mutex*/) {}
void softib_os_mutex_assert_held(const softib_os_mutex* /*mutex*/) {}

void softib_os_read_begin() {}
void softib_os_read_end() {}
void softib_os_wait_for_readers() {}

// The caller may itself be in a read section.
void softib_os_retire(softib_os_retired* retired, void (*func)(softib_os_retired*)) {
  os::first_retired = new (retired) os::Retired{func, os::first_retired};
}

// Only work can bring the counter down.
void softib_os_wait_for_zero(const std::uint32_t* counter) {
  while (__atomic_load_n(counter, __ATOMIC_RELAXED) != 0) {
    if (!os::run_one()) {
      softib_os_warn(__FILE__, __LINE__, "a wait can end");
      std::abort();
    }
  }
}

void softib_os_wake(const std::uint32_t* /*counter*/) {}

void softib_os_work_init(softib_os_work* work, softib_os_work_kind /*kind*/,
                         void (*func)(softib_os_work*)) {
  os::Scheduler::init(work, func);
}

void softib_os_work_queue(softib_os_work* work) { os::process_scheduler.queue(work); }

void softib_os_work_queue_at(softib_os_work* work, std::uint64_t deadline_ns) {
  os::process_scheduler.queue_at(work, deadline_ns);
}

void softib_os_work_stop(softib_os_work* work) { os::process_scheduler.stop(work); }

std::uint64_t softib_os_now_ns() { return os::process_clock.now_ns(); }

void softib_os_yield() {}

bool softib_os_tracing() { return false; }
void softib_os_trace(const softib_incident* /*incident*/) {}

void softib_os_warn(const char* file, int line, const char* condition) {
  std::fprintf(stderr, "softib: bug at %s:%d: expected %s\n", file, line, condition);
}
