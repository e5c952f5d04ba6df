// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/strict_qp.hpp"

#include "base/random.hpp"
#include "hca/hca.hpp"
#include "hca/qp.hpp"

namespace softib::hca {
namespace {

// A step notes no more of a kernel consumer's requests. Their being due brings the next step.
constexpr std::uint32_t kNotesPerStep = 128;

}  // namespace

std::uint64_t StrictQp::choose(Choice choice, std::uint32_t number) const {
  return random_at(qp_.hca().strict()->seed_for_qp(qp_.qpn()),
                   std::uint64_t{static_cast<std::uint8_t>(choice)} << 32 | number);
}

[[gnu::noinline]] void StrictQp::report(Failure mistake) {
  mistake.qpn = qp_.qpn();
  mistake.process = process_;
  std::optional<Failure>& first =
      first_[static_cast<unsigned>(mistake.reason) - static_cast<unsigned>(kFirstMistake)];
  qp_.port().report(first ? *first : first.emplace(mistake));
}

// Taking an R_Key away is how a program ends its peer's access, so only L_Keys count.
void StrictQp::diagnose(const Failure& failure, std::uint64_t wr_id) {
  const bool local = failure.reason == FailureReason::kBadSendKey ||
                     failure.reason == FailureReason::kBadReceiveKey;
  if (local && failure.key_fault == KeyFault::kUnknown &&
      qp_.hca().strict()->was_deregistered(failure.key)) {
    report({.reason = FailureReason::kRegionDeregistered, .key = failure.key, .wr_id = wr_id});
  }
}

// A user's doorbell is the last moment at which the buffers are known to be as they were posted.
// The times count from its end, however long it has taken to read them.
[[gnu::noinline]] void Qp::note_posts() {
  StrictSends& sends = strict_->sends;
  StrictSends::Post post;
  std::uint32_t budget_bytes = StrictSends::kMostReadBytes;
  for (std::uint32_t left = requester_.ring().capacity();; --left, softib_os_yield()) {
    {
      const Guard guard(lock_);
      if (left == 0 || !sends.copy_next(post)) {
        sends.schedule(now_ns());
        return;
      }
    }
    const StrictSends::Fingerprint posted = sends.fingerprint(post, budget_bytes);
    budget_bytes -= posted.bytes;
    const Guard guard(lock_);
    sends.note(post, posted);
  }
}

// The kernel's buffers aren't compared: it sends pages that their owners are free to write to.
[[gnu::noinline]] void Qp::note_kernel_posts() {
  StrictSends& sends = strict_->sends;
  StrictSends::Post post;
  for (std::uint32_t left = kNotesPerStep; left != 0 && sends.copy_next(post); --left) {
    sends.note(post, {});
  }
  sends.schedule(now_ns());
}

[[gnu::noinline]] Next Qp::next_strict_burst(Burst& burst) {
  if (accessor_.kernel) {
    note_kernel_posts();
  }
  const std::uint64_t time_ns = now_ns();
  requester_.limit_window(strict_->sends.count_due(time_ns));
  const std::uint64_t held_until_ns =
      strict_->arrivals.hold(time_ns, responder_.serving(), responder_.accepted());
  for (const std::uint64_t deadline_ns : {held_until_ns, strict_->sends.deadline_ns()}) {
    if (deadline_ns != 0) {
      work_.queue_by(deadline_ns);
    }
  }

  const Next next = next_burst(burst, held_until_ns == 0 && responder_.has_work());
  if (next == Next::kBurst && !turns_.responder_was_last) {
    const auto [wqe, position, packet] = requester_.last_burst();
    strict_->sends.compare(wqe, position, packet * burst.mtu, burst.payload);
  }
  return next;
}

}  // namespace softib::hca
