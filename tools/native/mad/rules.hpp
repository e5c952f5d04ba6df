// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What Linux's ib_umad takes from a program. The library applies these rules, so that a call fails
// as it would there, and the host applies them again, as it trusts no program.
#pragma once

#include <softib/hw.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "wire/address.hpp"
#include "wire/gmp.hpp"
#include "wire/mad.hpp"

namespace softib::mad {

// Of a message that RMPP carries. All the paths among 2,000 ports fit.
constexpr std::uint32_t kMaxMessageBytes = 256U << 20;
// On one open port.
constexpr std::uint32_t kMaxAgents = 32;

// The other end: libibumad's ib_mad_addr.
struct Address {
  Be32 qpn;
  Be32 q_key;
  Be16 lid;
  std::uint8_t sl;
  std::uint8_t path_bits;
  std::uint8_t has_grh;
  std::uint8_t gid_index;
  std::uint8_t hop_limit;
  std::uint8_t traffic_class;
  Gid gid;
  Be32 flow_label;
  std::uint16_t p_key_index;
  std::array<std::uint8_t, 6> reserved;
};

// What stands before each message: libibumad's ib_user_mad.
struct Envelope {
  std::uint32_t agent;
  std::uint32_t status;  // An errno: the message is a request that has failed.
  std::uint32_t timeout_ms;
  std::uint32_t retries;
  std::uint32_t length;  // With this envelope.
  Address address;
};
static_assert(sizeof(Envelope) == 64);

// IBA 13.6.2.1.
struct RmppHeader {
  static constexpr std::size_t kOffset = Mad::kHeaderBytes;
  static constexpr std::size_t kEnd = 36;
  static constexpr std::uint8_t kVersion = 1;
  static constexpr std::uint8_t kActive = 1;
  static constexpr std::uint8_t kFirst = 2;
  static constexpr std::uint8_t kLast = 4;
  static constexpr std::uint8_t kResponseTime = 0xf8;

  enum class Type : std::uint8_t { kData = 1, kAck, kStop, kAbort };

  enum class Status : std::uint8_t {
    kNormal = 0,
    kResourcesExhausted = 1,
    kTotalTimeTooLong = 118,
    kBadSegmentNumber = 120,
    kBadType = 121,
    kWindowTooSmall = 122,
    kSegmentTooBig = 123,
    kBadStatus = 124,
    kBadVersion = 125,
    kUnspecified = 127,
  };

  static RmppHeader of(const Mad& mad) { return mad.read<RmppHeader>(kOffset); }

  std::uint8_t version;
  Type type;
  std::uint8_t flags;
  Status status;
  Be32 segment;
  Be32 length_or_window;
};
static_assert(RmppHeader::kOffset + sizeof(RmppHeader) == RmppHeader::kEnd);

constexpr MadClass kCm{0x07};

// IBA 16.5.
constexpr bool has_oui(MadClass mgmt_class) {
  return mgmt_class >= MadClass{0x30} && mgmt_class <= MadClass{0x4f};
}

// The headers that each RMPP segment of a class repeats; only the common one if it has no RMPP.
constexpr std::size_t header_bytes(MadClass mgmt_class) {
  constexpr MadClass kDevMgt{0x06};
  constexpr MadClass kDevAdm{0x10};
  constexpr MadClass kBis{0x12};
  if (mgmt_class == MadClass::kSubnAdm) {
    return kSaData;
  }
  if (mgmt_class == kDevMgt || mgmt_class == kDevAdm || mgmt_class == kBis) {
    return Mad::kData;
  }
  return has_oui(mgmt_class) ? kVendorData : Mad::kHeaderBytes;
}

constexpr bool has_rmpp(MadClass mgmt_class) {
  return header_bytes(mgmt_class) != Mad::kHeaderBytes;
}

inline bool rmpp_active(const Mad& mad) {
  return has_rmpp(mad.mgmt_class) && (RmppHeader::of(mad).flags & RmppHeader::kActive) != 0;
}

// Whether it carries the transaction id of its receiver. Baseboard management says so in the
// modifier, IBA 16.2.1.
inline bool is_answer(const Mad& mad) {
  constexpr MadClass kBaseboard{0x05};
  return mad.is_response() || mad.method == Method::kTrapRepress ||
         (mad.mgmt_class == kBaseboard && (mad.attribute_modifier.get() & 1) != 0);
}

inline bool is_returning(const Mad& smp) { return (smp.status.get() & Mad::kReturning) != 0; }

struct Registration {
  [[nodiscard]] unsigned qpn() const {
    return mgmt_class == MadClass::kSubn || mgmt_class == MadClass::kSubnDirected ? 0 : 1;
  }
  // Otherwise the program sees each segment.
  [[nodiscard]] bool wants_whole_messages() const { return rmpp_version != 0 && user_rmpp == 0; }

  std::array<std::uint64_t, 2> methods;  // Of the requests that it serves, a bit for each.
  std::uint32_t oui;
  MadClass mgmt_class;
  std::uint8_t class_version;
  std::uint8_t rmpp_version;
  std::uint8_t user_rmpp;
};

enum class Way : std::uint8_t { kNone, kWire, kOwnPort };

// A CA's step as it sends a directed SMP, IBA 14.2.2.2 and 14.2.2.4.
inline Way start_directed(Mad& smp, std::uint8_t port) {
  const bool returning = is_returning(smp);
  const auto is_directed_at = [&smp](std::size_t end) {
    return smp.read<Be16>(end).get() == kPermissiveLid;
  };
  // The pointer before the first link of this direction, and after the last.
  const unsigned start = returning ? smp.hop_count + 1 : 0;
  const unsigned end = returning ? 0 : smp.hop_count + 1;
  if (!is_directed_at(returning ? Mad::kDrDlid : Mad::kDrSlid)) {
    return smp.hop_pointer == end ? Way::kOwnPort : Way::kWire;
  }
  if (smp.hop_count > Mad::kMaxHops) {
    return Way::kNone;
  }
  if (smp.hop_pointer == end) {
    return Way::kOwnPort;
  }
  const bool first = smp.hop_pointer == start;
  smp.hop_pointer += returning ? -1 : 1;
  if (smp.hop_pointer == end) {
    return is_directed_at(returning ? Mad::kDrSlid : Mad::kDrDlid) ? Way::kOwnPort : Way::kNone;
  }
  const std::size_t path = returning ? Mad::kReturnPath : Mad::kInitialPath;
  return first && smp.at(path + smp.hop_pointer) == port ? Way::kWire : Way::kNone;
}

// 0 or an errno. The MAD is the start of a message of that length, padded with zeros.
inline int check_send(const Registration& agent, std::uint8_t port, const Address& to,
                      const Mad& mad, std::size_t length) {
  const bool segmented = agent.wants_whole_messages() && rmpp_active(mad);
  if (length < RmppHeader::kEnd || length < header_bytes(mad.mgmt_class) ||
      (length > sizeof(Mad) && !segmented) ||
      (agent.rmpp_version != 0 && !has_rmpp(mad.mgmt_class)) || to.sl > 15 ||
      (to.has_grh != 0 && to.gid_index >= SOFTIB_GID_TABLE_SIZE) ||
      (agent.qpn() == 1 && to.p_key_index >= SOFTIB_PKEY_TABLE_SIZE)) {
    return EINVAL;
  }
  if (mad.is_directed()) {
    Mad smp = mad;
    return start_directed(smp, port) == Way::kNone ? EINVAL : 0;
  }
  return length > kMaxMessageBytes ? ENOMEM : 0;
}

}  // namespace softib::mad
