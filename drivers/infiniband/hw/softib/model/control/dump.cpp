// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The dumps. A turn ends when an entry can't be sent, and the next starts with that entry.
#include "control/server.hpp"

namespace softib::control {
namespace {

// What a cursor's places hold. The last is a reason or a LID.
enum Place { kNodePlace, kPortPlace, kInnerPlace };

// Moves on to the first node from there that a search finds, by its device too.
bool search_from(Call& call, const Attributes& in, std::uint32_t& node) {
  softib_search search{in[SOFTIB_NL_SEARCH_TEXT].text(), in.number(SOFTIB_NL_SEARCH_GUID), 0};
  search.lid = in.number(SOFTIB_NL_SEARCH_LID);
  const Device* device = call.subnet.device_named(search.text);
  std::uint32_t named = 0;
  const bool by_device = device != nullptr &&
                         softib_fabric_find_guid(call.fabric(), device->node.guid, &named) == 0 &&
                         named >= node;
  const bool found = softib_fabric_search(call.fabric(), &search, &node) == 0;
  if (by_device && (!found || named < node)) {
    node = named;
  }
  return found || by_device;
}

// Of those that the request asks for. The cursor counts its GUIDs if it has any, or else nodes.
template <typename Visit>
bool for_each_node(Call& call, Visit visit) {
  call.request.cursor->generation = call.subnet.generation();
  std::uint32_t& place = call.request.cursor->place[kNodePlace];
  const Attribute search = call.in[SOFTIB_NL_A_SEARCH];
  softib_node_state state;
  if (!call.in.has(SOFTIB_NL_A_NODE_GUID)) {
    for (; (!search || search_from(call, Attributes(search.payload), place)) &&
           softib_fabric_query_node(call.fabric(), place, &state) == 0;
         ++place) {
      if (!visit(place, state)) {
        return false;
      }
    }
    return true;
  }
  if (search) {
    return call.refuse(kInvalid, "a dump goes by GUIDs or by a search, not both");
  }
  Attributes rest = call.in;
  for (std::uint32_t i = 0; i < place; ++i) {
    rest.take();
  }
  for (std::uint32_t node = 0; const Attribute guid = rest.take(); ++place) {
    if (softib_fabric_find_guid(call.fabric(), guid.number(), &node) == 0 &&
        softib_fabric_query_node(call.fabric(), node, &state) == 0 && !visit(node, state)) {
      return false;
    }
  }
  return true;
}

template <typename Visit>
bool for_each_port(Call& call, Visit visit) {
  return for_each_node(call, [&](std::uint32_t node, const softib_node_state& state) {
    std::uint32_t& port = call.request.cursor->place[kPortPlace];
    for (; port <= state.record.num_ports; ++port) {
      if ((port != 0 || state.record.type == SOFTIB_NODE_SWITCH) &&
          !visit(softib_port_id{node, static_cast<std::uint8_t>(port)}, state.record)) {
        return false;
      }
    }
    port = 0;
    return true;
  });
}

void put_remote(Writer& out, const softib_remote_ends& ends, std::uint8_t far_version) {
  out.open(SOFTIB_NL_PORT_REMOTE)
      .bytes(SOFTIB_NL_REMOTE_LISTEN_ADDRESS, ends.listen_address, ends.address_bytes)
      .put(SOFTIB_NL_REMOTE_LISTEN_PORT, ends.listen_port)
      .bytes(SOFTIB_NL_REMOTE_PEER_ADDRESS, ends.peer_address, ends.address_bytes)
      .put(SOFTIB_NL_REMOTE_PEER_PORT, ends.peer_port)
      .put(SOFTIB_NL_REMOTE_VERSION, SOFTIB_FRAMING_VERSION);
  if (far_version != 0) {
    out.put(SOFTIB_NL_REMOTE_PEER_VERSION, far_version);
  }
  out.close();
}

void put_fault(Writer& out, const softib_fault& fault) {
  if (fault.loss == 0 && fault.corrupt == 0 && fault.delay_ns == 0 && fault.flap_period_ns == 0 &&
      fault.width == 0 && fault.speed == 0) {
    return;
  }
  out.open(SOFTIB_NL_PORT_FAULT)
      .put(SOFTIB_NL_FAULT_LOSS, fault.loss)
      .put(SOFTIB_NL_FAULT_CORRUPT, fault.corrupt)
      .put(SOFTIB_NL_FAULT_DELAY_NS, fault.delay_ns)
      .put(SOFTIB_NL_FAULT_SEED, fault.seed)
      .put(SOFTIB_NL_FAULT_FLAP_PERIOD_NS, fault.flap_period_ns)
      .put(SOFTIB_NL_FAULT_FLAP_DOWN_NS, fault.flap_down_ns)
      .flag(SOFTIB_NL_FAULT_FLAP_RANDOM, fault.flap_random)
      .put(SOFTIB_NL_FAULT_WIDTH, fault.width)
      .put(SOFTIB_NL_FAULT_SPEED, fault.speed);
  out.close();
}

void put_cable(Writer& out, const softib_port_state& port, const Remote* remote) {
  if (remote != nullptr) {
    put_remote(out, remote->ends, port.far_version);
  } else {
    out.put(SOFTIB_NL_PORT_PEER_NODE, port.peer.node)
        .put(SOFTIB_NL_PORT_PEER_NUM, port.peer.port)
        .put(SOFTIB_NL_PORT_PEER_GUID, port.peer_guid);
  }
  out.put(SOFTIB_NL_PORT_WIDTH, port.width).put(SOFTIB_NL_PORT_SPEED, port.speed);
  if (port.active_width != 0) {
    out.put(SOFTIB_NL_PORT_ACTIVE_WIDTH, port.active_width)
        .put(SOFTIB_NL_PORT_ACTIVE_SPEED, port.active_speed);
  }
  if (port.pulled != 0) {
    out.flag(SOFTIB_NL_PORT_PULLED, true).put(SOFTIB_NL_PORT_PULLED_BY, port.pulled);
  }
  put_fault(out, port.fault);
}

void put_function(Call& call, const Function& function) {
  std::array<char, SOFTIB_PCI_ADDRESS_SIZE> address{};
  call.server.host.ops.functions->address(function.adapter, function.number, address.data());
  call.out.open(SOFTIB_NL_NODE_FUNCTION)
      .text(SOFTIB_NL_FUNCTION_ADDRESS, address.data())
      .text(SOFTIB_NL_FUNCTION_DEVICE, function.name.data());
  if (!function.is_virtual()) {
    call.out.put(SOFTIB_NL_FUNCTION_GENERATION, function.link.generation)
        .put(SOFTIB_NL_FUNCTION_WIDTH, function.link.width)
        .put(SOFTIB_NL_FUNCTION_MOST_GENERATION, function.fault.limit.generation)
        .put(SOFTIB_NL_FUNCTION_MOST_WIDTH, function.fault.limit.width)
        .flag(SOFTIB_NL_FUNCTION_FALLEN, function.fault.fallen);
  }
}

Writer& put_total(Writer& out, std::uint64_t guid, std::uint8_t port, const char* reason,
                  std::uint64_t count) {
  return out.open(SOFTIB_NL_A_INCIDENT)
      .put(SOFTIB_NL_INCIDENT_NODE_GUID, guid)
      .put(SOFTIB_NL_INCIDENT_PORT_NUM, port)
      .text(SOFTIB_NL_INCIDENT_REASON, reason)
      .put(SOFTIB_NL_INCIDENT_COUNT, count);
}

bool send_routes(Call& call, std::uint32_t node, softib_routes& part) {
  std::uint32_t& lid = call.request.cursor->place[kInnerPlace];
  for (; part.lid = lid, softib_fabric_query_routes(call.fabric(), node, &part) == 0;
       lid = part.next_lid) {
    call.out.open(SOFTIB_NL_A_TABLE)
        .put(SOFTIB_NL_TABLE_NODE, node)
        .put(SOFTIB_NL_TABLE_LID, part.lid)
        .bytes(SOFTIB_NL_TABLE_PORTS, part.ports, part.count);
    if (!call.send()) {
      return false;
    }
  }
  return true;
}

bool send_port_tables(Call& call, softib_port_id id, softib_port_tables& tables) {
  softib_port_state port;
  if (softib_fabric_query_port(call.fabric(), id, &port) != 0 || port.active_width == 0 ||
      softib_fabric_query_port_tables(call.fabric(), id, &tables) != 0) {
    return true;
  }
  call.out.open(SOFTIB_NL_A_TABLE)
      .put(SOFTIB_NL_TABLE_NODE, id.node)
      .put(SOFTIB_NL_TABLE_PORT_NUM, id.port)
      .put(SOFTIB_NL_TABLE_DATA_LANES, tables.data_lanes)
      .put(SOFTIB_NL_TABLE_ENFORCEMENT, tables.enforcement)
      .bytes(SOFTIB_NL_TABLE_PKEYS, tables.pkeys, tables.pkey_count * sizeof(tables.pkeys[0]))
      .bytes(SOFTIB_NL_TABLE_VL_MAPS, tables.vl_maps,
             tables.vl_map_count * sizeof(tables.vl_maps[0]));
  return call.send();
}

}  // namespace

bool serve_tables_get(Call& call) {
  const auto room = make_box<std::pair<softib_routes, softib_port_tables>>(Alloc::kCommand);
  if (!room) {
    return call.no_memory();
  }
  return for_each_port(call, [&](softib_port_id id, const softib_node_record& /*node*/) {
    if ((id.port == 0 && !send_routes(call, id.node, room->first)) ||
        !send_port_tables(call, id, room->second)) {
      return false;
    }
    call.request.cursor->place[kInnerPlace] = 0;
    return true;
  });
}

bool serve_node_get(Call& call) {
  return for_each_node(call, [&](std::uint32_t index, const softib_node_state& state) {
    const softib_node_record& node = state.record;
    call.out.open(SOFTIB_NL_A_NODE)
        .put(SOFTIB_NL_NODE_INDEX, index)
        .put(SOFTIB_NL_NODE_GUID, node.guid)
        .put(SOFTIB_NL_NODE_TYPE, node.type)
        .put(SOFTIB_NL_NODE_PORT_COUNT, node.num_ports)
        .description(SOFTIB_NL_NODE_DESCRIPTION, node.description)
        .put(SOFTIB_NL_NODE_SYS_IMAGE_GUID, node.sys_image_guid)
        .put(SOFTIB_NL_NODE_VENDOR_ID, node.vendor_id)
        .put(SOFTIB_NL_NODE_DEVICE_ID, node.device_id)
        .put(SOFTIB_NL_NODE_REVISION, node.revision)
        .flag(SOFTIB_NL_NODE_ENHANCED_PORT0, node.enhanced_port0);
    const bool on_pci = call.subnet.pci().enabled;
    const Device* device = state.attached || on_pci ? call.subnet.device(node.guid) : nullptr;
    if (device != nullptr && device->is_published()) {
      call.out.text(SOFTIB_NL_NODE_DEVICE, device->name.data());
    }
    if (const Function* outer = on_pci ? call.subnet.around(node.guid) : nullptr) {
      call.out.put(SOFTIB_NL_NODE_ADAPTER_GUID, outer->vswitch.ca_guid);
    }
    if (device != nullptr && device->function) {
      put_function(call, *device->function);
    }
    return call.send();
  });
}

bool serve_port_get(Call& call) {
  return for_each_port(call, [&](softib_port_id id, const softib_node_record& node) {
    softib_port_state port;
    if (!call.check(softib_fabric_query_port(call.fabric(), id, &port))) {
      return false;
    }
    call.out.open(SOFTIB_NL_A_PORT)
        .put(SOFTIB_NL_PORT_NODE, id.node)
        .put(SOFTIB_NL_PORT_NUM, id.port)
        .put(SOFTIB_NL_PORT_STATE, port.state)
        .put(SOFTIB_NL_PORT_PHYS_STATE, port.phys_state)
        .flag(SOFTIB_NL_PORT_GROWING, port.growing)
        .flag(SOFTIB_NL_PORT_IS_SM, port.is_sm);
    if ((port.wait_ns | port.crowded_ns) != 0) {
      call.out.put(SOFTIB_NL_PORT_WAIT_NS, port.wait_ns)
          .put(SOFTIB_NL_PORT_CROWDED_NS, port.crowded_ns);
    }
    // A switch's outer ports have no addresses of their own.
    if (node.type != SOFTIB_NODE_SWITCH || id.port == 0) {
      call.out.put(SOFTIB_NL_PORT_GUID, port.guid)
          .put(SOFTIB_NL_PORT_LID, port.lid)
          .put(SOFTIB_NL_PORT_LMC, port.lmc)
          .put(SOFTIB_NL_PORT_SM_LID, port.sm_lid);
    }
    if (port.cabled || port.remote != nullptr) {
      put_cable(call.out, port, port.cabled ? nullptr : call.subnet.remote(node.guid, id.port));
    }
    return call.send();
  });
}

bool serve_incident_totals(Call& call) {
  return for_each_port(call, [&](softib_port_id id, const softib_node_record& node) {
    std::uint32_t& reason = call.request.cursor->place[kInnerPlace];
    for (; const std::uint64_t count = softib_fabric_next_reason(call.fabric(), id, &reason);
         ++reason) {
      put_total(call.out, node.guid, id.port, softib_reason_name(reason), count);
      if (!call.send()) {
        return false;
      }
    }
    reason = 0;
    return true;
  });
}

bool serve_incident_list(Call& call) {
  softib_incident incident;
  for (std::uint32_t& index = call.request.cursor->place[0]; index < SOFTIB_MAX_INCIDENTS;
       ++index) {
    if (!softib_fabric_query_incident(call.fabric(), index, &incident)) {
      continue;
    }
    put_total(call.out, incident.node_guid, incident.port, incident.reason, incident.count)
        .text(SOFTIB_NL_INCIDENT_TEXT, incident.words.text)
        .put(SOFTIB_NL_INCIDENT_AGE_NS, incident.age_ns);
    if (incident.qp_failed) {
      call.out.put(SOFTIB_NL_INCIDENT_FAILED_QPN, incident.qpn);
    } else if (incident.deadlock) {
      call.out.put(SOFTIB_NL_INCIDENT_NEXT_GUID, incident.next_guid)
          .put(SOFTIB_NL_INCIDENT_NEXT_PORT_NUM, incident.next_port);
    } else if (incident.mistake) {
      call.out.put(SOFTIB_NL_INCIDENT_MISTAKEN_QPN, incident.qpn)
          .put(SOFTIB_NL_INCIDENT_PID, incident.process.pid)
          .text(SOFTIB_NL_INCIDENT_PROCESS, incident.process.name)
          .put(SOFTIB_NL_INCIDENT_WR_ID, incident.wr_id);
    }
    if (!call.send()) {
      return false;
    }
  }
  return true;
}

}  // namespace softib::control
