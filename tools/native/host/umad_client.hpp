// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A connection of the library in libibumad's place: what a file of Linux's ib_umad is.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "host/channel.hpp"
#include "host/devices.hpp"

namespace softib::native {

class Host;

class UmadClient final : ChannelEnd::Owner, Immovable {
 public:
  UmadClient(Host& host, Fd connection);

  [[nodiscard]] bool ended() const { return ended_; }
  // The device is going.
  void leave(const mad::Device& device);

 private:
  struct Reply {
    Answer answer{};
    std::string rest;
    std::array<Fd, kPassedCount> passed;
  };

  void on_ready();
  void carry_out(const Call& call, Reply& reply);
  void send(Reply& reply);
  NamedDevice& device_of(const Call& call);
  void open(const Call& call, Reply& reply);
  std::uint32_t register_agent(const mad::Registration& registration);

  void take(const mad::Envelope& envelope, mad::Bytes message) override;
  void end() override;

  Host& host_;
  Watch socket_;
  const mad::Device* device_ = nullptr;
  mad::Port* port_ = nullptr;
  std::optional<ChannelEnd> channel_;
  std::array<std::unique_ptr<mad::Agent>, mad::kMaxAgents> agents_;
  bool ended_ = false;
};

}  // namespace softib::native
