// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/timing.hpp"

#include "error.hpp"
#include "text.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

std::string timing_value(const TimingOption& option, std::uint32_t value) {
  return option.is_time ? exact_duration(value) : std::to_string(value);
}

}  // namespace

void TimingOption::parse(std::string_view text, TimingOptions& timing) const {
  const std::uint64_t given = is_time ? parse_duration_ns(text) : parse_unsigned(text).value_or(0);
  if (given < least || given > most) {
    throw UsageError("{} takes a {} from {} to {}, not \"{}\"", name, is_time ? "time" : "number",
                     timing_value(*this, least), timing_value(*this, most), printable(text));
  }
  timing.*value = static_cast<std::uint32_t>(given);
}

void TimingOptions::check() const {
  for (const TimingOption& option : kTimingOptions) {
    if (this->*option.value != 0 && !enabled) {
      throw UsageError("{} needs --timed", option.name);
    }
  }
}

TimingOptions TimingOptions::over(TimingOptions others) const {
  others.enabled = others.enabled || enabled;
  for (const TimingOption& option : kTimingOptions) {
    if (this->*option.value != 0) {
      others.*option.value = this->*option.value;
    }
  }
  return others;
}

std::string TimingOptions::options() const {
  std::string text = enabled ? "--timed" : "";
  for (const TimingOption& option : kTimingOptions) {
    if (this->*option.value != 0) {
      text += fmt::format(" {} {}", option.name, timing_value(option, this->*option.value));
    }
  }
  return text;
}

}  // namespace softib::cli
