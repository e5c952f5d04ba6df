// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From a source or a switch's input into an outlet's queue, and onto its cable.
#include <bit>
#include <softib/rates.hpp>

#include "fabric/switch/checks.hpp"
#include "fabric/time/engine.hpp"

namespace softib::fabric::timed {
namespace {

// An input that also feeds other outputs is now and then busy when its turn comes. With flawless
// turns, a symmetric ring would balance for ever on the edge of deadlock.
constexpr std::uint64_t kTurnsPerMiss = 64;

// The data rate of an address vector's static rate, which is a link's nominal one; or 0.
std::uint32_t static_mbps(std::uint8_t static_rate) {
  constexpr std::uint8_t kSdr = SOFTIB_SPEED_SDR;
  constexpr std::uint8_t kDdr = SOFTIB_SPEED_DDR;
  constexpr std::uint8_t kQdr = SOFTIB_SPEED_QDR;
  constexpr std::uint8_t kFdr = SOFTIB_SPEED_FDR;
  constexpr std::uint8_t kEdr = SOFTIB_SPEED_EDR;
  constexpr std::uint8_t kHdr = SOFTIB_SPEED_HDR;
  constexpr std::uint8_t kNdr = SOFTIB_SPEED_NDR;
  // By PathRecord:Rate, from 2 on.
  static constexpr auto kLinks = std::to_array<agent::LinkRate>(
      {{1, kSdr},  {4, kSdr}, {12, kSdr}, {1, kDdr}, {4, kDdr},  {4, kQdr}, {12, kDdr}, {8, kQdr},
       {12, kQdr}, {1, kFdr}, {4, kFdr},  {8, kFdr}, {12, kFdr}, {1, kEdr}, {4, kEdr},  {8, kEdr},
       {12, kEdr}, {2, kFdr}, {1, kHdr},  {8, kHdr}, {12, kHdr}, {8, kNdr}, {12, kNdr}});
  const unsigned row = static_rate - 2U;
  return row < kLinks.size() ? data_mbps(kLinks[row].width, kLinks[row].speed) : 0;
}

std::uint64_t time_at_rate_ps(std::uint32_t bytes, std::uint32_t mbps) {
  return mbps != 0 ? 8 * kMicrosecondPs * bytes / mbps : 0;
}

}  // namespace

[[gnu::noinline]] void Engine::pull(Source& source) {
  if (source.has_queued || source.linked()) {
    return;
  }
  if (source.free_ps > now_ps) {
    return schedule(source, source.free_ps);
  }
  if (Packet* packet = source.next(*this)) {
    source.has_queued = true;
    packet->kind = Event::Kind::kRelayed;
    offer(*packet);
  }
}

[[gnu::noinline]] void Engine::launch(Packet& packet) {
  packet.kind = Event::Kind::kRelayed;
  if (Outlet& outlet = *packet.at; outlet.gone) {
    finish(packet);
  } else if (outlet.in_switch) {
    relay(outlet, packet);
  } else {
    offer(packet);
  }
}

[[gnu::noinline]] void Engine::offer(Packet& packet) {
  Outlet& outlet = *packet.at;
  if (!data_may_leave(*outlet.port, packet.input, packet)) [[unlikely]] {
    finish(packet);
  } else if (outlet.far == nullptr) [[unlikely]] {
    discard(packet, *outlet.port, DropReason::kNotActive);
  } else if (outlet.may_be_stalled && now_ps < outlet.rest->lanes[packet.vl].stalled_until_ps) {
    discard(packet, *outlet.port, DropReason::kStalledLane);
  } else {
    enqueue(packet);
  }
}

void Engine::enqueue(Packet& packet) {
  Outlet& outlet = *packet.at;
  const std::uint64_t expiry_ps = packet.expiry_ps;
  outlet.push(packet, now_ps);
  serve(outlet);
  if (outlet.in_switch && outlet.waiting != 0) {
    set_timer(outlet, std::min(expiry_ps, saturating_sum(now_ps, outlet.head_life_ps)));
    inspect_later();
  }
}

[[gnu::noinline]] void Engine::serve(Outlet& outlet) {
  while (outlet.waiting != 0 && !outlet.linked()) {
    if (outlet.free_ps > now_ps) {
      return schedule(outlet, outlet.free_ps);
    }
    const std::uint16_t ready = outlet.ready_lanes();
    if (ready == 0) {
      return;
    }
    const bool contested = (ready & (ready - 1)) != 0;
    const unsigned vl = contested ? outlet.rest->arbiter.choose(ready) : std::countr_zero(ready);
    const Packet& packet = outlet.lane(vl).front();
    if (packet.expiry_ps <= now_ps) [[unlikely]] {
      discard(outlet.pop(vl, now_ps, now_ps), *outlet.port, DropReason::kSwitchLifetime);
      continue;
    }
    if (contested) {
      outlet.rest->arbiter.charge(packet.blocks());
    }
    outlet.free_ps = now_ps + outlet.duration_ps(packet);
    Packet& leaving = outlet.pop(vl, now_ps, outlet.free_ps);
    if (outlet.has_packets(vl) && outlet.lane(vl).front().shares_input &&
        dice.roll() % kTurnsPerMiss == 0) {
      outlet.pass_over(vl);
    }
    send(outlet, leaving);
  }
}

// A switch passes a packet on once it has its head, and a CA takes it once it has its tail.
void Engine::send(Outlet& outlet, Packet& packet) {
  Lane& lane = outlet.lane(packet.vl);
  lane.credits -= packet.blocks();
  lane.expired = 0;
  packet.duration_ps = static_cast<std::uint32_t>(outlet.free_ps - now_ps);
  outlet.crowded_ps += outlet.in_switch && outlet.waiting != 0 ? packet.duration_ps : 0;
  if (outlet.marks) [[unlikely]] {
    mark(outlet, packet);
  }
  leave_buffer(packet, outlet.free_ps);
  packet.from = &outlet;
  packet.from_vl = packet.vl;
  packet.at = outlet.far;
  ++packet_hops;

  Port& port = *outlet.port;
  if (outlet.link != nullptr) [[unlikely]] {
    strike(outlet, packet);
  }
  if (packet.fate == Fate::kAcross) [[likely]] {
    port.sent.add(packet.traffic(), port.counters, packet.at->port->counters);
  } else {
    port.counters.count_sent(packet.traffic());
  }

  // A cable whose delay has been cut still keeps its order.
  const std::uint64_t head_ps = std::max(outlet.last_tail_ps, now_ps + outlet.cable_ps);
  outlet.last_tail_ps = head_ps + packet.duration_ps;
  schedule(packet, Event::Kind::kArrival,
           packet.at->in_switch ? head_ps + switch_ps() : outlet.last_tail_ps);
  if (packet.hops++ == 0 && packet.source != nullptr && !packet.is_notification()) {
    leave_source(outlet, packet);
  }
}

[[gnu::noinline]] void Engine::strike(Outlet& outlet, Packet& packet) {
  Extent extent;
  shown_ps.set(now_ps);
  packet.fate = outlet.link->strike(*outlet.port, packet.burst(extent));
}

void Engine::leave_source(Outlet& outlet, Packet& packet) {
  Source& source = *packet.source;
  packet.sent_ps = now_ps;
  source.has_queued = false;
  if (source.most_mbps != 0 || packet.static_rate != 0) {
    // FDR10 goes by QDR's static rates.
    const std::uint32_t mbps = static_mbps(packet.static_rate) * (outlet.is_fdr10 ? 5 : 4) / 4;
    source.free_ps = now_ps + std::max(time_at_rate_ps(packet.payload_bytes, source.most_mbps),
                                       time_at_rate_ps(packet.bytes, mbps));
  }
  if (outlet.throttles) [[unlikely]] {
    source.free_ps = std::max(source.free_ps, throttled_until(outlet, packet));
  }
  pull(source);
}

// Its credits start back at a time.
void Engine::leave_buffer(Packet& packet, std::uint64_t time_ps) {
  Packet* original = std::exchange(packet.original, nullptr);
  if (original != nullptr && --original->copies == 0) [[unlikely]] {
    finish(*original);
  }
  Outlet* from = std::exchange(packet.from, nullptr);
  if (from == nullptr) {
    return;
  }
  if (Packet* credit = pool.make()) [[likely]] {
    credit->from = from;
    credit->from_vl = packet.from_vl;
    credit->bytes = packet.bytes;
    return schedule(*credit, Event::Kind::kCredit, time_ps + from->cable_ps);
  }
  from->lane(packet.from_vl).credits += packet.blocks();
  if (!from->linked() && !from->gone) {
    schedule(*from, time_ps);
  }
}

void Engine::take_credit(Packet& credit) {
  Outlet& outlet = *credit.from;
  outlet.lane(credit.from_vl).credits += credit.blocks();
  pool.free(credit);
  if (outlet.waiting != 0) {
    serve(outlet);
  }
}

}  // namespace softib::fabric::timed
