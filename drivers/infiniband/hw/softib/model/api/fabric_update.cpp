// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: changing a live fabric's nodes and cables.
#include <softib/fabric.h>

#include "api/lookup.hpp"
#include "fabric/topology/update.hpp"

struct softib_update : softib::fabric::Update {
  using Update::Update;
};

namespace softib::fabric {
namespace {

Error no_such_guid(softib_error* error, std::uint64_t guid) {
  return refuse(error, Error::kNotFound, "no node has GUID ", Hex{guid});
}

Error plan_cable(Update& update, Port& port, const softib_edit& edit, softib_error* error) {
  Node* far_node = update.find(edit.guid);
  Port* peer = nullptr;
  const Error result = far_node != nullptr ? find_port(*far_node, edit.peer_port, peer, error)
                                           : no_such_guid(error, edit.guid);
  return failed(result) ? result : update.connect({&port, peer}, {edit.width, edit.speed}, error);
}

Error plan(Update& update, const softib_edit& edit, softib_error* error) {
  if (edit.op < SOFTIB_EDIT_ADD_NODE || edit.op > SOFTIB_EDIT_DISCONNECT) {
    return invalid(error, "unknown edit ", edit.op);
  }
  if (edit.op == SOFTIB_EDIT_ADD_NODE) {
    return update.add_node(edit.node, error);
  }
  Node* node = update.find(edit.node.guid);
  if (node == nullptr) {
    return no_such_guid(error, edit.node.guid);
  }
  if (edit.op == SOFTIB_EDIT_CHANGE_NODE || edit.op == SOFTIB_EDIT_REMOVE_NODE) {
    if (node->stage == Node::Stage::kArriving) {
      return invalid(error, name_of(*node), " is only just being added");
    }
    if (edit.op == SOFTIB_EDIT_CHANGE_NODE) {
      return update.change_node(*node, edit.node, error);
    }
    update.remove_node(*node);
    return Error::kNone;
  }
  Port* port = nullptr;
  if (const Error result = find_port(*node, edit.port, port, error); failed(result)) {
    return result;
  }
  if (edit.op == SOFTIB_EDIT_ADDRESS_PORT) {
    return update.address_port(*port, edit.guid, edit.lid, edit.lmc, error);
  }
  return edit.op == SOFTIB_EDIT_CONNECT ? plan_cable(update, *port, edit, error)
                                        : update.disconnect(*port, error);
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

int softib_update_prepare(softib_fabric* fabric, const softib_edit* edits, std::uint32_t count,
                          softib_update** update, softib_error* error) {
  if (count > SOFTIB_MAX_EDITS) {
    return to_errno(invalid(error, "an update has at most ", SOFTIB_MAX_EDITS, " edits"));
  }
  Box<softib_update> made = make_box<softib_update>(Alloc::kCommand, fabric_of(fabric));
  Error result = made ? Error::kNone : no_memory(error);
  for (std::uint32_t i = 0; i < count && !failed(result); ++i) {
    result = plan(*made, edits[i], error);
    softib_os_yield();
  }
  result = failed(result) ? result : made->finish(error);
  if (!failed(result)) {
    *update = made.release();
  }
  return to_errno(result);
}

void softib_update_apply(softib_update* update) { Box<softib_update>(update)->apply(); }

void softib_update_cancel(softib_update* update) { const Box<softib_update> owned(update); }
