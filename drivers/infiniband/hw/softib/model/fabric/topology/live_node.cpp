// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/topology/live_node.hpp"

#include "agent/transactions.hpp"
#include "fabric/link/link.hpp"
#include "fabric/switch/forward.hpp"
#include "fabric/switch/mad_packet.hpp"
#include "fabric/time/timeline.hpp"
#include "fabric/topology/attached_ca.hpp"

namespace softib::fabric {

void LiveNode::port_programmed(agent::ManagedPort& port) {
  if (attached != nullptr) {
    attached->refresh(port.number);
  }
  if (timed::Timeline* timeline = shared().timeline) {
    timeline->configure(static_cast<Port&>(port));
  }
  if (agent::Transactions* pending = transactions()) {
    pending->reconsider();
  }
}

void LiveNode::reset_link(agent::ManagedPort& managed, agent::LinkReset how, const Mad& cause) {
  auto& port = static_cast<Port&>(managed);
  if (Link* link = port.link.get(); link == nullptr) {
    end_returns_to_init(port);
  } else if (how == agent::LinkReset::kLogical) {
    link->return_to_init(port);
  } else {
    link->retrain(LinkDowned::kCounted, cause.transaction_id.get());
  }
}

agent::Counters& LiveNode::settled_counters(agent::ManagedPort& managed) {
  auto& port = static_cast<Port&>(managed);
  if (Port* peer = peer_of(port)) {
    port.sent.settle(port.counters, peer->counters);
    peer->sent.settle(peer->counters, port.counters);
  }
  if (timed::Timeline* timeline = shared().timeline) {
    timeline->settle(port);
  }
  return port.counters;
}

std::uint64_t LiveNode::time_ns() const { return shared().timeline->time_ns(); }

void LiveNode::send(std::uint8_t number, const agent::MadAddress& to, const Mad& mad) {
  Port& from = port(number);
  const Extent extent = Extent::at(&mad, sizeof(mad));
  Runner runner;
  {
    const ReadSection section;
    Burst burst = mad_burst(from, to, mad, extent);
    CaClient* adapter = client.get();
    if (adapter != nullptr && mad.method == Method::kTrap) {
      burst.dlid = from.lid.get();
      burst.slid = 0;
      adapter->receive(number, burst, runner);
    } else {
      send_from(from, burst, runner);
    }
  }
  runner.run();
}

}  // namespace softib::fabric
