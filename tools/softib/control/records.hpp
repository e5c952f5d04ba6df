// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A Topology as the records of softib_netlink.h, and back.
#pragma once

#include "control/socket.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

std::uint8_t speed_code(Speed speed);

void put_node(Request& request, const Node& node);
void put_port(Request& request, PortRef ref, const Port& port);
void put_cable(Request& request, const Cable& cable);
void put_fault(Request& request, const Fault& fault);

Node read_node(const Attributes& record);
// Ignores a port that the topology lacks, as happens when the fabric changes between two dumps.
void read_port(const Attributes& record, Topology& topology);

}  // namespace softib::cli
