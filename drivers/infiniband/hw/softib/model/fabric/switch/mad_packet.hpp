// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MADs as packets.
#pragma once

#include <cstdint>

#include "fabric/topology/node.hpp"

namespace softib::fabric {

// The key that a port sends with in a partition: as a full member only if it is one.
std::uint16_t own_p_key(const Port& port, std::uint16_t p_key);

inline bool is_mad(const Burst& burst) {
  return burst.service == Service::kUd && burst.packets == 1 &&
         burst.payload.length() == sizeof(Mad);
}

// A MAD from one of a node's own ports, as a packet. The extent covers the MAD. In a read section.
Burst mad_burst(const Port& from, const agent::MadAddress& to, const Mad& mad,
                const Extent& extent);

// The transaction id of a burst that is a response MAD, or 0.
std::uint64_t response_id(const Burst& burst);

// Whether a burst for an attached CA's QP1 answers the node's own agent.
bool is_reply_to_agent(const Node& node, const Burst& burst);

}  // namespace softib::fabric
