// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which ports of a live fabric share a subnet.
#pragma once

#include <string>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

// The ports of attached CAs that have a link, in the order of their devices' names.
std::vector<PortRef> attached_ports(const Topology& live);
// Those of them on which a subnet manager runs.
std::vector<PortRef> sm_ports(const Topology& live);

// Some ports, and then all that they reach by links that are up. Only switches lead on.
std::vector<PortRef> reachable_ports(const Topology& live, const std::vector<PortRef>& from);

// The same, split into subnets. Each starts with one of the given ports.
std::vector<std::vector<PortRef>> subnets_of(const Topology& live,
                                             const std::vector<PortRef>& from);

std::vector<NodeIndex> attached_nodes(const Topology& live);

// "softib0/1", or for a node that is not attached "leaf1/7".
std::string device_port(const Topology& live, PortRef port);

}  // namespace softib::cli
