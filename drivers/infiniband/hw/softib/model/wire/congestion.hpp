// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The attributes of the congestion control class, IBA A10.4.3.
#pragma once

#include <array>
#include <cstdint>

#include "wire/mad.hpp"

namespace softib {

// The unit of its timers and time stamps.
constexpr std::uint64_t kCongestionTickNs = 1024;

// CongestionLog starts here, and the others at Mad::kData. CC_Key is where an SMP's M_Key is.
constexpr std::size_t kCongestionLogData = 32;

struct CongestionInfo {
  Be16 capabilities;
  std::uint8_t control_table_cap;  // In blocks.
};

struct CongestionKeyInfo {
  static constexpr std::uint16_t kProtect = 0x8000;

  Be64 key;
  Be16 protect;
  Be16 lease_period;
  Be16 violations;
};

// A number of 256 bits, with one for each port.
struct PortMask {
  [[nodiscard]] bool has(std::uint8_t port) const {
    return (bytes[31 - port / 8] >> port % 8 & 1) != 0;
  }
  void add(std::uint8_t port) { bytes[31 - port / 8] |= 1U << port % 8; }

  std::array<std::uint8_t, 32> bytes;
};

struct SwitchCongestionSetting {
  static constexpr std::uint32_t kVictimMask = 1;
  static constexpr std::uint32_t kThreshold = 4;  // And Packet_Size.
  static constexpr std::uint32_t kMarkingRate = 16;

  Be32 control_map;
  PortMask victim_mask;
  PortMask credit_mask;
  Nibbles threshold;
  std::uint8_t packet_size;
  Be32 credit_starvation;
  Be16 marking_rate;
};
static_assert(sizeof(SwitchCongestionSetting) == 76);

struct PortCongestionSetting {
  static constexpr std::uint8_t kValid = 8;
  static constexpr std::uint8_t kStarvation = 4;

  Nibbles flags_and_threshold;
  std::uint8_t packet_size;
  Be16 marking_rate;
};
using SwitchPortCongestionSetting = std::array<PortCongestionSetting, 48>;

struct CaCongestionEntry {
  Be16 ccti_timer;
  std::uint8_t ccti_increase;
  std::uint8_t trigger_threshold;
  std::uint8_t ccti_min;
  Be24 reserved;
};

struct CaCongestionSetting {
  static constexpr std::uint16_t kByLevel = 1;

  Be16 port_control;
  Be16 control_map;  // A bit for each entry.
  std::array<CaCongestionEntry, 16> entries;
};
static_assert(sizeof(CaCongestionSetting) == 132);

struct CongestionControlTable {
  static constexpr std::size_t kEntries = 64;

  Be16 ccti_limit;
  Be16 reserved;
  std::array<Be16, kEntries> entries;
};

struct SwitchCongestionLog {
  struct Entry {
    Be16 slid;
    Be16 dlid;
    Nibbles sl;
    Be24 reserved;
    Be32 time_stamp;
  };

  std::uint8_t type = 1;
  std::uint8_t flags = 0;
  Be16 events{};
  Be32 time_stamp{};
  PortMask ports{};
  std::array<Entry, 15> entries{};
};
static_assert(sizeof(SwitchCongestionLog) == 220);

// As infiniband-diags reads it.
struct CaCongestionLog {
  struct Entry {
    Be24 local_qp;
    Nibbles sl_and_service;
    Be24 remote_qp;
    std::uint8_t reserved;
    Be16 local_lid;
    Be16 remote_lid;
    Be32 time_stamp;
  };

  std::uint8_t type = 2;
  std::uint8_t flags = 0;
  Be16 events{};
  Be16 levels{};
  Be16 reserved{};
  Be32 time_stamp{};
  std::array<Entry, 13> entries{};
};
static_assert(sizeof(CaCongestionLog) == 220);

}  // namespace softib
