// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Netlink's attributes. Reading never leaves the bytes that it is given, whatever they hold.
#pragma once

#include <softib/control.h>

#include <array>
#include <cstddef>
#include <span>

#include "control/outcome.hpp"
#include "control/protocol.hpp"

namespace softib::control {

using Bytes = std::span<const std::uint8_t>;

struct Attribute {
  static constexpr std::size_t kHeaderBytes = 4;
  static constexpr std::uint16_t kNested = 0x8000;
  static constexpr std::uint16_t kTypeMask = 0x3fff;

  explicit operator bool() const { return payload.data() != nullptr; }

  // These give 0 and null if it is missing, or of another kind.
  [[nodiscard]] std::uint64_t number() const;
  [[nodiscard]] const char* text() const;

  // As much as fits.
  void copy_to(void* buffer, std::size_t size_bytes) const;

  std::uint16_t type = 0;
  bool nested = false;
  Bytes payload;
};

// A message's attributes, or a nest's.
class Attributes {
 public:
  explicit Attributes(Bytes stream) : stream_(stream) {}

  // Takes the first away. Gives a missing one at the end, or if it is cut short.
  Attribute take();

  // The last of its type, as in the kernel.
  Attribute operator[](std::uint16_t type) const;

  [[nodiscard]] bool has(std::uint16_t type) const { return static_cast<bool>((*this)[type]); }
  [[nodiscard]] std::uint64_t number(std::uint16_t type) const { return (*this)[type].number(); }
  [[nodiscard]] Attributes nest(std::uint16_t type) const {
    return Attributes((*this)[type].payload);
  }
  [[nodiscard]] std::uint32_t count(std::uint16_t type) const;

  // Refuses what the kernel's strict policies do, with their errnos.
  bool check(const Rule* rules, Outcome& outcome) const;

 private:
  Bytes stream_;
};

// Builds a message. A number gets the size that the protocol gives its attribute.
class Writer {
 public:
  explicit Writer(std::span<std::uint8_t> buffer) : buffer_(buffer) {}

  template <typename Type>
  Writer& put(Type type, std::uint64_t number) {
    return put_number(type, kind_of(type), number);
  }

  Writer& flag(std::uint16_t type, bool set) { return set ? bytes(type, "", 0) : *this; }
  Writer& text(std::uint16_t type, const char* text);
  Writer& description(std::uint16_t type, const char* description);
  Writer& bytes(std::uint16_t type, const void* bytes, std::size_t size_bytes);

  // Starts and ends a nest.
  Writer& open(std::uint16_t type);
  Writer& close();

  // Ends the open nests. The message is valid until the next one is begun.
  softib_message finish(std::uint8_t command, std::uint32_t seq);

 private:
  Writer& put_number(std::uint16_t type, Kind kind, std::uint64_t number);

  std::span<std::uint8_t> buffer_;
  std::size_t length_ = 0;
  std::array<std::size_t, 2> nests_{};
  std::size_t depth_ = 0;
};

// Room for the attributes beside a packet or a text.
constexpr std::size_t kSmallAttributesBytes = 192;

}  // namespace softib::control
