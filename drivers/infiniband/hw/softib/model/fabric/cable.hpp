// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A cable that has had a fault or a tap. Any other is just two ports that are each other's peer.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <cstdint>

#include "base/list.hpp"
#include "base/work.hpp"
#include "fabric/node.hpp"
#include "wire/packet.hpp"

struct softib_tap : softib::Link<softib_tap> {
  softib::fabric::Cable* cable = nullptr;  // Null once it has ended.
  const softib::fabric::Port* port = nullptr;
  const softib_tap_ops* ops = nullptr;
  void* context = nullptr;
};

namespace softib::fabric {

class Cable : public Link<Cable> {
 public:
  // Packets in each direction at which senders are parked, and at which the rest is dropped.
  static constexpr std::uint32_t kParkingPackets = 1024;
  static constexpr std::uint32_t kMaxPackets = 2 * kParkingPackets;

  enum class Fate : std::uint8_t { kAcross, kHeldBack, kLost, kBadCrc, kNoRoom };

  explicit Cable(Port& end);
  // Ends its taps. Nothing else may be running in the fabric.
  ~Cable();

  // These four are for the data path. Of the next packets, clear_run() gives how many to carry() as
  // one burst: those that the cable leaves alone, or else 1.
  std::uint32_t clear_run(const Port& from, std::uint32_t packets);
  Fate carry(const Port& from, const Burst& packet, std::uint8_t hops);
  // How many of some packets there is room for. If not all, it parks the sender.
  std::uint32_t admit(Port& from, std::uint32_t packets, Sender& sender);
  static void unpark(Sender& sender);

  [[nodiscard]] softib_fault fault();
  void set_fault(const softib_fault& fault);
  // False if it has all the taps that it can.
  [[nodiscard]] bool add_tap(softib_tap& tap);
  void remove_tap(softib_tap& tap);
  // The link has gone down, and what is on the cable is lost.
  void flush();

 private:
  struct Held;

  struct Direction {
    // True with a probability, out of SOFTIB_PROBABILITY_ONE.
    bool chance(std::uint32_t probability);
    std::uint64_t random();

    Cable* cable = nullptr;
    Port* from = nullptr;
    std::uint64_t random_state = 0;
    // Only the worker takes a packet off, and only once it has delivered it, so that none
    // overtakes.
    List<Held> held;
    std::uint32_t held_count = 0;
    List<Sender> parked;
  };

  Direction& direction_from(const Port& port) {
    return directions_[&port == directions_[0].from ? 0 : 1];
  }

  Fate damage(Direction& direction, const Burst& packet);
  bool hold_back(Direction& direction, const Burst& packet, std::uint8_t hops);
  [[nodiscard]] std::uint64_t due_ns(const Held& held) const;
  void on_work();
  bool deliver_next(Direction& direction);
  void update();

  SpinLock lock_;  // Guards the rest, and each parked sender's link.
  softib_fault fault_{};
  std::array<Direction, 2> directions_;
  std::uint32_t flushes_ = 0;
  bool holds_back_ = false;
  List<softib_tap> taps_;
  std::uint32_t tap_count_ = 0;
  Work work_{Work::calling<&Cable::on_work>(this)};
  PacketBuffer wire_{};
};

}  // namespace softib::fabric
