// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/cq.hpp"

#include <algorithm>

namespace softib {
namespace {

constinit LockClass cq_class{"softib_cq", {}};

}  // namespace

Cq::Cq(Hca& hca, const softib_hw_cq_params& params)
    : hca_(hca),
      context_(params.context),
      user_(params.user),
      ring_(params.ring, params.user),
      lock_(cq_class) {}

Cq::Push Cq::push(const softib_cqe& cqe, std::uint32_t qpn, bool solicited) {
  const Guard guard(lock_);
  if (in_error_) {
    return Push::kInError;
  }
  if (!ring_.push(cqe, qpn)) {
    in_error_ = true;
    return Push::kOverflow;
  }
  // An error counts as solicited, IBA 11.4.2.2.
  const Armed needed =
      solicited || cqe.status != SOFTIB_WC_SUCCESS ? Armed::kSolicited : Armed::kNext;
  if (armed_ < needed) {
    return Push::kQuiet;
  }
  armed_ = Armed::kNo;
  return Push::kNotify;
}

bool Cq::arm(bool solicited_only) {
  const Guard guard(lock_);
  armed_ = std::max(armed_, solicited_only ? Armed::kSolicited : Armed::kNext);
  return !ring_.empty();
}

Error Cq::resize(const softib_hw_ring& memory) {
  const Guard guard(lock_);
  return ring_.resize(memory);
}

}  // namespace softib
