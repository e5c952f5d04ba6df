// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace softib::cli {

// Slowest first.
enum class Speed : std::uint8_t { kSdr, kDdr, kQdr, kFdr10, kFdr, kEdr, kHdr, kNdr };

inline constexpr std::array<std::string_view, 8> kSpeedNames{"SDR", "DDR", "QDR", "FDR10",
                                                             "FDR", "EDR", "HDR", "NDR"};

// A link's width, in physical lanes, and its speed. The default is today's common hardware.
struct Rate {
  std::uint8_t width = 4;
  Speed speed = Speed::kHdr;

  bool operator==(const Rate&) const = default;
};

// A width, a speed, both or neither.
struct PartialRate {
  std::optional<std::uint8_t> width;
  std::optional<Speed> speed;

  bool operator==(const PartialRate&) const = default;
  [[nodiscard]] bool any() const { return width || speed; }
  // This, and where it is silent, another.
  [[nodiscard]] Rate over(Rate other) const {
    return {width.value_or(other.width), speed.value_or(other.speed)};
  }
  [[nodiscard]] PartialRate over(const PartialRate& other) const {
    return {width ? width : other.width, speed ? speed : other.speed};
  }
  // "1x", "QDR" or "1xQDR".
  [[nodiscard]] std::string name() const;
  // "--width 1x --speed QDR".
  [[nodiscard]] std::string options() const;
};

// The values of those options, as typed.
struct RateOptions {
  std::optional<std::string> width;
  std::optional<std::string> speed;

  // Throws UsageError.
  [[nodiscard]] PartialRate parse() const;
};

std::string_view speed_name(Speed speed);
std::optional<Speed> parse_speed(std::string_view name);
// "4x" or "4".
std::optional<std::uint8_t> parse_width(std::string_view name);
// What is left of the signalling rate after its encoding.
double data_gbps(Rate rate);

// "4xHDR".
std::string rate_name(Rate rate);

// The best value in PortInfo's LinkWidth, or LinkSpeed and LinkSpeedExt, masks (IBA 14.2.5.6).
std::optional<std::uint8_t> width_from_mask(std::uint64_t mask);
std::optional<Speed> speed_from_masks(std::uint64_t base, std::uint64_t extended);

}  // namespace softib::cli
