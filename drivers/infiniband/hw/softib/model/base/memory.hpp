// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ownership of memory from os.h. Every allocation can fail, and then gives an empty owner.
//
// The module has no operator new or delete, so interfaces have protected, non-virtual destructors,
// and a Box holds the most derived type.
#pragma once

#include <softib/os.h>

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace softib {

enum class Alloc {
  kCommand = SOFTIB_OS_ALLOC_COMMAND,
  kCharged = SOFTIB_OS_ALLOC_CHARGED,
  kNoIo = SOFTIB_OS_ALLOC_NOIO,
  kNoWait = SOFTIB_OS_ALLOC_NOWAIT,
};

inline void* allocate(std::size_t size_bytes, Alloc how) {
  return softib_os_alloc(size_bytes, static_cast<softib_os_alloc_mode>(how));
}

struct Destroy {
  template <typename T>
  void operator()(T* object) const {
    object->~T();
    softib_os_free(object);
  }
};

template <typename T>
using Box = std::unique_ptr<T, Destroy>;

template <typename T, typename... Args>
Box<T> make_box(Alloc how, Args&&... args) {
  static_assert(alignof(T) <= 8);
  void* memory = allocate(sizeof(T), how);
  return Box<T>(memory != nullptr ? new (memory) T(std::forward<Args>(args)...) : nullptr);
}

// For an object that a table or a C handle owns from now on, until it is put in a Box again.
template <typename T>
T* give_away(Box<T> object) {
  return object.release();
}

// A fixed number of value-initialised elements.
template <typename T>
class Array {
 public:
  constexpr Array() = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&& other) noexcept : items_(std::exchange(other.items_, {})) {}
  Array& operator=(Array&& other) noexcept {
    std::swap(items_, other.items_);
    return *this;
  }
  ~Array() {
    std::destroy(items_.begin(), items_.end());
    softib_os_free(items_.data());
  }

  // Empty if memory runs out or count is 0.
  static Array make(std::size_t count, Alloc how) {
    static_assert(alignof(T) <= 8);
    Array array;
    std::size_t size_bytes = 0;
    if (count == 0 || __builtin_mul_overflow(count, sizeof(T), &size_bytes)) {
      return array;
    }
    auto* items = static_cast<T*>(allocate(size_bytes, how));
    if (items == nullptr) {
      return array;
    }
    if constexpr (!std::is_trivially_default_constructible_v<T>) {
      for (std::size_t i = 0; i < count; ++i) {
        new (items + i) T();
      }
    }
    array.items_ = {items, count};
    return array;
  }

  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] T* data() const { return items_.data(); }
  [[nodiscard]] T* begin() const { return items_.data(); }
  [[nodiscard]] T* end() const { return items_.data() + items_.size(); }
  [[nodiscard]] std::span<T> span() const { return items_; }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  std::span<T> items_;
};

// Public base of whatever is found in a read section and freed by retire().
struct Retirable : softib_os_retired {};

// Destroys an unpublished object once the read sections now open have ended. Its destructor then
// runs in atomic context, so it may only free memory.
template <typename T>
void retire(Box<T> object) {
  if (object) {
    softib_os_retire(static_cast<Retirable*>(object.release()), [](softib_os_retired* retired) {
      Destroy()(static_cast<T*>(static_cast<Retirable*>(retired)));
    });
  }
}

}  // namespace softib
