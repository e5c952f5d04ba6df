// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Moving a message's bytes between a burst and registered memory. Call these in a read section.
#pragma once

#include <cstdint>

#include "base/memory.hpp"
#include "hca/keys.hpp"
#include "hca/wqe.hpp"
#include "wire/payload.hpp"

namespace softib::hca {

// Copies bytes from the front of a payload to fill an extent. Programs poll a message's last byte,
// so with ends_message that one is stored last, behind a barrier. A message that is one aligned
// 64-bit word is stored whole.
void store(const Extent& extent, Payload& payload, bool ends_message);

// Stores a payload at an offset within an SGE list, which must be long enough. False if a key
// refuses or a page is missing, and then only the SGEs before that one have been written.
[[nodiscard]] bool scatter(const KeyTable& keys, const Accessor& who, SgeList sges,
                           std::uint64_t offset, Payload payload, bool ends_message,
                           PageFault* fault);

// The source of the burst that a QP is sending. It belongs to the QP's runner, and keeps the
// source's keys pinned from the moment the burst is made until release().
class Gather {
 public:
  [[nodiscard]] bool allocate(std::uint32_t max_sge);

  // A range within an SGE list, which must be long enough. False if a key refuses or a page is
  // missing.
  [[nodiscard]] bool from_keys(const KeyTable& keys, const Accessor& who, std::uint32_t rights,
                               SgeList sges, std::uint32_t offset, std::uint32_t length,
                               Payload& payload, PageFault* fault);

  Payload from_bytes(const void* bytes, std::uint32_t length);

  void release() {
    while (pinned_ != 0) {
      pins_[--pinned_] = {};
    }
  }

 private:
  Array<Extent> extents_;
  Array<KeyPin> pins_;
  std::uint32_t pinned_ = 0;
};

}  // namespace softib::hca
