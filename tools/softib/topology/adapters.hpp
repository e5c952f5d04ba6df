// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A machine's adapters, in a topology.
#pragma once

#include <string_view>
#include <vector>

#include "topology/lookup.hpp"

namespace softib::cli {

// The live fabric as a file would give it: each adapter is one CA again, which has the cable of its
// vSwitch, and has a device even while its function is not bound.
Topology without_inner_nodes(Topology live);

// All the CAs whose descriptions start with a host's name, named as those say. Throws Error if
// there is none.
std::vector<Attachment> cas_of_host(const Topology& topology, std::string_view host);

}  // namespace softib::cli
