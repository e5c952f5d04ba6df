// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/node.hpp"

#include "agent/transactions.hpp"
#include "fabric/forward.hpp"
#include "fabric/lent_ca.hpp"
#include "fabric/link.hpp"
#include "fabric/mailroom.hpp"
#include "fabric/remote_cable.hpp"

namespace softib::fabric {

[[gnu::noinline]] void Port::settle() {
  if (unsettled_.load(std::memory_order_relaxed) == 0) {
    return;
  }
  const std::uint64_t both = unsettled_.exchange(0, std::memory_order_relaxed);
  const std::uint64_t packets = both >> kPacketShift;
  const std::uint64_t words = both & ((1ULL << kPacketShift) - 1);
  counters.count_sent(packets, words, false);
  peer->counters.count_received(packets, words, false);
}

RemoteCable* Port::remote() const {
  return peer == nullptr ? static_cast<RemoteCable*>(cable) : nullptr;
}

void Node::port_programmed(agent::ManagedPort& port) {
  if (lent != nullptr) {
    lent->refresh(port.number);
  }
  if (agent::Transactions* pending = transactions()) {
    pending->reconsider();
  }
}

void Node::reset_link(agent::ManagedPort& managed, agent::LinkReset how, const Mad& cause) {
  auto& port = static_cast<Port&>(managed);
  if (how == agent::LinkReset::kLogical) {
    return_to_init(port);
  } else {
    retrain(port, LinkDowned::kCounted, cause.transaction_id.get());
  }
}

agent::Counters& Node::settled_counters(agent::ManagedPort& managed) {
  auto& port = static_cast<Port&>(managed);
  if (port.peer != nullptr) {
    port.settle();
    port.peer->settle();
  }
  return port.counters;
}

void Node::send(std::uint8_t number, const agent::MadAddress& to, const Mad& mad) {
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
