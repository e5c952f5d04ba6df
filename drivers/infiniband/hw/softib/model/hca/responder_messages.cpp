// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The responder's execution of sends and RDMA writes, and the receives that they consume.
#include "hca/dma.hpp"
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"
#include "hca/responder.hpp"
#include "hca/srq.hpp"

namespace softib::hca {

const Fault* Responder::execute(const Burst& burst) {
  if (burst.first ? message_.has_value() : message_ != burst.operation) {
    return &kBadOpcode;
  }
  if (burst.operation == Operation::kReadRequest) {
    return execute_read(burst);
  }
  if (is_atomic(burst.operation)) {
    return execute_atomic(burst);
  }
  if (!sizes_fit(burst, qp_.mtu())) {
    return &kBadLength;
  }

  if (burst.first) {
    received_bytes_ = 0;
  }
  const Fault* fault =
      burst.operation == Operation::kSend ? execute_send(burst) : execute_write(burst);
  if (fault != nullptr) {
    return fault;
  }
  expected_psn_ += burst.packets;
  received_bytes_ += burst.payload.length();
  if (burst.last) {
    message_.reset();
    ++msn_;
    if (burst.operation == Operation::kWrite) {
      qp_.count(SOFTIB_HW_RX_WRITE_REQUESTS);
    }
  } else {
    message_ = burst.operation;
  }
  return nullptr;
}

[[gnu::noinline]] SOFTIB_FLATTEN const Fault* Responder::execute_send(const Burst& burst) {
  if (const Fault* fault = claim_receive(); fault != nullptr) {
    return fault;
  }
  const std::uint64_t length = received_bytes_ + burst.payload.length();
  if (length > wqe_.length || length > SOFTIB_MAX_MESSAGE_BYTES) {
    return &kReceiveTooSmall;
  }
  if (!qp_.scatter(buffer_owner_, wqe_.sges(), received_bytes_, burst.payload, burst.last,
                   &page_fault_)) {
    return unless_paging(kBadReceiveKey);
  }
  if (!burst.last) {
    return nullptr;
  }

  KeyTable& keys = qp_.hca().keys();
  const KeyTable::Outcome outcome = burst.trailer == Trailer::kInvalidate
                                        ? keys.invalidate(qp_.accessor(), burst.trailer_value, true)
                                        : KeyTable::Outcome::kDone;
  if (outcome == KeyTable::Outcome::kRefused) {
    return &kBadInvalidate;
  }
  if (outcome == KeyTable::Outcome::kBusy) {
    invalidation_ = {completion_for(burst, length), burst.solicited, false};
  } else {
    finish_receive(completion_for(burst, length), burst.solicited);
  }
  return nullptr;
}

// Waiting for those copies on the spot could deadlock: their owners may be about to deliver to this
// QP, and one may be the very burst that carried the invalidation.
[[gnu::noinline, gnu::cold]] bool Responder::finish_invalidation() {
  if (!qp_.hca().keys().settled(invalidation_->cqe.ex)) {
    return false;
  }
  finish_receive(invalidation_->cqe, invalidation_->solicited);
  if (invalidation_->missed_requests) {
    nak(syndrome::kSequenceError);
  } else {
    acknowledge_ = {expected_psn_ - 1, syndrome::kAck};
  }
  invalidation_.reset();
  return true;
}

[[gnu::noinline]] SOFTIB_FLATTEN const Fault* Responder::execute_write(const Burst& burst) {
  if ((qp_.attr().access & SOFTIB_ACCESS_REMOTE_WRITE) == 0 || !burst.has_valid_opcode()) {
    return &kBadOpcode;
  }
  if (burst.first) {
    write_target_ = {burst.address, burst.dma_length, burst.r_key};
  }
  const std::uint64_t length = received_bytes_ + burst.payload.length();
  if (write_target_.length > SOFTIB_MAX_MESSAGE_BYTES ||
      (burst.last ? length != write_target_.length : length >= write_target_.length)) {
    return &kBadLength;
  }

  // All that is still to come is checked, so a write that overruns its region stores nothing. One
  // of no bytes needs no key, IBA 9.3.3.3.
  Extent extent;
  KeyPin pin;
  if (write_target_.length != 0) {
    const softib_sge rest{write_target_.addr + received_bytes_,
                          static_cast<std::uint32_t>(write_target_.length - received_bytes_),
                          write_target_.lkey};
    pin = qp_.hca().keys().pin(qp_.accessor(), rest, SOFTIB_ACCESS_REMOTE_WRITE, extent,
                               {&page_fault_, burst.payload.length(), rest.length});
    if (!pin) {
      return unless_paging(kBadRKey);
    }
  }
  const bool immediate = burst.trailer == Trailer::kImmediate;
  if (const Fault* fault = immediate ? claim_receive() : nullptr; fault != nullptr) {
    return fault;
  }

  if (StrictQp* strict = qp_.strict()) [[unlikely]] {
    strict->arrivals.write(write_target_.addr + received_bytes_, write_target_.lkey, pin, extent,
                           burst);
  } else {
    Payload payload = burst.payload;
    store(extent, payload, burst.last);
  }
  if (immediate) {
    finish_receive(completion_for(burst, length), burst.solicited);
  }
  return nullptr;
}

// Makes sure that a receive is in hand. Its slot in the ring is free from here on.
const Fault* Responder::claim_receive(std::uint64_t needed_bytes) {
  if (!has_wqe_) {
    const Take taken =
        srq_ == nullptr ? ring_.take(wqe_, needed_bytes) : srq_->take(wqe_, needed_bytes);
    if (taken == Take::kEmpty || taken == Take::kTooShort) {
      return taken == Take::kEmpty ? &kNotReady : &kReceiveTooSmall;
    }
    has_wqe_ = true;
    if (taken == Take::kTakenAndLimitReached) {
      qp_.raise(SOFTIB_EVENT_SRQ_LIMIT_REACHED);
    }
  }
  return wqe_.status == SOFTIB_WC_SUCCESS ? nullptr : &kBadReceive;
}

softib_cqe Responder::completion_for(const Burst& burst, std::uint64_t length) const {
  softib_cqe cqe{};
  cqe.opcode = burst.operation == Operation::kSend ? SOFTIB_WC_RECV : SOFTIB_WC_RECV_RDMA_WITH_IMM;
  cqe.byte_len = static_cast<std::uint32_t>(length);
  if (burst.trailer != Trailer::kNone) {
    cqe.flags = burst.trailer == Trailer::kImmediate ? SOFTIB_WC_WITH_IMM : SOFTIB_WC_WITH_INV;
    cqe.ex = burst.trailer_value;
  }
  cqe.src_qp = qp_.attr().dest_qpn;
  cqe.pkey_index = qp_.attr().pkey_index;
  cqe.slid = burst.slid;
  cqe.sl = burst.sl;
  cqe.dlid_path_bits = dlid_path_bits(burst, qp_.port().registers);
  return cqe;
}

void Responder::finish_receive(softib_cqe cqe, bool solicited) {
  has_wqe_ = false;
  cqe.wr_id = wqe_.wr_id;
  qp_.complete_receive(cqe, solicited);
}

void Responder::abort_receive(Status status) {
  if (has_wqe_) {
    qp_.count_failed_receive(status);
    softib_cqe cqe{};
    cqe.status = status;
    cqe.opcode = SOFTIB_WC_RECV;
    finish_receive(cqe, false);
  }
}

}  // namespace softib::hca
