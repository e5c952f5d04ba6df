// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The messages that change a live fabric, and those that ask about a part of it.
#include "control/rig.hpp"

namespace softib::test {
namespace {

class Updates : public Served {
 protected:
  static constexpr std::uint64_t kSpine = 0x500;

  // Another switch takes the leaf's place for the last CA. The first CA goes.
  static std::string recabling() {
    const std::string one = u8(SOFTIB_NL_EDIT_PORT_NUM, 1);
    return edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kLeaf) +
           edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost1) +
           edit(SOFTIB_NL_EDIT_OP_CHANGE_NODE, record(kHost10, "renamed")) +
           edit(SOFTIB_NL_EDIT_OP_ADD_NODE, record(kSpine, "spine", SOFTIB_NODE_SWITCH)) +
           edit(SOFTIB_NL_EDIT_OP_ADDRESS_PORT, kSpine,
                u64(SOFTIB_NL_EDIT_PORT_GUID, 0x77) + u16(SOFTIB_NL_EDIT_LID, 20) +
                    u8(SOFTIB_NL_EDIT_LMC, 2)) +
           edit(SOFTIB_NL_EDIT_OP_CONNECT, kHost10,
                one + u64(SOFTIB_NL_EDIT_PEER_GUID, kSpine) + u8(SOFTIB_NL_EDIT_PEER_NUM, 2) +
                    u8(SOFTIB_NL_EDIT_WIDTH, 1) + u8(SOFTIB_NL_EDIT_SPEED, SOFTIB_NL_SPEED_QDR));
  }

  Numbers search(const std::string& ways) { return guids(nest(SOFTIB_NL_A_SEARCH, ways)); }

  unsigned pulled_by(std::uint64_t node) {
    const std::string end = ports(guid(node)).at(0);
    return has(end, SOFTIB_NL_PORT_PULLED) ? value<std::uint8_t>(end, SOFTIB_NL_PORT_PULLED_BY) : 0;
  }
};

TEST_F(Updates, ANodeThatGoesTakesItsDeviceAndRemoteCablesAndTheOthersKeepTheirs) {
  ok(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends());
  const std::uint32_t before = generation();
  const auto* kept = host.device("last");
  ok(SOFTIB_NL_CMD_UPDATE, recabling());

  EXPECT_EQ(generation(), before + 1);
  EXPECT_EQ(host.remote_cables, 0U);
  EXPECT_EQ(host.device("first"), nullptr);
  ASSERT_EQ(host.device("last"), kept);
  EXPECT_EQ(kept->description, "renamed");
  EXPECT_EQ(get_text(nodes(guid(kHost10)).at(0), SOFTIB_NL_NODE_DEVICE), "last");

  const Strings spine = ports(guid(kSpine));
  EXPECT_EQ(value<std::uint64_t>(spine.at(0), SOFTIB_NL_PORT_GUID), 0x77U);
  EXPECT_EQ(value<std::uint16_t>(spine.at(0), SOFTIB_NL_PORT_LID), 20);
  EXPECT_EQ(value<std::uint8_t>(spine.at(0), SOFTIB_NL_PORT_LMC), 2);
  EXPECT_EQ(value<std::uint64_t>(spine.at(2), SOFTIB_NL_PORT_PEER_GUID), kHost10);
  EXPECT_EQ(value<std::uint8_t>(spine.at(2), SOFTIB_NL_PORT_WIDTH), 1);
  EXPECT_EQ(value<std::uint8_t>(spine.at(2), SOFTIB_NL_PORT_SPEED), SOFTIB_NL_SPEED_QDR);
}

TEST_F(Updates, ADeviceAndARemoteCableFollowTheirNodeToItsNewNumber) {
  ok(SOFTIB_NL_CMD_UPDATE,
     edit(SOFTIB_NL_EDIT_OP_DISCONNECT, kHost10, u8(SOFTIB_NL_EDIT_PORT_NUM, 1)));
  ok(SOFTIB_NL_CMD_REMOTE_SET, port(kHost10, 1) + ends());
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost1));
  ASSERT_EQ(guids(), (Numbers{kLeaf, kHost10, kHost2}));

  EXPECT_TRUE(has(ports(guid(kHost10)).at(0), SOFTIB_NL_PORT_REMOTE));
  ok(SOFTIB_NL_CMD_REMOTE_SET, port(kHost10, 1));
  ok(SOFTIB_NL_CMD_DETACH, guid(kHost10));
  EXPECT_TRUE(host.devices.empty());
}

TEST_F(Updates, StagedEditsWaitForTheLastPartAndARefusalDropsThem) {
  const auto before = snapshot();
  const std::string more = attr(SOFTIB_NL_A_MORE);
  const std::string dry_run = attr(SOFTIB_NL_A_DRY_RUN);
  const std::string current = u32(SOFTIB_NL_A_GENERATION, generation());
  for (const auto& [last, error] : {std::pair(dry_run, 0),
                                    {dry_run + edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kLeaf), ENOENT},
                                    {dry_run + more, EINVAL},
                                    {u32(SOFTIB_NL_A_GENERATION, generation() - 1), ESTALE}}) {
    ok(SOFTIB_NL_CMD_UPDATE, recabling() + more);
    EXPECT_EQ(client.call(SOFTIB_NL_CMD_UPDATE, last).error, error);
    ok(SOFTIB_NL_CMD_UPDATE);
    EXPECT_EQ(snapshot(), before);
  }

  ok(SOFTIB_NL_CMD_UPDATE, recabling() + more);
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost10) + more);
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost2) + current);
  EXPECT_EQ(guids(), Numbers{kSpine});
}

TEST_F(Updates, TooManyEditsAreRefusedBeforeAnyIsRead) {
  std::string edits;
  const std::string empty = nest(SOFTIB_NL_A_EDIT, "");
  for (int i = 0; i < SOFTIB_MAX_EDITS; ++i) {
    edits += empty;
  }
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kLeaf) + attr(SOFTIB_NL_A_MORE));
  EXPECT_EQ(client.call(SOFTIB_NL_CMD_UPDATE, edits).text, "an update has at most 1048576 edits");
}

TEST_F(Updates, AFailedAllocationChangesNothingAndAnnouncesNothing) {
  ok(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends());
  host.listening = {true, true};
  const auto before = snapshot();
  std::size_t nth = 0;
  for (;; ++nth) {
    ControlClient fresh(host);
    sim::fail_allocation(nth);
    const ControlAnswer answer = fresh.call(SOFTIB_NL_CMD_UPDATE, recabling());
    sim::stop_failing_allocation();
    if (answer.error == 0) {
      break;
    }
    ASSERT_EQ(answer.error, ENOMEM);
    EXPECT_EQ(answer.text, "out of memory");
    ASSERT_EQ(snapshot(), before) << "allocation " << nth;
    EXPECT_TRUE(host.events[SOFTIB_GROUP_EVENTS].empty());
  }
  EXPECT_GE(nth, 6U);
  EXPECT_EQ(guids().size(), 3U);
}

TEST_F(Updates, UndoingADrainLeavesACableThatWasPulledByItself) {
  const std::string pull = u8(SOFTIB_NL_A_PLUGGED, 0);
  const std::string plug = u8(SOFTIB_NL_A_PLUGGED, 1);
  const std::string drain = attr(SOFTIB_NL_A_DRAIN);
  ok(SOFTIB_NL_CMD_LINK_SET, port(kHost1, 1) + pull);
  ok(SOFTIB_NL_CMD_LINK_SET, port(kHost2, 1) + pull + drain);
  ok(SOFTIB_NL_CMD_LINK_SET, guid(kLeaf) + pull);
  EXPECT_EQ(pulled_by(kHost1), SOFTIB_NL_PULL_CABLE | SOFTIB_NL_PULL_PEER);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_LINK_SET, port(kLeaf, 0) + plug + drain), EINVAL);

  ok(SOFTIB_NL_CMD_LINK_SET, guid(kLeaf) + plug + drain);
  EXPECT_EQ(pulled_by(kHost1), SOFTIB_NL_PULL_CABLE);
  EXPECT_EQ(pulled_by(kHost2), SOFTIB_NL_PULL_NODE);
  EXPECT_EQ(pulled_by(kHost10), 0U);

  ok(SOFTIB_NL_CMD_LINK_SET, guid(kLeaf) + plug);
  EXPECT_EQ(pulled_by(kHost1) | pulled_by(kHost2), 0U);
}

TEST_F(Updates, AFaultReadsBackAsItWasSet) {
  const std::string fault = u32(SOFTIB_NL_FAULT_LOSS, 0) + u32(SOFTIB_NL_FAULT_CORRUPT, 0) +
                            u64(SOFTIB_NL_FAULT_DELAY_NS, 0) + u64(SOFTIB_NL_FAULT_SEED, 7) +
                            u64(SOFTIB_NL_FAULT_FLAP_PERIOD_NS, 9'000'000'000) +
                            u64(SOFTIB_NL_FAULT_FLAP_DOWN_NS, 5'000'000) +
                            attr(SOFTIB_NL_FAULT_FLAP_RANDOM) + u8(SOFTIB_NL_FAULT_WIDTH, 1) +
                            u8(SOFTIB_NL_FAULT_SPEED, SOFTIB_NL_SPEED_DDR);
  ok(SOFTIB_NL_CMD_FAULT_SET, port(kLeaf, 2) + nest(SOFTIB_NL_A_FAULT, fault));
  EXPECT_EQ(get(ports(guid(kHost2)).at(0), SOFTIB_NL_PORT_FAULT), fault);
  ok(SOFTIB_NL_CMD_FAULT_SET, port(kLeaf, 2));
  EXPECT_FALSE(has(ports(guid(kHost2)).at(0), SOFTIB_NL_PORT_FAULT));
}

TEST_F(Updates, ACountersGrowthShowsOnItAndOnItsPort) {
  ok(SOFTIB_NL_CMD_COUNTER_SET,
     port(kHost1, 1) +
         nest(SOFTIB_NL_A_COUNTER, text(SOFTIB_NL_COUNTER_NAME, "PortXmitWait") +
                                       u64(SOFTIB_NL_COUNTER_VALUE, 5) +
                                       u8(SOFTIB_NL_COUNTER_OP, SOFTIB_NL_COUNTER_OP_RATE)));
  Strings growing;
  for (const std::string& counter :
       all(ok(SOFTIB_NL_CMD_COUNTER_GET, port(kHost1, 1)), SOFTIB_NL_A_COUNTER)) {
    if (has(counter, SOFTIB_NL_COUNTER_RATE)) {
      growing.push_back(get_text(counter, SOFTIB_NL_COUNTER_NAME));
      EXPECT_EQ(value<std::uint64_t>(counter, SOFTIB_NL_COUNTER_RATE), 5U);
    }
  }
  EXPECT_EQ(growing, Strings{"PortXmitWait"});
  EXPECT_TRUE(has(ports(guid(kHost1)).at(0), SOFTIB_NL_PORT_GROWING));
  EXPECT_FALSE(has(ports(guid(kHost2)).at(0), SOFTIB_NL_PORT_GROWING));
}

TEST_F(Updates, ADumpHasOnlyTheNodesThatAreAskedFor) {
  EXPECT_EQ(ports().size(), 5U + 3);
  EXPECT_EQ(guids(guid(kHost2) + guid(0x999) + guid(kLeaf)), (Numbers{kHost2, kLeaf}));
  EXPECT_EQ(ports(guid(kLeaf) + guid(0x999) + guid(kHost2)).size(), 5U + 1);
  EXPECT_EQ(guids(guid(0x999)), Numbers{});
  EXPECT_EQ(client.dump(SOFTIB_NL_CMD_NODE_GET, guid(kLeaf) + nest(SOFTIB_NL_A_SEARCH, "")).error,
            EINVAL);
}

TEST_F(Updates, ASearchGivesEachMatchOnceByDescriptionDeviceGuidOrLid) {
  const auto words = [](const char* wanted) { return text(SOFTIB_NL_SEARCH_TEXT, wanted); };
  EXPECT_EQ(search(words("host1")), Numbers{kHost1});
  EXPECT_EQ(search(words("hca")), (Numbers{kHost1, kHost2, kHost10}));
  EXPECT_EQ(search(words("last") + u64(SOFTIB_NL_SEARCH_GUID, kLeaf)), (Numbers{kLeaf, kHost10}));
  EXPECT_EQ(search(words("first") + u16(SOFTIB_NL_SEARCH_LID, 12)), (Numbers{kHost1, kHost2}));
  EXPECT_EQ(search(words("first") + u16(SOFTIB_NL_SEARCH_LID, 11)), Numbers{kHost1});
  EXPECT_EQ(search(""), Numbers{});
}

}  // namespace
}  // namespace softib::test
