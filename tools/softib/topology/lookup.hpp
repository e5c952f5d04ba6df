// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finds what the user means by NODE and PORT. Each function throws Error if that is not one thing.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "error.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

// By device name, description, node or port GUID, the host or switch name within a description, or
// "lid:N".
NodeIndex find_node(const Topology& topology, std::string_view name);

// The nodes that match in the first of those ways in which any does. It throws nothing.
std::vector<NodeIndex> find_all(const Topology& topology, std::string_view name);

// "NODE" or "NODE/NUMBER".
struct Target {
  NodeIndex node = 0;
  std::optional<unsigned> port;
};
Target find_target(const Topology& topology, std::string_view name);

// Likewise, but a CA's LID also names its port.
Target find_end(const Topology& topology, std::string_view name);

// Likewise, or the "NODE" alone of a CA or router with one port or one cable.
PortRef find_port(const Topology& topology, std::string_view name);

bool has_port(const Node& node, std::uint64_t number);
Error no_such_port(const Node& node, std::uint64_t number);

// A CA that is to be a Linux device. The module chooses a name for "".
struct Attachment {
  NodeIndex node = 0;
  std::string device;

  bool operator==(const Attachment&) const = default;
};

// The first hosts, or all if there are fewer.
std::vector<NodeIndex> first_hosts(const Topology& topology, std::size_t count);

// "0x2c90300a1b2c3", and the spellings of ibnetdiscover ("H-0002c9…") and sysfs ("0002:c903:…").
std::optional<Guid> guid_in_name(std::string_view name);

// "leaf1" of "leaf1/7", and any other name whole.
std::string_view without_port(std::string_view name);

// N of "lid:N".
std::optional<std::uint64_t> lid_in_name(std::string_view name);

// "node7" of "node7 HCA-1", and "leaf1" of "MF0;leaf1:MQM8700/U1".
std::string_view short_name(std::string_view description);

}  // namespace softib::cli
