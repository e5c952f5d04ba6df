// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/host_faults.hpp"

#include "base/text.hpp"
#include "hca/hca.hpp"
#include "hca/qp.hpp"

namespace softib::hca {

Error Hca::set_host_faults(const std::uint32_t* registration, const std::uint32_t* qp_creation,
                           const std::uint32_t* qpn, softib_error* error) {
  if (qpn != nullptr) {
    if (*qpn < IdTable<Qp>::kFirstId) {
      return invalid(error, "QP0 and QP1 are the kernel's, which could not bring them back");
    }
    const ReadSection section;
    Qp* qp = qps_.find(*qpn);
    if (qp == nullptr) {
      return refuse(error, Error::kNotFound, "the adapter has no QP ", Hex{*qpn, 1});
    }
    if (const Error result = qp->fail_on_purpose(error); failed(result)) {
      return result;
    }
  }
  if (registration != nullptr) {
    registrations_.set(*registration);
  }
  if (qp_creation != nullptr) {
    qp_creations_.set(*qp_creation);
  }
  return Error::kNone;
}

softib_host_faults Hca::host_faults() const {
  return {.registration = registrations_.left(), .qp_creation = qp_creations_.left()};
}

// A QP that is being destroyed is in Reset, so its work is never queued too late. That work also
// tells the provider, whose handlers must not run under the caller's locks.
Error Qp::fail_on_purpose(softib_error* error) {
  const Guard guard(lock_);
  if (in(SOFTIB_QPS_RESET, SOFTIB_QPS_ERR)) {
    return invalid(error, "QP ", Hex{qpn_, 1},
                   in(SOFTIB_QPS_ERR) ? " is in Error already" : " is in Reset, where none fails");
  }
  report({FailureReason::kInjected});
  raise(SOFTIB_EVENT_QP_FATAL);
  enter(SOFTIB_QPS_ERR);
  work_.queue();
  return Error::kNone;
}

}  // namespace softib::hca
