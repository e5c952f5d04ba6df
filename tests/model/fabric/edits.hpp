// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The steps of an update, and a fabric written out for comparing.
#pragma once

#include <set>

#include "fabric/rig.hpp"

namespace softib::test {

using Edits = std::vector<softib_edit>;

struct At {
  auto operator<=>(const At&) const = default;

  std::uint64_t guid;
  std::uint8_t port;
};

inline softib_edit edit(softib_edit_op op, At at) {
  return {.node = {.guid = at.guid}, .op = static_cast<std::uint8_t>(op), .port = at.port};
}

inline softib_edit describing(softib_edit made, const std::string& description) {
  description.copy(made.node.description, sizeof(made.node.description));
  return made;
}

inline softib_edit add_node(std::uint64_t guid, softib_node_type type, std::uint8_t ports) {
  softib_edit made = describing(edit(SOFTIB_EDIT_ADD_NODE, {guid, 0}), "new");
  made.node.type = type;
  made.node.num_ports = ports;
  return made;
}

inline softib_edit rename_node(std::uint64_t guid, const std::string& description) {
  return describing(edit(SOFTIB_EDIT_CHANGE_NODE, {guid, 0}), description);
}

inline softib_edit remove_node(std::uint64_t guid) {
  return edit(SOFTIB_EDIT_REMOVE_NODE, {guid, 0});
}

inline softib_edit address_port(At at, std::uint64_t guid, std::uint16_t lid = 0) {
  softib_edit made = edit(SOFTIB_EDIT_ADDRESS_PORT, at);
  made.guid = guid;
  made.lid = lid;
  return made;
}

inline softib_edit connect(At a, At b, std::uint8_t width = 0, std::uint8_t speed = 0) {
  softib_edit made = edit(SOFTIB_EDIT_CONNECT, a);
  made.guid = b.guid;
  made.peer_port = b.port;
  made.width = width;
  made.speed = speed;
  return made;
}

inline softib_edit disconnect(At at) { return edit(SOFTIB_EDIT_DISCONNECT, at); }

inline int try_update(softib_fabric* fabric, const Edits& edits, softib_error* error) {
  softib_update* update = nullptr;
  const int result = softib_update_prepare(fabric, edits.data(), edits.size(), &update, error);
  if (result == 0) {
    softib_update_apply(update);
  }
  return result;
}

// A line for each port, whatever the order of the nodes. Each GUID must lead to its node.
inline std::set<std::string> written_out(softib_fabric* fabric) {
  std::set<std::string> lines;
  for (std::uint32_t index = 0; index < softib_fabric_node_count(fabric); ++index) {
    softib_node_state node{};
    EXPECT_EQ(softib_fabric_query_node(fabric, index, &node), 0);
    const softib_node_record& record = node.record;
    for (std::uint8_t number = record.type == SOFTIB_NODE_SWITCH ? 0 : 1;
         number <= record.num_ports; ++number) {
      softib_port_state port{};
      EXPECT_EQ(softib_fabric_query_port(fabric, {index, number}, &port), 0);
      for (const std::uint64_t guid : {record.guid, port.guid}) {
        std::uint32_t found = ~0U;
        softib_fabric_find_guid(fabric, guid, &found);
        EXPECT_EQ(found, index);
      }
      std::string line = record.description;
      for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
               record.guid, number, port.guid, port.lid, port.state, port.peer_guid, port.peer.port,
               number != 0 ? port.active_width : 0U, number != 0 ? port.active_speed : 0U}) {
        line += " " + std::to_string(field);
      }
      lines.insert(line);
    }
  }
  return lines;
}

}  // namespace softib::test
