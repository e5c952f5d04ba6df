// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A change to a fabric's nodes and cables: checked and allocated whole, and then applied. Loading a
// topology is an update of an empty fabric, and destroying one an update that leaves it so.
//
// Until apply(), the plan shows only in what traffic and the agents never read: the indices of
// GUIDs, the list of nodes past its end, and the next_ fields of the nodes that it touches. So all
// its costs go by those nodes.
#pragma once

#include <softib/fabric.h>

#include <cstdint>

#include "fabric/link/link.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::fabric {

// A fabric has one at a time. All calls may sleep, and none is made under the fabric's mutex.
class Update : Immovable {
 public:
  explicit Update(Fabric& fabric);
  // Undoes a plan that has not been applied.
  ~Update();

  // Those of the fabric, and then those that it adds.
  [[nodiscard]] Nodes nodes() const { return fabric_.nodes_.span().first(node_count_); }

  // By its node GUID, as the plan stands; or null.
  [[nodiscard]] Node* find(std::uint64_t guid) const { return fabric_.node_guids_.find(guid); }

  // The steps of the plan. After one has failed, the update is only good for destroying.
  Error add_node(const softib_node_record& record, softib_error* error);
  Error address_port(Port& port, std::uint64_t guid, std::uint16_t lid, std::uint8_t lmc,
                     softib_error* error);
  // A width or speed of 0 takes its default.
  Error connect(Link::Ends ends, agent::LinkRate rate, softib_error* error);
  Error disconnect(Port& port, softib_error* error);
  // These two are for a node that the fabric has already. Its type and its ports stay as they are.
  Error change_node(Node& node, softib_node_record record, softib_error* error);
  void remove_node(Node& node);

  // Checks the plan as a whole.
  Error finish(softib_error* error);
  // After finish(), or if the plan only removes.
  void apply();

 private:
  void touch(Node& node);
  void uncable(Port& port);
  void give_guids();
  void take_links_out();
  void take_packets_out();
  void put_links_in();
  void power_on(Node& node) const;
  static void alter(Node& node);
  void forget(Node& node);

  template <typename Action>
  void each_node(Action action) {
    for (Node* node = touched_.front(); node != nullptr; node = touched_.next(*node)) {
      action(*node);
      softib_os_yield();
    }
  }

  template <typename Action>
  void each_changed_port(Action action) {
    each_node([&](Node& node) {
      for (Port& port : node.all_ports()) {
        if (port.next_link != port.link.get()) {
          action(port);
        }
      }
    });
  }

  Fabric& fabric_;
  List<Node> touched_;
  // What the fabric will have, and for the first also the nodes that go.
  std::uint32_t node_count_;
  std::uint32_t leaving_count_ = 0;
  std::uint32_t port_count_;
  std::uint32_t end_port_count_;
  bool links_go_ = false;
};

}  // namespace softib::fabric
