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

bool allows(const RateMasks& enabled, std::uint8_t speed) {
  const RateMasks needed = masks_of({1, speed});
  if (needed.speed_ext != 0) {
    return (enabled.speed_ext & needed.speed_ext) != 0;
  }
  return (enabled.speed & needed.speed) != 0 && (enabled.fdr10 || !needed.fdr10);
}

std::uint8_t with_lower_bits(std::uint8_t bit) {
  return static_cast<std::uint8_t>(bit != 0 ? 2 * bit - 1 : 0);
}

}  // namespace

std::uint8_t width_mask(std::uint8_t lanes) {
  for (const Width& width : kWidthsFromWidest) {
    if (width.lanes == lanes) {
      return width.mask;
    }
  }
  return 0;
}

void Phy::fit(LinkRate rate) {
  best = rate;
  enabled = supported();
}

PhysState Phy::state() const {
  if (disabled) {
    return PhysState::kDisabled;
  }
  return up() ? PhysState::kLinkUp : PhysState::kPolling;
}

RateMasks Phy::supported() const {
  RateMasks masks = masks_of(best);
  for (const Width& width : kWidthsFromWidest) {
    // 2x came with HDR, and older tools don't know it.
    if (width.lanes < best.width && (width.lanes != 2 || best.speed >= SOFTIB_SPEED_HDR)) {
      masks.width |= width.mask;
    }
  }
  masks.speed = with_lower_bits(masks.speed);
  masks.speed_ext = with_lower_bits(masks.speed_ext);
  return masks;
}

RateMasks Phy::shown_active() const {
  return masks_of(up() ? active : LinkRate{best.width, SOFTIB_SPEED_SDR});
}

LinkRate negotiate(const Phy& a, const Phy& b) {
  const auto* width = std::find_if(
      kWidthsFromWidest.begin(), kWidthsFromWidest.end(),
      [&](const Width& each) { return (a.enabled.width & b.enabled.width & each.mask) != 0; });
  if (a.disabled || b.disabled || width == kWidthsFromWidest.end()) {
    return {};
  }
  for (std::uint8_t speed = SOFTIB_SPEED_NDR; speed >= SOFTIB_SPEED_SDR; --speed) {
    if (allows(a.enabled, speed) && allows(b.enabled, speed)) {
      return {width->lanes, speed};
    }
  }
  return {};
}

}  // namespace softib::agent
