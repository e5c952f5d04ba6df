// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

struct TimeUnit {
  std::string_view name;
  double ns;
};
// Times are printed in the first of these that fits, so in seconds at the most.
constexpr std::array<TimeUnit, 7> kTimeUnits{
    {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"µs", 1e3}, {"ns", 1}, {"m", 60e9}, {"h", 3600e9}}};
constexpr double kLongestNs = 1e18;

struct Quantity {
  double value;
  std::string_view unit;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || !std::isfinite(value) || value < 0) {
    return std::nullopt;
  }
  return Quantity{value, trim({stop, end})};
}

}  // namespace

std::uint32_t parse_probability_ppb(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (quantity && (quantity->unit.empty() || quantity->unit == "%")) {
    const double ppb = quantity->value * (quantity->unit.empty() ? 1e9 : 1e7);
    if (ppb > 0 && ppb < 0.5) {
      throw UsageError("\"{}\" is below the smallest probability, 1e-9", text);
    }
    if (ppb <= kCertainPpb) {
      return static_cast<std::uint32_t>(std::lround(ppb));
    }
  }
  throw UsageError("\"{}\" is no probability; give 0 to 1, as in 0.01, or a percentage, as in 1%",
                   text);
}

std::string format_probability(std::uint32_t ppb) { return fmt::format("{:g}%", ppb / 1e7); }

std::string exact_probability(std::uint32_t ppb) { return fmt::format("{}%", ppb / 1e7); }

std::uint32_t parse_gbps_as_mbps(std::string_view text) {
  constexpr std::array<std::string_view, 5> kUnits{"", "G", "Gb/s", "Gbit/s", "Gbps"};
  const auto quantity = parse_quantity(text);
  if (!quantity || quantity->value < 0.001 || quantity->value > 1e6 ||
      std::ranges::count(kUnits, quantity->unit) == 0) {
    throw UsageError("\"{}\" is no rate; give Gb/s, from 0.001 on, as in 25", printable(text));
  }
  return static_cast<std::uint32_t>(std::lround(quantity->value * 1000));
}

std::uint64_t parse_duration_ns(std::string_view text) {
  if (const auto quantity = parse_quantity(text)) {
    if (quantity->value == 0 && quantity->unit.empty()) {
      return 0;
    }
    for (const TimeUnit& unit : kTimeUnits) {
      if (quantity->unit == unit.name && quantity->value * unit.ns <= kLongestNs) {
        return static_cast<std::uint64_t>(std::llround(quantity->value * unit.ns));
      }
    }
  }
  throw UsageError("\"{}\" is no time; give a number and one of ns, us, ms, s, m and h, as in 5ms",
                   text);
}

std::uint64_t parse_timeout_ns(std::string_view text) {
  const auto quantity = parse_quantity(text);
  return parse_duration_ns(
      fmt::format("{}{}", text, quantity && quantity->unit.empty() ? "s" : ""));
}

std::string format_duration(std::uint64_t ns) {
  const auto value = static_cast<double>(ns);
  for (const TimeUnit& unit : kTimeUnits) {
    if (value >= unit.ns) {
      return fmt::format("{:.4g}{}", value / unit.ns, unit.name);
    }
  }
  return "0ns";
}

std::string exact_duration(std::uint64_t ns) {
  const auto* unit = std::ranges::find_if(kTimeUnits, [ns](const TimeUnit& each) {
    return ns % static_cast<std::uint64_t>(each.ns) == 0;
  });
  return fmt::format("{}{}", ns / static_cast<std::uint64_t>(unit->ns), unit->name);
}

}  // namespace softib::cli
