// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adapters that forgive nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace softib::cli {

struct StrictOptions {
  static constexpr std::uint64_t kDefaultSeed = 1;

  bool enabled = false;
  std::optional<std::uint64_t> seed{};

  bool operator==(const StrictOptions&) const = default;
  // Throws UsageError for a seed alone.
  void check() const;
  // These, and where they say nothing, others. The result has a seed only if one was given.
  [[nodiscard]] StrictOptions over(const StrictOptions& others) const;
  // The seed in force, if the adapters are strict.
  [[nodiscard]] std::optional<std::uint64_t> chosen_seed() const;
  // "--strict --seed 7", or "".
  [[nodiscard]] std::string options() const;
};

}  // namespace softib::cli
