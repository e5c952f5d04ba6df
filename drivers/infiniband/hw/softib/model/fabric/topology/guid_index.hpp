// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From a GUID to its node.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "base/memory.hpp"

namespace softib::fabric {

class Node;

// A hash table with linear probing. No GUID is 0.
class GuidIndex {
 public:
  // Makes room for so many in all. False if memory runs out.
  [[nodiscard]] bool reserve(std::size_t count) {
    if (2 * count < slots_.size()) {
      return true;
    }
    auto other = Array<Slot>::make(std::bit_ceil(2 * count + 1), Alloc::kCommand);
    if (other.empty()) {
      return false;
    }
    std::swap(slots_, other);
    for (const Slot& slot : other) {
      add(slot.guid, slot.node);
    }
    return true;
  }

  [[nodiscard]] Node* find(std::uint64_t guid) const {
    return slots_.empty() ? nullptr : slots_[place_of(guid)].node;
  }

  // Does nothing if the GUID is taken, or 0.
  void add(std::uint64_t guid, Node* node) {
    if (Slot& slot = slots_[place_of(guid)]; slot.guid == 0 && guid != 0) {
      slot = {guid, node};
    }
  }

  // Does nothing unless the GUID is that node's. Those behind it may belong in its place.
  void remove(std::uint64_t guid, const Node* node) {
    if (find(guid) != node) {
      return;
    }
    std::size_t place = place_of(guid);
    slots_[place] = {};
    for (place = after(place); slots_[place].guid != 0; place = after(place)) {
      const Slot moved = std::exchange(slots_[place], {});
      add(moved.guid, moved.node);
    }
  }

 private:
  struct Slot {
    std::uint64_t guid;
    Node* node;
  };

  [[nodiscard]] std::size_t after(std::size_t place) const {
    return (place + 1) & (slots_.size() - 1);
  }

  [[nodiscard]] std::size_t place_of(std::uint64_t guid) const {
    std::size_t place = after((guid ^ guid >> 32) * 0x9e37'79b9'7f4a'7c15 >> 32);
    while (slots_[place].guid != guid && slots_[place].guid != 0) {
      place = after(place);
    }
    return place;
  }

  Array<Slot> slots_;
};

}  // namespace softib::fabric
