// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An IP address and a UDP port.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace softib::cli {

struct Endpoint {
  std::string address;  // 4 or 16 bytes, in network byte order
  std::uint16_t port = 0;
  std::uint32_t interface = 0;  // of a link-local address

  // "192.0.2.1:4800" or "[2001:db8::1]:4800". Throws UsageError.
  static Endpoint parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace softib::cli
