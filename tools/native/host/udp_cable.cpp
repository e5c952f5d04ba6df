// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/udp_cable.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "host/refusal.hpp"

namespace softib::native {
namespace {

// Datagrams that are taken before other sockets get a turn.
constexpr int kReceiveBatch = 128;
constexpr int kBufferBytes = 4 << 20;

union IpAddress {
  IpAddress(const softib_remote_ends& ends, const std::uint8_t* bytes, std::uint16_t port) : v6{} {
    if (ends.address_bytes == sizeof(v4.sin_addr)) {
      v4 = {AF_INET, htons(port), {}, {}};
      std::memcpy(&v4.sin_addr, bytes, sizeof(v4.sin_addr));
    } else {
      v6 = {AF_INET6, htons(port), 0, {}, ends.ifindex};
      std::memcpy(&v6.sin6_addr, bytes, sizeof(v6.sin6_addr));
    }
  }

  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

Fd open_udp(const softib_remote_ends& ends) {
  const IpAddress own(ends, ends.listen_address, ends.listen_port);
  const IpAddress peer(ends, ends.peer_address, ends.peer_port);
  Fd fd(socket(own.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (fd.get() >= 0 && bind(fd.get(), &own.any, sizeof(own)) == 0 &&
      connect(fd.get(), &peer.any, sizeof(peer)) == 0) {
    setsockopt(fd.get(), SOL_SOCKET, SO_RCVBUF, &kBufferBytes, sizeof(kBufferBytes));
    setsockopt(fd.get(), SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof(kBufferBytes));
    return fd;
  }
  switch (const int error = errno) {
    case EADDRINUSE:
      throw Refusal(error, "UDP port " + std::to_string(ends.listen_port) + " is in use");
    case EADDRNOTAVAIL:
      throw Refusal(error, "the address to listen on is not this machine's");
    case ENETUNREACH:
    case EHOSTUNREACH:
      throw Refusal(error, "there is no route to the peer");
    default:
      throw std::system_error(error, std::generic_category(),
                              "can't open a UDP socket between these addresses");
  }
}

std::uint32_t datagram_bytes_of(int fd, bool is_v4) {
  const int headers = 8 + (is_v4 ? 20 : 40);
  int mtu = 1280;
  socklen_t size = sizeof(mtu);
  getsockopt(fd, is_v4 ? IPPROTO_IP : IPPROTO_IPV6, is_v4 ? IP_MTU : IPV6_MTU, &mtu, &size);
  return std::clamp<int>(mtu - headers, 0, SOFTIB_MAX_DATAGRAM_BYTES);
}

}  // namespace

UdpCable::UdpCable(Loop& loop, softib_fabric* fabric, softib_port_id id,
                   const softib_remote_ends& ends)
    : socket_(loop, open_udp(ends), EPOLLIN, [this](std::uint32_t) { receive(); }),
      datagram_bytes_(datagram_bytes_of(socket_.fd(), ends.address_bytes == sizeof(in_addr))) {
  const softib_remote_params params{[](void* cable, const void* datagrams, std::uint32_t length) {
                                      static_cast<UdpCable*>(cable)->send(
                                          static_cast<const char*>(datagrams), length);
                                    },
                                    this, datagram_bytes_, std::random_device()()};
  demand(
      [&](auto error) { return softib_fabric_add_remote(fabric, id, &params, &remote_, error); });
}

void UdpCable::send(const char* datagrams, std::uint32_t length) const {
  for (std::uint32_t done = 0; done < length; done += datagram_bytes_) {
    ::send(socket_.fd(), datagrams + done, std::min(length - done, datagram_bytes_), 0);
  }
}

void UdpCable::receive() const {
  // A byte more than any may have, so that the model sees one that is too long.
  std::array<char, SOFTIB_MAX_DATAGRAM_BYTES + 1> datagram;
  for (int count = 0; count < kReceiveBatch; ++count) {
    const ssize_t size = recv(socket_.fd(), datagram.data(), datagram.size(), 0);
    if (size < 0) {
      return;
    }
    softib_remote_receive(remote_, datagram.data(), size);
  }
}

}  // namespace softib::native
