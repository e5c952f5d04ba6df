// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h's locks and read sections for one thread, at about their cost in a kernel.
#include <softib/os.h>

#include <cstdio>
#include <cstdlib>

#include "support/host.hpp"
#include "support/sim.hpp"

namespace {

void take(std::uint64_t& word) {
  while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE) != 0) {
  }
}

void give(std::uint64_t& word) { __atomic_store_n(&word, 0, __ATOMIC_RELEASE); }

}  // namespace

// Large buffers start on a page, as in a kernel. Some CPUs copy far slower between odd offsets.
void* operator new(std::size_t size) {
  constexpr std::size_t kPage = 4096;
  return size < kPage ? std::malloc(size) : std::aligned_alloc(kPage, (size / kPage + 1) * kPage);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

void softib::host::fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
}

void softib::host::might_sleep(const char* /*what*/) {}
void softib::host::collect_retired() {}
bool softib::sim::lock_held() { return false; }

void softib_os_lock_init(softib_os_lock* lock, softib_os_lock_class* /*kind*/) { *lock = {}; }
void softib_os_lock_acquire(softib_os_lock* lock) { take(lock->opaque[0]); }
void softib_os_lock_release(softib_os_lock* lock) { give(lock->opaque[0]); }
void softib_os_lock_assert_held(const softib_os_lock* /*lock*/) {}

unsigned long softib_os_lock_acquire_irq(softib_os_lock* lock) {
  take(lock->opaque[0]);
  return 0;
}

void softib_os_lock_release_irq(softib_os_lock* lock, unsigned long /*flags*/) {
  give(lock->opaque[0]);
}

void softib_os_mutex_init(softib_os_mutex* mutex, softib_os_lock_class* /*kind*/) { *mutex = {}; }
void softib_os_mutex_acquire(softib_os_mutex* mutex) { take(mutex->opaque[0]); }
void softib_os_mutex_release(softib_os_mutex* mutex) { give(mutex->opaque[0]); }
void softib_os_mutex_assert_held(const softib_os_mutex* /*mutex*/) {}

void softib_os_read_begin() {}
void softib_os_read_end() {}
void softib_os_wait_for_readers() {}
void softib_os_wait_for_zero(const std::uint32_t* /*counter*/) {}
void softib_os_wake(const std::uint32_t* /*counter*/) {}
void softib_os_yield() {}

void softib_os_retire(softib_os_retired* retired, void (*func)(softib_os_retired*)) {
  func(retired);
}
