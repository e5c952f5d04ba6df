// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's life and its turn on a runner.
#include "hca/qp.hpp"

#include "hca/cq.hpp"
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/srq.hpp"

namespace softib::hca {
namespace {

constinit LockClass qp_class{"softib_qp", {}};

constexpr std::uint32_t kCqCompletion = 1;
constexpr std::uint32_t kCqOverflow = 2;

// In the order in which they can have happened.
constexpr std::array kQpEvents{
    SOFTIB_EVENT_COMM_EST,   SOFTIB_EVENT_PATH_MIG_ERR,        SOFTIB_EVENT_PATH_MIG,
    SOFTIB_EVENT_SQ_DRAINED, SOFTIB_EVENT_QP_REQ_ERR,          SOFTIB_EVENT_QP_ACCESS_ERR,
    SOFTIB_EVENT_QP_FATAL,   SOFTIB_EVENT_QP_LAST_WQE_REACHED,
};

Service service_of(std::uint8_t type) {
  if (type == SOFTIB_QPT_RC) {
    return Service::kRc;
  }
  return type == SOFTIB_QPT_UC ? Service::kUc : Service::kUd;
}

void tell_of_cq(const softib_hw_ops& ops, const Cq& cq, std::uint32_t notices) {
  if ((notices & kCqCompletion) != 0) {
    ops.completion(cq.context());
  }
  if ((notices & kCqOverflow) != 0) {
    ops.cq_event(cq.context(), SOFTIB_EVENT_CQ_ERR);
  }
}

}  // namespace

void Consumer::tell(const softib_hw_ops& ops, std::uint32_t taken, const Srq* srq) const {
  const auto raised = [taken](softib_hw_event event) { return (taken >> event & 1) != 0; };
  tell_of_cq(ops, recv_cq, taken >> kRecvCqNotices);
  tell_of_cq(ops, send_cq, taken >> kSendCqNotices);
  if (taken % (1U << kSendCqNotices) == 0) {
    return;
  }
  if (raised(SOFTIB_EVENT_SRQ_LIMIT_REACHED)) {
    ops.srq_event(srq->context(), SOFTIB_EVENT_SRQ_LIMIT_REACHED);
  }
  for (const softib_hw_event event : kQpEvents) {
    if (raised(event)) {
      ops.qp_event(context, event);
    }
  }
}

Qp::Qp(Hca& hca, const softib_hw_qp_params& params, std::uint64_t serial)
    : Retirable{},
      Stepper(lock_, is_special(params.type) ? SOFTIB_OS_WORK_URGENT : SOFTIB_OS_WORK_DATA,
              SOFTIB_OS_WORK_BULK),
      hca_(hca),
      accessor_{serial, params.pdn, !params.user},
      type_(static_cast<softib_qp_type>(params.type)),
      service_(service_of(params.type)),
      home_port_(special() ? params.port : 1),
      lock_(qp_class),
      consumer_{*static_cast<Cq*>(params.send_cq), *static_cast<Cq*>(params.recv_cq),
                params.context},
      attr_(hca, home_port_),
      requester_(*this, params),
      responder_(*this, params, accessor_),
      watched_(responder_.ring(), work_) {
  port().count_qps(special() ? 0 : 1);
}

bool Qp::allocate(const softib_hw_qp_params& params) {
  if (hca_.strict() != nullptr && !special()) {
    strict_ = make_box<StrictQp>(Alloc::kCharged, *this, requester_.ring(), params);
    if (!strict_ || !strict_->sends.allocate()) {
      return false;
    }
  }
  return requester_.allocate() && responder_.allocate(params) &&
         gather_.allocate(params.max_send_sge);
}

void Qp::shut_down() {
  reset();
  {
    // A CQ must not lose a notice that the work has yet to give.
    const Locked telling(*this);
  }
  drain();
  port().unpark(*this);
  port().count_qps(special() ? 0 : -1);
  stop_work();
}

std::uint32_t Qp::mtu() const {
  return mtu_bytes(service_ == Service::kUd ? port().registers.mtu_cap.get() : attr_.path_mtu);
}

bool Qp::scatter(const Accessor& who, SgeList sges, std::uint64_t offset, const Payload& payload,
                 bool ends_message, PageFault* fault) const {
  if (strict_) [[unlikely]] {
    return strict_->arrivals.scatter(who, sges, offset, payload, ends_message, fault);
  }
  return hca::scatter(hca_.keys(), who, sges, offset, payload, ends_message, fault);
}

void Qp::address(Burst& burst) const {
  address_burst(burst, attr_.av, port().registers);
  burst.service = service_;
  burst.mig_request = attr_.path_mig_state == SOFTIB_MIG_MIGRATED;
  burst.p_key = port().registers.p_keys[attr_.pkey_index].get();
  burst.dest_qp = attr_.dest_qpn;
  burst.src_qp = qpn_;
  burst.mtu = static_cast<std::uint16_t>(mtu_bytes(attr_.path_mtu));
}

Cut Qp::cut(Burst& burst, std::uint32_t message_length, std::uint32_t packet) const {
  const bool may_be_long =
      message_length > kBurstBytes && port().takes_long_bursts() && !hca_.keys().paging().in_use();
  const std::uint32_t offset = packet * burst.mtu;
  const std::uint32_t length =
      std::min(message_length - offset, may_be_long ? kLongBurstPackets * burst.mtu : kBurstBytes);
  burst.packets = packets_for(length, burst.mtu);
  burst.first = packet == 0;
  burst.last = offset + length == message_length;
  return {offset, length};
}

SOFTIB_FLATTEN Error Qp::run_send_queue() {
  if (strict_) [[unlikely]] {
    note_posts();
  }
  Runner runner;
  {
    // The first step shares the lock with the check.
    const ReadSection section;
    Next next = Next::kNothing;
    {
      const Locked locked(*this);
      if (in(SOFTIB_QPS_RESET, SOFTIB_QPS_INIT, SOFTIB_QPS_RTR)) [[unlikely]] {
        requester_.discard_posted();
        return Error::kInvalid;
      }
      if (!join(runner)) [[unlikely]] {
        return Error::kNone;
      }
      next = plan_step();
    }
    if (finish_step(next, runner)) {
      runner.add(*this);
    }
  }
  runner.run();
  return Error::kNone;
}

void Qp::kick_recv_queue() {
  // Pairs with enter_error(): either the flush sees the new entry, or this sees the state.
  full_barrier();
  if (state() == SOFTIB_QPS_ERR) {
    work_.queue();
  }
}

// A kernel consumer's doorbell, a timer, a cable with room again, or a runner out of budget.
void Qp::on_work(Runner& runner) {
  const Locked locked(*this);
  ++turns_.wakeups;
  turns_.parked = false;
  if (work_.timer_set()) {
    work_.check_timer();
    if (sending()) {
      requester_.expire(port().time_ns());
    }
  }
  wake(runner);
}

void Qp::resume_on(Runner& runner) {
  if (pins_.try_pin()) {
    {
      const Guard guard(lock_);
      ++turns_.wakeups;
      turns_.parked = false;
      wake(runner);
    }
    pins_.unpin();
  }
}

[[gnu::noinline]] SOFTIB_FLATTEN bool Qp::step(Runner& runner) {
  const ReadSection section;
  return std::exchange(ack_ready_, false) ? finish_step(Next::kBurst, runner) : take_step(runner);
}

[[gnu::noinline]] SOFTIB_FLATTEN bool Qp::take_step(Runner& runner) {
  Next next = Next::kNothing;
  {
    const Locked locked(*this);
    next = plan_step();
  }
  return finish_step(next, runner);
}

Next Qp::plan_step() {
  const Next next = prepare(new_burst());
  if (next == Next::kNothing) {
    if (const std::uint64_t deadline_ns = sending() ? requester_.deadline_ns() : 0) {
      work_.queue_by(port().wall_time_of(deadline_ns));
    }
    leave_runner();
  } else if (next == Next::kBurst && turns_.responder_was_last && is_quiet()) {
    expect_to_leave();
  }
  return next;
}

// Tells whether another step must follow. What the port leaves over needs none, as that wakes the
// QP once there is room.
bool Qp::finish_step(Next next, Runner& runner) {
  if (next == Next::kBurst) {
    transmit(runner);
  }
  return next != Next::kNothing && !try_to_leave();
}

Burst& Qp::new_burst() {
  outgoing_.port = attr_.ca_port;
  outgoing_.wakeups = turns_.wakeups;
  return *new (&outgoing_.burst) Burst;
}

void Qp::transmit(Runner& runner) {
  const std::uint32_t packets = outgoing_.burst.packets;
  runner.spend(outgoing_.burst.payload.length());
  const std::uint32_t taken = outgoing_.port->transmit(outgoing_.burst, *this, runner);
  gather_.release();
  if (taken < packets) [[unlikely]] {
    put_back(taken);
  }
}

// Whether a step would find nothing to send, complete, flush or time, but for the responder's work.
bool Qp::needs_only_to_respond() const {
  return in(SOFTIB_QPS_RTR, SOFTIB_QPS_RTS) && requester_.idle() && !strict_;
}

// An ACK borrows no memory, so it can be made now and wait for its step.
void Qp::wake_to_respond(Runner& runner) {
  if (!join(runner)) {
    return;
  }
  runner.add(*this);
  if (responder_.only_acknowledges() && !turns_.parked && needs_only_to_respond()) {
    turns_.responder_was_last = ack_ready_ = true;
    responder_.acknowledge(new_burst());
    expect_to_leave();
  }
}

// Only the runner completes sends, and here it is the caller.
void Qp::wake_to_complete(Runner& runner) {
  if (waits_on(runner) && sending()) {
    requester_.retire();
    if (is_quiet()) {
      Runnable::unlink();
      leave_runner();
      return;
    }
  }
  wake(runner);
}

void Qp::take_back_ack() {
  if (ack_ready_) [[unlikely]] {
    ack_ready_ = false;
    responder_.put_back(0);
  }
}

void Qp::hand_off() {
  {
    const Guard guard(lock_);
    take_back_ack();
  }
  Stepper::hand_off();
}

Next Qp::prepare(Burst& burst) {
  if (!responder_.settle_invalidation()) {
    return Next::kAgain;
  }
  if (sending()) {
    requester_.retire();
  }
  notice_drained();
  Next next = Next::kNothing;
  if (!turns_.parked) {
    next = strict_ ? next_strict_burst(burst) : next_burst(burst, responder_.has_work());
  }
  return next == Next::kNothing && in(SOFTIB_QPS_SQE, SOFTIB_QPS_ERR) ? flush() : next;
}

void Qp::notice_drained() {
  if (attr_.sq_draining != 0 && requester_.drained()) {
    attr_.sq_draining = 0;
    if (attr_.en_sqd_async_notify != 0) {
      raise(SOFTIB_EVENT_SQ_DRAINED);
    }
  }
}

// The two halves take turns, so that neither a long read nor a long write starves the other.
Next Qp::next_burst(Burst& burst, bool responder_due) {
  if (sending() && (!responder_due || turns_.responder_was_last)) {
    turns_.responder_was_last = false;
    if (const Next next = requester_.next_burst(burst); next != Next::kNothing || !responder_due) {
      return next;
    }
  }
  if (!responder_due) {
    return Next::kNothing;
  }
  turns_.responder_was_last = true;
  return responder_.next_burst(burst) == Next::kBurst ? Next::kBurst : Next::kAgain;
}

[[gnu::noinline, gnu::cold]] Next Qp::flush() {
  const softib_qp_state before = state();
  bool more = requester_.flush();
  if (state() == SOFTIB_QPS_ERR) {
    if (responder_.flush() != 0) {
      watch_for_receives();
      more = true;
    }
    if (!more && std::exchange(last_wqe_due_, false)) {
      raise(SOFTIB_EVENT_QP_LAST_WQE_REACHED);
    }
  }
  return more || state() != before ? Next::kAgain : Next::kNothing;
}

[[gnu::noinline, gnu::cold]] void Qp::put_back(std::uint32_t packets_taken) {
  const Locked locked(*this);
  if (turns_.responder_was_last) {
    responder_.put_back(packets_taken);
  } else {
    requester_.put_back(packets_taken);
  }
  // Otherwise the cable's resume() may already have come and gone.
  turns_.parked = turns_.wakeups == outgoing_.wakeups;
}

void Qp::watch_for_receives() {
  if (!accessor_.kernel && responder_.srq() == nullptr) {
    hca_.flush_watch().look_soon(watched_);
  }
}

void Qp::complete_send(softib_cqe& cqe) {
  complete(consumer_.send_cq, Consumer::kSendCqNotices, cqe, false);
}

void Qp::complete_receive(softib_cqe& cqe, bool solicited) {
  complete(consumer_.recv_cq, Consumer::kRecvCqNotices, cqe, solicited);
}

[[gnu::noinline]] SOFTIB_FLATTEN void Qp::complete(Cq& cq, std::uint32_t first_notice,
                                                   softib_cqe& cqe, bool solicited) {
  cqe.qp_context = consumer_.context;
  cqe.port = attr_.port;
  const Cq::Push pushed = cq.push(cqe, qpn_, solicited);
  if (pushed == Cq::Push::kQuiet) {
    return;
  }
  if (pushed == Cq::Push::kNotify) {
    consumer_.notices |= kCqCompletion << first_notice;
    return;
  }
  if (pushed == Cq::Push::kOverflow) {
    consumer_.notices |= kCqOverflow << first_notice;
    if (strict_) {
      strict_->report(
          {.reason = FailureReason::kCqTooSmall, .length = cq.capacity(), .wr_id = cqe.wr_id});
    }
  }
  // A QP that can't report its work can't go on, IBA 11.6.3.2.
  if (!in(SOFTIB_QPS_ERR, SOFTIB_QPS_RESET)) {
    report({FailureReason::kCqOverflow});
    raise(SOFTIB_EVENT_QP_FATAL);
    enter_error();
  }
}

[[gnu::noinline]] void Qp::unlock_and_tell_provider() {
  const std::uint32_t notices = std::exchange(consumer_.notices, 0);
  pins_.pin();
  lock_.unlock();
  consumer_.tell(hca_.ops(), notices, responder_.srq());
  pins_.unpin();
}

}  // namespace softib::hca
