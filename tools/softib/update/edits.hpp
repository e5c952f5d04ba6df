// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The steps of an update, as the protocol has them.
#pragma once

#include <vector>

#include "update/matching.hpp"

namespace softib::cli {

struct Edit {
  enum class Op : std::uint8_t {
    kAddNode = 1,
    kChangeNode,
    kRemoveNode,
    kAddressPort,
    kConnect,
    kDisconnect,
  };

  Op op{};
  const Node* node = nullptr;  // kAddressPort takes the addresses from it too
  unsigned port = 0;
  Guid peer = 0;
  unsigned peer_port = 0;
  PartialRate rate{};
};

Edit connect_edit(const Topology& topology, PortRef from, PortRef to, PartialRate rate);
Edit disconnect_edit(const Topology& topology, PortRef port);

// They point into both arguments.
std::vector<Edit> edits_for(const Topology& live, const Matching& matching);

}  // namespace softib::cli
