// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Rings of lanes in which each can wait for the next one's credits, and so for ever.
#pragma once

#include <vector>

#include "routes/survey.hpp"

namespace softib::cli {

struct CreditLoop {
  std::vector<Path::Hop> hops;
  bool both_ways = false;  // the same cables make one in the other direction too
};

// Some that share no lane, if there is any at all; of hosts' unicast paths, and of multicast.
std::vector<CreditLoop> find_credit_loops(const Tables& tables, const Survey& survey,
                                          Levels& levels, const StepReport& report);

}  // namespace softib::cli
