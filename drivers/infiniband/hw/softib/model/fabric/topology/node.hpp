// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Nodes and ports, as all parts of the fabric see them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "agent/managed.hpp"
#include "base/text.hpp"
#include "fabric/topology/tally.hpp"
#include "port/port.hpp"

namespace softib::fabric {

class AttachedCa;
class Journal;
class Link;
class Mailroom;
class Node;
class Parcel;

namespace timed {
class Timeline;
struct Outlet;
}  // namespace timed

// What each node needs of its fabric.
struct Shared : agent::Common {
  Shared(Journal* its_journal, Mailroom* its_mailroom)
      : journal(*its_journal), mailroom(*its_mailroom) {}

  [[nodiscard]] bool holds_packets_back() const {
    return delaying_links.load(std::memory_order_relaxed) != 0;
  }

  Journal& journal;
  Mailroom& mailroom;
  timed::Timeline* timeline = nullptr;  // Of a timed fabric.
  // While no link holds packets back, no sender needs to ask for room. A timeline counts as one.
  std::atomic<int> delaying_links{};
  Relaxed<std::uint32_t> port_total;
};

struct Port : agent::ManagedPort {
  Node* node = nullptr;
  Published<Link> link;  // Null with no cable. It changes under the fabric's mutex.
  // Its far end, while it has one here. It spares each hop a load that it would have to wait for.
  Port* peer = nullptr;
  Tallies sent;
  // The transaction of an SMP that took the link down, whose reply may still leave; or 0.
  Relaxed<std::uint64_t> parting_reply;
  Array<std::uint64_t> reason_counts;  // The journal's, from the port's first incident on.

  // What it will have, while an update that touches its node is being prepared.
  Link* next_link = nullptr;
  std::uint64_t next_guid = 0;
};

// It is on the list of an update that touches it.
class Node : public agent::ManagedNode, public Listed<Node> {
 public:
  enum class Stage : std::uint8_t { kArriving, kPresent, kLeaving };

  Port& port(std::uint8_t number) final { return ports[number - first_port()]; }

  // Takes what has come for the node's own agents. In a read section.
  virtual void take_mad(Port& in, const Burst& burst, Runner& runner, Parcel* carrier) = 0;

  [[nodiscard]] Shared& shared() const { return *static_cast<Shared*>(common); }
  [[nodiscard]] std::span<Port> all_ports() const { return ports.span(); }
  // Those with a GUID and a LID of their own.
  [[nodiscard]] std::span<Port> end_ports() const {
    return is_switch() ? all_ports().first(1) : all_ports();
  }

  Array<Port> ports;                 // From first_port() on.
  timed::Outlet* outlets = nullptr;  // Likewise, in a timed fabric.
  Published<CaClient> client;        // Of a CA whose adapter is on.
  AttachedCa* attached = nullptr;
  std::uint32_t index = 0;
  Stage stage = Stage::kArriving;

  // What an update that is being prepared will do to it.
  bool goes = false;
  Box<softib_node_record> next_record;

 protected:
  ~Node() = default;
};

// By their index.
using Nodes = std::span<Node* const>;

// How a node appears in an error.
struct Named {
  const char* description;
  std::uint64_t guid;
};

inline Named name_of(const Node& node) { return {node.description.data(), node.guid}; }

inline Text& operator<<(Text& text, const Named& name) {
  return text << Quoted{name.description} << " (" << Hex{name.guid} << ")";
}

inline Text& operator<<(Text& text, const Port& port) {
  return text << "port " << port.number << " of " << name_of(*port.node);
}

inline Error no_such_port(softib_error* error, const Node& node, std::uint8_t number) {
  return invalid(error, "port ", number, " does not exist; ", name_of(node), " has ",
                 node.port_count, node.port_count == 1 ? " port" : " ports");
}

}  // namespace softib::fabric
