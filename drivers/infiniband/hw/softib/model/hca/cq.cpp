// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/cq.hpp"

#include "hca/hca.hpp"

namespace softib::hca {

Cq::Cq(Hca& hca, const softib_hw_cq_params& params)
    : hca_(hca), context_(params.context), user_(params.user), ring_(params.ring, params.user) {}

Cq::Push Cq::push(const softib_cqe& cqe, std::uint32_t qpn, bool solicited) {
  const Guard guard(lock_);
  if (in_error_) {
    return Push::kInError;
  }
  if (!ring_.push(cqe, qpn)) {
    in_error_ = true;
    return Push::kOverflow;
  }
  ++newest_;
  // An error counts as solicited, IBA 11.4.2.2.
  solicited = solicited || cqe.status != SOFTIB_WC_SUCCESS;
  newest_solicited_ = solicited ? newest_ : newest_solicited_;
  if (!armed_ || !(solicited || wants_any_)) {
    return Push::kQuiet;
  }
  disarm();
  return Push::kNotify;
}

std::uint32_t Cq::capacity() {
  const Guard guard(lock_);
  return ring_.capacity();
}

void Cq::disarm() {
  armed_ = wants_any_ = false;
  newest_notified_ = newest_;
}

// The specification has a program poll again after arming. ConnectX is armed with the consumer's
// index and needs no such poll, so programs that were written for it leave that out.
bool Cq::arm(bool solicited_only) {
  {
    const Guard guard(lock_);
    armed_ = true;
    wants_any_ = wants_any_ || !solicited_only;
    const std::uint32_t waiting = ring_.unconsumed();
    const std::uint64_t wanted = wants_any_ ? newest_ : newest_solicited_;
    if (!user_ || wanted <= newest_notified_ || newest_ - wanted >= waiting) {
      return waiting != 0;
    }
    disarm();
  }
  hca_.ops().completion(context_);
  return true;
}

Error Cq::resize(softib_hw_resize& move) {
  const Guard guard(lock_);
  return ring_.resize(move);
}

}  // namespace softib::hca
