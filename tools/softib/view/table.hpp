// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>

#include "topology/topology.hpp"
#include "view/incidents.hpp"

namespace softib::cli {

using Cells = std::vector<std::string>;

// In columns. The first row has the most cells.
std::string align(const std::vector<Cells>& rows);

// A line for each node, then the cables that are down or faulty, then who is cut off,
// then the counts.
std::string fabric_table(const Topology& topology);

// The node's identity, then a line for each port.
std::string node_table(const Topology& topology, NodeIndex index);

// Which node each of some devices is.
std::string device_lines(const Topology& live, const std::vector<NodeIndex>& cas);

std::string totals_table(const Places& places, const std::vector<Incident>& totals);

}  // namespace softib::cli
