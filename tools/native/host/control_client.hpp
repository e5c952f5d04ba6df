// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A connection of the softib command: what generic netlink does round the control server.
#pragma once

#include <linux/netlink.h>
#include <softib/control.h>

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "host/loop.hpp"

namespace softib::native {

class Host;

class ControlClient : public softib_client, Immovable {
 public:
  // Beyond this, what the client hasn't asked for is lost, and its requests wait.
  static constexpr std::size_t kMaxQueuedBytes = 8U << 20;

  ControlClient(Host& host, Fd connection);
  ~ControlClient();

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] bool ended() const { return ended_; }

  // For events, captures and pings. Gives 0 or -ENOBUFS.
  int announce(const softib_message& message);
  [[nodiscard]] bool congested() const { return queued_bytes_ > kMaxQueuedBytes / 2; }

 private:
  struct Dump {
    nlmsghdr header;
    std::string payload;
    softib_cursor cursor{};
    std::uint32_t generation = 0;
  };

  void on_ready(std::uint32_t events);
  void read_requests();
  void carry_out(const nlmsghdr& header, std::string_view payload);
  int set_membership(std::string_view payload);
  int serve(const nlmsghdr& header, std::string_view payload, softib_error& error);
  void continue_dump();

  void queue(nlmsghdr header, std::string_view first, std::string_view second);
  void queue_message(const softib_message& message, std::uint16_t flags);
  void queue_status(std::uint16_t type, const nlmsghdr& request, int status,
                    const softib_error& error);
  void flush();
  void end();

  Host& host_;
  Watch socket_;
  std::deque<std::string> datagrams_;
  std::size_t queued_bytes_ = 0;
  std::optional<Dump> dump_;
  bool overrun_ = false;  // The last datagram says so.
  bool ended_ = false;
};

}  // namespace softib::native
