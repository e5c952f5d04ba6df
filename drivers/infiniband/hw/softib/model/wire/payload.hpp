// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Borrowed references to the bytes of a message.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace softib {

// A run of bytes in a list of pages, or at one address.
struct Extent {
  const std::uint64_t* pages = nullptr;  // Null if start is itself an address.
  std::uint64_t start = 0;
  std::uint32_t length = 0;
  std::uint8_t page_shift = 0;

  static Extent at(const void* address, std::uint32_t length) {
    return {nullptr, reinterpret_cast<std::uintptr_t>(address), length, 0};
  }

  // The bytes from an offset to the end of their page, or of the extent.
  [[nodiscard]] std::span<std::byte> contiguous(std::uint32_t offset) const {
    std::uint64_t address = start + offset;
    std::uint64_t size = length - offset;
    if (pages != nullptr) {
      const std::uint64_t page_size = std::uint64_t{1} << page_shift;
      const std::uint64_t within = address & (page_size - 1);
      address = pages[address >> page_shift] + within;
      size = std::min(size, page_size - within);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DMA addresses are kernel addresses.
    return {reinterpret_cast<std::byte*>(address), static_cast<std::size_t>(size)};
  }
};

// A range within consecutive extents, which its maker keeps alive. Taking bytes shortens it.
class Payload {
 public:
  constexpr Payload() = default;
  constexpr Payload(const Extent* extents, std::uint32_t length)
      : extents_(extents), length_(length) {}
  constexpr explicit Payload(const Extent& extent) : Payload(&extent, extent.length) {}
  explicit Payload(Extent&&) = delete;

  [[nodiscard]] constexpr std::uint32_t length() const { return length_; }

  [[nodiscard]] constexpr Payload slice(std::uint32_t offset, std::uint32_t length) const {
    Payload part = *this;
    part.skip_ += offset;
    part.length_ = length;
    return part;
  }

  // Fills an extent with the first bytes, of which there must be that many.
  [[gnu::noinline]] void take(const Extent& extent) {
    length_ -= extent.length;
    for (std::uint32_t done = 0; done != extent.length;) {
      skip_spent_extents();
      const std::uint32_t size = std::min(extent.length - done, extents_->length - skip_);
      copy(Place(extent, done), Place(*extents_, skip_), size);
      done += size;
      skip_ += size;
    }
  }

  void take(void* destination, std::uint32_t length) { take(Extent::at(destination, length)); }

  // Takes the first bytes that lie in one piece, of which there must be some.
  std::span<const std::byte> take_run() {
    const std::span<const std::byte> from = front();
    const auto size = static_cast<std::uint32_t>(std::min<std::size_t>(from.size(), length_));
    length_ -= size;
    skip_ += size;
    return from.first(size);
  }

  // A copy of a known size needs no call.
  std::uint64_t take_word() {
    std::uint64_t word = 0;
    if (const std::span<const std::byte> from = front(); from.size() >= sizeof(word)) [[likely]] {
      __builtin_memcpy(&word, from.data(), sizeof(word));
      *this = slice(sizeof(word), length_ - sizeof(word));
    } else {
      take(&word, sizeof(word));
    }
    return word;
  }

  std::uint8_t take_byte() {
    const std::byte value = front()[0];
    --length_;
    ++skip_;
    return static_cast<std::uint8_t>(value);
  }

  void copy_to(void* destination) const { Payload(*this).take(destination, length_); }

 private:
  // A place in an extent, in the form that makes the loop of a long copy shortest.
  struct Place {
    // An extent with no list is in these two pages, which cover all memory.
    static constexpr std::array<std::uint64_t, 2> kHalves{0, 1ULL << 63};

    Place(const Extent& extent, std::uint32_t offset)
        : list(extent.pages != nullptr ? extent.pages : kHalves.data()),
          shift(extent.pages != nullptr ? extent.page_shift : 63),
          mask((1ULL << shift) - 1),
          at(extent.start + offset) {}

    [[nodiscard]] void* address() const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<void*>(list[at >> shift] + (at & mask));
    }
    [[nodiscard]] std::uint64_t left() const { return (~at & mask) + 1; }

    const std::uint64_t* list;
    unsigned shift;
    std::uint64_t mask;
    std::uint64_t at;
  };

  static void copy(Place to, Place from, std::uint64_t length) {
    while (length != 0) {
      const std::uint64_t size = std::min(std::min(to.left(), from.left()), length);
      __builtin_memcpy(to.address(), from.address(), size);
      to.at += size;
      from.at += size;
      length -= size;
    }
  }

  void skip_spent_extents() {
    while (skip_ >= extents_->length) {
      skip_ -= extents_->length;
      ++extents_;
    }
  }

  std::span<const std::byte> front() {
    skip_spent_extents();
    return extents_->contiguous(skip_);
  }

  const Extent* extents_ = nullptr;
  std::uint32_t skip_ = 0;
  std::uint32_t length_ = 0;
};

}  // namespace softib
