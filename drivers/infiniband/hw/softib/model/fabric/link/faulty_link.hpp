// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A link within the fabric that has had a fault or a tap.
#pragma once

#include "base/work.hpp"
#include "fabric/link/queued_link.hpp"

namespace softib::fabric {

class FaultyLink final : public QueuedLink {
 public:
  // The link, or if it is of the plain kind one of this kind that has taken its place. Needs the
  // fabric's mutex. Null if memory runs out.
  static QueuedLink* need(Link& link);

  explicit FaultyLink(const Link& plain);

  std::uint32_t clear_run(const Port& from, std::uint32_t packets) override;
  Fate carry(const Port& from, const Burst& packet, std::uint8_t hops, Runner& runner) override;
  Fate strike(const Port& from, const Burst& packet) override;
  void retrain(LinkDowned counting, std::uint64_t parting_reply) override;
  void close() override;

 private:
  Fate damage(Direction& direction, const Burst& packet);
  void lose_held_packets();
  void on_work();
  bool deliver_next(Direction& direction);
  void update() override;

  bool holds_back_ = false;
  Work work_{Work::calling<&FaultyLink::on_work>(this)};
  PacketBuffer wire_{};
};

}  // namespace softib::fabric
