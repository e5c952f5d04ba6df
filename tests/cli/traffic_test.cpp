// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Flows as users type them, patterns, and the options of a timed fabric.
#include "fixtures.hpp"
#include "traffic/flows.hpp"

namespace softib::cli {
namespace {

using testing::HasSubstr;

// Hosts on one switch, with LIDs from 1 on.
Topology active_hosts(const std::vector<std::string>& names) {
  Topology live;
  live.nodes.push_back({.type = NodeType::kSwitch, .guid = 1, .description = "hub", .device = ""});
  for (const std::string& name : names) {
    const auto index = static_cast<NodeIndex>(live.nodes.size());
    live.nodes.push_back({.guid = Guid{index} << 8U, .description = name, .device = ""});
    live.nodes[0].ports.emplace_back();
    Port& port = live.nodes.back().ports.emplace_back();
    port.lid = static_cast<std::uint16_t>(index);
    port.state = PortState::kActive;
    live.connect({0, index}, {index, 1}, {});
  }
  return live;
}

std::string flow_read(const Topology& live, const std::string& text) {
  const Flow flow = parse_flow(live, text);
  return fmt::format("{} {} {}", flow.from.node, flow.to.node, flow.sl ? int{*flow.sl} : -1);
}

TEST(Flows, NamesMayHaveColonsOfTheirOwn) {
  const Topology live = active_hosts({"a", "b", "rack:7", "7"});
  EXPECT_EQ(flow_read(live, "a:b"), "1 2 -1");
  EXPECT_EQ(flow_read(live, "b/1:a:15"), "2 1 15");
  EXPECT_EQ(flow_read(live, "lid:2:lid:1"), "2 1 -1");
  EXPECT_EQ(flow_read(live, "a:lid:2:3"), "1 2 3");
  EXPECT_EQ(flow_read(live, "rack:7:a"), "3 1 -1");
  EXPECT_EQ(flow_read(live, "a:rack:7:7"), "1 3 7");
  EXPECT_EQ(flow_read(live, "0000:0000:0000:0200:a"), "2 1 -1");
}

TEST(Flows, OneThatIsWrongOrAmbiguousIsRefusedWithTheCause) {
  Topology live = active_hosts({"a", "b", "b:2", "c"});
  live.nodes[4].ports[1].state = PortState::kInit;
  const auto refusal = [&](const char* text) { return error_of([&] { parse_flow(live, text); }); };
  for (const char* text : {"", "a", "a:", ":b", "a:b:", "lid:1"}) {
    EXPECT_THAT(refusal(text), HasSubstr("a flow is FROM:TO or FROM:TO:SL")) << text;
  }
  EXPECT_THAT(refusal("a:b:16"), HasSubstr("from 0 to 15, not \"16\""));
  EXPECT_THAT(refusal("a:x"), HasSubstr("\"x\""));
  EXPECT_THAT(refusal("a:lid:1"), HasSubstr("to itself"));
  EXPECT_THAT(refusal("a:hub"), HasSubstr("is no CA"));
  EXPECT_THAT(refusal("a:c"), HasSubstr("c/1 is not Active"));
  EXPECT_THAT(refusal("a:b:2"), HasSubstr(R"(from "a" to "b", or from "a" to "b:2")"));
}

TEST(Flows, PatternsJoinTheRightHosts) {
  const Topology live = active_hosts({"a", "b", "c"});
  const auto pairs = [&](const char* name, const char* hosts = "") {
    std::vector<Flow> flows;
    add_pattern(live, parse_pattern(name), traffic_hosts(live, hosts), 1, flows);
    std::string text;
    for (const Flow& flow : flows) {
      text += flow.from_name + flow.to_name +
              (flow.ahead_bytes != 0 ? "<" + flows.at(flow.follows).from_name : "") + " ";
    }
    return text;
  };
  EXPECT_EQ(pairs("incast"), "ba ca ");
  EXPECT_EQ(pairs("incast", "c,a"), "ac ");
  EXPECT_EQ(pairs("all-to-all"), "ab ac bc ba ca cb ");
  EXPECT_EQ(pairs("ring-all-reduce"), "ab<c bc<a ca<b ");
  EXPECT_THAT(pairs("permutation"), testing::AnyOf("ab bc ca ", "ac ba cb "));
  EXPECT_THAT(error_of([&] { pairs("incast", "a"); }), HasSubstr("needs two hosts"));
  EXPECT_THAT(error_of([&] { pairs("random"); }), HasSubstr("takes permutation, incast"));

  std::vector<Flow> flows;
  EXPECT_THAT(
      error_of([&] { add_pattern(live, Pattern::kAllToAll, std::vector<PortRef>(513), 1, flows); }),
      HasSubstr("262656 flows, and traffic has at most 262144"));
}

TEST(Timing, AScenarioKeepsItsOptionsAndNamesABadOne) {
  const HardwareDefaults given{.timing = {true, 10, 200, 1500, 90}};
  const std::string text = write_scenario(parse(kLab), given, {});
  EXPECT_THAT(text, HasSubstr(" --timed --slowdown 10 --credits 200 --cable-latency 1500ns "
                              "--switch-latency 90ns\n"));
  EXPECT_EQ(parse_topology(text, "lab.topo").scenario.value_or(Scenario{}).defaults, given);

  const auto refusal = [&](const char* from, const char* to) {
    return error_of([&] { parse(replaced(text, from, to)); });
  };
  EXPECT_THAT(refusal("--credits 200", "--credits 65"),
              testing::ContainsRegex("lab.topo:[0-9]+: --credits takes a number from 66 to 2048"));
  EXPECT_THAT(refusal("90ns", "2s"), HasSubstr("takes a time from 1ns to 1s"));
  EXPECT_THAT(refusal("--timed ", ""), HasSubstr("--slowdown needs --timed"));
}

}  // namespace
}  // namespace softib::cli
