// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the links that see their packets have in common: a fault, taps, and a queue each way.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <cstdint>

#include "fabric/link/delay_queue.hpp"
#include "fabric/link/link.hpp"
#include "wire/packet.hpp"

struct softib_tap : softib::Listed<softib_tap> {
  softib::fabric::QueuedLink* link = nullptr;  // Null once it has ended.
  const softib::fabric::Port* port = nullptr;
  const softib_tap_ops* ops = nullptr;
  void* context = nullptr;
};

namespace softib::fabric {

// SplitMix64, which gives a good sequence from any seed.
struct Dice {
  std::uint64_t roll();
  // Decides what a fault does to the next packet.
  Fate draw(const softib_fault& fault);

  std::uint64_t state = 0;
};

class QueuedLink : public Link {
 public:
  // Ends its taps.
  ~QueuedLink() override;

  std::uint32_t admit(Port& from, std::uint8_t vl, std::uint32_t packets, Sender& sender) override;
  void describe(const Port& end, softib_port_state& state) override;
  QueuedLink* queued() override { return this; }
  void close() override { flap_work_.stop(); }

  // Applies loss and corruption to a packet, and shows the result to the taps. It holds nothing
  // back, which a timed fabric does itself.
  virtual Fate strike(const Port& /*from*/, const Burst& /*packet*/) { return Fate::kAcross; }

  // These two need the fabric's mutex.
  void set_fault(const softib_fault& fault);
  [[nodiscard]] std::uint64_t delay_ns() const { return fault_.delay_ns; }
  // False if it has all the taps that it can.
  [[nodiscard]] bool add_tap(softib_tap& tap);
  void remove_tap(softib_tap& tap);

 protected:
  struct Direction : DelayQueue {
    Direction(SpinLock& lock, Port* port) : DelayQueue(lock), from(port) {}

    Port* const from;  // Null if that is on another machine.
    Dice dice;
  };

  QueuedLink(const Ends& ends, agent::LinkRate rate);

  // Called under the lock, when the fault or the taps have changed.
  virtual void update() = 0;

  Direction& direction_from(const Port& port) { return directions_[&port == ends_[0] ? 0 : 1]; }

  // Flips a bit if that is the packet's fate, and shows the result to the taps.
  void expose(Direction& direction, Fate fate, std::span<std::uint8_t> bytes);

  SpinLock lock_;  // Guards the next four.
  softib_fault fault_{};
  std::array<Direction, 2> directions_;
  List<softib_tap> taps_;
  std::uint32_t tap_count_ = 0;

 private:
  void enter_flap_phase(bool down);
  void on_flap_work();

  // Under the fabric's mutex, which changing the fault also needs.
  Dice flap_dice_;
  std::uint64_t flap_due_ns_ = 0;
  Work flap_work_{Work::calling<&QueuedLink::on_flap_work>(this)};
};

}  // namespace softib::fabric
