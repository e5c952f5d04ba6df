// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the control plane reads from a fabric, and the words of its refusals.
#include <cerrno>
#include <set>

#include "fabric/rig.hpp"

namespace softib::test {
namespace {

using Control = TwoSwitches;

TEST_F(Control, NodesReadBackAsTheyWereGiven) {
  ASSERT_EQ(softib_fabric_node_count(fabric), nodes.size());
  softib_node_state found{};
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    ASSERT_EQ(softib_fabric_query_node(fabric, node, &found), 0);
    EXPECT_EQ(found.record.guid, nodes[node].guid);
    EXPECT_EQ(found.record.type, nodes[node].type);
    EXPECT_EQ(found.record.num_ports, nodes[node].num_ports);
    EXPECT_STREQ(found.record.description, nodes[node].description);
    EXPECT_EQ(found.attached, hosts.contains(node));
  }
  EXPECT_EQ(softib_fabric_query_node(fabric, nodes.size(), &found), -ENOENT);
}

TEST_F(Control, TheDefaultsInForceAreThoseThatTheSwitchesShow) {
  softib_fabric_query_defaults(fabric, &defaults);
  const auto info = data_of<SwitchInfo>(smp(left, get(Attr::kSwitchInfo)));
  EXPECT_EQ(defaults.lft_size, info.linear_fdb_cap.get());
  EXPECT_EQ(defaults.mft_size, info.multicast_fdb_cap.get());
  EXPECT_EQ(defaults.mtu, 4096);
}

TEST_F(Control, ASearchFindsWholeWordsGuidsAndLids) {
  const auto found = [&](const softib_search& search) {
    std::vector<std::uint32_t> all;
    for (std::uint32_t node = 0; softib_fabric_search(fabric, &search, &node) == 0; ++node) {
      all.push_back(node);
    }
    return all;
  };
  const std::string full = "MF0;node4:" + std::string(SOFTIB_NODE_DESC_SIZE - 10, 'x');
  host(b).ca.set_description(std::span<const char, SOFTIB_NODE_DESC_SIZE>(full));
  change_port({far, 1}, [](PortInfo& info) {
    info.lid.set(40);
    info.protect_and_lmc = 1;
  });

  EXPECT_EQ(found({.text = "node4"}), (std::vector{b, near}));
  EXPECT_EQ(found({.text = full.c_str()}), std::vector{b});
  EXPECT_EQ(found({.guid = state({near, 2}).guid, .lid = 41}), (std::vector{near, far}));
  EXPECT_EQ(found({.guid = nodes[left].guid}), std::vector{left});
  for (const std::string& text : std::vector<std::string>{"node", "ode4", "", full + "x"}) {
    EXPECT_TRUE(found({.text = text.c_str()}).empty()) << text;
  }
}

TEST_F(Control, ACountersGrowthReadsBack) {
  constexpr std::uint32_t kOfAdapter = SOFTIB_COUNTER_COUNT;
  for (const std::uint32_t which : {std::uint32_t{SOFTIB_COUNTER_XMIT_WAIT}, kOfAdapter}) {
    for (const std::uint64_t rate : {50, 0}) {
      const softib_counter_change change{rate, which, SOFTIB_COUNTER_RATE};
      ASSERT_EQ(softib_fabric_change_counters(fabric, {a, 1}, &change, 1, &error), 0);
      EXPECT_EQ(softib_fabric_query_growth(fabric, {a, 1}, which), rate);
      EXPECT_EQ(state({a, 1}).growing, rate != 0);
    }
  }
  EXPECT_EQ(softib_fabric_query_growth(fabric, {left, 1}, kOfAdapter), 0U);
  EXPECT_EQ(softib_fabric_query_growth(fabric, {a, 1}, 1000), 0U);
}

TEST_F(Control, AFaultOrACountersChangeOutOfRangeIsNamed) {
  const softib_fault slow{SOFTIB_MAX_DELAY_NS + 1, 0, 0, 0};
  EXPECT_EQ(softib_fabric_set_fault(fabric, {a, 1}, &slow, &error), -EINVAL);
  EXPECT_STREQ(error.text, "a delay is at most 10 s");
  EXPECT_EQ(state({a, 1}).fault.delay_ns, 0U);

  const softib_counter_change change{1, SOFTIB_COUNTER_RCV_ERRORS, 9};
  EXPECT_EQ(softib_fabric_change_counters(fabric, {a, 1}, &change, 1, &error), -EINVAL);
  EXPECT_STREQ(error.text, "unknown change 9 to a counter");
}

TEST_F(Control, ACableTakesFourTaps) {
  const softib_tap_ops ops{[](void*, const void*, std::uint32_t, bool) {}, [](void*) {}};
  std::array<softib_tap*, SOFTIB_MAX_TAPS> taps{};
  for (softib_tap*& tap : taps) {
    ASSERT_EQ(softib_fabric_add_tap(fabric, {a, 1}, &ops, nullptr, &tap, &error), 0);
  }
  softib_tap* extra = nullptr;
  EXPECT_EQ(softib_fabric_add_tap(fabric, {left, 1}, &ops, nullptr, &extra, &error), -EBUSY);
  EXPECT_STREQ(error.text, "a cable takes at most 4 captures at a time");
  std::for_each(taps.begin(), taps.end(), softib_fabric_remove_tap);
}

TEST_F(Control, ATapThatFindsNoMemoryIsRefused) {
  const softib_tap_ops ops{[](void*, const void*, std::uint32_t, bool) { ADD_FAILURE(); },
                           [](void*) { ADD_FAILURE(); }};
  for (const std::size_t after : {0, 1}) {
    softib_tap* tap = nullptr;
    sim::fail_allocation(after);
    EXPECT_EQ(softib_fabric_add_tap(fabric, {a, 1}, &ops, nullptr, &tap, &error), -ENOMEM);
    EXPECT_TRUE(sim::stop_failing_allocation());
  }
  EXPECT_TRUE(smp(left, get(Attr::kNodeInfo)));
}

TEST_F(Control, APingThatCannotStartSaysWhy) {
  const std::string near_name = R"("node4" (0x0000000000000500))";
  const auto refusal = [&](softib_port_id from, softib_port_id to, std::uint32_t attempts = 0) {
    const softib_ping ping{from, to, 0, attempts, nullptr, nullptr, 0, 0, false};
    return softib_fabric_ping(fabric, &ping, &error) != 0 ? std::string(error.text) : "";
  };
  EXPECT_EQ(refusal({near, 1}, {9, 0}), "there is no node number 9");
  EXPECT_EQ(refusal({near, 3}, {far, 0}), "port 3 does not exist; " + near_name + " has 2 ports");
  EXPECT_EQ(refusal({near, 1}, {far, 2}),
            R"(port 2 does not exist; "node5" (0x0000000000000600) has 1 port)");
  EXPECT_EQ(refusal({near, 1}, {far, 1}, 11), "a ping makes at most 10 attempts of 10 s");
  EXPECT_EQ(refusal({near, 1}, {far, 1}),
            "port 1 of " + near_name + " has not been brought up; is a subnet manager running?");
  EXPECT_EQ(refusal({near, 2}, {far, 1}), "port 2 of " + near_name + " is down");
}

TEST_F(Control, PullingACableTwiceTakesItDownOnce) {
  plug({far, 1}, false);
  plug({far, 1}, false);
  EXPECT_EQ(counter({right, 2}, SOFTIB_COUNTER_LINK_DOWNED), 1U);
  plug({far, 1}, true);
  EXPECT_EQ(port_state({right, 2}), PortState::kInit);
}

TEST(Counters, EachHasANameOfItsOwn) {
  std::set<std::string> names;
  for (std::uint32_t counter = 0; softib_counter_name(counter) != nullptr; ++counter) {
    names.emplace(softib_counter_name(counter));
  }
  EXPECT_EQ(names.size(), +SOFTIB_COUNTER_COUNT + SOFTIB_HW_COUNTER_COUNT);
  EXPECT_STREQ(softib_counter_name(SOFTIB_COUNTER_XMIT_WAIT), "PortXmitWait");
}

}  // namespace
}  // namespace softib::test
