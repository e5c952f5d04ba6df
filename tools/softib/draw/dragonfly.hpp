// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <vector>

#include "draw/switches.hpp"

namespace softib::cli::picture {

// A dragonfly's groups: three or more switches each, nearly all cabled to each other, with cables
// to most other groups. None if the fabric is no dragonfly.
std::vector<Nodes> find_dragonfly(const Switches& switches);

}  // namespace softib::cli::picture
