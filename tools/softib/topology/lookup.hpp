// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finds what the user means by NODE and PORT. Each function throws Error if that is not one thing.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

// By device name, description, node or port GUID, or the host or switch name within a description.
NodeIndex find_node(const Topology& topology, std::string_view name);

// "NODE" or "NODE/NUMBER".
struct Target {
  NodeIndex node = 0;
  std::optional<unsigned> port;
};
Target find_target(const Topology& topology, std::string_view name);

// "NODE/NUMBER", or the "NODE" alone of a CA or router with one port or one cable.
PortRef find_port(const Topology& topology, std::string_view name);

// "N" for the first N hosts, or "NODE,NODE,…".
std::vector<NodeIndex> find_hosts(const Topology& topology, std::string_view list);

// The first hosts, or all if there are fewer.
std::vector<NodeIndex> first_hosts(const Topology& topology, std::size_t count);

// "node7" of "node7 HCA-1", and "leaf1" of "MF0;leaf1:MQM8700/U1".
std::string_view short_name(std::string_view description);

}  // namespace softib::cli
