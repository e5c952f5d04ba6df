// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Turns NODE and PORT on a command line into addresses in the live fabric.
#pragma once

#include <string>

#include "control/fabric.hpp"

namespace softib::cli {

Guid resolve_node(Fabric& fabric, const std::string& name);
Address resolve_port(Fabric& fabric, const std::string& name);
Address resolve_node_or_port(Fabric& fabric, const std::string& name);

}  // namespace softib::cli
