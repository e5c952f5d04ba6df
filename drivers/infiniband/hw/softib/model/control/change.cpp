// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that change a node or a port of the current fabric.
#include <algorithm>

#include "control/server.hpp"

namespace softib::control {
namespace {

bool get_change(Call& call, const Attributes& in, softib_counter_change& change) {
  const char* name = in[SOFTIB_NL_COUNTER_NAME].text();
  if (name == nullptr || !in.has(SOFTIB_NL_COUNTER_VALUE)) {
    return call.missing("the name or the value of a counter");
  }
  change.value = in.number(SOFTIB_NL_COUNTER_VALUE);
  change.op = in.number(SOFTIB_NL_COUNTER_OP);
  for (; const char* known = softib_counter_name(change.counter); ++change.counter) {
    if (same_text(name, known)) {
      return true;
    }
  }
  return call.refuse(kInvalid, "no counter is called \"", name, "\"");
}

// Not the wildcard, nor a group, nor an IPv4 address in the form of IPv6.
bool is_one_machine(Bytes address) {
  const auto all = [](Bytes bytes, int value) {
    return std::all_of(bytes.begin(), bytes.end(), [&](int byte) { return byte == value; });
  };
  if (address.size() == 4) {
    return !all(address, 0) && !all(address, 0xff) && address[0] >> 4 != 0xe;
  }
  const bool mapped = all(address.first(10), 0) && all(address.subspan(10, 2), 0xff);
  return !all(address, 0) && address[0] != 0xff && !mapped;
}

bool get_ends(Call& call, const Attributes& in, softib_remote_ends& ends) {
  const Attribute listen = in[SOFTIB_NL_REMOTE_LISTEN_ADDRESS];
  const Attribute peer = in[SOFTIB_NL_REMOTE_PEER_ADDRESS];
  const std::size_t size_bytes = peer.payload.size();
  ends.listen_port = in.number(SOFTIB_NL_REMOTE_LISTEN_PORT);
  ends.peer_port = in.number(SOFTIB_NL_REMOTE_PEER_PORT);
  ends.ifindex = in.number(SOFTIB_NL_REMOTE_IFINDEX);
  ends.address_bytes = size_bytes;
  listen.copy_to(ends.listen_address, sizeof(ends.listen_address));
  peer.copy_to(ends.peer_address, sizeof(ends.peer_address));

  if (ends.listen_port == 0 || ends.peer_port == 0 || !listen || !peer) {
    return call.missing("an address or a UDP port");
  }
  if (listen.payload.size() != size_bytes) {
    return call.refuse(kInvalid, "both addresses must be IPv4, or both IPv6");
  }
  if (size_bytes != 4 && size_bytes != 16) {
    return call.refuse(kAddressFamily, "this kernel takes no address of ", size_bytes, " bytes");
  }
  return is_one_machine(peer.payload) ||
         call.refuse(kInvalid, "the peer's address must be that of one machine");
}

// All the cables that leave an adapter with a vSwitch, of which a port may have none.
bool set_adapter_links(Call& call, std::uint32_t node, bool plugged) {
  softib_port_state port{};
  for (softib_port_id id{node, 1}; softib_fabric_query_port(call.fabric(), id, &port) == 0;
       ++id.port) {
    if (plugged && !call.in.has(SOFTIB_NL_A_DRAIN)) {
      softib_fabric_set_link(call.fabric(), call.subnet.cable_end(id), true, nullptr);
    } else {
      softib_fabric_drain(call.fabric(), call.subnet.cable_end(id), !plugged, nullptr);
    }
  }
  return true;
}

}  // namespace

bool serve_attach(Call& call) {
  softib_attach_request request{0, call.in[SOFTIB_NL_A_DEVICE].text()};
  const Device* device = call.find_node(request.node) ? call.subnet.attach(request, call) : nullptr;
  if (device == nullptr) {
    return false;
  }
  call.out.text(SOFTIB_NL_A_DEVICE, device->name.data());
  if (!call.send()) {
    call.subnet.detach(device->node.guid, call);
    return false;
  }
  return true;
}

bool serve_detach(Call& call) {
  std::uint32_t node = 0;
  return call.find_node(node) && call.subnet.detach(call.subnet.guid_of(node), call);
}

bool serve_link_set(Call& call) {
  if (!call.in.has(SOFTIB_NL_A_PLUGGED)) {
    return call.missing("the state of the link");
  }
  const bool plugged = call.in.number(SOFTIB_NL_A_PLUGGED) != 0;
  softib_port_id id{};
  id.port = call.in.number(SOFTIB_NL_A_PORT_NUM);
  const bool one_port = call.in.has(SOFTIB_NL_A_PORT_NUM);
  if (!call.find_node(id.node)) {
    return false;
  }
  if (!one_port && call.subnet.with_vswitch(call.subnet.guid_of(id.node)) != nullptr) {
    return set_adapter_links(call, id.node, plugged);
  }
  id = call.subnet.cable_end(id);
  // To a drain, port 0 means all. As a request's PORT_NUM it has no cable, which set_link says.
  if (call.in.has(SOFTIB_NL_A_DRAIN) && (!one_port || id.port != 0)) {
    return call.check(softib_fabric_drain(call.fabric(), id, !plugged, call.error));
  }
  return call.check(
      one_port ? softib_fabric_set_link(call.fabric(), id, plugged, call.error)
               : softib_fabric_set_node_links(call.fabric(), id.node, plugged, call.error));
}

bool serve_function_set(Call& call) {
  const Attributes in = call.in.nest(SOFTIB_NL_A_FUNCTION);
  PciFault fault;
  fault.limit.generation = in.number(SOFTIB_NL_FUNCTION_MOST_GENERATION);
  fault.limit.width = in.number(SOFTIB_NL_FUNCTION_MOST_WIDTH);
  fault.fallen = in.has(SOFTIB_NL_FUNCTION_FALLEN);
  std::uint32_t node = 0;
  return call.find_node(node) && call.subnet.set_pci_fault(call.subnet.guid_of(node), fault, call);
}

bool serve_host_fault_set(Call& call) {
  const Attributes in = call.in.nest(SOFTIB_NL_A_HOST_FAULT);
  std::array<std::uint32_t, SOFTIB_NL_HOST_FAULT_QPN + 1> values{};
  const auto given = [&](std::uint16_t type) {
    values[type] = in.number(type);
    return in.has(type) ? &values[type] : nullptr;
  };
  std::uint32_t node = 0;
  return (call.in.has(SOFTIB_NL_A_HOST_FAULT) || call.missing("a fault")) && call.find_node(node) &&
         call.check(softib_fabric_set_host_faults(
             call.fabric(), node, given(SOFTIB_NL_HOST_FAULT_REGISTRATION),
             given(SOFTIB_NL_HOST_FAULT_QP_CREATION), given(SOFTIB_NL_HOST_FAULT_QPN), call.error));
}

bool serve_fault_set(Call& call) {
  const Attributes in = call.in.nest(SOFTIB_NL_A_FAULT);
  softib_fault fault{};
  fault.loss = in.number(SOFTIB_NL_FAULT_LOSS);
  fault.corrupt = in.number(SOFTIB_NL_FAULT_CORRUPT);
  fault.delay_ns = in.number(SOFTIB_NL_FAULT_DELAY_NS);
  fault.seed = in.number(SOFTIB_NL_FAULT_SEED);
  fault.flap_period_ns = in.number(SOFTIB_NL_FAULT_FLAP_PERIOD_NS);
  fault.flap_down_ns = in.number(SOFTIB_NL_FAULT_FLAP_DOWN_NS);
  fault.flap_random = in.has(SOFTIB_NL_FAULT_FLAP_RANDOM);
  fault.width = in.number(SOFTIB_NL_FAULT_WIDTH);
  fault.speed = in.number(SOFTIB_NL_FAULT_SPEED);
  softib_port_id id{};
  return call.find_port(id) && call.check(softib_fabric_set_fault(
                                   call.fabric(), call.subnet.cable_end(id), &fault, call.error));
}

bool serve_counter_set(Call& call) {
  softib_port_id id{};
  Array<softib_counter_change> changes;
  if (!call.find_port(id) || !call.make_room(changes, SOFTIB_NL_A_COUNTER)) {
    return false;
  }
  std::uint32_t count = 0;
  for (Attributes rest = call.in; const Attribute counter = rest.take();) {
    if (counter.type == SOFTIB_NL_A_COUNTER &&
        !get_change(call, Attributes(counter.payload), changes[count++])) {
      return false;
    }
  }
  return call.check(
      softib_fabric_change_counters(call.fabric(), id, changes.data(), count, call.error));
}

bool serve_remote_set(Call& call) {
  softib_port_id id{};
  if (!call.find_port(id)) {
    return false;
  }
  Remote* remote = call.subnet.remote(call.subnet.guid_of(id.node), id.port);
  if (!call.in.has(SOFTIB_NL_A_REMOTE)) {
    if (remote == nullptr) {
      return call.refuse(kNotFound, "port ", id.port, " has no cable to another machine");
    }
    Owned<Remote>::erase(*remote);
    return true;
  }
  // Say so before the socket of the same command, run twice, is found in use.
  softib_port_state port{};
  if (remote != nullptr ||
      (softib_fabric_query_port(call.fabric(), id, &port) == 0 && port.cabled)) {
    return call.refuse(kBusy, "port ", id.port, " already has a cable");
  }
  softib_remote_ends ends{};
  return get_ends(call, call.in.nest(SOFTIB_NL_A_REMOTE), ends) &&
         call.subnet.add_remote(call.request.client, id, ends, call);
}

}  // namespace softib::control
