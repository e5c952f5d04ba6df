// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the multicast groups hear.
#include <algorithm>
#include <thread>

#include "control/events.hpp"
#include "control/rig.hpp"

namespace softib::test {
namespace {

class Announced : public Served {
 protected:
  Strings events() { return nests(host.events[SOFTIB_GROUP_EVENTS], SOFTIB_NL_A_EVENT); }

  std::uint64_t count(int type = SOFTIB_NL_A_EVENT_COUNT) {
    return value<std::uint64_t>(ok(SOFTIB_NL_CMD_FABRIC_GET), type);
  }

  // Those of some names, each as its name, its node's description and its text.
  Strings heard(const std::set<std::string>& names) {
    Strings lines;
    for (const std::string& event : events()) {
      const std::string name = get_text(event, SOFTIB_NL_EVENT_NAME);
      const bool of_node = has(event, SOFTIB_NL_EVENT_NODE_GUID);
      if (names.contains(name)) {
        lines.push_back(name + "/" + (of_node ? get(event, SOFTIB_NL_EVENT_DESCRIPTION) : "") +
                        "/" + get_text(event, SOFTIB_NL_EVENT_TEXT));
      }
    }
    return lines;
  }
};

TEST_F(Announced, SerialsCountFromOneWhileSomeoneListensAndGoOnAcrossALoad) {
  const std::string pull = port(kHost2, 1) + u8(SOFTIB_NL_A_PLUGGED, 0);
  host.listening[SOFTIB_GROUP_INCIDENTS] = true;
  ok(SOFTIB_NL_CMD_DETACH, guid(kHost1));
  EXPECT_EQ(count(), 0U);
  EXPECT_TRUE(events().empty());

  host.listening[SOFTIB_GROUP_EVENTS] = true;
  EXPECT_EQ(load("").error, 0);
  host.events = {};
  std::uint64_t serial = count();
  EXPECT_GE(serial, 2U);
  ok(SOFTIB_NL_CMD_LINK_SET, pull);
  EXPECT_EQ(heard({"link_down"}).size(), 2U);
  for (const std::string& event : events()) {
    EXPECT_EQ(value<std::uint64_t>(event, SOFTIB_NL_EVENT_SERIAL), ++serial);
  }
  EXPECT_EQ(count(), serial);
  EXPECT_EQ(count(SOFTIB_NL_A_INCIDENT_COUNT), 0U);
}

TEST_F(Announced, TheServerTellsOfEachWayThatADeviceComesOrGoes) {
  host.listening[SOFTIB_GROUP_EVENTS] = true;
  ok(SOFTIB_NL_CMD_ATTACH, guid(kHost2));
  host.device("softib0")->gone = true;
  softib_control_reap(host.server);
  EXPECT_EQ(host.device("softib0"), nullptr);
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost1));
  EXPECT_EQ(load(attach(2, "new")).error, 0);
  ok(SOFTIB_NL_CMD_DETACH, guid(kHost2));

  EXPECT_EQ(
      heard({"attached", "detached", "loaded"}),
      (Strings{"attached/host2 hca/is attached as softib0",
               "detached/host2 hca/is no longer softib0", "detached/host1 hca/is no longer first",
               "detached/host10 hca/is no longer last", "loaded//a fabric of 4 nodes is loaded",
               "attached/host2 hca/is attached as new", "detached/host2 hca/is no longer new"}));
}

// The longest event that there is, as the fabric would hand it over from several CPUs.
TEST(Serials, EachGroupGetsItsOwnInOrderFromAnyNumberOfThreads) {
  constexpr std::uint64_t kEach = 2000;
  using Heard = std::array<std::vector<ControlMessage>, SOFTIB_GROUP_COUNT>;
  softib_control_ops ops{};
  ops.wall_clock_ns = [] { return std::uint64_t{5}; };
  ops.multicast = [](void* heard, softib_group group, const softib_message* message) {
    (*static_cast<Heard*>(heard))[group].push_back(
        {message->cmd, {static_cast<const char*>(message->attrs), message->length}});
  };
  Heard heard;
  const control::Events events({ops, &heard});
  {
    std::vector<std::jthread> threads;
    for (const bool is_incident : {false, true, false, true}) {
      threads.emplace_back([&events, is_incident] {
        softib_event event{"multicast_routes", 1, is_incident ? 9U : 8U, {}, 1, true,
                           is_incident,        {}};
        std::ranges::fill(event.description, 'd');
        std::fill_n(event.words.text, sizeof(event.words.text) - 1, 'w');
        for (std::uint64_t i = 0; i < kEach; ++i) {
          events.event(&events, &event);
        }
      });
    }
  }
  for (const softib_group group : {SOFTIB_GROUP_EVENTS, SOFTIB_GROUP_INCIDENTS}) {
    std::uint64_t serial = 0;
    for (const std::string& event : nests(heard[group], SOFTIB_NL_A_EVENT)) {
      ASSERT_EQ(value<std::uint64_t>(event, SOFTIB_NL_EVENT_SERIAL), ++serial);
      ASSERT_EQ(value<std::uint64_t>(event, SOFTIB_NL_EVENT_VALUE), 8U + group);
    }
    EXPECT_EQ(serial, 2 * kEach);
  }
}

}  // namespace
}  // namespace softib::test
