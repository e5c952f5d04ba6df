// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Numbers for an adapter's objects, and their look-up without a lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/sync.hpp"

namespace softib::hca {

// Enforces a limit on the objects of one kind.
class Quota {
 public:
  explicit Quota(std::uint32_t limit) : left_(limit) {}

  [[nodiscard]] bool take() {
    std::uint32_t left = left_.load(std::memory_order_relaxed);
    while (left != 0 && !left_.compare_exchange_weak(left, left - 1, std::memory_order_relaxed)) {
    }
    return left != 0;
  }

  void give_back() { left_.fetch_add(1, std::memory_order_relaxed); }

 private:
  std::atomic<std::uint32_t> left_;
};

inline constinit LockClass id_table_class{"softib_ids", {}};

// Numbers are handed out in a cycle, so that one isn't reused soon and a late packet or a stale key
// finds nothing. The cycle is longer than any limit. Look-up is two loads, inline,
// which the kernel's XArray behind os.h could not match on the data path.
template <typename T>
class IdTable : Immovable {
 public:
  static constexpr std::uint32_t kIds = 1U << 18;
  static constexpr std::uint32_t kFirstId = 2;  // QP0 and QP1 come before it; no handle is 0.

  explicit IdTable(std::uint32_t limit, std::uint32_t start = kFirstId)
      : quota_(limit), next_(start) {}
  ~IdTable() {
    for (const Published<Leaf>& leaf : leaves_) {
      const Box<Leaf> owner(leaf.get());
    }
  }

  // Makes the cycle's order unpredictable, before any number is handed out. A linear congruence of
  // this form still passes through every number.
  void shuffle(std::uint64_t seed) {
    factor_ = static_cast<std::uint32_t>(random_at(seed, 0)) * 8 + 5;
    addend_ = static_cast<std::uint32_t>(random_at(seed, 1)) | 1;
    next_ = after(static_cast<std::uint32_t>(random_at(seed, 2)));
  }

  // Tells the object its number through name(id), and then publishes it.
  template <typename Name>
  Error insert(T& object, Name name) {
    const Guard guard(mutex_);
    if (!quota_.take()) {
      return Error::kNoMemory;
    }
    std::uint32_t id = next_;
    while (find(id) != nullptr) {
      id = after(id);
    }
    Published<Leaf>& leaf = leaves_[id / kLeafIds];
    if (leaf.get() == nullptr) {
      leaf.set(make_box<Leaf>(Alloc::kCommand).release());
    }
    if (leaf.get() == nullptr) {
      quota_.give_back();
      return Error::kNoMemory;
    }
    next_ = after(id);
    name(id);
    slot(id).set(&object);
    return Error::kNone;
  }

  // The number must be in use. Never sleeps.
  void erase(std::uint32_t id) {
    slot(id).set(nullptr);
    quota_.give_back();
  }

  // Takes any number. The object lasts to the end of the caller's read section.
  [[nodiscard]] T* find(std::uint32_t id) const {
    const Leaf* leaf = id < kIds ? leaves_[id / kLeafIds].get() : nullptr;
    return leaf != nullptr ? (*leaf)[id % kLeafIds].get() : nullptr;
  }

 private:
  static constexpr std::uint32_t kLeafIds = 512;
  using Leaf = std::array<Published<T>, kLeafIds>;

  [[nodiscard]] std::uint32_t after(std::uint32_t id) const {
    do {
      id = (id * factor_ + addend_) % kIds;
    } while (id < kFirstId);
    return id;
  }
  Published<T>& slot(std::uint32_t id) { return (*leaves_[id / kLeafIds].get())[id % kLeafIds]; }

  Mutex mutex_{id_table_class};
  Quota quota_;
  std::uint32_t next_;
  std::uint32_t factor_ = 1;
  std::uint32_t addend_ = 1;
  std::array<Published<Leaf>, kIds / kLeafIds> leaves_{};
};

}  // namespace softib::hca
