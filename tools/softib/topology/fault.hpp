// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be wrong with a cable, and the options that say so.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "topology/rate.hpp"

namespace softib::cli {

inline constexpr std::uint64_t kMaxDelayNs = 10'000'000'000;
inline constexpr std::uint64_t kMinFlapNs = 1'000'000;           // of each of a flap's two phases
inline constexpr std::uint64_t kMaxFlapNs = 86'400'000'000'000;  // of its period

struct Fault {
  std::uint32_t loss_ppb = 0;
  std::uint32_t corrupt_ppb = 0;
  std::uint64_t delay_ns = 0;
  std::uint64_t seed = 0;
  std::uint64_t flap_period_ns = 0;
  std::uint64_t flap_down_ns = 0;
  bool flap_random = false;
  PartialRate limit{};  // the most that the link trains to

  bool operator==(const Fault&) const = default;
  [[nodiscard]] bool harms_packets() const {
    return loss_ppb != 0 || corrupt_ppb != 0 || delay_ns != 0;
  }
  [[nodiscard]] bool any() const { return harms_packets() || flap_period_ns != 0 || limit.any(); }
  // "loss 1%, delay 5ms".
  [[nodiscard]] std::string describe() const;
  // "--loss 1% --delay 5ms --seed 1", which gives this very fault again.
  [[nodiscard]] std::string options() const;
};

// The values of those options, as typed.
struct FaultWords {
  std::optional<std::string> loss;
  std::optional<std::string> corrupt;
  std::optional<std::string> delay;
  std::optional<std::string> flap;
  std::optional<std::string> down_for;
  std::optional<std::string> seed;
  RateOptions limit;

  [[nodiscard]] bool any() const {
    return loss || corrupt || delay || flap || limit.width || limit.speed;
  }
  // Throws UsageError.
  [[nodiscard]] Fault parse() const;
};

}  // namespace softib::cli
