// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A network on the simulated clock, for a remote cable whose two ends are in one program.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <utility>

#include "base/work.hpp"
#include "support/driver.hpp"

namespace softib::driver {

// One end of the cable. What it sends waits in the other's inbox for that one's work.
class Plug {
 public:
  static constexpr std::uint32_t kDatagramBytes = 1472;

  Plug(softib_fabric* fabric, softib_port_id port, Plug* far,
       std::uint32_t datagram_bytes = kDatagramBytes);
  Plug(const Plug&) = delete;
  Plug& operator=(const Plug&) = delete;
  ~Plug();

  void post(Bytes datagram);

  // If set, gets each datagram that this end sends, and passes on to the far end what it likes.
  std::function<void(Bytes)> filter;
  softib_remote* remote = nullptr;
  Plug* far;

 private:
  void send(std::span<const std::uint8_t> datagrams);
  void on_work();

  const std::uint32_t datagram_bytes_;
  std::mutex mutex_;
  std::deque<Bytes> inbox_;
  Work work_{Work::calling<&Plug::on_work>(this)};
};

}  // namespace softib::driver
