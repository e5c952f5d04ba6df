// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The SMA's table, its M_Key check and the attributes of a node as a whole.
#include "agent/sma.hpp"

#include <array>

#include "agent/agents.hpp"
#include "agent/transactions.hpp"
#include "agent/traps.hpp"

namespace softib::agent {
namespace {

MadStatus get_node_description(Call& call) { return call.answer(call.node.description); }

MadStatus get_node_info(Call& call) {
  ManagedNode& node = call.node;
  const ManagedPort& port = node.end_port(call.port);
  return call.answer(NodeInfo{
      .base_version = Mad::kBaseVersion,
      .class_version = 1,
      .node_type = node.type,
      .num_ports = node.port_count,
      .system_image_guid = Be64::of(node.system_image_guid),
      .node_guid = Be64::of(node.guid),
      .port_guid = Be64::of(port.guid),
      .partition_cap = Be16::of(p_key_capacity(node, port)),
      .device_id = Be16::of(node.device_id),
      .revision = Be32::of(node.revision),
      .local_port_num = call.port,
      .vendor_id = Be24::of(node.vendor_id),
  });
}

MadStatus repress_trap(Call& call) {
  if (Transactions* transactions = call.node.transactions()) {
    transactions->repress(call.request.transaction_id.get());
  }
  return MadStatus::kOk;
}

constexpr ClassVersion kSubnV1{MadClass::kSubn, 1};

constexpr std::array kSmaHandlers{
    Handler{kSubnV1, Method::kGet, Attr::kPortInfo, get_port_info},
    Handler{kSubnV1, Method::kSet, Attr::kPortInfo, set_port_info},
    Handler{kSubnV1, Method::kGet, Attr::kNodeInfo, get_node_info},
    Handler{kSubnV1, Method::kGet, Attr::kLinearForwardingTable, get_linear_forwarding},
    Handler{kSubnV1, Method::kSet, Attr::kLinearForwardingTable, set_linear_forwarding},
    Handler{kSubnV1, Method::kGet, Attr::kPKeyTable, get_p_key_table},
    Handler{kSubnV1, Method::kSet, Attr::kPKeyTable, set_p_key_table},
    Handler{kSubnV1, Method::kGet, Attr::kNodeDescription, get_node_description},
    Handler{kSubnV1, Method::kGet, Attr::kSwitchInfo, get_switch_info},
    Handler{kSubnV1, Method::kSet, Attr::kSwitchInfo, set_switch_info},
    Handler{kSubnV1, Method::kGet, Attr::kExtendedPortInfo, get_extended_port_info},
    Handler{kSubnV1, Method::kSet, Attr::kExtendedPortInfo, set_extended_port_info},
    Handler{kSubnV1, Method::kGet, Attr::kMulticastForwardingTable, get_multicast_forwarding},
    Handler{kSubnV1, Method::kSet, Attr::kMulticastForwardingTable, set_multicast_forwarding},
    Handler{kSubnV1, Method::kGet, Attr::kSlToVlMappingTable, get_sl_to_vl},
    Handler{kSubnV1, Method::kSet, Attr::kSlToVlMappingTable, set_sl_to_vl},
    Handler{kSubnV1, Method::kGet, Attr::kVlArbitrationTable, get_vl_arbitration},
    Handler{kSubnV1, Method::kSet, Attr::kVlArbitrationTable, set_vl_arbitration},
    Handler{kSubnV1, Method::kGet, Attr::kGuidInfo, get_guid_info},
    Handler{kSubnV1, Method::kSet, Attr::kGuidInfo, set_guid_info},
    Handler{kSubnV1, Method::kGet, Attr::kPortInfoExtended, get_port_info_extended},
    // It has nothing to change.
    Handler{kSubnV1, Method::kSet, Attr::kPortInfoExtended, get_port_info_extended},
    Handler{kSubnV1, Method::kGet, Attr::kLedInfo, get_led_info},
    Handler{kSubnV1, Method::kSet, Attr::kLedInfo, set_led_info},
    Handler{kSubnV1, Method::kTrapRepress, Attr::kNotice, repress_trap},
};
static_assert(keys_are_unique(kSmaHandlers));

}  // namespace

constinit const Agent kSma{kSmaHandlers, Mad::kData, Mad::kSmpDataBytes, check_m_key};

ManagedPort* addressed_port(const Call& call, std::uint32_t number) {
  if (number == 0 && !call.node.is_switch()) {
    number = call.port;
  }
  return call.node.has_port(number) ? &call.node.port(static_cast<std::uint8_t>(number)) : nullptr;
}

bool check_m_key(Call& call) {
  ManagedPort& port = call.node.end_port(call.port);
  if (port.m_key_lease.expire()) {
    port.m_key_protect = 0;
  }
  if (call.has_m_key) {
    return true;
  }
  if (port.m_key == 0 || port.m_key == call.request.read<Be64>(Mad::kMKey).get()) {
    port.m_key_lease.stop();
    call.has_m_key = true;
    return true;
  }
  if (call.request.method == Method::kGet && port.m_key_protect < 2) {
    return true;
  }
  port.m_key_violations.add(1);
  port.m_key_lease.start(port.m_key_lease_s);
  trap_bad_m_key(call.node, port, call.request, call.slid);
  return false;
}

}  // namespace softib::agent
