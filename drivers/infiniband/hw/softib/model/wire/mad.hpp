// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Management datagrams, IBA 13.4, and the header of subnet management packets, IBA 14.2.1.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/address.hpp"
#include "wire/endian.hpp"

namespace softib {

enum class MadClass : std::uint8_t {
  kSubn = 0x01,
  kSubnAdm = 0x03,
  kPerf = 0x04,
  kVendorPing = 0x09,
  kVendorInfo = 0x0a,
  kCongestion = 0x21,
  kIbping = 0x32,
  kSubnDirected = 0x81,
};

enum class Method : std::uint8_t {
  kGet = 0x01,
  kSet = 0x02,
  kSend = 0x03,
  kTrap = 0x05,
  kTrapRepress = 0x07,
  kGetResp = 0x81,
};

// An id means something only within its class.
enum class Attr : std::uint16_t {
  kIbping = 0x00,
  kClassPortInfo = 0x01,
  kNotice = 0x02,

  kNodeDescription = 0x10,
  kNodeInfo = 0x11,
  kSwitchInfo = 0x12,
  kGuidInfo = 0x14,
  kPortInfo = 0x15,
  kPKeyTable = 0x16,
  kSlToVlMappingTable = 0x17,
  kVlArbitrationTable = 0x18,
  kLinearForwardingTable = 0x19,
  kMulticastForwardingTable = 0x1b,
  kSmInfo = 0x20,
  kLedInfo = 0x31,
  kPortInfoExtended = 0x33,
  kFirstVendorSmp = 0xff00,
  kExtendedPortInfo = 0xff90,

  kPortSamplesControl = 0x10,
  kPortSamplesResult = 0x11,
  kPortCounters = 0x12,
  kPortRcvErrorDetails = 0x15,
  kPortXmitDiscardDetails = 0x16,
  kPortOpRcvCounters = 0x17,
  kPortFlowCtlCounters = 0x18,
  kPortVlOpPackets = 0x19,
  kPortVlOpData = 0x1a,
  kPortVlXmitFlowCtlUpdateErrors = 0x1b,
  kPortVlXmitWaitCounters = 0x1c,
  kPortCountersExtended = 0x1d,
  kPortSamplesResultExtended = 0x1e,
  kPortExtendedSpeedsCounters = 0x1f,
  kSwPortVlCongestion = 0x30,
  kPortRcvConCtrl = 0x31,
  kPortSlRcvFecn = 0x32,
  kPortSlRcvBecn = 0x33,
  kPortXmitConCtrl = 0x34,
  kPortVlXmitTimeCong = 0x35,
  kPortXmitDataSl = 0x36,
  kPortRcvDataSl = 0x37,

  kCongestionInfo = 0x11,
  kCongestionKeyInfo = 0x12,
  kCongestionLog = 0x13,
  kSwitchCongestionSetting = 0x14,
  kSwitchPortCongestionSetting = 0x15,
  kCaCongestionSetting = 0x16,
  kCongestionControlTable = 0x17,
  kTimeStamp = 0x18,

  kGeneralInfo = 0x17,

  kPathRecord = 0x35,
  kMcMemberRecord = 0x38,
};

// IBA 13.4.7.
enum class MadStatus : std::uint16_t {
  kOk = 0,
  kBusy = 0x01,
  kBadVersion = 0x04,
  kUnsupportedMethod = 0x08,
  kUnsupportedAttribute = 0x0c,
  kInvalidValue = 0x1c,
};

// Two fields of four bits, the first of a figure in the high half.
struct Nibbles {
  std::uint8_t byte;

  static constexpr Nibbles of(unsigned high, unsigned low) {
    return {static_cast<std::uint8_t>(high << 4 | (low & 0xf))};
  }
  [[nodiscard]] constexpr std::uint8_t high() const { return byte >> 4; }
  [[nodiscard]] constexpr std::uint8_t low() const { return byte & 0xf; }
};

struct Mad {
  static constexpr std::uint8_t kBaseVersion = 1;
  static constexpr std::uint16_t kReturning = 0x8000;  // A directed SMP's D bit, in its status.
  static constexpr std::uint8_t kMaxHops = 63;

  // Offsets from the start of the MAD.
  static constexpr std::size_t kHeaderBytes = 24;
  static constexpr std::size_t kMKey = 24;
  static constexpr std::size_t kDrSlid = 32;
  static constexpr std::size_t kDrDlid = 34;
  static constexpr std::size_t kData = 64;  // Of SMPs and the PMA.
  static constexpr std::size_t kSmpDataBytes = 64;
  static constexpr std::size_t kInitialPath = 128;
  static constexpr std::size_t kReturnPath = 192;

  std::uint8_t base_version;
  MadClass mgmt_class;
  std::uint8_t class_version;
  Method method;
  Be16 status;
  std::uint8_t hop_pointer;  // These two are ClassSpecific, but in a directed SMP.
  std::uint8_t hop_count;
  Be64 transaction_id;
  Be16 attribute_id;
  Be16 reserved;
  Be32 attribute_modifier;
  std::array<std::uint8_t, 232> body;

  // Makes this a request with an empty body.
  void start(MadClass its_class, std::uint8_t version, Method its_method, Attr its_attribute) {
    __builtin_memset(this, 0, sizeof(*this));
    base_version = kBaseVersion;
    mgmt_class = its_class;
    class_version = version;
    method = its_method;
    attribute_id.set(static_cast<std::uint16_t>(its_attribute));
  }

  [[nodiscard]] Attr attribute() const { return static_cast<Attr>(attribute_id.get()); }
  [[nodiscard]] bool is_directed() const { return mgmt_class == MadClass::kSubnDirected; }
  [[nodiscard]] bool is_smp() const { return mgmt_class == MadClass::kSubn || is_directed(); }
  [[nodiscard]] bool is_response() const { return (static_cast<unsigned>(method) & 0x80) != 0; }

  std::uint8_t& at(std::size_t offset) { return body[offset - kHeaderBytes]; }
  [[nodiscard]] const std::uint8_t& at(std::size_t offset) const {
    return body[offset - kHeaderBytes];
  }

  template <typename T>
  [[nodiscard]] T read(std::size_t offset) const {
    T value;
    __builtin_memcpy(&value, &at(offset), sizeof(T));
    return value;
  }

  template <typename T>
  void write(std::size_t offset, const T& value) {
    __builtin_memcpy(&at(offset), &value, sizeof(T));
  }
};
static_assert(sizeof(Mad) == 256 && alignof(Mad) == 1);

}  // namespace softib
