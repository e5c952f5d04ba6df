// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Locks, read sections and counts over os.h, each held by scope.
#pragma once

#include <softib/os.h>

#include <atomic>
#include <cstdint>

namespace softib {

// Base of whatever others point to.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable(Immovable&&) = delete;
  Immovable& operator=(const Immovable&) = delete;
  Immovable& operator=(Immovable&&) = delete;

 protected:
  constexpr Immovable() = default;
  ~Immovable() = default;
};

// Define one for each kind of lock: constinit LockClass qp_class{"softib_qp", {}};
using LockClass = softib_os_lock_class;

// Without lockdep the call would check nothing, and it is on the data path.
inline void assert_lock_held([[maybe_unused]] const softib_os_lock& lock) {
#ifndef SOFTIB_NO_LOCKDEP
  softib_os_lock_assert_held(&lock);
#endif
}

// For process context only.
class SpinLock : Immovable {
 public:
  explicit SpinLock(LockClass& kind) { softib_os_lock_init(&lock_, &kind); }
  void lock() { softib_os_lock_acquire(&lock_); }
  void unlock() { softib_os_lock_release(&lock_); }
  void assert_held() const { assert_lock_held(lock_); }

 private:
  softib_os_lock lock_{};
};

// For any context.
class IrqLock : Immovable {
 public:
  explicit IrqLock(LockClass& kind) { softib_os_lock_init(&lock_, &kind); }
  void lock() { flags_ = softib_os_lock_acquire_irq(&lock_); }
  void unlock() { softib_os_lock_release_irq(&lock_, flags_); }
  void assert_held() const { assert_lock_held(lock_); }

 private:
  softib_os_lock lock_{};
  unsigned long flags_ = 0;
};

// Sleeps.
class Mutex : Immovable {
 public:
  explicit Mutex(LockClass& kind) { softib_os_mutex_init(&mutex_, &kind); }
  void lock() { softib_os_mutex_acquire(&mutex_); }
  void unlock() { softib_os_mutex_release(&mutex_); }
  void assert_held() const { softib_os_mutex_assert_held(&mutex_); }

 private:
  softib_os_mutex mutex_{};
};

// A mutex for what is also read without it. What has been read is still true for as long as the
// edition stays as it was before, provided that nobody held the mutex then.
class EditionMutex : Mutex {
 public:
  using Mutex::assert_held;
  using Mutex::Mutex;

  void lock() {
    Mutex::lock();
    ++edition_;
  }
  void unlock() {
    ++edition_;
    Mutex::unlock();
  }

  [[nodiscard]] std::uint64_t edition() const { return edition_.load(std::memory_order_acquire); }
  static bool is_held_in(std::uint64_t edition) { return edition % 2 != 0; }

 private:
  std::atomic<std::uint64_t> edition_{};
};

template <typename Lock>
class [[nodiscard]] Guard : Immovable {
 public:
  explicit Guard(Lock& lock) : lock_(lock) { lock_.lock(); }
  ~Guard() { lock_.unlock(); }

 private:
  Lock& lock_;
};

// What is read within one isn't freed before it ends. Must not sleep.
class [[nodiscard]] ReadSection : Immovable {
 public:
  ReadSection() { softib_os_read_begin(); }
  ~ReadSection() { softib_os_read_end(); }
};

// Orders an earlier store before a later load. ThreadSanitizer refuses fences, and its own atomics
// are ordered anyway.
inline void full_barrier() {
#ifndef __SANITIZE_THREAD__
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

// A value that is written under some lock and read without it.
template <typename T>
class Relaxed {
 public:
  constexpr Relaxed() = default;
  constexpr explicit Relaxed(T value) : value_(value) {}
  [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_{};
};

// A pointer that is followed in a read section.
template <typename T>
class Published {
 public:
  [[nodiscard]] T* get() const { return pointer_.load(std::memory_order_acquire); }
  void set(T* pointer) { pointer_.store(pointer, std::memory_order_release); }

 private:
  std::atomic<T*> pointer_{};
};

// Counts the users of an object, so that destroying it can wait for them. The owner is the first.
class PinCount : Immovable {
 public:
  // Only for one who already has a pin, or knows that the owner has.
  void pin() { count().fetch_add(1, std::memory_order_relaxed); }

  // For an object found in a read section: fails once all pins have gone.
  [[nodiscard]] bool try_pin() {
    std::uint32_t seen = count().load(std::memory_order_relaxed);
    while (seen != 0 && !count().compare_exchange_weak(seen, seen + 1, std::memory_order_acquire)) {
    }
    return seen != 0;
  }

  // The object may be gone when this returns.
  void unpin() {
    const std::uint32_t* const address = &count_;
    if (count().fetch_sub(1, std::memory_order_acq_rel) == 1) {
      softib_os_wake(address);
    }
  }

  // Drops the owner's pin and sleeps until the others have gone.
  void drain() {
    unpin();
    softib_os_wait_for_zero(&count_);
  }

 private:
  std::atomic_ref<std::uint32_t> count() { return std::atomic_ref<std::uint32_t>(count_); }

  std::uint32_t count_ = 1;
};

}  // namespace softib
