// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The receive side of a QP, for every transport, IBA 9.7.4 and 9.8. All of it runs under the QP's
// lock.
#pragma once

#include <softib/hw.h>

#include <array>
#include <cstdint>
#include <optional>

#include "base/memory.hpp"
#include "hca/held_datagrams.hpp"
#include "hca/keys.hpp"
#include "hca/packets.hpp"
#include "hca/ring.hpp"
#include "hca/wqe.hpp"
#include "wire/aeth.hpp"

namespace softib::hca {

class Qp;
class Srq;

// What is wrong with a request, and what follows from it, IBA 9.9.3 and 11.6.3.2.
struct Fault {
  FailureReason reason{};
  std::optional<std::uint8_t> nak{};
  Status status{};                         // For the receive in use, if there is one.
  std::optional<softib_hw_event> event{};  // Only if the sender is to blame, not the receive.
};

inline constexpr Fault kNotReady;  // No receive is posted, which doesn't fail the QP.
inline constexpr Fault kNoPage;    // Nor does a page that is on its way.
inline constexpr Fault kBadOpcode{FailureReason::kBadOpcode, syndrome::kInvalidRequest,
                                  SOFTIB_WC_REM_INV_REQ_ERR, SOFTIB_EVENT_QP_REQ_ERR};
inline constexpr Fault kBadLength{FailureReason::kBadLength, syndrome::kInvalidRequest,
                                  SOFTIB_WC_REM_INV_REQ_ERR, SOFTIB_EVENT_QP_ACCESS_ERR};
inline constexpr Fault kMisaligned{FailureReason::kMisaligned, syndrome::kInvalidRequest,
                                   SOFTIB_WC_REM_INV_REQ_ERR, SOFTIB_EVENT_QP_ACCESS_ERR};
inline constexpr Fault kTooManyReads{FailureReason::kTooManyReads, syndrome::kInvalidRequest,
                                     SOFTIB_WC_REM_INV_REQ_ERR, SOFTIB_EVENT_QP_ACCESS_ERR};
inline constexpr Fault kBadRKey{FailureReason::kBadRKey, syndrome::kRemoteAccessError,
                                SOFTIB_WC_LOC_ACCESS_ERR, SOFTIB_EVENT_QP_ACCESS_ERR};
// Class J: the requester is told nothing.
inline constexpr Fault kBadInvalidate{FailureReason::kBadInvalidate, {}, SOFTIB_WC_MW_BIND_ERR};
inline constexpr Fault kReceiveTooSmall{FailureReason::kReceiveTooSmall, syndrome::kInvalidRequest,
                                        SOFTIB_WC_LOC_LEN_ERR};
inline constexpr Fault kBadReceiveKey{FailureReason::kBadReceiveKey,
                                      syndrome::kRemoteOperationalError, SOFTIB_WC_LOC_PROT_ERR};
inline constexpr Fault kBadReceive{FailureReason::kBadReceive, syndrome::kRemoteOperationalError,
                                   SOFTIB_WC_LOC_QP_OP_ERR};

// A function that returns a Fault gives one of those above, or null for success.
class Responder {
 public:
  Responder(Qp& qp, const softib_hw_qp_params& params, const Accessor& accessor);
  [[nodiscard]] bool allocate(const softib_hw_qp_params& params);

  void start(std::uint32_t psn);
  void reset();

  [[nodiscard]] std::uint32_t expected_psn() const { return wire_psn(expected_psn_); }
  [[nodiscard]] Srq* srq() const { return srq_; }
  [[nodiscard]] const RecvRing& ring() const { return ring_; }

  Dropped receive_datagram(const Burst& burst, std::uint16_t p_key_index);
  Dropped receive_unreliable(const Burst& burst);
  Dropped receive_reliable(const Burst& burst);

  // Whether the runner has anything to do here.
  [[nodiscard]] bool has_work() const {
    const bool needs_pages = serving_ != accepted_ || !held_.empty();
    return (needs_pages ? !page_fault_.pending() : acknowledge_.has_value()) ||
           invalidation_.has_value();
  }

  // Whether that is one acknowledgement, which can then be had without next_burst().
  [[nodiscard]] bool only_acknowledges() const {
    return acknowledge_ && serving_ == accepted_ && !invalidation_;
  }
  void acknowledge(Burst& burst);

  // It owes the results between these two indices.
  [[nodiscard]] std::uint32_t serving() const { return serving_; }
  [[nodiscard]] std::uint32_t accepted() const { return accepted_; }

  // Completes a send with invalidate once copies through its key have ended. False until then.
  [[nodiscard]] bool settle_invalidation() { return !invalidation_ || finish_invalidation(); }

  // Takes the burst to have left. If the port then takes only some of it, put_back() follows.
  Next next_burst(Burst& burst);
  void put_back(std::uint32_t packets_taken);

  // Gives up the results that are still to be sent, but not the last acknowledgement.
  void abandon_results() { serving_ = accepted_; }

  // On the way to Reset: also forgets a message that has yet to complete.
  void abandon_all() {
    abandon_results();
    invalidation_.reset();
    held_.clear();
  }

  // Flushes a bounded number of receives, and tells how many.
  std::uint32_t flush();

 private:
  struct Acknowledge {
    std::uint64_t psn;
    std::uint8_t syndrome;
  };

  // A read or an atomic, kept to answer its duplicates.
  struct Result {
    std::uint64_t first_psn;
    std::uint64_t address;  // A read's first byte; for an atomic, the value that it found.
    std::uint32_t length;
    std::uint32_t r_key;
    std::uint32_t msn;
    std::uint32_t packets;
    std::uint32_t start;  // The packet that the latest request asked for first.
    std::uint32_t next;   // The packet to send next.
    bool atomic;
  };

  // A send with invalidate that has arrived, but can't complete yet.
  struct Invalidation {
    softib_cqe cqe;
    bool solicited;
    bool missed_requests;
  };

  // responder.cpp: sequence and errors.
  const Fault* execute_datagram(const Burst& burst, std::uint16_t p_key_index);
  void resume_datagram();
  const Fault* unless_paging(const Fault& fault) {
    return page_fault_.postponed() ? &kNoPage : &fault;
  }
  const Fault* execute_in_order(const Burst& burst, bool& wants_receive);
  [[gnu::cold]] const Fault* execute_singly(const Burst& burst, std::uint32_t from,
                                            bool& wants_receive);
  void refuse(const Fault* fault, const Burst& request, bool wants_receive);
  void fail(const Fault* fault, const Burst& request);
  void nak(std::uint8_t syndrome);

  // responder_messages.cpp: sends and writes. Each takes a burst whole or not at all.
  const Fault* execute(const Burst& burst);
  const Fault* execute_send(const Burst& burst);
  const Fault* execute_write(const Burst& burst);
  const Fault* claim_receive(std::uint64_t needed_bytes = 0);
  [[nodiscard]] softib_cqe completion_for(const Burst& burst, std::uint64_t length) const;
  void finish_receive(softib_cqe cqe, bool solicited);
  void abort_receive(Status status);
  [[nodiscard]] bool finish_invalidation();

  // responder_results.cpp: reads, atomics and all that the responder sends.
  Result& result(std::uint32_t index) { return results_[index % results_.size()]; }
  const Fault* execute_read(const Burst& burst);
  const Fault* execute_atomic(const Burst& burst);
  [[nodiscard]] const Fault* check_result_request(const Burst& burst, softib_access right) const;
  void accept(const Result& accepted);
  std::optional<std::uint32_t> find_result(std::uint64_t psn);
  void serve_from(std::uint32_t index);
  void repeat_result(const Burst& burst, std::uint64_t psn);
  [[nodiscard]] bool build_result(Result& owed, Burst& burst);

  // qp_failure.cpp
  [[gnu::cold]] void report(const Fault* fault, const Burst& request) const;

  Qp& qp_;
  Srq* const srq_;
  RecvRing ring_;
  const Accessor buffer_owner_;  // An SRQ's buffers are in its own PD.
  Array<softib_sge> wqe_data_;
  RecvWqe wqe_{};
  bool has_wqe_ = false;

  std::uint64_t expected_psn_ = 0;
  std::uint32_t msn_ = 0;
  bool awaiting_retry_ = false;  // A NAK has gone out, and later packets get no other.

  // The message in progress.
  std::optional<Operation> message_;
  std::uint64_t received_bytes_ = 0;
  softib_sge write_target_{};
  std::optional<Invalidation> invalidation_;

  PageFault page_fault_;
  HeldDatagrams held_;

  std::optional<Acknowledge> acknowledge_;  // Leaves after all results.

  // Indices into results_, which only grow.
  std::uint32_t accepted_ = 0;
  std::uint32_t answered_ = 0;  // Those before it have been sent whole once.
  std::uint32_t serving_ = 0;   // Those before it have nothing to send.
  std::array<Result, SOFTIB_MAX_RD_ATOMIC> results_{};

  // What the last burst was, for put_back().
  std::optional<Acknowledge> sent_acknowledge_;
  std::uint64_t sent_psn_ = 0;
};

}  // namespace softib::hca
