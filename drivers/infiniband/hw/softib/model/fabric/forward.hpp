// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A burst's way through the fabric. Each call needs a read section, and may change the burst's VL.
#pragma once

#include <cstdint>

#include "fabric/node.hpp"

namespace softib::fabric {

class Parcel;

// Sends a burst out of a port, or from a switch's port 0 into its relay. If the payload is a
// parcel's MAD, naming the parcel saves the next node's agent a copy.
void send_from(Port& port, Burst& burst, Runner& runner, Parcel* carrier = nullptr);

// CaPort::transmit().
std::uint32_t transmit(Port& port, Burst& burst, Sender& sender, Runner& runner);

// Takes a packet on that a cable has held back, after so many hops.
void arrive(Port& port, Burst& packet, std::uint8_t hops, Runner& runner);

}  // namespace softib::fabric
