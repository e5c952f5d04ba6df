// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The steps of a directed route, IBA 14.2.2, for nodes whose host doesn't take them.
//
// On the nth link of the path the hop pointer is n, both ways.
#pragma once

#include <cstdint>

#include "wire/mad.hpp"

namespace softib::agent {

struct RouteStep {
  enum class Kind : std::uint8_t { kDrop, kToSma, kByPort, kByLid };

  Kind kind = Kind::kDrop;
  std::uint16_t target = 0;  // The port or the LID.
};

// Moves an SMP on that has arrived by a port, or that the node's SMA has just answered.
inline RouteStep return_step(Mad& smp) {
  if (smp.hop_pointer == 0) {
    return {};
  }
  if (--smp.hop_pointer != 0) {
    return {RouteStep::Kind::kByPort, smp.at(Mad::kReturnPath + smp.hop_pointer)};
  }
  // With a permissive DrSLID it is for a subnet manager on this node, and there is none.
  const std::uint16_t slid = smp.read<Be16>(Mad::kDrSlid).get();
  return slid != kPermissiveLid ? RouteStep{RouteStep::Kind::kByLid, slid} : RouteStep{};
}

// Moves an SMP on that has arrived by a port, either on its directed part or at the node's LID.
inline RouteStep route_step(Mad& smp, bool is_switch, std::uint8_t port, bool by_lid) {
  const unsigned pointer = smp.hop_pointer;
  const unsigned count = smp.hop_count;
  // A part that is routed by LID comes before the first link or after the last.
  const bool off_path = pointer == 0 || pointer == count + 1;
  if (count > Mad::kMaxHops || pointer > count + 1 || by_lid != off_path) {
    return {};
  }
  if ((smp.status.get() & Mad::kReturning) != 0) {
    return is_switch ? return_step(smp) : RouteStep{};
  }
  if (pointer > count) {
    return {RouteStep::Kind::kToSma};
  }

  if (pointer != 0) {
    smp.at(Mad::kReturnPath + pointer) = port;
  }
  ++smp.hop_pointer;
  const std::uint16_t dlid = smp.read<Be16>(Mad::kDrDlid).get();
  if (pointer == count && dlid == kPermissiveLid) {
    return {RouteStep::Kind::kToSma};
  }
  if (!is_switch) {
    return {};
  }
  return pointer == count
             ? RouteStep{RouteStep::Kind::kByLid, dlid}
             : RouteStep{RouteStep::Kind::kByPort, smp.at(Mad::kInitialPath + smp.hop_pointer)};
}

// Starts a reply on its way, given the SLID that its request came with.
inline RouteStep reply_step(Mad& reply, std::uint16_t slid) {
  if (reply.read<Be16>(Mad::kDrDlid).get() != kPermissiveLid) {
    return {RouteStep::Kind::kByLid, slid};
  }
  return return_step(reply);
}

}  // namespace softib::agent
