// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Staging a fabric for a client, and making it the current one.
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
  return call.subnet.replace(std::move(fabric), requests.span(), call);
}

}  // namespace softib::control
