// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The socket of a cable to another machine. The model does its protocol.
#pragma once

#include <softib/control.h>

#include "host/loop.hpp"

namespace softib::native {

class UdpCable : Immovable {
 public:
  // Throws Refusal.
  UdpCable(Loop& loop, softib_fabric* fabric, softib_port_id id, const softib_remote_ends& ends);
  ~UdpCable() { softib_remote_remove(remote_); }

 private:
  void send(const char* datagrams, std::uint32_t length) const;
  void receive() const;

  Watch socket_;
  std::uint32_t datagram_bytes_;
  softib_remote* remote_ = nullptr;
};

}  // namespace softib::native
