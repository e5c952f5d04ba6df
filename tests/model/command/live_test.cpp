// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that change, search and watch a live fabric.
#include <fmt/format.h>
#include <uapi/rdma/softib_netlink.h>

#include "command/loopback.hpp"
#include "commands/address.hpp"
#include "commands/link.hpp"
#include "control/events.hpp"
#include "topology/generate.hpp"
#include "topology/select.hpp"
#include "topology/writer.hpp"
#include "view/events.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

static_assert(kMaxDelayNs == SOFTIB_MAX_DELAY_NS && kMinFlapNs == SOFTIB_MIN_FLAP_NS &&
              kMaxFlapNs == SOFTIB_MAX_FLAP_NS);

std::string tree(unsigned radix, unsigned hosts = 0) {
  return write_topology(generate(FatTreeShape{.radix = radix, .hosts = hosts}, {}), "tree");
}

// Two leaves with two hosts each, and on ports 3 and 4 a spine each.
class Live : public testing::Test, public Loopback {
 public:
  Live() { load(tree(4, 4)); }

  std::string troubles() {
    const std::string table = fabric_table(fabric.snapshot());
    return table.substr(std::min(table.find("CABLE"), table.size()));
  }
};

TEST_F(Live, ConnectJoinsPatternsInPairsOrNone) {
  disconnect(fabric, {"leaf1/1-2,host1,host2"});
  EXPECT_EQ(fabric.snapshot().counts().cables, 6U);
  const auto refusal = [&](const char* from, const char* to) {
    return failure_of([&] { cli::connect(fabric, {from, to, {}}); });
  };
  EXPECT_THAT(refusal("host[1-2]", "spine1/3"), HasSubstr("they are joined in pairs"));
  EXPECT_THAT(refusal("host[1-2]", "spine1/3,1"), HasSubstr("has a cable"));
  EXPECT_THAT(refusal("host1", "spine1"), HasSubstr("2 free ports; name one, as in \"spine1/3\""));
  EXPECT_THAT(refusal("host3", "spine1/3"), HasSubstr("\"host3\" has no free port"));
  EXPECT_EQ(fabric.snapshot().counts().cables, 6U);

  cli::connect(fabric, {"host[1-2]", "spine1/4,3", {std::nullopt, "QDR"}});
  const Topology live = fabric.snapshot();
  EXPECT_THAT(node_table(live, find_node(live, "host1")), HasSubstr("4xQDR  spine1/4"));
}

TEST_F(Live, LinkUpUndoesOnlyTheNodesDrainAndNamesTheRest) {
  EXPECT_THAT(set_links(fabric, "spine1", true),
              ElementsAre("nothing to plug: \"spine1\" is not drained"));
  set_links(fabric, "spine1/1", false);
  set_links(fabric, "spine*,leaf2", false);
  EXPECT_THAT(
      set_links(fabric, "spine1", true),
      ElementsAre(
          "spine1/1 stays pulled, as it was pulled by itself; `softib link spine1/1 up` plugs it",
          "spine1/2 stays pulled, as \"leaf2\" is drained; `softib link leaf2 up` plugs it"));
  EXPECT_THAT(set_links(fabric, "spine2,leaf2", true), IsEmpty());
  EXPECT_THAT(troubles(), HasSubstr("TROUBLE\nleaf1/3  spine1/1  pulled\n\n"));
  EXPECT_THAT(set_links(fabric, "leaf1/3", true), IsEmpty());
  EXPECT_THAT(set_links(fabric, "leaf1/3", true), ElementsAre(EndsWith("is not pulled")));
  EXPECT_EQ(troubles(), "");
}

TEST_F(Live, AScenarioComesBackByLoadAndByUpdate) {
  const std::string sound = scenario();
  load(
      "# softib scenario 1\n# softib options --mtu 4096\n# softib attach host1\n"
      "# softib attach host2\n# softib attach host4 --name ib4\n# softib drain spine1\n"
      "# softib pull leaf1/3\n# softib fault host3 --flap 1s --seed 5 --speed SDR\n"
      "# softib counter host4 out_of_buffer+=3/s PortXmitWait+=9/s\n" +
      tree(4, 4));
  const std::string broken = scenario();
  for (const char* line : {"--name ib4  #", "# softib drain", "# softib pull",
                           "--speed SDR --seed 5", "out_of_buffer+=3/s", "PortXmitWait+=9/s"}) {
    EXPECT_THAT(broken, HasSubstr(line));
  }
  EXPECT_THAT(update(tree(4, 4)), IsEmpty());

  update(sound);
  EXPECT_EQ(troubles(), "");
  EXPECT_THAT(scenario(), Not(HasSubstr("# softib counter")));
  EXPECT_NE(host.device("ib4"), nullptr);

  load(sound);
  update(broken);
  EXPECT_EQ(scenario(), broken);
}

TEST_F(Live, AnUpdateChecksItsOptionsBeforeItChangesAnything) {
  const std::string before = scenario();
  LoadOptions options;
  options.defaults.mtu_bytes = 2048;
  EXPECT_THAT(failure_of([&] { update(tree(4), options); }),
              StartsWith("--mtu 2048 can't be set while the fabric runs; it has 4096"));
  options.defaults.mtu_bytes = 4096;
  options.attach = "host7=softib0";
  EXPECT_THAT(failure_of([&] { update(tree(4), options); }), HasSubstr("another CA's name"));
  EXPECT_EQ(scenario(), before);

  options.attach = "host1,host7,host8=softib2";
  update(tree(4), options);
  const Topology live = fabric.snapshot();
  EXPECT_EQ(live.nodes[find_node(live, "softib3")].description, "host7");
}

TEST_F(Live, ALargeUpdateIsWorkedOutAgainIfAnotherComesBetween) {
  Fabric other([this] { return fabric.connect(); });
  unsigned messages = 0;
  before_request = [&](std::uint8_t command) {
    if (command == SOFTIB_NL_CMD_UPDATE && ++messages == 2) {
      disconnect(other, {"host1"});
    }
  };
  update(tree(32));
  EXPECT_GT(messages, 6U);
  EXPECT_THAT(update(tree(32)), IsEmpty());
}

TEST_F(Live, OneNameReadsFewNodesAndMeansWhatItDoesInTheWhole) {
  Topology large = generate(FatTreeShape{.radix = 16}, {});
  const auto node = [&](const char* name) -> Node& { return large.nodes[find_node(large, name)]; };
  node("host9").ports[1].lid = 8;
  node("host9").ports[1].lmc = 2;
  node("host20").description = "twin HCA-1";
  node("host21").description = "twin HCA-2";
  node("host22").description = "caf\xe9 x";
  node("host23").description = " café x";
  node("host24").description = "softib0";
  node("leaf7").description = "MF0;top:SX6036/1";
  load(write_topology(large, "large"));
  const Topology whole = fabric.snapshot();

  // Returns how many messages it took.
  const auto compare = [&](const std::string& name) {
    const auto shown = [&](const Topology& live) {
      return node_json(live, select_nodes(live, name).at(0)) +
             node_table(live, select_nodes(live, name).at(0));
    };
    std::string expected;
    std::string found;
    replies = 0;
    const std::string failure = failure_of([&] {
      found = shown(look_up(fabric, {name}, [&](const Topology& live) { shown(live); }));
    });
    EXPECT_EQ(failure, failure_of([&] { expected = shown(whole); })) << name;
    EXPECT_EQ(found, expected) << name;
    return replies;
  };
  for (const char* name : {"host1", "host1/1", "softib0", "leaf1/3", "lid:10", "twin HCA-2", "top",
                           "MF0;top:SX6036/1", "0x0600000300000501", "H-0600000300000500"}) {
    EXPECT_LT(compare(name), 45U) << name;
  }
  for (const char* name : {"twin", "café x", "hots1", "host1/2", "lid:99", "host1*", "HCA-1", ""}) {
    compare(name);
  }
}

struct Tally {
  std::vector<std::string> lines;
  std::uint64_t lost = 0;
  const EventReader::Sink sink{[this](const Event& event) {
                                 lines.push_back(event_line(event));
                                 return true;
                               },
                               [this](std::uint64_t count) {
                                 lines.push_back(event_json(loss_event(count)));
                                 lost += count;
                                 return true;
                               }};

  void read(EventReader& reader, unsigned times) {
    for (; times > 0; --times) {
      reader.read(sink);
    }
  }
};

// Each end of a cable that is pulled or plugged changes its link and its state.
constexpr unsigned kEventsOfACable = 4;

TEST_F(Live, AReaderThatKeepsUpLosesNothing) {
  EventReader earlier(fabric);
  set_links(fabric, "leaf1/3", false);
  privileged = false;
  EventReader reader(fabric);
  EXPECT_TRUE(earlier.hears_incidents());
  EXPECT_FALSE(reader.hears_incidents());
  set_links(fabric, "leaf1/3", true);
  Tally tally;
  reader.finish(tally.sink);
  EXPECT_EQ(tally.lines.size(), kEventsOfACable);
  EXPECT_THAT(tally.lines,
              testing::Contains(EndsWith("  link_up           leaf1/3 has trained to 4xHDR\n")));
}

TEST_F(Live, ALossAtTheTailIsToldWithNoLaterEvent) {
  queue_limit = 3;
  EventReader reader(fabric);
  set_links(fabric, "leaf1", false);
  Tally tally;
  tally.read(reader, 4);
  ASSERT_EQ(tally.lines.size(), 4U);
  EXPECT_THAT(tally.lines[3],
              StartsWith(R"({"event":"lost","node":null,"port":null,"guid":null,"value":13,)"));
  set_links(fabric, "leaf1", true);
  reader.finish(tally.sink);
  EXPECT_EQ(tally.lost, 2 * (4 * kEventsOfACable - 3));
}

TEST_F(Live, ALossInTheMiddleIsToldInItsPlace) {
  queue_limit = 6;
  EventReader reader(fabric);
  set_links(fabric, "spine1", false);
  Tally tally;
  tally.read(reader, 6);
  set_links(fabric, "host3/1", false);
  tally.read(reader, 20);
  ASSERT_EQ(tally.lines.size(), 6 + 1 + kEventsOfACable);
  EXPECT_THAT(tally.lines[6], HasSubstr("2 events lost"));
  EXPECT_EQ(tally.lost, 2U);
}

TEST_F(Live, ADoorbellEndsAWaitOnlyAfterAnEvent) {
  using std::chrono::hours;
  using std::chrono::milliseconds;
  Doorbell doorbell(fabric);
  set_links(fabric, "spine1", false);
  doorbell.wait({}, Doorbell::Time::clock::now() + hours(1));
  const Doorbell::Time latest = Doorbell::Time::clock::now() + milliseconds(20);
  doorbell.wait({}, latest);
  EXPECT_GE(Doorbell::Time::clock::now(), latest);
  EXPECT_TRUE(host.listening[SOFTIB_GROUP_EVENTS]);
}

}  // namespace
}  // namespace softib::cli
