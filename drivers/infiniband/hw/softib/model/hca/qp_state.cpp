// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's states and attributes, IBA 10.3.1 and 11.2.4.
#include <algorithm>

#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"

namespace softib::hca {
namespace {

constexpr std::uint8_t kMaxTimer = 31;
constexpr std::uint8_t kMaxRetries = 7;
constexpr std::uint32_t kQpRights = SOFTIB_ACCESS_LOCAL_WRITE | SOFTIB_ACCESS_REMOTE_WRITE |
                                    SOFTIB_ACCESS_REMOTE_READ | SOFTIB_ACCESS_REMOTE_ATOMIC;

bool given(std::uint32_t mask, softib_qp_attr_mask attribute) { return (mask & attribute) != 0; }

softib_av on_port(softib_av av, std::uint8_t port) {
  av.port = port;
  return av;
}

}  // namespace

Attributes::Attributes(const Hca& hca, std::uint8_t home_port) : softib_hw_qp_attr{} {
  path_mtu = kMtu256;
  use_port(hca, home_port);
}

void Attributes::apply(const Hca& hca, const softib_hw_qp_attr& attr, std::uint32_t mask) {
  const auto set = [mask](softib_qp_attr_mask attribute, auto& field, const auto& value) {
    if (given(mask, attribute)) {
      field = value;
    }
  };
  set(SOFTIB_QP_ACCESS_FLAGS, access, attr.access & kQpRights);
  set(SOFTIB_QP_PKEY_INDEX, pkey_index, attr.pkey_index);
  set(SOFTIB_QP_QKEY, qkey, attr.qkey);
  set(SOFTIB_QP_AV, av, attr.av);
  set(SOFTIB_QP_PATH_MTU, path_mtu, attr.path_mtu);
  set(SOFTIB_QP_TIMEOUT, timeout, attr.timeout);
  set(SOFTIB_QP_RETRY_CNT, retry_cnt, attr.retry_cnt);
  set(SOFTIB_QP_RNR_RETRY, rnr_retry, attr.rnr_retry);
  set(SOFTIB_QP_MIN_RNR_TIMER, min_rnr_timer, attr.min_rnr_timer);
  // As on adapters that keep this depth as a power of two, 0 allows one read.
  set(SOFTIB_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, std::max<std::uint8_t>(attr.max_rd_atomic, 1));
  set(SOFTIB_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, attr.max_dest_rd_atomic);
  set(SOFTIB_QP_DEST_QPN, dest_qpn, attr.dest_qpn);
  use_port(hca, given(mask, SOFTIB_QP_PORT) ? attr.port : port);
  en_sqd_async_notify = given(mask, SOFTIB_QP_EN_SQD_ASYNC_NOTIFY) ? attr.en_sqd_async_notify : 0;
  if (given(mask, SOFTIB_QP_ALT_PATH)) {
    alt_av = on_port(attr.alt_av, attr.alt_port);
    alt_port = attr.alt_port;
    alt_pkey_index = attr.alt_pkey_index;
    alt_timeout = attr.alt_timeout;
    has_alt_path = true;
  }
}

void Attributes::use_port(const Hca& hca, std::uint8_t number) {
  port = av.port = number;
  ca_port = &hca.port(number);
}

void Attributes::use_alt_path(const Hca& hca) {
  av = alt_av;
  pkey_index = alt_pkey_index;
  timeout = alt_timeout;
  use_port(hca, alt_port);
  path_mig_state = SOFTIB_MIG_MIGRATED;
  has_alt_path = false;
}

Error Qp::modify(const softib_hw_qp_attr& attr, std::uint32_t mask) {
  if (attr.state == SOFTIB_QPS_RESET) {
    reset();
    return Error::kNone;
  }
  // A kernel consumer may hold a lock that its handlers take, so they are called by a worker.
  Runner runner;
  {
    const ReadSection section;
    const Guard guard(lock_);
    if (!valid_transition(attr, mask) || !valid_attributes(attr, mask)) {
      return Error::kInvalid;
    }
    apply(attr, mask);
    enter(static_cast<softib_qp_state>(attr.state));
    turns_.parked = false;
    if (accessor_.kernel) {
      work_.queue();
    } else {
      wake(runner);
    }
  }
  runner.run();
  return Error::kNone;
}

bool Qp::valid_transition(const softib_hw_qp_attr& attr, std::uint32_t mask) const {
  if (attr.state == SOFTIB_QPS_ERR) {
    return true;
  }
  // Only an error leads to SQE, and a draining queue can only be stopped.
  if (attr.cur_state != state() || attr.state >= SOFTIB_QPS_SQE || attr_.sq_draining != 0) {
    return false;
  }
  return !given(mask, SOFTIB_QP_PATH_MIG_STATE) || attr.path_mig_state == SOFTIB_MIG_MIGRATED ||
         attr_.has_alt_path || given(mask, SOFTIB_QP_ALT_PATH);
}

bool Qp::valid_attributes(const softib_hw_qp_attr& attr, std::uint32_t mask) const {
  const std::uint8_t port = given(mask, SOFTIB_QP_PORT) ? attr.port : attr_.port;
  if (!hca_.has_port(port) || (special() && port != home_port_)) {
    return false;
  }
  const std::uint8_t ports = hca_.port_count();
  const auto holds = [mask](softib_qp_attr_mask attribute, bool valid) {
    return valid || !given(mask, attribute);
  };
  return holds(SOFTIB_QP_PKEY_INDEX, attr.pkey_index < SOFTIB_PKEY_TABLE_SIZE) &&
         holds(SOFTIB_QP_AV, valid_address(on_port(attr.av, port), ports)) &&
         holds(SOFTIB_QP_PATH_MTU, attr.path_mtu >= kMtu256 &&
                                       attr.path_mtu <= hca_.port(port).registers.mtu_cap.get()) &&
         holds(SOFTIB_QP_TIMEOUT, attr.timeout <= kMaxTimer) &&
         holds(SOFTIB_QP_RETRY_CNT, attr.retry_cnt <= kMaxRetries) &&
         holds(SOFTIB_QP_RNR_RETRY, attr.rnr_retry <= kMaxRetries) &&
         holds(SOFTIB_QP_MIN_RNR_TIMER, attr.min_rnr_timer <= kMaxTimer) &&
         holds(SOFTIB_QP_MAX_QP_RD_ATOMIC, attr.max_rd_atomic <= SOFTIB_MAX_RD_ATOMIC) &&
         holds(SOFTIB_QP_MAX_DEST_RD_ATOMIC, attr.max_dest_rd_atomic <= SOFTIB_MAX_RD_ATOMIC) &&
         holds(SOFTIB_QP_DEST_QPN, attr.dest_qpn <= kMulticastQpn) &&
         holds(SOFTIB_QP_PATH_MIG_STATE, attr.path_mig_state <= SOFTIB_MIG_ARMED) &&
         holds(SOFTIB_QP_ALT_PATH, valid_address(on_port(attr.alt_av, attr.alt_port), ports) &&
                                       attr.alt_pkey_index < SOFTIB_PKEY_TABLE_SIZE &&
                                       attr.alt_timeout <= kMaxTimer);
}

void Qp::apply(const softib_hw_qp_attr& attr, std::uint32_t mask) {
  attr_.apply(hca_, attr, mask);

  // Entering RTR and RTS starts the two halves, with or without a PSN.
  if (state() == SOFTIB_QPS_INIT && attr.state == SOFTIB_QPS_RTR) {
    responder_.start(given(mask, SOFTIB_QP_RQ_PSN) ? attr.rq_psn : 0);
  } else if (state() == SOFTIB_QPS_RTR && attr.state == SOFTIB_QPS_RTS) {
    requester_.start(given(mask, SOFTIB_QP_SQ_PSN) ? attr.sq_psn : 0);
  } else if (given(mask, SOFTIB_QP_RETRY_CNT) || given(mask, SOFTIB_QP_RNR_RETRY)) {
    requester_.reload_retries();
  }

  if (!given(mask, SOFTIB_QP_PATH_MIG_STATE)) {
    return;
  }
  if (attr.path_mig_state != SOFTIB_MIG_MIGRATED) {
    attr_.path_mig_state = attr.path_mig_state;
  } else if (attr_.path_mig_state != SOFTIB_MIG_MIGRATED) {
    migrate();
  }
}

void Qp::enter(softib_qp_state next) {
  if (next == SOFTIB_QPS_ERR) {
    if (strict_) {
      strict_->sends.abandon();
    }
    responder_.abandon_results();
    enter_error();
    return;
  }
  if (state() == SOFTIB_QPS_SQE) {
    requester_.recover();
  }
  if (state() != SOFTIB_QPS_ERR) {
    attr_.sq_draining = state() == SOFTIB_QPS_RTS && next == SOFTIB_QPS_SQD ? 1 : 0;
    state_.set(next);
    notice_drained();
  }
}

[[gnu::noinline, gnu::cold]] void Qp::enter_error() {
  if (state() != SOFTIB_QPS_ERR) {
    state_.set(SOFTIB_QPS_ERR);
    full_barrier();
    attr_.sq_draining = 0;
    watch_for_receives();
    last_wqe_due_ = responder_.srq() != nullptr;
  }
}

[[gnu::noinline, gnu::cold]] void Qp::fail_send_queue() {
  if (reliable()) {
    responder_.abandon_results();
    enter_error();
  } else {
    attr_.sq_draining = 0;
    state_.set(SOFTIB_QPS_SQE);
  }
}

// A consumer may reset or destroy a QP as soon as it sees a message. Hardware has sent the ACK by
// then, so the runner gets to send it first. Waiting for the runner also ends any burst in flight.
// What that ACK completes is left to a worker, as the peer may be the same consumer's.
void Qp::reset() {
  Runner runner;
  {
    const ReadSection section;
    const Guard guard(lock_);
    if (strict_) {
      strict_->sends.abandon();
      strict_->arrivals.restart();
    }
    state_.set(SOFTIB_QPS_RESET);
    attr_.sq_draining = 0;
    hca_.flush_watch().forget(watched_);
    responder_.abandon_all();
    turns_.parked = false;
    if (responder_.has_work()) {
      wake(runner);
    }
  }
  runner.run(this);
  wait_for_runner();

  const Guard guard(lock_);
  turns_.parked = established_ = last_wqe_due_ = false;
  attr_ = Attributes(hca_, home_port_);
  requester_.reset();
  responder_.reset();
}

bool Qp::migrate_if_armed() {
  const bool armed = attr_.path_mig_state == SOFTIB_MIG_ARMED;
  if (armed) {
    migrate();
  }
  return armed;
}

[[gnu::noinline, gnu::cold]] void Qp::migrate() {
  attr_.use_alt_path(hca_);
  turns_.parked = false;
  requester_.reload_retries();
  raise(SOFTIB_EVENT_PATH_MIG);
}

void Qp::query(softib_hw_qp_attr& attr) {
  const Guard guard(lock_);
  attr = static_cast<const softib_hw_qp_attr&>(attr_);
  attr.state = attr.cur_state = state();
  attr.sq_psn = requester_.next_psn();
  attr.rq_psn = responder_.expected_psn();
  if (service_ == Service::kUd) {
    attr.path_mtu = port().registers.mtu_cap.get();
  }
}

}  // namespace softib::hca
