// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The attributes of general services that the agents send or answer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/mad.hpp"

namespace softib {

// IBA 13.4.8.1. An agent that redirects nothing and has no traps leaves the rest zero.
struct ClassPortInfo {
  static constexpr unsigned kCapabilityMask2Shift = 5;

  std::uint8_t base_version;
  std::uint8_t class_version;
  Be16 capability_mask;
  Be32 capability_mask2_and_resp_time;
};

constexpr std::size_t kSampleCounters = 15;

enum class SampleStatus : std::uint8_t { kDone, kWaiting, kRunning };

// IBA 16.1.3.2.
struct PortSamplesControl {
  static constexpr std::uint8_t kWidth32Bits = 4;

  std::uint8_t op_code;
  std::uint8_t port_select;
  std::uint8_t tick;
  std::uint8_t counter_width;
  Be32 counter_masks_0_to_9;  // Three bits each, of which the lowest is for the mandatory five.
  Be16 counter_masks_10_to_14;
  std::uint8_t sample_mechanisms;  // Less one.
  SampleStatus sample_status;
  Be64 option_mask;
  Be64 vendor_mask;
  Be32 sample_start;
  Be32 sample_interval;
  Be16 tag;
  std::array<Be16, kSampleCounters> counter_select;
};
static_assert(sizeof(PortSamplesControl) == 68);

// IBA 16.1.3.4.
struct PortSamplesResult {
  Be16 tag;
  std::uint8_t reserved;
  SampleStatus sample_status;
  std::array<Be32, kSampleCounters> counters;
};
static_assert(sizeof(PortSamplesResult) == 64);

struct PortSamplesResultExtended {
  static constexpr std::uint32_t kWidth64Bits = 2U << 30;

  Be16 tag;
  std::uint8_t reserved;
  SampleStatus sample_status;
  Be32 extended_width;
  std::array<Be64, kSampleCounters> counters;
};
static_assert(sizeof(PortSamplesResultExtended) == 128);

// Where a vendor's class of the second range has its OUI and its data, IBA 16.5.
constexpr std::size_t kVendorOui = 37;
constexpr std::size_t kVendorData = 40;

// Mellanox's attribute, as vendstat reads it from the start of the MAD's body.
struct GeneralInfo {
  std::array<std::uint8_t, 8> vendor_key;
  Be16 hardware_revision;
  Be16 device_id;
  std::array<std::uint8_t, 24> reserved;
  Be32 uptime_s;
  std::array<std::uint8_t, 16> firmware_version_and_date;
  std::array<char, 16> board_id;
};
static_assert(sizeof(GeneralInfo) == 72);

// IBA 15.2.1.1.
constexpr std::uint8_t kSaClassVersion = 2;
constexpr std::size_t kSaComponentMask = 48;
constexpr std::size_t kSaData = 56;
constexpr std::uint16_t kSaNoRecords = 0x0300;
constexpr std::uint16_t kSaInvalidGid = 0x0500;

// IBA 15.2.5.16.
struct PathRecord {
  // ComponentMask.
  static constexpr std::uint64_t kDgid = 1U << 2;
  static constexpr std::uint64_t kSgid = 1U << 3;
  static constexpr std::uint64_t kDlid = 1U << 4;
  static constexpr std::uint64_t kReversible = 1U << 11;
  static constexpr std::uint64_t kNumbPath = 1U << 12;
  static constexpr std::uint64_t kPKey = 1U << 13;
  static constexpr std::uint64_t kSl = 1U << 15;

  static constexpr std::uint8_t kOneReversiblePath = 0x81;
  static constexpr std::uint8_t kValueMask = 0x3f;  // Below a selector.

  Be64 service_id;
  Gid dgid;
  Gid sgid;
  Be16 dlid;
  Be16 slid;
  Be32 flow_label_and_hop_limit;
  std::uint8_t traffic_class;
  std::uint8_t reversible_and_numb_path;
  Be16 p_key;
  std::uint8_t qos_class;
  Nibbles qos_class_and_sl;
  std::uint8_t mtu;
  std::uint8_t rate;
  std::uint8_t packet_life_time;
  std::uint8_t preference;
  std::array<std::uint8_t, 6> reserved;
};
static_assert(sizeof(PathRecord) == 64);

// Its start, IBA 15.2.5.17.
struct McMemberRecord {
  static constexpr std::uint64_t kMlid = 1U << 3;  // ComponentMask.

  Gid mgid;
  Gid port_gid;
  Be32 q_key;
  Be16 mlid;
  std::uint8_t mtu;
  std::uint8_t traffic_class;
  Be16 p_key;
  std::uint8_t rate;
  std::uint8_t packet_life_time;
  Nibbles sl_and_flow_label;
};
static_assert(sizeof(McMemberRecord) == 45);

}  // namespace softib
