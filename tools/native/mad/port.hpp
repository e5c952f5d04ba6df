// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port of an attached CA, as Linux's ib_mad serves it: a MAD goes to the adapter's own agents, or
// to a program's.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "mad/queue_pairs.hpp"

namespace softib::mad {

class Agent;

class Port : Immovable {
 public:
  Port(softib_hw* hw, std::uint8_t number, std::uint32_t pdn, std::uint32_t key);

  [[nodiscard]] std::uint8_t number() const { return number_; }
  [[nodiscard]] softib_hw_port_attr attributes() const;
  void set_is_sm(bool is_sm);

  // Whether an agent may register: it is well formed, and no other serves one of its methods.
  [[nodiscard]] bool admits(const Registration& registration) const;

  // These are for Agent. Adding one gives the upper half of its transaction ids.
  std::uint32_t add(Agent& agent);
  void remove(Agent& agent);
  void transmit(unsigned qpn, const Mad& mad, const Address& to) { pairs_.send(qpn, mad, to); }
  // For a directed SMP whose path ends where it starts.
  void loop_back(Agent& sender, const Mad& smp, const Address& to);

 private:
  void receive(Packet& packet);
  bool end_directed(Packet& packet) const;
  void forward_trap(const Packet& trap);
  void reply(const Packet& request, Mad& answer);
  [[nodiscard]] Agent* agent_for(const Mad& mad) const;

  softib_hw* const hw_;
  const std::uint8_t number_;
  std::unordered_map<std::uint32_t, Agent*> by_id_;
  std::vector<Agent*> servers_;
  std::uint32_t last_id_ = 0;
  QueuePairs pairs_;
};

}  // namespace softib::mad
