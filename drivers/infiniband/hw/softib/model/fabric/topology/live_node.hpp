// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A node as the fabric makes it: this joins its agents to its links, its adapter and the mailroom.
#pragma once

#include "fabric/switch/mailroom.hpp"
#include "fabric/time/outlet.hpp"
#include "fabric/topology/node.hpp"

namespace softib::fabric {

class LiveNode final : public Node {
 public:
  ~LiveNode() = default;

  void port_programmed(agent::ManagedPort& port) override;
  void reset_link(agent::ManagedPort& managed, agent::LinkReset how, const Mad& cause) override;
  agent::Counters& settled_counters(agent::ManagedPort& managed) override;
  void send(std::uint8_t number, const agent::MadAddress& to, const Mad& mad) override;
  [[nodiscard]] std::uint64_t time_ns() const override;
  void take_mad(Port& in, const Burst& burst, Runner& runner, Parcel* carrier) override {
    shared().mailroom.receive(in, burst, runner, carrier);
  }

  Box<timed::Outlets> timed_parts;
};

static_assert(sizeof(LiveNode) <= 256, "kmalloc() would give each node 512 bytes");

}  // namespace softib::fabric
