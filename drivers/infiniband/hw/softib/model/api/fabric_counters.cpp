// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: reading and changing counters.
#include <softib/fabric.h>

#include <array>
#include <softib/counter_names.hpp>

#include "api/lookup.hpp"
#include "fabric/topology/attached_ca.hpp"

namespace softib::fabric {
namespace {

static_assert(kCounterNames.size() == SOFTIB_COUNTER_COUNT);

template <typename Set>
bool prepare_change(Set& counters, typename Set::Counter counter, std::uint32_t op) {
  return counters.prepare(counter) && (op != SOFTIB_COUNTER_RATE || counters.prepare_rates());
}

template <typename Set>
void apply_change(Set& counters, typename Set::Counter counter,
                  const softib_counter_change& change) {
  if (change.op == SOFTIB_COUNTER_ADD) {
    counters.add(counter, change.value);
  } else if (change.op == SOFTIB_COUNTER_RATE) {
    counters.set_rate(counter, change.value);
  } else {
    counters.set_rate(counter, 0);
    counters.set(counter, change.value);
  }
}

// Runs action(set, counter) on the PMA's counter or the adapter's that a number stands for.
template <typename Action>
auto with_counter(Port& port, std::uint32_t number, Action action) {
  return number < SOFTIB_COUNTER_COUNT
             ? action(port.node->settled_counters(port), static_cast<softib_counter>(number))
             : action(port.node->attached->port(port.number).counters,
                      static_cast<softib_hw_counter>(number - SOFTIB_COUNTER_COUNT));
}

Error change_counters(Port& port, std::span<const softib_counter_change> changes,
                      softib_error* error) {
  for (const softib_counter_change& change : changes) {
    const char* name = softib_counter_name(change.counter);
    if (name == nullptr) {
      return invalid(error, "there is no counter number ", change.counter);
    }
    if (change.counter >= SOFTIB_COUNTER_COUNT && port.node->attached == nullptr) {
      return invalid(error, "only an attached CA has ", name);
    }
    if (change.op > SOFTIB_COUNTER_RATE) {
      return invalid(error, "unknown change ", change.op, " to a counter");
    }
    if (!with_counter(port, change.counter, [&](auto& counters, auto counter) {
          return prepare_change(counters, counter, change.op);
        })) {
      return no_memory(error);
    }
  }
  for (const softib_counter_change& change : changes) {
    with_counter(port, change.counter,
                 [&](auto& counters, auto counter) { apply_change(counters, counter, change); });
  }
  return Error::kNone;
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

const char* softib_counter_name(std::uint32_t counter) {
  return counter < kCounterNames.size() ? kCounterNames[counter]
                                        : softib_hw_counter_name(counter - SOFTIB_COUNTER_COUNT);
}

int softib_fabric_change_counters(softib_fabric* fabric, softib_port_id id,
                                  const softib_counter_change* changes, std::uint32_t count,
                                  softib_error* error) {
  return with_port(fabric, id, error, [&](Port& port) {
    return change_counters(port, {changes, count}, error);
  });
}

int softib_fabric_query_counters(softib_fabric* fabric, softib_port_id id,
                                 std::uint64_t values[SOFTIB_COUNTER_COUNT]) {
  return with_port(fabric, id, nullptr, [&](Port& port) {
    port.node->settled_counters(port).read({values, SOFTIB_COUNTER_COUNT});
    return Error::kNone;
  });
}

int softib_fabric_query_hw_counters(softib_fabric* fabric, softib_port_id id,
                                    std::uint64_t* values) {
  return with_port(fabric, id, nullptr, [&](const Port& port) {
    if (port.node->attached == nullptr) {
      return Error::kNotFound;
    }
    port.node->attached->port(port.number).counters.read({values, SOFTIB_HW_COUNTER_COUNT});
    return Error::kNone;
  });
}

std::uint64_t softib_fabric_query_growth(softib_fabric* fabric, softib_port_id id,
                                         std::uint32_t counter) {
  std::uint64_t rate = 0;
  with_port(fabric, id, nullptr, [&](Port& port) {
    if (softib_counter_name(counter) != nullptr &&
        (counter < SOFTIB_COUNTER_COUNT || port.node->attached != nullptr)) {
      rate = with_counter(port, counter, [](auto& set, auto which) { return set.rate(which); });
    }
    return Error::kNone;
  });
  return rate;
}
