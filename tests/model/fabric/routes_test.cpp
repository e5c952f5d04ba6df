// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the control plane learns from the switches' tables.
#include <cerrno>
#include <random>

#include "fabric/rig.hpp"
#include "wire/gmp.hpp"

namespace softib::test {
namespace {

// a -1- left -3- right -1- b, and a longer way from port 4 of each through top. c is on top.
class Routes : public Rig {
 protected:
  Routes() {
    join({a, 1}, {left, 1});
    join({b, 1}, {right, 1});
    join({c, 1}, {top, 3});
    join({left, 3}, {right, 3});
    join({left, 4}, {top, 1});
    join({right, 4}, {top, 2});
  }

  void start() {
    build({a, b, c});
    bring_up();
    set_is_sm(true);
  }

  void set_is_sm(bool is_sm) {
    softib_hw_port_modify modify{};
    (is_sm ? modify.set_capabilities : modify.clear_capabilities) = capability::kIsSm;
    ASSERT_EQ(host().ca.modify_port(1, modify), Error::kNone);
  }

  // The words of the first fault.
  std::string check(softib_port_id from = {0, 1}) {
    result = {};
    parts = 0;
    do {
      EXPECT_EQ(softib_fabric_check_routes(fabric, from, &result, &error), 0) << error.text;
      ++parts;
    } while (result.next_node != 0);
    EXPECT_EQ(result.verdict == SOFTIB_ROUTES_SOUND, result.words.text[0] == '\0');
    return result.words.text;
  }

  std::string explain(std::uint32_t from, std::uint32_t to, std::uint16_t p_key = 0) {
    softib_ping ping{};
    ping.pkey = p_key;
    ping.from.node = from;
    ping.to.node = to;
    softib_error cause{"stale"};
    EXPECT_EQ(softib_fabric_explain_path(fabric, &ping, &cause, &error), 0) << error.text;
    return cause.text;
  }

  bool delivers(std::uint32_t from, std::uint32_t to) {
    host(to).inbox.clear();
    host(from).transmit(host(from).data(lid(to)));
    return !host(to).psns().empty();
  }

  static constexpr std::uint8_t kNoEntry = 0xff;

  const std::uint32_t a = add(SOFTIB_NODE_CA);
  const std::uint32_t b = add(SOFTIB_NODE_CA);
  const std::uint32_t c = add(SOFTIB_NODE_CA);
  const std::uint32_t left = add(SOFTIB_NODE_SWITCH, 4);
  const std::uint32_t right = add(SOFTIB_NODE_SWITCH, 4);
  const std::uint32_t top = add(SOFTIB_NODE_SWITCH, 4);
  softib_route_check result{};
  unsigned parts = 0;
};

TEST_F(Routes, AreAbsentUntilTheSubnetIsBroughtUp) {
  build();
  EXPECT_EQ(check(), R"("node0" has no LID)");
  EXPECT_EQ(result.verdict, SOFTIB_ROUTE_ABSENT);
  bring_up();
  EXPECT_EQ(check(), "");
  EXPECT_EQ(check({top, 0}), "");
  EXPECT_EQ(softib_fabric_check_routes(fabric, {a, 2}, &result, &error), -EINVAL);
}

TEST_F(Routes, OverAPulledCableAreBrokenUntilTheLastHasMoved) {
  start();
  plug({left, 3}, false);
  paths[right] = {1, 4, 2};
  EXPECT_EQ(
      check(),
      R"(no route to "node0" at LID 1: "node4" sends it to port 3, whose link is not Active)");
  for (const auto& [node, target] :
       {std::pair(right, a), {left, b}, {right, left}, {left, right}}) {
    EXPECT_NE(check(), "");
    EXPECT_EQ(result.verdict, SOFTIB_ROUTE_BROKEN);
    route(node, lid(target), 4);
  }
  EXPECT_EQ(check(), "");
}

TEST_F(Routes, ToWhatIsCutOffDontCount) {
  start();
  plug({b, 1}, false);
  EXPECT_EQ(check(), "");
  ASSERT_EQ(softib_fabric_set_node_links(fabric, top, false, &error), 0);
  EXPECT_EQ(check(), "");
  EXPECT_EQ(check({b, 1}), "");
  plug({b, 1}, true);
  EXPECT_NE(check(), "");
}

TEST_F(Routes, EachFaultIsNamed) {
  start();
  const std::string to_b = R"(no route to "node1" at LID 2: "node4" )";
  route(right, lid(b), kNoEntry);
  EXPECT_EQ(check(), to_b + "has no entry for it");
  EXPECT_EQ(result.verdict, SOFTIB_ROUTE_ABSENT);
  route(right, lid(b), 3);
  EXPECT_EQ(check(), to_b + "sends it to port 3, and round a loop");
  route(right, lid(b), 0);
  EXPECT_EQ(check(), to_b + "sends it to port 0, which leads elsewhere");
  route(right, lid(b), 1);

  auto info = data_of<SwitchInfo>(smp(right, get(Attr::kSwitchInfo)));
  info.linear_fdb_top.set(lid(a));
  program(right, set(Attr::kSwitchInfo, 0, info));
  EXPECT_EQ(check(), to_b + "has no entry for it");
}

TEST_F(Routes, EachLidOfAPortNeedsOne) {
  start();
  change_port({b, 1}, [](PortInfo& info) {
    info.lid.set(6);
    info.protect_and_lmc = 1;
  });
  change_port({top, 0}, [&](PortInfo& info) { info.lid.set(0); });
  route(left, 6, 3);
  route(right, 6, 1);
  route(top, 6, 2);
  EXPECT_EQ(check(), R"(no route to "node1" at LID 7: "node3" has no entry for it)");
}

TEST_F(Routes, ThatUpDownRoutingLeavesOutMayBeAbsent) {
  nodes[c].sys_image_guid = nodes[top].guid;
  start();
  route(right, lid(top), kNoEntry);
  route(right, lid(c), kNoEntry);
  route(top, lid(b), kNoEntry);
  EXPECT_EQ(check(), "");
  route(left, lid(b), 4);
  EXPECT_EQ(check(), R"(no route to "node1" at LID 2: "node5" has no entry for it)");
}

TEST_F(Routes, AreSoundExactlyWhenPacketsArrive) {
  start();
  std::mt19937 random(13);
  const std::array<std::uint8_t, 7> entries{0, 1, 2, 3, 4, 5, kNoEntry};
  std::array<unsigned, 2> seen{};
  for (int round = 0; round < 400; ++round) {
    const std::uint32_t target = random() % 2 == 0 ? b : c;
    const std::array<std::uint8_t, 3> sound =
        target == b ? std::array<std::uint8_t, 3>{3, 1, 2} : std::array<std::uint8_t, 3>{4, 4, 3};
    for (std::uint32_t i = 0; i < sound.size(); ++i) {
      route(left + i, lid(target),
            random() % 3 == 0 ? entries[random() % entries.size()] : sound[i]);
    }
    const std::uint32_t other = b + c - target;
    const bool arrive = delivers(a, target) && delivers(other, target);
    ASSERT_EQ(check().empty(), arrive) << round << ": " << result.words.text;
    ASSERT_EQ(explain(a, target).empty(), delivers(a, target)) << round;
    ++seen[arrive ? 1 : 0];
    for (std::uint32_t i = 0; i < sound.size(); ++i) {
      route(left + i, lid(target), sound[i]);
    }
  }
  EXPECT_GT(std::min(seen[0], seen[1]), 100U);
}

TEST_F(Routes, OfALargeSubnetAreCheckedInParts) {
  // The subnet manager's work would take long here. Switches with no hosts need no entries.
  std::uint32_t last = top;
  for (std::uint8_t port = 4; nodes.size() < 1000; port = 2) {
    const std::uint32_t node = add(SOFTIB_NODE_SWITCH, 2);
    join({std::exchange(last, node), port}, {node, 1});
    ports.push_back({{node, 0}, 0, lid(node), 0});
  }
  for (const std::uint32_t node : {a, b, c}) {
    nodes[node].sys_image_guid = nodes[left + node].guid;
  }
  build();
  EXPECT_EQ(check(), "");
  EXPECT_GT(parts, 4U);
  route(left, lid(last), 2);
  auto info = data_of<SwitchInfo>(smp(left, get(Attr::kSwitchInfo)));
  info.linear_fdb_top.set(lid(last));
  program(left, set(Attr::kSwitchInfo, 0, info));
  EXPECT_EQ(
      check(),
      R"(no route to "node999" at LID 1000: "node3" sends it to port 2, whose link is not Active)");
}

TEST_F(Routes, WithoutMemoryAreNotJudged) {
  start();
  for (const std::size_t after : {0, 1}) {
    sim::fail_allocation(after);
    EXPECT_EQ(softib_fabric_check_routes(fabric, {a, 1}, &result, &error), -ENOMEM);
    EXPECT_TRUE(sim::stop_failing_allocation());
    EXPECT_STREQ(error.text, "out of memory");
  }
}

TEST_F(Routes, APingAsksTheSaForItsSlAndPartition) {
  start();
  softib_ping ping{{b, 0},  {c, 0}, 0,  1,   [](void*, const softib_ping_result*) {},
                   nullptr, 0x8001, 16, true};
  EXPECT_EQ(softib_fabric_ping(fabric, &ping, &error), -EINVAL);
  ping.sl = 5;
  ASSERT_EQ(softib_fabric_ping(fabric, &ping, &error), 0);
  sim::run();
  const Mad query = host().inbox.back().mad();
  // PathRecord's components 13 and 15.
  EXPECT_EQ(query.read<Be64>(kSaComponentMask).get() >> 13, 0b101U);
  EXPECT_EQ(query.read<PathRecord>(kSaData).p_key.get(), 0x8001);
  EXPECT_EQ(query.read<PathRecord>(kSaData).qos_class_and_sl.low(), 5);
}

TEST_F(Routes, WhatWouldStopAPingIsExplained) {
  start();
  EXPECT_EQ(explain(b, c), "");
  EXPECT_EQ(explain(b, b), "");
  EXPECT_EQ(explain(left, top), "");

  route(right, lid(a), kNoEntry);
  EXPECT_EQ(explain(b, c), R"(no route to "node0" at LID 1: "node4" has no entry for it)");
  route(top, lid(b), kNoEntry);
  EXPECT_EQ(explain(b, c), R"(no route to "node1" at LID 2: "node5" has no entry for it)");

  set_p_keys({b, 1}, {0x7fff, 0x8001});
  set_p_keys({c, 1}, {0x7fff, 0x8002});
  EXPECT_EQ(explain(b, c), "they share no partition in which either is a full member");
  EXPECT_EQ(explain(b, c, 0x0001), R"("node2" is not in partition 0x0001)");
  EXPECT_EQ(explain(b, c, 0xffff), "both are limited members of that partition");

  plug({a, 1}, false);
  EXPECT_EQ(explain(b, c), R"(no cables lead to the subnet manager, on "node0")");
  plug({top, 1}, false);
  plug({top, 2}, false);
  EXPECT_EQ(explain(b, c), "no cables join them");
  plug({c, 1}, false);
  EXPECT_EQ(explain(b, c), R"(port 1 of "node2" is down)");
  set_is_sm(false);
  EXPECT_EQ(explain(b, c), R"(no subnet manager is running on "node0" any more)");
}

using Tables = ActiveSubnet;

TEST_F(Tables, ASwitchsRoutesAndGroupsReadBackInParts) {
  auto info = data_of<SwitchInfo>(smp(right, get(Attr::kSwitchInfo)));
  info.linear_fdb_top.set(5000);
  program(right, set(Attr::kSwitchInfo, 0, info));
  route(right, 4999, 7);
  route(right, 4998, 21);
  route(right, 5001, 7);
  program(right,
          set(Attr::kMulticastForwardingTable, 1, MulticastForwardingBlock{Be16{}, Be16::of(6)}));
  program(right, set(Attr::kMulticastForwardingTable, 1 << 28 | 1,
                     MulticastForwardingBlock{Be16{}, Be16::of(2)}));

  std::map<std::uint32_t, Bytes> parts;
  const auto part = std::make_unique<softib_routes>();
  for (; softib_fabric_query_routes(fabric, right, part.get()) == 0; part->lid = part->next_lid) {
    parts[part->lid].assign(part->ports, part->ports + part->count);
  }
  ASSERT_EQ(parts.size(), 3U);
  EXPECT_EQ(parts[0][lid(a)], 3);
  EXPECT_EQ(Bytes(parts[4096].end() - 3, parts[4096].end()),
            (Bytes{SOFTIB_NO_ROUTE, 7, SOFTIB_NO_ROUTE}));
  EXPECT_EQ(parts[0xc021], (Bytes{1, 2, 17}));
  part->lid = 0;
  EXPECT_EQ(softib_fabric_query_routes(fabric, a, part.get()), -ENOENT);
}

TEST_F(Tables, APortsKeysAndLanesReadBack) {
  set_p_keys({left, 3}, {0x7fff, 0x8000, 0x8005});
  program(left, set(Attr::kSlToVlMappingTable, 2 << 8 | 3, Be64::of(0xf100'0000'0000'0000)));
  const auto tables = std::make_unique<softib_port_tables>();
  ASSERT_EQ(softib_fabric_query_port_tables(fabric, {left, 3}, tables.get()), 0);
  EXPECT_EQ(std::vector(tables->pkeys, tables->pkeys + tables->pkey_count),
            (std::vector<std::uint16_t>{0x7fff, 0x8005}));
  ASSERT_EQ(tables->vl_map_count, 5);
  EXPECT_EQ(tables->vl_maps[2], 0xf100'0000'0000'0000);
  EXPECT_EQ(tables->vl_maps[1], 0x0123'4567'0123'4567U);
  EXPECT_EQ(tables->data_lanes, 8);
}

TEST_F(Tables, APortIsCutOffByItsCablesOrByTheRoutesToIt) {
  const auto cause = [&](softib_port_id id) {
    softib_route_check check{};
    EXPECT_EQ(softib_fabric_check_isolation(fabric, id, &check, &error), 0);
    return std::string(check.words.text);
  };
  EXPECT_EQ(cause({far, 1}), "");
  route(left, lid(far), 0xff);
  EXPECT_EQ(cause({far, 1}), R"(no route to "node5" at LID 6: "node1" has no entry for it)");
  EXPECT_EQ(cause({b, 1}), "");

  plug({b, 1}, false);
  plug({left, 3}, false);
  EXPECT_EQ(cause({far, 1}), "no cables lead to 2 of the 3 hosts");
  EXPECT_EQ(cause({right, 3}), "no cables lead to 2 of the 3 hosts");
  EXPECT_EQ(cause({a, 1}), "");
}

}  // namespace
}  // namespace softib::test
