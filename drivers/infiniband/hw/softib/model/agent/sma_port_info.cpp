// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// PortInfo, IBA 14.2.5.6, and a port's lesser attributes: PortInfoExtended, LedInfo and Mellanox's
// ExtendedPortInfo.
#include "agent/agents.hpp"
#include "agent/events.hpp"
#include "agent/sma.hpp"

namespace softib::agent {
namespace {

// What a Set may give in place of a mask.
constexpr std::uint8_t kAllWidths = 255;
constexpr std::uint8_t kAllSpeeds = 15;
constexpr std::uint8_t kNoExtendedSpeeds = 30;
constexpr std::uint8_t kAllExtendedSpeeds = 31;

bool is_end_port(const ManagedNode& node, const ManagedPort& port) {
  return !node.is_switch() || port.number == 0;
}

// A switch's base port 0 has addresses but no link, and is always Active.
bool has_link_state(const ManagedNode& node, const ManagedPort& port) {
  return port.number != 0 || node.switching.enhanced_port0;
}

ManagedPort* port_of(const Call& call) {
  return addressed_port(call, call.modifier() & ~PortInfo::kSmSupportsExtendedSpeeds);
}

std::uint16_t capability_mask2(const RateMasks& supported) {
  using namespace capability;
  return k2PortInfoExtended | ((supported.width & width_mask(2)) != 0 ? k2Width2x : 0) |
         (supported.has_speed(SOFTIB_SPEED_HDR) ? k2SpeedHdr : 0) |
         (supported.has_speed(SOFTIB_SPEED_NDR) ? k2SpeedNdr : 0);
}

void fill_end_port(const ManagedNode& node, const ManagedPort& port, PortInfo& info) {
  info.m_key.set(port.m_key);
  info.gid_prefix.set(port.gid_prefix);
  info.lid.set(port.lid.get());
  info.master_sm_lid.set(port.sm_lid.get());
  info.m_key_lease_period.set(port.m_key_lease_s);
  info.protect_and_lmc =
      static_cast<std::uint8_t>(port.m_key_protect << PortInfo::kProtectShift | port.lmc.get());
  info.m_key_violations.set(port.m_key_violations.get());
  info.p_key_violations.set(port.p_key_violations.get());
  info.q_key_violations.set(port.q_key_violations.get());
  info.guid_cap = guid_capacity(node);
  info.reregister_and_subnet_timeout = port.subnet_timeout.get();
  info.resp_time_value = kRespTimeValue;
  info.capability_mask.set(capability_mask(node, port));
  info.capability_mask2.set(capability_mask2(port.phy.supported));
}

// Applies a Set's value to a mask of what is enabled. False if it asks for what is not supported.
bool enable(std::uint8_t& enabled, std::uint8_t wanted, std::uint8_t supported, std::uint8_t all) {
  if (wanted != 0) {
    enabled = wanted == all ? supported : wanted;
  }
  return (enabled & ~supported) == 0;
}

bool enable_rates(RateMasks& enabled, const Phy& phy, const PortInfo& info, bool extended) {
  const RateMasks& supported = phy.supported;
  std::uint8_t speed_ext = extended ? info.link_speed_ext_enabled & PortInfo::kFiveBits : 0;
  if (speed_ext == kNoExtendedSpeeds) {
    enabled.speed_ext = speed_ext = 0;
  }
  return enable(enabled.width, info.link_width_enabled, supported.width, kAllWidths) &&
         enable(enabled.speed, info.speed_active_and_enabled.low(), supported.speed, kAllSpeeds) &&
         enable(enabled.speed_ext, speed_ext, supported.speed_ext, kAllExtendedSpeeds);
}

PortState wanted_state(const PortInfo& info) {
  return static_cast<PortState>(info.speed_supported_and_state.low());
}

PhysState wanted_phys_state(const PortInfo& info) {
  return static_cast<PhysState>(info.phys_state_and_down_default.high());
}

// IBA 7.2.7: a port reaches Init by itself, and a subnet manager takes it on a step at a time.
bool states_are_valid(const ManagedPort& port, const PortInfo& info) {
  const PortState wanted = wanted_state(info);
  const PhysState phys = wanted_phys_state(info);
  if (phys > PhysState::kDisabled ||
      static_cast<PhysState>(info.phys_state_and_down_default.low()) > PhysState::kPolling) {
    return false;
  }
  if (wanted == PortState::kNoChange || wanted == PortState::kDown) {
    return true;
  }
  return phys == PhysState::kNoChange &&
         ((wanted == PortState::kArmed && port.state.get() == PortState::kInit) ||
          (wanted == PortState::kActive && port.state.get() == PortState::kArmed));
}

bool link_is_valid(const Common& common, const ManagedPort& port, const PortInfo& info) {
  const std::uint8_t mtu = info.neighbor_mtu_and_sm_sl.high();
  return mtu >= kMtu256 && mtu <= common.mtu_cap &&
         info.operational_vls_and_enforcement.high() <= common.vl_cap &&
         states_are_valid(port, info);
}

bool addresses_are_valid(const PortInfo& info) {
  return info.lid.get() < kFirstMulticastLid && info.master_sm_lid.get() < kFirstMulticastLid;
}

// A Set can only clear these, so that writing back what was read loses no violation.
void clear_if_zero(Saturating<std::uint16_t>& counter, Be16 value) {
  if (value.get() == 0) {
    counter.set(0);
  }
}

void apply_end_port(const ManagedNode& node, ManagedPort& port, const PortInfo& info) {
  const std::uint16_t old_lid = port.lid.get();
  const std::uint8_t old_lmc = port.lmc.get();
  const std::uint16_t old_sm_lid = port.sm_lid.get();
  port.m_key = info.m_key.get();
  port.m_key_lease_s = info.m_key_lease_period.get();
  port.m_key_protect = info.protect_and_lmc >> PortInfo::kProtectShift;
  port.gid_prefix = info.gid_prefix.get();
  port.lid.set(info.lid.get());
  port.lmc.set(info.protect_and_lmc & PortInfo::kLmcMask);
  port.sm_lid.set(info.master_sm_lid.get());
  port.sm_sl.set(info.neighbor_mtu_and_sm_sl.low());
  port.subnet_timeout.set(info.reregister_and_subnet_timeout & PortInfo::kFiveBits);
  clear_if_zero(port.m_key_violations, info.m_key_violations);
  clear_if_zero(port.p_key_violations, info.p_key_violations);
  clear_if_zero(port.q_key_violations, info.q_key_violations);

  if (const std::uint16_t lid = port.lid.get(); lid != old_lid || port.lmc.get() != old_lmc) {
    announce(node, {"lid", port.number, lid}, "has LID ", lid, ", LMC ", port.lmc.get());
  }
  if (const std::uint16_t lid = port.sm_lid.get(); lid != old_sm_lid) {
    announce(node, {"sm_lid", port.number, lid}, "is managed from LID ", lid);
  }
}

void apply_link(const ManagedNode& node, ManagedPort& port, const PortInfo& info) {
  port.neighbor_mtu.set(info.neighbor_mtu_and_sm_sl.high());
  if (const std::uint8_t vls = info.operational_vls_and_enforcement.high(); vls != 0) {
    port.operational_vls.set(vls);
  }
  if (!is_end_port(node, port)) {
    port.enforcement.set(info.operational_vls_and_enforcement.low() &
                         (PortInfo::kEnforceInbound | PortInfo::kEnforceOutbound));
  }
  if (const std::uint8_t state = info.phys_state_and_down_default.low(); state != 0) {
    port.link_down_default = static_cast<PhysState>(state);
  }
  port.vl_high_limit = info.vl_high_limit;
  port.vl_stall_and_hoq_life = info.vl_stall_and_hoq_life;
  port.error_thresholds = info.error_thresholds;
}

void apply_states(Call& call, ManagedPort& port, const PortInfo& info) {
  const PortState state = wanted_state(info);
  const PhysState phys = wanted_phys_state(info);
  if (phys != PhysState::kNoChange && port.number != 0) {
    port.phy.disabled = phys == PhysState::kDisabled;
    call.node.reset_link(port, LinkReset::kPhysical, call.request);
  } else if (state == PortState::kDown) {
    call.node.reset_link(port, LinkReset::kLogical, call.request);
  } else if (state != PortState::kNoChange) {
    set_state(call.node, port, state);
  }
}

// A CA's ports each have an M_Key, and one port's is no way round another's.
bool knows_m_key(const Call& call, const ManagedPort& port) {
  if (call.node.is_switch() || port.number == call.port) {
    return call.has_m_key;
  }
  return port.m_key == 0 || port.m_key == call.request.read<Be64>(Mad::kMKey).get();
}

// The port that a Set is for, or null if there is none that its sender may change.
ManagedPort* port_to_change(const Call& call) {
  ManagedPort* port = port_of(call);
  return port != nullptr && knows_m_key(call, *port) ? port : nullptr;
}

}  // namespace

std::uint32_t capability_mask(const ManagedNode& node, const ManagedPort& port) {
  using namespace capability;
  std::uint32_t mask = port.software_capabilities | kTrap | kSlMapping | kLedInfo |
                       kSystemImageGuid | kCapabilityMask2 | kVendorClass | kDrNotice |
                       kCapabilityMaskNotice | kOtherLocalChangesNotice;
  mask |= node.is_switch() ? kPKeySwitchExternalPortTrap | kMulticastFdbTop : 0;
  mask |= node.type == NodeType::kCa ? kAutomaticMigration | kClientReregistration : 0;
  return mask | (port.phy.supported.speed_ext != 0 ? kExtendedSpeeds : 0);
}

PortInfo port_info(ManagedNode& node, const ManagedPort& port) {
  const Phy& phy = port.phy;
  const RateMasks& supported = phy.supported;
  const RateMasks active = phy.shown_active();
  PortInfo info{};
  if (is_end_port(node, port)) {
    fill_end_port(node, port, info);
  }
  info.link_width_enabled = phy.enabled.width;
  info.link_width_supported = supported.width;
  info.link_width_active = active.width;
  info.speed_supported_and_state =
      Nibbles::of(supported.speed, static_cast<unsigned>(port.state.get()));
  info.phys_state_and_down_default = Nibbles::of(static_cast<unsigned>(phy.state()),
                                                 static_cast<unsigned>(port.link_down_default));
  info.speed_active_and_enabled = Nibbles::of(active.speed, phy.enabled.speed);
  info.speed_ext_active_and_supported = Nibbles::of(active.speed_ext, supported.speed_ext);
  info.link_speed_ext_enabled = phy.enabled.speed_ext == 0 && supported.speed_ext != 0
                                    ? kNoExtendedSpeeds
                                    : phy.enabled.speed_ext;
  info.neighbor_mtu_and_sm_sl = Nibbles::of(port.neighbor_mtu.get(), port.sm_sl.get());
  info.vl_cap_and_init_type = Nibbles::of(node.common->vl_cap, 0);
  info.vl_high_limit = port.vl_high_limit;
  info.vl_arbitration_high_cap = info.vl_arbitration_low_cap = vl_arbitration_capacity(node);
  info.init_type_reply_and_mtu_cap = Nibbles::of(0, node.common->mtu_cap);
  info.vl_stall_and_hoq_life = port.vl_stall_and_hoq_life;
  info.operational_vls_and_enforcement =
      Nibbles::of(port.operational_vls.get(), port.enforcement.get());
  info.error_thresholds = port.error_thresholds;
  return info;
}

MadStatus get_port_info(Call& call) {
  const ManagedPort* port = port_of(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  PortInfo info = port_info(call.node, *port);
  info.local_port_num = call.port;
  if (port->m_key_protect != 0 && !knows_m_key(call, *port)) {
    info.m_key.set(0);
  }
  if (call.request.method == Method::kSet && call.node.type == NodeType::kCa) {
    info.reregister_and_subnet_timeout |=
        call.attribute<PortInfo>().reregister_and_subnet_timeout & PortInfo::kClientReregister;
  }
  return call.answer(info);
}

MadStatus set_port_info(Call& call) {
  ManagedNode& node = call.node;
  ManagedPort* port = port_to_change(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  const auto info = call.attribute<PortInfo>();
  const bool extended = (call.modifier() & PortInfo::kSmSupportsExtendedSpeeds) != 0;
  RateMasks enabled = port->phy.enabled;
  if ((is_end_port(node, *port) && !addresses_are_valid(info)) ||
      (has_link_state(node, *port) && !(link_is_valid(*node.common, *port, info) &&
                                        enable_rates(enabled, port->phy, info, extended)))) {
    return MadStatus::kInvalidValue;
  }

  if (is_end_port(node, *port)) {
    apply_end_port(node, *port, info);
  }
  if (has_link_state(node, *port)) {
    port->phy.enabled = enabled;
    apply_link(node, *port, info);
    apply_states(call, *port, info);
  }
  node.port_programmed(*port);
  return MadStatus::kOk;
}

MadStatus get_extended_port_info(Call& call) {
  const ManagedPort* port = port_of(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  const auto field = [](const RateMasks& masks) {
    return Be32::of(masks.fdr10 ? ExtendedPortInfo::kFdr10 : 0);
  };
  return call.answer(ExtendedPortInfo{
      {}, field(port->phy.supported), field(port->phy.enabled), field(port->phy.shown_active())});
}

MadStatus set_extended_port_info(Call& call) {
  ManagedPort* port = port_to_change(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  const auto info = call.attribute<ExtendedPortInfo>();
  if ((info.state_change_enable.get() & ExtendedPortInfo::kFdr10) == 0) {
    return MadStatus::kOk;
  }
  const bool fdr10 = (info.link_speed_enabled.get() & ExtendedPortInfo::kFdr10) != 0;
  if (fdr10 && !port->phy.supported.fdr10) {
    return MadStatus::kInvalidValue;
  }
  port->phy.enabled.fdr10 = fdr10;
  return MadStatus::kOk;
}

// Links have no forward error correction: a flipped bit costs its packet.
MadStatus get_port_info_extended(Call& call) {
  return port_of(call) != nullptr ? call.answer(PortInfoExtended{}) : MadStatus::kInvalidValue;
}

MadStatus get_led_info(Call& call) {
  const ManagedPort* port = port_of(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  return call.answer(port->led_on ? LedInfo{LedInfo::kOn} : LedInfo{});
}

MadStatus set_led_info(Call& call) {
  ManagedPort* port = port_to_change(call);
  if (port == nullptr) {
    return MadStatus::kInvalidValue;
  }
  port->led_on = (call.attribute<LedInfo>().led_mask & LedInfo::kOn) != 0;
  return MadStatus::kOk;
}

}  // namespace softib::agent
