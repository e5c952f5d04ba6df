// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Building a fabric, finding its nodes and attaching them.
#include <cerrno>
#include <functional>

#include "fabric/rig.hpp"

namespace softib::test {
namespace {

class Build : public TwoSwitches {
 protected:
  void SetUp() override {}

  void expect_refusal(int code, const std::string& text) {
    EXPECT_EQ(try_build(), code);
    EXPECT_EQ(error.text, text);
    EXPECT_EQ(sim::live_allocations(), 0U);
  }
};

TEST_F(Build, APortOutOfRangeIsRefused) {
  join({left, 5}, {right, 4});
  expect_refusal(-EINVAL, "port 5 does not exist; \"node1\" (0x0000000000000200) has 4 ports");
}

TEST_F(Build, ARefusedRecordSpoilsTheTopology) {
  const softib_port_record port{{a, 1}, 0, 0, 0};
  softib_builder* builder = nullptr;
  ASSERT_EQ(softib_builder_create(&defaults, &builder, &error), 0);
  EXPECT_NE(softib_builder_add_ports(builder, &port, 1, &error), 0);
  EXPECT_STREQ(error.text, "there is no node number 0");
  EXPECT_EQ(softib_builder_finish(builder, &fabric, &error), -EINVAL);
  EXPECT_STREQ(error.text, "an earlier record of this topology was refused");
}

TEST_F(Build, TwoCablesOnOnePortAreRefused) {
  join({right, 4}, {left, 3});
  expect_refusal(-EINVAL, "port 3 of \"node1\" (0x0000000000000200) already has a cable");
}

TEST_F(Build, AGuidUsedTwiceIsRefused) {
  ports = {{{a, 1}, 0x77, 0, 0}, {{far, 1}, 0x77, 0, 0}};
  expect_refusal(-EEXIST, "\"node0\" and \"node5\" both have port GUID 0x0000000000000077");
  ports.clear();
  nodes[far].guid = nodes[b].guid;
  expect_refusal(-EEXIST, "\"node3\" and \"node5\" both have node GUID 0x0000000000000400");
}

TEST_F(Build, EachBadValueIsRefusedWithACause) {
  const auto good_nodes = nodes;
  const auto good_cables = cables;
  for (const auto& [spoil, cause] :
       std::initializer_list<std::pair<std::function<void()>, std::string>>{
           {[&] { defaults.mtu = 3000; }, "MTU"},
           {[&] { defaults.data_vls = 3; }, "data lanes"},
           {[&] { defaults.lft_size = 49153; }, "linear table"},
           {[&] { defaults.mft_size = 1; }, "multicast table"},
           {[&] { defaults.switch_pkeys = 129; }, "P_Keys"},
           {[&] { nodes[0].guid = 0; }, "no GUID"},
           {[&] { nodes[0].type = 4; }, "unknown type"},
           {[&] { nodes[0].num_ports = 255; }, "255 ports"},
           {[&] { nodes[0].vendor_id = 1 << 24; }, "vendor id"},
           {[&] { nodes.resize(SOFTIB_MAX_NODES + 1, nodes[0]); }, "at most 49152 nodes"},
           {[&] {
              nodes[left].num_ports = 254;
              nodes.resize(5000, nodes[left]);
            },
            "at most 1048576 ports"},
           {[&] { cables[0].width = 3; }, "lanes"},
           {[&] { cables[0].speed = 9; }, "speed"},
           {[&] { cables[0].ends[1].port = 0; }, "can't take a cable"},
           {[&] { cables[0].ends[1] = cables[0].ends[0]; }, "already has a cable"},
           {[&] { cables[0].ends[1].node = 6; }, "no node number 6"},
           {[&] {
              ports.push_back({{left, 1}, 1, 0, 0});
            },
            "only port 0"},
           {[&] {
              ports.push_back({{a, 1}, 1, 0xc000, 0});
            },
            "unicast"},
           {[&] {
              ports.push_back({{a, 1}, 1, 1, 8});
            },
            "LMC"}}) {
    spoil();
    EXPECT_LT(try_build(), 0) << cause;
    EXPECT_NE(std::string(error.text).find(cause), std::string::npos) << error.text;
    nodes = good_nodes;
    cables = good_cables;
    ports.clear();
    defaults = {};
  }
}

TEST_F(Build, RecordsAndDefaultsAreWhatManagementSees) {
  defaults = {1024, 64, 2048, 8, 4, 1, SOFTIB_SPEED_QDR};
  nodes[right].enhanced_port0 = true;
  nodes[right].vendor_id = 0x2c9;
  ports = {{{right, 0}, 0x77, 40, 0}, {{far, 1}, 0, 44, 2}};
  build();

  EXPECT_EQ(data_of<NodeInfo>(smp(right, get(Attr::kNodeInfo))).vendor_id.get(), 0x2c9U);
  const auto info = data_of<SwitchInfo>(smp(right, get(Attr::kSwitchInfo)));
  EXPECT_EQ(info.linear_fdb_cap.get(), 1024);
  EXPECT_EQ(info.multicast_fdb_cap.get(), 64);
  EXPECT_EQ(info.partition_enforcement_cap.get(), 8);
  EXPECT_EQ(port_state({right, 0}), PortState::kInit);
  EXPECT_EQ(port_state({left, 0}), PortState::kActive);
  const PortInfo port = port_info({far, 1});
  EXPECT_EQ(port.lid.get(), 44);
  EXPECT_EQ(port.protect_and_lmc, 2);
  EXPECT_EQ(port.init_type_reply_and_mtu_cap.low(), 4);
  EXPECT_EQ(port.vl_cap_and_init_type.high(), 3);
  EXPECT_EQ(port.link_width_active, 1);
  EXPECT_EQ(state({right, 7}).guid, 0x77U);
}

TEST_F(Build, AMadeUpPortGuidIsNoOtherNodesOrPorts) {
  nodes[far].guid = nodes[near].guid + 1;
  build();
  EXPECT_EQ(state({near, 1}).guid, 0x0200'0000'0000'0001U);
  EXPECT_NE(state({near, 2}).guid, state({far, 1}).guid);

  std::uint32_t node = 0;
  EXPECT_EQ(softib_fabric_find_guid(fabric, state({near, 1}).guid, &node), 0);
  EXPECT_EQ(node, near);
  EXPECT_EQ(softib_fabric_find_guid(fabric, 0, &node), -ENOENT);
}

TEST_F(Build, OnlyAFreeCaIsAttachedAndDetachingBouncesItsLink) {
  build({a, b});
  EXPECT_EQ(counter({right, 1}, SOFTIB_COUNTER_LINK_DOWNED), 0U);
  softib_ca* ca = nullptr;
  EXPECT_EQ(softib_fabric_attach(fabric, b, &ca, &error), -EBUSY);
  EXPECT_EQ(softib_fabric_attach(fabric, left, &ca, &error), -EINVAL);

  bring_up();
  hosts.erase(b);
  EXPECT_EQ(port_state({right, 1}), PortState::kInit);
  EXPECT_EQ(port_info({b, 1}).lid.get(), lid(b));
  EXPECT_FALSE(host().traps(TrapNumber::kLinkStateChange).empty());
}

TEST_F(Build, EachAllocationMayFail) {
  for (std::size_t i = 0;; ++i) {
    sim::fail_allocation(i);
    int result = try_build();
    softib_ca* ca = nullptr;
    const softib_fault delay{1000, 0, 0, 0};
    if (result == 0) {
      result = softib_fabric_set_fault(fabric, {left, 1}, &delay, &error);
    }
    if (result == 0) {
      result = softib_fabric_attach(fabric, a, &ca, &error);
    }
    if (result == 0) {
      hosts.try_emplace(a, ca);
      host().ask_by({1, 3}, set(Attr::kLinearForwardingTable, 0, 0));
      sim::run_until_idle();
    }
    const std::size_t replies = result == 0 ? host().inbox.size() : 0;
    const bool injected = sim::stop_failing_allocation();
    EXPECT_TRUE(result == 0 || (injected && result == -ENOMEM)) << error.text;
    destroy();
    EXPECT_EQ(sim::live_allocations(), 0U);
    if (!injected) {
      EXPECT_EQ(replies, 1U);
      return;
    }
  }
}

TEST_F(Rig, AnEmptyFabricIsAllowed) {
  ASSERT_EQ(try_build(), 0);
  std::uint32_t node = 0;
  EXPECT_EQ(softib_fabric_node_count(fabric), 0U);
  EXPECT_EQ(softib_fabric_find_guid(fabric, 1, &node), -ENOENT);
}

// 4,400 hosts under 600 switches of 41 ports, each of which has a route for every LID.
TEST_F(Rig, ANodeOfALargeFabricCostsUnder4KiBAndNoTimers) {
  constexpr std::uint32_t kSwitches = 600;
  add(SOFTIB_NODE_CA);
  for (std::uint32_t i = 1; i <= kSwitches; ++i) {
    add(SOFTIB_NODE_SWITCH, 41);
    join({i, 41}, i == 1 ? softib_port_id{0, 1} : softib_port_id{(i + 28) / 30, 0});
    if (i != 1) {
      cables.back().ends[1].port = 1 + (i - 2) % 30;
    }
  }
  for (std::uint32_t i = 0; i < 4400; ++i) {
    join({add(SOFTIB_NODE_CA), 1}, {1 + i / 8, static_cast<std::uint8_t>(31 + i % 8)});
  }
  build();
  for (std::uint32_t i = 1; i <= kSwitches; ++i) {
    program(i, set(Attr::kLinearForwardingTable, nodes.size() / 64, LinearForwardingBlock{}));
  }
  EXPECT_LT(sim::live_bytes() / nodes.size(), 4096U);
  EXPECT_TRUE(sim::idle());
}

}  // namespace
}  // namespace softib::test
