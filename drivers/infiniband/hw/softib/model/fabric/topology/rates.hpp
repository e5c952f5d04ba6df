// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a node's ports support. A topology gives only the rates of its cables.
#pragma once

#include "fabric/topology/node.hpp"

namespace softib::fabric {

// Has all of a node's ports support the same: the most that its cables or its device id show. So a
// slow cable looks degraded. None loses what it had. Each port must know its cable's rate.
void widen_support(Node& node, std::uint8_t default_width);

}  // namespace softib::fabric
