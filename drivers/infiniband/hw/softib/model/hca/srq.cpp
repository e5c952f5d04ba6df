// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/srq.hpp"

namespace softib {
namespace {

constinit LockClass srq_class{"softib_srq", {}};

}  // namespace

Srq::Srq(Hca& hca, const softib_hw_srq_params& params)
    : hca_(hca),
      context_(params.context),
      pdn_(params.pdn),
      max_sge_(params.max_sge),
      user_(params.user),
      ring_(params.ring, params.max_sge, params.user),
      lock_(srq_class) {}

Srq::Take Srq::take(RecvWqe& wqe) {
  const Guard guard(lock_);
  if (!ring_.take(wqe)) {
    return Take::kEmpty;
  }
  if (limit_ == 0 || ring_.posted() >= limit_) {
    return Take::kTaken;
  }
  limit_ = 0;
  return Take::kTakenAndLimitReached;
}

Error Srq::modify(const softib_hw_ring* memory, const std::uint32_t* limit) {
  const Guard guard(lock_);
  const std::uint32_t new_limit = limit != nullptr ? *limit : limit_;
  const std::uint32_t capacity = memory != nullptr ? memory->slots - 1 : ring_.capacity();
  if (new_limit > capacity || (memory != nullptr && failed(ring_.resize(*memory)))) {
    return Error::kInvalid;
  }
  limit_ = new_limit;
  return Error::kNone;
}

std::uint32_t Srq::limit() {
  const Guard guard(lock_);
  return limit_;
}

}  // namespace softib
