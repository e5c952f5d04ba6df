// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/journal/drop.hpp"

#include <array>
#include <optional>

#include "agent/traps.hpp"
#include "fabric/journal/journal.hpp"

namespace softib::fabric {
namespace {

constexpr softib_counter kNone = SOFTIB_COUNTER_COUNT;

// The PMA counters that a drop shows in, IBA 16.1.3.5 and 16.1.4.
struct Counted {
  softib_counter counter = kNone;
  softib_counter detail = kNone;
  softib_counter cause = kNone;
  // A faulty cable's errors are all on its lane 0, which links of every width have.
  std::optional<agent::Detail> optional = std::nullopt;
};

Counted counters_for(DropReason reason, const Burst& burst) {
  switch (reason) {
    case DropReason::kNoVl15Receive:
      return {SOFTIB_COUNTER_VL15_DROPPED};
    case DropReason::kAgentBusy:
      return {burst.dest_qp == 0 ? SOFTIB_COUNTER_VL15_DROPPED : SOFTIB_COUNTER_QP1_DROPPED};
    case DropReason::kNoReceive:
      return {burst.dest_qp == 1 ? SOFTIB_COUNTER_QP1_DROPPED : kNone};
    case DropReason::kNotActive:
      return {SOFTIB_COUNTER_XMIT_DISCARDS, SOFTIB_COUNTER_INACTIVE_DISCARDS};
    case DropReason::kTooLong:
      return {SOFTIB_COUNTER_XMIT_DISCARDS, SOFTIB_COUNTER_NEIGHBOR_MTU_DISCARDS};
    case DropReason::kNoLane:
      return {SOFTIB_COUNTER_XMIT_DISCARDS};
    case DropReason::kSwitchLifetime:
      return {SOFTIB_COUNTER_XMIT_DISCARDS, SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS, kNone,
              agent::Detail::kCongestionVl + burst.vl};
    case DropReason::kCableFull:
    case DropReason::kHeadOfQueue:
    case DropReason::kStalledLane:
      return {SOFTIB_COUNTER_XMIT_DISCARDS, SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS, kNone,
              agent::Detail::kCongestionVl + burst.vl};
    case DropReason::kOutboundPartition:
      return {SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS};
    case DropReason::kInboundPartition:
      return {SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS};
    case DropReason::kLost:
      return {SOFTIB_COUNTER_RCV_ERRORS, SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS,
              SOFTIB_COUNTER_SYMBOL_ERRORS, agent::Detail::kSyncHeaderErrors};
    case DropReason::kBadCrc:
      return {SOFTIB_COUNTER_RCV_ERRORS, SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS, kNone,
              agent::Detail::kLane0Errors};
    case DropReason::kOverrun:
      return {SOFTIB_COUNTER_RCV_ERRORS, SOFTIB_COUNTER_BUFFER_OVERRUN_ERRORS};
    case DropReason::kWrongLid:
      return {SOFTIB_COUNTER_RCV_ERRORS, SOFTIB_COUNTER_MALFORMED_PACKET_ERRORS};
    case DropReason::kBadFrame:
      return {SOFTIB_COUNTER_RCV_ERRORS, SOFTIB_COUNTER_MALFORMED_PACKET_ERRORS, kNone,
              agent::Detail::kUnknownBlocks};
    case DropReason::kNoRoute:
      return {SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, SOFTIB_COUNTER_DLID_MAPPING_ERRORS};
    case DropReason::kNoSwitchLane:
      return {SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, SOFTIB_COUNTER_VL_MAPPING_ERRORS};
    case DropReason::kLooping:
      return {SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS, SOFTIB_COUNTER_LOOPING_ERRORS};
    default:
      return {};
  }
}

}  // namespace

[[gnu::noinline]] void drop(Port& port, const Burst& burst, DropReason reason) {
  const Counted counted = counters_for(reason, burst);
  for (const softib_counter counter : std::array{counted.counter, counted.detail, counted.cause}) {
    if (counter != kNone) {
      port.counters.add(counter, burst.packets);
    }
  }
  if (counted.optional) {
    port.counters.details.add(*counted.optional, burst.packets);
  }

  Node& node = *port.node;
  // A port is offered each multicast packet that it sends, and needn't want it.
  if (reason != DropReason::kWrongGid || !is_multicast_lid(burst.dlid) || !port.owns(burst.slid)) {
    node.shared().journal.note_drop(port, burst, reason);
  }
  const auto packets = static_cast<std::uint16_t>(burst.packets);
  if (reason == DropReason::kPKeyViolation) {
    port.p_key_violations.add(packets);
    agent::trap_bad_key(node, port, TrapNumber::kBadPKey, burst);
  } else if (reason == DropReason::kQKeyViolation) {
    port.q_key_violations.add(packets);
    agent::trap_bad_key(node, port, TrapNumber::kBadQKey, burst);
  } else if (reason == DropReason::kInboundPartition || reason == DropReason::kOutboundPartition) {
    agent::trap_switch_bad_p_key(node, port, burst);
  }
}

}  // namespace softib::fabric
