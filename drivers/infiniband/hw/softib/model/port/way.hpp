// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The cables that a sender's last burst crossed, all of them plain, on its way to a CA.
//
// Until the fabric changes, a burst with the same headers would pass the same checks and take the
// same ports. So it is only counted there.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/memory.hpp"
#include "base/sync.hpp"
#include "wire/burst.hpp"

namespace softib {
namespace fabric {
struct Port;
}  // namespace fabric

class Way : Immovable {
 public:
  struct Cable {
    fabric::Port* out;
    std::uint8_t vl;
  };

  // The edition is that of the fabric's mutex.
  [[nodiscard]] bool suits(const fabric::Port& start, const Burst& burst,
                           std::uint64_t edition) const {
    return edition == edition_ && &start == cables_[0].out && burst.dlid == dlid_ &&
           burst.sl == sl_ && burst.p_key == p_key_ && burst.longest_payload() <= mtu_bytes_;
  }
  [[nodiscard]] std::span<const Cable> cables() const { return {cables_.data(), count_}; }

  // It suits nothing from begin() until end().
  void begin() {
    edition_ = kNone;
    count_ = 0;
    mtu_bytes_ = UINT32_MAX;
  }

  // False if memory runs out. Never sleeps.
  [[nodiscard]] bool add(Cable cable, std::uint32_t mtu_bytes) {
    if (count_ == cables_.size() && !grow()) {
      return false;
    }
    cables_[count_++] = cable;
    mtu_bytes_ = std::min(mtu_bytes_, mtu_bytes);
    return true;
  }

  void end(const Burst& burst, std::uint64_t edition) {
    edition_ = edition;
    dlid_ = burst.dlid;
    p_key_ = burst.p_key;
    sl_ = burst.sl;
  }

 private:
  static constexpr std::uint64_t kNone = UINT64_MAX;

  [[gnu::noinline, gnu::cold]] bool grow() {
    auto grown = Array<Cable>::make(2 * cables_.size(), Alloc::kNoWait);
    if (grown.empty()) {
      return false;
    }
    std::copy(cables_.begin(), cables_.end(), grown.begin());
    cables_ = grown.span();
    long_ = std::move(grown);
    return true;
  }

  std::uint64_t edition_ = kNone;
  std::uint32_t mtu_bytes_ = 0;  // The least on the way.
  std::uint16_t dlid_ = 0;
  std::uint16_t p_key_ = 0;
  std::uint8_t sl_ = 0;
  std::uint8_t count_ = 0;
  std::array<Cable, 8> short_{};  // A fat tree of three levels needs 6.
  Array<Cable> long_;
  std::span<Cable> cables_{short_};
};

}  // namespace softib
