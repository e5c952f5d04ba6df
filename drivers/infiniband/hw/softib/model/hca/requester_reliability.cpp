// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RC requester's handling of responses and timers, IBA 9.7.5 to 9.7.8.
#include <algorithm>

#include "base/work.hpp"
#include "hca/dma.hpp"
#include "hca/hca.hpp"
#include "hca/qp.hpp"
#include "hca/requester.hpp"
#include "wire/aeth.hpp"

namespace softib::hca {
namespace {

constexpr std::uint8_t kEndlessRnrRetry = 7;

// An RNR NAK's timer is the least wait. Retries take a CPU here, so endless ones are spaced by a
// part of the time that they have gone on for.
constexpr std::uint64_t kRnrBackoffDivisor = 4;
constexpr std::uint64_t kLongestRnrBackoffNs = 16 * kMillisecondNs;

Status status_for_nak(std::uint8_t nak) {
  switch (nak) {
    case syndrome::kInvalidRequest:
      return SOFTIB_WC_REM_INV_REQ_ERR;
    case syndrome::kRemoteAccessError:
      return SOFTIB_WC_REM_ACCESS_ERR;
    case syndrome::kRemoteOperationalError:
      return SOFTIB_WC_REM_OP_ERR;
    default:
      return SOFTIB_WC_BAD_RESP_ERR;
  }
}

}  // namespace

void Requester::reload_retries() {
  retries_left_ = qp_.attr().retry_cnt;
  rnr_retries_left_ = qp_.attr().rnr_retry;
  rnr_since_ns_ = 0;
}

// The request that the oldest unacknowledged packet belongs to. There must be such a packet.
SendWqe& Requester::awaited() {
  while (at(awaited_).end_psn() <= acked_psn_) {
    ++awaited_;
  }
  return at(awaited_);
}

void Requester::advance_to(std::uint64_t psn) {
  acked_psn_ = psn;
  send_psn_ = std::max(send_psn_, psn);
  ack_deadline_ns_ = 0;
  retrying_ = false;
  reload_retries();
}

// A response acknowledges all packets before it, but never a read or an atomic whose result is
// missing. False if it stopped at one of those.
bool Requester::acknowledge_up_to(std::uint64_t psn) {
  while (acked_psn_ < psn) {
    const SendWqe& wqe = awaited();
    if (wqe.is_read_or_atomic() || wqe.status != SOFTIB_WC_SUCCESS) {
      return false;
    }
    advance_to(std::min(wqe.end_psn(), psn));
  }
  return true;
}

Dropped Requester::receive(const Burst& burst) {
  const std::uint64_t psn = widen_psn(burst.psn, acked_psn_);
  if (std::max(psn, acked_psn_) >= sent_psn_ || psn + burst.packets <= acked_psn_) {
    // A sequence NAK may name the packet that is yet to be sent, and so acknowledge the rest.
    const bool all_arrived = psn == sent_psn_ && burst.operation == Operation::kAcknowledge &&
                             burst.syndrome == syndrome::kSequenceError;
    if (!all_arrived) {
      return DropReason::kOutOfSequence;
    }
  }
  if (burst.operation == Operation::kAcknowledge) {
    receive_acknowledge(burst, psn);
  } else if (psn >= acked_psn_) {
    receive_result(burst, psn);
  } else {
    const auto seen = static_cast<std::uint32_t>(acked_psn_ - psn);
    receive_result(burst.slice(seen, burst.packets - seen), acked_psn_);
  }
  return {};
}

void Requester::receive_acknowledge(const Burst& burst, std::uint64_t psn) {
  const std::uint8_t kind = burst.syndrome & syndrome::kKindMask;
  if (!acknowledge_up_to(kind == syndrome::kAckKind ? psn + 1 : psn)) {
    retry_after_gap();
  } else if (kind == syndrome::kAckKind || psn == sent_psn_) {
    return;
  } else if (kind == syndrome::kRnrKind) {
    receive_rnr_nak(burst.syndrome & syndrome::kValueMask);
  } else if (burst.syndrome == syndrome::kSequenceError) {
    qp_.count(SOFTIB_HW_PACKET_SEQ_ERR);
    retry();
  } else {
    awaited().status = status_for_nak(burst.syndrome);
  }
}

[[gnu::noinline, gnu::cold]] void Requester::receive_rnr_nak(std::uint8_t timer) {
  qp_.count(SOFTIB_HW_RNR_NAK_RETRY_ERR);
  if (rnr_deadline_ns_ != 0) {
    return;
  }
  const std::uint64_t time_ns = qp_.port().time_ns();
  std::uint64_t backoff_ns = 0;
  if (qp_.attr().rnr_retry == kEndlessRnrRetry) {
    rnr_since_ns_ = rnr_since_ns_ != 0 ? rnr_since_ns_ : time_ns;
    backoff_ns = std::min((time_ns - rnr_since_ns_) / kRnrBackoffDivisor, kLongestRnrBackoffNs);
  } else if (rnr_retries_left_ == 0) {
    awaited().status = SOFTIB_WC_RNR_RETRY_EXC_ERR;
    return;
  } else {
    --rnr_retries_left_;
  }
  retries_left_ = qp_.attr().retry_cnt;
  rnr_deadline_ns_ = time_ns + std::max(syndrome::rnr_wait_ns(timer), backoff_ns);
  rewind();
}

[[gnu::noinline]] void Requester::receive_result(const Burst& burst, std::uint64_t psn) {
  if (!acknowledge_up_to(psn)) {
    retry_after_gap();
    return;
  }
  SendWqe& wqe = awaited();
  if (wqe.status != SOFTIB_WC_SUCCESS || store_result(burst) == SOFTIB_WC_SUCCESS) {
    return;
  }
  // The packets before the faulty one count, as they would have alone.
  for (std::uint32_t i = 0; i < burst.packets && acked_psn_ < wqe.end_psn(); ++i) {
    const std::uint64_t expected_psn = acked_psn_;
    wqe.status = store_result(burst.slice(i, 1));
    if (acked_psn_ == expected_psn) {
      break;
    }
  }
}

// Takes the response that starts at acked_psn_, whole or not at all.
[[gnu::noinline]] SOFTIB_FLATTEN Status Requester::store_result(const Burst& burst) {
  const SendWqe& wqe = awaited();
  const std::uint32_t mtu = qp_.mtu();
  const std::uint64_t offset = (acked_psn_ - wqe.first_psn) * mtu;
  const bool ends = acked_psn_ + burst.packets == wqe.end_psn();

  Payload payload = burst.payload;
  const Extent original = Extent::at(&burst.atomic_data, sizeof(burst.atomic_data));
  if (burst.operation == Operation::kAtomicAcknowledge) {
    if (!wqe.is_atomic() || !ends) {
      return SOFTIB_WC_BAD_RESP_ERR;
    }
    payload = Payload(original);
  } else if (wqe.wr.opcode != SOFTIB_WR_RDMA_READ || burst.last != ends) {
    return SOFTIB_WC_BAD_RESP_ERR;
  } else if (const std::uint64_t end = offset + payload.length();
             !sizes_fit(burst, mtu) || (ends ? end != wqe.length : end >= wqe.length)) {
    return SOFTIB_WC_LOC_LEN_ERR;
  }

  if (!qp_.scatter(qp_.accessor(), wqe.sges(), offset, payload, ends, &page_fault_)) {
    if (!page_fault_.postponed()) {
      return SOFTIB_WC_LOC_PROT_ERR;
    }
    // The result is asked for again once the page is there, which costs no retry.
    rewind();
    return SOFTIB_WC_SUCCESS;
  }
  advance_to(acked_psn_ + burst.packets);
  reads_outstanding_ -= ends ? 1 : 0;
  return SOFTIB_WC_SUCCESS;
}

// A response has overtaken a result: an implied NAK, IBA 9.7.6.1.2. All that was already on its way
// shows the same gap, and is worth only one retry.
[[gnu::noinline, gnu::cold]] void Requester::retry_after_gap() {
  if (!retrying_ && send_psn_ != acked_psn_) {
    qp_.count(SOFTIB_HW_IMPLIED_NAK_SEQ_ERR);
    retry();
  }
}

[[gnu::noinline, gnu::cold]] void Requester::retry() {
  SendWqe& wqe = awaited();
  if (wqe.status != SOFTIB_WC_SUCCESS) {
    return;
  }
  if (retries_left_ != 0) {
    --retries_left_;
  } else if (!qp_.migrate_if_armed()) {
    wqe.status = SOFTIB_WC_RETRY_EXC_ERR;
    return;
  }
  qp_.count(SOFTIB_HW_ROCE_ADP_RETRANS);
  rewind();
}

void Requester::rewind() {
  send_psn_ = acked_psn_;
  sending_ = oldest_;
  ack_deadline_ns_ = 0;
  retrying_ = true;
}

// The ACK timer starts only when the runner goes idle. An undisturbed request has been answered by
// then, and costs neither a timer nor a reading of the clock.
std::uint64_t Requester::deadline_ns() {
  if (rnr_deadline_ns_ != 0) {
    return rnr_deadline_ns_;
  }
  const std::uint8_t timeout = qp_.attr().timeout;
  if (!qp_.reliable() || send_psn_ == acked_psn_ || timeout == 0) {
    return 0;
  }
  if (ack_deadline_ns_ == 0) {
    ack_deadline_ns_ =
        qp_.port().time_ns() + timeout_ns(std::max<std::uint8_t>(timeout, SOFTIB_MIN_ACK_TIMEOUT));
  }
  return ack_deadline_ns_;
}

void Requester::expire(std::uint64_t time_ns) {
  if (rnr_deadline_ns_ != 0 && rnr_deadline_ns_ <= time_ns) {
    rnr_deadline_ns_ = 0;
  }
  if (ack_deadline_ns_ != 0 && ack_deadline_ns_ <= time_ns) {
    ack_deadline_ns_ = 0;
    qp_.count(SOFTIB_HW_LOCAL_ACK_TIMEOUT_ERR);
    retry();
  }
}

}  // namespace softib::hca
