// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The host's end of the memory that it shares with an open port.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "host/loop.hpp"
#include "mad/agent.hpp"
#include "umad_protocol.hpp"

namespace softib::native {

class ChannelEnd final : public mad::User, Immovable {
 public:
  // Beyond this, messages for a program that doesn't read are lost.
  static constexpr std::size_t kMaxBacklogBytes = 16U << 20;

  struct Owner {
    // The envelope's length is that of the message. All else is untrusted.
    virtual void take(const mad::Envelope& envelope, mad::Bytes message) = 0;
    // The program has closed its end, or broken the protocol.
    virtual void end() = 0;

   protected:
    ~Owner() = default;
  };

  // Also gives the descriptors for the program.
  ChannelEnd(Loop& loop, Owner& owner, std::array<Fd, kPassedCount>& passed);
  ~ChannelEnd();

  void deliver(const mad::Envelope& envelope, mad::Bytes message) override;
  // Takes what the program has sent so far. False if there was nothing.
  bool take_messages();

 private:
  void take_slot(const Slot& slot);
  Slot* free_slot();
  bool send_backlog();
  void ring(bool unasked);
  void on_work();
  void on_doze();

  Owner& owner_;
  std::unique_ptr<Channel, void (*)(Channel*)> shared_;
  std::optional<Watch> doorbell_;
  std::optional<Watch> bell_;

  std::uint32_t read_ = 0;
  // A message of many slots, so far.
  mad::Envelope long_envelope_{};
  std::vector<std::uint8_t> long_message_;
  bool broken_ = false;

  std::uint32_t written_ = 0;
  std::deque<std::vector<std::uint8_t>> backlog_;
  std::size_t backlog_bytes_ = 0;
  std::size_t front_sent_bytes_ = 0;

  bool busy_ = false;  // Since the doze began.
  mad::Scoped<> work_{Work::calling<&ChannelEnd::on_work>(this)};
  mad::Scoped<TimedWork> doze_{Work::calling<&ChannelEnd::on_doze>(this)};
};

}  // namespace softib::native
