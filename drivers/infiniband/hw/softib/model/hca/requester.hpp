// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The send side of a QP, for every transport, IBA 9.7 and 9.8. All of it runs under the QP's lock.
#pragma once

#include <softib/hw.h>

#include <algorithm>
#include <cstdint>

#include "base/memory.hpp"
#include "hca/packets.hpp"
#include "hca/paging.hpp"
#include "hca/ring.hpp"
#include "hca/wqe.hpp"

namespace softib::hca {

class Qp;

// Only the QP's runner completes sends, between two bursts. So no buffer goes back to its owner
// while a burst still borrows it, whenever the acknowledgement or the error comes.
class Requester {
 public:
  Requester(Qp& qp, const softib_hw_qp_params& params);
  [[nodiscard]] bool allocate();

  void start(std::uint32_t psn);
  void reset();
  void recover();  // From SQE.
  void discard_posted() { ring_.discard_all(); }
  void reload_retries();

  [[nodiscard]] std::uint32_t next_psn() const { return wire_psn(sent_psn_); }
  [[nodiscard]] bool drained() const { return oldest_ == fetched_; }
  [[nodiscard]] bool idle() const { return drained() && ring_.posted() == 0; }

  // Completes what is finished, or fails the QP for the oldest request.
  void retire();

  // Flushes a bounded number of requests, and tells whether more remain.
  bool flush();

  // Takes the burst to have left. If the port then takes only some of it, put_back() follows.
  Next next_burst(Burst& burst);
  void put_back(std::uint32_t packets_taken);

  // When the runner has nothing left to do: the time to call expire() at, or 0.
  std::uint64_t deadline_ns();
  void expire(std::uint64_t time_ns);

  Dropped receive(const Burst& burst);

  // For a strict QP.

  struct Origin {
    const SendWqe& wqe;
    std::uint32_t position;  // Of the request, past the ring's oldest.
    std::uint32_t packet;    // Of the burst, within the request.
  };

  SendRing& ring() { return ring_; }
  void limit_window(std::uint32_t requests) {
    most_in_flight_ = std::min(requests, static_cast<std::uint32_t>(window_.size()));
  }
  Origin last_burst() {
    const SendWqe& wqe = at(sending_);
    return {wqe, sending_ - oldest_, static_cast<std::uint32_t>(burst_psn_ - wqe.first_psn)};
  }

 private:
  // Requests in flight; more wait in the ring. A power of two.
  static constexpr std::uint32_t kMaxWindow = 128;

  SendWqe& at(std::uint32_t index) { return window_[index & (window_.size() - 1)]; }

  // requester.cpp: from the ring to the wire.
  bool fetch();
  [[nodiscard]] Status check(SendWqe& wqe) const;
  [[nodiscard]] bool may_start(const SendWqe& wqe) const;
  Next execute_local(SendWqe& wqe);
  [[nodiscard]] bool build(const SendWqe& wqe, Burst& burst);
  void address_datagram(const SendWqe& wqe, Burst& burst) const;
  void complete(const SendWqe& wqe, Status status);

  // requester_reliability.cpp: responses, timers and retries.
  SendWqe& awaited();
  [[nodiscard]] bool acknowledge_up_to(std::uint64_t psn);
  void advance_to(std::uint64_t psn);
  void receive_acknowledge(const Burst& burst, std::uint64_t psn);
  void receive_rnr_nak(std::uint8_t timer);
  void receive_result(const Burst& burst, std::uint64_t psn);
  [[nodiscard]] Status store_result(const Burst& burst);
  void retry_after_gap();
  void retry();
  void rewind();

  // qp_failure.cpp
  [[gnu::cold]] void report(const SendWqe& wqe) const;

  Qp& qp_;
  SendRing ring_;
  const bool signal_all_;
  Array<SendWqe> window_;
  Array<softib_sge> window_data_;
  std::uint32_t most_in_flight_ = 0;

  // Indices into the window, which only grow: oldest_ <= awaited_, sending_ <= fetched_.
  std::uint32_t oldest_ = 0;   // Not yet completed; the ring's oldest entry.
  std::uint32_t awaited_ = 0;  // None before it needs a response.
  std::uint32_t sending_ = 0;
  std::uint32_t fetched_ = 0;

  // acked_psn_ <= send_psn_ <= sent_psn_ <= fetched_psn_. Each is one past the last such packet.
  std::uint64_t acked_psn_ = 0;
  std::uint64_t send_psn_ = 0;  // Goes back for a retry.
  std::uint64_t sent_psn_ = 0;
  std::uint64_t fetched_psn_ = 0;
  std::uint64_t burst_psn_ = 0;  // Where the last burst began.

  std::uint32_t reads_outstanding_ = 0;  // Atomics too.
  std::uint64_t ack_deadline_ns_ = 0;
  std::uint64_t rnr_deadline_ns_ = 0;
  std::uint64_t rnr_since_ns_ = 0;  // The first RNR NAK since there was progress.
  std::uint8_t retries_left_ = 0;
  std::uint8_t rnr_retries_left_ = 0;
  bool retrying_ = false;  // Gaps in the responses are old news until there is progress.
  PageFault page_fault_;   // Nothing is sent while it is pending.
};

}  // namespace softib::hca
