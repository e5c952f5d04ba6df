// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Congestion control, IBA A10: a switch marks a packet, its receiver answers with a CNP, and its
// source slows down.
#include "fabric/switch/mad_packet.hpp"
#include "fabric/time/engine.hpp"

namespace softib::fabric::timed {
namespace {

constexpr std::uint32_t kNotificationBytes = 16;
constexpr std::uint32_t kLongestPacketBlocks = SOFTIB_MAX_PACKET_BYTES / kBlockBytes;
// A lane that has had credits for so many packets in a row is a root of congestion, and no victim.
constexpr std::uint8_t kRootPackets = 3;
// CNPs don't pile up without end where their way back is blocked.
constexpr std::uint32_t kMostUnderWay = 1U << 16;

// Marks are spread evenly over each source's packets. One count for the port would fall in step
// with the inputs' turns, and chance would take long to even out.
bool is_due_for_mark(Source* source, std::uint16_t marking_rate, Dice& dice) {
  if (source == nullptr) {
    return dice.roll() % (marking_rate + 1U) == 0;
  }
  const bool due = source->unmarked >= marking_rate;
  source->unmarked = due ? 0 : source->unmarked + 1;
  return due;
}

void count_mark(Port& port, agent::Detail total, agent::Detail row, std::uint8_t sl) {
  port.counters.details.add(total, 1);
  port.counters.details.add(row + sl, 1);
}

}  // namespace

// Flows that fit a link together still meet there, so two packets in the queue are no congestion.
// Each step down from the most eager threshold adds a sixteenth of a buffer. Congestion lasts until
// the queue is empty: marking only at its peaks would spare the flows that wait longest, the
// fastest.
[[gnu::noinline]] void Engine::mark(Outlet& outlet, Packet& packet) {
  const agent::MarkingRule& rule = outlet.rest->marking;
  Lane& lane = outlet.lane(packet.vl);
  lane.sent_unblocked += lane.sent_unblocked < kRootPackets ? 1 : 0;
  const std::uint32_t threshold_blocks =
      2 * kLongestPacketBlocks + (15U - rule.threshold) * timing_.credits / 16;
  lane.congested = lane.queued_blocks > (lane.congested ? 0 : threshold_blocks);
  if (!lane.congested || (lane.sent_unblocked < kRootPackets && !rule.victim)) {
    return;
  }
  const std::uint64_t ticks = outlet.free_ps / kCounterTickPs - now_ps / kCounterTickPs;
  agent::DetailCounters& counters = outlet.port->counters.details;
  counters.add(agent::Detail::kXmitTimeCongested, ticks);
  counters.add(agent::Detail::kTimeCongestedVl + packet.vl, ticks);
  if (packet.blocks() >= rule.packet_size && !packet.is_notification() &&
      is_due_for_mark(packet.source, rule.marking_rate, dice)) {
    packet.marks |= Burst::kFecn;
    outlet.node->congestion_at(0).log.note_mark(
        outlet.port->number,
        {Be16::of(packet.slid), Be16::of(packet.dlid), Nibbles::of(packet.sl, 0), {}, {}},
        now_ps / kNanosecondPs);
  }
}

[[gnu::noinline]] void Engine::notify(Outlet& in, const Packet& marked) {
  count_mark(*in.port, agent::Detail::kRcvFecn, agent::Detail::kRcvFecnSl, marked.sl);
  Packet* answer =
      marked.source != nullptr && marked.source->packets < kMostUnderWay ? pool.make() : nullptr;
  if (answer == nullptr) {
    return;
  }
  Burst burst;
  burst.service = Service::kCnp;
  burst.marks = Burst::kBecn;
  burst.sl = marked.sl;
  burst.dlid = marked.slid;
  burst.slid = marked.dlid;
  burst.p_key = own_p_key(*in.port, marked.p_key);
  burst.payload = Payload(nullptr, kNotificationBytes);
  answer->describe(burst);
  answer->at = &in;
  answer->source = marked.source;
  ++marked.source->packets;
  launch(*answer);
}

[[gnu::noinline]] void Engine::take_notification(Outlet& in, const Packet& packet) {
  count_mark(*in.port, agent::Detail::kRcvBecn, agent::Detail::kRcvBecnSl, packet.sl);
  agent::Congestion& settings = in.node->congestion_at(in.port->number);
  if (throttle_for(in, packet).raise(settings, packet.sl, now_ps)) {
    const Source& source = *packet.source;
    settings.log.note_threshold({Be24::of(source.qpn),
                                 Nibbles::of(packet.sl, static_cast<unsigned>(source.service)),
                                 Be24::of(source.peer_qpn),
                                 0,
                                 Be16::of(packet.dlid),
                                 Be16::of(packet.slid),
                                 {}},
                                now_ps / kNanosecondPs);
  }
}

// The source's own, unless all on an SL are to share one.
Throttle& Engine::throttle_for(Outlet& outlet, const Packet& packet) {
  auto& shared = outlet.rest->throttles;
  const bool by_level = outlet.node->congestion_at(outlet.port->number).by_level.get();
  if (by_level && !shared) {
    shared = make_box<std::array<Throttle, agent::kLevels>>(Alloc::kNoWait);
  }
  return by_level && shared ? (*shared)[packet.sl] : packet.source->throttle;
}

// A table's entry is a gap after each packet: the packet's time, shifted right and multiplied.
[[gnu::noinline]] std::uint64_t Engine::throttled_until(Outlet& outlet, const Packet& packet) {
  const agent::Congestion& settings = outlet.node->congestion_at(outlet.port->number);
  Throttle& throttle = throttle_for(outlet, packet);
  const std::uint16_t entry = settings.table[throttle.index(settings, packet.sl, now_ps)].get();
  const std::uint64_t duration_ps = packet.duration_ps;
  const std::uint64_t gap_ps = (duration_ps >> (entry >> 14)) * (entry & 0x3fff);
  return throttle.free_ps =
             gap_ps != 0 ? std::max(throttle.free_ps, now_ps) + duration_ps + gap_ps : 0;
}

}  // namespace softib::fabric::timed
