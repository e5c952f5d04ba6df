// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/strict.hpp"

#include "error.hpp"

namespace softib::cli {

void StrictOptions::check() const {
  if (seed && !enabled) {
    throw UsageError("--seed needs --strict");
  }
}

StrictOptions StrictOptions::over(const StrictOptions& others) const {
  return {enabled || others.enabled, seed ? seed : others.seed};
}

std::optional<std::uint64_t> StrictOptions::chosen_seed() const {
  return enabled ? std::optional(seed.value_or(kDefaultSeed)) : std::nullopt;
}

std::string StrictOptions::options() const {
  return enabled ? fmt::format("--strict --seed {}", seed.value_or(kDefaultSeed)) : "";
}

}  // namespace softib::cli
