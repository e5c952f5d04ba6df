// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/switch/forward.hpp"

#include <array>
#include <bit>

#include "base/flatten.hpp"
#include "fabric/journal/drop.hpp"
#include "fabric/link/link.hpp"
#include "fabric/switch/checks.hpp"
#include "fabric/switch/mad_packet.hpp"
#include "fabric/switch/mailroom.hpp"
#include "fabric/time/backlog.hpp"

namespace softib::fabric {
namespace {

using agent::SwitchState;

[[gnu::cold]] bool is_parting_reply(Port& out, const Burst& burst) {
  const std::uint64_t awaited = out.parting_reply.get();
  if (awaited == 0 || response_id(burst) != awaited) {
    return false;
  }
  out.parting_reply.set(0);
  return true;
}

// The link layer's checks of what is about to leave, which also choose its lane.
[[gnu::always_inline]] inline bool may_leave(Port& out, std::uint8_t input, Burst& burst) {
  if (burst.vl != kManagementVl) {
    return data_may_leave(out, input, burst);
  }
  if (exceeds_mtu(out, burst)) [[unlikely]] {
    return refuse_at(out, burst, DropReason::kTooLong);
  }
  return out.state.get() != PortState::kDown || is_parting_reply(out, burst) ||
         refuse_at(out, burst, DropReason::kNotActive);
}

[[gnu::always_inline]] inline bool may_enter(Port& in, const Burst& burst) {
  return burst.vl == kManagementVl || data_may_enter(in, burst);
}

agent::Traffic traffic_of(const Burst& burst) {
  return {burst.packets, burst.wire_bytes() / 4, burst.sl, burst.vl, is_multicast_lid(burst.dlid)};
}

// Each hop sets the lane. The SL is read only here: loading it with the VL that a hop has just
// stored would stall.
agent::Traffic unicast_traffic_of(const Burst& burst) {
  return {burst.packets, burst.wire_bytes() / 4, burst.sl, 0, false};
}

[[gnu::noinline]] void count_sent(Port& port, const Burst& burst) {
  port.counters.count_sent(traffic_of(burst));
}

[[gnu::noinline]] void count_received(Port& port, const Burst& burst) {
  port.counters.count_received(traffic_of(burst));
}

// Takes a packet, or a run that the link has cleared, over it. Counts at each end. True if it is
// now at the far one.
[[gnu::noinline]] bool cross(Port& out, Link& link, const Burst& packet, std::uint8_t hops,
                             Runner& runner) {
  const Fate fate = link.is_plain() ? Fate::kAcross : link.carry(out, packet, hops, runner);
  if (fate == Fate::kNoRoom) {
    return refuse_at(out, packet, DropReason::kCableFull);
  }
  if (fate == Fate::kAcross) {
    out.sent.add(traffic_of(packet), out.counters, link.far_end(out)->counters);
    return true;
  }
  count_sent(out, packet);
  if (fate != Fate::kHeldBack) {
    drop(*link.far_end(out), packet, fate == Fate::kLost ? DropReason::kLost : DropReason::kBadCrc);
  }
  return false;
}

// Where a unicast burst is about to leave a node.
struct Hop {
  Port* out;
  std::uint8_t input;  // The port that it came into a switch by, else 0.
  std::uint8_t count;  // Cables crossed so far.
};

// One burst's journey, in a loop however long it is.
class Walk {
 public:
  Walk(Runner& runner, Parcel* carrier) : runner_(runner), carrier_(carrier) {}

  // Has the way noted, if it turns out to be one that can be taken again.
  void note_in(Way& way, std::uint64_t edition) {
    way.begin();
    way_ = &way;
    edition_ = edition;
  }

  void retrace(const Way& way, Burst& burst) {
    agent::Traffic traffic = unicast_traffic_of(burst);
    Port* in = nullptr;
    for (const auto& [out, vl] : way.cables()) {
      in = out->peer;
      traffic.vl = vl;
      out->sent.add(traffic, out->counters, in->counters);
    }
    burst.vl = traffic.vl;
    deliver(*in, burst);
  }

  void start(Port& port, Burst& burst) {
    if (port.number == 0) {
      count_sent(port, burst);
      go_on(port, burst, 0);
    } else if (is_multicast_lid(burst.dlid)) [[unlikely]] {
      start_multicast(port, burst);
    } else if (!port.owns(burst.dlid)) [[likely]] {
      unicast({&port, 0, 0}, burst);
    } else if (burst.vl == kManagementVl || port.state.get() == PortState::kActive) {
      deliver(port, burst);
    } else {
      drop(port, burst, DropReason::kNotActive);
    }
  }

  // From a port that has let the burst in.
  [[gnu::noinline]] void go_on(Port& in, Burst& burst, std::uint8_t hops) {
    if (in.node->is_switch() && is_multicast_lid(burst.dlid)) {
      flood(in, burst, hops);
    } else if (Port* out = relay(in, burst)) {
      unicast({out, in.number, hops}, burst);
    }
  }

  // The end port checks the DLID. It is the port of arrival, but on a switch.
  void accept(Port& in, const agent::ManagedPort& end, const Burst& burst) {
    const bool addressed =
        burst.vl == kManagementVl ? burst.dlid == kPermissiveLid : is_multicast_lid(burst.dlid);
    if (end.owns(burst.dlid) || addressed) [[likely]] {
      if (way_ != nullptr && !in.node->is_switch()) {
        way_->end(burst, edition_);
      }
      deliver(in, burst);
    } else {
      drop(in, burst, DropReason::kWrongLid);
    }
  }

 private:
  void unicast(Hop hop, Burst& burst) {
    if (!travel(hop, burst, false)) [[unlikely]] {
      way_ = nullptr;
      travel_in_parts(hop, burst);
    }
  }

  // False, with the hop where it stopped, if the packets may fare differently from there on. The
  // caller may vouch that they fare alike on the first hop.
  bool travel(Hop& hop, Burst& burst, bool alike) {
    agent::Traffic traffic = unicast_traffic_of(burst);
    for (;; alike = false) {
      Port& out = *hop.out;
      Link* link = out.link.get();
      if (link == nullptr) [[unlikely]] {
        drop(out, burst, DropReason::kNotActive);
        return true;
      }
      const bool plain = link->is_plain();
      if (burst.packets > 1 && (!plain || exceeds_mtu(out, burst)) && !alike) {
        return false;
      }
      if (++hop.count > kMaxHops) [[unlikely]] {
        drop(out.node->port(hop.input), burst, DropReason::kLooping);
        return true;
      }
      if (!may_leave(out, hop.input, burst)) {
        return true;
      }
      if (plain) [[likely]] {
        traffic.vl = burst.vl;
        out.sent.add(traffic, out.counters, out.peer->counters);
      } else if (!cross(out, *link, burst, hop.count, runner_)) {
        return true;
      }
      if (way_ != nullptr &&
          !(plain && way_->add({&out, burst.vl}, mtu_bytes(out.neighbor_mtu.get())))) {
        way_ = nullptr;
      }
      Port& in = *out.peer;
      hop.out = may_enter(in, burst) ? relay(in, burst) : nullptr;
      hop.input = in.number;
      if (hop.out == nullptr) {
        return true;
      }
    }
  }

  // Splits a burst at each packet that a cable treats differently. A part may be split again
  // further on, so the work list holds what is left at each such cable. Once it is full, parts are
  // packets.
  [[gnu::noinline]] void travel_in_parts(const Hop& from, const Burst& burst) {
    struct Rest {
      Hop hop;
      std::uint32_t end;
    };
    std::array<Rest, 8> rests{{{from, burst.packets}}};
    std::size_t count = 1;
    for (std::uint32_t next = 0; next < burst.packets;) {
      while (rests[count - 1].end == next) {
        --count;
      }
      auto [hop, end] = rests[count - 1];
      Link* link = hop.out->link.get();
      const bool singly = count == rests.size() || link == nullptr || exceeds_mtu(*hop.out, burst);
      Burst part = burst.slice(next, singly ? 1 : link->clear_run(*hop.out, end - next));
      if (travel(hop, part, true)) {
        next += part.packets;
      } else {
        rests[count++] = {hop, next + part.packets};
      }
    }
  }

  // The port that a unicast burst leaves the node by, or null if its way ends here.
  [[gnu::always_inline]] Port* relay(Port& in, const Burst& burst) {
    Node& node = *in.node;
    if (!node.is_switch() || burst.dlid == kPermissiveLid) {
      Port* onward = carrier_ != nullptr ? carrier_->pass_through(in) : nullptr;
      if (onward == nullptr) [[likely]] {
        accept(in, in, burst);
      }
      return onward;
    }
    Port* out = look_up(node, burst.dlid);
    if (const rules::Refusal refusal = rules::relay(in, out)) [[unlikely]] {
      drop(in, burst, *refusal);
    } else if (out->number == 0) [[unlikely]] {
      count_received(*out, burst);
      accept(in, *out, burst);
    } else {
      return out;
    }
    return nullptr;
  }

  void deliver(Port& in, const Burst& burst) {
    Node& node = *in.node;
    CaClient* client = node.client.get();
    if (client != nullptr && (burst.dest_qp != 1 || !is_reply_to_agent(node, burst))) [[likely]] {
      client->receive(in.number, burst, runner_);
    } else {
      node.take_mad(in, burst, runner_, carrier_);
    }
  }

  [[gnu::noinline]] void start_multicast(Port& port, const Burst& burst) {
    if (burst.vl == kManagementVl) {
      return drop(port, burst, DropReason::kWrongLid);
    }
    for (std::uint32_t i = 0; i < burst.packets; ++i) {
      Burst packet = burst.slice(i, 1);
      if (port.state.get() == PortState::kActive) {
        deliver(port, packet);
      }
      if (Port* in = copy_across(port, 0, packet, 1)) {
        go_on(*in, packet, 1);
      }
    }
  }

  // The port that has let the copy in, or null.
  Port* copy_across(Port& out, std::uint8_t input, Burst& packet, std::uint8_t hops) {
    Link* link = out.link.get();
    const bool across =
        link != nullptr ? may_leave(out, input, packet) && cross(out, *link, packet, hops, runner_)
                        : refuse_at(out, packet, DropReason::kNotActive);
    return across && may_enter(*link->far_end(out), packet) ? link->far_end(out) : nullptr;
  }

  // Walks the tree depth first. The work list is the port by which each switch on the way was
  // entered, whose peer is where its parent left off; a link that was up in this read section stays
  // in place for it. A tree uses no port twice, so the copies
  // share a budget of the fabric's ports.
  [[gnu::noinline]] void flood(Port& root, Burst& packet, std::uint8_t hops) {
    std::array<std::uint8_t, kMaxHops + 1> inputs{};
    std::size_t budget = root.node->shared().port_total.get();
    Node* node = root.node;
    std::uint8_t depth = hops;
    inputs[depth] = root.number;
    if (packet.vl == kManagementVl || next_member(*node, packet.dlid, root.number, 1) == 0) {
      return drop(root, packet, DropReason::kNoGroup);
    }
    for (unsigned from = 1;;) {
      Port& in = node->ports[inputs[depth]];
      const unsigned number = next_member(*node, packet.dlid, in.number, from);
      if (number == 0) {
        if (depth-- == hops) {
          return;
        }
        const Port& parent = *peer_of(in);
        node = parent.node;
        from = parent.number + 1U;
        continue;
      }
      if (budget-- == 0 || depth == kMaxHops) {
        return drop(in, packet, DropReason::kLooping);
      }
      from = number + 1;
      Port* next = copy_across(node->ports[number], in.number, packet, depth + 1);
      if (next != nullptr && next->node->is_switch()) {
        node = next->node;
        inputs[++depth] = next->number;
        from = 1;
      } else if (next != nullptr) {
        deliver(*next, packet);
      }
    }
  }

  Runner& runner_;
  Parcel* carrier_;
  Way* way_ = nullptr;
  std::uint64_t edition_ = 0;
};

// Links are lossless: before anything is sent or counted, each cable on the route that holds
// packets back says how many it has room for.
[[gnu::noinline]] std::uint32_t admitted_packets(Port* out, std::uint8_t input, const Burst& burst,
                                                 Sender& sender) {
  std::uint32_t packets = burst.packets;
  if (burst.vl == kManagementVl || burst.dlid >= kFirstMulticastLid) {
    return packets;
  }
  for (unsigned hops = 0; hops < kMaxHops && packets != 0; ++hops) {
    Link* link = out != nullptr ? out->link.get() : nullptr;
    if (link == nullptr || out->state.get() != PortState::kActive) {
      break;
    }
    if (!link->is_plain()) {
      packets = link->admit(*out, out->vl_for(input, burst.sl), packets, sender);
    }
    const Port* in = link->far_end(*out);
    if (in == nullptr || !in->node->is_switch()) {
      break;
    }
    input = in->number;
    out = look_up(*in->node, burst.dlid);
  }
  const std::uint32_t turn = sender.turn_packets.get();
  sender.turn_packets.set(turn - std::min(turn, packets));
  return packets;
}

// SMPs take no time, and neither does what never leaves its port.
timed::Timeline* timeline_for(const Port& port, const Burst& burst) {
  return burst.vl != kManagementVl && !port.owns(burst.dlid) ? port.node->shared().timeline
                                                             : nullptr;
}

[[gnu::noinline]] std::uint32_t transmit_in_time(timed::Timeline& timeline, Port& port,
                                                 const Burst& burst, Sender& sender,
                                                 Runner& runner) {
  const std::uint32_t taken = timed::Backlog::transmit(timeline, port, burst, sender);
  if (is_multicast_lid(burst.dlid) && rules::sends_data(port)) {
    for (std::uint32_t i = 0; i < taken; ++i) {
      end_way(port, burst.slice(i, 1), runner);
    }
  }
  return taken;
}

[[gnu::noinline]] SOFTIB_FLATTEN std::uint32_t transmit_anew(Port& port, Burst& burst,
                                                             Sender& sender, Runner& runner) {
  const Shared& shared = port.node->shared();
  Walk walk(runner, nullptr);
  if (shared.holds_packets_back() && !port.owns(burst.dlid)) [[unlikely]] {
    if (timed::Timeline* timeline = timeline_for(port, burst)) {
      return transmit_in_time(*timeline, port, burst, sender, runner);
    }
    const std::uint32_t admitted = admitted_packets(&port, 0, burst, sender);
    if (admitted == 0) {
      return 0;
    }
    burst = burst.slice(0, admitted);
  } else if (const std::uint64_t edition = shared.mutex.edition();
             !EditionMutex::is_held_in(edition) && burst.vl != kManagementVl &&
             burst.dlid < kFirstMulticastLid) {
    walk.note_in(sender.way, edition);
  }
  const std::uint32_t taken = burst.packets;
  walk.start(port, burst);
  return taken;
}

}  // namespace

unsigned next_member(const Node& node, std::uint16_t mlid, std::uint8_t input, unsigned from) {
  const SwitchState& state = node.switching;
  const unsigned index = mlid - kFirstMulticastLid;
  if (index >= node.common->mft_size) {
    const std::uint8_t primary = state.multicast_primary_port.get();
    const unsigned port = input != primary ? primary : state.multicast_not_primary_port.get();
    return port >= from && port <= node.port_count && port != input ? port : 0;
  }
  if (const std::uint16_t top = state.mft_top.get(); top != 0 && mlid > top) {
    return 0;
  }
  while (from <= node.port_count) {
    const unsigned within = from % SwitchState::kPortsPerMask;
    const unsigned mask =
        state.mft.get(index * node.masks_per_mlid() + from / SwitchState::kPortsPerMask) >> within;
    if (mask == 0) {
      from += SwitchState::kPortsPerMask - within;
    } else if (from += std::countr_zero(mask); from != input) {
      return from;
    } else {
      ++from;
    }
  }
  return 0;
}

void send_from(Port& port, Burst& burst, Runner& runner, Parcel* carrier) {
  if (timed::Timeline* timeline = timeline_for(port, burst)) [[unlikely]] {
    if (port.number == 0) {
      count_sent(port, burst);
    }
    return timeline->send(port, burst);
  }
  Walk(runner, carrier).start(port, burst);
}

[[gnu::noinline]] void end_way(Port& in, const Burst& packet, Runner& runner) {
  Walk(runner, nullptr).accept(in, in.node->end_port(in.number), packet);
}

std::uint32_t transmit(Port& port, Burst& burst, Sender& sender, Runner& runner) {
  if (burst.vl == kManagementVl ||
      !sender.way.suits(port, burst, port.node->shared().mutex.edition())) [[unlikely]] {
    return transmit_anew(port, burst, sender, runner);
  }
  const std::uint32_t taken = burst.packets;
  Walk(runner, nullptr).retrace(sender.way, burst);
  return taken;
}

bool has_room_onward(Port& port, const Burst& packet, Sender& sender) {
  Node& node = *port.node;
  return !node.is_switch() ||
         admitted_packets(look_up(node, packet.dlid), port.number, packet, sender) != 0;
}

void discard_for_want_of_room(Port& port, const Burst& packet) {
  count_received(port, packet);
  Port* routed = look_up(*port.node, packet.dlid);
  Port& out = routed != nullptr ? *routed : port;
  Burst leaving = packet;
  leaving.vl = out.vl_for(port.number, packet.sl);
  drop(out, leaving, DropReason::kCableFull);
}

void arrive(Port& port, Burst& packet, std::uint8_t hops, Runner& runner) {
  count_received(port, packet);
  if (may_enter(port, packet)) {
    Walk(runner, nullptr).go_on(port, packet, hops);
  }
}

}  // namespace softib::fabric
