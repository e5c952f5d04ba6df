// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A node's own ping: a PathRecord from the SA, and then a vendor class's ClassPortInfo along it.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "agent/managed.hpp"
#include "base/check.hpp"

namespace softib::agent {

// Starts a ping from an Active end port, under the fabric's mutex. The timeout and the number of
// attempts are not 0. Gives kNoMemory or kBusy.
Error start_ping(ManagedNode& node, const ManagedPort& port, std::uint64_t target_guid,
                 const softib_ping& ping);

}  // namespace softib::agent
