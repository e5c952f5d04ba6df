// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/phy.hpp"

#include <algorithm>
#include <array>

namespace softib::agent {
namespace {

struct Width {
  std::uint8_t lanes;
  std::uint8_t mask;
};
constexpr std::array kWidthsFromWidest{Width{12, 8}, Width{8, 4}, Width{4, 2}, Width{2, 16},
                                       Width{1, 1}};

// Above QDR, LinkSpeedActive stays at QDR and another field tells the truth.
RateMasks masks_of(LinkRate rate) {
  const int base = std::min<int>(rate.speed, SOFTIB_SPEED_QDR) - SOFTIB_SPEED_SDR;
  const int extended = rate.speed - SOFTIB_SPEED_FDR;
  return {width_mask(rate.width), static_cast<std::uint8_t>(1U << base),
          static_cast<std::uint8_t>(extended >= 0 ? 1U << extended : 0),
          rate.speed == SOFTIB_SPEED_FDR10};
}

std::uint8_t with_lower_bits(std::uint8_t bit) {
  return static_cast<std::uint8_t>(bit != 0 ? 2 * bit - 1 : 0);
}

}  // namespace

Text& operator<<(Text& text, LinkRate rate) {
  constexpr std::array kSpeeds{"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"};
  return text << rate.width << "x" << kSpeeds[rate.speed - SOFTIB_SPEED_SDR];
}

std::uint8_t width_mask(std::uint8_t lanes) {
  for (const Width& width : kWidthsFromWidest) {
    if (width.lanes == lanes) {
      return width.mask;
    }
  }
  return 0;
}

RateMasks RateMasks::up_to(LinkRate rate) {
  RateMasks masks = masks_of(rate);
  for (const Width& each : kWidthsFromWidest) {
    // 2x came with HDR, and older tools don't know it.
    if (each.lanes < rate.width && (each.lanes != 2 || rate.speed >= SOFTIB_SPEED_HDR)) {
      masks.width |= each.mask;
    }
  }
  masks.speed = with_lower_bits(masks.speed);
  masks.speed_ext = with_lower_bits(masks.speed_ext);
  return masks;
}

bool RateMasks::has_speed(std::uint8_t wanted) const {
  const RateMasks needed = masks_of({1, wanted});
  if (needed.speed_ext != 0) {
    return (speed_ext & needed.speed_ext) != 0;
  }
  return (speed & needed.speed) != 0 && (fdr10 || !needed.fdr10);
}

RateMasks operator&(const RateMasks& a, const RateMasks& b) {
  return {static_cast<std::uint8_t>(a.width & b.width),
          static_cast<std::uint8_t>(a.speed & b.speed),
          static_cast<std::uint8_t>(a.speed_ext & b.speed_ext), a.fdr10 && b.fdr10};
}

RateMasks operator|(const RateMasks& a, const RateMasks& b) {
  return {static_cast<std::uint8_t>(a.width | b.width),
          static_cast<std::uint8_t>(a.speed | b.speed),
          static_cast<std::uint8_t>(a.speed_ext | b.speed_ext), a.fdr10 || b.fdr10};
}

void Phy::support(RateMasks more) {
  const RateMasks lacking{static_cast<std::uint8_t>(~supported.width),
                          static_cast<std::uint8_t>(~supported.speed),
                          static_cast<std::uint8_t>(~supported.speed_ext), !supported.fdr10};
  enabled = enabled | (more & lacking);
  supported = supported | more;
}

PhysState Phy::state() const {
  if (disabled) {
    return PhysState::kDisabled;
  }
  return up() ? PhysState::kLinkUp : PhysState::kPolling;
}

RateMasks Phy::offer(LinkRate limit) const {
  const LinkRate most{std::min(best.width, limit.width), std::min(best.speed, limit.speed)};
  // A cable carries every lesser rate, even those that only some ports have.
  RateMasks carried = RateMasks::up_to(most);
  carried.width |= most.width > 2 ? width_mask(2) : 0;
  carried.fdr10 = most.speed >= SOFTIB_SPEED_FDR10;
  return disabled ? RateMasks{} : enabled & carried;
}

RateMasks Phy::shown_active() const {
  return masks_of(up() ? active : LinkRate{best.width, SOFTIB_SPEED_SDR});
}

LinkRate negotiate(const RateMasks& a, const RateMasks& b) {
  const RateMasks both = a & b;
  const auto* width =
      std::find_if(kWidthsFromWidest.begin(), kWidthsFromWidest.end(),
                   [&](const Width& each) { return (both.width & each.mask) != 0; });
  if (width == kWidthsFromWidest.end()) {
    return {};
  }
  for (std::uint8_t speed = SOFTIB_SPEED_NDR; speed >= SOFTIB_SPEED_SDR; --speed) {
    if (both.has_speed(speed)) {
      return {width->lanes, speed};
    }
  }
  return {};
}

}  // namespace softib::agent
