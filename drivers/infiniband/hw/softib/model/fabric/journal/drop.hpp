// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The one way that a packet is dropped.
#pragma once

#include "fabric/topology/node.hpp"
#include "port/drop.hpp"

namespace softib::fabric {

// Counts a burst's packets at a port, notes why, and raises the reason's trap if it has one. Never
// sleeps.
[[gnu::cold]] void drop(Port& port, const Burst& burst, DropReason reason);

}  // namespace softib::fabric
