// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Deadlock, lifetimes, and links with errors.
#include <set>

#include "timed/timed_rig.hpp"

namespace softib::test {
namespace {

constexpr std::uint32_t kSwitches = 5;

// Host n is on port 3 of switch n, whose port 1 leads to port 2 of the next.
class Ring : public TimedRig {
 protected:
  static std::uint32_t sw(std::uint32_t n) { return kSwitches + n % kSwitches; }

  void SetUp() override {
    for (std::uint32_t n = 0; n < kSwitches; ++n) {
      add_host({sw(n), 3}, SOFTIB_SPEED_QDR);
      join({sw(n), 1}, {sw(n + 1), 2}, 4, SOFTIB_SPEED_QDR);
      flows.push_back(flow(n, (n + 2) % kSwitches));
    }
    while (nodes.size() < 2 * kSwitches) {
      add(SOFTIB_NODE_SWITCH, 3);
    }
    start();
  }

  std::uint64_t around(softib_counter which) {
    std::uint64_t sum = 0;
    each_switch([&](std::uint32_t node) { sum += counter({node, 1}, which); });
    return sum;
  }

  std::set<std::string> deadlocks() {
    std::set<std::string> found;
    softib_incident incident;
    for (std::uint32_t i = 0; i < SOFTIB_MAX_INCIDENTS; ++i) {
      if (softib_fabric_query_incident(fabric, i, &incident) && incident.deadlock) {
        found.insert(std::to_string(incident.node_guid >> 8) + "/" + std::to_string(incident.port) +
                     " " + incident.words.text + ", before " +
                     std::to_string(incident.next_guid >> 8) + "/" +
                     std::to_string(incident.next_port));
      }
    }
    return found;
  }

  std::vector<softib_flow> flows;
};

TEST_F(Ring, ShortestRoutesDeadlockAndTheRingIsNamed) {
  const Outcome outcome = measure(flows, {.duration_ns = 100 * kMillisecondNs});
  ASSERT_EQ(outcome.state.ring_length, kSwitches);
  for (std::uint32_t n = 0; n < kSwitches; ++n) {
    EXPECT_EQ(outcome.flows[n].bytes, 0U);
    EXPECT_EQ(outcome.ring[n].port, 1);
    EXPECT_EQ(outcome.ring[(n + 1) % kSwitches].node_guid,
              nodes[sw((outcome.ring[n].node_guid >> 8) - kSwitches)].guid);
  }
  EXPECT_NEAR(state({sw(0), 1}).wait_ns, 100e6 - outcome.state.deadlock_ns, 1e5);
  EXPECT_EQ(around(SOFTIB_COUNTER_XMIT_DISCARDS), 0U);
  EXPECT_EQ(deadlocks().size(), kSwitches);
  EXPECT_TRUE(deadlocks().contains("10/1 VL 0 is in a credit loop of 5 cables, before 6/1"));

  // It has gone with its traffic.
  EXPECT_NEAR(measure({flows[0]}, {.duration_ns = kMillisecondNs}).gbps(0), 32 * kEfficiency, 0.05);
}

TEST_F(Ring, RoutesThatAvoidOneTurnDoNot) {
  route(sw(4), lid(1), 2);
  route(sw(3), lid(1), 2);
  const Outcome outcome = measure(flows, {.duration_ns = 10 * kMillisecondNs});
  EXPECT_EQ(outcome.state.ring_length, 0U);
  EXPECT_TRUE(deadlocks().empty());
  for (std::uint32_t n = 0; n < kSwitches; ++n) {
    EXPECT_GT(outcome.gbps(n), 7.6) << n;
  }
}

TEST_F(Ring, NorDoesOneFlowOnAnotherLane) {
  flows[0].sl = 1;
  EXPECT_EQ(measure(flows, {.duration_ns = 10 * kMillisecondNs}).state.ring_length, 0U);
}

TEST_F(Ring, TheLifetimesBreakItAfterASecond) {
  ASSERT_EQ(measure(flows, {.duration_ns = 10 * kMillisecondNs}).state.ring_length, kSwitches);
  // 4.096 us times 2 to the 18th is 1.074 s.
  measure(flows, {.duration_ns = 1073 * kMillisecondNs});
  EXPECT_EQ(around(SOFTIB_COUNTER_XMIT_DISCARDS), 0U);

  const Outcome outcome = measure(flows, {.duration_ns = 1080 * kMillisecondNs});
  const std::uint64_t at_head = around(SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS);
  const std::uint64_t too_old = around(SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS);
  EXPECT_GT(at_head, 0U);
  EXPECT_GT(too_old, 0U);
  EXPECT_EQ(around(SOFTIB_COUNTER_XMIT_DISCARDS), at_head + too_old);
  std::uint64_t lost = 0;
  std::uint64_t bytes = 0;
  for (const softib_flow_result& each : outcome.flows) {
    lost += each.lost;
    bytes += each.bytes;
  }
  EXPECT_EQ(lost, at_head + too_old);
  EXPECT_GT(bytes, 0U);
}

TEST_F(Ring, WithoutLifetimesItLasts) {
  set_lifetimes(kEndlessLife, kEndlessLife);
  ASSERT_EQ(measure(flows, {.duration_ns = 10 * kMillisecondNs}).state.ring_length, kSwitches);
  EXPECT_EQ(measure(flows, {.duration_ns = 3600 * kSecondNs}).state.ring_length, kSwitches);
  EXPECT_EQ(around(SOFTIB_COUNTER_XMIT_DISCARDS), 0U);
}

TEST_F(Ring, ItIsNamedEvenIfAShortLifetimeEndsIt) {
  set_lifetimes(4, kEndlessLife);
  EXPECT_EQ(measure(flows, {.duration_ns = 10 * kMillisecondNs}).state.ring_length, kSwitches);
  EXPECT_GT(around(SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS), 0U);
}

// Lane 0 has no weight at the port to c, so nothing on it ever leaves.
class Starved : public TimedStar {
 protected:
  static constexpr std::uint8_t kLife = 5;
  static constexpr std::uint64_t kLifeNs = 4096 << kLife;

  void SetUp() override {
    start_at(SOFTIB_SPEED_SDR);
    set_arbitration({hub, 3}, false, {{1, 64}});
  }

  // In a run of so many lifetimes.
  std::uint64_t discards(double lifetimes, softib_counter which) {
    const std::uint64_t before = counter({hub, 3}, which);
    measure({flow(a, c)}, {.duration_ns = static_cast<std::uint64_t>(lifetimes * kLifeNs)});
    return counter({hub, 3}, which) - before;
  }
};

TEST_F(Starved, TheHeadOfTheQueueGoesAfterEachLifetime) {
  set_lifetimes(kLife, kEndlessLife, 0);
  EXPECT_EQ(discards(0.9, SOFTIB_COUNTER_XMIT_DISCARDS), 0U);
  EXPECT_EQ(discards(20.5, SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS), 20U);
  EXPECT_EQ(pma_word({hub, 3}, Attr::kSwPortVlCongestion, 4), 20U << 16);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS), 0U);
}

TEST_F(Starved, AfterSoManyInARowTheLaneDropsAllForEightLifetimes) {
  set_lifetimes(kLife, kEndlessLife, 3);
  EXPECT_EQ(discards(2.9, SOFTIB_COUNTER_XMIT_DISCARDS), 2U);
  // Those three, the other six in the buffer, and then all that the link brings.
  EXPECT_NEAR(discards(11.9, SOFTIB_COUNTER_XMIT_DISCARDS), 3 + 6 + 8.0 * kLifeNs / 4122, 1);
}

TEST_F(Starved, TheSwitchsLifetimeEmptiesTheBuffer) {
  set_lifetimes(kEndlessLife, kLife);
  EXPECT_EQ(discards(2.5, SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS), 2 * (512 / 65U));
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS), 0U);
}

class LinkErrors : public TimedStar {
 protected:
  void SetUp() override { start_at(SOFTIB_SPEED_SDR); }

  // The port of the switch that a trap names, or 0.
  unsigned trapped_port(TrapNumber number) {
    const std::vector<Received> traps = host().traps(number);
    if (traps.empty()) {
      return 0;
    }
    const auto details = traps[0].mad().read<LinkErrorDetails>(kNoticeDetails);
    EXPECT_EQ(details.lid.get(), lid(hub));
    EXPECT_EQ(data_of<NoticeHeader>(traps[0].mad()).generic_and_type, 0x81);
    return details.port;
  }
};

TEST_F(LinkErrors, AFewCostPacketsButNoCreditsAndRaiseNoTrap) {
  fault({hub, 3},
        {.seed = 1, .loss = SOFTIB_PROBABILITY_ONE / 20, .corrupt = SOFTIB_PROBABILITY_ONE / 20});
  const Outcome outcome = measure({flow(c, b)}, {.duration_ns = 20 * kMillisecondNs});
  EXPECT_NEAR(outcome.gbps(0), 8 * kEfficiency * 0.95 * 0.95, 0.1);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_RCV_ERRORS), outcome.flows[0].lost);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS), 0U);
  EXPECT_EQ(trapped_port(TrapNumber::kLinkIntegrity), 0U);
}

TEST_F(LinkErrors, MoreThanTheThresholdRaiseTrap129AndALongSilence131) {
  fault({hub, 3}, {.loss = SOFTIB_PROBABILITY_ONE});
  // The watchdog waits for 400,000 symbols of 4 ns.
  const std::uint64_t lost = measure({flow(c, b)}, {.duration_ns = 1'500'000}).flows[0].lost;
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS), lost / 9);
  EXPECT_EQ(trapped_port(TrapNumber::kLinkIntegrity), 3U);
  EXPECT_EQ(trapped_port(TrapNumber::kFlowControlWatchdog), 0U);
  measure({flow(c, b)}, {.duration_ns = 1'700'000});
  EXPECT_EQ(trapped_port(TrapNumber::kFlowControlWatchdog), 3U);
}

TEST_F(LinkErrors, ALaneThatOnlyTheSenderHasOverrunsAndRaisesTrap130) {
  change_port({hub, 3},
              [](PortInfo& info) { info.operational_vls_and_enforcement = Nibbles::of(1, 0); });
  const std::uint64_t lost = measure({flow(c, b, 1)}, {.duration_ns = 100'000}).flows[0].lost;
  EXPECT_EQ(lost, 25U);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_BUFFER_OVERRUN_ERRORS), lost);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS), lost / 9);
  EXPECT_EQ(trapped_port(TrapNumber::kBufferOverrun), 3U);
}

TEST_F(LinkErrors, ARouteThatIsMissingLosesTheFlow) {
  route(hub, lid(c), 0xff);
  const Outcome outcome = measure({flow(a, c)}, {.duration_ns = 100'000});
  EXPECT_EQ(outcome.flows[0].bytes, 0U);
  EXPECT_EQ(counter({hub, 1}, SOFTIB_COUNTER_DLID_MAPPING_ERRORS), 25U);
}

}  // namespace
}  // namespace softib::test
