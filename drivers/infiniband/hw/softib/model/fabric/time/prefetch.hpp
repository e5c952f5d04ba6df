// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "fabric/time/event_queue.hpp"

namespace softib::fabric::timed {

// Has the CPU fetch what some events will need. Call it before each, in a read section.
void prefetch(const List<Event>& coming);

}  // namespace softib::fabric::timed
