// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

// The shown nodes in rows: CAs and routers, then the switches that hosts are cabled to, then
// switches by their distance from those. A row is ordered to keep neighbours near each other.
// Rows may be empty.
std::vector<std::vector<NodeIndex>> arrange_in_tiers(const Topology& topology,
                                                     const std::vector<bool>& shown);

}  // namespace softib::cli
