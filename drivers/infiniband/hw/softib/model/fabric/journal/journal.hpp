// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fabric's recent drops, QP failures and mistakes, and each port's count of them by reason.
#pragma once

#include <array>
#include <cstdint>

#include "base/sync.hpp"
#include "fabric/journal/incident.hpp"
#include "fabric/topology/node.hpp"

namespace softib::fabric {

// No call sleeps, and any lock may be held.
class Journal : Immovable {
 public:
  Journal();

  void note_drop(Port& port, const Burst& burst, DropReason reason);
  void note_failure(Port& port, const Failure& failure);
  void note_deadlock(Port& port, std::uint8_t vl, const Port& next, std::uint32_t ring_length);

  // The index is below SOFTIB_MAX_INCIDENTS. False if that place is empty.
  bool query(std::uint32_t index, softib_incident& found);
  // softib_fabric_next_reason().
  std::uint64_t next_count(const Port& port, std::uint32_t& reason);

 private:
  // A storm of drops must not push out the failure that it has caused, so each kind has its own.
  static constexpr std::uint32_t kKeptOfEachKind = SOFTIB_MAX_INCIDENTS / Incident::kKinds;
  // How far back a repeat finds its first.
  static constexpr std::uint32_t kRepeatReach = 16;

  struct Entry {
    Incident incident;
    std::uint64_t count = 0;
    std::uint64_t last_ns = 0;
    // Repeats are announced together, at most once a second.
    std::uint64_t untold = 0;
    std::uint64_t quiet_until_ns = 0;
  };

  struct Log {
    Entry& entry_for(const Incident& incident);

    std::array<Entry, kKeptOfEachKind> entries;
    std::uint32_t next = 0;
  };

  void note(Port& port, const Incident& incident, std::uint32_t count);
  std::uint64_t record(Port& port, const Incident& incident, std::uint32_t count, bool watched);

  SpinLock lock_;  // Guards the rest, and each port's reason counts.
  std::array<Log, Incident::kKinds> logs_;
};

}  // namespace softib::fabric
