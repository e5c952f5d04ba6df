// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The rules of a link applied to data, which is a burst or a timed fabric's packet. Each check
// gives false once it has counted a drop.
#pragma once

#include <cstdint>

#include "fabric/journal/drop.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric {

template <typename Data>
[[gnu::noinline]] bool refuse_at(Port& port, const Data& data, DropReason reason) {
  drop(port, data, reason);
  return false;
}

template <typename Data>
bool exceeds_mtu(const Port& out, const Data& data) {
  return data.longest_payload() > mtu_bytes(out.neighbor_mtu.get());
}

// Also chooses its lane.
template <typename Data>
[[gnu::always_inline]] inline bool data_may_leave(Port& out, std::uint8_t input, Data& data) {
  if (exceeds_mtu(out, data)) [[unlikely]] {
    return refuse_at(out, data, DropReason::kTooLong);
  }
  const rules::Refusal refusal = rules::leave(out, input, data.sl, data.p_key, data.vl);
  if (!refusal) [[likely]] {
    return true;
  }
  return refusal == DropReason::kNoLane && out.node->is_switch()
             ? refuse_at(out.node->port(input), data, DropReason::kNoSwitchLane)
             : refuse_at(out, data, *refusal);
}

template <typename Data>
[[gnu::always_inline]] inline bool data_may_enter(Port& in, const Data& data) {
  const rules::Refusal refusal = rules::enter(in, data.p_key);
  return !refusal || refuse_at(in, data, *refusal);
}

}  // namespace softib::fabric
