// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Carrying an update out, while traffic runs. Nothing here can fail.
#include <algorithm>

#include "agent/events.hpp"
#include "agent/identity.hpp"
#include "fabric/time/timeline.hpp"
#include "fabric/topology/live_node.hpp"
#include "fabric/topology/rates.hpp"
#include "fabric/topology/update.hpp"

namespace softib::fabric {

void Update::apply() {
  {
    const Guard guard(fabric_.mutex);
    each_node([](Node& node) { node.stage = node.goes ? Node::Stage::kLeaving : node.stage; });
  }
  if (links_go_) {
    take_links_out();
  }
  if (fabric_.timeline != nullptr && leaving_count_ != 0) {
    take_packets_out();
  }
  put_links_in();

  fabric_.node_count_ = node_count_;
  fabric_.end_port_count_ = end_port_count_;
  fabric_.mailroom_.forget_leaving_nodes();
  while (Node* node = touched_.pop_front()) {
    if (node->goes) {
      forget(*node);
    }
  }
}

// A burst that has found a link up may still cross it, and go back over it in a flood. After that,
// one may still find the link, but only down.
void Update::take_links_out() {
  const auto each_old_link = [this](auto action) {
    each_changed_port([&](Port& port) {
      if (Link* link = port.link.get(); link != nullptr && link->ends()[0] == &port) {
        action(*link);
      }
    });
  };
  {
    const Guard guard(fabric_.mutex);
    each_old_link([](Link& link) {
      link.hinder(Link::kUnfitted, true);
      for (Port* end : link.ends()) {
        end->parting_reply.set(0);
      }
    });
  }
  softib_os_wait_for_readers();

  Link* old_links = nullptr;
  {
    const Guard guard(fabric_.mutex);
    each_old_link([&](Link& link) {
      link.ends()[0]->node->settled_counters(*link.ends()[0]);
      for (Port* end : link.ends()) {
        end->link.set(nullptr);
        agent::announce(*end->node, {"disconnected", end->number}, "from ", *link.far_end(*end));
      }
      link.next_to_go = std::exchange(old_links, &link);
    });
  }
  for (Link* link = old_links; link != nullptr; link = link->next_to_go) {
    link->close();
  }
  softib_os_wait_for_readers();
  while (old_links != nullptr) {
    Destroy()(std::exchange(old_links, old_links->next_to_go));
  }
}

void Update::take_packets_out() {
  each_node([this](Node& node) {
    if (node.goes) {
      fabric_.timeline->forget(node);
    }
  });
  fabric_.timeline->sweep();
  softib_os_wait_for_readers();
}

void Update::put_links_in() {
  const Guard guard(fabric_.mutex);
  fabric_.port_total.set(port_count_);
  each_node([](Node& node) {
    if (node.goes) {
      agent::announce(node, {"node_removed"}, "is removed");
    } else if (node.stage == Node::Stage::kArriving) {
      agent::announce(node, {"node_added"}, "is added");
    } else {
      alter(node);
    }
  });
  each_changed_port([](Port& port) {
    port.peer = port.next_link->far_end(port);
    port.link.set(port.next_link);
    port.phy.best = port.next_link->rate();
    agent::announce(*port.node, {"connected", port.number}, "to ", *peer_of(port));
  });
  each_node([this](Node& node) { power_on(node); });
  each_node([this](Node& node) { widen_support(node, fabric_.defaults().width); });
  each_node([](Node& node) {
    for (Port& port : node.all_ports()) {
      if (port.next_link != nullptr) {
        port.next_link->hinder(Link::kUnfitted, false);
      }
    }
  });
  each_node([](Node& node) { node.stage = node.goes ? node.stage : Node::Stage::kPresent; });
}

// A port that gets another GUID is another port to a subnet manager, so its links start afresh.
void Update::alter(Node& node) {
  if (const Box<softib_node_record> record = std::move(node.next_record)) {
    node.vendor_id = record->vendor_id;
    node.device_id = record->device_id;
    node.revision = record->revision;
    agent::set_description(node, record->description);
    agent::set_system_image_guid(node,
                                 record->sys_image_guid != 0 ? record->sys_image_guid : node.guid);
  }
  for (Port& end : node.end_ports()) {
    if (std::exchange(end.guid, end.next_guid) == end.next_guid) {
      continue;
    }
    agent::announce(node, {"node_changed", end.number}, "has GUID ", Hex{end.guid});
    node.port_programmed(end);
    for (const Port& port : node.is_switch() ? node.all_ports() : std::span(&end, 1)) {
      if (Link* link = port.link.get()) {
        link->retrain(LinkDowned::kCounted);
      }
    }
  }
}

// Gives a new node's ports their GUIDs, and those rates that no cable has given.
void Update::power_on(Node& node) const {
  if (node.stage != Node::Stage::kArriving) {
    return;
  }
  for (Port& port : node.end_ports()) {
    port.guid = port.next_guid;
  }
  agent::LinkRate uncabled{fabric_.defaults().width, 0};
  for (const Port& port : node.all_ports()) {
    uncabled.speed = std::max(uncabled.speed, port.phy.best.speed);
  }
  uncabled.speed = uncabled.speed != 0 ? uncabled.speed : fabric_.defaults().speed;
  for (Port& port : node.all_ports()) {
    port.phy.best = port.next_link != nullptr ? port.phy.best : uncabled;
  }
  if (node.is_switch()) {
    node.ports[0].phy.active = uncabled;
    node.ports[0].state.set(node.switching.enhanced_port0 ? PortState::kInit : PortState::kActive);
  }
}

// No link leads to it any more, so only its own works and MADs can be at it.
void Update::forget(Node& node) {
  SOFTIB_CHECK(node.attached == nullptr);
  node.pins.drain();
  Node* last = fabric_.nodes_[--fabric_.node_count_];
  last->index = node.index;
  fabric_.nodes_[node.index] = last;
  Destroy()(static_cast<LiveNode*>(&node));
  softib_os_yield();
}

}  // namespace softib::fabric
