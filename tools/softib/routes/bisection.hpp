// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Effective bisection bandwidth, after Hoefler et al., "Multistage switches are not crossbars".
#pragma once

#include "routes/trace.hpp"

namespace softib::cli {

// The hosts are paired at random, and each sends to its partner. A flow gets the least of its equal
// shares of the cables on its way, as a part of what the slower host's own cable carries; or
// nothing if it is lost, but for by a partition. This is the mean of many pairings, always the same
// ones.
double effective_bisection(const Tables& tables, Levels& levels);

}  // namespace softib::cli
