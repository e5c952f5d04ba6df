// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The children of a process that adopts the orphans among its descendants.
#pragma once

#include <sys/types.h>

#include <set>

namespace softib::cli {

void adopt_orphans();

// Zombies too.
std::set<pid_t> children();

// Ends and reaps all but the spared, and those that it adopts meanwhile. Each gets SIGTERM, and
// SIGKILL if that is not enough. SIGCHLD must be blocked.
void end_children(const std::set<pid_t>& spared);

}  // namespace softib::cli
