// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A Topology as the records of softib_netlink.h, and back.
#pragma once

#include <functional>

#include "control/fabric.hpp"
#include "control/socket.hpp"

namespace softib::cli {

void put_defaults(Request& request, const HardwareDefaults& defaults, Rate rate);
void put_node(Request& request, const Node& node);
void put_port(Request& request, PortRef ref, const Port& port);
void put_cable(Request& request, const Cable& cable);
void put_fault(Request& request, const Fault& fault);
void put_edit(Request& request, const Edit& edit);

FabricInfo read_info(const Attributes& reply);
Node read_node(const Attributes& record);
// Ignores a port that the topology lacks, as happens when the fabric changes between two dumps.
// `place` turns a node's index in the fabric into that in the topology.
void read_port(const Attributes& record, Topology& topology,
               const std::function<NodeIndex(NodeIndex)>& place);

}  // namespace softib::cli
