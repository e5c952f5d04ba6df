// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Seeded fabrics and loads: credits are conserved, and a lane loses and reorders nothing.
#include <random>

#include "fabric/time/timeline.hpp"
#include "fabric/topology/fabric.hpp"
#include "timed/timed_rig.hpp"

namespace softib::test {
namespace {

namespace timed = fabric::timed;

TEST(EventQueue, GivesEventsInTheOrderOfTheirNanosecondsAndThenOfTheirAdding) {
  std::mt19937_64 random(1);
  const auto queue = std::make_unique<timed::EventQueue>();
  std::deque<timed::Event> events;
  std::multimap<std::uint64_t, timed::Event*> expected;
  std::uint64_t now_ps = 0;
  for (int round = 0; round < 20'000; ++round) {
    timed::Event& event = events.emplace_back(timed::Event::Kind::kTurn);
    event.time_ps = now_ps + (random() >> (14 + random() % 50));
    queue->add(event);
    expected.emplace(event.time_ps >> 10, &event);
    if (round % 7 == 0) {
      const auto last = std::prev(expected.end());
      last->second->cancel();
      expected.erase(last);
    }
    const std::uint64_t limit_ps = now_ps + (random() >> (20 + random() % 44));
    for (; !expected.empty() && expected.begin()->first <= limit_ps >> 10;
         expected.erase(expected.begin())) {
      ASSERT_LE(queue->earliest_ps(), expected.begin()->second->time_ps);
      ASSERT_EQ(queue->pop(limit_ps), expected.begin()->second);
    }
    ASSERT_EQ(queue->pop(limit_ps), nullptr);
    now_ps = limit_ps;
  }
}

// Four attached hosts and two others, on a tree of switches. Its clock is the test's.
class RandomTree : public TimedRig, public testing::WithParamInterface<int> {
 protected:
  static constexpr std::uint32_t kSenders = 4;
  static constexpr std::uint32_t kHosts = 6;
  static constexpr std::uint32_t kSwitches = 4;
  static constexpr std::uint16_t kGroup = 0xc001;

  unsigned below(unsigned limit) { return random() % limit; }

  void SetUp() override {
    defaults.timing = {1, 66 + below(300), 1 + below(200), 1 + below(200), true};
    const auto speed = [this] { return static_cast<std::uint8_t>(SOFTIB_SPEED_DDR + below(6)); };
    for (std::uint8_t node = 0; node < kHosts; ++node) {
      add_host({kHosts + below(kSwitches), static_cast<std::uint8_t>(node + 1)}, speed());
    }
    for (std::uint8_t i = 0; i < kSwitches; ++i) {
      const std::uint32_t node = add(SOFTIB_NODE_SWITCH, kHosts + kSwitches);
      if (i != 0) {
        join({node, kHosts + 1}, {kHosts + below(i), static_cast<std::uint8_t>(kHosts + 1 + i)}, 4,
             speed());
      }
    }
    start({0, 1, 2, 3});
    each_switch([this](std::uint32_t node) {
      MulticastForwardingBlock block{};
      for (std::uint8_t port = 1; port <= kHosts + kSwitches; ++port) {
        const bool wanted = state({node, port}).cabled && (port <= kSenders || port > kHosts);
        block[1].set(block[1].get() | (wanted ? 1U << port : 0));
        set_arbitration({node, port}, false,
                        {{0, 1 + below(255)}, {1, 1 + below(255)}, {2, 1 + below(255)}});
      }
      program(node, set(Attr::kMulticastForwardingTable, 0, block));
    });
  }

  // PSNs count the packets of each source, destination and SL.
  void send_some() {
    const std::uint32_t from = below(kSenders);
    const std::uint32_t to = (from + 1 + below(kSenders - 1)) % kSenders;
    const bool multicast = below(8) == 0;
    Burst burst = host(from).data(multicast ? kGroup : lid(to), multicast ? 1 : 1 + below(16));
    burst.sl = below(3);
    burst.mtu = 256 << below(5);
    burst.payload = burst.payload.slice(0, burst.packets * burst.mtu - below(200));
    std::uint32_t& next = sent[{burst.slid, burst.dlid, burst.sl}];
    burst.psn = next;
    next += host(from).transmit(burst);
  }

  void expect_credits_conserved() {
    auto& model = *static_cast<fabric::Fabric*>(fabric);
    const timed::Timeline::Access engine(*model.timeline);
    std::map<std::pair<const timed::Outlet*, unsigned>, unsigned> held;
    engine->pool.for_each([&](const timed::Packet& packet) {
      held[{packet.from, packet.from_vl}] += packet.blocks();
    });
    for (const fabric::Node* node : model.nodes()) {
      for (const fabric::Port& port : node->all_ports()) {
        timed::Outlet& outlet = timed::outlet_of(port);
        for (unsigned vl = 0; vl < 3; ++vl) {
          ASSERT_EQ((outlet.lane(vl).credits + held[{&outlet, vl}]), defaults.timing.credits);
        }
      }
    }
  }

  void load_for(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < 6; ++i) {
        send_some();
      }
      sim::run_for(below(100) * kMicrosecondNs);
      expect_credits_conserved();
    }
  }

  Traffic background() {
    return begin({flow(4, 5, 0), flow(5, 0, 1), flow(1, 4, 2), flow(4, 2, 1)},
                 {.duration_ns = 600'000, .seed = random()});
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
  std::map<std::array<std::uint16_t, 3>, std::uint32_t> sent;
};

TEST_P(RandomTree, ConservesCreditsAndLosesAndReordersNothingWithinALane) {
  const Traffic traffic = background();
  load_for(20);
  ASSERT_TRUE(sim::run_until_idle());
  expect_credits_conserved();

  for (std::uint32_t node = 0; node < kSenders; ++node) {
    std::map<std::array<std::uint16_t, 3>, std::uint32_t> received;
    for (const Received& each : host(node).inbox) {
      const Burst& burst = each.burst;
      for (std::uint32_t i = 0; burst.dest_qp > 1 && i < burst.packets; ++i) {
        ASSERT_EQ(burst.psn + i, (received[{burst.slid, burst.dlid, burst.sl}]++));
      }
    }
    for (const auto& [key, count] : sent) {
      EXPECT_EQ(received[key], key[1] == kGroup || key[1] == lid(node) ? count : 0);
    }
  }
  for (const softib_flow_result& each : outcome_of(traffic).flows) {
    EXPECT_EQ(each.lost, 0U);
  }
}

TEST_P(RandomTree, ConservesCreditsThroughFaultsPullsRemovalsAndWantOfMemory) {
  const Traffic traffic = background();
  fault({1, 1}, {.delay_ns = 50'000, .seed = 1, .loss = SOFTIB_PROBABILITY_ONE / 10});
  load_for(3);
  plug({2, 1}, false);
  sim::fail_allocation(below(40));
  load_for(3);
  sim::stop_failing_allocation();
  const std::uint32_t goes = 4 + below(2 + kSwitches);
  const softib_edit edit{.node = nodes[goes], .op = SOFTIB_EDIT_REMOVE_NODE};
  softib_update* update = nullptr;
  ASSERT_EQ(softib_update_prepare(fabric, &edit, 1, &update, &error), 0);
  const bool running = !outcome_of(traffic).state.ended;
  softib_update_apply(update);
  EXPECT_EQ(outcome_of(traffic).state.lost_host, running && goes < kHosts);
  load_for(3);

  // With packets still on their way.
  send_some();
  destroy();
  EXPECT_TRUE(outcome_of(traffic).state.ended);
}

INSTANTIATE_TEST_SUITE_P(Timed, RandomTree, testing::Range(0, 25));

}  // namespace
}  // namespace softib::test
