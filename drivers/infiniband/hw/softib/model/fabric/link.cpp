// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/link.hpp"

#include <initializer_list>

#include "agent/traps.hpp"
#include "fabric/cable.hpp"

namespace softib::fabric {
namespace {

// Every way into Init leads through Down, which a switch reports. Nothing else can see a stay there
// that takes no time, so the port goes straight to where it ends up.
void pass_through_down(Port& port, PortState state) {
  port.state.set(state);
  Node& node = *port.node;
  node.port_programmed(port);
  if (node.is_switch()) {
    node.switching.port_state_change = true;
    agent::trap_link_state_change(node);
  }
}

}  // namespace

void retrain(Port& port, LinkDowned counting, std::uint64_t parting_reply) {
  if (port.peer == nullptr) {
    return;
  }
  const bool was_up = port.phy.up();
  const agent::LinkRate rate =
      port.pulled ? agent::LinkRate{} : agent::negotiate(port.phy, port.peer->phy);
  const bool up = rate.width != 0;
  for (Port* end : {&port, port.peer}) {
    end->parting_reply.set(was_up && !up ? parting_reply : 0);
    end->phy.active = rate;
    if (was_up && counting == LinkDowned::kCounted) {
      end->counters.add(SOFTIB_COUNTER_LINK_DOWNED, 1);
    }
    if (was_up || up) {
      pass_through_down(*end, up ? PortState::kInit : PortState::kDown);
    }
  }
  if (port.cable != nullptr) {
    port.cable->flush();
  }
}

void return_to_init(Port& port) {
  for (Port* end : {&port, port.peer}) {
    if (end != nullptr && end->state.get() > PortState::kInit) {
      pass_through_down(*end, PortState::kInit);
    }
  }
}

void set_plugged(Port& port, bool plugged) {
  if (port.pulled == plugged) {
    port.pulled = port.peer->pulled = !plugged;
    retrain(port, LinkDowned::kCounted);
  }
}

}  // namespace softib::fabric
