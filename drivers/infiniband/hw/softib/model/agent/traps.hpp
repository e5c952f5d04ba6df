// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The SMA's traps, IBA 14.3. None of these sleeps.
#pragma once

#include <cstdint>

#include "agent/managed.hpp"
#include "wire/burst.hpp"
#include "wire/notice.hpp"

namespace softib::agent {

// These need the fabric's mutex.
void trap_link_state_change(ManagedNode& node);
void trap_local_change(ManagedNode& node, const ManagedPort& port, std::uint16_t change_flags);
void trap_system_image_guid(ManagedNode& node, const ManagedPort& port);
void trap_bad_m_key(ManagedNode& node, const ManagedPort& port, const Mad& smp, std::uint16_t slid);

// These are for the data path. The first has kBadPKey or kBadQKey, and the second 129 to 131.
void trap_bad_key(ManagedNode& node, const ManagedPort& port, TrapNumber number,
                  const Burst& burst);
void trap_link_error(ManagedNode& node, const ManagedPort& port, TrapNumber number);
void trap_switch_bad_p_key(ManagedNode& node, const ManagedPort& port, const Burst& burst);

}  // namespace softib::agent
