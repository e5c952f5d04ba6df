// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A cable within the fabric that has had a fault or a tap. Any other is just two ports that are
// each other's peer.
#pragma once

#include "base/work.hpp"
#include "fabric/cable.hpp"

namespace softib::fabric {

class LocalCable final : public Cable, public Listed<LocalCable> {
 public:
  explicit LocalCable(Port& end);
  // Nothing else may be running in the fabric.
  ~LocalCable();

  std::uint32_t clear_run(const Port& from, std::uint32_t packets) override;
  Fate carry(const Port& from, const Burst& packet, std::uint8_t hops, Runner& runner) override;

  // The link has gone down, and what is on the cable is lost.
  void flush();

 private:
  struct Held;

  List<Held>& held_in(const Direction& direction) { return held_[&direction - directions_.data()]; }

  Fate damage(Direction& direction, const Burst& packet);
  bool hold_back(Direction& direction, const Burst& packet, std::uint8_t hops);
  [[nodiscard]] std::uint64_t due_ns(const Held& held) const;
  void on_work();
  bool deliver_next(Direction& direction);
  void update() override;

  // Only the worker takes a packet off, and only once it has delivered it, so that none overtakes.
  std::array<List<Held>, 2> held_;
  std::uint32_t flushes_ = 0;
  bool holds_back_ = false;
  Work work_{Work::calling<&LocalCable::on_work>(this)};
  PacketBuffer wire_{};
};

}  // namespace softib::fabric
