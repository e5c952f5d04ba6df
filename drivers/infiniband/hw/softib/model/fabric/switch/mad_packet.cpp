// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/switch/mad_packet.hpp"

#include "agent/transactions.hpp"

namespace softib::fabric {

std::uint16_t own_p_key(const Port& port, std::uint16_t p_key) {
  const auto full = static_cast<std::uint16_t>(p_key | kFullMember);
  const bool is_full = port.find_p_key([&](std::uint16_t key) { return key == full; }) != 0;
  return is_full ? full : full & ~kFullMember;
}

Burst mad_burst(const Port& from, const agent::MadAddress& to, const Mad& mad,
                const Extent& extent) {
  Burst burst;
  burst.dlid = to.dlid;
  burst.slid = to.dlid == kPermissiveLid ? kPermissiveLid : from.lid.get();
  burst.sl = to.sl;
  burst.payload = Payload(extent);
  if (mad.is_smp()) {
    burst.vl = kManagementVl;
    burst.p_key = kDefaultPKey;
  } else {
    burst.p_key = own_p_key(from, to.p_key);
    burst.dest_qp = burst.src_qp = 1;
    burst.q_key = kGsiQKey;
  }
  return burst;
}

[[gnu::noinline]] std::uint64_t response_id(const Burst& burst) {
  if (!is_mad(burst)) {
    return 0;
  }
  Mad header;
  burst.payload.slice(0, Mad::kHeaderBytes).copy_to(&header);
  return header.is_response() ? header.transaction_id.get() : 0;
}

bool is_reply_to_agent(const Node& node, const Burst& burst) {
  return node.transactions() != nullptr && agent::Transactions::is_own_id(response_id(burst));
}

}  // namespace softib::fabric
