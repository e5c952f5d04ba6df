// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A fabric with rates, credits and latencies.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace softib::cli {

// The fabric has a default for each that is 0.
struct TimingOptions {
  bool enabled = false;
  std::uint32_t slowdown = 0;
  std::uint32_t credits = 0;
  std::uint32_t cable_ns = 0;
  std::uint32_t switch_ns = 0;

  bool operator==(const TimingOptions&) const = default;
  // Throws UsageError for a value without --timed.
  void check() const;
  // These, and where they say nothing, others.
  [[nodiscard]] TimingOptions over(TimingOptions others) const;
  // "--timed --credits 200", or "".
  [[nodiscard]] std::string options() const;
};

struct TimingOption {
  // Throws UsageError.
  void parse(std::string_view text, TimingOptions& timing) const;

  const char* name;
  std::uint32_t TimingOptions::*value;
  std::uint32_t least;
  std::uint32_t most;
  bool is_time;
  const char* help;
};
inline constexpr std::array<TimingOption, 4> kTimingOptions{{
    {"--slowdown", &TimingOptions::slowdown, 1, SOFTIB_MAX_SLOWDOWN, false,
     "With --timed: time goes N times slower, always [1000 while programs have QPs]"},
    {"--credits", &TimingOptions::credits, SOFTIB_MIN_CREDITS, SOFTIB_MAX_CREDITS, false,
     "With --timed: each lane's buffer, in blocks of 64 bytes [512]"},
    {"--cable-latency", &TimingOptions::cable_ns, 1, SOFTIB_MAX_LATENCY_NS, true,
     "With --timed: of each cable, one way [10ns]"},
    {"--switch-latency", &TimingOptions::switch_ns, 1, SOFTIB_MAX_LATENCY_NS, true,
     "With --timed: of each switch [100ns]"},
}};

}  // namespace softib::cli
