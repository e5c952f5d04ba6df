// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fixtures.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

using testing::HasSubstr;

TEST(Views, ANameStaysText) {
  Topology lab = parse(kLab);
  lab.nodes[2].description = "\"];\\N&lt;\n\x1b\xe9";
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
