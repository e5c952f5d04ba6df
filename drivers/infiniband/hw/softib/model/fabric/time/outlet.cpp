// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/outlet.hpp"

#include <bit>
#include <softib/rates.hpp>

#include "fabric/link/queued_link.hpp"

namespace softib::fabric::timed {

bool Outlets::make(Node& node, const softib_timing& timing) {
  outlets = Array<Outlet>::make(node.ports.size(), Alloc::kCommand);
  rests = Array<Outlet::Rest>::make(node.ports.size(), Alloc::kCommand);
  node.congestion = Array<agent::Congestion>::make(node.end_ports().size(), Alloc::kCommand);
  if (outlets.empty() || rests.empty() || node.congestion.empty()) {
    return false;
  }
  for (std::size_t i = 0; i < outlets.size(); ++i) {
    outlets[i].join(node.ports[i], rests[i], timing.credits);
  }
  node.outlets = outlets.data();
  return true;
}

void Outlet::join(Port& its_port, Rest& its_rest, std::uint16_t credits) {
  port = &its_port;
  node = port->node;
  rest = &its_rest;
  rest->outlet = this;
  in_switch = node->is_switch();
  for (unsigned vl = 0; vl < kDataLanes; ++vl) {
    lane(vl).credits = credits;
  }
}

void Outlet::configure(const softib_timing& timing) {
  constexpr std::uint64_t kByteAtOneMbpsFs = 8'000'000'000;
  Link* cable = port->phy.up() ? port->link.get() : nullptr;
  far = cable != nullptr ? &outlet_of(*cable->far_end(*port)) : nullptr;
  link = cable != nullptr ? cable->queued() : nullptr;
  if (cable != nullptr) {
    const auto [width, speed] = port->phy.active;
    byte_fs = static_cast<std::uint32_t>(kByteAtOneMbpsFs / data_mbps(width, speed));
    is_fdr10 = speed == SOFTIB_SPEED_FDR10;
    cable_ps = (timing.cable_ns + (link != nullptr ? link->delay_ns() : 0)) * kNanosecondPs;
  }
  weighted = rest->arbiter.configure(*port);
  rest->errors.configure(*port);

  const agent::Congestion& congestion = node->congestion_at(port->number);
  if (in_switch) {
    head_life_ps = lifetime_ps(port->vl_stall_and_hoq_life & PortInfo::kFiveBits);
    rest->stall_count = port->vl_stall_and_hoq_life >> 5;
    rest->marking = congestion.rule_for(port->number);
    marks = rest->marking.threshold != 0;
  } else {
    throttles = congestion.limit.get() != 0;
  }
}

void Outlet::restart() {
  rest->arbiter.restart();
  rest->throttles.reset();
  may_be_stalled = false;
  free_ps = last_tail_ps = 0;
  last_output = 0;
  for (unsigned vl = 0; vl < kDataLanes; ++vl) {
    lane(vl).sent_unblocked = lane(vl).expired = 0;
    lane(vl).congested = false;
    lane(vl).wait.since_ps = rest->lanes[vl].stalled_until_ps = 0;
  }
}

void Outlet::push(Packet& packet, std::uint64_t now_ps) {
  Lane& queue = lane(packet.vl);
  packet.kind = Kind::kWaiting;
  packet.behind = nullptr;
  packet.last = &packet;
  queue.queued_blocks += packet.blocks();
  if (waiting == 0) {
    wait.since_ps = std::max(now_ps, free_ps);
  }
  if (queue.inputs.empty()) {
    waiting |= 1U << packet.vl;
    queue.front_blocks = packet.blocks();
    queue.wait.since_ps = std::max(queue.wait.since_ps, now_ps);
  }
  // A source is an input of its own.
  if (in_switch || packet.source == nullptr || packet.is_notification()) {
    for (Event* each = queue.inputs.front(); each != nullptr; each = queue.inputs.next(*each)) {
      auto& first = static_cast<Packet&>(*each);
      if (in_switch ? first.input == packet.input
                    : first.source == nullptr || first.is_notification()) {
        std::exchange(first.last, &packet)->behind = &packet;
        return;
      }
    }
  }
  queue.inputs.push_back(packet);
}

Packet& Outlet::pop(unsigned vl, std::uint64_t now_ps, std::uint64_t next_ps) {
  Lane& queue = lane(vl);
  Packet& packet = queue.front();
  packet.unlink();
  if (Packet* next = packet.behind) {
    next->last = packet.last;
    queue.inputs.push_back(*next);
  }
  queue.queued_blocks -= packet.blocks();
  queue.known_stuck = false;
  if (queue.inputs.empty()) {
    waiting &= ~(1U << vl);
  } else {
    queue.front_blocks = queue.front().blocks();
  }
  for (Wait* each : {&queue.wait, &wait}) {
    each->end(now_ps);
    each->since_ps = std::max(each->since_ps, next_ps);
  }
  return packet;
}

void Outlet::pass_over(unsigned vl) {
  Lane& queue = lane(vl);
  queue.inputs.push_back(*queue.inputs.pop_front());
  queue.front_blocks = queue.front().blocks();
}

std::uint16_t Outlet::ready_lanes() {
  unsigned ready = 0;
  for (unsigned lanes = waiting & weighted; lanes != 0; lanes &= lanes - 1) {
    const unsigned vl = std::countr_zero(lanes);
    if (Lane& queue = lane(vl); queue.is_blocked()) {
      queue.sent_unblocked = 0;
    } else {
      ready |= 1U << vl;
    }
  }
  return static_cast<std::uint16_t>(ready);
}

void Outlet::settle(std::uint64_t now_ps) {
  const auto new_ticks = [](std::uint64_t total_ps, std::uint64_t& counted_ps) {
    const std::uint64_t ticks = elapsed(counted_ps, total_ps) / kCounterTickPs;
    counted_ps += ticks * kCounterTickPs;
    return ticks;
  };
  port->counters.add(SOFTIB_COUNTER_XMIT_WAIT, new_ticks(waited_ps(now_ps), rest->counted_ps));
  for (unsigned vl = 0; vl < kDataLanes; ++vl) {
    const std::uint64_t total_ps = lane(vl).wait.total_ps(has_packets(vl), now_ps);
    if (const std::uint64_t ticks = new_ticks(total_ps, rest->lanes[vl].counted_ps)) {
      port->counters.details.add(agent::Detail::kXmitWaitVl + vl, ticks);
    }
  }
}

}  // namespace softib::fabric::timed
