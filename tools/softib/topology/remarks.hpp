// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What follows the id on a record's header, or the peer on one of its port lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "topology/fields.hpp"

namespace softib::cli {

struct Remarks {
  struct Address {
    std::uint16_t lid = 0;
    std::uint8_t lmc = 0;
  };

  Address own;
  Address peer;  // a port line's second, or the one after its description
  std::optional<std::string_view> description;
  std::optional<bool> enhanced_port0;
  RateFacts rate;
  // A warning, if the writer may have meant something else.
  std::string doubt;
};

// Before a "#", each word must make sense. After it there may be free text, in which only a dump's
// LIDs, rates and quotes must be whole. Both throw Error.
Remarks header_remarks(std::string_view text, bool dump);
Remarks port_remarks(std::string_view text, bool dump);

}  // namespace softib::cli
