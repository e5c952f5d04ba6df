// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/link/link.hpp"

#include "agent/events.hpp"
#include "agent/traps.hpp"

namespace softib::fabric {
namespace {

// Every way into Init leads through Down, which a switch reports. Nothing else can see a stay there
// that takes no time, so the port goes straight to where it ends up.
void pass_through_down(Port& port, PortState state) {
  Node& node = *port.node;
  agent::set_state(node, port, state);
  node.port_programmed(port);
  node.switching.port_state_change = true;
  if (node.is_switch() && node.stage == Node::Stage::kPresent) {
    agent::trap_link_state_change(node);
  }
}

}  // namespace

void set_rate(Port& end, agent::LinkRate rate, LinkDowned counting) {
  const bool was_up = end.phy.up();
  end.phy.active = rate;
  if (was_up && counting == LinkDowned::kCounted) {
    end.counters.add(SOFTIB_COUNTER_LINK_DOWNED, 1);
  }
  if (was_up) {
    agent::announce(*end.node, {"link_down", end.number}, "has lost its link");
  }
  if (end.phy.up()) {
    agent::announce(*end.node, {"link_up", end.number}, "has trained to ", rate);
  }
  if (was_up || end.phy.up()) {
    pass_through_down(end, end.phy.up() ? PortState::kInit : PortState::kDown);
  }
}

void end_returns_to_init(Port& end) {
  if (end.state.get() > PortState::kInit) {
    pass_through_down(end, PortState::kInit);
  }
}

void Link::retrain(LinkDowned counting, std::uint64_t parting_reply) {
  const bool was_up = ends_[0]->phy.up();
  const agent::LinkRate rate =
      hindrances_ != 0 ? agent::LinkRate{}
                       : agent::negotiate(ends_[0]->phy.offer(limit_), ends_[1]->phy.offer(limit_));
  for (Port* end : ends_) {
    end->parting_reply.set(was_up && rate.width == 0 ? parting_reply : 0);
    set_rate(*end, rate, counting);
  }
}

void Link::return_to_init(Port& end) {
  end_returns_to_init(end);
  end_returns_to_init(*far_end(end));
}

void Link::hinder(unsigned mask, bool hindered) {
  const bool was_free = hindrances_ == 0;
  hindrances_ = static_cast<std::uint8_t>(hindered ? hindrances_ | mask : hindrances_ & ~mask);
  if (was_free != (hindrances_ == 0)) {
    retrain(LinkDowned::kCounted);
  }
}

void Link::describe(const Port& end, softib_port_state& state) {
  const unsigned own = drain_of(end);
  const unsigned far = own ^ kFirstDrained ^ kSecondDrained;
  state.pulled = static_cast<std::uint8_t>((hindrances_ & kPulled) |
                                           ((hindrances_ & own) != 0 ? SOFTIB_PULL_NODE : 0) |
                                           ((hindrances_ & far) != 0 ? SOFTIB_PULL_PEER : 0));
  if (const Port* peer = far_end(end)) {
    state.cabled = true;
    state.peer_guid = peer->node->guid;
    state.peer = {peer->node->index, peer->number};
  }
}

}  // namespace softib::fabric
