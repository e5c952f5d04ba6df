// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What is to happen in virtual time, which counts picoseconds.
#pragma once

#include <array>
#include <cstdint>

#include "base/list.hpp"

namespace softib::fabric::timed {

constexpr std::uint64_t kNanosecondPs = 1'000;
constexpr std::uint64_t kMicrosecondPs = 1'000'000;
constexpr std::uint64_t kNeverPs = ~std::uint64_t{0};

// Events of one nanosecond come in the order in which they were added, so a time may be a little
// before one that came earlier.
constexpr std::uint64_t elapsed(std::uint64_t from_ps, std::uint64_t to_ps) {
  return to_ps > from_ps ? to_ps - from_ps : 0;
}

struct Event : Listed<Event> {
  enum class Kind : std::uint8_t {
    // A Packet that is not scheduled.
    kFree,
    kBacklogged,  // Behind others of its source.
    kWaiting,     // For its outlet.
    kCopied,      // In a switch's buffer, until its multicast copies have left.
    // A Packet that is.
    kArrival,   // At the cable's far end.
    kRelayed,   // At its outlet.
    kDelivery,  // At an adapter or an agent.
    kCredit,    // Only its credits, back at their outlet.
    // The others.
    kTurn,        // An Outlet has finished sending.
    kLifetime,    // An Outlet::Rest.
    kSource,      // A Source may send again.
    kInspection,  // For a deadlock.
    kRunEnd,      // A Run.
  };

  explicit Event(Kind its_kind) : kind(its_kind) {}

  void cancel() {
    if (linked()) {
      unlink();
    }
  }

  std::uint64_t time_ps = 0;
  Kind kind;
};

// A hierarchical timing wheel: no call allocates, and none costs more with more events.
class EventQueue {
 public:
  // The time must not be before that of the last pop().
  void add(Event& event);

  // The next event, or null if none is due by a time.
  Event* pop(std::uint64_t limit_ps);

  // The others of the nanosecond of the last pop().
  [[nodiscard]] const List<Event>& coming() const { return levels_[0].slots[cursor_ % kSlots]; }

  // No event is due before this time, which is kNeverPs if there is none.
  [[nodiscard]] std::uint64_t earliest_ps();

  // Any event, without moving on in time; or null.
  Event* take_any();

 private:
  static constexpr unsigned kTickBits = 10;
  static constexpr unsigned kSlotBits = 11;
  static constexpr unsigned kSlots = 1U << kSlotBits;
  static constexpr unsigned kLevels = 5;
  static_assert(kTickBits + kLevels * kSlotBits >= 64);

  // An event is on the level of the highest digit in which its tick differs from the cursor.
  struct Level {
    // The first slot that is not empty, or kSlots.
    unsigned first();

    std::uint32_t used_words = 0;
    std::array<std::uint64_t, kSlots / 64> used{};  // A slot that is marked may still be empty.
    std::array<List<Event>, kSlots> slots;
  };

  struct Front {
    List<Event>* slot;  // Null if there is no event.
    std::uint64_t tick;
    unsigned level;
  };

  Front front();

  std::uint64_t cursor_ = 0;
  std::array<Level, kLevels> levels_;
};

}  // namespace softib::fabric::timed
