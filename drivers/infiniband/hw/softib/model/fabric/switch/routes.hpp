// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where the switches' tables would take a packet, found without sending one. Each call needs the
// fabric's mutex.
#pragma once

#include <softib/fabric.h>

#include "base/check.hpp"
#include "fabric/topology/node.hpp"

namespace softib::fabric {

// softib_fabric_check_routes(). Fails only for want of memory.
Error check_routes(Nodes nodes, const Port& from, softib_route_check& check);

// softib_fabric_check_isolation(), for an end port. Likewise.
Error check_isolation(Nodes nodes, const Port& port, softib_route_check& check);

// softib_fabric_explain_path(), for two end ports. Likewise.
Error explain_path(Nodes nodes, const Port& from, const Port& to, std::uint16_t p_key,
                   softib_error& cause);

}  // namespace softib::fabric
