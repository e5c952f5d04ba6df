// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Bursts that take their sender's last way again.
#include <random>

#include "fabric/rig.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::test {
namespace {

class Ways : public ActiveSubnet {
 protected:
  // Of each packet that reaches b: its PSN and its lane.
  using Arrivals = std::vector<std::pair<std::uint32_t, int>>;

  fabric::Fabric& model() { return *static_cast<fabric::Fabric*>(fabric); }

  bool knows_way(const Burst& burst) {
    return host().way.suits(model().nodes()[a]->port(1), burst, model().mutex.edition());
  }

  Arrivals send(Burst burst, Sender& sender) {
    host(b).inbox.clear();
    Runner runner;
    {
      const ReadSection section;
      host().ca.port(1).transmit(burst, sender, runner);
    }
    runner.run();
    Arrivals arrivals;
    for (const Received& each : host(b).inbox) {
      for (std::uint32_t i = 0; i < each.burst.packets; ++i) {
        arrivals.emplace_back(each.burst.psn + i, each.burst.vl);
      }
    }
    return arrivals;
  }

  void change(unsigned kind, bool harmful) {
    if (kind == 0) {
      route(right, lid(b), harmful ? 0xff : 1);
    } else if (kind == 1) {
      change_port({left, 3}, [&](PortInfo& info) {
        info.neighbor_mtu_and_sm_sl = Nibbles::of(harmful ? kMtu256 : kMtu4096, 0);
      });
    } else if (kind == 2) {
      change_port({right, 1}, [&](PortInfo& info) {
        info.operational_vls_and_enforcement = Nibbles::of(0, harmful ? 0xc : 0);
      });
    } else if (kind == 3) {
      const std::uint64_t map = harmful ? 0xf200'0000'0000'0000 : 0x3100'0000'0000'0000;
      program(right, set(Attr::kSlToVlMappingTable, 3 << 8 | 1, Be64::of(map)));
    } else {
      fault({b, 1}, {.loss = harmful ? +SOFTIB_PROBABILITY_ONE : 0U});
    }
  }
};

TEST_F(Ways, ABurstFaresAsThatOfASenderWhoKnowsNone) {
  struct Stranger final : Sender {
    void resume() override {}
  };
  std::mt19937 random(1);
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  int known = 0;
  for (int step = 0; step < 4000; ++step) {
    if (one_in(10)) {
      const unsigned kind = random() % 5;
      change(kind, one_in(4));
    }
    Burst burst = host().data(one_in(10) ? lid(far) : lid(b), 3);
    burst.sl = one_in(10) ? 1 : 0;
    burst.p_key = one_in(10) ? 0x8001 : kDefaultPKey;
    if (one_in(10)) {
      burst.mtu = 512;
      burst.packets = 2;
    }
    known += knows_way(burst) ? 1 : 0;
    Stranger stranger;
    ASSERT_EQ(send(burst, host()), send(burst, stranger)) << "at step " << step;
  }
  EXPECT_GT(known, 400);
}

TEST_F(Ways, ABurstIsCountedAtEachPortOfAKnownOne) {
  const auto counts = [&] {
    return std::array{
        counter({a, 1}, SOFTIB_COUNTER_XMIT_DATA),     counter({left, 1}, SOFTIB_COUNTER_RCV_DATA),
        counter({left, 3}, SOFTIB_COUNTER_XMIT_DATA),  counter({right, 3}, SOFTIB_COUNTER_RCV_DATA),
        counter({right, 1}, SOFTIB_COUNTER_XMIT_DATA), counter({b, 1}, SOFTIB_COUNTER_RCV_DATA)};
  };
  auto expected = counts();
  for (std::uint64_t& words : expected) {
    words += 7 * (8 + 12 + 256 + 4) / 4;
  }
  send(host().data(lid(b), 2), host());
  ASSERT_TRUE(knows_way(host().data(lid(b), 5)));
  send(host().data(lid(b), 5), host());
  EXPECT_EQ(counts(), expected);
}

TEST_F(Ways, NoneIsNotedInTheMiddleOfAChange) {
  const Burst burst = host().data(lid(near));
  send(burst, host());
  EXPECT_TRUE(knows_way(burst));
  const Guard guard(model().mutex);
  EXPECT_FALSE(knows_way(burst));
  send(burst, host());
  EXPECT_FALSE(knows_way(burst));
}

}  // namespace
}  // namespace softib::test
