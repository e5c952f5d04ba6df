// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finding lanes that wait for each other's credits in a ring.
#include "fabric/journal/journal.hpp"
#include "fabric/time/engine.hpp"

namespace softib::fabric::timed {
namespace {

// An inspection looks at each packet a few times, so with more of them it comes less often.
constexpr std::uint64_t kInspectionPs = 100 * kMicrosecondPs;
constexpr std::uint64_t kInspectionPerPacketPs = 64 * kNanosecondPs;

RingHop place_of(const Packet& packet) { return {packet.at, packet.vl}; }

template <typename Action>
void for_each_waiting(PacketPool& pool, Action action) {
  pool.for_each([&](Packet& packet) {
    if (packet.kind == Event::Kind::kWaiting) {
      action(packet);
    }
  });
}

template <typename Action>
void for_each_waiting_lane(PacketPool& pool, Action action) {
  for_each_waiting(pool, [&](const Packet& packet) {
    if (&place_of(packet).lane().front() == &packet) {
      action(place_of(packet));
    }
  });
}

}  // namespace

void Engine::inspect_later() {
  if (!inspection_.linked()) [[unlikely]] {
    schedule(inspection_, now_ps + kInspectionPs + pool.count() * kInspectionPerPacketPs);
  }
}

// A short lifetime would otherwise end a deadlock unseen.
void Engine::inspect_before_discard() {
  if (inspection_.linked() && elapsed(inspected_ps_, now_ps) >= pool.count() * kNanosecondPs * 8) {
    inspect();
  }
}

// A lane is stuck if the credits that it needs are held by packets that wait in stuck lanes. So
// start with all that are blocked, and leave out those that could go on, until none can.
void Engine::find_stuck_lanes() {
  for_each_waiting_lane(pool, [](RingHop hop) {
    hop.rest().stuck = hop.outlet->in_switch && hop.lane().is_blocked();
    hop.rest().visit = 0;
  });
  for (bool changed = true; std::exchange(changed, false);) {
    for_each_waiting_lane(pool, [](RingHop hop) { hop.rest().lent_blocks = 0; });
    pool.for_each([](Packet& packet) { packet.counted = false; });
    for_each_waiting(pool, [](Packet& packet) {
      Packet& holder = packet.original != nullptr ? *packet.original : packet;
      if (holder.from != nullptr && place_of(packet).rest().stuck &&
          !std::exchange(holder.counted, true)) {
        LaneRest& lender = holder.from->rest->lanes[holder.from_vl];
        lender.lent_blocks += packet.blocks();
        lender.debtor = &packet;
      }
    });
    for_each_waiting_lane(pool, [&](RingHop hop) {
      if (hop.rest().stuck && hop.rest().lent_blocks + hop.lane().front_blocks <= timing_.credits) {
        hop.rest().stuck = false;
        changed = true;
      }
    });
  }
}

// Each stuck lane waits for another, so following them leads into a ring.
[[gnu::noinline]] void Engine::inspect() {
  inspected_ps_ = now_ps;
  find_stuck_lanes();
  std::uint32_t visit = 0;
  for_each_waiting_lane(pool, [&](RingHop hop) {
    if (!hop.rest().stuck) {
      return;
    }
    for (++visit; hop.rest().visit == 0; hop = hop.next()) {
      hop.rest().visit = visit;
    }
    if (hop.rest().visit == visit) {
      report_ring(hop);
    }
  });
}

void Engine::report_ring(RingHop first) {
  std::uint32_t length = 0;
  std::uint64_t since_ps = 0;
  bool known = true;
  first.for_each_in_ring([&](RingHop hop) {
    ++length;
    since_ps = std::max(since_ps, hop.lane().wait.since_ps);
    known = std::exchange(hop.lane().known_stuck, true) && known;
  });
  for (Run* run = runs.front(); run != nullptr; run = runs.next(*run)) {
    run->deadlocked(first, since_ps);
  }
  if (!known) {
    first.for_each_in_ring([&](RingHop hop) {
      Port& port = *hop.outlet->port;
      port.node->shared().journal.note_deadlock(port, hop.vl, *hop.next().outlet->port, length);
    });
  }
}

}  // namespace softib::fabric::timed
