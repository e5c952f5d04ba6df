// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fixtures.hpp"
#include "topology/generate.hpp"
#include "view/draw.hpp"
#include "view/json.hpp"
#include "view/table.hpp"
#include "view/tiers.hpp"

namespace softib::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

TEST(Draw, TiersGoFromHostsToCores) {
  const Topology tree = generate(FatTreeShape{.radix = 4, .levels = 3}, {});
  const auto rows = arrange_in_tiers(tree, std::vector<bool>(tree.nodes.size(), true));
  ASSERT_THAT(rows, ElementsAre(SizeIs(16), SizeIs(8), SizeIs(8), SizeIs(4)));
  EXPECT_EQ(tree.nodes[rows[0][9]].description, "host10");
  EXPECT_EQ(tree.nodes[rows[3][0]].description, "core1");
}

TEST(Draw, ManyHostsAreFoldedExceptTheAttachedAndTheTroubled) {
  Topology tree = generate(FatTreeShape{.radix = 12}, {});
  tree.nodes.back().device = "softib0";
  tree.cables[0].link_up = false;
  tree.cables[1].fault.loss_ppb = 10'000'000;
  const std::string dot = draw_dot(tree, HostStyle::kAuto);
  EXPECT_THAT(dot, HasSubstr(R"("leaf1\n+ 4 hosts")"));
  EXPECT_THAT(dot, HasSubstr(R"("host72\nsoftib0")"));
  EXPECT_THAT(dot, HasSubstr(R"(\nleaf1/1 to host1/1: down\n)"));
  EXPECT_THAT(dot, HasSubstr("<td>loss 1%</td>"));
  EXPECT_THAT(dot, Not(HasSubstr("host3")));
  EXPECT_THAT(draw_dot(tree, HostStyle::kShow), HasSubstr("host3"));
}

TEST(Views, ANameStaysText) {
  Topology lab = parse(kLab);
  lab.nodes[2].description = "\"];\\N&lt;\n\x1b\xe9";
  EXPECT_THAT(draw_dot(lab, HostStyle::kAuto), HasSubstr(R"(label="\"];\\N&amp;lt;  é")"));
  EXPECT_THAT(fabric_json(lab), HasSubstr(R"("description": "\"];\\N&lt;  é")"));
  EXPECT_THAT(fabric_table(lab), HasSubstr("\n\"];\\N&lt;  é  "));
  EXPECT_EQ(parse(write_topology(lab, "lab")).nodes[2].description, "\"];\\N&lt;  \xe9");
}

TEST(Views, APulledCableIsShownButNotSaved) {
  Topology lab = parse(kLab);
  lab.cables[1].pulled = true;
  lab.cables[1].link_up = false;
  EXPECT_THAT(fabric_table(lab), HasSubstr("leaf1/32  MF0;leaf2:SX6036/U1/7  pulled\n"));
  EXPECT_EQ(parse(write_topology(lab, "lab")).counts(), (Counts{2, 2, 0, 2}));
}

TEST(Views, CheckGivesCountsAsJson) {
  EXPECT_EQ(check_json(parse_topology(kLab, "f")),
            "{\n  \"switches\": 2,\n  \"cas\": 2,\n  \"routers\": 0,\n  \"cables\": 3,\n"
            "  \"hosts\": 2,\n  \"warnings\": []\n}\n");
}

}  // namespace
}  // namespace softib::cli
