// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A table that a subnet manager programs, which takes memory only for what has been set.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include "base/memory.hpp"
#include "base/sync.hpp"

namespace softib::agent {

// Entries are read in a read section or under the fabric's mutex, and written under the mutex.
// Those never set read as a blank value, which the user names, the same at each call.
template <typename T>
class Table : Immovable {
 public:
  Table() = default;
  ~Table() { softib_os_free(storage_.get()); }

  [[nodiscard]] T get(std::size_t index, T blank = 0) const {
    Storage* storage = storage_.get();
    return storage != nullptr && index < storage->size ? storage->entries()[index].get() : blank;
  }

  // Reads nothing of the table, so the index may be past its end.
  void prefetch(std::size_t index) const {
    if (const Storage* storage = storage_.get()) {
      __builtin_prefetch(&storage->size);
      __builtin_prefetch(reinterpret_cast<const T*>(storage + 1) + index);
    }
  }

  // All entries that are not blank, and some that are.
  [[nodiscard]] std::span<const Relaxed<T>> stored() const {
    Storage* storage = storage_.get();
    return storage != nullptr ? storage->entries() : std::span<Relaxed<T>>();
  }

  // Whether assign() would change nothing.
  template <typename Value>
  [[nodiscard]] bool holds(std::size_t first, std::size_t count, Value value, T blank = 0,
                           std::size_t stride = 1) const {
    std::size_t same = 0;
    while (same < count && get(first + same * stride, blank) == value(same)) {
      ++same;
    }
    return same == count;
  }

  // Sets entry first + i * stride to value(i), for each i below count. If memory runs out, it sets
  // none and returns false. May sleep.
  template <typename Value>
  [[nodiscard]] bool assign(std::size_t first, std::size_t count, Value value, T blank = 0,
                            std::size_t stride = 1) {
    std::size_t needed = count;
    while (needed != 0 && value(needed - 1) == blank) {
      --needed;
    }
    if (needed != 0 && !reserve(first + (needed - 1) * stride + 1, blank)) {
      return false;
    }
    for (std::size_t i = 0; i < count && first + i * stride < stored().size(); ++i) {
      storage_.get()->entries()[first + i * stride].set(value(i));
    }
    return true;
  }

 private:
  // The entries follow it.
  struct Storage : Retirable {
    std::size_t size;
    std::span<Relaxed<T>> entries() { return {reinterpret_cast<Relaxed<T>*>(this + 1), size}; }
  };

  bool reserve(std::size_t size, T blank) {
    if (size <= stored().size()) {
      return true;
    }
    // It grows by a quarter or so, which copies seldom and wastes little.
    const std::size_t least_bytes = sizeof(Storage) + size * sizeof(T);
    const std::size_t step_bytes = std::bit_floor(least_bytes) / 4;
    const std::size_t size_bytes = (least_bytes + step_bytes - 1) / step_bytes * step_bytes;
    void* memory = allocate(size_bytes, Alloc::kNoIo);
    if (memory == nullptr) {
      return false;
    }
    auto* grown = new (memory) Storage{{}, (size_bytes - sizeof(Storage)) / sizeof(T)};
    const std::span<const Relaxed<T>> from = stored();
    const std::span<Relaxed<T>> to = grown->entries();
    for (std::size_t i = 0; i < to.size(); ++i) {
      new (&to[i]) Relaxed<T>(i < from.size() ? from[i].get() : blank);
    }
    Box<Storage> old(storage_.get());
    storage_.set(grown);
    retire(std::move(old));
    return true;
  }

  Published<Storage> storage_;
};

}  // namespace softib::agent
