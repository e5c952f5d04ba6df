// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From a GUID to the number of its node.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "base/memory.hpp"

namespace softib::fabric {

// A hash table of fixed size, with linear probing. No GUID is 0.
class GuidIndex {
 public:
  [[nodiscard]] bool reserve(std::size_t count) {
    slots_ = Array<Slot>::make(std::bit_ceil(2 * count + 1), Alloc::kCommand);
    return !slots_.empty();
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t guid) const {
    const Slot& slot = slot_of(guid);
    return slot.guid != 0 ? std::optional(slot.node) : std::nullopt;
  }

  // The GUID is not there yet.
  void add(std::uint64_t guid, std::uint32_t node) { slot_of(guid) = {guid, node}; }

 private:
  struct Slot {
    std::uint64_t guid;
    std::uint32_t node;
  };

  [[nodiscard]] Slot& slot_of(std::uint64_t guid) const {
    for (std::size_t i = (guid ^ guid >> 32) * 0x9e37'79b9'7f4a'7c15 >> 32;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.guid == guid || slot.guid == 0) {
        return slot;
      }
    }
  }

  Array<Slot> slots_;
};

}  // namespace softib::fabric
