// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From a cable's end through a switch, or into a CA.
#include "fabric/switch/checks.hpp"
#include "fabric/time/engine.hpp"

namespace softib::fabric::timed {

void Engine::arrive(Packet& packet, Delivery& delivery) {
  Outlet& in = *packet.at;
  if (!is_sound(in, packet)) [[unlikely]] {
    finish(packet);
  } else if (in.in_switch) {
    relay(in, packet);
  } else {
    deliver(packet, delivery);
  }
}

// If not, it has been counted as dropped.
bool Engine::is_sound(Outlet& in, const Packet& packet) {
  Port& port = *in.port;
  if (packet.fate != Fate::kAcross) [[unlikely]] {
    in.has_errors = true;
    in.rest->errors.note_damaged(port, now_ps);
    return refuse_at(port, packet,
                     packet.fate == Fate::kLost ? DropReason::kLost : DropReason::kBadCrc);
  }
  if (packet.vl >= port.data_lanes()) [[unlikely]] {
    in.has_errors = true;
    in.rest->errors.note_overrun(port);
    return refuse_at(port, packet, DropReason::kOverrun);
  }
  if (in.has_errors) [[unlikely]] {
    in.has_errors = in.rest->errors.note_sound();
  }
  return data_may_enter(port, packet);
}

void Engine::relay(Outlet& in, Packet& packet) {
  const Node& node = *in.node;
  packet.input = in.port->number;
  packet.expiry_ps = saturating_sum(now_ps, lifetime_ps(node.switching.life_time.get()));
  if (packet.hops == rules::kMaxHops) [[unlikely]] {
    return discard(packet, *in.port, DropReason::kLooping);
  }
  if (is_multicast_lid(packet.dlid)) [[unlikely]] {
    return replicate(in, packet);
  }
  const Port* out = look_up(node, packet.dlid);
  if (const rules::Refusal refusal = rules::relay(*in.port, out)) [[unlikely]] {
    discard(packet, *in.port, *refusal);
  } else if (out->number == 0) [[unlikely]] {
    schedule(packet, Event::Kind::kDelivery, now_ps + packet.duration_ps);
  } else {
    packet.shares_input = std::exchange(in.last_output, out->number) != out->number;
    relay_to(node.outlets[out - node.ports.data()], packet);
  }
}

// On a faster link it starts late enough not to run out of bytes.
void Engine::relay_to(Outlet& out, Packet& packet) {
  packet.at = &out;
  packet.kind = Event::Kind::kRelayed;
  if (const std::uint64_t lead_ps = elapsed(out.duration_ps(packet), packet.duration_ps)) {
    schedule(packet, now_ps + lead_ps);
  } else {
    offer(packet);
  }
}

[[gnu::noinline]] void Engine::replicate(Outlet& in, Packet& packet) {
  const Node& node = *in.node;
  unsigned member = next_member(node, packet.dlid, packet.input, 1);
  if (member == 0) {
    return discard(packet, *in.port, DropReason::kNoGroup);
  }
  packet.kind = Event::Kind::kCopied;
  packet.copies = 1;
  for (; member != 0; member = next_member(node, packet.dlid, packet.input, member + 1)) {
    Extent extent;
    Packet* copy = load(packet.burst(extent));
    if (copy == nullptr) {
      drop(node.ports[member], packet, DropReason::kCableFull);
      continue;
    }
    copy->input = packet.input;
    copy->hops = packet.hops;
    copy->expiry_ps = packet.expiry_ps;
    copy->duration_ps = packet.duration_ps;
    copy->original = &packet;
    ++packet.copies;
    relay_to(node.outlets[member], *copy);
  }
  if (--packet.copies == 0) {
    finish(packet);
  }
}

// A CA takes packets as fast as they come.
void Engine::deliver(Packet& packet, Delivery& delivery) {
  Outlet& in = *packet.at;
  Port& end = in.in_switch ? in.node->ports[0] : *in.port;
  const bool addressed = end.owns(packet.dlid);
  if (in.in_switch) [[unlikely]] {
    end.counters.count_received(packet.traffic());
  } else if (packet.marks != 0 && addressed) [[unlikely]] {
    packet.is_notification() ? take_notification(in, packet) : notify(in, packet);
  }
  if (packet.cargo) {
    packet.cargo->headers.vl = packet.vl;
    packet.cargo->headers.marks = packet.marks;
    cargo_bytes -= packet.weight();
    delivery = {std::move(packet.cargo), in.port};
    runner = nullptr;
  } else if (!addressed) [[unlikely]] {
    return discard(packet, *in.port, DropReason::kWrongLid);
  }
  finish(packet, true);
}

}  // namespace softib::fabric::timed
