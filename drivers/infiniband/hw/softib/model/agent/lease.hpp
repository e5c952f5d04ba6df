// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The countdown after which a management key no longer protects against a Get, IBA 14.2.4.2.
#pragma once

#include <cstdint>

#include "base/work.hpp"

namespace softib::agent {

// It needs no timer, as only a MAD can see that it has run out.
class Lease {
 public:
  // For a wrong key. A countdown that has begun goes on, and a period of 0 never ends.
  void start(std::uint16_t period_s) {
    if (end_ns_ == 0 && period_s != 0) {
      end_ns_ = now_ns() + period_s * kSecondNs;
    }
  }

  void stop() { end_ns_ = 0; }

  // Stops it, and says so, if it has run out.
  [[nodiscard]] bool expire() {
    if (end_ns_ == 0 || now_ns() < end_ns_) {
      return false;
    }
    stop();
    return true;
  }

 private:
  std::uint64_t end_ns_ = 0;
};

}  // namespace softib::agent
