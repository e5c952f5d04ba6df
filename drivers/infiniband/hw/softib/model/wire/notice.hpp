// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The Notice attribute and the details of the SMA's traps, IBA 13.4.8.2 and 14.2.5.1.
#pragma once

#include <array>
#include <cstdint>

#include "wire/mad.hpp"

namespace softib {

enum class TrapNumber : std::uint16_t {
  kLinkStateChange = 128,
  kLinkIntegrity = 129,
  kBufferOverrun = 130,
  kFlowControlWatchdog = 131,
  kLocalChange = 144,
  kSystemImageGuidChange = 145,
  kBadMKey = 256,
  kBadPKey = 257,
  kBadQKey = 258,
  kSwitchBadPKey = 259,
};

// What comes before the details.
struct NoticeHeader {
  static constexpr std::uint8_t kGeneric = 0x80;
  static constexpr std::uint8_t kUrgent = 1;
  static constexpr std::uint8_t kSecurity = 2;
  static constexpr std::uint8_t kInformational = 4;

  std::uint8_t generic_and_type;
  Be24 producer_type;
  Be16 trap_number;
  Be16 issuer_lid;
  Be16 toggle_and_count;
};

constexpr std::size_t kNoticeDetails = Mad::kData + sizeof(NoticeHeader);
using NoticeDetails = std::array<std::uint8_t, Mad::kSmpDataBytes - sizeof(NoticeHeader)>;

struct LinkStateChangeDetails {
  Be16 lid;
};

// Of traps 129 to 131.
struct LinkErrorDetails {
  Be16 reserved;
  Be16 lid;
  std::uint8_t port;
};

struct LocalChangeDetails {
  static constexpr std::uint16_t kDescriptionChanged = 1;

  Be16 reserved;
  Be16 lid;
  Be16 other_local_changes;
  Be32 capability_mask;
  Be16 change_flags;
  Be16 capability_mask2;
};

struct SystemImageGuidDetails {
  Be16 reserved;
  Be16 lid;
  Be16 reserved2;
  Be64 system_image_guid;
};

struct BadMKeyDetails {
  static constexpr std::uint8_t kDrNotice = 0x80;
  static constexpr std::uint8_t kDrPathTruncated = 0x40;

  Be16 reserved;
  Be16 lid;
  Be16 dr_slid;
  Method method;
  std::uint8_t reserved2;
  Be16 attribute_id;
  Be32 attribute_modifier;
  Be64 m_key;
  std::uint8_t reserved3;
  std::uint8_t dr_flags_and_hop_count;
  std::array<std::uint8_t, 30> dr_return_path;
};
static_assert(sizeof(BadMKeyDetails) == sizeof(NoticeDetails));

// Of traps 257 and 258.
struct BadKeyDetails {
  Be16 reserved;
  Be16 slid;
  Be16 dlid;
  Be32 key;
  Nibbles sl;
  Be24 source_qp;
  Be32 dest_qp;
  Gid sgid;
  Gid dgid;
};
static_assert(sizeof(BadKeyDetails) == 50);

struct SwitchBadPKeyDetails {
  // DataValid has a bit for each field that follows it, from its top.
  static constexpr std::uint16_t kAlwaysValid = 0xf400;
  static constexpr std::uint16_t kSourceQpValid = 0x0800;
  static constexpr std::uint16_t kGidsValid = 0x0300;

  Be16 data_valid;
  Be16 slid;
  Be16 dlid;
  Be16 p_key;
  Nibbles sl;
  Be24 source_qp;
  Be32 dest_qp;
  Gid sgid;
  Gid dgid;
  Be16 switch_lid;
  std::uint8_t port;
};
static_assert(sizeof(SwitchBadPKeyDetails) == 51);

}  // namespace softib
