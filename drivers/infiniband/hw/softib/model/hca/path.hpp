// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Addressing: from an address vector to a packet's headers, and the checks on those that arrive.
#pragma once

#include <softib/ring.h>

#include <cstdint>
#include <optional>

#include "port/port.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

bool valid_address(const softib_av& av, std::uint8_t port_count);

Gid to_gid(const std::uint8_t* bytes);

// Fills in the LRH and the GRH.
void address_burst(Burst& burst, const softib_av& av, const PortRegisters& port);

// The low bits of the DLID that a port was reached by.
std::uint8_t dlid_path_bits(const Burst& burst, const PortRegisters& port);

// Whether a burst comes from the port that a connected QP's path leads to, IBA 9.6.1.5.
bool comes_from(const Burst& burst, const softib_av& av, const PortRegisters& port);

bool owns_gid(const PortRegisters& port, const Gid& gid);

// The index of a P_Key that matches, for QP1, which is in all of its port's partitions.
std::optional<std::uint16_t> find_p_key(const PortRegisters& port, std::uint16_t p_key);

}  // namespace softib::hca
