// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// os.h's memory on the host, counted and able to fail; and its remaining helpers.
#include <softib/os.h>

#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib::sim {
namespace {

std::mutex heap;
std::unordered_map<void*, std::size_t> sizes;
std::size_t allocated_bytes = 0;
std::size_t allocations = 0;
std::optional<std::size_t> failing_allocation;

}  // namespace

void fail_allocation(std::size_t after) {
  const std::lock_guard guard(heap);
  failing_allocation = allocations + after;
}

bool stop_failing_allocation() {
  const std::lock_guard guard(heap);
  const bool happened = failing_allocation && *failing_allocation < allocations;
  failing_allocation.reset();
  return happened;
}

std::size_t live_allocations() {
  host::collect_retired();
  const std::lock_guard guard(heap);
  return sizes.size();
}

std::size_t live_bytes() {
  host::collect_retired();
  const std::lock_guard guard(heap);
  return allocated_bytes;
}

std::size_t total_allocations() {
  const std::lock_guard guard(heap);
  return allocations;
}

}  // namespace softib::sim

namespace sim = softib::sim;

void* softib_os_alloc(std::size_t size, softib_os_alloc_mode how) {
  if (how != SOFTIB_OS_ALLOC_NOWAIT) {
    softib::host::might_sleep("allocating");
  }
  const std::lock_guard guard(sim::heap);
  if (sim::allocations++ == sim::failing_allocation) {
    return nullptr;
  }
  void* memory = std::calloc(1, size);
  if (memory != nullptr) {
    sim::sizes.emplace(memory, size);
    sim::allocated_bytes += size;
  }
  return memory;
}

void softib_os_free(void* memory) {
  if (memory != nullptr) {
    const std::lock_guard guard(sim::heap);
    sim::allocated_bytes -= sim::sizes.at(memory);
    sim::sizes.erase(memory);
    std::free(memory);
  }
}

void softib_os_warn(const char* file, int line, const char* condition) {
  softib::host::fail(std::string(file) + ":" + std::to_string(line) + ": broken: " + condition);
}

bool softib_os_tracing() { return static_cast<bool>(sim::tracer); }

void softib_os_trace(const softib_incident* incident) { sim::tracer(*incident); }
