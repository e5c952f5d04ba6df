// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/switch/mailroom.hpp"

#include <optional>
#include <utility>

#include "agent/agents.hpp"
#include "agent/transactions.hpp"
#include "fabric/journal/drop.hpp"
#include "fabric/switch/forward.hpp"
#include "fabric/switch/mad_packet.hpp"

namespace softib::fabric {
namespace {

using agent::RouteStep;

constinit LockClass mailroom_class{"softib_mailroom", {}};

Port& end_port_of(Port& port) { return static_cast<Port&>(port.node->end_port(port.number)); }

// Only a switch may pass an SMP from a port to another.
bool leaves_by_port(const Port& in, RouteStep step) {
  const Node& node = *in.node;
  return step.kind == RouteStep::Kind::kByPort && step.target != 0 &&
         (node.is_switch() ? step.target <= node.port_count : step.target == in.number);
}

// What an adapter's QP0 or QP1 would have against a burst.
std::optional<DropReason> refusal(const Port& end, const Burst& burst) {
  if (burst.dest_qp > 1 || is_multicast_lid(burst.dlid)) {
    return DropReason::kNoSuchQp;
  }
  if ((burst.dest_qp == 0) != (burst.vl == kManagementVl)) {
    return DropReason::kWrongService;
  }
  if (!is_mad(burst)) {
    return DropReason::kBadMad;
  }
  if (burst.dest_qp == 0) {
    return {};
  }
  if (end.state.get() < PortState::kArmed) {
    return DropReason::kNotListening;
  }
  if (end.find_p_key([&](std::uint16_t key) { return p_keys_match(key, burst.p_key); }) == 0) {
    return DropReason::kPKeyViolation;
  }
  return burst.q_key == kGsiQKey ? std::nullopt : std::optional(DropReason::kQKeyViolation);
}

}  // namespace

Parcel::Parcel(Mailroom& mailroom, const Burst& burst)
    : mailroom_(mailroom), extent_(Extent::at(&mad_, sizeof(mad_))) {
  burst.payload.copy_to(&mad_);
}

void Parcel::arrive(Port& port, const Burst& burst) {
  port_ = &port;
  packet_ = burst;
  packet_.payload = Payload(extent_);
}

Port* Parcel::pass_through(Port& in) {
  if (!in.node->is_switch() || !mad_.is_directed()) {
    return nullptr;
  }
  const std::uint8_t pointer = mad_.hop_pointer;
  const RouteStep next = agent::route_step(mad_, true, in.number, false);
  if (leaves_by_port(in, next)) {
    return &in.node->port(static_cast<std::uint8_t>(next.target));
  }
  mad_.hop_pointer = pointer;
  return nullptr;
}

// Sending the MAD on may bring it to another node's agent, and then it takes another step.
bool Parcel::step(Runner& runner) {
  Node& node = *port_->node;
  if (mad_.is_smp() != (packet_.dest_qp == 0)) {
    move({}, runner);
  } else if (mad_.is_smp()) {
    take_smp(runner);
  } else {
    take_gmp(runner);
  }
  const bool goes_on = port_ != nullptr;
  if (!goes_on) {
    mailroom_.destroy(*this);
  }
  node.pins.unpin();
  return goes_on;
}

void Parcel::hand_off() { mailroom_.keep_for_worker(*this); }

void Parcel::take_smp(Runner& runner) {
  if (mad_.is_directed()) {
    const RouteStep next = agent::route_step(mad_, port_->node->is_switch(), port_->number,
                                             packet_.dlid != kPermissiveLid);
    if (next.kind != RouteStep::Kind::kToSma) {
      return move(next, runner);
    }
  }
  if (!answer()) {
    port_ = nullptr;
  } else if (mad_.is_directed()) {
    move(agent::reply_step(mad_, packet_.slid), runner);
  } else if (packet_.slid == kPermissiveLid) {
    move({RouteStep::Kind::kByPort, port_->number}, runner);
  } else {
    move({RouteStep::Kind::kByLid, packet_.slid}, runner);
  }
}

void Parcel::take_gmp(Runner& runner) {
  agent::Transactions* transactions = port_->node->transactions();
  if (mad_.is_response() && transactions != nullptr) {
    transactions->take_reply(mad_);
  }
  const bool answered = answer();
  Port& from = end_port_of(*std::exchange(port_, nullptr));
  if (!answered || packet_.slid >= kFirstMulticastLid) {
    return;
  }
  const ReadSection section;
  Burst reply = mad_burst(from, {packet_.slid, packet_.p_key, packet_.sl}, mad_, extent_);
  reply.slid = packet_.dlid;
  reply.dest_qp = packet_.src_qp;
  reply.has_grh = packet_.has_grh;
  reply.grh = packet_.grh;
  std::swap(reply.grh.sgid, reply.grh.dgid);
  send_from(from, reply, runner, this);
}

// Replaces the MAD with its reply, if it gets one.
[[gnu::noinline]] bool Parcel::answer() {
  const Mad request = mad_;
  Node& node = *port_->node;
  agent::Call call{node, request, mad_, port_->number, packet_.slid, false};
  const Guard guard(node.common->mutex);
  return agent::serve(agent::agent_for(node, request), call);
}

// Sends an SMP on, or drops it.
void Parcel::move(RouteStep step, Runner& runner) {
  Port& in = *std::exchange(port_, nullptr);
  Node& node = *in.node;
  const bool by_lid = step.kind == RouteStep::Kind::kByLid && step.target < kFirstMulticastLid;
  const ReadSection section;
  if (!by_lid && !leaves_by_port(in, step)) {
    return drop(in, packet_,
                mad_.is_directed() ? DropReason::kBadDirectedRoute : DropReason::kBadMad);
  }
  Port& from = by_lid ? end_port_of(in) : node.port(static_cast<std::uint8_t>(step.target));
  Burst burst = mad_burst(from, {by_lid ? step.target : kPermissiveLid, kDefaultPKey, packet_.sl},
                          mad_, extent_);
  if (by_lid && from.owns(packet_.dlid)) {
    burst.slid = packet_.dlid;
  }
  send_from(from, burst, runner, this);
}

Mailroom::Mailroom() : lock_(mailroom_class) {}

[[gnu::noinline]] void Mailroom::receive(Port& in, const Burst& burst, Runner& runner,
                                         Parcel* carrier) {
  Port& end = end_port_of(in);
  if (const std::optional<DropReason> reason = refusal(end, burst)) {
    return drop(end, burst, *reason);
  }
  if (!in.node->pins.try_pin()) {
    return;
  }
  Parcel* parcel = carrier != nullptr ? carrier : make_parcel(burst);
  if (parcel == nullptr) {
    drop(in, burst, DropReason::kAgentBusy);
    return in.node->pins.unpin();
  }
  parcel->arrive(in, burst);
  if (carrier == nullptr) {
    runner.add(*parcel);
  }
}

Parcel* Mailroom::make_parcel(const Burst& burst) {
  Box<Parcel> parcel;
  if (parcels_.fetch_add(1, std::memory_order_relaxed) < kMaxParcels) {
    parcel = make_box<Parcel>(Alloc::kNoWait, *this, burst);
  }
  if (!parcel) {
    parcels_.fetch_sub(1, std::memory_order_relaxed);
  }
  return parcel.release();
}

void Mailroom::destroy(Parcel& parcel) {
  Destroy()(&parcel);
  parcels_.fetch_sub(1, std::memory_order_relaxed);
}

void Mailroom::keep_for_worker(Parcel& parcel) {
  const Guard guard(lock_);
  waiting_.push_back(parcel);
  work_.queue();
}

void Mailroom::forget_leaving_nodes() {
  const Guard guard(lock_);
  for (Runnable* next = waiting_.front(); next != nullptr;) {
    auto& parcel = *static_cast<Parcel*>(std::exchange(next, waiting_.next(*next)));
    if (Node& node = parcel.node(); node.stage == Node::Stage::kLeaving) {
      parcel.unlink();
      destroy(parcel);
      node.pins.unpin();
    }
  }
}

void Mailroom::on_work() {
  Runner runner;
  {
    const Guard guard(lock_);
    while (Runnable* parcel = waiting_.pop_front()) {
      runner.add(*parcel);
    }
  }
  runner.run();
}

}  // namespace softib::fabric
