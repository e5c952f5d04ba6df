// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The PMA's table, and its attributes that show counters.
#include "agent/pma.hpp"

#include <algorithm>
#include <array>

#include "agent/agents.hpp"
#include "agent/sampler.hpp"
#include "agent/sma.hpp"
#include "wire/gmp.hpp"

namespace softib::agent::pma {
namespace {

constexpr std::uint8_t kAllPorts = 0xff;
constexpr std::uint8_t kAllOpCodes = 0xff;

Counters& counters_of(ManagedNode& node, unsigned port) {
  return node.settled_counters(node.port(static_cast<std::uint8_t>(port)));
}

// Packets are not told apart by their opcode. perfquery can only send 0, so that too means all.
PortRange ports_for(const Call& call, const Layout& layout) {
  const std::uint8_t op_code = layout.has_op_code ? call.request.at(kOpCode) : kAllOpCodes;
  return op_code == kAllOpCodes || op_code == 0 ? selected_ports(call) : PortRange{};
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
  const auto echo = [&](std::size_t offset, std::size_t bytes) {
    for (std::size_t i = offset; i < offset + bytes; ++i) {
      call.reply.at(i) = call.request.at(i);
    }
  };
  echo(kOpCode, layout.has_op_code ? 1 : 0);
  echo(kPortSelect, 1);
  echo(kCounterSelect, layout.select_bits != 0 ? sizeof(Be16) : 0);
  echo(layout.select2_offset, layout.select2_bytes);

  const PortRange ports = ports_for(call, layout);
  for (const Field& field : layout.fields) {
    put_field(call.reply, field, total(call.node, ports, field.counter));
  }
  return ports.empty() ? MadStatus::kInvalidValue : MadStatus::kOk;
}

void update_sample(ManagedNode& node) {
  if (node.sampler) {
    node.sampler->update();
  }
}

MadStatus clear_counters(Call& call, const Layout& layout) {
  std::uint64_t select = 0;
  for (std::size_t i = 0; i < layout.select2_bytes; ++i) {
    select = select << 8 | call.request.at(layout.select2_offset + i);
  }
  select = select << layout.select_bits |
           (call.request.read<Be16>(kCounterSelect).get() & ((1U << layout.select_bits) - 1));

  const PortRange ports = ports_for(call, layout);
  update_sample(call.node);
  for (unsigned port = ports.first; port < ports.end; ++port) {
    Counters& counters = counters_of(call.node, port);
    for (std::size_t i = 0; i < layout.fields.size(); ++i) {
      if ((select >> i & 1) != 0) {
        layout.fields[i].counter.clear(counters);
      }
    }
  }
  update_sample(call.node);
  return ports.empty() ? MadStatus::kInvalidValue : MadStatus::kOk;
}

template <const Layout& kLayout>
MadStatus get(Call& call) {
  return get_counters(call, kLayout);
}

template <const Layout& kLayout>
MadStatus clear(Call& call) {
  return clear_counters(call, kLayout);
}

template <MadStatus (*kFunction)(Call&)>
MadStatus with_extended_speeds(Call& call) {
  const std::uint32_t capabilities = capability_mask(call.node, call.node.end_port(call.port));
  return (capabilities & capability::kExtendedSpeeds) != 0 ? kFunction(call)
                                                           : MadStatus::kUnsupportedAttribute;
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
    Handler{kPerfV1, Method::kGet, Attr::kPortXmitDataSl, get<kXmitDataSl>},
    Handler{kPerfV1, Method::kSet, Attr::kPortXmitDataSl, clear<kXmitDataSl>},
    Handler{kPerfV1, Method::kGet, Attr::kPortRcvDataSl, get<kRcvDataSl>},
    Handler{kPerfV1, Method::kSet, Attr::kPortRcvDataSl, clear<kRcvDataSl>},
    Handler{kPerfV1, Method::kGet, Attr::kPortOpRcvCounters, get<kOpRcv>},
    Handler{kPerfV1, Method::kSet, Attr::kPortOpRcvCounters, clear<kOpRcv>},
    Handler{kPerfV1, Method::kGet, Attr::kPortVlOpPackets, get<kVlOpPackets>},
    Handler{kPerfV1, Method::kSet, Attr::kPortVlOpPackets, clear<kVlOpPackets>},
    Handler{kPerfV1, Method::kGet, Attr::kPortVlOpData, get<kVlOpData>},
    Handler{kPerfV1, Method::kSet, Attr::kPortVlOpData, clear<kVlOpData>},
    Handler{kPerfV1, Method::kGet, Attr::kPortVlXmitWaitCounters, get<kVlXmitWait>},
    Handler{kPerfV1, Method::kSet, Attr::kPortVlXmitWaitCounters, clear<kVlXmitWait>},
    Handler{kPerfV1, Method::kGet, Attr::kSwPortVlCongestion, get<kVlCongestion>},
    Handler{kPerfV1, Method::kSet, Attr::kSwPortVlCongestion, clear<kVlCongestion>},
    Handler{kPerfV1, Method::kGet, Attr::kPortFlowCtlCounters, get<kNeverHappens>},
    Handler{kPerfV1, Method::kSet, Attr::kPortFlowCtlCounters, clear<kNeverHappens>},
    Handler{kPerfV1, Method::kGet, Attr::kPortVlXmitFlowCtlUpdateErrors, get<kNeverHappens>},
    Handler{kPerfV1, Method::kSet, Attr::kPortVlXmitFlowCtlUpdateErrors, clear<kNeverHappens>},
    Handler{kPerfV1, Method::kGet, Attr::kPortRcvConCtrl, get<kRcvConCtrl>},
    Handler{kPerfV1, Method::kSet, Attr::kPortRcvConCtrl, clear<kRcvConCtrl>},
    Handler{kPerfV1, Method::kGet, Attr::kPortSlRcvFecn, get<kSlRcvFecn>},
    Handler{kPerfV1, Method::kSet, Attr::kPortSlRcvFecn, clear<kSlRcvFecn>},
    Handler{kPerfV1, Method::kGet, Attr::kPortSlRcvBecn, get<kSlRcvBecn>},
    Handler{kPerfV1, Method::kSet, Attr::kPortSlRcvBecn, clear<kSlRcvBecn>},
    Handler{kPerfV1, Method::kGet, Attr::kPortXmitConCtrl, get<kXmitConCtrl>},
    Handler{kPerfV1, Method::kSet, Attr::kPortXmitConCtrl, clear<kXmitConCtrl>},
    Handler{kPerfV1, Method::kGet, Attr::kPortVlXmitTimeCong, get<kVlXmitTimeCong>},
    Handler{kPerfV1, Method::kSet, Attr::kPortVlXmitTimeCong, clear<kVlXmitTimeCong>},
    Handler{kPerfV1, Method::kGet, Attr::kPortExtendedSpeedsCounters,
            with_extended_speeds<get<kExtendedSpeeds>>},
    Handler{kPerfV1, Method::kSet, Attr::kPortExtendedSpeedsCounters,
            with_extended_speeds<clear<kExtendedSpeeds>>},
    Handler{kPerfV1, Method::kGet, Attr::kPortSamplesControl, get_samples_control},
    Handler{kPerfV1, Method::kSet, Attr::kPortSamplesControl, set_samples_control},
    Handler{kPerfV1, Method::kGet, Attr::kPortSamplesResult, get_samples_result},
    Handler{kPerfV1, Method::kGet, Attr::kPortSamplesResultExtended, get_samples_result_extended},
};
static_assert(keys_are_unique(kPmaHandlers));

}  // namespace

PortRange selected_ports(const Call& call) {
  const std::uint8_t select = call.request.at(kPortSelect);
  if (select == kAllPorts) {
    return {1, call.node.port_count + 1U};
  }
  const ManagedPort* port = addressed_port(call, select);
  return port != nullptr ? PortRange{port->number, port->number + 1U} : PortRange{};
}

std::uint64_t total(ManagedNode& node, PortRange ports, Source counter) {
  std::uint64_t sum = 0;
  for (unsigned port = ports.first; port < ports.end; ++port) {
    sum = saturating_sum(sum, counter.get(counters_of(node, port)));
  }
  return sum;
}

}  // namespace softib::agent::pma

namespace softib::agent {

constinit const Agent kPma{pma::kPmaHandlers, Mad::kData, sizeof(Mad) - Mad::kData};

}  // namespace softib::agent
