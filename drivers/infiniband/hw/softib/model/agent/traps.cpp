// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/traps.hpp"

#include <algorithm>

#include "agent/sma.hpp"
#include "agent/transactions.hpp"

namespace softib::agent {
namespace {

// The request side adds the node's own LID when it sends the trap.
template <typename Details>
void raise(ManagedNode& node, std::uint8_t port, TrapNumber number, const Details& details) {
  static_assert(sizeof(Details) <= sizeof(NoticeDetails));
  NoticeDetails bytes{};
  __builtin_memcpy(bytes.data(), &details, sizeof(details));
  if (Transactions* transactions = node.need_transactions()) {
    transactions->raise(port, number, bytes);
  }
}

template <typename Details>
Details describe_packet(const Burst& burst) {
  Details details{};
  details.slid.set(burst.slid);
  details.dlid.set(burst.dlid);
  details.sl = Nibbles::of(burst.sl, 0);
  details.source_qp.set(burst.service == Service::kUd ? burst.src_qp : 0);
  details.dest_qp.set(burst.dest_qp);
  if (burst.has_grh) {
    details.sgid = burst.grh.sgid;
    details.dgid = burst.grh.dgid;
  }
  return details;
}

}  // namespace

void trap_link_state_change(ManagedNode& node) {
  raise(node, 0, TrapNumber::kLinkStateChange, LinkStateChangeDetails{});
}

void trap_local_change(ManagedNode& node, const ManagedPort& port, std::uint16_t change_flags) {
  const PortInfo info = port_info(node, port);
  LocalChangeDetails details{};
  details.other_local_changes.set(change_flags != 0 ? 1 : 0);
  details.capability_mask = info.capability_mask;
  details.change_flags.set(change_flags);
  details.capability_mask2 = info.capability_mask2;
  raise(node, port.number, TrapNumber::kLocalChange, details);
}

void trap_system_image_guid(ManagedNode& node, const ManagedPort& port) {
  SystemImageGuidDetails details{};
  details.system_image_guid.set(node.system_image_guid);
  raise(node, port.number, TrapNumber::kSystemImageGuidChange, details);
}

void trap_bad_m_key(ManagedNode& node, const ManagedPort& port, const Mad& smp,
                    std::uint16_t slid) {
  BadMKeyDetails details{};
  details.lid.set(slid);
  details.method = smp.method;
  details.attribute_id = smp.attribute_id;
  details.attribute_modifier = smp.attribute_modifier;
  details.m_key = smp.read<Be64>(Mad::kMKey);
  if (smp.is_directed()) {
    // The path starts at index 1.
    const std::size_t hops =
        std::min<std::size_t>(smp.hop_count, details.dr_return_path.size() - 1);
    details.dr_slid = smp.read<Be16>(Mad::kDrSlid);
    details.dr_flags_and_hop_count = static_cast<std::uint8_t>(
        BadMKeyDetails::kDrNotice | (hops < smp.hop_count ? BadMKeyDetails::kDrPathTruncated : 0) |
        hops);
    std::copy_n(&smp.at(Mad::kReturnPath), hops + 1, details.dr_return_path.begin());
  }
  raise(node, port.number, TrapNumber::kBadMKey, details);
}

void trap_bad_key(ManagedNode& node, const ManagedPort& port, TrapNumber number,
                  const Burst& burst) {
  auto details = describe_packet<BadKeyDetails>(burst);
  details.key.set(number == TrapNumber::kBadPKey ? burst.p_key : burst.q_key);
  raise(node, port.number, number, details);
}

void trap_link_error(ManagedNode& node, const ManagedPort& port, TrapNumber number) {
  raise(node, node.is_switch() ? 0 : port.number, number, LinkErrorDetails{{}, {}, port.number});
}

void trap_switch_bad_p_key(ManagedNode& node, const ManagedPort& port, const Burst& burst) {
  using Details = SwitchBadPKeyDetails;
  auto details = describe_packet<Details>(burst);
  details.data_valid.set(Details::kAlwaysValid | (burst.has_grh ? Details::kGidsValid : 0) |
                         (burst.service == Service::kUd ? Details::kSourceQpValid : 0));
  details.p_key.set(burst.p_key);
  details.port = port.number;
  raise(node, 0, TrapNumber::kSwitchBadPKey, details);
}

}  // namespace softib::agent
