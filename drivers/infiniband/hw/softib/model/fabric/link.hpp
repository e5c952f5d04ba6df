// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Links going down and up. All of it needs the fabric's mutex.
#pragma once

#include <cstdint>

#include "fabric/node.hpp"

namespace softib::fabric {

enum class LinkDowned : bool { kNotCounted, kCounted };

// Takes a port's link down, and trains it again if its cable and both its ends allow. If it stays
// down, the reply with that transaction id may still cross.
void retrain(Port& port, LinkDowned counting, std::uint64_t parting_reply = 0);

// Takes a trained link's ends back to Init.
void return_to_init(Port& port);

// The port has a cable.
void set_plugged(Port& port, bool plugged);

// What retrain() and return_to_init() do at one end. A rate of 0 leaves it down.
void set_rate(Port& end, agent::LinkRate rate, LinkDowned counting);
void end_returns_to_init(Port& end);

}  // namespace softib::fabric
