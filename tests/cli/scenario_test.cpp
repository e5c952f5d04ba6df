// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Scenarios, and the options of a fault.
#include "commands/load.hpp"
#include "fixtures.hpp"
#include "text.hpp"
#include "topology/input.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

const std::string kOutage =
    "# softib scenario 1\n"
    "# softib options --mtu 2048 --vls 4 --width 4x --speed EDR\n"
    "# softib attach 0x00000000000000d0 --name mlx5_0  # beta HCA-1\n"
    "# softib pull 0x00000000000000a0/32  # leaf1/32\n"
    "# softib drain 0x00000000000000b0  # MF0;leaf2:SX6036/U1\n"
    "# softib fault 0x00000000000000a0/1 --flap 1234567891ns --down-for 5ms --width 1x --loss "
    "12.3456789% --corrupt 1e-07% --delay 1500us --seed 18446744073709551615  # leaf1/1\n"
    "# softib counter 0x00000000000000a0/5 PortXmitWait+=7/s  # leaf1/5\n";

std::string saved_again(const std::string& text) {
  TopologyFile file = parse_topology(text, "f");
  const Scenario scenario = file.scenario.value();
  name_devices(file.topology, scenario.attached.value());
  return write_scenario(file.topology, scenario.defaults, scenario.rate.over(Rate{}));
}

TEST(Scenario, IsReadAndWrittenWithoutLoss) {
  const std::string lab = kLab;
  EXPECT_EQ(saved_again(kOutage + lab), "#\n# Topology file: saved by softib\n#\n" + kOutage +
                                            lab.substr(lab.find("\nvendid")));
  EXPECT_THAT(check_json(parse_topology(kOutage + lab, "f")), HasSubstr("\"pulled\": 2"));
}

TEST(Scenario, MayBeTypedWithNames) {
  const std::string by_hand = typed(
      "  #SoftIB  Scenario 1 \r|# softib options --mtu=2048|# softib options --vls 4 --speed edr|"
      "# softib attach 'beta HCA-1' --name mlx5_0|# softib pull leaf2/7|# softib drain leaf2/2|"
      "# softib drain lid:2/7|# softib counter leaf1/5 portxmitwait+=7/s|"
      "# softib fault alpha --seed 0xffffffffffffffff --flap 1.234567891s --down-for 5ms "
      "--width 1 --loss 0.123456789 --corrupt 1e-9 --delay 1.5ms");
  EXPECT_EQ(saved_again(kLab + by_hand), saved_again(kOutage + kLab));
}

TEST(Scenario, ShowTellsADrainFromAPull) {
  Topology lab = parse(kOutage + kLab);
  lab.cables[0].trained = Rate{1, Speed::kEdr};
  EXPECT_THAT(fabric_table(lab),
              AllOf(HasSubstr("  pulled, and by the drain of MF0;leaf2:SX6036/U1\n"),
                    HasSubstr("  pulled by the drain of MF0;leaf2:SX6036/U1\n"),
                    HasSubstr("degraded from 4xEDR to 1xEDR, flaps about every 1.235s for 5ms, at "
                              "most 1x, loss")));
}

TEST(Scenario, TheCommandLineWins) {
  LoadOptions options;
  const std::string text = typed(
      "# softib scenario 1|# softib options --mtu 1024 --vls 2 --width 1x --speed QDR|"
      "# softib attach b --name ib7|Hca 1 'a'|[1] 'b'||Hca 1 'b'");
  EXPECT_THAT(cables_of(text), ElementsAre("a/1 b/1 1xQDR"));
  EXPECT_THAT(plan_load(parse_topology(text, "f"), options).attached,
              ElementsAre(Attachment{1, "ib7"}));
  options.defaults.mtu_bytes = 512;
  options.rate.speed = "NDR";
  options.attach = "a";
  const LoadPlan plan = plan_load(parse_topology(text, "f"), options);
  EXPECT_EQ(plan.defaults, (HardwareDefaults{.mtu_bytes = 512, .data_vls = 2}));
  EXPECT_THAT(cables_of(plan.topology), ElementsAre("a/1 b/1 1xNDR"));
  EXPECT_THAT(plan.attached, ElementsAre(Attachment{0, ""}));
}

TEST(Scenario, NoDeviceStaysNone) {
  const std::string text = write_scenario(parse(kLab), {}, {});
  EXPECT_THAT(plan_load(parse_topology(text, "f"), {}).attached, IsEmpty());
}

TEST(Scenario, WithoutAVersionItsLinesAreComments) {
  const TopologyFile file = parse_topology(
      typed("# softib generate fat-tree|# softib scenario for the lab|# softib pull leaf1/1") +
          kLab,
      "f");
  EXPECT_FALSE(file.scenario);
  EXPECT_TRUE(file.topology.cables[0].plugged());
  EXPECT_THAT(file.warnings, ElementsAre(StartsWith("f:3: this is only a comment")));
}

TEST(Scenario, ABadLineIsRefusedWithItsPlace) {
  for (const auto& [line, cause] : Lines{
           {"scenario 2", "version 1, not \"2\"; it takes a newer softib"},
           {"scenario one", "version 1, not \"one\""},
           {"", "expected a word such as fault"},
           {"fualt leaf1/1", "did you mean \"fault\""},
           {"pull leaf9/1", "no node is called \"leaf9\""},
           {"pull leaf1/2", "leaf1/2 has no cable"},
           {"pull leaf1/37", "port 37 does not exist"},
           {"pull leaf1/1 now", "expected the end of the line"},
           {"drain 'leaf1", "a quote is not closed"},
           {"fault leaf1/1", "a fault needs"},
           {"fault leaf1/1 --los 1%", "did you mean \"--loss\""},
           {"fault leaf1/1 --loss", "expected the value of --loss"},
           {"fault leaf1/1 --loss 1% --loss 2%", "given twice"},
           {"fault leaf1/1 --loss 5", "no probability"},
           {"fault leaf1/1 --delay 11s", "a delay is at most 10s"},
           {"fault leaf1/1 --flap 1ms", "at least 1ms"},
           {"fault leaf1/1 --flap 25h", "at most 86400s"},
           {"fault leaf1/1 --flap 1s --down-for 1s", "less than the period"},
           {"fault leaf1/1 --loss 1% --down-for 1s", "--down-for needs --flap"},
           {"counter leaf1/1 PortXmitWait=1", "is not NAME+=N/s"},
           {"counter leaf1/1 PortXmitWiat+=1/s", "did you mean \"PortXmitWait\""},
           {"counter leaf1/1 out_of_buffer+=1/s", "only a CA has"},
           {"options --mtu 1000", "--mtu takes a power of two from 256 to 4096"},
           {"options --vls 3", "from 1 up, or 15"},
           {"options --speed XDR", "no link speed"},
           {"attach leaf1", "only a whole CA"},
           {"attach beta --name %s", "no name for a device"},
           {"attach beta --name ib0", "two devices are named ib0"},
           {"attach alpha", "attached twice"},
       }) {
    EXPECT_THAT(refusal(fmt::format("# softib scenario 1\n# softib attach alpha --name ib0\n"
                                    "# softib {}\n{}",
                                    line, kLab)),
                AllOf(StartsWith("lab.topo:3: "), HasSubstr(cause)));
  }
}

TEST(Scenario, ItsLinesAreShortEnoughForIbsim) {
  Topology lab = parse(kOutage + kLab);
  lab.nodes[0].description = std::string(64, '\xe9');
  const std::string text = write_scenario(lab, {}, {});
  for (const std::string_view line : split(text, '\n')) {
    EXPECT_LT(line.size(), 254U);
  }
  EXPECT_EQ(parse(text).cables[0].fault, lab.cables[0].fault);
}

TEST(Scenario, AFileOfTheLastReleaseIsNoneAndIsSavedAsItWas) {
  const std::string path = SOFTIB_SAMPLES "/released.topo";
  const TopologyFile file = read_topology(path);
  EXPECT_FALSE(file.scenario);
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_EQ(write_topology(file.topology, "saved by softib"), read_input(path));
}

TEST(Fault, OnlyASeedThatIsGivenVariesAFlap) {
  FaultWords words;
  words.flap = "2s";
  EXPECT_EQ(words.parse().describe(), "flaps every 2s for 1s");
  EXPECT_EQ(words.parse().options(), "--flap 2s --down-for 1s");
  words.seed = "1";
  EXPECT_EQ(words.parse().options(), "--flap 2s --down-for 1s --seed 1");
}

}  // namespace
}  // namespace softib::cli
