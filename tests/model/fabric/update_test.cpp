// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Changing a live fabric's nodes and cables.
#include <cerrno>
#include <random>

#include "fabric/edits.hpp"

namespace softib::test {
namespace {

constexpr std::uint64_t kNewLeaf = 0x9000;
constexpr std::uint64_t kNewHost = 0xa000;

class Updating : public ActiveSubnet {
 protected:
  [[nodiscard]] std::uint64_t guid(std::uint32_t node) const { return nodes[node].guid; }
  [[nodiscard]] At at(std::uint32_t node, std::uint8_t port) const { return {guid(node), port}; }

  void update(const Edits& edits) { ASSERT_EQ(try_update(fabric, edits, &error), 0) << error.text; }

  std::uint32_t number_of(std::uint64_t wanted) {
    std::uint32_t node = ~0U;
    softib_fabric_find_guid(fabric, wanted, &node);
    return node;
  }

  bool data_crosses() {
    const std::size_t before = host(b).psns().size();
    host(a).transmit(host(a).data(lid(b)));
    sim::run();
    return host(b).psns().size() == before + 1;
  }

  [[nodiscard]] Edits one_of_each() const {
    return {disconnect(at(left, 3)),
            remove_node(guid(far)),
            rename_node(guid(left), "renamed"),
            address_port(at(near, 1), 0x77),
            add_node(kNewLeaf, SOFTIB_NODE_SWITCH, 8),
            add_node(kNewHost, SOFTIB_NODE_CA, 1),
            add_node(guid(far), SOFTIB_NODE_CA, 2),
            connect(at(left, 3), {kNewLeaf, 1}),
            connect({kNewHost, 1}, {kNewLeaf, 2})};
  }
};

TEST_F(Updating, ANewLeafTrainsIsReportedByTrap128AndAnswersWhileTheRestIsUntouched) {
  fault({left, 2}, {.delay_ns = 5});
  const std::uint64_t sent = counter({left, 3}, SOFTIB_COUNTER_XMIT_PKTS);
  update({add_node(kNewLeaf, SOFTIB_NODE_SWITCH, 8), add_node(kNewHost, SOFTIB_NODE_CA, 1),
          address_port({kNewHost, 1}, 0x77, 40), connect(at(left, 4), {kNewLeaf, 1}),
          connect({kNewHost, 1}, {kNewLeaf, 2})});
  sim::run();

  EXPECT_EQ(port_state({left, 4}), PortState::kInit);
  const auto traps = host().traps(TrapNumber::kLinkStateChange);
  ASSERT_EQ(traps.size(), 1U);
  EXPECT_EQ(traps[0].burst.slid, lid(left));
  const auto info = data_of<NodeInfo>(host().ask_by({1, 4, 2}, get(Attr::kNodeInfo)));
  EXPECT_EQ(info.node_guid.get(), kNewHost);
  EXPECT_EQ(info.port_guid.get(), 0x77U);
  EXPECT_EQ(state({number_of(kNewHost), 1}).lid, 40);

  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_XMIT_PKTS), sent);
  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_LINK_DOWNED), 0U);
  EXPECT_EQ(state({left, 2}).fault.delay_ns, 5U);
  EXPECT_TRUE(data_crosses());
}

TEST_F(Updating, AMovedCableLeavesItsCountsBehindAndNeedsNewRoutes) {
  const std::uint64_t received = counter({right, 3}, SOFTIB_COUNTER_RCV_PKTS);
  ASSERT_TRUE(data_crosses());
  update({disconnect(at(left, 3)), connect(at(left, 3), at(right, 9))});

  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_RCV_PKTS), received + 1);
  EXPECT_EQ(counter({right, 9}, SOFTIB_COUNTER_RCV_PKTS), 0U);
  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_LINK_DOWNED), 1U);
  EXPECT_EQ(port_state({right, 3}), PortState::kDown);
  EXPECT_FALSE(state({right, 3}).cabled);
  EXPECT_EQ(state({left, 3}).peer.port, 9);
  EXPECT_EQ(state({right, 0}).lid, lid(right));
  EXPECT_FALSE(data_crosses());
  bring_up();
  EXPECT_TRUE(data_crosses());
}

TEST_F(Updating, ASwitchThatReplacesAnotherTakesItsNumberAndItsHostsKeepTheirLids) {
  update({remove_node(guid(right)), add_node(kNewLeaf, SOFTIB_NODE_SWITCH, 20),
          connect(at(left, 3), {kNewLeaf, 3}), connect(at(b, 1), {kNewLeaf, 1}),
          connect(at(far, 1), {kNewLeaf, 2})});
  EXPECT_EQ(number_of(kNewLeaf), right);
  EXPECT_EQ(number_of(guid(right)), ~0U);
  EXPECT_EQ(host(b).lid(), lid(b));
  EXPECT_FALSE(host(b).events.back());
  bring_up();
  EXPECT_TRUE(data_crosses());
}

TEST_F(Updating, ACableThatIsFasterThanItsPortsWereStillTrainsToItsRate) {
  update({connect(at(near, 2), at(right, 9), 12, SOFTIB_SPEED_NDR)});
  EXPECT_EQ(state({near, 2}).active_width, 12);
  EXPECT_EQ(state({near, 2}).active_speed, SOFTIB_SPEED_NDR);
  EXPECT_EQ(port_state({near, 1}), PortState::kActive);
}

TEST_F(Updating, ANewDescriptionIsReportedByTrap144AndDisturbsNoLink) {
  update({rename_node(guid(left), "renamed")});
  sim::run();
  EXPECT_EQ(host().traps(TrapNumber::kLocalChange).size(), 1U);
  EXPECT_STREQ(data_of<NodeDescription>(smp(left, get(Attr::kNodeDescription))).data(), "renamed");
  EXPECT_TRUE(data_crosses());
}

TEST_F(Updating, TwoPortsMaySwapGuidsAndKeepTheirLids) {
  const std::uint64_t first = state({b, 1}).guid;
  const std::uint64_t second = state({far, 1}).guid;
  update({address_port(at(b, 1), second, 99), address_port(at(far, 1), first)});
  EXPECT_EQ(number_of(first), far);
  EXPECT_EQ(host(b).ca.port(1).registers.guids[0].get(), second);
  EXPECT_EQ(host(b).lid(), lid(b));
  EXPECT_EQ(port_state({right, 1}), PortState::kInit);
}

TEST_F(Updating, RemovingACableDropsItsPacketsFreesItsSendersAndEndsItsTaps) {
  bool ended = false;
  const softib_tap_ops ops{[](void*, const void*, std::uint32_t, bool) {},
                           [](void* flag) { *static_cast<bool*>(flag) = true; }};
  softib_tap* tap = nullptr;
  ASSERT_EQ(softib_fabric_add_tap(fabric, {left, 3}, &ops, &ended, &tap, &error), 0);
  fault({left, 3},
        {.delay_ns = kSecondNs, .flap_period_ns = 9 * kSecondNs, .flap_down_ns = kSecondNs});
  while (host(a).transmit(host(a).data(lid(b), 200)) != 0) {
  }
  update({disconnect(at(right, 3))});

  EXPECT_TRUE(ended);
  softib_fabric_remove_tap(tap);
  EXPECT_EQ(host(a).resumes, 1);
  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_INACTIVE_DISCARDS), 1024U);
  sim::run_for(20 * kSecondNs);
  EXPECT_TRUE(host(b).psns().empty());
}

TEST_F(Updating, RemovingANodeCancelsItsPingsAndKeepsItsIncidents) {
  int status = 0;
  const softib_ping ping{
      .from = {far, 1},
      .to = {near, 1},
      .done = [](void* kept,
                 const softib_ping_result* result) { *static_cast<int*>(kept) = result->status; },
      .context = &status};
  ASSERT_EQ(softib_fabric_ping(fabric, &ping, &error), 0);
  host(a).transmit(host(a).data(lid(far)));
  update({remove_node(guid(far))});

  EXPECT_EQ(status, -ECANCELED);
  std::set<std::uint64_t> places;
  for (std::uint32_t index = 0; index < SOFTIB_MAX_INCIDENTS; ++index) {
    if (softib_incident found{}; softib_fabric_query_incident(fabric, index, &found)) {
      places.insert(found.node_guid);
    }
  }
  EXPECT_TRUE(places.contains(guid(far)));
}

TEST_F(Updating, MadsThatWaitForTheWorkerAtARemovedNodeGoAndOthersAreAnswered) {
  const Mad query = get(Attr::kNodeInfo);
  const Extent extent = Extent::at(&query, sizeof(query));
  host().inbox.clear();
  Runner runner;
  runner.spend(Runner::kBudgetBytes);
  for (const std::uint32_t node : {far, near}) {
    const ReadSection section;
    Burst burst = host().envelope(lid(node), query);
    burst.payload = Payload(extent);
    host().ca.port(1).transmit(burst, host(), runner);
  }
  runner.run();
  update({remove_node(guid(far))});
  sim::run();
  host().traps(TrapNumber::kLinkStateChange);
  ASSERT_EQ(host().inbox.size(), 1U);
  EXPECT_EQ(host().inbox[0].burst.slid, lid(near));
}

TEST_F(Updating, EachBadEditIsRefusedWithItsCauseAndUndoesThoseBeforeIt) {
  const auto before = written_out(fabric);
  softib_edit bad_vendor = rename_node(guid(a), "x");
  bad_vendor.node.vendor_id = 1 << 24;
  for (const auto& [bad, cause] : std::initializer_list<std::pair<softib_edit, std::string>>{
           {softib_edit{}, "unknown edit 0"},
           {remove_node(5), "no node has GUID 0x0000000000000005"},
           {connect(at(left, 4), {5, 1}), "no node has GUID 0x0000000000000005"},
           {connect(at(left, 5), at(right, 9)), "port 5 does not exist"},
           {connect(at(left, 4), at(right, 21)), "port 21 does not exist"},
           {connect(at(left, 4), at(right, 0)), "can't take a cable"},
           {connect(at(left, 4), at(right, 1)), "already has a cable"},
           {connect(at(left, 4), {kNewLeaf, 1}), "already has a cable"},
           {connect(at(left, 4), at(right, 9), 3), "lanes, not 3"},
           {disconnect(at(right, 3)), "port 3 of \"node2\" (0x0000000000000300) has no cable"},
           {remove_node(kNewHost), "is only just being added"},
           {bad_vendor, "vendor id"},
           {add_node(guid(b), SOFTIB_NODE_CA, 1), "both have node GUID 0x0000000000000400"},
           {address_port({kNewHost, 1}, state({a, 1}).guid), "both have port GUID"}}) {
    Edits edits = one_of_each();
    edits.push_back(bad);
    EXPECT_LT(try_update(fabric, edits, &error), 0) << cause;
    EXPECT_NE(std::string(error.text).find(cause), std::string::npos) << error.text;
    EXPECT_EQ(written_out(fabric), before) << cause;
  }
  softib_update* unused = nullptr;
  EXPECT_EQ(softib_update_prepare(fabric, nullptr, SOFTIB_MAX_EDITS + 1, &unused, &error), -EINVAL);
  EXPECT_TRUE(sim::idle());
  EXPECT_TRUE(data_crosses());
}

TEST_F(Updating, AFailedAllocationOrACancelChangesNothing) {
  const auto before = written_out(fabric);
  const std::size_t allocations = sim::live_allocations();
  const Edits edits = one_of_each();
  std::size_t failing = 0;
  for (bool injected = true; injected; ++failing) {
    softib_update* prepared = nullptr;
    sim::fail_allocation(failing);
    const int result = softib_update_prepare(fabric, edits.data(), edits.size(), &prepared, &error);
    injected = sim::stop_failing_allocation();
    ASSERT_EQ(result, injected ? -ENOMEM : 0);
    if (!injected) {
      EXPECT_TRUE(data_crosses());
      softib_update_cancel(prepared);
    }
    EXPECT_EQ(written_out(fabric), before);
    EXPECT_EQ(sim::live_allocations(), allocations);
  }
  EXPECT_GT(failing, 10U);
  EXPECT_TRUE(sim::idle());
}

TEST_F(Rig, MovingACableAllocatesNoMoreInALargeFabricAndWakesNoOtherNode) {
  const auto cost = [&](std::uint32_t hosts_beside) {
    nodes.clear();
    cables.clear();
    for (std::uint32_t i = 0; i <= hosts_beside; ++i) {
      const std::uint32_t ca = add(SOFTIB_NODE_CA);
      join({ca, 1}, {add(SOFTIB_NODE_SWITCH, 2), 1});
    }
    EXPECT_EQ(try_build(), 0);
    const std::size_t before = sim::total_allocations() + sim::total_works();
    EXPECT_EQ(try_update(fabric, {disconnect({0x100, 1}), connect({0x100, 1}, {0x200, 2})}, &error),
              0);
    sim::run();
    const std::size_t after = sim::total_allocations() + sim::total_works();
    destroy();
    return after - before;
  };
  EXPECT_EQ(cost(2000), cost(0));
}

// A topology that is changed at random, with the edits that do the same.
class Plan {
 public:
  explicit Plan(unsigned seed) : random_(seed) {}

  Edits change() {
    Edits edits;
    std::set<std::uint64_t> added;
    for (unsigned steps = 1 + below(12); steps != 0; --steps) {
      const std::uint64_t guid = std::uint64_t{1 + below(24)} << 8;
      const At end{guid, static_cast<std::uint8_t>(1 + below(4))};
      const At peer{std::uint64_t{1 + below(24)} << 8, static_cast<std::uint8_t>(1 + below(4))};
      if (!nodes_.contains(guid)) {
        added.insert(guid);
        nodes_[guid] = add_node(guid, below(2) == 0 ? SOFTIB_NODE_CA : SOFTIB_NODE_SWITCH, 4);
        edits.push_back(nodes_[guid]);
      } else if (below(6) == 0 && !added.contains(guid)) {
        nodes_.erase(guid);
        unplug([&](At each) { return each.guid == guid; });
        edits.push_back(remove_node(guid));
      } else if (cabled(end)) {
        unplug([&](At each) { return each == end; });
        edits.push_back(disconnect(end));
      } else if (nodes_.contains(peer.guid) && !cabled(peer) && peer != end) {
        cables_.push_back(connect(end, peer, 1U << below(4), 1 + below(SOFTIB_SPEED_NDR)));
        edits.push_back(cables_.back());
      }
    }
    return edits;
  }

  [[nodiscard]] std::set<std::string> loaded_afresh() const {
    softib_builder* builder = nullptr;
    EXPECT_EQ(softib_builder_create(nullptr, &builder, nullptr), 0);
    std::map<std::uint64_t, std::uint32_t> numbers;
    for (const auto& [guid, added] : nodes_) {
      numbers.emplace(guid, numbers.size());
      softib_builder_add_nodes(builder, &added.node, 1, nullptr);
    }
    for (const softib_edit& each : cables_) {
      const softib_cable_record cable{
          {{numbers[each.node.guid], each.port}, {numbers[each.guid], each.peer_port}},
          each.width,
          each.speed};
      softib_builder_add_cables(builder, &cable, 1, nullptr);
    }
    softib_fabric* fabric = nullptr;
    EXPECT_EQ(softib_builder_finish(builder, &fabric, nullptr), 0);
    auto lines = written_out(fabric);
    softib_fabric_destroy(fabric);
    return lines;
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  static bool has_end(const softib_edit& cable, const auto& is_it) {
    return is_it(At{cable.node.guid, cable.port}) || is_it(At{cable.guid, cable.peer_port});
  }

  [[nodiscard]] bool cabled(At end) const {
    return std::ranges::any_of(cables_, [&](const softib_edit& cable) {
      return has_end(cable, [&](At each) { return each == end; });
    });
  }

  void unplug(const auto& is_it) {
    std::erase_if(cables_, [&](const softib_edit& cable) { return has_end(cable, is_it); });
  }

  std::mt19937 random_;
  std::map<std::uint64_t, softib_edit> nodes_;
  Edits cables_;
};

TEST_F(Rig, AnySequenceOfUpdatesLeavesWhatLoadingItsResultDoes) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Plan plan(seed);
    ASSERT_EQ(try_build(), 0);
    for (int round = 0; round < 40; ++round) {
      const auto before = written_out(fabric);
      Edits edits = plan.change();
      edits.emplace_back();
      ASSERT_EQ(try_update(fabric, edits, &error), -EINVAL);
      ASSERT_EQ(written_out(fabric), before);
      edits.pop_back();
      ASSERT_EQ(try_update(fabric, edits, &error), 0) << error.text;
      ASSERT_EQ(written_out(fabric), plan.loaded_afresh());
      sim::run();
    }
    destroy();
  }
}

}  // namespace
}  // namespace softib::test
