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

}  // namespace softib::fabric
