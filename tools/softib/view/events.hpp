// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Events, a line each.
#pragma once

#include <string>

#include "control/events.hpp"

namespace softib::cli {

// Stands in the stream for events that the reader has lost.
Event loss_event(std::uint64_t count);

// The name of its node, or "" if it is of the whole fabric.
std::string event_node(const Event& event);

// "12:00:01.250000  link_down  leaf1/5 has lost its link".
std::string event_line(const Event& event);

}  // namespace softib::cli
