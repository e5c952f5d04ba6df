// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's physical layer: the widths and speeds that it supports, has enabled and has trained to.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "wire/smp.hpp"

namespace softib::agent {

// A width in lanes and an enum softib_speed. Both are 0 for a link that is down.
struct LinkRate {
  std::uint8_t width = 0;
  std::uint8_t speed = 0;
};

// Masks as PortInfo has them.
struct RateMasks {
  std::uint8_t width = 0;
  std::uint8_t speed = 0;
  std::uint8_t speed_ext = 0;
  bool fdr10 = false;
};

// The bit for a width, or 0 if there is no such width.
std::uint8_t width_mask(std::uint8_t lanes);

struct Phy {
  // Supports and enables a rate and the lesser ones.
  void fit(LinkRate rate);

  [[nodiscard]] bool up() const { return active.width != 0; }
  [[nodiscard]] PhysState state() const;
  [[nodiscard]] RateMasks supported() const;
  // A link that is down shows its full width at SDR, as tools need some valid rate.
  [[nodiscard]] RateMasks shown_active() const;

  LinkRate best;
  LinkRate active;
  RateMasks enabled;
  bool disabled = false;
};

// The best rate that both ends have enabled, if there is one.
LinkRate negotiate(const Phy& a, const Phy& b);

}  // namespace softib::agent
