// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h's locks, read sections and waits on the host, with the checks that a debug kernel makes.
#include <softib/os.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <set>
#include <shared_mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib::host {
namespace {

struct Lock {
  std::mutex mutex;
  const softib_os_lock_class* kind;
  bool spins;
};
static_assert(sizeof(Lock) <= sizeof(softib_os_lock) && sizeof(Lock) <= sizeof(softib_os_mutex));

using Retired = std::pair<softib_os_retired*, void (*)(softib_os_retired*)>;
using LockOrder = std::pair<const softib_os_lock_class*, const softib_os_lock_class*>;

thread_local std::vector<const Lock*> held;
thread_local std::set<LockOrder> orders_checked;
thread_local int read_depth = 0;

std::shared_mutex readers;
std::mutex bookkeeping;
std::set<LockOrder> orders_seen;
std::vector<Retired> retired;

template <typename Opaque>
Lock& lock_in(const Opaque* storage) {
  return *std::launder(reinterpret_cast<Lock*>(const_cast<Opaque*>(storage)));
}

void check_order(const Lock& outer, const Lock& inner) {
  if (!orders_checked.emplace(outer.kind, inner.kind).second) {
    return;
  }
  const std::lock_guard guard(bookkeeping);
  orders_seen.emplace(outer.kind, inner.kind);
  if (orders_seen.count({inner.kind, outer.kind}) != 0) {
    fail(std::string("possible deadlock: ") + inner.kind->name + " under " + outer.kind->name);
  }
}

void acquire(Lock& lock) {
  for (const Lock* outer : held) {
    check_order(*outer, lock);
  }
  lock.mutex.lock();
  held.push_back(&lock);
}

void release(Lock& lock) {
  std::erase(held, &lock);
  lock.mutex.unlock();
}

void assert_held(const Lock& lock) {
  if (std::find(held.begin(), held.end(), &lock) == held.end()) {
    fail(std::string(lock.kind->name) + " is not held");
  }
}

}  // namespace

void might_sleep(const char* what) {
  if (read_depth != 0 || sim::lock_held()) {
    fail(std::string(what) + " may sleep, but was called in atomic context");
  }
}

void collect_retired() {
  for (;;) {
    std::vector<Retired> due;
    {
      const std::lock_guard guard(bookkeeping);
      due.swap(retired);
    }
    if (due.empty()) {
      return;
    }
    softib_os_wait_for_readers();
    softib_os_read_begin();
    for (const auto& [storage, function] : due) {
      function(storage);
    }
    softib_os_read_end();
  }
}

}  // namespace softib::host

namespace host = softib::host;

bool softib::sim::lock_held() {
  return std::any_of(host::held.begin(), host::held.end(), [](auto* lock) { return lock->spins; });
}

void softib_os_lock_init(softib_os_lock* lock, softib_os_lock_class* kind) {
  new (lock) host::Lock{{}, kind, true};
}

void softib_os_lock_acquire(softib_os_lock* lock) { host::acquire(host::lock_in(lock)); }
void softib_os_lock_release(softib_os_lock* lock) { host::release(host::lock_in(lock)); }
void softib_os_lock_assert_held(const softib_os_lock* lock) {
  host::assert_held(host::lock_in(lock));
}

unsigned long softib_os_lock_acquire_irq(softib_os_lock* lock) {
  softib_os_lock_acquire(lock);
  return 0;
}

void softib_os_lock_release_irq(softib_os_lock* lock, unsigned long /*flags*/) {
  softib_os_lock_release(lock);
}

void softib_os_mutex_init(softib_os_mutex* mutex, softib_os_lock_class* kind) {
  new (mutex) host::Lock{{}, kind, false};
}

void softib_os_mutex_acquire(softib_os_mutex* mutex) {
  host::might_sleep("taking a mutex");
  host::acquire(host::lock_in(mutex));
}

void softib_os_mutex_release(softib_os_mutex* mutex) { host::release(host::lock_in(mutex)); }
void softib_os_mutex_assert_held(const softib_os_mutex* mutex) {
  host::assert_held(host::lock_in(mutex));
}

void softib_os_read_begin() {
  if (host::read_depth++ == 0) {
    host::readers.lock_shared();
  }
}

void softib_os_read_end() {
  if (--host::read_depth == 0) {
    host::readers.unlock_shared();
  }
}

void softib_os_wait_for_readers() {
  host::might_sleep("waiting for readers");
  if (host::read_depth == 0) {
    const std::unique_lock excluded(host::readers);
  }
}

void softib_os_retire(softib_os_retired* retired, void (*func)(softib_os_retired*)) {
  const std::lock_guard guard(host::bookkeeping);
  host::retired.emplace_back(retired, func);
}

void softib_os_wait_for_zero(const std::uint32_t* counter) {
  host::might_sleep("waiting for a counter");
  while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) != 0) {
    std::this_thread::yield();
  }
}

void softib_os_wake(const std::uint32_t* /*counter*/) {}

void softib_os_yield() { host::might_sleep("yielding"); }
