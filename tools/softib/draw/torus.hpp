// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "draw/switches.hpp"

namespace softib::cli::picture {

struct Torus {
  using Place = std::array<unsigned, 3>;

  Place sizes{};              // the largest first; a ring's others are 1
  std::vector<Place> places;  // by node
};

// The smallest torus that the switches fit, if they have most of its switches and cables.
std::optional<Torus> find_torus(const Switches& switches);

}  // namespace softib::cli::picture
