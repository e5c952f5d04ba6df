// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sending side of a port in a timed fabric: its queues, its credits and its waits.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <cstdint>

#include "agent/congestion.hpp"
#include "agent/sampler.hpp"
#include "fabric/time/arbiter.hpp"
#include "fabric/time/link_errors.hpp"
#include "fabric/time/packet.hpp"
#include "fabric/time/throttle.hpp"

namespace softib::fabric::timed {

// The unit of the counters of time.
constexpr std::uint64_t kCounterTickPs = agent::Sampler::kTickNs * kNanosecondPs;

// Time spent in some state, of which the counters may have a part.
struct Wait {
  [[nodiscard]] std::uint64_t total_ps(bool waiting, std::uint64_t now_ps) const {
    return ended_ps + (waiting ? elapsed(since_ps, now_ps) : 0);
  }
  void end(std::uint64_t now_ps) { ended_ps += elapsed(since_ps, now_ps); }

  std::uint64_t since_ps = 0;
  std::uint64_t ended_ps = 0;
};

struct Lane {
  [[nodiscard]] Packet& front() const { return static_cast<Packet&>(*inputs.front()); }
  [[nodiscard]] bool is_blocked() const { return credits < front_blocks; }

  List<Event> inputs;  // The first packet of each, in the order of their turns.
  Wait wait;           // Of the front one.
  std::uint32_t queued_blocks = 0;
  std::uint16_t credits = 0;
  std::uint16_t front_blocks = 0;
  std::uint8_t sent_unblocked = 0;  // In a row, up to a few.
  std::uint8_t expired = 0;         // Likewise.
  bool congested = false;
  bool known_stuck = false;  // The journal has been told.
};

// What a lane seldom needs.
struct LaneRest {
  std::uint64_t stalled_until_ps = 0;
  std::uint64_t counted_ps = 0;
  // For the search for deadlocks.
  Packet* debtor = nullptr;
  std::uint32_t lent_blocks = 0;
  std::uint32_t visit = 0;
  bool stuck = false;
};

// Its event is its next turn, which is scheduled only if a packet waits.
struct Outlet : Event {
  // Most of a large fabric's ports only ever use lane 0, so the rest is kept out of the caches.
  struct Rest : Event {
    Rest() : Event(Kind::kLifetime) {}

    Outlet* outlet = nullptr;
    Arbiter arbiter;
    LinkErrors errors;
    agent::MarkingRule marking;
    std::uint8_t stall_count = 0;
    std::uint64_t counted_ps = 0;
    std::uint64_t waited_before_ps = 0;  // The latest traffic.
    Box<std::array<Throttle, agent::kLevels>> throttles;
    std::array<LaneRest, kDataLanes> lanes;
    std::array<Lane, kDataLanes - 1> more_lanes;
  };

  Outlet() : Event(Kind::kTurn) {}

  void join(Port& its_port, Rest& its_rest, std::uint16_t credits);
  // Takes what has been set for its port and its cable. Needs the fabric's mutex.
  void configure(const softib_timing& timing);
  // Forgets all that earlier traffic has left behind. It has no packets.
  void restart();

  Lane& lane(unsigned vl) { return vl == 0 ? first_lane : rest->more_lanes[vl - 1]; }
  [[nodiscard]] bool has_packets(unsigned vl) const { return (waiting >> vl & 1) != 0; }
  [[nodiscard]] std::uint32_t duration_ps(const Packet& packet) const {
    return static_cast<std::uint32_t>((std::uint64_t{packet.bytes} * byte_fs + 500) / 1000);
  }

  void push(Packet& packet, std::uint64_t now_ps);
  // The lane's front packet. The next one waits from a time on.
  Packet& pop(unsigned vl, std::uint64_t now_ps, std::uint64_t next_ps);
  // The input whose turn it is goes to the back.
  void pass_over(unsigned vl);
  // The lanes that have a weight, a packet and the credits for it.
  std::uint16_t ready_lanes();

  // For which it has had packets and sent none.
  [[nodiscard]] std::uint64_t waited_ps(std::uint64_t now_ps) const {
    return wait.total_ps(waiting != 0, now_ps);
  }
  // Brings its port's counters of waits up to date.
  void settle(std::uint64_t now_ps);

  std::uint16_t waiting = 0;  // Lanes that have packets.
  std::uint16_t weighted = 0;
  std::uint8_t last_output = 0;  // Of the last packet that came in by its port.
  bool in_switch : 1 = false;
  bool is_fdr10 : 1 = false;
  bool marks : 1 = false;
  bool throttles : 1 = false;
  bool may_be_stalled : 1 = false;
  bool has_errors : 1 = false;
  bool gone : 1 = false;  // With its node.
  Port* port = nullptr;
  Node* node = nullptr;
  Outlet* far = nullptr;       // Null while the link is down.
  QueuedLink* link = nullptr;  // Likewise, and unless it has had a fault or a tap.
  Rest* rest = nullptr;
  std::uint32_t byte_fs = 0;
  std::uint64_t cable_ps = 0;
  std::uint64_t free_ps = 0;       // When its last packet has left.
  std::uint64_t last_tail_ps = 0;  // When it has arrived.
  std::uint64_t head_life_ps = kNeverPs;
  std::uint64_t timer_ps = kNeverPs;
  std::uint64_t crowded_ps = 0;  // For which it has sent while other packets were queued.
  Wait wait;
  Lane first_lane;
};

inline Outlet& outlet_of(const Port& port) {
  return port.node->outlets[port.number - port.node->first_port()];
}

// Of HOQLife or LifeTimeValue, IBA 18.2.5.4.
constexpr std::uint64_t lifetime_ps(std::uint8_t exponent) {
  return exponent <= 19 ? timeout_ns(exponent) * kNanosecondPs : kNeverPs;
}

// The outlets of a node.
struct Outlets {
  [[nodiscard]] bool make(Node& node, const softib_timing& timing);

  Array<Outlet> outlets;
  Array<Outlet::Rest> rests;
};

}  // namespace softib::fabric::timed
