// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From the numbers that fabric.h uses to nodes and ports.
#pragma once

#include "fabric/link/link.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::fabric {

inline Fabric& fabric_of(softib_fabric* handle) { return *static_cast<Fabric*>(handle); }

inline Error no_such_node(softib_error* error, std::uint32_t node) {
  return refuse(error, Error::kNotFound, "there is no node number ", node);
}

inline Error find_port(Node& node, std::uint8_t number, Port*& port, softib_error* error) {
  if (!node.has_port(number)) {
    return no_such_port(error, node, number);
  }
  port = &node.port(number);
  return Error::kNone;
}

inline Error find_port(Nodes nodes, softib_port_id id, Port*& port, softib_error* error) {
  return id.node < nodes.size() ? find_port(*nodes[id.node], id.port, port, error)
                                : no_such_node(error, id.node);
}

// Each of these three runs an action on what it finds, under the fabric's mutex.
template <typename Action>
int with_node(softib_fabric* handle, std::uint32_t number, softib_error* error, Action action) {
  Fabric& fabric = fabric_of(handle);
  if (number >= fabric.nodes().size()) {
    return to_errno(no_such_node(error, number));
  }
  const Guard guard(fabric.mutex);
  return static_cast<int>(action(*fabric.nodes()[number]));
}

template <typename Action>
int with_port(softib_fabric* handle, softib_port_id id, softib_error* error, Action action) {
  return with_node(handle, id.node, error, [&](Node& node) {
    return node.has_port(id.port) ? action(node.port(id.port)) : no_such_port(error, node, id.port);
  });
}

template <typename Action>
int with_link(softib_fabric* handle, softib_port_id id, softib_error* error, Action action) {
  return with_port(handle, id, error, [&](Port& port) {
    Link* link = port.link.get();
    return link != nullptr ? action(port, *link) : invalid(error, port, " has no cable");
  });
}

}  // namespace softib::fabric
