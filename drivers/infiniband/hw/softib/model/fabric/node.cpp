// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/node.hpp"

#include "agent/transactions.hpp"
#include "fabric/attached_ca.hpp"
#include "fabric/forward.hpp"
#include "fabric/link.hpp"
#include "fabric/mailroom.hpp"
#include "fabric/remote_cable.hpp"

namespace softib::fabric {

void Port::count_at_both_ends(const agent::Traffic& traffic) {
  if (traffic.packets != 0) {
    counters.count_sent(traffic);
    peer->counters.count_received(traffic);
  }
}

[[gnu::noinline]] void Port::tally_afresh(Tally* found, agent::Traffic traffic) {
  if (found != nullptr) {
    traffic = found->replace(traffic);
  } else {
    other_tallies_.need();
  }
  count_at_both_ends(traffic);
}

void Port::settle() {
  Tallies* others = other_tallies_.get();
  const std::uint8_t levels = others != nullptr ? agent::kLevels : 1;
  for (std::uint8_t sl = 0; sl < levels; ++sl) {
    if (Tally& each = sl == 0 ? sl0_tally_ : (*others)[sl]; !each.empty()) {
      count_at_both_ends(each.replace({0, 0, sl, 0, false}));
    }
  }
}

RemoteCable* Port::remote() const {
  return peer == nullptr ? static_cast<RemoteCable*>(cable) : nullptr;
}

void Node::port_programmed(agent::ManagedPort& port) {
  if (attached != nullptr) {
    attached->refresh(port.number);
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
