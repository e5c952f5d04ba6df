// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/mailroom.hpp"

#include <optional>
#include <utility>

#include "agent/agents.hpp"
#include "agent/transactions.hpp"
#include "fabric/drop.hpp"
#include "fabric/fabric.hpp"
#include "fabric/forward.hpp"

namespace softib::fabric {
namespace {

using agent::RouteStep;

constinit LockClass mailroom_class{"softib_mailroom", {}};

bool is_mad(const Burst& burst) {
  return burst.service == Service::kUd && burst.packets == 1 &&
         burst.payload.length() == sizeof(Mad);
}

Port& end_port_of(Port& port) { return static_cast<Port&>(port.node->end_port(port.number)); }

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

// The key that a port sends with in a partition: as a full member only if it is one.
std::uint16_t own_p_key(const Port& port, std::uint16_t p_key) {
  const auto full = static_cast<std::uint16_t>(p_key | kFullMember);
  const bool is_full = port.find_p_key([&](std::uint16_t key) { return key == full; }) != 0;
  return is_full ? full : full & ~kFullMember;
}

}  // namespace

Burst mad_burst(const Port& from, const agent::MadAddress& to, const Mad& mad,
                const Extent& extent) {
  Burst burst;
  burst.dlid = to.dlid;
  burst.slid = to.dlid == kPermissiveLid ? kPermissiveLid : from.lid.get();
  burst.sl = to.sl;
  burst.payload = Payload(extent);
  if (mad.is_smp()) {
    burst.vl = kManagementVl;
    burst.p_key = kDefaultPKey;
  } else {
    burst.p_key = own_p_key(from, to.p_key);
    burst.dest_qp = burst.src_qp = 1;
    burst.q_key = kGsiQKey;
  }
  return burst;
}

[[gnu::noinline]] std::uint64_t response_id(const Burst& burst) {
  if (!is_mad(burst)) {
    return 0;
  }
  Mad header;
  burst.payload.slice(0, Mad::kHeaderBytes).copy_to(&header);
  return header.is_response() ? header.transaction_id.get() : 0;
}

bool is_reply_to_agent(const Node& node, const Burst& burst) {
  return node.transactions() != nullptr && agent::Transactions::is_own_id(response_id(burst));
}

Parcel::Parcel(Mailroom& mailroom, const Burst& burst)
    : mailroom_(mailroom), extent_(Extent::at(&mad_, sizeof(mad_))) {
  burst.payload.copy_to(&mad_);
}

void Parcel::arrive(Port& port, const Burst& burst) {
  port_ = &port;
  packet_ = burst;
  packet_.payload = Payload(extent_);
}

// Sending the MAD on may bring it to another node's agent, and then it takes another step.
bool Parcel::step(Runner& runner) {
  if (mad_.is_smp() != (packet_.dest_qp == 0)) {
    move({}, runner);
  } else if (mad_.is_smp()) {
    take_smp(runner);
  } else {
    take_gmp(runner);
  }
  if (port_ != nullptr) {
    return true;
  }
  agent::Common& common = mailroom_.common_;
  mailroom_.destroy(*this);
  common.leave();
  return false;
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
  const Guard guard(node.fabric->mutex);
  return agent::serve(agent::agent_for(request), call);
}

// Sends an SMP on, or drops it.
void Parcel::move(RouteStep step, Runner& runner) {
  Port& in = *std::exchange(port_, nullptr);
  Node& node = *in.node;
  const bool by_lid = step.kind == RouteStep::Kind::kByLid && step.target < kFirstMulticastLid;
  // Only a switch may pass one from a port to another.
  const bool by_port =
      step.kind == RouteStep::Kind::kByPort && step.target != 0 &&
      (node.is_switch() ? step.target <= node.port_count : step.target == in.number);
  const ReadSection section;
  if (!by_lid && !by_port) {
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

Mailroom::Mailroom(agent::Common& common) : common_(common), lock_(mailroom_class) {}

Mailroom::~Mailroom() {
  work_.stop();
  while (Runnable* parcel = waiting_.pop_front()) {
    destroy(*static_cast<Parcel*>(parcel));
  }
}

[[gnu::noinline]] void Mailroom::receive(Port& in, const Burst& burst, Runner& runner,
                                         Parcel* carrier) {
  Port& end = end_port_of(in);
  if (const std::optional<DropReason> reason = refusal(end, burst)) {
    return drop(end, burst, *reason);
  }
  if (carrier != nullptr) {
    return carrier->arrive(in, burst);
  }
  Parcel* parcel = make_parcel(burst);
  if (parcel == nullptr) {
    return drop(in, burst, DropReason::kAgentBusy);
  }
  parcel->arrive(in, burst);
  runner.add(*parcel);
}

Parcel* Mailroom::make_parcel(const Burst& burst) {
  Box<Parcel> parcel;
  if (parcels_.fetch_add(1, std::memory_order_relaxed) < kMaxParcels) {
    parcel = make_box<Parcel>(Alloc::kNoWait, *this, burst);
  }
  if (parcel && common_.enter()) {
    return parcel.release();
  }
  parcels_.fetch_sub(1, std::memory_order_relaxed);
  return nullptr;
}

void Mailroom::destroy(Parcel& parcel) {
  Destroy()(&parcel);
  parcels_.fetch_sub(1, std::memory_order_relaxed);
}

void Mailroom::keep_for_worker(Parcel& parcel) {
  {
    const Guard guard(lock_);
    waiting_.push_back(parcel);
  }
  work_.queue();
  common_.leave();
}

void Mailroom::on_work() {
  if (!common_.enter()) {
    return;
  }
  Runner runner;
  {
    const Guard guard(lock_);
    while (Runnable* parcel = waiting_.pop_front()) {
      common_.pins.pin();
      runner.add(*parcel);
    }
  }
  runner.run();
  common_.leave();
}

}  // namespace softib::fabric
