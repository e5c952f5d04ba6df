// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Congestion control, and its agent.
#include <set>

#include "timed/timed_rig.hpp"

namespace softib::test {
namespace {

Mad cc_get(Attr attribute, std::uint32_t modifier = 0, std::uint64_t key = 0) {
  Mad mad = make_mad(MadClass::kCongestion, Method::kGet, attribute, modifier);
  mad.class_version = 2;
  mad.write(Mad::kMKey, Be64::of(key));
  return mad;
}

template <typename T>
Mad cc_set(Attr attribute, const T& value, std::uint32_t modifier = 0, std::uint64_t key = 0) {
  Mad mad = cc_get(attribute, modifier, key);
  mad.method = Method::kSet;
  mad.write(Mad::kData, value);
  return mad;
}

using TableEntry = unsigned (*)(unsigned index);

// With the settings of Gran et al.
class Controlled : public ParkingLot {
 protected:
  void SetUp() override {
    ParkingLot::SetUp();
    switches.control_map.set(0x15);
    switches.threshold = Nibbles::of(15, 0);
    switches.packet_size = 8;
    switches.marking_rate.set(1);
    cas.control_map.set(1);
    cas.entries[0] = {Be16::of(150), 1, 2, 0, {}};
  }

  void must(std::uint32_t node, const Mad& mad) {
    EXPECT_EQ(status_of(gmp(node, mad)), MadStatus::kOk);
  }

  void turn_on(TableEntry entry = [](unsigned i) { return i; }) {
    each_switch(
        [&](std::uint32_t node) { must(node, cc_set(Attr::kSwitchCongestionSetting, switches)); });
    for (std::uint32_t node = h(1); node <= h(7); ++node) {
      must(node, cc_set(Attr::kCaCongestionSetting, cas));
      for (unsigned block = 0; block < 2; ++block) {
        CongestionControlTable table{Be16::of(127)};
        for (unsigned i = 0; i < 64; ++i) {
          table.entries[i].set(entry(64 * block + i));
        }
        must(node, cc_set(Attr::kCongestionControlTable, table, block));
      }
    }
  }

  std::uint32_t marks_at(std::uint32_t node) {
    return pma_word({node, 1}, Attr::kPortRcvConCtrl, 4);
  }

  SwitchCongestionSetting switches{};
  CaCongestionSetting cas{};
};

class AnyTable : public Controlled, public testing::WithParamInterface<TableEntry> {};

TEST_P(AnyTable, TheVictimRecoversAndTheFourShareEqually) {
  turn_on(GetParam());
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const Outcome outcome = contend(60, 0, seed);
    const auto [least, most] =
        std::minmax({outcome.gbps(0), outcome.gbps(1), outcome.gbps(2), outcome.gbps(3)});
    EXPECT_GT(outcome.gbps(4), 0.8 * kHostGbps) << seed;
    EXPECT_LT(most, 1.2 * least) << seed;
    EXPECT_GT(least, 0.7 * kHostGbps / 4) << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Timed, AnyTable,
                         testing::Values(
                             +[](unsigned i) { return i; },
                             +[](unsigned i) { return 3U << 14 | i; },
                             +[](unsigned i) { return 2U << 14 | i; },

                             +[](unsigned i) { return 3U << 14 | i * i; },
                             +[](unsigned i) { return 3U << 14 | i * i / 64; }));

TEST_F(Controlled, TheSameSeedGivesTheSameResult) {
  turn_on();
  const auto figures = [this](std::uint64_t seed) {
    std::vector<std::uint64_t> all;
    for (const softib_flow_result& each : contend(3, 0, seed).flows) {
      all.insert(all.end(), {each.bytes, each.latency_ns, each.longest_ns, each.notifications});
    }
    return all;
  };
  const auto first = figures(7);
  EXPECT_NE(figures(8), first);
  EXPECT_EQ(figures(7), first);
}

TEST_F(Controlled, OnlyTheRootMarksAndEachMarkBringsACnp) {
  switches.marking_rate.set(3);
  turn_on([](unsigned /*index*/) { return 0U; });
  const Outcome outcome = contend(10);
  const double packets = 10e6 * 16 / 8 / 4122;
  EXPECT_NEAR(marks_at(h(5)), packets / 4, packets / 40);
  EXPECT_LT(marks_at(h(4)), 5U);
  EXPECT_NEAR(outcome.flows[0].notifications, marks_at(h(5)) / 3.0, packets / 60);
  EXPECT_EQ(pma_word({h(6), 1}, Attr::kPortRcvConCtrl, 8), outcome.flows[0].notifications);
  EXPECT_EQ(pma_word({h(6), 1}, Attr::kPortSlRcvBecn, 4), outcome.flows[0].notifications);
  EXPECT_EQ(pma_word({h(5), 1}, Attr::kPortSlRcvFecn, 4), marks_at(h(5)));
  EXPECT_NEAR(pma_word({kRight, 5}, Attr::kPortXmitConCtrl, 4), 10e6 / 4, 1e4);

  const auto read_log = [this] {
    return gmp(kRight, cc_get(Attr::kCongestionLog)).value().read<SwitchCongestionLog>(32);
  };
  const SwitchCongestionLog log = read_log();
  EXPECT_TRUE(log.ports.has(5));
  EXPECT_FALSE(log.ports.has(4));
  EXPECT_NEAR(log.events.get(), packets / 4, packets / 40);
  EXPECT_EQ(log.entries[14].dlid.get(), lid(h(5)));
  EXPECT_EQ(read_log().events.get(), 0);
  const auto sender = gmp(h(6), cc_get(Attr::kCongestionLog)).value().read<CaCongestionLog>(32);
  EXPECT_EQ(sender.levels.get(), 1);
  EXPECT_EQ(sender.entries[0].remote_lid.get(), lid(h(5)));
}

TEST_F(Controlled, AVictimPortMarksIfItsMaskSaysSo) {
  switches.victim_mask.add(kTrunk);
  turn_on([](unsigned /*index*/) { return 0U; });
  contend(10);
  EXPECT_NEAR(marks_at(h(4)), 10e6 * 16 / 8 / 4122 / 6 / 2, 50);
}

TEST_F(Controlled, ShortPacketsAndPortsWithNoThresholdAreNotMarked) {
  switches.packet_size = 66;
  turn_on();
  contend(1);
  switches.packet_size = 0;
  turn_on();
  SwitchPortCongestionSetting ports{};
  ports[5].flags_and_threshold = Nibbles::of(PortCongestionSetting::kValid, 0);
  must(kRight, cc_set(Attr::kSwitchPortCongestionSetting, ports));
  measure({flow(h(6), h(5)), flow(h(7), h(5))}, {.duration_ns = kMillisecondNs});
  EXPECT_EQ(marks_at(h(5)), 0U);
  ports =
      data_of<SwitchPortCongestionSetting>(gmp(kRight, cc_get(Attr::kSwitchPortCongestionSetting)));
  EXPECT_EQ(ports[4].flags_and_threshold.low(), 15);
  EXPECT_EQ(ports[5].flags_and_threshold.low(), 0);
}

TEST_F(Controlled, TheTablesEntryIsAGapAfterEachPacketOfAQpOrOfAnSl) {
  cas.entries[0].ccti_min = 12;
  const auto quarters = [](unsigned i) { return 2U << 14 | i; };
  const std::vector flows{flow(h(2), h(1)), flow(h(2), h(3))};
  turn_on(quarters);
  EXPECT_NEAR(measure(flows, {.duration_ns = 4 * kMillisecondNs}).gbps(1), kHostGbps / 4, 0.05);
  cas.port_control.set(CaCongestionSetting::kByLevel);
  turn_on(quarters);
  const Outcome shared = measure(flows, {.duration_ns = 4 * kMillisecondNs});
  EXPECT_NEAR(shared.gbps(0), kHostGbps / 8, 0.05);
  EXPECT_NEAR(shared.gbps(1), kHostGbps / 8, 0.05);
}

TEST_F(Controlled, TheAgentRefusesWhatItLacks) {
  const auto status = [this](std::uint32_t node, const Mad& mad) {
    return status_of(gmp(node, mad));
  };
  EXPECT_EQ(status(h(2), cc_get(Attr::kSwitchCongestionSetting)), MadStatus::kUnsupportedAttribute);
  EXPECT_EQ(status(kLeft, cc_get(Attr::kCaCongestionSetting)), MadStatus::kUnsupportedAttribute);
  EXPECT_EQ(status(kLeft, cc_get(Attr::kSwitchPortCongestionSetting, 1)), MadStatus::kInvalidValue);
  EXPECT_EQ(status(h(2), cc_set(Attr::kCongestionControlTable, CongestionControlTable{}, 2)),
            MadStatus::kInvalidValue);
  EXPECT_EQ(
      status(h(2), cc_set(Attr::kCongestionControlTable, CongestionControlTable{Be16::of(128)})),
      MadStatus::kInvalidValue);
  SwitchPortCongestionSetting starving{};
  starving[1].flags_and_threshold = Nibbles::of(0xc, 1);
  EXPECT_EQ(status(kLeft, cc_set(Attr::kSwitchPortCongestionSetting, starving)),
            MadStatus::kInvalidValue);
}

TEST_F(Controlled, AKeyGuardsTheAgentAndItsLeaseEndsTheProtectionOfGets) {
  must(kLeft, cc_set(Attr::kCongestionKeyInfo,
                     CongestionKeyInfo{Be64::of(5), Be16::of(0x8000), Be16::of(10), {}}));
  EXPECT_FALSE(gmp(kLeft, cc_get(Attr::kTimeStamp)));
  sim::run_for(11 * kSecondNs);
  EXPECT_TRUE(gmp(kLeft, cc_get(Attr::kTimeStamp)));
  EXPECT_FALSE(gmp(kLeft, cc_set(Attr::kSwitchCongestionSetting, switches)));
  must(kLeft, cc_set(Attr::kSwitchCongestionSetting, switches, 0, 5));
  EXPECT_EQ(
      data_of<CongestionKeyInfo>(gmp(kLeft, cc_get(Attr::kCongestionKeyInfo))).violations.get(), 2);
}

struct Tapped {
  std::vector<Bytes> packets;
  std::vector<std::uint64_t> times_ns;
  softib_fabric* fabric;
};

TEST_F(Controlled, ACaptureHasTheMarksTheCnpsAndVirtualTimes) {
  switches.marking_rate.set(0);
  turn_on();
  static constexpr softib_tap_ops kOps{
      [](void* context, const void* bytes, std::uint32_t length, bool /*outbound*/) {
        auto& tapped = *static_cast<Tapped*>(context);
        const auto* first = static_cast<const std::uint8_t*>(bytes);
        tapped.packets.emplace_back(first, first + length);
        softib_fabric_time_ns(tapped.fabric, &tapped.times_ns.emplace_back());
      },
      [](void* /*context*/) {}};
  Tapped tapped{{}, {}, fabric};
  softib_tap* tap = nullptr;
  ASSERT_EQ(softib_fabric_add_tap(fabric, {h(5), 1}, &kOps, &tapped, &tap, &error), 0);
  measure({flow(h(6), h(5)), flow(h(7), h(5))}, {.duration_ns = 50'000});
  softib_fabric_remove_tap(tap);

  EXPECT_EQ(tapped.times_ns.at(1) - tapped.times_ns.at(0), 4122U / 2);
  std::set<std::array<std::size_t, 3>> kinds;
  for (const Bytes& packet : tapped.packets) {
    kinds.insert({packet.size(), packet[8], packet[12]});
  }
  EXPECT_THAT(kinds, testing::ElementsAre(std::array<std::size_t, 3>{42, 0x80, 0x40},
                                          std::array<std::size_t, 3>{4122, 0x24, 0},
                                          std::array<std::size_t, 3>{4122, 0x24, 0x80}));
}

}  // namespace
}  // namespace softib::test
