// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One topology, with all that it owns. Its nodes, ports and local cables are fixed for its life.
//
// Lock order, outermost first:
//   Fabric::mutex        what the agents manage, and links going down and up. It sleeps, so the
//                        data path reads atomic fields instead. A runner may wait for it on behalf
//                        of storage, so nothing under it allocates but with Alloc::kNoIo.
//   Cable::lock_         a cable's fault, taps, held packets and parked senders
//   Mailroom::lock_      parcels that wait for a worker
//   Transactions::lock_  a node's requests and traps
//   Journal::lock_       recent incidents; also taken under a QP's lock
// The spinning locks never nest, and none is held while a burst is delivered.
#pragma once

#include <softib/fabric.h>

#include <atomic>
#include <cstdint>

#include "fabric/guid_index.hpp"
#include "fabric/journal.hpp"
#include "fabric/local_cable.hpp"
#include "fabric/mailroom.hpp"
#include "fabric/node.hpp"

// What C calls a Fabric.
struct softib_fabric {};

namespace softib::fabric {

class Fabric : public softib_fabric, Immovable {
 public:
  // The defaults are valid and have no field 0.
  explicit Fabric(const softib_fabric_defaults& defaults);
  ~Fabric();

  [[nodiscard]] const softib_fabric_defaults& defaults() const { return defaults_; }
  [[nodiscard]] std::span<Node> nodes() const { return nodes_.span(); }
  [[nodiscard]] std::size_t port_total() const { return ports_.size(); }

  // While no cable holds packets back, no sender needs to ask for room.
  [[nodiscard]] bool has_delays() const {
    return delaying_cables_.load(std::memory_order_relaxed) != 0;
  }
  void count_delaying_cables(int change) { delaying_cables_ += change; }

  // The node with that node GUID, or else with that port GUID.
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t guid) const;

  // Needs the mutex, and a port that has a cable. Null if memory runs out.
  Cable* need_cable(Port& port);

 private:
  friend class Builder;

  softib_fabric_defaults defaults_;
  agent::Common common_;
  std::atomic<int> delaying_cables_{};
  Array<Port> ports_;
  Array<Node> nodes_;
  GuidIndex node_guids_;
  GuidIndex port_guids_;
  List<LocalCable> cables_;

 public:
  Mutex mutex;
  Journal journal;
  Mailroom mailroom{common_};
};

}  // namespace softib::fabric
