// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/strict_sends.hpp"

#include <algorithm>

#include "hca/hca.hpp"
#include "hca/qp.hpp"
#include "hca/strict_qp.hpp"

namespace softib::hca {
namespace {

// Bounds the time for which a QP that goes holds its lock.
constexpr std::uint32_t kMostAbandonedChecks = 128;

void extend(StrictSends::Fingerprint& fingerprint, Payload payload) {
  fingerprint.bytes += payload.length();
  while (payload.length() != 0) {
    const std::span<const std::byte> run = payload.take_run();
    fingerprint.crc = softib_os_crc32(fingerprint.crc, run.data(), run.size());
  }
}

}  // namespace

bool StrictSends::allocate() {
  entries_ = Array<Entry>::make(ring_.slots(), Alloc::kCharged);
  return !entries_.empty();
}

void StrictSends::restart() {
  due_ = scheduled_ = noted_ = reads_end_ = fenced_reads_end_ = ring_.oldest();
  unsignalled_ = 0;
  ring_.mark(ring_.capacity());
}

bool StrictSends::copy_next(Post& post) {
  const std::uint32_t position = noted_ - ring_.oldest();
  if (!qp_.sending() || position >= ring_.posted()) {
    return false;
  }
  ring_.read(position, post.wqe);
  post.index = noted_;
  // A request may send what a read has yet to fetch, if a fence stands between the two.
  const bool awaits_read =
      is_ahead(post.wqe.has_flag(SOFTIB_SEND_FENCE) ? reads_end_ : fenced_reads_end_);
  post.is_settled = !awaits_read && !post.wqe.is_read_or_atomic();
  return true;
}

// It ends at a key that refuses, or a page that is yet to be faulted in. Inline data has no SGEs.
StrictSends::Fingerprint StrictSends::fingerprint(const Post& post,
                                                  std::uint32_t most_bytes) const {
  Fingerprint made;
  for (softib_sge rest : post.is_settled ? post.wqe.sges() : SgeList()) {
    for (; rest.length != 0; softib_os_yield()) {
      const std::uint32_t length = std::min({rest.length, most_bytes - made.bytes, kBurstBytes});
      const ReadSection section;
      Extent extent;
      const KeyPin pin =
          qp_.hca().keys().pin(qp_.accessor(), {rest.addr, length, rest.lkey}, kLocalRead, extent);
      if (!pin || length == 0) {
        return made;
      }
      extend(made, Payload(extent));
      rest.addr += length;
      rest.length -= length;
    }
  }
  return made;
}

void StrictSends::note(const Post& post, Fingerprint posted) {
  // Another doorbell may have been quicker, or the queue emptied meanwhile.
  if (post.index != noted_ || !qp_.sending()) {
    return;
  }
  const SendWqe& wqe = post.wqe;
  entry(noted_++) = {0, posted, {}};
  if (wqe.has_flag(SOFTIB_SEND_FENCE)) {
    fenced_reads_end_ = reads_end_;
  }
  if (wqe.is_read_or_atomic()) {
    reads_end_ = noted_;
  }
  unsignalled_ = signal_all_ || wqe.has_flag(SOFTIB_SEND_SIGNALED) ? 0 : unsignalled_ + 1;
  last_wr_id_ = wqe.wr.wr_id;
}

void StrictSends::schedule(std::uint64_t time_ns) {
  for (; scheduled_ != noted_; ++scheduled_) {
    entry(scheduled_).due_ns =
        time_ns + kLeastDelayNs +
        qp_.strict()->choose(Choice::kStart, scheduled_) % (kMostDelayNs - kLeastDelayNs);
  }
  // Only a completion frees slots, so none ever will. That harms no program which posts no more.
  if (qp_.sending() && unsignalled_ >= ring_.capacity() && ring_.may_have_refused(noted_)) {
    qp_.strict()->report(
        {.reason = FailureReason::kUnsignalledQueue, .length = unsignalled_, .wr_id = last_wr_id_});
    unsignalled_ = 0;
  }
}

std::uint32_t StrictSends::count_due(std::uint64_t time_ns) {
  while (due_ != scheduled_ && entry(due_).due_ns <= time_ns) {
    ++due_;
  }
  return is_ahead(due_) ? due_ - ring_.oldest() : 0;
}

std::uint64_t StrictSends::deadline_ns() const {
  return due_ != scheduled_ ? entry(due_).due_ns : 0;
}

// Only the first reading of each byte counts. A later change spoils nothing but a duplicate, and a
// program may know from its peer that the message has arrived.
void StrictSends::compare(const SendWqe& wqe, std::uint32_t position, std::uint32_t offset,
                          Payload payload) {
  auto& [due_ns, posted, sent] = entry(ring_.oldest() + position);
  const std::uint32_t end = std::min(offset + payload.length(), posted.bytes);
  if (offset > sent.bytes || end <= sent.bytes) {
    return;
  }
  extend(sent, payload.slice(sent.bytes - offset, end - sent.bytes));
  if (sent.bytes == posted.bytes && sent.crc != posted.crc) {
    qp_.strict()->report({.reason = FailureReason::kBufferChanged,
                          .address = wqe.data[0].addr,
                          .length = wqe.length,
                          .wr_id = wqe.wr.wr_id});
  }
}

// IBA 10.8.6: an unsignalled request is outstanding until a later one has its completion.
[[gnu::noinline]] void StrictSends::release(bool has_completion) {
  if (has_completion) {
    ring_.mark(1 + ring_.capacity());
    ring_.release();
  } else {
    ring_.pass();
  }
}

// A request that starts finds out for itself that its region has gone.
[[gnu::noinline]] void StrictSends::abandon() {
  Post post;
  const std::uint32_t waiting = qp_.sending() ? std::min(noted_ - due_, kMostAbandonedChecks) : 0;
  for (std::uint32_t index = due_; index != due_ + waiting; ++index) {
    ring_.read(index - ring_.oldest(), post.wqe);
    Failure failure{FailureReason::kBadSendKey};
    qp_.hca().keys().explain(qp_.accessor(), post.wqe.sges(), kLocalRead, failure);
    if (failure.key_fault == KeyFault::kUnknown) {
      qp_.strict()->diagnose(failure, post.wqe.wr.wr_id);
      return;
    }
  }
}

}  // namespace softib::hca
