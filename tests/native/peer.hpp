// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The far end of the host's sockets, with none of the care that the command and the library take.
#pragma once

#include <linux/genetlink.h>
#include <rdma/softib_netlink.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol.hpp"

namespace softib::native::test {

template <typename T>
std::string raw(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <typename T>
T parse(std::string_view bytes, std::size_t offset = 0) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value), offset);
  return value;
}

inline std::string attribute(std::uint16_t type, const std::string& value) {
  std::string bytes =
      raw(nlattr{static_cast<std::uint16_t>(NLA_HDRLEN + value.size()), type}) + value;
  bytes.resize(NLA_ALIGN(bytes.size()));
  return bytes;
}

inline std::string nest(std::uint16_t type, const std::string& attributes) {
  return attribute(type | NLA_F_NESTED, attributes);
}

inline std::string netlink(std::uint16_t type, std::uint16_t flags, const std::string& payload) {
  const auto length = static_cast<std::uint32_t>(NLMSG_HDRLEN + payload.size());
  return raw(nlmsghdr{length, type, static_cast<std::uint16_t>(NLM_F_REQUEST | flags), 7, 0}) +
         payload;
}

inline std::string command(std::uint8_t cmd, const std::string& attributes = "",
                           std::uint16_t flags = NLM_F_ACK) {
  return netlink(kFamily, flags, raw(genlmsghdr{cmd, SOFTIB_NL_FAMILY_VERSION, 0}) + attributes);
}

// The commands that load a row of CAs, "hostN hca" with GUID 0x100 * (N + 1), and attach the first
// two. Port 1 of each even one is cabled to that of the next. Each has LID N + 1.
inline std::string load_pairs(std::uint32_t count) {
  std::string records;
  for (std::uint32_t node = 0; node < count; ++node) {
    const std::string port = attribute(SOFTIB_NL_PORT_NODE, raw(node)) +
                             attribute(SOFTIB_NL_PORT_NUM, raw(std::uint8_t{1}));
    records +=
        nest(SOFTIB_NL_A_NODE,
             attribute(SOFTIB_NL_NODE_GUID, raw(std::uint64_t{0x100} * (node + 1))) +
                 attribute(SOFTIB_NL_NODE_TYPE, raw(std::uint8_t{1})) +
                 attribute(SOFTIB_NL_NODE_PORT_COUNT, raw(std::uint8_t{2})) +
                 attribute(SOFTIB_NL_NODE_DESCRIPTION, "host" + std::to_string(node) + " hca"));
    records += nest(SOFTIB_NL_A_PORT, port + attribute(SOFTIB_NL_PORT_LID,
                                                       raw(static_cast<std::uint16_t>(node + 1))));
    if (node % 2 == 1) {
      records +=
          nest(SOFTIB_NL_A_CABLE, port + attribute(SOFTIB_NL_PORT_PEER_NODE, raw(node - 1)) +
                                      attribute(SOFTIB_NL_PORT_PEER_NUM, raw(std::uint8_t{1})));
    }
  }
  return command(SOFTIB_NL_CMD_LOAD_BEGIN, "", 0) + command(SOFTIB_NL_CMD_LOAD_ADD, records, 0) +
         command(SOFTIB_NL_CMD_LOAD_COMMIT,
                 attribute(SOFTIB_NL_A_ATTACH, raw(std::uint32_t{0})) +
                     attribute(SOFTIB_NL_A_ATTACH, raw(std::uint32_t{1})));
}

// The status in a datagram's first message, which is an ACK.
inline int status_in(const std::string& datagram) {
  if (parse<nlmsghdr>(datagram).nlmsg_type != NLMSG_ERROR) {
    throw std::runtime_error("no ACK");
  }
  return parse<int>(datagram, NLMSG_HDRLEN);
}

class Peer {
 public:
  Peer(const std::string& directory, const char* name)
      : fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{AF_UNIX, {}};
    (directory + "/" + name).copy(address.sun_path, sizeof(address.sun_path) - 1);
    if (connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
      throw std::runtime_error("no host");
    }
  }
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() { close(fd); }

  bool send(const std::string& datagram) const {
    return ::send(fd, datagram.data(), datagram.size(), MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
  }

  // Empty if there is none.
  std::string receive(int flags = MSG_DONTWAIT) const {
    std::string datagram(kMaxDatagramBytes, '\0');
    datagram.resize(std::max<ssize_t>(0, recv(fd, datagram.data(), datagram.size(), flags)));
    return datagram;
  }

  [[nodiscard]] bool dropped() const {
    char byte = 0;
    const ssize_t size = recv(fd, &byte, 1, MSG_DONTWAIT | MSG_PEEK);
    return size == 0 || (size < 0 && errno == ECONNRESET);
  }

  const int fd;
};

}  // namespace softib::native::test
