// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Tables with a row for each lower switch and a column for each upper one: one for a tree of two
// tiers, and otherwise one for each pod and each plane of cores.
#pragma once

#include <string>

#include "draw/style.hpp"
#include "draw/tiers.hpp"

namespace softib::cli::picture {

// Throws Error if no two switches are cabled, or there are too many cells to read.
std::string matrix_dot(const Subject& subject, const Tiers& tiers, Caption caption);

}  // namespace softib::cli::picture
