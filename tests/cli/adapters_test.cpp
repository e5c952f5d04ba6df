// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A host's adapters: their names, their PCI options and faults, and the nodes inside them.
#include "topology/adapters.hpp"

#include "commands/load.hpp"
#include "fixtures.hpp"
#include "topology/select.hpp"

namespace softib::cli {
namespace {

Topology with_descriptions(std::initializer_list<const char*> descriptions) {
  Topology topology;
  for (const char* description : descriptions) {
    Node& node = topology.nodes.emplace_back();
    node.description = description;
    node.vendor_id = kMellanoxVendorId;
    node.device_id = 0x101b;
  }
  return topology;
}

TEST(Adapters, OfAHostAreNamedAsTheirDescriptionsSay) {
  Topology site = with_descriptions({"gpu1 mlx5_10", "gpu10 mlx5_0", "gpu1 mlx5_2", "gpu1 HCA-1",
                                     "gpu1 mlx5_2", "gpu1 no name", "old HCA-2"});
  site.nodes[6].device_id = 0x1003;
  EXPECT_EQ(
      cas_of_host(site, "gpu1"),
      (std::vector<Attachment>{{4, ""}, {5, ""}, {3, "mlx5_0"}, {2, "mlx5_2"}, {0, "mlx5_10"}}));
  EXPECT_EQ(cas_of_host(site, "old"), (std::vector<Attachment>{{6, "mlx4_1"}}));
  EXPECT_THAT([&] { cas_of_host(site, "gpu"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("did you mean \"gpu1\"")));
}

TEST(Adapters, AreSavedWithoutTheNodesInside) {
  const Topology lab = parse_topology(kLab, "f").topology;
  Topology live = lab;
  const NodeIndex alpha = find_node(live, "alpha");
  const auto vswitch = static_cast<NodeIndex>(live.nodes.size());
  for (const NodeType type : {NodeType::kSwitch, NodeType::kCa}) {
    Node& inner = live.nodes.emplace_back();
    inner.type = type;
    inner.ports.resize(4);
    inner.adapter = lab.nodes[alpha].guid;
  }
  const std::uint32_t index = live.port({alpha, 1}).cable.value();
  Cable& uplink = live.cables[index];
  uplink.ends.at(uplink.side_of({alpha, 1})) = {vswitch, 1};
  uplink.fault.loss_ppb = 5;
  live.port({vswitch, 1}).cable = index;
  live.connect({vswitch, 2}, {alpha, 1}, {});
  live.connect({vswitch, 3}, {vswitch + 1, 1}, {});

  const Topology outer = without_inner_nodes(live);
  EXPECT_EQ(write_topology(outer, "lab"), write_topology(lab, "lab"));
  EXPECT_EQ(outer.cable_at({alpha, 1})->fault.loss_ppb, 5U);
}

TEST(Adapters, KeepTheirOptionsAndFaultsInAScenario) {
  const std::string lines =
      "# softib scenario 1\n"
      "# softib options --width 4x --speed HDR --pci --pci-ids --vfs 4\n"
      "# softib attach 0x00000000000000c0 --name mlx5_0  # alpha HCA-1\n"
      "# softib pci 0x00000000000000c0 --width x4 --gen 3 --fall-off  # alpha HCA-1\n";
  LoadPlan plan = plan_load(parse_topology(lines + kLab, "f"), {});
  name_devices(plan.topology, plan.attached);
  EXPECT_THAT(write_scenario(plan.topology, plan.defaults, plan.default_rate),
              testing::HasSubstr(lines));

  for (const auto& [from, to, cause] : {std::tuple("--vfs 4", "--vfs 65", "f:2: --vfs takes"),
                                        std::tuple("x4", "x3", "f:4: --width takes"),
                                        std::tuple("--gen 3", "--gen 7", "f:4: --gen takes")}) {
    const std::string bad = replaced(lines, from, to) + kLab;
    EXPECT_THAT([&] { parse_topology(bad, "f"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace softib::cli
