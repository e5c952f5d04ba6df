// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: looking at a fabric, attaching its CAs, breaking it and watching it.
#include <softib/fabric.h>

#include <algorithm>
#include <array>

#include "api/lookup.hpp"
#include "fabric/link/faulty_link.hpp"
#include "fabric/topology/attached_ca.hpp"

namespace softib::fabric {
namespace {

constexpr std::array kCounterNames{
    "PortXmitData",
    "PortRcvData",
    "PortXmitPkts",
    "PortRcvPkts",
    "PortUnicastXmitPkts",
    "PortUnicastRcvPkts",
    "PortMulticastXmitPkts",
    "PortMulticastRcvPkts",
    "SymbolErrorCounter",
    "LinkErrorRecoveryCounter",
    "LinkDownedCounter",
    "PortRcvErrors",
    "PortRcvRemotePhysicalErrors",
    "PortRcvSwitchRelayErrors",
    "PortXmitDiscards",
    "PortXmitConstraintErrors",
    "PortRcvConstraintErrors",
    "LocalLinkIntegrityErrors",
    "ExcessiveBufferOverrunErrors",
    "VL15Dropped",
    "PortXmitWait",
    "QP1Dropped",
    "PortLocalPhysicalErrors",
    "PortMalformedPktErrors",
    "PortBufferOverrunErrors",
    "PortDLIDMappingErrors",
    "PortVLMappingErrors",
    "PortLoopingErrors",
    "PortInactiveDiscards",
    "PortNeighborMTUDiscards",
    "PortSwLifetimeLimitDiscards",
    "PortSwHOQLifetimeLimitDiscards",
};
static_assert(kCounterNames.size() == SOFTIB_COUNTER_COUNT);

void describe(Port& port, softib_port_state& state) {
  const agent::ManagedPort& end = port.node->end_port(port.number);
  state = {};
  state.guid = end.guid;
  state.lid = end.lid.get();
  state.sm_lid = end.sm_lid.get();
  state.lmc = end.lmc.get();
  state.state = static_cast<std::uint8_t>(port.state.get());
  state.phys_state = static_cast<std::uint8_t>(port.phy.state());
  state.width = port.phy.best.width;
  state.speed = port.phy.best.speed;
  state.active_width = port.phy.active.width;
  state.active_speed = port.phy.active.speed;
  if (Link* link = port.link.get()) {
    link->describe(port, state);
  }
}

Error set_fault(Link& link, const softib_fault& fault, softib_error* error) {
  if (fault.loss > SOFTIB_PROBABILITY_ONE || fault.corrupt > SOFTIB_PROBABILITY_ONE) {
    return invalid(error, "a probability is at most 1");
  }
  if (fault.delay_ns > SOFTIB_MAX_DELAY_NS) {
    return invalid(error, "a delay is at most ", SOFTIB_MAX_DELAY_NS / kSecondNs, " s");
  }
  QueuedLink* queued = FaultyLink::need(link);
  if (queued == nullptr) {
    return no_memory(error);
  }
  queued->set_fault(fault);
  return Error::kNone;
}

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

Error add_tap(Port& port, Link& link, const softib_tap_ops* ops, void* context, softib_tap** result,
              softib_error* error) {
  QueuedLink* queued = FaultyLink::need(link);
  Box<softib_tap> tap = make_box<softib_tap>(Alloc::kNoIo);
  if (queued == nullptr || !tap) {
    return no_memory(error);
  }
  tap->port = &port;
  tap->ops = ops;
  tap->context = context;
  if (!queued->add_tap(*tap)) {
    return refuse(error, Error::kBusy, "a cable takes at most ", SOFTIB_MAX_TAPS,
                  " captures at a time");
  }
  *result = tap.release();
  return Error::kNone;
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

std::uint32_t softib_fabric_node_count(const softib_fabric* fabric) {
  return static_cast<std::uint32_t>(static_cast<const Fabric*>(fabric)->nodes().size());
}

void softib_fabric_query_defaults(const softib_fabric* fabric, softib_fabric_defaults* defaults) {
  *defaults = static_cast<const Fabric*>(fabric)->defaults();
}

int softib_fabric_find_guid(softib_fabric* fabric, std::uint64_t guid, std::uint32_t* node) {
  const Node* found = fabric_of(fabric).find(guid);
  if (found == nullptr) {
    return to_errno(Error::kNotFound);
  }
  *node = found->index;
  return 0;
}

int softib_fabric_query_node(softib_fabric* fabric, std::uint32_t node, softib_node_state* state) {
  return with_node(fabric, node, nullptr, [&](const Node& found) {
    *state = {};
    softib_node_record& record = state->record;
    record.guid = found.guid;
    record.sys_image_guid = found.system_image_guid;
    record.vendor_id = found.vendor_id;
    record.revision = found.revision;
    record.device_id = found.device_id;
    record.type = static_cast<std::uint8_t>(found.type);
    record.num_ports = found.port_count;
    record.enhanced_port0 = found.switching.enhanced_port0;
    std::copy(found.description.begin(), found.description.end(), record.description);
    state->attached = found.attached != nullptr;
    return Error::kNone;
  });
}

int softib_fabric_query_port(softib_fabric* fabric, softib_port_id id, softib_port_state* state) {
  return with_port(fabric, id, nullptr, [&](Port& port) {
    describe(port, *state);
    return Error::kNone;
  });
}

int softib_fabric_attach(softib_fabric* fabric, std::uint32_t node, softib_ca** ca,
                         softib_error* error) {
  return with_node(fabric, node, error, [&](Node& found) {
    if (found.type != NodeType::kCa) {
      return invalid(error, name_of(found), " is a ", found.is_switch() ? "switch" : "router",
                     "; only a CA can be attached");
    }
    if (found.attached != nullptr) {
      return refuse(error, Error::kBusy, name_of(found), " is already attached");
    }
    if (AttachedCa::attach(found) == nullptr) {
      return no_memory(error);
    }
    *ca = found.attached;
    return Error::kNone;
  });
}

void softib_fabric_detach(softib_ca* ca) {
  auto* attached = static_cast<AttachedCa*>(ca);
  const Guard guard(attached->node().common->mutex);
  attached->detach();
}

int softib_fabric_set_link(softib_fabric* fabric, softib_port_id id, bool plugged,
                           softib_error* error) {
  return with_link(fabric, id, error, [&](Port& /*port*/, Link& link) {
    link.hinder(Link::kPulled, !plugged);
    return Error::kNone;
  });
}

int softib_fabric_set_node_links(softib_fabric* fabric, std::uint32_t node, bool plugged,
                                 softib_error* error) {
  return with_node(fabric, node, error, [&](const Node& found) {
    for (Port& port : found.all_ports()) {
      if (Link* link = port.link.get()) {
        link->hinder(Link::kPulled, !plugged);
      }
    }
    return Error::kNone;
  });
}

int softib_fabric_set_fault(softib_fabric* fabric, softib_port_id id, const softib_fault* fault,
                            softib_error* error) {
  return with_link(fabric, id, error,
                   [&](Port& /*port*/, Link& link) { return set_fault(link, *fault, error); });
}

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

const char* softib_reason_name(std::uint32_t reason) { return reason_name(reason); }

bool softib_fabric_query_incident(softib_fabric* fabric, std::uint32_t index,
                                  softib_incident* incident) {
  return index < SOFTIB_MAX_INCIDENTS && fabric_of(fabric).journal.query(index, *incident);
}

std::uint64_t softib_fabric_next_reason(softib_fabric* fabric, softib_port_id id,
                                        std::uint32_t* reason) {
  Port* port = nullptr;
  return failed(find_port(fabric_of(fabric).nodes(), id, port, nullptr))
             ? 0
             : fabric_of(fabric).journal.next_count(*port, *reason);
}

int softib_fabric_add_tap(softib_fabric* fabric, softib_port_id id, const softib_tap_ops* ops,
                          void* context, softib_tap** tap, softib_error* error) {
  return with_link(fabric, id, error, [&](Port& port, Link& link) {
    return add_tap(port, link, ops, context, tap, error);
  });
}

void softib_fabric_remove_tap(softib_tap* tap) {
  const Box<softib_tap> owned(tap);
  if (tap->link != nullptr) {
    tap->link->remove_tap(*tap);
  }
}
