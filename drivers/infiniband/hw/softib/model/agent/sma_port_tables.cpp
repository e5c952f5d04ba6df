// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A port's tables: GUIDInfo, P_KeyTable, SLtoVLMappingTable and VLArbitrationTable.
#include <algorithm>
#include <tuple>

#include "agent/events.hpp"
#include "agent/sma.hpp"

namespace softib::agent {
namespace {

constexpr std::uint16_t kSwitchPort0PKeys = 32;

// The entries of a port's table that a request's modifier names. None if it is out of range.
struct Block {
  ManagedPort* port = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
};

template <typename Attribute>
Block block_of(ManagedPort& port, std::size_t number, std::size_t capacity) {
  constexpr std::size_t kEntries = std::tuple_size_v<Attribute>;
  const std::size_t first = number * kEntries;
  return first < capacity ? Block{&port, first, std::min(kEntries, capacity - first)} : Block{};
}

// Only a switch reads a port's number from the modifier.
ManagedPort* port_in(const Call& call, std::uint32_t number) {
  return addressed_port(call, call.node.is_switch() ? number : 0);
}

Block guid_block(const Call& call) {
  ManagedPort& port = call.node.end_port(call.port);
  return block_of<GuidInfo>(port, call.modifier(), guid_capacity(call.node));
}

Block p_key_block(const Call& call) {
  ManagedPort* port = port_in(call, call.modifier() >> 16);
  if (port == nullptr) {
    return {};
  }
  return block_of<PKeyBlock>(*port, call.modifier() & 0xffff, p_key_capacity(call.node, *port));
}

// Blocks 1 and 3 are the first of the low-priority table and of the high.
Block arbitration_block(const Call& call) {
  const std::uint32_t number = call.modifier() >> 16;
  const std::size_t capacity = vl_arbitration_capacity(call.node);
  ManagedPort* port = port_in(call, call.modifier() & 0xffff);
  if (port == nullptr || (number != 1 && number != 3)) {
    return {};
  }
  return {port, number == 1 ? 0 : capacity, capacity};
}

Block vl_map_block(const Call& call) {
  const std::uint32_t input = call.node.is_switch() ? call.modifier() >> 8 : 0;
  ManagedPort* port = port_in(call, call.modifier() & 0xff);
  return port != nullptr && input <= call.node.port_count ? Block{port, input, 1} : Block{};
}

template <typename Attribute, typename Entry>
MadStatus answer_block(Call& call, const Block& block, Entry entry) {
  if (block.count == 0) {
    return MadStatus::kInvalidValue;
  }
  Attribute attribute{};
  for (std::size_t i = 0; i < block.count; ++i) {
    attribute[i].set(entry(*block.port, block.first + i));
  }
  return call.answer(attribute);
}

// The sender of a Set that found no memory is told to try again.
MadStatus finish_set(Call& call, const Block& block, bool assigned) {
  if (!assigned) {
    return MadStatus::kBusy;
  }
  call.node.port_programmed(*block.port);
  return MadStatus::kOk;
}

}  // namespace

std::uint16_t p_key_capacity(const ManagedNode& node, const ManagedPort& port) {
  if (!node.is_switch()) {
    return SOFTIB_PKEY_TABLE_SIZE;
  }
  return port.number == 0 ? kSwitchPort0PKeys : node.common->switch_p_keys;
}

std::uint8_t guid_capacity(const ManagedNode& node) {
  return node.is_switch() ? 1 : SOFTIB_GID_TABLE_SIZE;
}

std::uint8_t vl_arbitration_capacity(const ManagedNode& node) {
  return std::max<std::uint8_t>(8, data_vl_count(node.common->vl_cap));
}

MadStatus get_guid_info(Call& call) {
  return answer_block<GuidInfo>(call, guid_block(call), [](const ManagedPort& port, std::size_t i) {
    return port.guid_at(i);
  });
}

MadStatus set_guid_info(Call& call) {
  const Block block = guid_block(call);
  if (block.count == 0) {
    return MadStatus::kInvalidValue;
  }
  const auto guids = call.attribute<GuidInfo>();
  // The port's own GUID, at index 0, can't be changed.
  const auto alias = [&](std::size_t i) { return block.first + i == 0 ? 0 : guids[i].get(); };
  return finish_set(call, block, block.port->alias_guids.assign(block.first, block.count, alias));
}

MadStatus get_p_key_table(Call& call) {
  return answer_block<PKeyBlock>(
      call, p_key_block(call),
      [](const ManagedPort& port, std::size_t i) { return port.p_key(i); });
}

MadStatus set_p_key_table(Call& call) {
  const Block block = p_key_block(call);
  if (block.count == 0) {
    return MadStatus::kInvalidValue;
  }
  const auto keys = call.attribute<PKeyBlock>();
  bool is_news = false;
  for (std::size_t i = 0; i < block.count; ++i) {
    is_news = is_news || block.port->p_key(block.first + i) != keys[i].get();
  }
  const std::size_t inline_keys = block.first == 0 ? 1 : 0;
  const bool assigned =
      block.port->more_p_keys.assign(block.first + inline_keys - 1, block.count - inline_keys,
                                     [&](std::size_t i) { return keys[i + inline_keys].get(); });
  if (assigned && inline_keys != 0) {
    block.port->first_p_key.set(keys[0].get());
  }
  if (assigned && is_news) {
    announce(call.node, {"p_keys", block.port->number}, "has a new P_Key table");
  }
  return finish_set(call, block, assigned);
}

MadStatus get_sl_to_vl(Call& call) {
  return answer_block<std::array<Be64, 1>>(call, vl_map_block(call),
                                           [](const ManagedPort& port, std::size_t input) {
                                             return port.vl_map(static_cast<std::uint8_t>(input));
                                           });
}

MadStatus set_sl_to_vl(Call& call) {
  const Block block = vl_map_block(call);
  if (block.count == 0) {
    return MadStatus::kInvalidValue;
  }
  const auto input = static_cast<std::uint8_t>(block.first);
  return finish_set(call, block, block.port->vl_maps.set(input, call.attribute<Be64>().get()));
}

MadStatus get_vl_arbitration(Call& call) {
  return answer_block<VlArbitrationBlock>(
      call, arbitration_block(call),
      [](const ManagedPort& port, std::size_t i) { return port.vl_arbitration.get(i); });
}

MadStatus set_vl_arbitration(Call& call) {
  const Block block = arbitration_block(call);
  if (block.count == 0) {
    return MadStatus::kInvalidValue;
  }
  const auto entries = call.attribute<VlArbitrationBlock>();
  const auto vl_and_weight = [&](std::size_t i) {
    return static_cast<std::uint16_t>(entries[i].get() & 0x0fff);
  };
  return finish_set(call, block,
                    block.port->vl_arbitration.assign(block.first, block.count, vl_and_weight));
}

}  // namespace softib::agent
