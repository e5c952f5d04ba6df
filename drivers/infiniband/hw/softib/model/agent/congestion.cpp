// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The congestion control agent, IBA A10.4. It has no credit starvation, and sends no traps.
#include "agent/congestion.hpp"

#include <algorithm>

#include "agent/agents.hpp"
#include "wire/gmp.hpp"

namespace softib::agent {
namespace {

constexpr std::size_t kPortsPerBlock = std::tuple_size_v<SwitchPortCongestionSetting>;

Congestion& congestion_of(const Call& call) { return call.node.congestion_at(call.port); }

// As for an M_Key.
bool check_cc_key(Call& call) {
  Congestion& state = congestion_of(call);
  if (state.lease.expire()) {
    state.protect = false;
  }
  if (state.key == 0 || state.key == call.request.read<Be64>(Mad::kMKey).get()) {
    state.lease.stop();
    return true;
  }
  if (call.request.method == Method::kGet && !state.protect) {
    return true;
  }
  state.violations = saturating_sum<std::uint16_t>(state.violations, 1);
  state.lease.start(state.lease_s);
  return false;
}

MadStatus get_cc_class_port_info(Call& call) {
  return call.answer(ClassPortInfo{Mad::kBaseVersion, 2, {}, Be32::of(kRespTimeValue)});
}

MadStatus get_congestion_info(Call& call) {
  const std::uint8_t blocks = call.node.is_switch() ? 0 : Congestion::kTableBlocks;
  return call.answer(CongestionInfo{{}, blocks});
}

MadStatus get_key_info(Call& call) {
  const Congestion& state = congestion_of(call);
  return call.answer(CongestionKeyInfo{Be64::of(state.key),
                                       Be16::of(state.protect ? CongestionKeyInfo::kProtect : 0),
                                       Be16::of(state.lease_s), Be16::of(state.violations)});
}

MadStatus set_key_info(Call& call) {
  Congestion& state = congestion_of(call);
  const auto info = call.attribute<CongestionKeyInfo>();
  state.key = info.key.get();
  state.protect = (info.protect.get() & CongestionKeyInfo::kProtect) != 0;
  state.lease_s = info.lease_period.get();
  state.violations = info.violations.get() != 0 ? state.violations : 0;
  return MadStatus::kOk;
}

MadStatus get_congestion_log(Call& call) {
  CongestionLog& log = congestion_of(call).log;
  call.data_offset = kCongestionLogData;
  return call.node.is_switch() ? call.answer(log.read_switch(call.node.time_ns()))
                               : call.answer(log.read_ca(call.node.time_ns()));
}

MadStatus get_time_stamp(Call& call) {
  return call.answer(congestion_time_stamp(call.node.time_ns()));
}

MadStatus rules_changed(Call& call) {
  for (unsigned port = 1; port <= call.node.port_count; ++port) {
    call.node.port_programmed(call.node.port(static_cast<std::uint8_t>(port)));
  }
  return MadStatus::kOk;
}

MadStatus get_switch_setting(Call& call) { return call.answer(congestion_of(call).setting); }

MadStatus set_switch_setting(Call& call) {
  using Setting = SwitchCongestionSetting;
  Congestion& state = congestion_of(call);
  const auto wanted = call.attribute<Setting>();
  const std::uint32_t parts = wanted.control_map.get();
  state.setting.control_map = wanted.control_map;
  if ((parts & Setting::kVictimMask) != 0) {
    state.setting.victim_mask = wanted.victim_mask;
  }
  if ((parts & Setting::kThreshold) != 0) {
    state.setting.threshold = Nibbles::of(wanted.threshold.high(), 0);
    state.setting.packet_size = wanted.packet_size;
  }
  if ((parts & Setting::kMarkingRate) != 0) {
    state.setting.marking_rate = wanted.marking_rate;
  }
  if ((parts & (Setting::kThreshold | Setting::kMarkingRate)) != 0) {
    static_cast<void>(
        state.port_settings.assign(0, call.node.port_count + 1U, [](std::size_t) { return 0U; }));
  }
  return rules_changed(call);
}

// The ports of the block that the modifier names, which are none if it is out of range.
std::size_t ports_in_block(const Call& call) {
  const std::size_t ports = call.node.port_count + 1U;
  return std::min(kPortsPerBlock, ports - std::min(ports, call.modifier() * kPortsPerBlock));
}

MadStatus get_port_settings(Call& call) {
  SwitchPortCongestionSetting block{};
  for (std::size_t i = 0; i < ports_in_block(call); ++i) {
    const MarkingRule rule = congestion_of(call).rule_for(
        static_cast<std::uint8_t>(call.modifier() * kPortsPerBlock + i));
    block[i] = {Nibbles::of(PortCongestionSetting::kValid, rule.threshold), rule.packet_size,
                Be16::of(rule.marking_rate)};
  }
  return ports_in_block(call) != 0 ? call.answer(block) : MadStatus::kInvalidValue;
}

MadStatus set_port_settings(Call& call) {
  using Setting = PortCongestionSetting;
  const auto block = call.attribute<SwitchPortCongestionSetting>();
  const auto given = std::span(block).first(ports_in_block(call));
  const auto has = [](const Setting& setting, std::uint8_t flags) {
    return (setting.flags_and_threshold.high() & flags) == flags;
  };
  if (given.empty() || std::ranges::any_of(given, [&](const Setting& setting) {
        return has(setting, Setting::kValid | Setting::kStarvation);
      })) {
    return MadStatus::kInvalidValue;
  }
  Table<std::uint32_t>& settings = congestion_of(call).port_settings;
  const std::size_t first = call.modifier() * kPortsPerBlock;
  const auto value = [&](std::size_t i) {
    return has(given[i], Setting::kValid) ? std::bit_cast<std::uint32_t>(given[i])
                                          : settings.get(first + i);
  };
  return settings.assign(first, given.size(), value) ? rules_changed(call) : MadStatus::kBusy;
}

MadStatus get_ca_setting(Call& call) {
  const Congestion& state = congestion_of(call);
  CaCongestionSetting setting{
      Be16::of(state.by_level.get() ? CaCongestionSetting::kByLevel : 0), state.control_map, {}};
  for (std::uint8_t sl = 0; sl < kLevels; ++sl) {
    setting.entries[sl] = state.level(sl);
  }
  return call.answer(setting);
}

MadStatus set_ca_setting(Call& call) {
  Congestion& state = congestion_of(call);
  auto setting = call.attribute<CaCongestionSetting>();
  state.by_level.set((setting.port_control.get() & CaCongestionSetting::kByLevel) != 0);
  state.control_map = setting.control_map;
  for (std::uint8_t sl = 0; sl < kLevels; ++sl) {
    if ((setting.control_map.get() >> sl & 1) != 0) {
      setting.entries[sl].reserved = {};
      state.levels[sl].set(std::bit_cast<std::uint64_t>(setting.entries[sl]));
    }
  }
  return MadStatus::kOk;
}

MadStatus get_control_table(Call& call) {
  const Congestion& state = congestion_of(call);
  if (call.modifier() >= Congestion::kTableBlocks) {
    return MadStatus::kInvalidValue;
  }
  CongestionControlTable block{Be16::of(state.limit.get()), {}, {}};
  for (std::size_t i = 0; i < block.entries.size(); ++i) {
    block.entries[i].set(state.table[call.modifier() * block.entries.size() + i].get());
  }
  return call.answer(block);
}

MadStatus set_control_table(Call& call) {
  Congestion& state = congestion_of(call);
  const auto block = call.attribute<CongestionControlTable>();
  if (call.modifier() >= Congestion::kTableBlocks || block.ccti_limit.get() >= state.table.size()) {
    return MadStatus::kInvalidValue;
  }
  for (std::size_t i = 0; i < block.entries.size(); ++i) {
    state.table[call.modifier() * block.entries.size() + i].set(block.entries[i].get());
  }
  state.limit.set(block.ccti_limit.get());
  call.node.port_programmed(call.node.port(call.port));
  return MadStatus::kOk;
}

template <bool kSwitch, MadStatus (*kFunction)(Call&)>
MadStatus only_where(Call& call) {
  return call.node.is_switch() == kSwitch ? kFunction(call) : MadStatus::kUnsupportedAttribute;
}

template <MadStatus (*kFunction)(Call&)>
constexpr auto kOnSwitch = only_where<true, kFunction>;
template <MadStatus (*kFunction)(Call&)>
constexpr auto kOnCa = only_where<false, kFunction>;

constexpr ClassVersion kCcV2{MadClass::kCongestion, 2};

constexpr std::array kCongestionHandlers{
    Handler{kCcV2, Method::kGet, Attr::kClassPortInfo, get_cc_class_port_info},
    Handler{kCcV2, Method::kGet, Attr::kCongestionInfo, get_congestion_info},
    Handler{kCcV2, Method::kGet, Attr::kCongestionKeyInfo, get_key_info},
    Handler{kCcV2, Method::kSet, Attr::kCongestionKeyInfo, set_key_info},
    Handler{kCcV2, Method::kGet, Attr::kCongestionLog, get_congestion_log},
    Handler{kCcV2, Method::kGet, Attr::kSwitchCongestionSetting, kOnSwitch<get_switch_setting>},
    Handler{kCcV2, Method::kSet, Attr::kSwitchCongestionSetting, kOnSwitch<set_switch_setting>},
    Handler{kCcV2, Method::kGet, Attr::kSwitchPortCongestionSetting, kOnSwitch<get_port_settings>},
    Handler{kCcV2, Method::kSet, Attr::kSwitchPortCongestionSetting, kOnSwitch<set_port_settings>},
    Handler{kCcV2, Method::kGet, Attr::kCaCongestionSetting, kOnCa<get_ca_setting>},
    Handler{kCcV2, Method::kSet, Attr::kCaCongestionSetting, kOnCa<set_ca_setting>},
    Handler{kCcV2, Method::kGet, Attr::kCongestionControlTable, kOnCa<get_control_table>},
    Handler{kCcV2, Method::kSet, Attr::kCongestionControlTable, kOnCa<set_control_table>},
    Handler{kCcV2, Method::kGet, Attr::kTimeStamp, get_time_stamp},
};
static_assert(keys_are_unique(kCongestionHandlers));

}  // namespace

constinit const Agent kCongestionAgent{kCongestionHandlers, Mad::kData, sizeof(Mad) - Mad::kData,
                                       check_cc_key};

MarkingRule Congestion::rule_for(std::uint8_t port) const {
  const bool victim = setting.victim_mask.has(port);
  if (const std::uint32_t stored = port_settings.get(port)) {
    const auto own = std::bit_cast<PortCongestionSetting>(stored);
    return {own.flags_and_threshold.low(), own.packet_size, own.marking_rate.get(), victim};
  }
  return {setting.threshold.high(), setting.packet_size, setting.marking_rate.get(), victim};
}

}  // namespace softib::agent
