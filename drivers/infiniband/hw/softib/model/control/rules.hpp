// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the tables in protocol.hpp are made of.
#pragma once

#include <uapi/rdma/softib_netlink.h>

#include <cstdint>

namespace softib::control {

class Call;

// Up to kU64, the value is the size of the payload.
enum class Kind : std::uint8_t { kFlag, kU8, kU16, kU32 = 4, kU64 = 8, kString, kBinary, kNest };

// An attribute that a request may have. A list of them ends with type 0.
struct Rule {
  std::uint16_t type;
  Kind kind;
  std::uint16_t limit;  // The largest value or length, or 0 for any.
  const Rule* nest;
};

struct Command {
  std::uint8_t number;
  bool is_dump;
  bool needs_privilege;
  const Rule* rules;
  bool (*serve)(Call& call);
};

}  // namespace softib::control
