// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/topology/attached_ca.hpp"

#include <algorithm>

#include "agent/agents.hpp"
#include "agent/events.hpp"
#include "agent/identity.hpp"
#include "agent/sma.hpp"
#include "agent/transactions.hpp"
#include "agent/traps.hpp"
#include "base/flatten.hpp"
#include "fabric/journal/drop.hpp"
#include "fabric/journal/journal.hpp"
#include "fabric/link/delay_queue.hpp"
#include "fabric/link/link.hpp"
#include "fabric/switch/forward.hpp"
#include "fabric/time/backlog.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::fabric {
namespace {

void set_capabilities(Port& port, std::uint32_t mask) {
  if (((std::exchange(port.software_capabilities, mask) ^ mask) & capability::kIsSm) != 0) {
    const bool runs = (mask & capability::kIsSm) != 0;
    agent::announce(*port.node, {runs ? "sm_started" : "sm_stopped", port.number},
                    runs ? "runs a subnet manager" : "no longer runs a subnet manager");
  }
}

}  // namespace

SOFTIB_FLATTEN std::uint32_t AttachedCa::AttachedPort::transmit(Burst& burst, Sender& sender,
                                                                Runner& runner) {
  return fabric::transmit(*port, burst, sender, runner);
}

bool AttachedCa::AttachedPort::takes_long_bursts() const {
  return !port->node->shared().holds_packets_back();
}

void AttachedCa::AttachedPort::unpark(Sender& sender) {
  timeline != nullptr ? timed::Backlog::forget(*timeline, sender) : DelayQueue::unpark(sender);
}

std::uint64_t AttachedCa::AttachedPort::time_ns() const {
  return timeline != nullptr ? timeline->time_ns() : now_ns();
}

std::uint64_t AttachedCa::AttachedPort::wall_time_of(std::uint64_t deadline_ns) const {
  return timeline != nullptr ? timeline->wall_time_of(deadline_ns) : deadline_ns;
}

void AttachedCa::AttachedPort::count_qps(int change) {
  if (timeline != nullptr) {
    timeline->count_qps(change);
  }
}

void AttachedCa::AttachedPort::drop(const Burst& burst, DropReason reason, Runner& /*runner*/) {
  fabric::drop(*port, burst, reason);
}

void AttachedCa::AttachedPort::report(const Failure& failure) {
  port->node->shared().journal.note_failure(*port, failure);
}

AttachedCa* AttachedCa::attach(Node& node) {
  Box<AttachedCa> ca = make_box<AttachedCa>(Alloc::kNoIo, node);
  if (ca) {
    ca->ports_ = Array<AttachedPort>::make(node.port_count, Alloc::kNoIo);
  }
  if (!ca || ca->ports_.empty()) {
    return nullptr;
  }
  for (Port& port : node.all_ports()) {
    ca->ports_[port.number - 1].port = &port;
    ca->ports_[port.number - 1].timeline = node.shared().timeline;
    ca->refresh(port.number);
  }
  node.attached = ca.release();
  return node.attached;
}

void AttachedCa::detach() {
  SOFTIB_CHECK(node_.client.get() == nullptr);
  node_.attached = nullptr;
  Destroy()(this);
}

void AttachedCa::refresh(std::uint8_t number) {
  AttachedPort& attached = ports_[number - 1];
  const Port& port = *attached.port;
  PortRegisters& registers = attached.registers;
  registers.lid.set(port.lid.get());
  registers.lmc.set(port.lmc.get());
  registers.mtu_cap.set(node_.common->mtu_cap);
  registers.gid_prefix.set(port.gid_prefix);
  for (std::size_t i = 0; i < registers.p_keys.size(); ++i) {
    registers.p_keys[i].set(port.p_key(i));
  }
  for (std::size_t i = 0; i < registers.guids.size(); ++i) {
    registers.guids[i].set(port.guid_at(i));
  }

  const bool active = port.state.get() == PortState::kActive;
  CaClient* client = node_.client.get();
  if (std::exchange(attached.active, active) != active && client != nullptr) {
    client->port_changed(number, active);
  }
}

std::optional<std::uint64_t> AttachedCa::strict_seed() const {
  const softib_fabric_defaults& defaults = static_cast<Fabric&>(node_.shared()).defaults();
  return defaults.strict ? std::optional(defaults.strict_seed) : std::nullopt;
}

void AttachedCa::connect(CaClient& client) {
  const Guard guard(node_.common->mutex);
  if (!keeps_links_) {
    reboot();
  }
  node_.client.set(&client);
}

void AttachedCa::disconnect() {
  {
    const Guard guard(node_.common->mutex);
    node_.client.set(nullptr);
    keeps_links_ ? drop_capabilities() : reboot();
  }
  softib_os_wait_for_readers();
}

void AttachedCa::drop_capabilities() {
  for (Port& port : node_.all_ports()) {
    if (port.software_capabilities != 0) {
      set_capabilities(port, 0);
      agent::trap_local_change(node_, port, 0);
    }
  }
}

// What the subnet manager has programmed survives, so that the node keeps its LIDs.
void AttachedCa::reboot() {
  if (agent::Transactions* transactions = node_.transactions()) {
    transactions->flush();
  }
  for (Port& port : node_.all_ports()) {
    set_capabilities(port, 0);
    port.phy.disabled = false;
    // A link that nobody has used yet is only being set up, and should show no errors.
    if (Link* link = port.link.get()) {
      link->retrain(port.state.get() > PortState::kInit ? LinkDowned::kCounted
                                                        : LinkDowned::kNotCounted);
    }
  }
}

void AttachedCa::query_node(softib_hw_node_attr& attr) {
  const Guard guard(node_.common->mutex);
  attr.node_guid = node_.guid;
  attr.sys_image_guid = node_.system_image_guid;
  attr.revision = node_.revision;
  attr.num_ports = node_.port_count;
  std::copy(node_.description.begin(), node_.description.end(), attr.description);
}

void AttachedCa::set_description(std::span<const char, SOFTIB_NODE_DESC_SIZE> description) {
  const Guard guard(node_.common->mutex);
  agent::set_description(node_, description);
}

void AttachedCa::set_sys_image_guid(std::uint64_t guid) {
  const Guard guard(node_.common->mutex);
  agent::set_system_image_guid(node_, guid);
}

void AttachedCa::query_port(std::uint8_t number, softib_hw_port_attr& attr) {
  const Guard guard(node_.common->mutex);
  const Port& port = node_.port(number);
  const PortInfo info = agent::port_info(node_, port);
  const unsigned speed = port.phy.up() ? port.phy.active.speed : unsigned{SOFTIB_SPEED_SDR};
  attr = {
      .gid_prefix = port.gid_prefix,
      .capability_mask = info.capability_mask.get(),
      .capability_mask2 = info.capability_mask2.get(),
      .lid = port.lid.get(),
      .sm_lid = port.sm_lid.get(),
      .pkey_violations = port.p_key_violations.get(),
      .qkey_violations = port.q_key_violations.get(),
      .active_speed = static_cast<std::uint16_t>(1U << (speed - SOFTIB_SPEED_SDR)),
      .active_width = info.link_width_active,
      .state = static_cast<std::uint8_t>(port.state.get()),
      .phys_state = static_cast<std::uint8_t>(port.phy.state()),
      .max_mtu = node_.common->mtu_cap,
      .active_mtu = port.neighbor_mtu.get(),
      .lmc = port.lmc.get(),
      .sm_sl = port.sm_sl.get(),
      .vl_cap = node_.common->vl_cap,
      .subnet_timeout = port.subnet_timeout.get(),
      .init_type_reply = 0,
  };
}

void AttachedCa::query_counters(std::uint8_t number, std::span<std::uint64_t> values) {
  const Guard guard(node_.common->mutex);
  port(number).counters.read(values);
}

Error AttachedCa::modify_port(std::uint8_t number, const softib_hw_port_modify& modify) {
  if (((modify.set_capabilities | modify.clear_capabilities) & ~agent::kSoftwareCapabilities) !=
      0) {
    return Error::kInvalid;
  }
  const Guard guard(node_.common->mutex);
  Port& port = node_.port(number);
  if (modify.reset_qkey_violations) {
    port.q_key_violations.set(0);
  }
  const std::uint32_t before = agent::capability_mask(node_, port);
  set_capabilities(
      port, (port.software_capabilities | modify.set_capabilities) & ~modify.clear_capabilities);
  if (agent::capability_mask(node_, port) != before) {
    agent::trap_local_change(node_, port, 0);
  }
  return Error::kNone;
}

softib_hw_mad_result AttachedCa::mad_ifc(const softib_hw_mad_source& source, const void* request,
                                         void* reply) {
  const Mad mad = *static_cast<const Mad*>(request);
  if (agent::is_for_software(node_, mad)) {
    return SOFTIB_MAD_UNHANDLED;
  }
  agent::Call call{node_,       mad,         *static_cast<Mad*>(reply),
                   source.port, source.slid, source.ignore_mkey};
  const Guard guard(node_.common->mutex);
  return agent::serve(agent::agent_for(node_, mad), call) ? SOFTIB_MAD_REPLY : SOFTIB_MAD_CONSUMED;
}

}  // namespace softib::fabric
