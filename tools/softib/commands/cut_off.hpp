// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Filling in Node::cut_off, from the live fabric.
#pragma once

#include "control/fabric.hpp"

namespace softib::cli {

// Of one node, whose ports the topology has: by its cables, or by the routes to it.
void mark_if_cut_off(Fabric& fabric, Topology& live, NodeIndex index);

// Of all the nodes of a whole snapshot, but only by their cables.
void mark_islands(Fabric& fabric, Topology& live);

}  // namespace softib::cli
