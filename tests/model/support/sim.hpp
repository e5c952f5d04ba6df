// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The test's side of os.h on the host: a simulated clock, and control of allocation.
//
// Work runs only within the run calls below. A test fails if the model warns, sleeps where a kernel
// could not, takes locks in both orders, or ends with memory still allocated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

struct softib_incident;

namespace softib::sim {

// Runs queued work, and what that queues, without moving the clock.
void run();

// Moves the clock on, running work as its time comes.
void run_for(std::uint64_t duration_ns);

// Moves the clock on and runs nothing, as on a machine that is held up.
void stall_for(std::uint64_t duration_ns);

// Moves the clock from timer to timer until none is left. False if some remain at the limit.
bool run_until_idle(std::uint64_t limit_ns = 60'000'000'000);

// No work is queued and no timer is set.
bool idle();

// Runs of any work so far.
std::size_t total_works();

// Has one allocation fail: the next for 0, the one after it for 1, and so on.
void fail_allocation(std::size_t after);

// Cancels that, and tells whether the failure happened.
bool stop_failing_allocation();

// These count what is allocated now, having first freed what was retired.
std::size_t live_allocations();
std::size_t live_bytes();

// Allocations made so far.
std::size_t total_allocations();

// Whether this thread holds a spinning lock.
bool lock_held();

// Stands for the tracepoints, while it is set.
inline std::function<void(const softib_incident&)> tracer;

}  // namespace softib::sim
