// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The performance management agent, IBA 16.1.
#include <algorithm>
#include <array>

#include "agent/agents.hpp"
#include "agent/sma.hpp"
#include "wire/gmp.hpp"

namespace softib::agent {
namespace {

// Bytes of the fields that say what a request is about.
constexpr std::size_t kPortSelect = Mad::kData + 1;
constexpr std::size_t kCounterSelect = Mad::kData + 2;
constexpr std::uint8_t kAllPorts = 0xff;

// A counter's place in an attribute, in bits.
struct Field {
  softib_counter counter;
  std::uint16_t offset;
  std::uint8_t width;
};

// The fields are in the order of the bits that select them: CounterSelect's first, and then
// CounterSelect2's, which is a byte or a word of its own.
struct Layout {
  std::span<const Field> fields;
  std::size_t select_bits;
  std::size_t select2_offset = 0;
  std::size_t select2_bytes = 0;
};

constexpr std::array kPortCountersFields{
    Field{SOFTIB_COUNTER_SYMBOL_ERRORS, 32, 16},
    Field{SOFTIB_COUNTER_LINK_ERROR_RECOVERY, 48, 8},
    Field{SOFTIB_COUNTER_LINK_DOWNED, 56, 8},
    Field{SOFTIB_COUNTER_RCV_ERRORS, 64, 16},
    Field{SOFTIB_COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, 80, 16},
    Field{SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, 96, 16},
    Field{SOFTIB_COUNTER_XMIT_DISCARDS, 112, 16},
    Field{SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS, 128, 8},
    Field{SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS, 136, 8},
    Field{SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS, 152, 4},
    Field{SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, 156, 4},
    Field{SOFTIB_COUNTER_VL15_DROPPED, 176, 16},
    Field{SOFTIB_COUNTER_XMIT_DATA, 192, 32},
    Field{SOFTIB_COUNTER_RCV_DATA, 224, 32},
    Field{SOFTIB_COUNTER_XMIT_PKTS, 256, 32},
    Field{SOFTIB_COUNTER_RCV_PKTS, 288, 32},
    Field{SOFTIB_COUNTER_XMIT_WAIT, 320, 32},
    Field{SOFTIB_COUNTER_QP1_DROPPED, 160, 16},
};

constexpr std::array kExtendedFields{
    Field{SOFTIB_COUNTER_XMIT_DATA, 64, 64},
    Field{SOFTIB_COUNTER_RCV_DATA, 128, 64},
    Field{SOFTIB_COUNTER_XMIT_PKTS, 192, 64},
    Field{SOFTIB_COUNTER_RCV_PKTS, 256, 64},
    Field{SOFTIB_COUNTER_UNICAST_XMIT_PKTS, 320, 64},
    Field{SOFTIB_COUNTER_UNICAST_RCV_PKTS, 384, 64},
    Field{SOFTIB_COUNTER_MULTICAST_XMIT_PKTS, 448, 64},
    Field{SOFTIB_COUNTER_MULTICAST_RCV_PKTS, 512, 64},
    Field{SOFTIB_COUNTER_SYMBOL_ERRORS, 576, 64},
    Field{SOFTIB_COUNTER_LINK_ERROR_RECOVERY, 640, 64},
    Field{SOFTIB_COUNTER_LINK_DOWNED, 704, 64},
    Field{SOFTIB_COUNTER_RCV_ERRORS, 768, 64},
    Field{SOFTIB_COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, 832, 64},
    Field{SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, 896, 64},
    Field{SOFTIB_COUNTER_XMIT_DISCARDS, 960, 64},
    Field{SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS, 1024, 64},
    Field{SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS, 1088, 64},
    Field{SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS, 1152, 64},
    Field{SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, 1216, 64},
    Field{SOFTIB_COUNTER_VL15_DROPPED, 1280, 64},
    Field{SOFTIB_COUNTER_XMIT_WAIT, 1344, 64},
    Field{SOFTIB_COUNTER_QP1_DROPPED, 1408, 64},
};

constexpr std::array kRcvErrorFields{
    Field{SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS, 32, 16},
    Field{SOFTIB_COUNTER_MALFORMED_PACKET_ERRORS, 48, 16},
    Field{SOFTIB_COUNTER_BUFFER_OVERRUN_ERRORS, 64, 16},
    Field{SOFTIB_COUNTER_DLID_MAPPING_ERRORS, 80, 16},
    Field{SOFTIB_COUNTER_VL_MAPPING_ERRORS, 96, 16},
    Field{SOFTIB_COUNTER_LOOPING_ERRORS, 112, 16},
};

constexpr std::array kXmitDiscardFields{
    Field{SOFTIB_COUNTER_INACTIVE_DISCARDS, 32, 16},
    Field{SOFTIB_COUNTER_NEIGHBOR_MTU_DISCARDS, 48, 16},
    Field{SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS, 64, 16},
    Field{SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS, 80, 16},
};

constexpr Layout kPortCounters{kPortCountersFields, 16, Mad::kData + 18, 1};
constexpr Layout kExtended{kExtendedFields, 8, Mad::kData + 4, 4};
constexpr Layout kRcvErrors{kRcvErrorFields, 16};
constexpr Layout kXmitDiscards{kXmitDiscardFields, 16};

// The ports that PortSelect names. None if there is no such port.
struct PortRange {
  unsigned first = 0;
  unsigned end = 0;
};

PortRange selected_ports(const Call& call) {
  const std::uint8_t select = call.request.at(kPortSelect);
  if (select == kAllPorts) {
    return {1, call.node.port_count + 1U};
  }
  const ManagedPort* port = addressed_port(call, select);
  return port != nullptr ? PortRange{port->number, port->number + 1U} : PortRange{};
}

Counters& counters_of(Call& call, unsigned port) {
  return call.node.settled_counters(call.node.port(static_cast<std::uint8_t>(port)));
}

// A field too narrow for its value shows the largest that it has.
void put_field(Mad& reply, const Field& field, std::uint64_t value) {
  value = std::min(value, ~std::uint64_t{0} >> (64 - field.width));
  const unsigned end = field.offset + field.width;
  value <<= -end % 8;
  for (std::size_t byte = (end - 1) / 8; value != 0; --byte, value >>= 8) {
    reply.at(Mad::kData + byte) |= static_cast<std::uint8_t>(value);
  }
}

MadStatus get_counters(Call& call, const Layout& layout) {
  call.reply.at(kPortSelect) = call.request.at(kPortSelect);
  call.reply.write(kCounterSelect, call.request.read<Be16>(kCounterSelect));
  for (std::size_t i = 0; i < layout.select2_bytes; ++i) {
    call.reply.at(layout.select2_offset + i) = call.request.at(layout.select2_offset + i);
  }
  const PortRange ports = selected_ports(call);
  for (const Field& field : layout.fields) {
    std::uint64_t sum = 0;
    for (unsigned port = ports.first; port < ports.end; ++port) {
      sum = saturating_sum(sum, counters_of(call, port).get(field.counter));
    }
    put_field(call.reply, field, sum);
  }
  return ports.end != 0 ? MadStatus::kOk : MadStatus::kInvalidValue;
}

MadStatus clear_counters(Call& call, const Layout& layout) {
  std::uint64_t select = 0;
  for (std::size_t i = 0; i < layout.select2_bytes; ++i) {
    select = select << 8 | call.request.at(layout.select2_offset + i);
  }
  select = select << layout.select_bits |
           (call.request.read<Be16>(kCounterSelect).get() & ((1U << layout.select_bits) - 1));

  const PortRange ports = selected_ports(call);
  for (unsigned port = ports.first; port < ports.end; ++port) {
    Counters& counters = counters_of(call, port);
    for (std::size_t i = 0; i < layout.fields.size(); ++i) {
      if ((select >> i & 1) != 0) {
        counters.set(layout.fields[i].counter, 0);
      }
    }
  }
  return ports.end != 0 ? MadStatus::kOk : MadStatus::kInvalidValue;
}

template <const Layout& kLayout>
MadStatus get(Call& call) {
  return get_counters(call, kLayout);
}

template <const Layout& kLayout>
MadStatus clear(Call& call) {
  return clear_counters(call, kLayout);
}

MadStatus get_pma_class_port_info(Call& call) {
  constexpr std::uint16_t kAllPortSelect = 1U << 8;
  constexpr std::uint16_t kExtendedWidth = 1U << 9;
  constexpr std::uint16_t kXmitWait = 1U << 12;
  constexpr std::uint16_t kQp1Dropped = 1U << 15;
  constexpr std::uint32_t k2ExtendedErrors = 1U << 1;
  return call.answer(ClassPortInfo{
      Mad::kBaseVersion, 1, Be16::of(kAllPortSelect | kExtendedWidth | kXmitWait | kQp1Dropped),
      Be32::of(k2ExtendedErrors << ClassPortInfo::kCapabilityMask2Shift | kRespTimeValue)});
}

constexpr ClassVersion kPerfV1{MadClass::kPerf, 1};

constexpr std::array kPmaHandlers{
    Handler{kPerfV1, Method::kGet, Attr::kClassPortInfo, get_pma_class_port_info},
    Handler{kPerfV1, Method::kGet, Attr::kPortCounters, get<kPortCounters>},
    Handler{kPerfV1, Method::kSet, Attr::kPortCounters, clear<kPortCounters>},
    Handler{kPerfV1, Method::kGet, Attr::kPortCountersExtended, get<kExtended>},
    Handler{kPerfV1, Method::kSet, Attr::kPortCountersExtended, clear<kExtended>},
    Handler{kPerfV1, Method::kGet, Attr::kPortRcvErrorDetails, get<kRcvErrors>},
    Handler{kPerfV1, Method::kSet, Attr::kPortRcvErrorDetails, clear<kRcvErrors>},
    Handler{kPerfV1, Method::kGet, Attr::kPortXmitDiscardDetails, get<kXmitDiscards>},
    Handler{kPerfV1, Method::kSet, Attr::kPortXmitDiscardDetails, clear<kXmitDiscards>},
};
static_assert(keys_are_unique(kPmaHandlers));

}  // namespace

constinit const Agent kPma{kPmaHandlers, Mad::kData, sizeof(Mad) - Mad::kData};

}  // namespace softib::agent
