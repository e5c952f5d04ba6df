// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/fault.hpp"

#include <fmt/format.h>

#include <vector>

#include "error.hpp"
#include "text.hpp"
#include "units.hpp"

namespace softib::cli {

std::string Fault::describe() const {
  std::vector<std::string> parts;
  if (flap_period_ns != 0) {
    parts.push_back(fmt::format("flaps {}every {} for {}", flap_random ? "about " : "",
                                format_duration(flap_period_ns), format_duration(flap_down_ns)));
  }
  if (limit.any()) {
    parts.push_back("at most " + limit.name());
  }
  if (loss_ppb != 0) {
    parts.push_back("loss " + format_probability(loss_ppb));
  }
  if (corrupt_ppb != 0) {
    parts.push_back("corrupt " + format_probability(corrupt_ppb));
  }
  if (delay_ns != 0) {
    parts.push_back("delay " + format_duration(delay_ns));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string Fault::options() const {
  std::vector<std::string> parts;
  if (flap_period_ns != 0) {
    parts.push_back(fmt::format("--flap {} --down-for {}", exact_duration(flap_period_ns),
                                exact_duration(flap_down_ns)));
  }
  if (limit.any()) {
    parts.push_back(limit.options());
  }
  if (loss_ppb != 0) {
    parts.push_back("--loss " + exact_probability(loss_ppb));
  }
  if (corrupt_ppb != 0) {
    parts.push_back("--corrupt " + exact_probability(corrupt_ppb));
  }
  if (delay_ns != 0) {
    parts.push_back("--delay " + exact_duration(delay_ns));
  }
  // Beside --flap, a seed would make regular times vary.
  if (flap_period_ns != 0 ? flap_random : harms_packets() || seed != 1) {
    parts.push_back(fmt::format("--seed {}", seed));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

Fault FaultWords::parse() const {
  const auto number = parse_unsigned(seed.value_or("1"));
  if (!number) {
    throw UsageError("\"{}\" is no seed; give a whole number", printable(seed.value_or("")));
  }
  const std::uint64_t period_ns = parse_duration_ns(flap.value_or("0"));
  const std::uint64_t down_ns = down_for ? parse_duration_ns(*down_for) : period_ns / 2;
  if (down_for && period_ns == 0) {
    throw UsageError("--down-for needs --flap, with the time from one failure to the next");
  }
  if (down_for && (down_ns == 0 || down_ns >= period_ns)) {
    throw UsageError("--down-for must be more than 0, and less than the period of --flap");
  }
  return {.loss_ppb = parse_probability_ppb(loss.value_or("0")),
          .corrupt_ppb = parse_probability_ppb(corrupt.value_or("0")),
          .delay_ns = parse_duration_ns(delay.value_or("0")),
          .seed = *number,
          .flap_period_ns = period_ns,
          .flap_down_ns = down_ns,
          .flap_random = period_ns != 0 && seed,
          .limit = limit.parse()};
}

}  // namespace softib::cli
