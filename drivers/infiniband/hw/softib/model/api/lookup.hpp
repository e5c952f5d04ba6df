// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From the numbers that fabric.h uses to nodes and ports.
#pragma once

#include "fabric/builder.hpp"

namespace softib::fabric {

// Each of these three runs an action on what it finds, under the fabric's mutex.
template <typename Action>
int with_node(softib_fabric* handle, std::uint32_t number, softib_error* error, Action action) {
  Fabric& fabric = *static_cast<Fabric*>(handle);
  if (number >= fabric.nodes().size()) {
    return to_errno(no_such_node(error, number));
  }
  const Guard guard(fabric.mutex);
  return static_cast<int>(action(fabric.nodes()[number]));
}

template <typename Action>
int with_port(softib_fabric* handle, softib_port_id id, softib_error* error, Action action) {
  return with_node(handle, id.node, error, [&](Node& node) {
    return node.has_port(id.port) ? action(node.port(id.port))
                                  : no_such_port(error, name_of(node), node.port_count, id.port);
  });
}

template <typename Action>
int with_cable(softib_fabric* handle, softib_port_id id, softib_error* error, Action action) {
  return with_port(handle, id, error, [&](Port& port) {
    return port.cabled() ? action(port)
                         : refuse(error, Error::kInvalid, "port ", id.port, " of ",
                                  name_of(*port.node), " has no cable");
  });
}

}  // namespace softib::fabric
