// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/traffic.hpp"

#include <algorithm>

namespace softib::fabric::timed {
namespace {

// Rates are measured once the buffers have filled, after this part of the time.
constexpr std::uint64_t kWarmUpDivisor = 10;
// Flows that started together would meet at each switch, as real ones don't.
constexpr std::uint64_t kStartSpreadPs = 256 * kNanosecondPs;
// As far above those of adapters as a QP number can be.
constexpr std::uint32_t kFirstFlowQpn = kMulticastQpn - SOFTIB_MAX_FLOWS;

}  // namespace

Packet* Flow::next(Engine& engine) {
  if (sent == allowance || traffic->has_ended()) {
    return nullptr;
  }
  Packet* packet = engine.pool.make();
  if (packet == nullptr) {
    engine.schedule(*this, engine.now_ps + kMicrosecondPs);
    return nullptr;
  }
  Burst burst;
  burst.service = Service::kUc;
  burst.sl = sl;
  burst.dlid = dlid;
  burst.slid = slid;
  burst.p_key = p_key;
  burst.payload = Payload(nullptr, payload_bytes);
  packet->describe(burst);
  packet->psn = static_cast<std::uint32_t>(sent++);
  packet->at = from;
  packet->source = this;
  ++packets;
  return packet;
}

void Flow::ended(Engine& engine, const Packet& packet, bool arrived) {
  if (traffic->has_ended()) {
    return;
  }
  if (packet.is_notification()) {
    notifications += arrived ? 1 : 0;
    return;
  }
  if (!arrived) {
    ++lost;
  } else {
    if (!arrivals.warm && traffic->is_warm(engine.now_ps)) {
      arrivals = {.warm = true};
    }
    const std::uint64_t latency_ps = elapsed(packet.sent_ps, engine.now_ps);
    ++arrivals.packets;
    arrivals.latency_sum_ns += (latency_ps + kNanosecondPs / 2) / kNanosecondPs;
    arrivals.longest_ps = std::max(arrivals.longest_ps, latency_ps);
  }
  // Pulling it at once could nest as deep as the ring of flows is long.
  if (follower != nullptr && follower->allowance++ == follower->sent && !follower->linked()) {
    engine.schedule(*follower, engine.now_ps);
  }
}

Error Traffic::aim(std::uint32_t index, const softib_flow& wanted, Port& from, Port& to,
                   softib_error* error) {
  if (wanted.sl >= agent::kLevels) {
    return invalid(error, "a service level is at most 15, not ", wanted.sl);
  }
  if (&from == &to) {
    return invalid(error, "a flow can't lead from ", from, " to itself");
  }
  const std::uint16_t p_key = from.find_p_key([&](std::uint16_t own) {
    return to.find_p_key([&](std::uint16_t other) { return p_keys_match(own, other); }) != 0;
  });
  if (p_key == 0) {
    return invalid(error, from, " and ", to,
                   " share no partition in which either is a full member");
  }
  const std::uint32_t mtu = mtu_bytes(std::min(from.neighbor_mtu.get(), to.neighbor_mtu.get()));
  if (params_.payload_bytes > mtu) {
    return invalid(error, "the MTU between ", from, " and ", to, " is ", mtu, " bytes");
  }
  Flow& flow = flows_[index];
  flow.traffic = this;
  flow.from = &outlet_of(from);
  flow.to = &outlet_of(to);
  flow.qpn = flow.peer_qpn = kFirstFlowQpn + index;
  flow.most_mbps = params_.most_mbps;
  flow.slid = from.lid.get();
  flow.dlid = to.lid.get();
  flow.p_key = p_key;
  flow.payload_bytes =
      static_cast<std::uint16_t>(params_.payload_bytes != 0 ? params_.payload_bytes : mtu);
  flow.sl = wanted.sl;
  if (wanted.ahead_bytes != 0) {
    if (wanted.follows >= flows_.size() || flows_[wanted.follows].follower != nullptr) {
      return invalid(error, "flow ", index, " can't follow flow ", wanted.follows,
                     ", which is missing or followed already");
    }
    flows_[wanted.follows].follower = &flow;
    flow.allowance = (wanted.ahead_bytes - 1) / flow.payload_bytes + 1;
  }
  return Error::kNone;
}

void Traffic::start(Engine& engine) {
  const std::uint64_t duration_ps = params_.duration_ns * kNanosecondPs;
  start_ps_ = engine.now_ps;
  warm_ps_ = start_ps_ + duration_ps / kWarmUpDivisor;
  engine.runs.push_back(*this);
  engine.schedule(*this, start_ps_ + duration_ps);
  Dice dice{params_.seed};
  for (Flow& flow : flows_) {
    engine.schedule(flow, start_ps_ + dice.roll() % kStartSpreadPs);
  }
}

// What is still on its way is taken out, so that not even a deadlock outlasts it.
void Traffic::end(Engine& engine) {
  engine.inspect();
  ended_ = true;
  lost_host_ = lacks_host();
  end_ps_ = engine.now_ps;
  engine.withdraw([this](const Packet& packet) {
    return !packet.cargo && packet.source >= flows_.begin() && packet.source < flows_.end();
  });
  for (Flow& flow : flows_) {
    flow.cancel();
  }
  cancel();
  Listed<Run>::unlink();
}

void Traffic::deadlocked(RingHop first, std::uint64_t since_ps) {
  if (ring_length_ != 0) {
    return;
  }
  deadlock_ps_ = since_ps;
  first.for_each_in_ring([this](RingHop hop) {
    if (const Port& port = *hop.outlet->port; ring_length_++ < ring_.size()) {
      ring_[ring_length_ - 1] = {port.node->guid, port.number, hop.vl};
    }
  });
}

bool Traffic::lacks_host() const {
  return std::ranges::any_of(flows_,
                             [](const Flow& flow) { return flow.from->gone || flow.to->gone; });
}

void Traffic::query(std::uint64_t now_ps, softib_traffic_state& state) const {
  const std::uint64_t until_ps = ended_ ? end_ps_ : now_ps;
  state = {
      .elapsed_ns = elapsed(start_ps_, until_ps) / kNanosecondPs,
      .measured_ns = elapsed(is_warm(until_ps) ? warm_ps_ : start_ps_, until_ps) / kNanosecondPs,
      .deadlock_ns = elapsed(start_ps_, deadlock_ps_) / kNanosecondPs,
      .ring_length = ring_length_,
      .ended = ended_,
      .lost_host = lost_host_};
}

bool Traffic::query_flow(std::uint64_t now_ps, std::uint32_t index,
                         softib_flow_result& result) const {
  if (index < flows_.size()) {
    const Flow& flow = flows_[index];
    const Arrivals seen =
        flow.arrivals.warm == is_warm(ended_ ? end_ps_ : now_ps) ? flow.arrivals : Arrivals{};
    result = {.bytes = seen.packets * flow.payload_bytes,
              .latency_ns = seen.latency_sum_ns / std::max<std::uint64_t>(seen.packets, 1),
              .longest_ns = (seen.longest_ps + kNanosecondPs / 2) / kNanosecondPs,
              .lost = flow.lost,
              .notifications = flow.notifications};
  }
  return index < flows_.size();
}

bool Traffic::query_ring(std::uint32_t index, softib_ring_hop& hop) const {
  const bool kept = index < ring_length_ && index < ring_.size();
  hop = kept ? ring_[index] : softib_ring_hop{};
  return kept;
}

}  // namespace softib::fabric::timed
