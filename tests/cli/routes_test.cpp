// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What `softib routes` makes of tables that are written by hand.
#include "view/routes.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "error.hpp"
#include "topology/generate.hpp"
#include "topology/lookup.hpp"

namespace softib::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Every port is Active with 8 lanes, node n has LID 4n + 4, and each route takes the lowest port of
// a shortest way.
class Routed {
 public:
  explicit Routed(Topology topology, std::uint8_t lmc = 0) : live(std::move(topology)) {
    for (NodeIndex node = 0; node < live.nodes.size(); ++node) {
      for (Port& port : live.nodes[node].ports) {
        port.state = PortState::kActive;
        port.lid = static_cast<std::uint16_t>(4 * node + 4);
        port.lmc = lmc;
      }
    }
    reroute();
  }

  void pull(const std::string& port) {
    Cable& cable = live.cables[live.port(find_port(live, port)).cable.value()];
    cable.link_up = false;
    live.port(cable.ends[0]).state = live.port(cable.ends[1]).state = PortState::kDown;
  }

  void reroute() {
    tables.emplace(live);
    for (RoutePort& port : tables->ports) {
      port.lanes = 8;
      port.vl_maps = {0x0123'4567'0123'4567};
    }
    for (NodeIndex node = 0; node < live.nodes.size(); ++node) {
      tables->routes[node].assign(4 * live.nodes.size() + 4, 255);
      std::vector<std::pair<NodeIndex, unsigned>> queue{{node, 0}};
      for (std::size_t i = 0; i < queue.size(); ++i) {
        const auto [at, first] = queue[i];
        if (tables->routes[node][4 * at + 4] == 255) {
          std::fill_n(&tables->routes[node][4 * at + 4], 4, first);
          for (unsigned number = 1; number <= live.nodes[at].port_count(); ++number) {
            if (live.has_link({at, number})) {
              queue.emplace_back(live.cable_at({at, number})->other_end({at, number}).node,
                                 i == 0 ? number : first);
            }
          }
        }
      }
    }
  }

  std::uint8_t& entry(const std::string& node, const std::string& target) {
    return tables->routes[find_node(live, node)][4 * find_node(live, target) + 4];
  }

  PortIndex index(const std::string& port) { return tables->index_of(find_port(live, port)); }
  RoutePort& port(const std::string& name) { return tables->ports[index(name)]; }

  Analysis analyse() {
    Levels levels([&](PortRef from, std::uint16_t dlid) {
      ++asked;
      return std::optional(level(from, dlid));
    });
    return {*tables, levels, [](auto...) {}};
  }

  std::vector<std::string> gaps() {
    std::vector<std::string> lines;
    for (const Gap& gap : analyse().survey.gaps) {
      lines.push_back(fmt::format("{} ({} {}): {}", describe(*tables, gap), gap.pairs,
                                  cause_name(gap.cause), gap.example));
    }
    return lines;
  }

  Topology live;
  std::optional<Tables> tables;
  std::function<std::uint8_t(PortRef, std::uint16_t)> level = [](auto...) { return 0; };
  int asked = 0;
};

// 4 leaves with hosts on ports 1 and 2, and 2 spines on ports 3 and 4.
Routed small_tree(std::uint8_t lmc = 0) {
  return Routed(generate(FatTreeShape{.radix = 4}, {}), lmc);
}

// Switch sN has its host hN on port 1, the next switch on port 2 and the one before on port 3.
Routed ring_of(unsigned count) {
  Topology ring;
  for (unsigned i = 0; i < 2 * count; ++i) {
    ring.nodes.push_back({.type = i < count ? NodeType::kSwitch : NodeType::kCa,
                          .guid = i + 1,
                          .description = fmt::format("{}{}", i < count ? 's' : 'h', i % count),
                          .ports = std::vector<Port>(i < count ? 4 : 2),
                          .device = ""});
    ring.nodes.back().ports[1].guid = i + 1;
  }
  for (unsigned i = 0; i < count; ++i) {
    ring.connect({i, 1}, {count + i, 1}, {});
    ring.connect({i, 2}, {(i + 1) % count, 3}, {});
  }
  return Routed(ring);
}

TEST(Routes, CountsThePathsOfEachLidByHopsAndByCable) {
  Routed tree = small_tree(1);
  const Analysis found = tree.analyse();
  EXPECT_EQ(found.survey.pairs, 56U);
  EXPECT_EQ(found.survey.unreachable, 0U);
  EXPECT_THAT(found.survey.by_hops, ElementsAre(0, 2 * 8, 0, 2 * 48));
  EXPECT_EQ(found.survey.load[tree.index("host1/1")], 2U * 7);
  EXPECT_EQ(found.survey.load[tree.index("leaf1/1")], 2U * 7);
  EXPECT_EQ(found.survey.load[tree.index("leaf1/3")], 2U * 2 * 6);
  EXPECT_EQ(found.survey.load[tree.index("leaf1/4")], 0U);
  EXPECT_EQ(found.survey.longer, 0U);
  EXPECT_TRUE(found.loops.empty());
  EXPECT_EQ(tree.asked, 0);
}

TEST(Routes, SaysWhoIsCutOffByCables) {
  Routed tree = small_tree();
  tree.pull("leaf2/3");
  tree.pull("leaf2/4");
  tree.reroute();
  EXPECT_THAT(tree.gaps(),
              ElementsAre("the 2 hosts of leaf2 reach no others, and none reaches them (24 "
                          "no_cable): no links that are up join host3 to host1"));

  tree = small_tree();
  tree.pull("host1/1");
  tree.reroute();
  EXPECT_THAT(tree.gaps(), ElementsAre(testing::StartsWith(
                               "host1 reaches no others, and none reaches it (14 no_cable)")));
  tree.pull("host8/1");
  tree.reroute();
  EXPECT_THAT(tree.gaps(), ElementsAre(testing::StartsWith(
                               "host1 and host8 reach no others, and none reaches them (26 ")));
}

TEST(Routes, NamesEachWayInWhichAnEntryCanBeWrong) {
  const auto with_entry = [](const char* node, std::uint8_t port) {
    Routed tree = small_tree();
    tree.entry(node, "host8") = port;
    const std::vector<std::string> gaps = tree.gaps();
    return gaps.size() == 1 ? gaps[0].substr(0, gaps[0].find(" LID")) : "";
  };
  EXPECT_EQ(with_entry("leaf1", 255),
            "the 2 hosts of leaf1 can't reach host8 (2 no_route): leaf1 has no entry for");
  EXPECT_EQ(with_entry("leaf4", 0), "no other host reaches host8 (7 no_route):");
  EXPECT_EQ(with_entry("leaf4", 3), "no other host reaches host8 (7 loop): leaf4 would send");

  Routed tree = small_tree();
  tree.entry("leaf4", "host8") = 4;
  tree.entry("spine2", "host8") = 1;
  EXPECT_THAT(tree.gaps(),
              ElementsAre(testing::AllOf(HasSubstr("no other host reaches host8 (7 loop)"),
                                         HasSubstr("round and round"))));
}

TEST(Routes, FindsAPathThatIsLongerThanNeedBe) {
  Routed ring = ring_of(5);
  ring.entry("s0", "h2") = ring.entry("s4", "h2") = 3;
  const Survey survey = ring.analyse().survey;
  EXPECT_EQ(survey.longer, 1U);
  EXPECT_EQ(survey.max_hops(), 4U);
  ASSERT_EQ(survey.detours.size(), 1U);
  EXPECT_EQ(survey.detours[0].from, ring.index("h0/1"));
  EXPECT_EQ(survey.detours[0].shortest, 3U);
}

TEST(Routes, ALaneIsDeadOnlyForThePairsThatTheSaPutsOnIt) {
  Routed tree = small_tree();
  tree.port("leaf1/3").vl_maps = {0xf123'4567'0123'4567};
  tree.level = [&](PortRef from, auto) {
    return from.node == find_node(tree.live, "host1") ? 1 : 0;
  };
  EXPECT_THAT(tree.gaps(),
              ElementsAre(testing::AllOf(
                  testing::StartsWith("host2 can't reach the 2 hosts of leaf2, "),
                  HasSubstr("(6 dead_lane): SL 0 has no operational lane at leaf1/3"))));
}

TEST(Routes, PartitionsKeepApartBothAtTheEndsAndOnTheWay) {
  Routed tree = small_tree();
  tree.port("host1/1").p_keys = tree.port("host2/1").p_keys = {0x7fff};
  EXPECT_THAT(tree.gaps(), ElementsAre(testing::StartsWith(
                               "the 2 hosts of leaf1 can't reach each other (2 partition)")));

  tree = small_tree();
  tree.port("spine1/4").enforcement = PortInfo::kEnforceOutbound;
  tree.port("spine1/4").p_keys = {0x8001};
  tree.port("host1/1").p_keys = tree.port("host8/1").p_keys = {0xffff, 0x8001};
  EXPECT_EQ(tree.analyse().survey.unreachable, 6U * 2 - 1);
  EXPECT_THAT(tree.gaps().front(), HasSubstr("spine1/4 does not let P_Key 0xffff pass"));
}

TEST(Routes, TracingLikeSourcesTogetherGivesWhatEachPairAloneDoes) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Routed tree(generate(FatTreeShape{.radix = 4, .levels = 3}, {}), 1);
    Tables& tables = *tree.tables;
    for (int i = 0; i < 60; ++i) {
      auto& routes = tables.routes[random() % tables.routes.size()];
      routes[random() % routes.size()] = random() % 6;
    }
    tables.ports[tables.hosts[random() % 16].port].p_keys = {0x8002};

    Levels levels({}, 0);
    Tracer tracer(tables, levels);
    std::uint64_t unreachable = 0;
    std::vector<std::uint64_t> load(tables.ports.size());
    for (const HostPort& from : tables.hosts) {
      for (const HostPort& to : tables.hosts) {
        bool lost = false;
        for (const int lid : {to.first_lid + 0, to.first_lid + 1}) {
          const Path& path = tracer.trace(from.port, to.port, lid);
          lost = lost || !path.arrives();
          for (const Path::Hop& hop : path.hops) {
            load[hop.out] += path.arrives() ? 1 : 0;
          }
        }
        unreachable += lost && &from != &to ? 1 : 0;
      }
    }
    const Survey survey = tree.analyse().survey;
    EXPECT_EQ(survey.unreachable, unreachable) << seed;
    EXPECT_EQ(survey.load, load) << seed;
    for (const Gap& gap : survey.gaps) {
      unreachable -= gap.pairs;
    }
    EXPECT_EQ(unreachable, 0U);
  }
}

TEST(CreditLoops, ARingHasOneUntilThePathsAcrossADatelineGetAnotherLane) {
  Routed ring = ring_of(5);
  const std::vector<CreditLoop> loops = ring.analyse().loops;
  ASSERT_EQ(loops.size(), 1U);
  EXPECT_TRUE(loops[0].both_ways);
  ASSERT_EQ(loops[0].hops.size(), 5U);
  for (std::size_t i = 0; i < 5; ++i) {
    const std::vector<RoutePort>& ports = ring.tables->ports;
    EXPECT_EQ(ports[ports[loops[0].hops[i].out].peer].node,
              ports[loops[0].hops[(i + 1) % 5].out].node);
  }

  ring.level = [](PortRef from, std::uint16_t dlid) {
    return std::abs(int(from.node) - (dlid / 4 - 1)) > 2 ? 1 : 0;
  };
  EXPECT_TRUE(ring.analyse().loops.empty());
  for (RoutePort& port : ring.tables->ports) {
    port.vl_maps = {0};
  }
  EXPECT_EQ(ring.analyse().loops.size(), 1U);
}

TEST(CreditLoops, OneIsFoundThoughOnlyTheLastHostOfEachSwitchIsOnItsLane) {
  Routed ring(generate(TorusShape{{5}, 6}, {}));
  const auto place = [&](NodeIndex host) {
    return ring.live.cable_at({host, 1})->other_end({host, 1});
  };
  const unsigned last = place(ring.tables->ref_of(ring.tables->hosts.back().port).node).port;
  ring.level = [&](PortRef from, std::uint16_t dlid) {
    const bool wraps = std::abs(int(place(from.node).node) - int(place(dlid / 4 - 1).node)) > 2;
    return wraps && place(from.node).port != last ? 1 : 0;
  };
  EXPECT_EQ(ring.analyse().loops.size(), 1U);
  EXPECT_GT(ring.asked, 5 * 6 * 2 * 6);

  ring.level = [](auto...) { return 0; };
  ring.asked = 0;
  EXPECT_EQ(ring.analyse().loops.size(), 1U);
  EXPECT_LE(ring.asked, 2 * 5 * 4);
}

TEST(CreditLoops, AMulticastTreeCanCloseOneThatUnicastLeavesOpen) {
  // Unicast turns at every switch but s0, and the group only there.
  Routed ring = ring_of(5);
  ring.entry("s4", "h1") = ring.entry("s3", "h1") = 3;
  ring.entry("s1", "h4") = ring.entry("s2", "h4") = 2;
  EXPECT_TRUE(ring.analyse().loops.empty());
  for (const char* member : {"s0/2", "s0/3", "s1/1", "s1/3", "s4/1", "s4/2"}) {
    ring.tables->groups[0xc000].push_back(ring.index(member));
  }
  EXPECT_EQ(ring.analyse().loops.size(), 1U);
  ring.level = [](PortRef, std::uint16_t dlid) { return dlid == 0xc000 ? 1 : 0; };
  EXPECT_TRUE(ring.analyse().loops.empty());
}

TEST(Bisection, IsWhatTheSharedCablesAndTheirRatesLeave) {
  FatTreeShape shape{.radix = 4, .hosts = 4};
  Routed tree(generate(shape, {}));
  // One of the three pairings stays within the two leaves. In the others two flows share a cable.
  EXPECT_NEAR(tree.analyse().bisection, (1 + 2 * 0.5) / 3, 0.01);
  for (const auto& [speed, share] : {std::pair(Speed::kNdr, 1.0), std::pair(Speed::kEdr, 0.25)}) {
    for (Cable& cable : tree.live.cables) {
      if (tree.live.nodes[cable.ends[0].node].is_switch() &&
          tree.live.nodes[cable.ends[1].node].is_switch()) {
        cable.rate.speed = speed;
      }
    }
    tree.reroute();
    EXPECT_NEAR(tree.analyse().bisection, (1 + 2 * share) / 3, 0.01);
  }
}

TEST(Against, ReadsItsOwnJsonAndSaysWhatChangedEachWay) {
  const std::string path = testing::TempDir() + "routes-" + std::to_string(getpid());
  Routed tree = small_tree();
  std::ofstream(path) << "\xef\xbb\xbf" << routes_json(*tree.tables, tree.analyse(), {}) << "\r\n";
  const Score before = read_score(path);
  const Comparison same(before, tree.analyse().score(*tree.tables));
  EXPECT_TRUE(same.better.empty() && same.worse.empty() && same.shifts.empty());

  for (const char* leaf : {"leaf1", "leaf2", "leaf3", "leaf4"}) {
    for (const char* host : {"host2", "host4", "host6", "host8"}) {
      tree.entry(leaf, host) += tree.entry(leaf, host) == 3 ? 1 : 0;
    }
  }
  tree.entry("leaf1", "host3") = 255;
  const Score now = tree.analyse().score(*tree.tables);
  EXPECT_THAT(
      comparison_text(Comparison(before, now), now, 1),
      testing::AllOf(
          HasSubstr("Got better:\n  most paths on a cable between switches: from 12 to 6\n"),
          HasSubstr("Got worse:\n  unreachable pairs: from 0 to 2\n")));

  Score grown = before;
  grown.pairs = 90;
  std::ranges::for_each(grown.loads, [](auto& each) { each.second.paths += 4; });
  EXPECT_TRUE(Comparison(before, grown).worse.empty());

  for (const auto& [text, cause] : {std::pair("{\"version\": 2}", "is of version 2"),
                                    std::pair("{\"version\": 1}", "'pairs' not found"),
                                    std::pair("{\n56 pairs", "at line 2")}) {
    std::ofstream(path) << text;
    EXPECT_THAT([&] { read_score(path); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
  }
  std::remove(path.c_str());
}

}  // namespace
}  // namespace softib::cli
