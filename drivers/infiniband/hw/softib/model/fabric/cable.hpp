// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What all cables that see their packets have in common: a fault, taps, and a queue each way.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <cstdint>

#include "base/list.hpp"
#include "fabric/node.hpp"
#include "wire/packet.hpp"

struct softib_tap : softib::Listed<softib_tap> {
  softib::fabric::Cable* cable = nullptr;  // Null once it has ended.
  const softib::fabric::Port* port = nullptr;
  const softib_tap_ops* ops = nullptr;
  void* context = nullptr;
};

namespace softib::fabric {

class Cable : Immovable {
 public:
  // Packets in each direction at which senders are parked, and at which the rest is dropped.
  static constexpr std::uint32_t kParkingPackets = 1024;
  static constexpr std::uint32_t kMaxPackets = 2 * kParkingPackets;

  enum class Fate : std::uint8_t { kAcross, kHeldBack, kLost, kBadCrc, kNoRoom };

  // These four are for the data path. Of the next packets, clear_run() gives how many to carry() as
  // one burst: those that the cable leaves alone, or else 1.
  virtual std::uint32_t clear_run(const Port& from, std::uint32_t packets) = 0;
  virtual Fate carry(const Port& from, const Burst& packet, std::uint8_t hops, Runner& runner) = 0;
  // How many of some packets the sender may send now. If not all, it will be resumed.
  std::uint32_t admit(Port& from, std::uint32_t packets, Sender& sender);
  static void unpark(Sender& sender);

  [[nodiscard]] softib_fault fault();
  void set_fault(const softib_fault& fault);
  // False if it has all the taps that it can.
  [[nodiscard]] bool add_tap(softib_tap& tap);
  void remove_tap(softib_tap& tap);

 protected:
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  struct Direction {
    // True with a probability, out of SOFTIB_PROBABILITY_ONE.
    bool chance(std::uint32_t probability);
    std::uint64_t random();
    // Decides what the fault does to the next packet.
    Fate draw(const softib_fault& fault);
    // A packet has left the queue.
    void let_go();

    // Senders take turns at a full cable. Each round shares the room among those who wait, and
    // until the next one nobody sends more than their share.
    [[nodiscard]] bool has_waiters() const { return !passed_over.empty() || !parked.empty(); }
    [[nodiscard]] std::uint32_t room() const;
    [[nodiscard]] std::uint32_t room_for(const Sender& sender, std::uint32_t packets) const;
    void start_round();

    Cable* cable = nullptr;
    Port* from = nullptr;  // Null if that is on another machine.
    std::uint64_t random_state = 0;
    std::uint32_t held_count = 0;
    std::uint32_t parking_count = kParkingPackets;
    std::uint32_t left_in_round = 0;  // Packets that must still leave before the next round.
    bool shared = false;              // This round has more than one sender.
    List<Sender> passed_over;         // Their turn found no room, so they come first.
    List<Sender> parked;
  };

  Cable(Port* first, Port* second);
  // Ends its taps.
  ~Cable();

  // Called under the lock, when the fault or the taps have changed.
  virtual void update() = 0;

  Direction& direction_from(const Port& port) {
    return directions_[&port == directions_[0].from ? 0 : 1];
  }

  // Flips a bit if that is the packet's fate, and shows the result to the taps.
  void expose(Direction& direction, Fate fate, std::span<std::uint8_t> bytes);

  SpinLock lock_;  // Guards the rest, and each parked sender's link.
  softib_fault fault_{};
  std::array<Direction, 2> directions_;
  List<softib_tap> taps_;
  std::uint32_t tap_count_ = 0;
};

}  // namespace softib::fabric
