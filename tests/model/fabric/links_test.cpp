// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Links that are drained, that flap, and that train to less than their cables.
#include <cerrno>

#include "fabric/rig.hpp"

namespace softib::test {
namespace {

class Links : public ActiveSubnet {
 protected:
  void drain(softib_port_id id, bool drained) {
    ASSERT_EQ(softib_fabric_drain(fabric, id, drained, &error), 0) << error.text;
  }

  bool is_up(softib_port_id id) { return state(id).active_width != 0; }

  // The milliseconds at which a link is found changed.
  std::vector<int> changes_within(softib_port_id id, int duration_ms) {
    std::vector<int> times;
    for (int ms = 1; ms <= duration_ms; ++ms) {
      const bool was_up = is_up(id);
      sim::run_for(kMillisecondNs);
      if (is_up(id) != was_up) {
        times.push_back(ms);
      }
    }
    return times;
  }
};

constexpr softib_fault kFlap{.flap_period_ns = 100 * kMillisecondNs,
                             .flap_down_ns = 20 * kMillisecondNs};

TEST_F(Links, UndoingADrainLeavesWhatWasPulledApartFromIt) {
  plug({right, 1}, false);
  drain({right, 0}, true);
  drain({left, 0}, true);
  EXPECT_EQ(state({b, 1}).pulled, SOFTIB_PULL_CABLE | SOFTIB_PULL_PEER);

  drain({right, 0}, false);
  EXPECT_TRUE(is_up({right, 2}));
  EXPECT_FALSE(is_up({right, 1}));
  EXPECT_FALSE(is_up({right, 3}));
  EXPECT_EQ(state({right, 3}).pulled, SOFTIB_PULL_PEER);
  EXPECT_EQ(state({left, 3}).pulled, SOFTIB_PULL_NODE);
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_LINK_DOWNED), 1U);

  drain({left, 3}, false);
  EXPECT_TRUE(is_up({right, 3}));
  EXPECT_FALSE(is_up({left, 2}));
}

TEST_F(Links, PluggingOverridesEveryPullAndAFaultForgetsNone) {
  drain({right, 0}, true);
  plug({right, 1}, false);
  fault({right, 1}, {.loss = 1});
  EXPECT_EQ(state({right, 1}).pulled, SOFTIB_PULL_CABLE | SOFTIB_PULL_NODE);
  plug({far, 1}, true);
  EXPECT_TRUE(is_up({right, 2}));
  ASSERT_EQ(softib_fabric_set_node_links(fabric, right, true, &error), 0);
  EXPECT_TRUE(is_up({right, 1}));
  EXPECT_TRUE(is_up({right, 3}));
}

TEST_F(Links, AFlapTakesALinkDownAtTheEndOfEachPeriodWithATrap) {
  fault({left, 2}, kFlap);
  EXPECT_EQ(changes_within({near, 1}, 290), (std::vector{80, 100, 180, 200, 280}));
  EXPECT_EQ(counter({near, 1}, SOFTIB_COUNTER_LINK_DOWNED), 3U);
  EXPECT_EQ(host().traps(TrapNumber::kLinkStateChange).size(), 5U);
  EXPECT_EQ(state({left, 2}).pulled, 0);

  fault({left, 2}, {});
  EXPECT_EQ(port_state({near, 1}), PortState::kInit);
  EXPECT_TRUE(changes_within({near, 1}, 300).empty());
}

TEST_F(Links, AFlapPlugsNoCableThatIsPulled) {
  fault({left, 2}, kFlap);
  plug({left, 2}, false);
  EXPECT_TRUE(changes_within({near, 1}, 310).empty());
  plug({left, 2}, true);
  EXPECT_EQ(changes_within({near, 1}, 100), (std::vector{70, 90}));
}

TEST_F(Links, ASeedFixesAFlapsTimesWithinHalfOfTheirMeans) {
  const auto times = [&](softib_port_id id, std::uint64_t seed) {
    softib_fault flap = kFlap;
    flap.flap_random = true;
    flap.seed = seed;
    fault(id, flap);
    return changes_within(id, 1000);
  };
  const std::vector<int> first = times({left, 2}, 7);
  ASSERT_GT(first.size(), 12U);
  for (std::size_t i = 1; i < first.size(); ++i) {
    const int mean_ms = i % 2 == 1 ? 20 : 80;
    EXPECT_NEAR(first[i] - first[i - 1], mean_ms, mean_ms / 2.0 + 1);
  }
  EXPECT_EQ(times({near, 1}, 7), first);
  EXPECT_NE(times({left, 2}, 8), first);
  EXPECT_NE(times({right, 2}, 7), first);
}

TEST_F(Links, ADegradedCableRetrainsBelowWhatItsPortsSupportUntilItIsCleared) {
  fault({left, 3}, {.width = 1, .speed = SOFTIB_SPEED_QDR});
  EXPECT_EQ(port_state({right, 3}), PortState::kInit);
  EXPECT_EQ(state({right, 3}).active_width, 1);
  EXPECT_EQ(state({right, 3}).active_speed, SOFTIB_SPEED_QDR);
  EXPECT_EQ(state({right, 3}).width, 4);
  EXPECT_NE(port_info({left, 3}).link_width_supported & 2, 0);
  order({left, 3}, PhysState::kPolling);
  EXPECT_EQ(state({right, 3}).active_width, 1);

  fault({left, 3}, {.loss = 1, .width = 1, .speed = SOFTIB_SPEED_QDR});
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_LINK_DOWNED), 2U);
  fault({left, 3}, {});
  EXPECT_EQ(state({right, 3}).active_width, 4);
  EXPECT_EQ(state({right, 3}).active_speed, SOFTIB_SPEED_HDR);
}

TEST_F(Links, AFlapOrALimitOutOfRangeIsRefusedWithItsCause) {
  for (const auto& [bad, cause] : std::initializer_list<std::pair<softib_fault, std::string>>{
           {{.flap_down_ns = kSecondNs}, "needs a period"},
           {{.flap_random = true}, "needs a period"},
           {{.flap_period_ns = SOFTIB_MAX_FLAP_NS + 1, .flap_down_ns = kSecondNs}, "86400 s"},
           {{.flap_period_ns = kSecondNs}, "at least 1 ms"},
           {{.flap_period_ns = kSecondNs, .flap_down_ns = kSecondNs}, "at least 1 ms"},
           {{.flap_period_ns = kSecondNs, .flap_down_ns = 2 * kSecondNs}, "at least 1 ms"},
           {{.width = 3}, "lanes, not 3"},
           {{.speed = 9}, "speed 9"}}) {
    EXPECT_EQ(softib_fabric_set_fault(fabric, {left, 3}, &bad, &error), -EINVAL);
    EXPECT_NE(std::string(error.text).find(cause), std::string::npos) << error.text;
  }
  EXPECT_TRUE(sim::idle());
}

}  // namespace
}  // namespace softib::test
