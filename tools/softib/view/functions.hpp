// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Some nodes that are PCI functions.
#pragma once

#include <string>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

std::string functions_table(const Topology& live, const std::vector<NodeIndex>& nodes);
std::string functions_json(const Topology& live, const std::vector<NodeIndex>& nodes);

}  // namespace softib::cli
