// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "update/matching.hpp"

namespace softib::cli {

// Settles the GUIDs and LIDs of `matching.after`, once each node is known to be live or new. A GUID
// that the file lacks is the live one, or else an unused one. A node that is kept keeps its LIDs;
// another has the file's, if they are free.
void give_addresses(const Topology& live, const Origins& origins, Matching& matching);

}  // namespace softib::cli
