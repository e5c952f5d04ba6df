// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How programs find the native host, and what the softib command says to it. umad_protocol.hpp has
// what the library in libibumad's place says.
//
// The host listens on two SOCK_SEQPACKET sockets in its directory, for its own user alone. On each
// new connection it first sends a Greeting. Numbers are in the machine's byte order.
#pragma once

#include <cstddef>
#include <cstdint>

namespace softib::native {

// In the environment: the host's directory, and the CA that a program runs on.
inline constexpr const char* kDirectoryVariable = "SOFTIB_RUN";
inline constexpr const char* kDeviceVariable = "SOFTIB_DEVICE";

inline constexpr const char* kControlSocket = "control";
inline constexpr const char* kUmadSocket = "umad";

// A client that gets another must go no further. The version covers both sockets.
struct Greeting {
  std::uint32_t magic = 0x736f'6674;
  std::uint32_t version = 1;

  friend bool operator==(const Greeting&, const Greeting&) = default;
};

// The control socket carries what a generic netlink socket would, with extended and capped ACKs. A
// datagram that is one NLMSG_OVERRUN stands where messages were lost.
inline constexpr std::size_t kMaxDatagramBytes = std::size_t{32} * 1024;

// The nlmsg_type of the messages of softib_netlink.h.
inline constexpr std::uint16_t kFamily = 0x20;

// The nlmsg_type of a Membership, which stands for the socket options of netlink.
inline constexpr std::uint16_t kMembershipType = 0x21;

struct Membership {
  std::uint32_t group;  // 0 for events, 1 for incidents.
  std::uint32_t member;
};

}  // namespace softib::native
