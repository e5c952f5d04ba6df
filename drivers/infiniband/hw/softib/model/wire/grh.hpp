// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Global Route Header, IBA 8.3.
#pragma once

#include <cstdint>

#include "wire/address.hpp"
#include "wire/endian.hpp"

namespace softib {

struct Grh {
  static constexpr std::uint32_t kIpVersion = 6;
  static constexpr std::uint8_t kNextHeaderBth = 0x1b;
  static constexpr std::uint32_t kFlowLabelMask = 0xf'ffff;

  Be32 version_class_flow;
  Be16 payload_length;
  std::uint8_t next_header;
  std::uint8_t hop_limit;
  Gid sgid;
  Gid dgid;

  static constexpr Be32 first_word(std::uint8_t traffic_class, std::uint32_t flow_label) {
    return Be32::of(kIpVersion << 28 | std::uint32_t{traffic_class} << 20 |
                    (flow_label & kFlowLabelMask));
  }
};
static_assert(sizeof(Grh) == 40 && alignof(Grh) == 1);

}  // namespace softib
