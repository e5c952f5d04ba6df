// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/event_queue.hpp"

#include <algorithm>
#include <bit>

namespace softib::fabric::timed {

void EventQueue::add(Event& event) {
  const std::uint64_t tick = std::max(event.time_ps >> kTickBits, cursor_);
  const unsigned height = (std::bit_width((tick ^ cursor_) | 1) - 1) / kSlotBits;
  const unsigned slot = tick >> (height * kSlotBits) & (kSlots - 1);
  Level& level = levels_[height];
  level.slots[slot].push_back(event);
  level.used[slot / 64] |= std::uint64_t{1} << slot % 64;
  level.used_words |= 1U << slot / 64;
}

unsigned EventQueue::Level::first() {
  while (used_words != 0) {
    const unsigned word = std::countr_zero(used_words);
    const unsigned slot = word * 64 + std::countr_zero(used[word]);
    if (!slots[slot].empty()) {
      return slot;
    }
    used[word] &= used[word] - 1;
    used_words &= used[word] != 0 ? used_words : used_words - 1;
  }
  return kSlots;
}

EventQueue::Front EventQueue::front() {
  for (unsigned height = 0; height < kLevels; ++height) {
    if (const unsigned slot = levels_[height].first(); slot != kSlots) {
      const unsigned shift = height * kSlotBits;
      const std::uint64_t above = cursor_ >> shift >> kSlotBits << kSlotBits;
      return {&levels_[height].slots[slot], (above | slot) << shift, height};
    }
  }
  return {nullptr, 0, 0};
}

Event* EventQueue::pop(std::uint64_t limit_ps) {
  for (;;) {
    const auto [slot, tick, level] = front();
    if (slot == nullptr || tick > limit_ps >> kTickBits) {
      return nullptr;
    }
    cursor_ = tick;
    if (level == 0) [[likely]] {
      return slot->pop_front();
    }
    while (Event* event = slot->pop_front()) {
      add(*event);
    }
  }
}

std::uint64_t EventQueue::earliest_ps() {
  const Front next = front();
  return next.slot != nullptr ? next.tick << kTickBits : kNeverPs;
}

Event* EventQueue::take_any() {
  List<Event>* slot = front().slot;
  return slot != nullptr ? slot->pop_front() : nullptr;
}

}  // namespace softib::fabric::timed
