// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The difference between a fabric and a file, and its words.
#include <set>

#include "fixtures.hpp"
#include "topology/generate.hpp"
#include "update/changes.hpp"
#include "update/edits.hpp"

namespace softib::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Matching matched(const Topology& live, const std::string& text, PartialRate given = {}) {
  return match(live, parse_topology(text, "f"), given, {});
}

std::string words(const Topology& live, const std::string& text, PartialRate given = {}) {
  return changes_text(changes_for(live, matched(live, text, given)), false);
}

std::vector<Edit::Op> ops(const Topology& live, const std::string& text) {
  const Matching matching = matched(live, text);
  std::vector<Edit::Op> all;
  for (const Edit& edit : edits_for(live, matching)) {
    all.push_back(edit.op);
  }
  return all;
}

// The lab, with names for GUIDs and nothing else said.
const std::string kLabByName = typed(
    "Switch 36 'leaf1'|[1] 'alpha HCA-1'|[32] 'MF0;leaf2:SX6036/U1'[7]||"
    "Switch 8 'MF0;leaf2:SX6036/U1'|[2] 'beta HCA-1'[2]||Hca 1 'alpha HCA-1'||Hca 2 'beta HCA-1'");

TEST(Update, WhatAFileLeavesUnsaidChangesNothing) {
  Topology live = parse(kLab);
  live.nodes[3].ports[1].guid = 0x777;
  live.nodes[0].ports[0].lid = 99;
  EXPECT_EQ(words(live, kLab), "There is nothing to change\n");
  EXPECT_THAT(ops(live, kLab), IsEmpty());
  EXPECT_THAT(ops(live, kLabByName), IsEmpty());
  EXPECT_THAT(ops(live, typed("Switch 36 'leaf1'|[1] 'alpha HCA-1'|[32] 'MF0;leaf2:SX6036/U1'[2]||"
                              "Hca 2 'beta HCA-1'")),
              ElementsAre(Edit::Op::kDisconnect, Edit::Op::kDisconnect, Edit::Op::kConnect));
}

TEST(Update, APortListFindsItsCasByTheirPorts) {
  EXPECT_THAT(ops(parse(kLab),
                  "SW 1 1 0xa0 4x EDR - CA 4 1 0xc1 ( 'leaf1' - 'alpha HCA-1' )\n"
                  "SW 1 32 0xa0 12x FDR10 - SW 2 7 0xb0 ( 'leaf1' - 'MF0;leaf2:SX6036/U1' )\n"
                  "SW 2 2 0xb0 2x NDR - CA 8 2 0xd2 ( 'MF0;leaf2:SX6036/U1' - 'beta HCA-1' )\n"),
              IsEmpty());
}

TEST(Update, ADescriptionAsIbnetdiscoverPrintsItIsTheSame) {
  Topology live = parse(kLab);
  live.nodes[0].description = "le\tf\xc3\xa9x";
  EXPECT_THAT(ops(live, replaced(kLab, "leaf1", "le f  x")), IsEmpty());
  live.nodes[0].description = std::string(64, 'n');
  EXPECT_THAT(ops(live, replaced(kLab, "leaf1", std::string(63, 'n'))), IsEmpty());
  EXPECT_THAT(ops(live, kLab), ElementsAre(Edit::Op::kChangeNode));
}

TEST(Update, ADegradedCableIsTheSameAtEitherRate) {
  Topology live = parse(kLab);
  live.cables[0].trained = Rate{1, Speed::kEdr};
  const std::string degraded = replaced(kLab, "4xEDR", "1xEDR");
  EXPECT_THAT(ops(live, kLab), IsEmpty());
  EXPECT_THAT(ops(live, degraded), IsEmpty());
  EXPECT_EQ(words(live, "# softib scenario 1\n" + degraded),
            "Change the cable between leaf1/1 and alpha HCA-1/1 from 4xEDR to 1xEDR\n"
            "Updated: 1 cable changed\n");
}

TEST(Update, ARateOptionHoldsWhereTheFileHasNone) {
  const Topology live = parse(kLab);
  const PartialRate edr{std::nullopt, Speed::kEdr};
  EXPECT_EQ(words(live, kLab, edr), "There is nothing to change\n");
  EXPECT_THAT(cables_of(matched(live, kLabByName, edr).after),
              ElementsAre(EndsWith(" 2xEDR"), EndsWith(" 12xEDR"), EndsWith(" 4xEDR")));
}

TEST(Update, AMovedCableReadsAsMoved) {
  const Topology live = parse(kLab);
  const std::string file = replaced(kLabByName, "U1\"[7]", "U1\"[8]");
  EXPECT_EQ(words(live, file),
            "Move the cable of leaf1/32 from MF0;leaf2:SX6036/U1/7 to MF0;leaf2:SX6036/U1/8\n"
            "Updated: 1 cable moved\n");
  EXPECT_THAT(ops(live, file), ElementsAre(Edit::Op::kDisconnect, Edit::Op::kConnect));
}

TEST(Update, ASwitchWithAnotherGuidReadsAsReplaced) {
  const Topology live = parse(kLab);
  const std::string file = replaced(kLab, "a0", "e0");
  EXPECT_EQ(words(live, file),
            "Replace switch \"leaf1\" (0x00000000000000a0) by switch \"leaf1\" "
            "(0x00000000000000e0), which takes over 2 cables\nUpdated: 1 node replaced\n");
  EXPECT_THAT(words(live, replaced(file, "leaf1", "spare")),
              AllOf(HasSubstr("by switch \"spare\""), EndsWith(": 1 node replaced\n")));
  EXPECT_THAT(ops(live, file),
              ElementsAre(Edit::Op::kRemoveNode, Edit::Op::kAddNode, Edit::Op::kAddressPort,
                          Edit::Op::kConnect, Edit::Op::kConnect));
}

TEST(Update, AnotherShapeReplacesTheNodeAndTakesItsDevice) {
  Topology live = parse(kLab);
  live.nodes[2].device = "mlx5_0";
  EXPECT_THAT(words(live, replaced(kLabByName, "Hca 1", "Hca 2")),
              AllOf(HasSubstr("(0x00000000000000c0), of 2 ports instead of 1, which takes over 1 "
                              "cable; its device mlx5_0 goes with it\n"),
                    EndsWith("1 node replaced, 1 device removed\n")));
  EXPECT_THAT(words(live, replaced(kLab, "enhanced", "base")), HasSubstr("with a base port 0"));
  EXPECT_THAT(words(live, replaced(kLabByName, "Hca 1", "Rt 1")), HasSubstr("by router"));
}

TEST(Update, ANewNodeGetsUnusedGuidsAndOnlyFreeLids) {
  const Topology live = parse(typed("Switch 8 's'|[1] 'a' # lid 4||Hca 1 'a'"));
  const Topology after =
      matched(live, typed("Hca 1 'new'|[1] 's'[2] # lid 4 lmc 0||Hca 1 'other'|[1] 's'[3] # lid 5 "
                          "lmc 0||Switch 8 's'|[1] 'a' # lid 5||Hca 1 'a'"))
          .after;
  EXPECT_EQ(after.nodes[2].guid, live.nodes[0].guid);
  EXPECT_EQ(after.nodes[3].ports[1].guid, live.nodes[1].ports[1].guid);
  std::set<Guid> guids;
  for (const Node& node : after.nodes) {
    guids.insert({node.guid, node.ports.back().guid});
  }
  EXPECT_EQ(guids.size(), 8U);  // with the switch's 0
  EXPECT_EQ(after.nodes[0].ports[1].lid, 0);
  EXPECT_EQ(after.nodes[1].ports[1].lid, 5);
  EXPECT_EQ(after.nodes[3].ports[1].lid, 4);
}

TEST(Update, AnAmbiguousNameIsRefusedWithItsLine) {
  Topology live = parse(kLab);
  EXPECT_EQ(error_of([&] { matched(live, typed("Hca 1 'x' # leaf1||Hca 1 'y' # leaf1")); }),
            "f:3: this node and that of f:1 are both \"leaf1\" of the fabric, GUID "
            "0x00000000000000a0");
  live.nodes[3].description = "alpha HCA-1";
  EXPECT_THAT(error_of([&] { matched(live, kLabByName); }),
              HasSubstr("f:8: 2 nodes of the fabric are called \"alpha HCA-1\"; give"));
}

TEST(Update, ARemoteCableStaysAndKeepsItsPort) {
  Topology live = parse(kLab);
  live.nodes[1].ports[8].remote = 0;
  live.remotes.emplace_back();
  EXPECT_THAT(ops(live, kLab), IsEmpty());
  EXPECT_THAT(error_of([&] { matched(live, replaced(kLabByName, "U1\"[7]", "U1\"[8]")); }),
              HasSubstr("f:3: MF0;leaf2:SX6036/U1/8 has a cable to another machine"));
}

TEST(Update, AHugeDifferenceIsShortButNamesEachLostDevice) {
  Topology live = generate(FatTreeShape{.radix = 32}, {});
  live.nodes.back().device = "softib7";
  const std::string text = words(live, kLab);
  EXPECT_LT(std::ranges::count(text, '\n'), 60);
  EXPECT_THAT(text, AllOf(HasSubstr("its device softib7 goes with it"),
                          HasSubstr("  and 517 more nodes removed, which --json lists\n"),
                          Not(HasSubstr("Disconnect"))));
}

}  // namespace
}  // namespace softib::cli
