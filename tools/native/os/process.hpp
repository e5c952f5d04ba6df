// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h for a program that runs the model on one thread. Nothing else runs while the model does, so
// locks and read sections cost nothing. The model's tests have their own, which check its rules.
#pragma once

#include <cstdint>
#include <optional>

#include "os/scheduler.hpp"

namespace softib::os {

Clock& clock();

// Runs the work that is due, and what that queues, up to a budget. True if some is left.
bool run_work();

std::optional<std::uint64_t> next_timer_ns();

}  // namespace softib::os
