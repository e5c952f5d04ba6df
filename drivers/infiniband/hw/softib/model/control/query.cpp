// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that read the fabric, and answer with one message.
#include "control/server.hpp"

namespace softib::control {
namespace {

// The rest of DEFAULTS, and then CLOCK.
void put_timing(Writer& out, const softib_timing& timing, const softib_clock& clock) {
  out.flag(SOFTIB_NL_DEFAULTS_TIMED, true)
      .put(SOFTIB_NL_DEFAULTS_CREDITS, timing.credits)
      .put(SOFTIB_NL_DEFAULTS_CABLE_NS, timing.cable_ns)
      .put(SOFTIB_NL_DEFAULTS_SWITCH_NS, timing.switch_ns);
  if (timing.steady) {
    out.put(SOFTIB_NL_DEFAULTS_SLOWDOWN, timing.slowdown);
  }
  out.close()
      .open(SOFTIB_NL_A_CLOCK)
      .put(SOFTIB_NL_CLOCK_TIME_NS, clock.time_ns)
      .put(SOFTIB_NL_CLOCK_WINDOW_NS, clock.window_ns)
      .put(SOFTIB_NL_CLOCK_WAITED_NS, clock.waited_ns)
      .put(SOFTIB_NL_CLOCK_PACKET_HOPS, clock.packet_hops)
      .flag(SOFTIB_NL_CLOCK_BEHIND, clock.behind);
  if (clock.paced) {
    out.put(SOFTIB_NL_CLOCK_SLOWDOWN, timing.slowdown);
  }
}

}  // namespace

bool serve_fabric_get(Call& call) {
  softib_fabric_defaults defaults;
  softib_fabric_query_defaults(call.fabric(), &defaults);
  call.out.put(SOFTIB_NL_A_GENERATION, call.subnet.generation())
      .put(SOFTIB_NL_A_NODE_COUNT, softib_fabric_node_count(call.fabric()))
      .put(SOFTIB_NL_A_EVENT_COUNT, call.server.events.count(SOFTIB_GROUP_EVENTS))
      .put(SOFTIB_NL_A_INCIDENT_COUNT, call.server.events.count(SOFTIB_GROUP_INCIDENTS))
      .open(SOFTIB_NL_A_DEFAULTS)
      .put(SOFTIB_NL_DEFAULTS_MTU, defaults.mtu)
      .put(SOFTIB_NL_DEFAULTS_DATA_VLS, defaults.data_vls)
      .put(SOFTIB_NL_DEFAULTS_LFT_SIZE, defaults.lft_size)
      .put(SOFTIB_NL_DEFAULTS_MFT_SIZE, defaults.mft_size)
      .put(SOFTIB_NL_DEFAULTS_SWITCH_PKEYS, defaults.switch_pkeys)
      .put(SOFTIB_NL_DEFAULTS_WIDTH, defaults.width)
      .put(SOFTIB_NL_DEFAULTS_SPEED, defaults.speed)
      .flag(SOFTIB_NL_DEFAULTS_PCI, call.subnet.pci().enabled)
      .flag(SOFTIB_NL_DEFAULTS_PCI_IDS, call.subnet.pci().own_ids);
  if (call.subnet.pci().vfs != 0) {
    call.out.put(SOFTIB_NL_DEFAULTS_VFS, call.subnet.pci().vfs);
  }
  if (defaults.strict) {
    call.out.put(SOFTIB_NL_DEFAULTS_STRICT_SEED, defaults.strict_seed);
  }
  if (softib_clock clock; softib_fabric_query_clock(call.fabric(), &clock)) {
    put_timing(call.out, defaults.timing, clock);
  }
  return call.send();
}

bool serve_host_fault_get(Call& call) {
  std::uint32_t node = 0;
  softib_host_faults faults{};
  if (!call.find_node(node) ||
      !call.check(softib_fabric_query_host_faults(call.fabric(), node, &faults, call.error))) {
    return false;
  }
  call.out.open(SOFTIB_NL_A_HOST_FAULT)
      .put(SOFTIB_NL_HOST_FAULT_REGISTRATION, faults.registration)
      .put(SOFTIB_NL_HOST_FAULT_QP_CREATION, faults.qp_creation);
  return call.send();
}

// The PMA's, and then those of the adapter if the node is attached.
bool serve_counter_get(Call& call) {
  softib_port_id id{};
  if (!call.find_port(id)) {
    return false;
  }
  std::array<std::uint64_t, +SOFTIB_COUNTER_COUNT + SOFTIB_HW_COUNTER_COUNT> values;
  if (const int result = softib_fabric_query_counters(call.fabric(), id, values.data())) {
    return call.refuse(result, "the node has no port ", id.port);
  }
  std::uint32_t count = SOFTIB_COUNTER_COUNT;
  if (softib_fabric_query_hw_counters(call.fabric(), id, &values[count]) == 0) {
    count = values.size();
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    call.out.open(SOFTIB_NL_A_COUNTER)
        .text(SOFTIB_NL_COUNTER_NAME, softib_counter_name(i))
        .put(SOFTIB_NL_COUNTER_VALUE, values[i]);
    if (const std::uint64_t rate = softib_fabric_query_growth(call.fabric(), id, i)) {
      call.out.put(SOFTIB_NL_COUNTER_RATE, rate);
    }
    call.out.close();
  }
  return call.send();
}

bool serve_routes_get(Call& call) {
  softib_port_id id{};
  softib_route_check routes{};
  const Attributes in = call.in.nest(SOFTIB_NL_A_ROUTES);
  routes.next_node = in.number(SOFTIB_NL_ROUTES_NEXT);
  const auto check =
      in.has(SOFTIB_NL_ROUTES_ALONE) ? softib_fabric_check_isolation : softib_fabric_check_routes;
  if (!call.find_port(id) || !call.check(check(call.fabric(), id, &routes, call.error))) {
    return false;
  }
  call.out.open(SOFTIB_NL_A_ROUTES);
  if (routes.verdict != SOFTIB_ROUTES_SOUND) {
    call.out.text(SOFTIB_NL_ROUTES_FAULT, routes.words.text)
        .flag(SOFTIB_NL_ROUTES_ABSENT, routes.verdict == SOFTIB_ROUTE_ABSENT)
        .flag(SOFTIB_NL_ROUTES_NO_CABLE, routes.verdict == SOFTIB_ROUTE_NO_CABLE);
  } else if (routes.next_node != 0) {
    call.out.put(SOFTIB_NL_ROUTES_NEXT, routes.next_node);
  }
  return call.send();
}

}  // namespace softib::control
