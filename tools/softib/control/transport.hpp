// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A connection to whatever holds the fabric. Failures throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace softib::cli {

// No datagram is longer. The kernel fills those of a dump up to the size that the reader asks for.
inline constexpr std::size_t kDatagramBytes = std::size_t{32} * 1024;

// Carries datagrams, each of whole generic netlink messages of softib_netlink.h.
class Transport {
 public:
  enum class Group : std::uint8_t { kEvents, kIncidents };

  enum class Status : std::uint8_t {
    kOk,
    kOverrun,  // datagrams were dropped, as the reader had fallen behind
    kClosed,   // the fabric's host has gone
  };
  struct Received {
    Status status = Status::kOk;
    std::size_t size = 0;  // 0 too after a signal
  };

  Transport() = default;
  virtual ~Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(Transport&&) = delete;

  // The nlmsg_type of the protocol's messages.
  [[nodiscard]] virtual std::uint16_t family() const = 0;
  virtual void send(std::string_view datagram) = 0;
  // Waits for one datagram.
  virtual Received receive(std::span<char> buffer) = 0;
  // Readable when receive() would not wait.
  [[nodiscard]] virtual int fd() const = 0;

  // Returns false if the caller may not. What happens after the return is sent or counts as lost.
  virtual bool join(Group group) = 0;
  virtual void leave(Group group) = 0;
  // Lets the reader fall behind by as much of this as its privileges allow.
  virtual void grow_receive_buffer(int bytes) = 0;
};

using Connector = std::function<std::unique_ptr<Transport>()>;

// A new connection to the fabric that commands act on.
std::unique_ptr<Transport> connect_to_fabric();

}  // namespace softib::cli
