// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/strict_arrivals.hpp"

#include <algorithm>

#include "hca/hca.hpp"
#include "hca/qp.hpp"
#include "hca/strict_qp.hpp"

namespace softib::hca {
namespace {

// No bus tears a word apart.
bool can_be_torn(const Payload& payload) { return payload.length() > sizeof(std::uint64_t); }

void store_part(Extent extent, const Payload& payload, std::uint32_t offset, std::uint32_t length) {
  Payload part = payload.slice(offset, length);
  extent.start += offset;
  extent.length = length;
  store(extent, part, false);
}

}  // namespace

void StrictArrivals::restart() {
  land();
  held_end_ = 0;
  held_until_ns_ = 0;
}

// Results wait in groups, so that a deep pipeline of reads isn't slowed by the sum of their delays.
std::uint64_t StrictArrivals::hold(std::uint64_t time_ns, std::uint32_t serving,
                                   std::uint32_t accepted) {
  if (late_.length != 0 && time_ns < late_until_ns_) {
    return late_until_ns_;
  }
  land();
  // A QP that has failed flushes at once, and its NAK must not come long after that.
  if (serving == accepted || qp_.in(SOFTIB_QPS_ERR)) {
    return 0;
  }
  if (static_cast<std::int32_t>(serving - held_end_) >= 0) {
    held_end_ = accepted;
    held_until_ns_ = time_ns + qp_.strict()->choose(Choice::kResult, serving) % kMostHoldNs;
  }
  return time_ns < held_until_ns_ ? held_until_ns_ : 0;
}

// A piece from before the last byte lands after all the others. Where nothing but the ACK tells of
// the write, that is so much later that a program which polls the last byte sees it.
[[gnu::noinline]] void StrictArrivals::write(std::uint64_t address, std::uint32_t r_key,
                                             const KeyPin& pin, const Extent& extent,
                                             const Burst& burst) {
  land();
  Payload payload = burst.payload;
  if (!burst.last || !can_be_torn(payload) || !pin.relaxed()) {
    store(extent, payload, burst.last);
    return;
  }
  const std::uint64_t choice = qp_.strict()->choose(Choice::kLanding, messages_++);
  const std::uint32_t most = std::min(payload.length() - 1, kMostLateBytes);
  const std::uint32_t length = most - static_cast<std::uint16_t>(choice) % (most / 2);
  const std::uint32_t start = (choice >> 16 & 1) != 0 ? 0
                                                      : static_cast<std::uint32_t>(choice >> 32) %
                                                            (payload.length() - length);
  store_part(extent, payload, start + length, payload.length() - start - length);
  store_part(extent, payload, 0, start);

  const bool may_wait = qp_.reliable() && burst.ack_request && burst.trailer == Trailer::kNone;
  if (may_wait && late_bytes_.empty()) {
    late_bytes_ = Array<std::byte>::make(kMostLateBytes, Alloc::kNoWait);
  }
  if (!may_wait || late_bytes_.empty()) {
    store_part(extent, payload, start, length);
    return;
  }
  payload.slice(start, length).copy_to(late_bytes_.data());
  late_ = {address + start, length, r_key};
  late_until_ns_ = now_ns() + kLateNs;
}

// The end of the message lands before the rest of its burst.
[[gnu::noinline]] bool StrictArrivals::scatter(const Accessor& who, SgeList sges,
                                               std::uint64_t offset, Payload payload,
                                               bool ends_message, PageFault* fault) {
  land();
  const KeyTable& keys = qp_.hca().keys();
  const auto relaxed = [&](const softib_sge& sge) {
    Extent unused;
    const KeyPin pin = keys.pin(who, sge, SOFTIB_ACCESS_LOCAL_WRITE, unused);
    return pin && pin.relaxed();
  };
  if (!ends_message || !can_be_torn(payload) || !std::ranges::all_of(sges, relaxed)) {
    return hca::scatter(keys, who, sges, offset, payload, ends_message, fault);
  }
  const std::uint32_t rest = payload.length() / 2;
  const std::uint32_t cut =
      payload.length() - 1 - qp_.strict()->choose(Choice::kLanding, messages_++) % rest;
  return hca::scatter(keys, who, sges, offset + cut, payload.slice(cut, payload.length() - cut),
                      false, fault) &&
         hca::scatter(keys, who, sges, offset, payload.slice(0, cut), false, fault);
}

// The region may have gone meanwhile, and then its owner wants no more of the message.
[[gnu::noinline]] void StrictArrivals::land() {
  if (late_.length == 0) {
    return;
  }
  const Extent bytes = Extent::at(late_bytes_.data(), late_.length);
  Payload payload(bytes);
  Extent extent;
  if (const KeyPin pin =
          qp_.hca().keys().pin(qp_.accessor(), late_, SOFTIB_ACCESS_REMOTE_WRITE, extent)) {
    store(extent, payload, false);
  }
  late_ = {};
}

}  // namespace softib::hca
