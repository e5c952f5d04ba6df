// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a fabric's listener hears.
#include "fabric/edits.hpp"

namespace softib::test {
namespace {

using Lines = std::vector<std::string>;

class Events : public ActiveSubnet, softib_listener {
 protected:
  Events() : softib_listener{wanted, hear} {}
  ~Events() override { destroy(); }

  void SetUp() override {
    ActiveSubnet::SetUp();
    softib_fabric_listen(fabric, this);
  }

  Lines heard() {
    sim::run();
    return std::exchange(lines_, {});
  }

  bool wants_incidents = false;

 private:
  static bool wanted(const softib_listener* listener, bool incidents) {
    return !incidents || static_cast<const Events*>(listener)->wants_incidents;
  }

  static void hear(const softib_listener* listener, const softib_event* event) {
    static_cast<const Events*>(listener)->lines_.push_back(
        std::string(event->name) + (event->has_value ? "=" + std::to_string(event->value) : "") +
        " " + event->description + "/" + std::to_string(event->port) + " " + event->words.text);
  }

  mutable Lines lines_;
};

TEST_F(Events, ALinkIsAnnouncedAtBothEndsAndThenItsSwitchsTrap) {
  plug({near, 1}, false);
  EXPECT_EQ(heard(), (Lines{"link_down node1/2 has lost its link", "port_state=1 node1/2 is Down",
                            "link_down node4/1 has lost its link", "port_state=1 node4/1 is Down",
                            "trap=128 node1/0 sends trap 128: a link has changed"}));
  sim::run_for(10 * kSecondNs);
  EXPECT_EQ(heard(), Lines{});
  plug({near, 1}, true);
  EXPECT_EQ(heard().front(), "link_up node1/2 has trained to 4xHDR");
  order({near, 1}, PortState::kArmed);
  EXPECT_EQ(heard(), Lines{"port_state=3 node4/1 is Armed"});
}

TEST_F(Events, OnlyWhatASubnetManagerReallyChangesIsAnnounced) {
  const auto program_all = [&] {
    change_port({far, 1}, [](PortInfo& info) {
      info.lid.set(40);
      info.master_sm_lid.set(9);
    });
    route(left, 70, 2);
    program(left, set(Attr::kMulticastForwardingTable, 1, MulticastForwardingBlock{Be16::of(6)}));
    set_p_keys({left, 2}, {0xffff, 0x8001});
  };
  program_all();
  EXPECT_EQ(heard(),
            (Lines{"lid=40 node5/1 has LID 40, LMC 0", "sm_lid=9 node5/1 is managed from LID 9",
                   "routes=64 node1/0 has new routes among LIDs 64 to 127",
                   "multicast_routes=49184 node1/0 has new members among groups 0xc020 to 0xc03f",
                   "p_keys node1/2 has a new P_Key table"}));
  program_all();
  EXPECT_EQ(heard(), Lines{});
}

TEST_F(Events, ASubnetManagerIsSeenToStartAndToGoWithItsAdapter) {
  ASSERT_EQ(host(b).ca.modify_port(1, {.set_capabilities = capability::kIsSm}), Error::kNone);
  EXPECT_EQ(heard().front(), "sm_started node3/1 runs a subnet manager");
  hosts.erase(b);
  EXPECT_EQ(heard().front(), "sm_stopped node3/1 no longer runs a subnet manager");
}

TEST_F(Events, AnUpdateNamesEachNodeAndBothEndsOfEachCable) {
  ASSERT_EQ(
      try_update(fabric,
                 {remove_node(nodes[far].guid), rename_node(nodes[near].guid, "renamed"),
                  add_node(0x9000, SOFTIB_NODE_CA, 1), connect({0x9000, 1}, {nodes[left].guid, 4})},
                 &error),
      0);
  Lines lines = heard();
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("link_") || line.starts_with("port_") || line.starts_with("trap");
  });
  EXPECT_EQ(lines,
            (Lines{R"(disconnected node2/2 from port 1 of "node5" (0x0000000000000600))",
                   R"(disconnected node5/1 from port 2 of "node2" (0x0000000000000300))",
                   "node_removed node5/0 is removed",
                   R"(node_changed renamed/0 was called "node4")", "node_added new/0 is added",
                   R"(connected new/1 to port 4 of "node1" (0x0000000000000200))",
                   R"(connected node1/4 to port 1 of "new" (0x0000000000009000))"}));
}

TEST_F(Events, AnIncidentsRepeatsAreAnnouncedTogetherAndOnlyToThoseWhoAsk) {
  const auto drop_some = [&](std::uint32_t packets) {
    host(a).transmit(host(a).data(77, packets));
  };
  drop_some(1);
  EXPECT_EQ(heard(), Lines{});
  wants_incidents = true;
  drop_some(2);
  drop_some(3);
  EXPECT_EQ(heard(), Lines{"incident=2 node1/1 no_route: no route to LID 77"});
  sim::run_for(kSecondNs);
  drop_some(4);
  EXPECT_EQ(heard(), Lines{"incident=7 node1/1 no_route: no route to LID 77"});
}

}  // namespace
}  // namespace softib::test
