// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/generate.hpp"

#include <set>

#include "fixtures.hpp"

namespace softib::cli {
namespace {

using testing::HasSubstr;

// The most cables on a shortest path from the last host to any node.
unsigned reach(const Topology& topology) {
  std::vector<NodeIndex> front{static_cast<NodeIndex>(topology.nodes.size() - 1)};
  std::set<NodeIndex> seen{front[0]};
  unsigned hops = 0;
  for (; seen.size() < topology.nodes.size() && !front.empty(); ++hops) {
    for (const NodeIndex node : std::exchange(front, {})) {
      for (unsigned port = 1; port <= topology.nodes[node].port_count(); ++port) {
        const Cable* cable = topology.cable_at({node, port});
        if (cable != nullptr && seen.insert(cable->other_end({node, port}).node).second) {
          front.push_back(cable->other_end({node, port}).node);
        }
      }
    }
  }
  EXPECT_EQ(seen.size(), topology.nodes.size());
  return hops;
}

// Reading it back proves that no port has two cables and no GUID two owners.
template <typename Shape>
Topology read_back(const Shape& shape) {
  return parse(write_topology(generate(shape, {}), "lab"));
}

TEST(Generate, AFatTreeHasTheTextbookSize) {
  const Topology two = read_back(FatTreeShape{.radix = 8});
  EXPECT_EQ(two.counts(), (Counts{12, 32, 0, 64}));
  EXPECT_EQ(reach(two), 4U);
  const Topology three = read_back(FatTreeShape{.radix = 6, .levels = 3});
  EXPECT_EQ(three.counts(), (Counts{45, 54, 0, 162}));
  EXPECT_EQ(reach(three), 6U);
}

TEST(Generate, FewerHostsNeedFewerLeaves) {
  EXPECT_EQ(read_back(FatTreeShape{.radix = 8, .hosts = 9}).counts(), (Counts{7, 9, 0, 21}));
}

TEST(Generate, ATorusWrapsAroundExceptInADimensionOfTwo) {
  const Topology torus = read_back(TorusShape{{5, 4, 2}, 2});
  EXPECT_EQ(torus.counts(), (Counts{40, 80, 0, 80 + 40 + 40 + 20}));
  EXPECT_EQ(reach(torus), 2U + 2 + 2 + 1);
}

TEST(Generate, TheTorusConfigurationNamesTheNeighboursOfOneSwitch) {
  EXPECT_EQ(torus_2qos_conf({{4, 2}, 1}),
            "torus 4 2m 1\n"
            "xp_link 0x0600000200000100 0x0600000200000200\n"
            "xm_link 0x0600000200000100 0x0600000200000400\n"
            "yp_link 0x0600000200000100 0x0600000200000500\n"
            "portgroup_max_ports 16\n");
}

TEST(Generate, ADragonflyJoinsEveryPairOfGroups) {
  const Topology fly = read_back(DragonflyShape{9, 4, 2, 1});
  EXPECT_EQ(fly.counts(), (Counts{36, 72, 0, 72 + 9 * 6 + 36}));
  EXPECT_EQ(reach(fly), 5U);
}

TEST(Generate, AnImpossibleShapeIsRefusedBeforeItIsBuilt) {
  const auto refusal = [](auto shape) { return error_of([&] { generate(shape, {}); }); };
  EXPECT_THAT(refusal(FatTreeShape{.radix = 7}), HasSubstr("must be even"));
  EXPECT_THAT(refusal(FatTreeShape{.radix = 4, .hosts = 9}), HasSubstr("hold 8 hosts"));
  EXPECT_THAT(refusal(FatTreeShape{.radix = 254, .levels = 3}), HasSubstr("the limit is 49152"));
  EXPECT_THAT(refusal(TorusShape{{40000, 40000, 40000}, 1}), HasSubstr("number of switches"));
  EXPECT_THAT(refusal(DragonflyShape{300, 1, 1, 1}), HasSubstr("300 ports; the limit is 254"));
  EXPECT_THAT(refusal(DragonflyShape{100, 200, 1, 1}), HasSubstr("number of ports in the fabric"));
  EXPECT_THROW(parse_dimensions("4x"), UsageError);
}

}  // namespace
}  // namespace softib::cli
