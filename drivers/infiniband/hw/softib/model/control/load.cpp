// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a client stages over several requests: a new fabric, or edits to the current one.
#include "control/server.hpp"

namespace softib::control {
namespace {

softib_node_record node_record(const Attributes& in) {
  softib_node_record node{};
  node.guid = in.number(SOFTIB_NL_NODE_GUID);
  node.sys_image_guid = in.number(SOFTIB_NL_NODE_SYS_IMAGE_GUID);
  node.vendor_id = in.number(SOFTIB_NL_NODE_VENDOR_ID);
  node.revision = in.number(SOFTIB_NL_NODE_REVISION);
  node.device_id = in.number(SOFTIB_NL_NODE_DEVICE_ID);
  node.type = in.number(SOFTIB_NL_NODE_TYPE);
  node.num_ports = in.number(SOFTIB_NL_NODE_PORT_COUNT);
  node.enhanced_port0 = in.has(SOFTIB_NL_NODE_ENHANCED_PORT0);
  in[SOFTIB_NL_NODE_DESCRIPTION].copy_to(node.description, sizeof(node.description));
  return node;
}

bool get_port(Call& call, const Attribute& node, const Attribute& number, softib_port_id& id) {
  id.node = node.number();
  id.port = number.number();
  return (node && number) || call.missing("the node or the number of a port");
}

bool add_record(Call& call, softib_builder* builder, const Attribute& record) {
  const Attributes in(record.payload);
  if (record.type == SOFTIB_NL_A_NODE) {
    const softib_node_record node = node_record(in);
    return call.check(softib_builder_add_nodes(builder, &node, 1, call.error));
  }
  if (record.type == SOFTIB_NL_A_PORT) {
    softib_port_record port{};
    port.guid = in.number(SOFTIB_NL_PORT_GUID);
    port.lid = in.number(SOFTIB_NL_PORT_LID);
    port.lmc = in.number(SOFTIB_NL_PORT_LMC);
    return get_port(call, in[SOFTIB_NL_PORT_NODE], in[SOFTIB_NL_PORT_NUM], port.id) &&
           call.check(softib_builder_add_ports(builder, &port, 1, call.error));
  }
  softib_cable_record cable{};
  cable.width = in.number(SOFTIB_NL_PORT_WIDTH);
  cable.speed = in.number(SOFTIB_NL_PORT_SPEED);
  return get_port(call, in[SOFTIB_NL_PORT_NODE], in[SOFTIB_NL_PORT_NUM], cable.ends[0]) &&
         get_port(call, in[SOFTIB_NL_PORT_PEER_NODE], in[SOFTIB_NL_PORT_PEER_NUM], cable.ends[1]) &&
         call.check(softib_builder_add_cables(builder, &cable, 1, call.error));
}

// Takes it from the session, so that a refusal drops it.
bool take_builder(Call& call, OwnedBuilder& builder) {
  if (softib_session* session = call.request.client->session) {
    builder = std::move(session->builder);
  }
  return builder || call.refuse(kProtocol, "this socket has no load in progress");
}

bool get_pci_options(Call& call, const Attributes& in, PciOptions& pci) {
  pci = {in.has(SOFTIB_NL_DEFAULTS_PCI), in.has(SOFTIB_NL_DEFAULTS_PCI_IDS),
         static_cast<std::uint8_t>(in.number(SOFTIB_NL_DEFAULTS_VFS))};
  if (!pci.enabled) {
    return (!pci.own_ids && pci.vfs == 0) ||
           call.refuse(kInvalid, "only PCI functions have ids and virtual functions");
  }
  if (call.server.host.ops.functions == nullptr) {
    return call.refuse(kUnsupported,
                       "PCI functions need the module, in a kernel with PCI for x86-64 or arm64");
  }
  return pci.vfs <= SOFTIB_MAX_VFS ||
         call.refuse(kInvalid, "an adapter has at most ", SOFTIB_MAX_VFS, " virtual functions");
}

bool get_edit(Call& call, const Attributes& in, softib_edit& edit) {
  edit.node = node_record(in.nest(SOFTIB_NL_EDIT_NODE));
  edit.op = in.number(SOFTIB_NL_EDIT_OP);
  edit.guid = in.number(edit.op == SOFTIB_EDIT_CONNECT ? SOFTIB_NL_EDIT_PEER_GUID
                                                       : SOFTIB_NL_EDIT_PORT_GUID);
  edit.lid = in.number(SOFTIB_NL_EDIT_LID);
  edit.port = in.number(SOFTIB_NL_EDIT_PORT_NUM);
  edit.lmc = in.number(SOFTIB_NL_EDIT_LMC);
  edit.peer_port = in.number(SOFTIB_NL_EDIT_PEER_NUM);
  edit.width = in.number(SOFTIB_NL_EDIT_WIDTH);
  edit.speed = in.number(SOFTIB_NL_EDIT_SPEED);
  return (in.has(SOFTIB_NL_EDIT_OP) && in.nest(SOFTIB_NL_EDIT_NODE).has(SOFTIB_NL_NODE_GUID)) ||
         call.missing("the operation or the node's GUID of an edit");
}

}  // namespace

bool serve_load_begin(Call& call) {
  softib_session* session = call.session();
  if (session == nullptr) {
    return false;
  }
  session->builder.reset();

  const Attributes in = call.in.nest(SOFTIB_NL_A_DEFAULTS);
  softib_fabric_defaults defaults{};
  defaults.mtu = in.number(SOFTIB_NL_DEFAULTS_MTU);
  defaults.data_vls = in.number(SOFTIB_NL_DEFAULTS_DATA_VLS);
  defaults.lft_size = in.number(SOFTIB_NL_DEFAULTS_LFT_SIZE);
  defaults.mft_size = in.number(SOFTIB_NL_DEFAULTS_MFT_SIZE);
  defaults.switch_pkeys = in.number(SOFTIB_NL_DEFAULTS_SWITCH_PKEYS);
  defaults.width = in.number(SOFTIB_NL_DEFAULTS_WIDTH);
  defaults.speed = in.number(SOFTIB_NL_DEFAULTS_SPEED);
  defaults.strict = in.has(SOFTIB_NL_DEFAULTS_STRICT_SEED);
  defaults.strict_seed = in.number(SOFTIB_NL_DEFAULTS_STRICT_SEED);
  defaults.timing.enabled = in.has(SOFTIB_NL_DEFAULTS_TIMED);
  defaults.timing.slowdown = in.number(SOFTIB_NL_DEFAULTS_SLOWDOWN);
  defaults.timing.credits = in.number(SOFTIB_NL_DEFAULTS_CREDITS);
  defaults.timing.cable_ns = in.number(SOFTIB_NL_DEFAULTS_CABLE_NS);
  defaults.timing.switch_ns = in.number(SOFTIB_NL_DEFAULTS_SWITCH_NS);
  if (!get_pci_options(call, in, session->pci)) {
    return false;
  }

  softib_builder* builder = nullptr;
  const int result = softib_builder_create(&defaults, &builder, call.error);
  session->builder.reset(builder);
  return call.check(result);
}

bool serve_load_add(Call& call) {
  OwnedBuilder builder;
  if (!take_builder(call, builder)) {
    return false;
  }
  for (Attributes rest = call.in; const Attribute record = rest.take(); softib_os_yield()) {
    if (!add_record(call, builder.get(), record)) {
      return false;
    }
  }
  call.session()->builder = std::move(builder);
  return true;
}

bool serve_load_commit(Call& call) {
  OwnedBuilder builder;
  softib_fabric* built = nullptr;
  if (!take_builder(call, builder) ||
      !call.check(softib_builder_finish(builder.release(), &built, call.error))) {
    return false;
  }
  OwnedFabric fabric(built);
  Array<softib_attach_request> requests;
  if (!call.make_room(requests, SOFTIB_NL_A_ATTACH)) {
    return false;
  }
  std::size_t count = 0;
  for (Attributes rest = call.in; const Attribute attribute = rest.take();) {
    if (attribute.type == SOFTIB_NL_A_ATTACH) {
      requests[count++].node = attribute.number();
    } else if (count != 0 && requests[count - 1].name == nullptr) {
      requests[count - 1].name = attribute.text();
    } else {
      return call.missing("a node before a device's name");
    }
  }
  return call.subnet.replace(std::move(fabric), requests.span(), call.session()->pci, call);
}

bool serve_update(Call& call) {
  softib_session* session = call.session();
  if (session == nullptr) {
    return false;
  }
  Staged<softib_edit> edits = std::exchange(session->edits, {});
  const bool more = call.in.has(SOFTIB_NL_A_MORE);
  const bool dry_run = call.in.has(SOFTIB_NL_A_DRY_RUN);
  if (more && dry_run) {
    return call.refuse(kInvalid, "only the last part of an update can ask for a dry run");
  }
  if (const Attribute seen = call.in[SOFTIB_NL_A_GENERATION];
      seen && seen.number() != call.subnet.generation()) {
    return call.refuse(kStale, "the fabric has changed since it was read");
  }
  if (!call.stage(edits, SOFTIB_NL_A_EDIT, SOFTIB_MAX_EDITS, "an update", "edits", get_edit)) {
    return false;
  }
  if (more) {
    session->edits = std::move(edits);
    return true;
  }
  return call.subnet.update(edits.room.span().first(edits.count), dry_run, call);
}

}  // namespace softib::control
