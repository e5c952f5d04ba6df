// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/rate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <softib/rates.hpp>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// Indexed by the bit's position in PortInfo's masks.
constexpr std::array<std::uint8_t, 5> kWidths{1, 4, 8, 12, 2};
constexpr std::array kBaseSpeeds{Speed::kSdr, Speed::kDdr, Speed::kQdr};
constexpr std::array kExtendedSpeeds{Speed::kFdr, Speed::kEdr, Speed::kHdr, Speed::kNdr};

template <typename T, std::size_t N>
std::optional<T> best_in_mask(const std::array<T, N>& values, std::uint64_t mask) {
  std::optional<T> best;
  for (std::size_t bit = 0; bit < N; ++bit) {
    if (((mask >> bit) & 1U) != 0) {
      best = std::max(best.value_or(values.at(bit)), values.at(bit));
    }
  }
  return best;
}

}  // namespace

std::string_view speed_name(Speed speed) { return kSpeedNames.at(static_cast<std::size_t>(speed)); }

std::optional<Speed> parse_speed(std::string_view name) {
  const auto* found = std::ranges::find_if(kSpeedNames, [name](std::string_view known) {
    return std::ranges::equal(name, known, [](char a, char b) {
      return std::toupper(static_cast<unsigned char>(a)) == b;
    });
  });
  if (found == kSpeedNames.end()) {
    return std::nullopt;
  }
  return static_cast<Speed>(found - kSpeedNames.begin());
}

std::optional<std::uint8_t> parse_width(std::string_view name) {
  if (name.ends_with('x') || name.ends_with('X')) {
    name.remove_suffix(1);
  }
  const auto* found = std::ranges::find(kWidths, parse_unsigned(name, 10).value_or(0));
  return found == kWidths.end() ? std::nullopt : std::optional(*found);
}

double data_gbps(Rate rate) {
  return data_mbps(rate.width, static_cast<unsigned>(rate.speed) + 1) / 1000.0;
}

std::string rate_name(Rate rate) {
  return fmt::format("{}x{}", rate.width, speed_name(rate.speed));
}

std::string PartialRate::name() const {
  return fmt::format("{}{}", width ? fmt::format("{}x", *width) : "",
                     speed ? speed_name(*speed) : "");
}

std::string PartialRate::options() const {
  return fmt::format("{}{}{}", width ? fmt::format("--width {}x", *width) : "",
                     width && speed ? " " : "",
                     speed ? fmt::format("--speed {}", speed_name(*speed)) : "");
}

PartialRate RateOptions::parse() const {
  const PartialRate rate{parse_width(width.value_or("")), parse_speed(speed.value_or(""))};
  if (width && !rate.width) {
    throw UsageError("\"{}\" is no link width; choose 1x, 2x, 4x, 8x or 12x", *width);
  }
  if (speed && !rate.speed) {
    throw UsageError("\"{}\" is no link speed; choose one of {}", *speed,
                     fmt::join(kSpeedNames, ", "));
  }
  return rate;
}

std::optional<std::uint8_t> width_from_mask(std::uint64_t mask) {
  return best_in_mask(kWidths, mask);
}

std::optional<Speed> speed_from_masks(std::uint64_t base, std::uint64_t extended) {
  const auto speed = best_in_mask(kExtendedSpeeds, extended);
  return speed ? speed : best_in_mask(kBaseSpeeds, base);
}

}  // namespace softib::cli
