// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Changing what a node says of itself, with the traps that tell a subnet manager. Both need the
// fabric's mutex.
#pragma once

#include <span>

#include "agent/managed.hpp"

namespace softib::agent {

void set_description(ManagedNode& node, std::span<const char, SOFTIB_NODE_DESC_SIZE> description);
void set_system_image_guid(ManagedNode& node, std::uint64_t guid);

}  // namespace softib::agent
