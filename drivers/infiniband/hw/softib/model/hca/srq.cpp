// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/srq.hpp"

namespace softib::hca {

Srq::Srq(Hca& hca, const softib_hw_srq_params& params)
    : hca_(hca),
      context_(params.context),
      pdn_(params.pdn),
      max_sge_(params.max_sge),
      user_(params.user),
      ring_(params.ring, params.max_sge, params.user) {}

Take Srq::take(RecvWqe& wqe, std::uint64_t needed_bytes) {
  const Guard guard(lock_);
  const Take taken = ring_.take(wqe, needed_bytes);
  if (taken != Take::kTaken || limit_ == 0 || ring_.posted() >= limit_) {
    return taken;
  }
  limit_ = 0;
  return Take::kTakenAndLimitReached;
}

Error Srq::modify(softib_hw_resize* move, const std::uint32_t* limit) {
  const Guard guard(lock_);
  const std::uint32_t new_limit = limit != nullptr ? *limit : limit_;
  if (new_limit > (move != nullptr ? Ring(move->ring, user_).capacity() : ring_.capacity())) {
    return Error::kInvalid;
  }
  if (const Error error = move != nullptr ? ring_.resize(*move) : Error::kNone; failed(error)) {
    return error;
  }
  limit_ = new_limit;
  return Error::kNone;
}

std::uint32_t Srq::limit() {
  const Guard guard(lock_);
  return limit_;
}

}  // namespace softib::hca
