// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One topology, with all that it owns. Only an Update changes its nodes and cables.
//
// Lock order, outermost first:
//   Fabric::mutex        what the agents manage, and links going down and up. It sleeps, so the
//                        data path reads atomic fields instead. A runner may wait for it on behalf
//                        of storage, so nothing under it allocates but with Alloc::kNoIo.
//   Timeline::lock_      all that moves in a timed fabric. Any of the rest may be taken under it,
//                        and so may a QP's lock and that of a congestion log
//   QueuedLink::lock_    a link's fault, taps, held packets and parked senders
//   Mailroom::lock_      parcels that wait for a worker
//   Transactions::lock_  a node's requests and traps
//   Journal::lock_       recent incidents; also taken under a QP's lock
// Those four never nest, and no spinning lock is held while a burst is delivered. The list of nodes
// and the indices of GUIDs need none: only the callers of fabric.h use them, and those take turns.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "fabric/journal/journal.hpp"
#include "fabric/switch/mailroom.hpp"
#include "fabric/topology/guid_index.hpp"
#include "fabric/topology/node.hpp"

// What C calls a Fabric.
struct softib_fabric {};

namespace softib::fabric {

class Fabric : public softib_fabric, public Shared {
 public:
  // Checks some defaults, and fills in the fields that are 0.
  static Error complete(softib_fabric_defaults& defaults, softib_error* error);

  // With no nodes, which is also how it must end. The defaults are complete.
  explicit Fabric(const softib_fabric_defaults& defaults);
  ~Fabric();
  // Before its first node. False if memory runs out.
  [[nodiscard]] bool start_clock();

  [[nodiscard]] const softib_fabric_defaults& defaults() const { return defaults_; }
  [[nodiscard]] Nodes nodes() const { return nodes_.span().first(node_count_); }

  // The node with that node GUID, or else with that port GUID; or null.
  [[nodiscard]] Node* find(std::uint64_t guid) const {
    Node* node = node_guids_.find(guid);
    return node != nullptr ? node : port_guids_.find(guid);
  }

 private:
  friend class Update;

  softib_fabric_defaults defaults_;
  Journal journal_;
  Mailroom mailroom_;
  Box<timed::Timeline> timeline_;
  Array<Node*> nodes_;  // Those that an update is adding follow the others.
  std::uint32_t node_count_ = 0;
  std::uint32_t end_port_count_ = 0;
  GuidIndex node_guids_;
  GuidIndex port_guids_;
};

// Of a width in lanes and an enum softib_speed.
Error check_rate(agent::LinkRate rate, softib_error* error);

}  // namespace softib::fabric
