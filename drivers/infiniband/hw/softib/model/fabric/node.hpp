// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Nodes and ports.
#pragma once

#include <array>
#include <cstdint>

#include "agent/managed.hpp"
#include "base/text.hpp"
#include "fabric/tally.hpp"
#include "port/port.hpp"

namespace softib::fabric {

class Cable;
class Fabric;
class AttachedCa;
class Node;
class RemoteCable;

struct Port : agent::ManagedPort {
  // Counts packets that have crossed to the peer, for both ends and mostly in one atomic step.
  void tally(const agent::Traffic& traffic) {
    Tally* found = &sl0_tally_;
    if (const unsigned sl = traffic.sl % agent::kLevels; sl != 0) {
      Tallies* others = other_tallies_.get();
      found = others != nullptr ? &(*others)[sl] : nullptr;
    }
    if (found == nullptr || !found->add(traffic)) [[unlikely]] {
      tally_afresh(found, traffic);
    }
  }

  // Moves the tallies into the counters of both ends.
  void settle();

  [[nodiscard]] bool cabled() const { return peer != nullptr || cable != nullptr; }
  // Needs the fabric's mutex. Null unless the port's cable ends on another machine.
  [[nodiscard]] RemoteCable* remote() const;

  Node* node = nullptr;
  Port* peer = nullptr;  // On this machine. Fixed, even while the cable is pulled.
  // The cable, if it is remote or has ever had a fault or a tap; and again, for as long as it needs
  // to see each packet.
  Cable* cable = nullptr;
  Published<Cable> disturbed;
  // The transaction of an SMP that took the link down, whose reply may still leave; or 0.
  Relaxed<std::uint64_t> parting_reply;
  Array<std::uint64_t> reason_counts;  // The journal's, from the port's first incident on.
  bool pulled = false;

 private:
  using Tallies = std::array<Tally, agent::kLevels>;

  void tally_afresh(Tally* found, agent::Traffic traffic);
  void count_at_both_ends(const agent::Traffic& traffic);

  Tally sl0_tally_;
  Lazy<Tallies> other_tallies_;  // By SL.
};

class Node final : public agent::ManagedNode {
 public:
  Node() = default;
  ~Node() = default;

  Port& port(std::uint8_t number) override { return ports[number - first_port()]; }
  void port_programmed(agent::ManagedPort& port) override;
  void reset_link(agent::ManagedPort& managed, agent::LinkReset how, const Mad& cause) override;
  agent::Counters& settled_counters(agent::ManagedPort& managed) override;
  void send(std::uint8_t number, const agent::MadAddress& to, const Mad& mad) override;

  [[nodiscard]] std::span<Port> all_ports() const {
    return {ports, port_count + std::size_t{1} - first_port()};
  }

  Port* ports = nullptr;       // From first_port() on.
  Published<CaClient> client;  // Of a CA whose adapter is on.
  Fabric* fabric = nullptr;
  AttachedCa* attached = nullptr;
};

// How a node or a port appears in an error.
struct Named {
  const char* description;
  std::uint64_t guid;
};

inline Named name_of(const Node& node) { return {node.description.data(), node.guid}; }

inline Text& operator<<(Text& text, const Named& name) {
  return text << Quoted{name.description} << " (" << Hex{name.guid} << ")";
}

}  // namespace softib::fabric
