// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Long messages on a fabric where nothing waits, and long ways.
#include <gtest/gtest.h>

#include "base/work.hpp"
#include "support/chain.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

// Two long bursts and a bit, at an MTU of 4096.
constexpr std::uint32_t kHugeBytes = (2U << 20) + 5000;

// Gives the packets that came back.
std::uint64_t transfer(Line& line, softib_wr_opcode opcode, std::uint8_t seed) {
  Mr& from = opcode == SOFTIB_WR_RDMA_READ ? line.b.mr : line.a.mr;
  const Mr& to = opcode == SOFTIB_WR_RDMA_READ ? line.a.mr : line.b.mr;
  const std::uint64_t before = line.chain.counter({0, 1}, SOFTIB_COUNTER_RCV_PKTS);
  from.write(3, pattern(kHugeBytes, seed));
  if (opcode == SOFTIB_WR_SEND) {
    line.b.qp.post_recv(0, {to.sge(3, kHugeBytes)});
  }
  line.a.qp.post(rdma(opcode, {line.a.mr.sge(3, kHugeBytes)}, line.b.mr, 3));
  EXPECT_TRUE(sim::run_until_idle());
  const std::optional<Completion> done = line.a.cq.poll();
  EXPECT_TRUE(done && done->status == SOFTIB_WC_SUCCESS);
  EXPECT_TRUE(to.read(3, kHugeBytes) == pattern(kHugeBytes, seed));
  return line.chain.counter({0, 1}, SOFTIB_COUNTER_RCV_PKTS) - before;
}

TEST(LongBursts, HaveAnAckForEach256PacketsUnlessACableDelays) {
  Line line(SOFTIB_QPT_RC, 1, kHugeBytes + 3);
  EXPECT_EQ(transfer(line, SOFTIB_WR_RDMA_WRITE, 1), 3U);
  EXPECT_EQ(transfer(line, SOFTIB_WR_SEND, 2), 3U);
  EXPECT_EQ(transfer(line, SOFTIB_WR_RDMA_READ, 3), 514U);

  line.chain.set_fault({2, 1}, {.delay_ns = kMillisecondNs});
  EXPECT_EQ(transfer(line, SOFTIB_WR_RDMA_WRITE, 4), 33U);
}

TEST(LongBursts, SurviveLosses) {
  Line line(SOFTIB_QPT_RC, 2, kHugeBytes + 3);
  line.chain.set_fault({1, 1}, {.seed = 3, .loss = SOFTIB_PROBABILITY_ONE / 50});
  transfer(line, SOFTIB_WR_RDMA_WRITE, 1);
  transfer(line, SOFTIB_WR_SEND, 2);
  transfer(line, SOFTIB_WR_RDMA_READ, 3);
  EXPECT_GT(line.chain.counter({1, 1}, SOFTIB_COUNTER_RCV_ERRORS), 10U);
}

TEST(LongWays, AreCountedWhetherOrNotThereIsMemoryToNoteThem) {
  constexpr std::uint32_t kSwitches = 20;
  for (const bool short_of_memory : {false, true}) {
    Line line(SOFTIB_QPT_RC, kSwitches);
    if (short_of_memory) {
      sim::fail_allocation(0);
    }
    for (int i = 0; i < 3; ++i) {
      line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, 8)}, line.b.mr));
    }
    EXPECT_EQ(sim::stop_failing_allocation(), short_of_memory);
    EXPECT_EQ(line.a.cq.poll_all().size(), 3U);
    for (std::uint32_t i = 0; i < kSwitches; ++i) {
      EXPECT_EQ(line.chain.counter({Chain::kFirstSwitch + i, 2}, SOFTIB_COUNTER_RCV_DATA),
                line.chain.counter({0, 1}, SOFTIB_COUNTER_RCV_DATA));
    }
  }
}

}  // namespace
}  // namespace softib::driver
