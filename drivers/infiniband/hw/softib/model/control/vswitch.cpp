// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/vswitch.hpp"

#include <softib/default_fabric.h>

#include <algorithm>

namespace softib::control {
namespace {

// Locally administered, with the low byte left for the virtual functions.
constexpr std::uint64_t kInnerGuidBase = 0x0656ULL << 48;
constexpr std::uint64_t kInnerGuidStep = 0x100;

// The CA's name comes last, so that its first word still names that CA alone.
template <typename... Parts>
softib_node_record inner_record(const softib_node_record& ca, const Parts&... role) {
  softib_error words{};
  Text text(&words);
  (text << ... << role) << " of ";
  std::for_each(ca.description, std::ranges::find(ca.description, '\0'),
                [&](char c) { text.put(c); });
  softib_node_record record{};
  record.vendor_id = SOFTIB_VENDOR_ID;
  std::copy_n(words.text, sizeof(record.description), record.description);
  return record;
}

void plug(softib_edit& edit, std::uint64_t peer, std::uint8_t peer_port,
          const softib_port_state& rate) {
  edit.guid = peer;
  edit.peer_port = peer_port;
  edit.width = rate.width;
  edit.speed = rate.speed;
}

}  // namespace

softib_edit& Edits::add(softib_edit_op op, std::uint64_t node, std::uint8_t port) {
  softib_edit& edit = add(softib_edit{});
  edit.op = op;
  edit.node.guid = node;
  edit.port = port;
  return edit;
}

softib_node_record record_with_guid(softib_fabric* fabric, std::uint64_t guid) {
  softib_node_state state{};
  if (std::uint32_t node = 0; softib_fabric_find_guid(fabric, guid, &node) == 0) {
    softib_fabric_query_node(fabric, node, &state);
  }
  return state.record;
}

softib_port_state port_with_guid(softib_fabric* fabric, std::uint64_t guid, std::uint8_t port) {
  softib_port_state state{};
  if (softib_port_id id{0, port}; softib_fabric_find_guid(fabric, guid, &id.node) == 0) {
    softib_fabric_query_port(fabric, id, &state);
  }
  return state;
}

VSwitch VSwitch::plan(softib_fabric* fabric, const softib_node_record& ca) {
  constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  VSwitch planned{kInnerGuidBase + (ca.guid * kGoldenRatio >> 24) * kInnerGuidStep, ca.guid, 1};
  while (record_with_guid(fabric, planned.guid).guid != 0) {
    planned.guid += kInnerGuidStep;
  }
  for (std::uint8_t port = ca.num_ports; port != 0; --port) {
    planned.ca_port = port_with_guid(fabric, ca.guid, port).cabled ? port : planned.ca_port;
  }
  return planned;
}

void VSwitch::insert(softib_fabric* fabric, std::uint8_t total_vfs, Edits& edits) const {
  softib_node_record& record = edits.add(SOFTIB_EDIT_ADD_NODE, guid).node;
  record = inner_record(record_with_guid(fabric, ca_guid), "vSwitch");
  record.guid = guid;
  record.device_id = SOFTIB_SWITCH_DEVICE_ID;
  record.type = SOFTIB_NODE_SWITCH;
  record.num_ports = port_of(total_vfs);

  const softib_port_state cable = port_with_guid(fabric, ca_guid, ca_port);
  if (cable.cabled) {
    edits.add(SOFTIB_EDIT_DISCONNECT, ca_guid, ca_port);
    plug(edits.add(SOFTIB_EDIT_CONNECT, guid, kUplink), cable.peer_guid, cable.peer.port, cable);
  }
  plug(edits.add(SOFTIB_EDIT_CONNECT, guid, port_of(0)), ca_guid, ca_port, cable);
}

void VSwitch::add_vf(softib_fabric* fabric, std::uint32_t function, const softib_vf& vf,
                     Edits& edits) const {
  const softib_node_record ca = record_with_guid(fabric, ca_guid);
  softib_node_record& record = edits.add(SOFTIB_EDIT_ADD_NODE, vf.node_guid).node;
  record = inner_record(ca, "VF", function - 1);
  record.guid = vf.node_guid;
  record.sys_image_guid = ca.sys_image_guid;
  record.device_id = SOFTIB_CA_DEVICE_ID;
  record.type = SOFTIB_NODE_CA;
  record.num_ports = 1;

  edits.add(SOFTIB_EDIT_ADDRESS_PORT, vf.node_guid, 1).guid = vf.port_guid;
  plug(edits.add(SOFTIB_EDIT_CONNECT, guid, port_of(function)), vf.node_guid, 1,
       port_with_guid(fabric, ca_guid, ca_port));
}

void VSwitch::remove(softib_fabric* fabric, Edits& edits) const {
  edits.add(SOFTIB_EDIT_REMOVE_NODE, guid);
  if (const softib_port_state cable = port_with_guid(fabric, guid, kUplink); cable.cabled) {
    plug(edits.add(SOFTIB_EDIT_CONNECT, ca_guid, ca_port), cable.peer_guid, cable.peer.port, cable);
  }
}

void carry_troubles(softib_fabric* fabric, const softib_port_state& old, std::uint64_t guid,
                    std::uint8_t port) {
  softib_port_id id{0, port};
  if (!old.cabled || softib_fabric_find_guid(fabric, guid, &id.node) != 0) {
    return;
  }
  softib_fabric_set_fault(fabric, id, &old.fault, nullptr);
  if ((old.pulled & SOFTIB_PULL_CABLE) != 0) {
    softib_fabric_set_link(fabric, id, false, nullptr);
  }
  if ((old.pulled & SOFTIB_PULL_NODE) != 0) {
    softib_fabric_drain(fabric, id, true, nullptr);
  }
  if ((old.pulled & SOFTIB_PULL_PEER) != 0) {
    softib_fabric_drain(fabric, port_with_guid(fabric, guid, port).peer, true, nullptr);
  }
}

}  // namespace softib::control
