// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Rates, latencies, credits and lanes.
#include "timed/timed_rig.hpp"

namespace softib::test {
namespace {

constexpr softib_traffic_params kOneMs{.duration_ns = kMillisecondNs};

struct Speed {
  std::uint8_t speed;
  double gbps;  // Of four lanes.
};

class OneFlow : public TimedStar, public testing::WithParamInterface<Speed> {};

TEST_P(OneFlow, GetsTheDataRateTimesTheEfficiencyOfEachMtu) {
  start_at(GetParam().speed);
  for (std::uint16_t mtu = 256; mtu <= 4096; mtu *= 2) {
    const double expected = GetParam().gbps * mtu / (mtu + 26);
    const auto thousand_packets_ns = static_cast<std::uint64_t>(8000.0 * mtu / expected);
    const Outcome outcome =
        measure({flow(a, c)}, {.duration_ns = thousand_packets_ns, .payload_bytes = mtu});
    EXPECT_NEAR(outcome.gbps(0), expected, expected / 400) << mtu;
    EXPECT_EQ(outcome.flows[0].lost, 0U);
  }
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_XMIT_WAIT), 0U);
}

INSTANTIATE_TEST_SUITE_P(Timed, OneFlow,
                         testing::Values(Speed{SOFTIB_SPEED_SDR, 8}, Speed{SOFTIB_SPEED_DDR, 16},
                                         Speed{SOFTIB_SPEED_QDR, 32}, Speed{SOFTIB_SPEED_FDR10, 40},
                                         Speed{SOFTIB_SPEED_FDR, 56.25 * 64 / 66},
                                         Speed{SOFTIB_SPEED_EDR, 100}, Speed{SOFTIB_SPEED_HDR, 200},
                                         Speed{SOFTIB_SPEED_NDR, 400}));

TEST_F(TimedStar, TheDefaultBuffersFillTheWidestLink) {
  start_at(SOFTIB_SPEED_NDR, 12);
  EXPECT_NEAR(measure({flow(a, c)}, {.duration_ns = 100'000}).gbps(0), 1200 * kEfficiency, 2);
}

TEST_F(TimedStar, ASwitchCutsThrough) {
  defaults.timing.cable_ns = 25;
  defaults.timing.switch_ns = 130;
  start_at(SOFTIB_SPEED_SDR);
  const softib_flow_result result = measure({flow(a, c)}, kOneMs).flows[0];
  EXPECT_EQ(result.latency_ns, 25 + 130 + 25 + 4122U);
  EXPECT_EQ(result.longest_ns, result.latency_ns);
}

TEST_F(TimedStar, ALinkThatTrainsNarrowerIsSlowerAndAPacketLeavesNoSoonerThanItArrives) {
  start_at(SOFTIB_SPEED_SDR);
  fault({hub, 3}, {.width = 1});
  set_up_subnet();
  const Outcome outcome = measure({flow(c, a)}, {.duration_ns = 20 * kMillisecondNs});
  EXPECT_NEAR(outcome.gbps(0), 2 * kEfficiency, 0.01);
  EXPECT_EQ(outcome.flows[0].latency_ns, 10 + 4 * 4122 + 100 + 10U);
}

TEST_F(TimedStar, ALongCableWithFewCreditsGetsItsWindowOverItsRoundTrip) {
  defaults.timing.credits = 200;
  start_at(SOFTIB_SPEED_EDR);
  fault({hub, 3}, {.delay_ns = 5000});
  // Three packets of 65 blocks fit, and each frees its room once its tail has arrived.
  const double packet_ns = 4122 * 8 / 100.0;
  const double round_trip_ns = 2 * 5010 + packet_ns;
  const Outcome outcome = measure({flow(a, c)}, {.duration_ns = 10 * kMillisecondNs});
  EXPECT_NEAR(outcome.gbps(0), 3 * 4096 * 8 / round_trip_ns, 0.03);

  // Ticks are 4 ns.
  const double waiting = 1 - 3 * packet_ns / round_trip_ns;
  EXPECT_NEAR(counter({hub, 3}, SOFTIB_COUNTER_XMIT_WAIT), waiting * 10e6 / 4, 5000);
  EXPECT_NEAR(state({hub, 3}).wait_ns, waiting * 10e6, 20'000);
  EXPECT_EQ(counter({hub, 1}, SOFTIB_COUNTER_XMIT_WAIT), 0U);
}

TEST_F(TimedStar, TheCountersHaveThePacketsThatWereSent) {
  start_at(SOFTIB_SPEED_SDR);
  const std::uint64_t packets = counter({c, 1}, SOFTIB_COUNTER_XMIT_PKTS);
  const std::uint64_t words = counter({c, 1}, SOFTIB_COUNTER_XMIT_DATA);
  const std::uint64_t received = counter({hub, 3}, SOFTIB_COUNTER_RCV_PKTS);
  measure({flow(c, b, 3)}, {.duration_ns = 100 * 4122 - 300});
  EXPECT_EQ(counter({c, 1}, SOFTIB_COUNTER_XMIT_PKTS) - packets, 100U);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_RCV_PKTS) - received, 100U);
  EXPECT_EQ(counter({c, 1}, SOFTIB_COUNTER_XMIT_DATA) - words, 100 * 4120U / 4);
  EXPECT_EQ(pma_word({c, 1}, Attr::kPortXmitDataSl, 4 + 3 * 4), 100 * 4120U / 4);
  EXPECT_TRUE(host(b).psns().empty());
}

TEST_F(TimedStar, AFlowKeepsToItsRateAndFlowsOfOneHostTakeTurns) {
  start_at(SOFTIB_SPEED_EDR);
  EXPECT_NEAR(measure({flow(a, c)}, {.duration_ns = kMillisecondNs, .most_mbps = 30'000}).gbps(0),
              30, 0.1);
  const Outcome both = measure({flow(a, b), flow(a, c)}, kOneMs);
  EXPECT_NEAR(both.gbps(0), 50 * kEfficiency, 0.1);
  EXPECT_NEAR(both.gbps(1), 50 * kEfficiency, 0.1);
}

TEST_F(TimedStar, ARingOfFlowsGoesAsFastAsItsSlowestLink) {
  start_at(SOFTIB_SPEED_QDR);
  fault({hub, 3}, {.width = 1});
  set_up_subnet();
  std::vector ring{flow(a, b), flow(b, c), flow(c, a)};
  EXPECT_NEAR(measure(ring, kOneMs).gbps(0), 32 * kEfficiency, 0.1);
  for (std::uint32_t i = 0; i < 3; ++i) {
    ring[i].follows = (i + 2) % 3;
    ring[i].ahead_bytes = 65536;
  }
  EXPECT_NEAR(measure(ring, {.duration_ns = 5 * kMillisecondNs}).gbps(0), 8 * kEfficiency, 0.1);
}

TEST_F(ParkingLot, InputsInTurnGiveThirdsAndSixthsAndAVictim) {
  const Outcome outcome = contend(5);
  const std::array shares{3, 3, 6, 6, 6};
  for (std::size_t i = 0; i < shares.size(); ++i) {
    EXPECT_NEAR(outcome.gbps(i), kHostGbps / shares[i], kHostGbps / shares[i] / 100) << i;
  }
  // The trunk carries half of a host's rate, which is a quarter of its own.
  EXPECT_NEAR(state({kLeft, kTrunk}).wait_ns, 5e6 * 3 / 4, 5e4);
  EXPECT_NEAR(state({h(1), 1}).wait_ns, 5e6 * 5 / 6, 5e4);
  EXPECT_EQ(state({kRight, 5}).wait_ns, 0U);
  EXPECT_NEAR(state({kRight, 5}).crowded_ns, 5e6, 5e4);
  EXPECT_EQ(outcome.state.ring_length, 0U);
}

TEST_F(ParkingLot, OnAnotherLaneTheVictimIsUnharmed) {
  const Outcome outcome = contend(5, 1);
  EXPECT_NEAR(outcome.gbps(4), kHostGbps, kHostGbps / 100);
  EXPECT_NEAR(outcome.gbps(2), kHostGbps / 6, kHostGbps / 6 / 40);
}

class Lanes : public TimedStar {
 protected:
  void SetUp() override { start_at(SOFTIB_SPEED_QDR); }

  // Of the flow on lane 0 over that on lane 1, which together fill the link.
  double ratio(std::uint16_t payload_bytes = 4096) {
    const Outcome outcome =
        measure({flow(a, c, 0), flow(b, c, 1)},
                {.duration_ns = 4 * kMillisecondNs, .payload_bytes = payload_bytes});
    EXPECT_NEAR(outcome.gbps(0) + outcome.gbps(1), 32.0 * payload_bytes / (payload_bytes + 26),
                0.1);
    return outcome.gbps(0) / outcome.gbps(1);
  }
};

TEST_F(Lanes, ShareALinkEquallyUntilTheTablesAreSet) { EXPECT_NEAR(ratio(), 1, 0.01); }

TEST_F(Lanes, WeightsOfThreeToOneGiveSharesOfThreeToOne) {
  for (const int unit : {1, 32, 64, 85}) {
    set_arbitration({hub, 3}, false, {{0, 3 * unit}, {1, unit}});
    EXPECT_NEAR(ratio(), 3, 0.03) << unit;
  }
  EXPECT_NEAR(ratio(1024), 3, 0.03);
}

TEST_F(Lanes, ALaneMayHaveSeveralEntries) {
  set_arbitration({hub, 3}, false, {{0, 64}, {1, 64}, {0, 64}, {5, 255}, {1, 0}});
  EXPECT_NEAR(ratio(), 2, 0.02);
}

TEST_F(Lanes, TheHighTableSendsItsLimitAndThenTheLowOneAPacket) {
  set_arbitration({hub, 3}, true, {{0, 4}});
  set_arbitration({hub, 3}, false, {{1, 4}});
  // A packet starts as long as no more than the limit has been sent, and has over 4 KiB.
  for (const auto& [limit, packets] : {std::pair{0, 1}, {1, 1}, {2, 2}, {6, 6}}) {
    change_port({hub, 3}, [limit = limit](PortInfo& info) { info.vl_high_limit = limit; });
    EXPECT_NEAR(ratio(), packets, packets / 100.0) << limit;
  }
  change_port({hub, 3}, [](PortInfo& info) { info.vl_high_limit = 255; });
  EXPECT_GT(ratio(), 1000);
}

TEST_F(Lanes, EachCountsItsOwnWaitsWhileThePortHasNone) {
  set_arbitration({hub, 3}, false, {{0, 195}, {1, 65}});
  measure({flow(a, c, 0), flow(b, c, 1)}, {.duration_ns = 200'000});
  const std::uint32_t both = pma_word({hub, 3}, Attr::kPortVlXmitWaitCounters, 4);
  EXPECT_NEAR(both >> 16, 200e3 / 4 / 4, 600);
  EXPECT_NEAR(both & 0xffff, 200e3 / 4 * 3 / 4, 600);
  EXPECT_EQ(counter({hub, 3}, SOFTIB_COUNTER_XMIT_WAIT), 0U);
}

TEST_F(TimedStar, BadTrafficIsRefusedWithItsCause) {
  start_at(SOFTIB_SPEED_SDR);
  const auto refusal = [this](const std::vector<softib_flow>& flows,
                              const softib_traffic_params& params = kOneMs) {
    Traffic traffic(nullptr, softib_traffic_destroy);
    return try_traffic(flows, params, traffic) != 0 ? std::string(error.text) : "";
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal({}), HasSubstr("from 1 to 262144 flows"));
  EXPECT_THAT(refusal({flow(a, b)}, {.duration_ns = 999}), HasSubstr("from 1 us to 3600 s"));
  EXPECT_THAT(refusal({flow(a, a)}), HasSubstr("to itself"));
  EXPECT_THAT(refusal({flow(a, hub)}), HasSubstr("is no CA"));
  EXPECT_THAT(refusal({flow(a, 9)}), HasSubstr("no node number 9"));
  EXPECT_THAT(refusal({{.from = {a, 2}, .to = {b, 1}}}), HasSubstr("port 2 does not exist"));
  EXPECT_THAT(refusal({flow(a, b, 16)}), HasSubstr("at most 15"));
  EXPECT_THAT(refusal({flow(a, b)}, {.duration_ns = 1000, .payload_bytes = 4097}),
              HasSubstr("is 4096 bytes"));
  EXPECT_THAT(refusal({{.from = {a, 1}, .to = {b, 1}, .follows = 1, .ahead_bytes = 1}}),
              HasSubstr("can't follow flow 1"));
  set_p_keys({c, 0}, {0x8005});
  EXPECT_THAT(refusal({flow(a, c)}), HasSubstr("share no partition"));
  plug({c, 1}, false);
  EXPECT_THAT(refusal({flow(a, b), flow(a, c)}), HasSubstr("is not Active"));

  std::vector<Traffic> runs;
  while (runs.size() < SOFTIB_MAX_TRAFFICS) {
    runs.push_back(begin({flow(a, b)}, kOneMs));
  }
  EXPECT_THAT(refusal({flow(a, b)}), HasSubstr("at most 16 runs"));
}

TEST_F(TimedRig, BadTimingIsRefusedWithItsCause) {
  const auto refusal = [this](const softib_timing& timing) {
    defaults.timing = timing;
    return try_build() != 0 ? std::string(error.text) : "";
  };
  EXPECT_EQ(refusal({.credits = 65, .enabled = true}),
            "a lane's credits must be from 66 to 2048, not 65");
  EXPECT_EQ(refusal({.slowdown = 1'000'001, .enabled = true}),
            "the slowdown must be from 1 to 1000000, not 1000001");
  EXPECT_EQ(refusal({.slowdown = 10}), "only a timed fabric has a slowdown, credits and latencies");
}

}  // namespace
}  // namespace softib::test
