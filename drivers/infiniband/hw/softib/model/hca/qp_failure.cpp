// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Counts a QP's failures, and works out why, for whoever debugs its program. Nothing here changes
// the QP.
#include <algorithm>

#include "hca/hca.hpp"
#include "hca/qp.hpp"

namespace softib::hca {
namespace {

std::uint32_t right_needed_for(Operation operation) {
  if (operation == Operation::kSend || operation == Operation::kWrite) {
    return operation == Operation::kWrite ? SOFTIB_ACCESS_REMOTE_WRITE : 0;
  }
  return is_atomic(operation) ? SOFTIB_ACCESS_REMOTE_ATOMIC : SOFTIB_ACCESS_REMOTE_READ;
}

struct SendError {
  Status status;
  FailureReason reason;
  std::optional<softib_hw_counter> counter{};
};

constexpr auto kSendErrors = std::to_array<SendError>({
    {SOFTIB_WC_LOC_LEN_ERR, FailureReason::kBadSendLength},
    {SOFTIB_WC_LOC_PROT_ERR, FailureReason::kBadSendKey},
    {SOFTIB_WC_MW_BIND_ERR, FailureReason::kBadKeyOperation},
    {SOFTIB_WC_BAD_RESP_ERR, FailureReason::kBadResponse},
    {SOFTIB_WC_REM_INV_REQ_ERR, FailureReason::kPeerRefusedRequest,
     SOFTIB_HW_REQ_REMOTE_INVALID_REQUEST},
    {SOFTIB_WC_REM_ACCESS_ERR, FailureReason::kPeerRefusedAccess,
     SOFTIB_HW_REQ_REMOTE_ACCESS_ERRORS},
    {SOFTIB_WC_REM_OP_ERR, FailureReason::kPeerFailed},
    {SOFTIB_WC_RETRY_EXC_ERR, FailureReason::kRetriesExceeded,
     SOFTIB_HW_REQ_TRANSPORT_RETRIES_EXCEEDED},
    {SOFTIB_WC_RNR_RETRY_EXC_ERR, FailureReason::kRnrRetriesExceeded,
     SOFTIB_HW_REQ_RNR_RETRIES_EXCEEDED},
    {SOFTIB_WC_WR_FLUSH_ERR, FailureReason::kBadSend, SOFTIB_HW_REQ_CQE_FLUSH_ERROR},
});

SendError send_error(Status status) {
  const auto* row = std::ranges::find(kSendErrors, status, &SendError::status);
  return row != kSendErrors.end() ? *row : SendError{status, FailureReason::kBadSend};
}

}  // namespace

[[gnu::noinline]] void Qp::report(Failure failure, std::uint64_t wr_id) const {
  if (strict_) {
    strict_->diagnose(failure, wr_id);
  }
  failure.qpn = qpn_;
  failure.peer_lid = attr_.av.dlid;
  failure.peer_qpn = attr_.dest_qpn;
  port().report(failure);
}

[[gnu::noinline, gnu::cold]] void Qp::count_failed_send(Status status) const {
  count(SOFTIB_HW_REQ_CQE_ERROR);
  if (const auto counter = send_error(status).counter) {
    count(*counter);
  }
}

[[gnu::noinline, gnu::cold]] void Qp::count_failed_receive(Status status) const {
  count(SOFTIB_HW_RESP_CQE_ERROR);
  if (status == SOFTIB_WC_WR_FLUSH_ERR) {
    count(SOFTIB_HW_RESP_CQE_FLUSH_ERROR);
  } else if (status == SOFTIB_WC_LOC_LEN_ERR) {
    count(SOFTIB_HW_RESP_LOCAL_LENGTH_ERROR);
  }
}

[[gnu::noinline]] void Requester::report(const SendWqe& wqe) const {
  Failure failure{send_error(wqe.status).reason};
  if (failure.reason == FailureReason::kBadSendKey) {
    const std::uint32_t rights = wqe.is_read_or_atomic() ? +SOFTIB_ACCESS_LOCAL_WRITE : kLocalRead;
    qp_.hca().keys().explain(qp_.accessor(), wqe.sges(), rights, failure);
    page_fault_.explain(failure);
  } else if (failure.reason == FailureReason::kBadKeyOperation) {
    const softib_send_wqe& wr = wqe.wr;
    const std::uint32_t bound = wr.opcode == SOFTIB_WR_BIND_MW ? wr.bind.mw_rkey : wr.reg.key;
    failure.key = wr.opcode == SOFTIB_WR_LOCAL_INV ? wr.ex : bound;
  } else if (failure.reason == FailureReason::kBadSendLength) {
    failure.length = wqe.length;
  }
  qp_.report(failure, wqe.wr.wr_id);
}

[[gnu::noinline]] void Responder::report(const Fault* fault, const Burst& request) const {
  const std::uint32_t right = right_needed_for(request.operation);
  Failure failure{fault->reason};
  if (fault == &kBadOpcode) {
    failure.rights = right & ~qp_.attr().access;
    failure.reason = failure.rights != 0 ? FailureReason::kQpLacksRight : failure.reason;
  } else if (fault == &kMisaligned) {
    failure.address = request.address;
  } else if (fault == &kTooManyReads) {
    failure.length = qp_.attr().max_dest_rd_atomic;
  } else if (fault == &kBadRKey) {
    const std::uint32_t length = is_atomic(request.operation) ? 8 : request.dma_length;
    const softib_sge range = request.operation == Operation::kWrite
                                 ? write_target_
                                 : softib_sge{request.address, length, request.r_key};
    qp_.hca().keys().explain(qp_.accessor(), {&range, 1}, right, failure);
    page_fault_.explain(failure);
  } else if (fault == &kBadInvalidate) {
    failure.key = request.trailer_value;
  } else if (fault == &kReceiveTooSmall) {
    failure.length = wqe_.length;
  } else if (fault == &kBadReceiveKey) {
    qp_.hca().keys().explain(buffer_owner_, wqe_.sges(), SOFTIB_ACCESS_LOCAL_WRITE, failure);
    page_fault_.explain(failure);
  }
  qp_.report(failure, wqe_.wr_id);
}

}  // namespace softib::hca
