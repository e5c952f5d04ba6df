// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RC responder's reads and atomics, and the responses that it sends, IBA 9.4.4, 9.4.5
// and 9.7.5.
#include <algorithm>

#include "hca/dma.hpp"
#include "hca/hca.hpp"
#include "hca/qp.hpp"
#include "hca/responder.hpp"

namespace softib::hca {

const Fault* Responder::check_result_request(const Burst& burst, softib_access right) const {
  if ((qp_.attr().access & right) == 0 || !burst.first || !burst.last || burst.packets != 1) {
    return &kBadOpcode;
  }
  if (burst.payload.length() != 0) {
    return &kBadLength;
  }
  return accepted_ - answered_ < qp_.attr().max_dest_rd_atomic ? nullptr : &kTooManyReads;
}

[[gnu::noinline]] SOFTIB_FLATTEN const Fault* Responder::execute_read(const Burst& burst) {
  if (const Fault* fault = check_result_request(burst, SOFTIB_ACCESS_REMOTE_READ);
      fault != nullptr) {
    return fault;
  }
  if (burst.dma_length > SOFTIB_MAX_MESSAGE_BYTES) {
    return &kBadLength;
  }
  Extent unused;
  if (burst.dma_length != 0 &&
      !qp_.hca().keys().pin(qp_.accessor(), {burst.address, burst.dma_length, burst.r_key},
                            SOFTIB_ACCESS_REMOTE_READ, unused,
                            {&page_fault_, kBurstBytes, burst.dma_length})) {
    return unless_paging(kBadRKey);
  }
  accept({expected_psn_, burst.address, burst.dma_length, burst.r_key, ++msn_,
          packets_for(burst.dma_length, qp_.mtu()), 0, 0, false});
  return nullptr;
}

[[gnu::noinline]] SOFTIB_FLATTEN const Fault* Responder::execute_atomic(const Burst& burst) {
  constexpr std::uint32_t kSize = sizeof(std::uint64_t);
  if (const Fault* fault = check_result_request(burst, SOFTIB_ACCESS_REMOTE_ATOMIC);
      fault != nullptr) {
    return fault;
  }
  if (burst.address % kSize != 0) {
    return &kMisaligned;
  }
  Extent extent;
  const KeyPin pin = qp_.hca().keys().pin(qp_.accessor(), {burst.address, kSize, burst.r_key},
                                          SOFTIB_ACCESS_REMOTE_ATOMIC, extent, {&page_fault_});
  if (!pin) {
    return unless_paging(kBadRKey);
  }
  // A region's addresses need not be aligned as its memory is.
  if (extent.start % kSize != 0) {
    return &kMisaligned;
  }

  if (StrictQp* strict = qp_.strict()) [[unlikely]] {
    strict->arrivals.land();
  }
  auto* word = reinterpret_cast<std::uint64_t*>(extent.contiguous(0).data());
  std::uint64_t original = burst.compare;
  if (burst.operation == Operation::kFetchAdd) {
    original = __atomic_fetch_add(word, burst.atomic_data, __ATOMIC_SEQ_CST);
  } else {
    __atomic_compare_exchange_n(word, &original, burst.atomic_data, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
  }
  accept({expected_psn_, original, kSize, 0, ++msn_, 1, 0, 0, true});
  return nullptr;
}

void Responder::accept(const Result& accepted) {
  // The oldest result makes room, even if a stale duplicate has just asked for it again.
  serving_ += accepted_ - serving_ == results_.size() ? 1 : 0;
  result(accepted_++) = accepted;
  expected_psn_ += accepted.packets;
  qp_.count(accepted.atomic ? SOFTIB_HW_RX_ATOMIC_REQUESTS : SOFTIB_HW_RX_READ_REQUESTS);
}

std::optional<std::uint32_t> Responder::find_result(std::uint64_t psn) {
  for (std::uint32_t age = 1; age <= results_.size(); ++age) {
    const Result& kept = result(accepted_ - age);
    if (psn >= kept.first_psn && psn < kept.first_psn + kept.packets) {
      return accepted_ - age;
    }
  }
  return std::nullopt;
}

void Responder::serve_from(std::uint32_t index) {
  if (accepted_ - index > accepted_ - serving_) {
    serving_ = index;
  }
}

// A read is run again, from the packet asked for. An atomic only has its old value sent again. A
// duplicate that matches nothing kept is too old to be waited for.
[[gnu::noinline]] void Responder::repeat_result(const Burst& burst, std::uint64_t psn) {
  const std::optional<std::uint32_t> index = find_result(psn);
  if (!index) {
    return;
  }
  Result& kept = result(*index);
  const auto packet = static_cast<std::uint32_t>(psn - kept.first_psn);
  const std::uint32_t done = packet * qp_.mtu();
  const bool same = kept.atomic ? is_atomic(burst.operation)
                                : burst.operation == Operation::kReadRequest &&
                                      burst.address == kept.address + done &&
                                      burst.dma_length == kept.length - done;
  if (same) {
    kept.start = kept.next = packet;
    serve_from(*index);
  }
}

[[gnu::noinline]] SOFTIB_FLATTEN Next Responder::next_burst(Burst& burst) {
  if (!held_.empty()) {
    resume_datagram();
    return Next::kAgain;
  }
  while (serving_ != accepted_ && result(serving_).next == result(serving_).packets) {
    ++serving_;
  }
  if (serving_ != accepted_) {
    qp_.address(burst);
    burst.syndrome = syndrome::kAck;
    Result& owed = result(serving_);
    sent_psn_ = owed.first_psn + owed.next;
    sent_acknowledge_.reset();
    if (!build_result(owed, burst)) {
      if (page_fault_.postponed()) {
        return Next::kAgain;
      }
      // The key has gone since the request was accepted.
      abandon_results();
      burst.address = owed.address;
      burst.dma_length = owed.length;
      burst.r_key = owed.r_key;
      fail(&kBadRKey, burst);
      acknowledge_ = {sent_psn_, syndrome::kRemoteAccessError};
      return Next::kAgain;
    }
    owed.next += burst.packets;
    if (owed.next == owed.packets) {
      answered_ += answered_ == serving_ ? 1 : 0;
      ++serving_;
    }
    return Next::kBurst;
  }
  if (!acknowledge_) {
    return Next::kNothing;
  }
  acknowledge(burst);
  return Next::kBurst;
}

void Responder::acknowledge(Burst& burst) {
  const Acknowledge owed = *acknowledge_;
  acknowledge_.reset();
  sent_acknowledge_ = owed;
  qp_.address(burst);
  burst.operation = Operation::kAcknowledge;
  burst.psn = wire_psn(owed.psn);
  burst.syndrome = owed.syndrome;
  burst.msn = msn_ & kPsnMask;
}

bool Responder::build_result(Result& owed, Burst& burst) {
  burst.psn = wire_psn(owed.first_psn + owed.next);
  burst.msn = owed.msn & kPsnMask;
  if (owed.atomic) {
    burst.operation = Operation::kAtomicAcknowledge;
    burst.atomic_data = owed.address;
    return true;
  }
  burst.operation = Operation::kReadResponse;
  const Cut cut = qp_.cut(burst, owed.length, owed.next);
  burst.first = owed.next == owed.start;
  const softib_sge source{owed.address, owed.length, owed.r_key};
  return qp_.gather().from_keys(qp_.hca().keys(), qp_.accessor(), SOFTIB_ACCESS_REMOTE_READ,
                                {&source, 1}, cut.offset, cut.length, burst.payload, &page_fault_);
}

[[gnu::noinline, gnu::cold]] void Responder::put_back(std::uint32_t packets_taken) {
  if (sent_acknowledge_) {
    // Anything newer stands for it.
    acknowledge_ = acknowledge_ ? acknowledge_ : sent_acknowledge_;
    return;
  }
  const std::uint64_t psn = sent_psn_ + packets_taken;
  if (const std::optional<std::uint32_t> index = find_result(psn)) {
    Result& owed = result(*index);
    owed.next = std::min(owed.next, static_cast<std::uint32_t>(psn - owed.first_psn));
    serve_from(*index);
  }
}

}  // namespace softib::hca
