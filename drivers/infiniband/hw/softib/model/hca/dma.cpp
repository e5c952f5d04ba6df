// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/dma.hpp"

#include <algorithm>

namespace softib::hca {
namespace {

// Calls visit(part, rest) for each SGE's share of a range, until one returns false. The rest is the
// SGE's length from there on. An SGE of no bytes has no share, so its key is never looked at.
template <typename Visit>
bool for_each_part(SgeList sges, std::uint64_t offset, std::uint32_t length, Visit visit) {
  for (const softib_sge& sge : sges) {
    if (length == 0) {
      break;
    }
    if (offset >= sge.length) {
      offset -= sge.length;
      continue;
    }
    const auto rest = static_cast<std::uint32_t>(sge.length - offset);
    const std::uint32_t size = std::min(length, rest);
    if (!visit(softib_sge{sge.addr + offset, size, sge.lkey}, rest)) {
      return false;
    }
    offset = 0;
    length -= size;
  }
  return true;
}

}  // namespace

void store(const Extent& extent, Payload& payload, bool ends_message) {
  const bool ends = ends_message && payload.length() == extent.length && extent.length != 0;
  if (ends && extent.length == sizeof(std::uint64_t)) {
    std::byte* const to = extent.contiguous(0).data();
    if (reinterpret_cast<std::uintptr_t>(to) % sizeof(std::uint64_t) == 0) {
      __atomic_store_n(reinterpret_cast<std::uint64_t*>(to), payload.take_word(), __ATOMIC_RELEASE);
      return;
    }
  }
  Extent body = extent;
  body.length -= ends ? 1 : 0;
  payload.take(body);
  if (ends) {
    __atomic_store_n(reinterpret_cast<std::uint8_t*>(extent.contiguous(body.length).data()),
                     payload.take_byte(), __ATOMIC_RELEASE);
  }
}

bool scatter(const KeyTable& keys, const Accessor& who, SgeList sges, std::uint64_t offset,
             Payload payload, bool ends_message, PageFault* fault) {
  return for_each_part(
      sges, offset, payload.length(), [&](const softib_sge& part, std::uint32_t rest) {
        Extent extent;
        const KeyPin pin = keys.pin(who, part, SOFTIB_ACCESS_LOCAL_WRITE, extent,
                                    {.fault = fault, .soon_bytes = ends_message ? 0 : rest});
        if (pin) {
          store(extent, payload, ends_message);
        }
        return static_cast<bool>(pin);
      });
}

bool Gather::allocate(std::uint32_t max_sge) {
  // A read response or inline data takes one, whatever the send queue allows.
  const std::uint32_t count = std::max(max_sge, 1U);
  extents_ = Array<Extent>::make(count, Alloc::kCharged);
  pins_ = Array<KeyPin>::make(count, Alloc::kCharged);
  return !extents_.empty() && !pins_.empty();
}

bool Gather::from_keys(const KeyTable& keys, const Accessor& who, std::uint32_t rights,
                       SgeList sges, std::uint32_t offset, std::uint32_t length, Payload& payload,
                       PageFault* fault) {
  const bool allowed =
      for_each_part(sges, offset, length, [&](const softib_sge& part, std::uint32_t rest) {
        pins_[pinned_] =
            keys.pin(who, part, rights, extents_[pinned_], {.fault = fault, .soon_bytes = rest});
        return static_cast<bool>(pins_[pinned_++]);
      });
  if (!allowed) {
    release();
    return false;
  }
  payload = Payload(extents_.data(), length);
  return true;
}

Payload Gather::from_bytes(const void* bytes, std::uint32_t length) {
  extents_[0] = Extent::at(bytes, length);
  return Payload(extents_[0]);
}

}  // namespace softib::hca
