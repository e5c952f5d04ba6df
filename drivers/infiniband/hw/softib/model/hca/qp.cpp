// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's life and its turn on a runner.
#include "hca/qp.hpp"

#include <algorithm>

#include "hca/cq.hpp"
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/srq.hpp"

namespace softib {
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

Qp::Qp(Hca& hca, const softib_hw_qp_params& params, std::uint64_t serial)
    : Retirable{},
      Stepper(lock_, params.type <= SOFTIB_QPT_GSI ? SOFTIB_OS_WORK_URGENT : SOFTIB_OS_WORK_DATA,
              SOFTIB_OS_WORK_BULK),
      hca_(hca),
      send_cq_(*static_cast<Cq*>(params.send_cq)),
      recv_cq_(*static_cast<Cq*>(params.recv_cq)),
      context_(params.context),
      accessor_{serial, params.pdn, !params.user},
      type_(static_cast<softib_qp_type>(params.type)),
      service_(service_of(params.type)),
      home_port_(special() ? params.port : 1),
      lock_(qp_class),
      requester_(*this, params),
      responder_(*this, params, accessor_),
      watched_(responder_.ring().header(), work_) {
  clear_attributes();
}

bool Qp::allocate(const softib_hw_qp_params& params) {
  return requester_.allocate() && responder_.allocate(params) &&
         gather_.allocate(params.max_send_sge);
}

void Qp::shut_down() {
  reset();
  {
    // A CQ must not lose a notice that the work has yet to give.
    const Locked telling(*this);
  }
  pins_.drain();
  port_->unpark(*this);
  stop_work();
}

std::uint32_t Qp::mtu() const {
  return mtu_bytes(service_ == Service::kUd ? port_->registers.mtu_cap.get() : attr_.path_mtu);
}

void Qp::address(Burst& burst) const {
  address_burst(burst, attr_.av, port_->registers);
  burst.service = service_;
  burst.mig_request = attr_.path_mig_state == SOFTIB_MIG_MIGRATED;
  burst.p_key = port_->registers.p_keys[attr_.pkey_index].get();
  burst.dest_qp = attr_.dest_qpn;
  burst.mtu = static_cast<std::uint16_t>(mtu_bytes(attr_.path_mtu));
}

SOFTIB_FLATTEN Error Qp::run_send_queue() {
  Runner runner;
  {
    const Locked locked(*this);
    if (state() < SOFTIB_QPS_RTS) {
      requester_.discard_posted();
      return Error::kInvalid;
    }
    wake(runner);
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
  ++wakeups_;
  parked_ = false;
  if (work_.timer_set()) {
    const std::uint64_t time_ns = work_.check_timer();
    if (sending()) {
      requester_.expire(time_ns);
    }
  }
  wake(runner);
}

[[gnu::noinline]] SOFTIB_FLATTEN bool Qp::step(Runner& runner) {
  const ReadSection section;
  Burst burst;
  Next next = Next::kNothing;
  CaPort* port = nullptr;
  std::uint32_t wakeups = 0;
  {
    const Locked locked(*this);
    next = prepare(burst);
    port = port_;
    wakeups = wakeups_;
    if (next == Next::kNothing) {
      if (const std::uint64_t deadline_ns = sending() ? requester_.deadline_ns() : 0) {
        work_.queue_by(deadline_ns);
      }
      leave_runner();
    }
  }
  if (next == Next::kNothing) {
    pins_.unpin();
    return false;
  }

  if (next == Next::kBurst) {
    const std::uint32_t packets = burst.packets;
    runner.spend(burst.payload.length());
    const std::uint32_t taken = port->transmit(burst, *this, runner);
    gather_.release();
    if (taken < packets) {
      put_back(taken, wakeups);
    }
  }
  return true;
}

Next Qp::prepare(Burst& burst) {
  if (!responder_.settle_invalidation()) {
    return Next::kAgain;
  }
  if (sending()) {
    requester_.retire();
  }
  notice_drained();
  const Next next = parked_ ? Next::kNothing : next_burst(burst);
  return next == Next::kNothing && state() >= SOFTIB_QPS_SQE ? flush() : next;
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
Next Qp::next_burst(Burst& burst) {
  const bool responder_due = responder_.has_work();
  if (sending() && (!responder_due || last_source_ == Source::kResponder)) {
    last_source_ = Source::kRequester;
    if (const Next next = requester_.next_burst(burst); next != Next::kNothing || !responder_due) {
      return next;
    }
  }
  if (!responder_due) {
    return Next::kNothing;
  }
  last_source_ = Source::kResponder;
  return responder_.next_burst(burst) == Next::kBurst ? Next::kBurst : Next::kAgain;
}

[[gnu::noinline]] Next Qp::flush() {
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

[[gnu::noinline]] void Qp::put_back(std::uint32_t packets_taken, std::uint32_t wakeups_before) {
  const Locked locked(*this);
  if (last_source_ == Source::kResponder) {
    responder_.put_back(packets_taken);
  } else {
    requester_.put_back(packets_taken);
  }
  // Otherwise the cable's resume() may already have come and gone.
  parked_ = wakeups_ == wakeups_before;
}

void Qp::watch_for_receives() {
  if (!accessor_.kernel && responder_.srq() == nullptr) {
    hca_.flush_watch().look_soon(watched_);
  }
}

void Qp::complete_send(softib_cqe& cqe) { complete(send_cq_, kSendCqNotices, cqe, false); }

void Qp::complete_receive(softib_cqe& cqe, bool solicited) {
  complete(recv_cq_, kRecvCqNotices, cqe, solicited);
}

[[gnu::noinline]] SOFTIB_FLATTEN void Qp::complete(Cq& cq, std::uint32_t first_notice,
                                                   softib_cqe& cqe, bool solicited) {
  cqe.qp_context = context_;
  cqe.port = attr_.port;
  const Cq::Push pushed = cq.push(cqe, qpn_, solicited);
  if (pushed == Cq::Push::kQuiet) {
    return;
  }
  if (pushed == Cq::Push::kNotify) {
    notices_ |= kCqCompletion << first_notice;
    return;
  }
  if (pushed == Cq::Push::kOverflow) {
    notices_ |= kCqOverflow << first_notice;
  }
  // A QP that can't report its work can't go on, IBA 11.6.3.2.
  if (state() != SOFTIB_QPS_ERR && state() != SOFTIB_QPS_RESET) {
    report({FailureReason::kCqOverflow});
    raise(SOFTIB_EVENT_QP_FATAL);
    enter_error();
  }
}

[[gnu::noinline]] void Qp::unlock_and_tell_provider() {
  const std::uint32_t notices = std::exchange(notices_, 0);
  pins_.pin();
  lock_.unlock();
  tell_provider(notices);
  pins_.unpin();
}

void Qp::tell_provider(std::uint32_t notices) {
  const softib_hw_ops& ops = hca_.ops();
  const auto raised = [notices](softib_hw_event event) { return (notices >> event & 1) != 0; };
  tell_of_cq(ops, recv_cq_, notices >> kRecvCqNotices);
  tell_of_cq(ops, send_cq_, notices >> kSendCqNotices);
  if (notices % (1U << kSendCqNotices) == 0) {
    return;
  }
  if (raised(SOFTIB_EVENT_SRQ_LIMIT_REACHED)) {
    ops.srq_event(responder_.srq()->context(), SOFTIB_EVENT_SRQ_LIMIT_REACHED);
  }
  for (const softib_hw_event event : kQpEvents) {
    if (raised(event)) {
      ops.qp_event(context_, event);
    }
  }
}

}  // namespace softib
