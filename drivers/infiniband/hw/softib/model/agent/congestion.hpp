// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the congestion control agent manages at an end port of a timed fabric.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "agent/lease.hpp"
#include "agent/table.hpp"
#include "base/counters.hpp"
#include "wire/congestion.hpp"

namespace softib::agent {

// When a switch's port marks packets.
struct MarkingRule {
  std::uint8_t threshold = 0;
  std::uint8_t packet_size = 0;
  std::uint16_t marking_rate = 0;
  bool victim = false;  // Even while it lacks credits.
};

// The latest events. No call sleeps, and times are virtual.
class CongestionLog {
 public:
  CongestionLog();

  void note_mark(std::uint8_t port, SwitchCongestionLog::Entry entry, std::uint64_t time_ns);
  void note_threshold(CaCongestionLog::Entry entry, std::uint64_t time_ns);

  // Each starts the count of events and their map afresh.
  SwitchCongestionLog read_switch(std::uint64_t time_ns);
  CaCongestionLog read_ca(std::uint64_t time_ns);

 private:
  SpinLock lock_;
  std::uint32_t next_ = 0;
  SwitchCongestionLog switch_;
  CaCongestionLog ca_;
};

// The fabric's mutex guards it. What is atomic may also be read without.
struct Congestion {
  static constexpr std::size_t kTableBlocks = 2;

  [[nodiscard]] MarkingRule rule_for(std::uint8_t port) const;
  [[nodiscard]] CaCongestionEntry level(std::uint8_t sl) const {
    return std::bit_cast<CaCongestionEntry>(levels[sl].get());
  }

  std::uint64_t key = 0;
  Lease lease;
  std::uint16_t lease_s = 0;
  std::uint16_t violations = 0;
  bool protect = false;

  // Of a switch.
  SwitchCongestionSetting setting{};
  Table<std::uint32_t> port_settings;  // A PortCongestionSetting, for each port that has its own.

  // Of a CA.
  Be16 control_map{};
  Relaxed<bool> by_level;
  Relaxed<std::uint16_t> limit;
  std::array<Relaxed<std::uint64_t>, 16> levels;
  std::array<Relaxed<std::uint16_t>, kTableBlocks * CongestionControlTable::kEntries> table;

  CongestionLog log;
};

constexpr Be32 congestion_time_stamp(std::uint64_t time_ns) {
  return Be32::of(static_cast<std::uint32_t>(time_ns / kCongestionTickNs));
}

}  // namespace softib::agent
