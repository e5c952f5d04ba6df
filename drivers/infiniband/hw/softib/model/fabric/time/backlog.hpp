// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packets that a QP has given a timed fabric, and that have yet to leave its CA.
#pragma once

#include <cstdint>

#include "fabric/time/timeline.hpp"

namespace softib::fabric::timed {

// It lives until its sender has gone and its last packet has ended.
class Backlog final : public Source {
 public:
  // CaPort::transmit(), for a data lane.
  static std::uint32_t transmit(Timeline& timeline, Port& port, const Burst& burst, Sender& sender);
  // CaPort::unpark().
  static void forget(Timeline& timeline, Sender& sender);

  explicit Backlog(Sender& sender) : sender_(&sender) {}

  Packet* next(Engine& engine) override;
  void ended(Engine& engine, const Packet& packet, bool arrived) override;

 private:
  [[nodiscard]] std::uint32_t room_for(const Engine& engine, const Burst& burst) const;
  void destroy_if_unused();

  Sender* sender_;
  List<Event> packets_;
  std::uint32_t weight_ = 0;
  bool parked_ = false;
};

}  // namespace softib::fabric::timed
