// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packets that a link holds in one direction, and the senders that wait for room among them.
#pragma once

#include <cstdint>
#include <span>

#include "base/list.hpp"
#include "base/memory.hpp"
#include "base/work.hpp"
#include "port/port.hpp"

namespace softib::fabric {

// A copy of a packet that is still on its way.
struct Held : Listed<Held> {
  // Null if memory runs out. Never sleeps.
  static Box<Held> make(std::uint32_t length);

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return {buffer.data(), length}; }

  Array<std::uint8_t> buffer;  // On a remote link all of it, and on a local one its payload.
  Burst headers;               // Only on a local link.
  std::uint64_t entered_ns = 0;
  std::uint32_t number = 0;  // Only on the way in by a remote link.
  std::uint32_t length = 0;
  std::uint8_t hops = 0;
};

// Its link's lock guards it, and each parked sender's place on its lists.
class DelayQueue : Immovable {
 public:
  // Packets at which senders are parked, and at which the rest is dropped.
  static constexpr std::uint32_t kParkingPackets = 1024;
  static constexpr std::uint32_t kMaxPackets = 2 * kParkingPackets;
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  explicit DelayQueue(SpinLock& lock) : lock_(lock) {}
  ~DelayQueue() { SOFTIB_CHECK(count_ == 0 && !has_waiters()); }

  // Those that have been taken count until they are let go.
  [[nodiscard]] std::uint32_t count() const { return count_; }
  [[nodiscard]] Held* front() const { return held_.front(); }
  // When the first is due, or kNever.
  [[nodiscard]] std::uint64_t due_ns() const {
    return held_.empty() ? kNever : front()->entered_ns + delay_ns;
  }
  [[nodiscard]] bool is_due() const {
    return !held_.empty() && (delay_ns == 0 || due_ns() <= now_ns());
  }

  void push(Box<Held> held);
  // Null if there is none. Its room stays in use until let_go().
  Box<Held> take() { return Box<Held>(held_.pop_front()); }
  void let_go();
  Box<Held> pop();

  // How many of some packets the sender may send now. If not all, it is resumed or else parked
  // here, unless it is parked elsewhere.
  std::uint32_t admit(std::uint32_t packets, Sender& sender);
  // Takes the lock of wherever it is parked.
  static void unpark(Sender& sender);

  std::uint64_t delay_ns = 0;
  std::uint32_t parking_count = kParkingPackets;

 private:
  // Senders take turns at a full queue. Each round shares the room among those who wait, and until
  // the next one nobody sends more than their share.
  [[nodiscard]] bool has_waiters() const { return !passed_over_.empty() || !parked_.empty(); }
  [[nodiscard]] std::uint32_t room() const;
  [[nodiscard]] std::uint32_t room_for(const Sender& sender, std::uint32_t packets) const;
  void start_round();

  SpinLock& lock_;
  List<Held> held_;
  std::uint32_t count_ = 0;
  std::uint32_t left_in_round_ = 0;  // Packets that must still leave before the next round.
  bool shared_ = false;              // This round has more than one sender.
  List<Sender> passed_over_;         // Their turn found no room, so they come first.
  List<Sender> parked_;
};

}  // namespace softib::fabric
