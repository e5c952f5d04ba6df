// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A switch's attributes: SwitchInfo and the two forwarding tables.
#include <algorithm>
#include <tuple>

#include "agent/events.hpp"
#include "agent/sma.hpp"

namespace softib::agent {
namespace {

// The entries of a forwarding table that a request's modifier names.
struct TableBlock {
  MadStatus status;
  std::size_t first = 0;
  std::size_t count = 0;
};

template <typename Attribute>
TableBlock table_block(const Call& call, std::size_t number, std::size_t capacity) {
  constexpr std::size_t kEntries = std::tuple_size_v<Attribute>;
  const std::size_t first = number * kEntries;
  if (!call.node.is_switch()) {
    return {MadStatus::kUnsupportedAttribute};
  }
  if (first >= capacity) {
    return {MadStatus::kInvalidValue};
  }
  return {MadStatus::kOk, first, std::min(kEntries, capacity - first)};
}

TableBlock linear_block(const Call& call) {
  return table_block<LinearForwardingBlock>(call, call.modifier(), call.node.common->lft_size);
}

unsigned mask_position(const Call& call) { return call.modifier() >> 28; }

// Its entries are masks_per_mlid() apart.
TableBlock multicast_block(const Call& call) {
  const unsigned masks = call.node.masks_per_mlid();
  const std::size_t capacity = mask_position(call) < masks ? call.node.common->mft_size : 0;
  TableBlock block = table_block<MulticastForwardingBlock>(call, call.modifier() & 0x1ff, capacity);
  block.first = block.first * masks + mask_position(call);
  return block;
}

}  // namespace

MadStatus get_switch_info(Call& call) {
  if (!call.node.is_switch()) {
    return MadStatus::kUnsupportedAttribute;
  }
  const Common& common = *call.node.common;
  const SwitchState& state = call.node.switching;
  SwitchInfo info{};
  info.linear_fdb_cap.set(common.lft_size);
  info.multicast_fdb_cap.set(common.mft_size);
  info.linear_fdb_top.set(state.lft_top.get());
  info.default_port = state.default_port;
  info.default_multicast_primary_port = state.multicast_primary_port.get();
  info.default_multicast_not_primary_port = state.multicast_not_primary_port.get();
  info.life_time_and_state_change =
      static_cast<std::uint8_t>(state.life_time.get() << SwitchInfo::kLifeTimeShift |
                                (state.port_state_change ? SwitchInfo::kPortStateChange : 0));
  info.partition_enforcement_cap.set(common.switch_p_keys);
  info.flags = SwitchInfo::kInboundEnforcementCap | SwitchInfo::kOutboundEnforcementCap |
               (state.enhanced_port0 ? SwitchInfo::kEnhancedPort0 : 0);
  info.multicast_fdb_top.set(state.mft_top.get());
  return call.answer(info);
}

MadStatus set_switch_info(Call& call) {
  if (!call.node.is_switch()) {
    return MadStatus::kUnsupportedAttribute;
  }
  const Common& common = *call.node.common;
  const auto info = call.attribute<SwitchInfo>();
  // One below the first multicast LID turns multicast off. OpenSM gives the end of a block, though
  // the table may end within it.
  constexpr unsigned kBlock = std::tuple_size_v<MulticastForwardingBlock>;
  const unsigned mlids = (common.mft_size + kBlock - 1) / kBlock * kBlock;
  const unsigned mft_top = info.multicast_fdb_top.get();
  if (info.linear_fdb_top.get() >= common.lft_size ||
      (mft_top != 0 && mft_top - (kFirstMulticastLid - 1) > mlids)) {
    return MadStatus::kInvalidValue;
  }
  SwitchState& state = call.node.switching;
  if (const std::uint16_t top = info.linear_fdb_top.get(); top != state.lft_top.get()) {
    state.lft_top.set(top);
    announce(call.node, {"routes"}, "forwards LIDs up to ", top);
  }
  state.mft_top.set(info.multicast_fdb_top.get());
  state.default_port = info.default_port;
  state.multicast_primary_port.set(info.default_multicast_primary_port);
  state.multicast_not_primary_port.set(info.default_multicast_not_primary_port);
  state.life_time.set(info.life_time_and_state_change >> SwitchInfo::kLifeTimeShift);
  if ((info.life_time_and_state_change & SwitchInfo::kPortStateChange) != 0) {
    state.port_state_change = false;
  }
  return MadStatus::kOk;
}

MadStatus get_linear_forwarding(Call& call) {
  const TableBlock block = linear_block(call);
  if (block.status != MadStatus::kOk) {
    return block.status;
  }
  LinearForwardingBlock ports{};
  for (std::size_t i = 0; i < ports.size(); ++i) {
    ports[i] = call.node.switching.lft.get(block.first + i, SwitchState::kNoPort);
  }
  return call.answer(ports);
}

MadStatus set_linear_forwarding(Call& call) {
  const TableBlock block = linear_block(call);
  const auto ports = call.attribute<LinearForwardingBlock>();
  const auto port = [&](std::size_t i) { return ports[i]; };
  Table<std::uint8_t>& lft = call.node.switching.lft;
  const bool is_news =
      is_watched(call.node) && !lft.holds(block.first, block.count, port, SwitchState::kNoPort);
  if (!lft.assign(block.first, block.count, port, SwitchState::kNoPort)) {
    return MadStatus::kBusy;
  }
  if (is_news) {
    announce(call.node, {"routes", 0, block.first}, "has new routes among LIDs ", block.first,
             " to ", block.first + block.count - 1);
  }
  return block.status;
}

MadStatus get_multicast_forwarding(Call& call) {
  const TableBlock block = multicast_block(call);
  MulticastForwardingBlock masks{};
  for (std::size_t i = 0; i < block.count; ++i) {
    masks[i].set(call.node.switching.mft.get(block.first + i * call.node.masks_per_mlid()));
  }
  call.answer(masks);
  return block.status;
}

MadStatus set_multicast_forwarding(Call& call) {
  const TableBlock block = multicast_block(call);
  if (block.status != MadStatus::kOk) {
    return block.status;
  }
  const auto masks = call.attribute<MulticastForwardingBlock>();
  const unsigned ports =
      std::min(call.node.port_count + 1 - mask_position(call) * SwitchState::kPortsPerMask,
               SwitchState::kPortsPerMask);
  const auto existing = [&](std::size_t i) {
    return static_cast<std::uint16_t>(masks[i].get() & ((1U << ports) - 1));
  };
  Table<std::uint16_t>& mft = call.node.switching.mft;
  const unsigned stride = call.node.masks_per_mlid();
  const bool is_news =
      is_watched(call.node) && !mft.holds(block.first, block.count, existing, 0, stride);
  if (!mft.assign(block.first, block.count, existing, 0, stride)) {
    return MadStatus::kBusy;
  }
  if (const std::size_t mlid = kFirstMulticastLid + block.first / stride; is_news) {
    announce(call.node, {"multicast_routes", 0, mlid}, "has new members among groups ",
             Hex{mlid, 4}, " to ", Hex{mlid + block.count - 1, 4});
  }
  return MadStatus::kOk;
}

}  // namespace softib::agent
