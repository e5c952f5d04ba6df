// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How each transport's responder keeps sequence, and what it does about a faulty request.
#include "hca/responder.hpp"

#include <algorithm>

#include "hca/dma.hpp"
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"
#include "hca/srq.hpp"

namespace softib::hca {

Responder::Responder(Qp& qp, const softib_hw_qp_params& params, const Accessor& accessor)
    : qp_(qp),
      srq_(static_cast<Srq*>(params.srq)),
      ring_(srq_ != nullptr ? RecvRing()
                            : RecvRing(params.recv_ring, params.max_recv_sge, params.user)),
      buffer_owner_{accessor.qp_serial, srq_ != nullptr ? srq_->pdn() : accessor.pdn,
                    accessor.kernel},
      page_fault_(qp.hca().keys().paging(), qp),
      held_(qp.hca().keys().paging()) {}

bool Responder::allocate(const softib_hw_qp_params& params) {
  const std::uint32_t max_sge = srq_ != nullptr ? srq_->max_sge() : params.max_recv_sge;
  wqe_data_ = Array<softib_sge>::make(std::max(max_sge, 1U), Alloc::kCharged);
  wqe_.data = wqe_data_.data();
  return !wqe_data_.empty();
}

void Responder::start(std::uint32_t psn) { expected_psn_ = kPsnOrigin + wire_psn(psn); }

void Responder::reset() {
  if (srq_ == nullptr) {
    ring_.discard_all();
  }
  has_wqe_ = awaiting_retry_ = false;
  expected_psn_ = msn_ = accepted_ = answered_ = serving_ = 0;
  message_.reset();
  invalidation_.reset();
  acknowledge_.reset();
  results_.fill({});
  page_fault_.forget();
}

Dropped Responder::receive_datagram(const Burst& burst, std::uint16_t p_key_index) {
  // Anyone can send to QP0 and QP1, and must not be able to break them.
  if (!burst.has_valid_opcode() || burst.packets != 1 ||
      (qp_.special() && burst.payload.length() > SOFTIB_MAD_SIZE)) {
    return DropReason::kBadRequest;
  }
  const Fault* fault = held_.empty() ? execute_datagram(burst, p_key_index) : &kNoPage;
  if (fault == &kNoPage && !held_.push(burst, p_key_index)) {
    qp_.count(SOFTIB_HW_OUT_OF_BUFFER);
    fault = &kNotReady;
  }
  if (fault == &kNotReady) {
    return qp_.type() == SOFTIB_QPT_SMI ? DropReason::kNoVl15Receive : DropReason::kNoReceive;
  }
  return fault == &kReceiveTooSmall ? DropReason::kShortReceive : Dropped{};
}

const Fault* Responder::execute_datagram(const Burst& burst, std::uint16_t p_key_index) {
  // The GRH's room is always there, and is left alone if none came.
  const std::uint64_t length = sizeof(Grh) + burst.payload.length();
  const Fault* fault = claim_receive(length);
  if (fault == &kNotReady) {
    qp_.count(SOFTIB_HW_OUT_OF_BUFFER);
    return fault;
  }
  // Class D: the sender's mistake costs the responder nothing. The receive may have been claimed
  // for a shorter datagram, which there was no room to hold.
  if (fault == &kReceiveTooSmall || (fault == nullptr && length > wqe_.length)) {
    qp_.count(SOFTIB_HW_RESP_LOCAL_LENGTH_ERROR);
    return &kReceiveTooSmall;
  }

  const auto put = [this](std::uint64_t offset, const Payload& part, bool ends) {
    const bool stored = qp_.scatter(buffer_owner_, wqe_.sges(), offset, part, ends, &page_fault_);
    return stored ? nullptr : unless_paging(kBadReceiveKey);
  };
  if (fault == nullptr && burst.has_grh) {
    const Grh grh = burst.packet_grh();
    const Extent header = Extent::at(&grh, sizeof(grh));
    fault = put(0, Payload(header), false);
  }
  fault = fault != nullptr ? fault : put(sizeof(Grh), burst.payload, true);
  if (fault != nullptr) {
    if (fault != &kNoPage) {
      fail(fault, burst);
    }
    return fault;
  }

  softib_cqe cqe = completion_for(burst, length);
  cqe.src_qp = burst.src_qp;
  cqe.pkey_index = p_key_index;
  cqe.flags |= burst.has_grh ? SOFTIB_WC_GRH : 0;
  finish_receive(cqe, burst.solicited);
  return nullptr;
}

[[gnu::noinline]] void Responder::resume_datagram() {
  const HeldDatagrams::Datagram& oldest = held_.front();
  if (qp_.in(SOFTIB_QPS_ERR) || execute_datagram(oldest.burst, oldest.p_key_index) != &kNoPage) {
    held_.pop();
  }
}

// IBA 9.8.2.2: a lost or faulty packet costs its message, whose receive is then used for the next.
[[gnu::noinline]] SOFTIB_FLATTEN Dropped Responder::receive_unreliable(const Burst& burst) {
  if (burst.first) {
    message_.reset();
    start(burst.psn);
  } else if (!message_ || burst.psn != expected_psn()) {
    message_.reset();
    qp_.count(SOFTIB_HW_OUT_OF_SEQUENCE, burst.packets);
    return DropReason::kOutOfSequence;
  }

  bool wants_receive = false;
  const Fault* fault =
      burst.has_valid_opcode() ? execute_in_order(burst, wants_receive) : &kBadOpcode;
  if (fault == nullptr) {
    return {};
  }
  message_.reset();
  if (fault == &kNotReady || fault == &kNoPage) {
    qp_.count(SOFTIB_HW_OUT_OF_BUFFER);
    return DropReason::kNoReceive;
  }
  if (fault->event) {
    page_fault_.forget();  // The QP goes on, and the page may be there for a later message.
    return DropReason::kBadRequest;
  }
  fail(fault, burst);
  return {};
}

Dropped Responder::receive_reliable(const Burst& burst) {
  if (!settle_invalidation()) {
    invalidation_->missed_requests = true;
    return DropReason::kQpNotReady;
  }
  const std::uint64_t psn = widen_psn(burst.psn, expected_psn_);
  if (psn > expected_psn_) {
    if (!awaiting_retry_) {
      nak(syndrome::kSequenceError);
    }
    qp_.count(SOFTIB_HW_OUT_OF_SEQUENCE, burst.packets);
    return DropReason::kOutOfSequence;
  }

  const auto duplicates =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(expected_psn_ - psn, burst.packets));
  if (duplicates != 0) {
    qp_.count(SOFTIB_HW_DUPLICATE_REQUEST, duplicates);
  }
  if (duplicates != 0 && !has_payload(burst.operation)) {
    repeat_result(burst, psn);
    return {};
  }
  if (duplicates == burst.packets) {
    if (burst.ack_request && !acknowledge_) {
      acknowledge_ = {expected_psn_ - 1, syndrome::kAck};
    }
    return {};
  }

  awaiting_retry_ = false;
  bool wants_receive = false;
  const Fault* fault = duplicates == 0 ? execute_in_order(burst, wants_receive)
                                       : execute_singly(burst, duplicates, wants_receive);
  if (fault != nullptr) {
    refuse(fault, burst, wants_receive);
  } else if (!has_payload(burst.operation)) {
    acknowledge_.reset();  // The result stands for it.
  } else if (!invalidation_ && (burst.ack_request || acknowledge_)) {
    acknowledge_ = {expected_psn_ - 1, syndrome::kAck};
  }
  return {};
}

// A burst that can't be taken whole is taken a packet at a time up to the faulty one, so that its
// effect is always that of its packets. wants_receive tells whether that one had immediate data.
const Fault* Responder::execute_in_order(const Burst& burst, bool& wants_receive) {
  const Fault* fault = execute(burst);
  wants_receive = burst.trailer == Trailer::kImmediate;
  return fault == nullptr || burst.packets == 1 ? fault : execute_singly(burst, 0, wants_receive);
}

[[gnu::noinline]] const Fault* Responder::execute_singly(const Burst& burst, std::uint32_t from,
                                                         bool& wants_receive) {
  const Fault* fault = nullptr;
  for (std::uint32_t i = from; i < burst.packets && fault == nullptr; ++i) {
    const Burst packet = burst.slice(i, 1);
    fault = execute(packet);
    wants_receive = packet.trailer == Trailer::kImmediate;
  }
  return fault;
}

[[gnu::noinline, gnu::cold]] void Responder::refuse(const Fault* fault, const Burst& request,
                                                    bool wants_receive) {
  if (fault == &kNotReady || fault == &kNoPage) {
    qp_.count(SOFTIB_HW_OUT_OF_BUFFER, fault == &kNotReady ? 1 : 0);
    nak(syndrome::kRnrKind | qp_.attr().min_rnr_timer);
    return;
  }
  // A write with immediate data has a receive to report its error in.
  if (wants_receive && fault == &kBadRKey) {
    claim_receive();
  }
  fail(fault, request);
}

[[gnu::noinline, gnu::cold]] void Responder::fail(const Fault* fault, const Burst& request) {
  report(fault, request);
  if (qp_.reliable() && fault->nak) {
    nak(*fault->nak);
  }
  if (fault == &kBadRKey) {
    qp_.count(SOFTIB_HW_RESP_REMOTE_ACCESS_ERRORS);
  }
  if (fault->event) {
    qp_.raise(*fault->event);
  }
  qp_.enter_error();
  abort_receive(fault->status);
}

void Responder::nak(std::uint8_t syndrome) {
  acknowledge_ = {expected_psn_, syndrome};
  awaiting_retry_ = true;
}

std::uint32_t Responder::flush() {
  std::uint32_t count = 0;
  for (; count < kFlushesPerStep; ++count) {
    // What an SRQ still holds is for its other QPs.
    has_wqe_ = has_wqe_ || (srq_ == nullptr && ring_.take(wqe_) == Take::kTaken);
    if (!has_wqe_) {
      break;
    }
    abort_receive(SOFTIB_WC_WR_FLUSH_ERR);
  }
  return count;
}

}  // namespace softib::hca
