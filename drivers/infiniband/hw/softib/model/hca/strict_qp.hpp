// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a QP of a strict adapter has besides: the liberties that it takes, and the mistakes that it
// has seen. The transports are the ordinary ones, which this holds back and watches.
#pragma once

#include <softib/hw.h>

#include <array>
#include <cstdint>
#include <optional>

#include "hca/strict_arrivals.hpp"
#include "hca/strict_sends.hpp"
#include "port/failure.hpp"

namespace softib::hca {

class Qp;

enum class Choice : std::uint8_t { kStart, kResult, kLanding };

// Its functions need the QP's lock.
class StrictQp {
 public:
  StrictQp(Qp& qp, SendRing& ring, const softib_hw_qp_params& params)
      : sends(qp, ring, params.signal_all), arrivals(qp), qp_(qp), process_(params.process) {}

  // For the request or the message with that number.
  [[nodiscard]] std::uint64_t choose(Choice choice, std::uint32_t number) const;

  void report(Failure mistake);
  // Reports the mistake that has made a request fail, if it is one.
  void diagnose(const Failure& failure, std::uint64_t wr_id);

  StrictSends sends;
  StrictArrivals arrivals;

 private:
  static constexpr unsigned kMistakes = kFailureReasons - static_cast<unsigned>(kFirstMistake);

  Qp& qp_;
  const softib_process process_;
  // A loop makes the same mistake with request after request. All count as repeats of the first.
  std::array<std::optional<Failure>, kMistakes> first_;
};

}  // namespace softib::hca
