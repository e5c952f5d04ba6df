// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/endpoint.hpp"

#include <arpa/inet.h>
#include <net/if.h>

#include <array>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {

Endpoint Endpoint::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == kNone ? 0 : parse_unsigned(text.substr(colon + 1), 10).value_or(0);
  std::string host(text.substr(0, colon));
  Endpoint endpoint{std::string(sizeof(in_addr), '\0')};
  const bool ipv6 = host.starts_with('[') && host.ends_with(']');
  if (ipv6) {
    host = host.substr(1, host.size() - 2);
    endpoint.address.resize(sizeof(in6_addr));
    if (const std::size_t percent = host.find('%'); percent != kNone) {
      endpoint.interface = if_nametoindex(&host[percent + 1]);
      if (endpoint.interface == 0) {
        throw UsageError("there is no interface \"{}\"", printable(host.substr(percent + 1)));
      }
      host.resize(percent);
    }
  }
  if (port == 0 || port > UINT16_MAX ||
      inet_pton(ipv6 ? AF_INET6 : AF_INET, host.c_str(), endpoint.address.data()) != 1) {
    throw UsageError("\"{}\" is not an address and a port, as 192.0.2.1:4800 or [2001:db8::1]:4800",
                     printable(text));
  }
  endpoint.port = static_cast<std::uint16_t>(port);
  return endpoint;
}

std::string Endpoint::text() const {
  const bool ipv6 = address.size() == sizeof(in6_addr);
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (ipv6 || address.size() == sizeof(in_addr)) {
    inet_ntop(ipv6 ? AF_INET6 : AF_INET, address.data(), host.data(), host.size());
  }
  return ipv6 ? fmt::format("[{}]:{}", host.data(), port) : fmt::format("{}:{}", host.data(), port);
}

}  // namespace softib::cli
