// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's physical layer: the widths and speeds that it supports, has enabled and has trained to.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "base/text.hpp"
#include "wire/smp.hpp"

namespace softib::agent {

// A width in lanes and an enum softib_speed. Both are 0 for a link that is down.
struct LinkRate {
  std::uint8_t width = 0;
  std::uint8_t speed = 0;

  bool operator==(const LinkRate&) const = default;
};

// As in "4xHDR". It is of a link that is up.
Text& operator<<(Text& text, LinkRate rate);

// Masks as PortInfo has them.
struct RateMasks {
  // A rate and the lesser ones that a port which has it also has.
  static RateMasks up_to(LinkRate rate);

  [[nodiscard]] bool has_speed(std::uint8_t wanted) const;

  std::uint8_t width = 0;
  std::uint8_t speed = 0;
  std::uint8_t speed_ext = 0;
  bool fdr10 = false;
};

RateMasks operator&(const RateMasks& a, const RateMasks& b);
RateMasks operator|(const RateMasks& a, const RateMasks& b);

// The bit for a width, or 0 if there is no such width.
std::uint8_t width_mask(std::uint8_t lanes);

struct Phy {
  // Adds to what it supports, and enables what is new.
  void support(RateMasks more);

  [[nodiscard]] bool up() const { return active.width != 0; }
  [[nodiscard]] PhysState state() const;
  // What it can train to: what is enabled and its cable carries, up to a limit.
  [[nodiscard]] RateMasks offer(LinkRate limit) const;
  // A link that is down shows its full width at SDR, as tools need some valid rate.
  [[nodiscard]] RateMasks shown_active() const;

  LinkRate best;  // Of its cable, or of one that it may get.
  LinkRate active;
  RateMasks supported;
  RateMasks enabled;
  bool disabled = false;
};

// The best rate that both ends offer, if there is one.
LinkRate negotiate(const RateMasks& a, const RateMasks& b);

}  // namespace softib::agent
