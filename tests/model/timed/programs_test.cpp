// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Real QPs on a timed fabric, whose clock follows the test's.
#include <atomic>
#include <thread>

#include "support/chain.hpp"
#include "timed/timed_rig.hpp"

namespace softib::test {
namespace {

constexpr std::uint32_t kMessageBytes = 1U << 20;

class Programs : public testing::Test {
 protected:
  // Its links are 4xHDR.
  Programs() : line(SOFTIB_QPT_RC, 1, kMessageBytes, {.timing = {.enabled = true}}) {
    line.a.mr.write(0, driver::pattern(kMessageBytes));
  }

  void post(softib_wr_opcode opcode, std::uint32_t bytes = kMessageBytes) {
    line.a.qp.post(driver::rdma(opcode, {line.a.mr.sge(0, bytes)}, line.b.mr));
  }

  // On the wall clock, to a tenth of a millisecond.
  double ms_until_complete(softib_wc_status status = SOFTIB_WC_SUCCESS,
                           std::uint64_t step_us = 100) {
    const std::uint64_t start_ns = now_ns();
    std::optional<driver::Completion> done;
    for (int steps = 0; steps < 100'000 && !(done = line.a.cq.poll()); ++steps) {
      sim::run_for(step_us * kMicrosecondNs);
    }
    EXPECT_EQ(done.value().status, status);
    return static_cast<double>(now_ns() - start_ns) / 1e6;
  }

  template <typename Change>
  void reconnect(Change change) {
    softib_hw_qp_attr attr = driver::path_to(line.b.lid, line.b.qp.qpn);
    attr.path_mtu = kMtu4096;
    change(attr);
    line.reconnect();
    ASSERT_EQ(line.a.qp.modify(SOFTIB_QPS_RESET), 0);
    line.a.qp.connect(attr);
  }

  // From the unattached host to b.
  Traffic compete(std::uint64_t duration_ns) {
    const softib_flow rival = flow(2, 1);
    const softib_traffic_params params{.duration_ns = duration_ns};
    softib_traffic* made = nullptr;
    EXPECT_EQ(softib_fabric_start_traffic(line.chain.fabric(), &params, &rival, 1, &made, nullptr),
              0);
    return {made, softib_traffic_destroy};
  }

  softib_clock clock() {
    softib_clock found{};
    softib_fabric_query_clock(line.chain.fabric(), &found);
    return found;
  }

  // At 200 Gb/s over 1000.
  static constexpr double kMessageMs = kMessageBytes / kEfficiency * 8 / 200e3;

  driver::Line line;
};

TEST_F(Programs, AWriteAndAReadTakeTheLinksTimeTimesTheSlowdown) {
  post(SOFTIB_WR_RDMA_WRITE);
  EXPECT_NEAR(ms_until_complete(), kMessageMs, 1);
  EXPECT_EQ(line.b.mr.read(0, kMessageBytes), driver::pattern(kMessageBytes));
  line.b.mr.write(0, driver::pattern(kMessageBytes, 2));
  post(SOFTIB_WR_RDMA_READ);
  EXPECT_NEAR(ms_until_complete(), kMessageMs, 1);
  EXPECT_EQ(line.a.mr.read(0, kMessageBytes), driver::pattern(kMessageBytes, 2));
  EXPECT_TRUE(clock().paced);
  EXPECT_EQ(clock().waited_ns, 0U);
}

TEST_F(Programs, AWriteHalvesBesideAFlow) {
  const Traffic rival = compete(kMillisecondNs);
  post(SOFTIB_WR_RDMA_WRITE);
  EXPECT_NEAR(ms_until_complete(), 2 * kMessageMs, 2);
}

TEST_F(Programs, TrafficThatIsStoppedWhileItWarmsUpReportsAllItsTime) {
  const Traffic rival = compete(kSecondNs);
  sim::run_for(100 * kMillisecondNs);
  softib_traffic_stop(rival.get());
  EXPECT_NEAR(outcome_of(rival).state.elapsed_ns, 100'000, 100);
  EXPECT_NEAR(outcome_of(rival).gbps(0), 200 * kEfficiency, 1);
}

TEST_F(Programs, AStaticRateSpacesThePackets) {
  // 10 Gb/s is 4xSDR, which has 8 of data.
  reconnect([](softib_hw_qp_attr& attr) { attr.av.static_rate = 3; });
  post(SOFTIB_WR_RDMA_WRITE);
  EXPECT_NEAR(ms_until_complete(), 25 * kMessageMs, 10);
}

TEST_F(Programs, TimeoutsRunOnVirtualTime) {
  reconnect([](softib_hw_qp_attr& attr) {
    attr.timeout = 14;
    attr.retry_cnt = 1;
  });
  line.chain.set_fault({1, 1}, {.loss = SOFTIB_PROBABILITY_ONE});
  post(SOFTIB_WR_RDMA_WRITE, 8);
  EXPECT_NEAR(ms_until_complete(SOFTIB_WC_RETRY_EXC_ERR, 10'000), 2 * 4.096 * (1 << 14), 20);
}

TEST_F(Programs, IfTheHostFallsBehindTimeWaitsAndNothingTimesOut) {
  reconnect([](softib_hw_qp_attr& attr) {
    attr.timeout = SOFTIB_MIN_ACK_TIMEOUT;
    attr.retry_cnt = 0;
  });
  const std::uint64_t start_ns = clock().time_ns;
  post(SOFTIB_WR_RDMA_WRITE);
  sim::stall_for(3600 * kSecondNs);
  ms_until_complete();
  EXPECT_EQ(line.b.mr.read(0, kMessageBytes), driver::pattern(kMessageBytes));
  EXPECT_TRUE(clock().behind);
  EXPECT_NEAR(clock().waited_ns, 3600e9, 0.2e9);
  EXPECT_LT(clock().time_ns - start_ns, 200 * kMicrosecondNs);
  sim::run_for(2 * kSecondNs);
  EXPECT_FALSE(clock().behind);
}

TEST_F(Programs, AnIdleFabricSetsNoTimer) {
  reconnect([](softib_hw_qp_attr& attr) { attr.timeout = 0; });
  post(SOFTIB_WR_RDMA_WRITE);
  ms_until_complete();
  sim::run_for(kMillisecondNs);
  EXPECT_TRUE(sim::idle());
}

TEST_F(Programs, ARemoteCableIsRefused) {
  const softib_remote_params params{.datagram_bytes = 1472};
  softib_remote* remote = nullptr;
  softib_error error;
  EXPECT_EQ(softib_fabric_add_remote(line.chain.fabric(), {3, 4}, &params, &remote, &error),
            -EOPNOTSUPP);
}

// ThreadSanitizer runs this too.
TEST_F(Programs, ThreadsPostQueryAndDestroyQpsWhileTimePasses) {
  const Traffic rival = compete(kSecondNs);
  std::atomic<bool> done = false;
  std::thread worker([&] {
    while (!done) {
      sim::run_for(kMillisecondNs);
    }
  });
  for (int round = 0; round < 20; ++round) {
    post(SOFTIB_WR_RDMA_WRITE, 200'000);
    {
      driver::Qp passing(line.a.adapter, line.a.cq, line.a.cq, {.type = SOFTIB_QPT_UC});
      passing.connect(driver::path_to(3, 77));
      driver::Send send = driver::request(SOFTIB_WR_SEND, {line.a.mr.sge(0, 300'000)});
      send.wr.flags = 0;
      passing.post(send);
    }
    for (bool complete = false; !complete;) {
      const std::optional<driver::Completion> completion = line.a.cq.poll();
      complete = completion && completion->qpn == line.a.qp.qpn;
      EXPECT_TRUE(!complete || completion->status == SOFTIB_WC_SUCCESS);
      static_cast<void>(line.chain.counter({3, 2}, SOFTIB_COUNTER_XMIT_WAIT));
    }
  }
  done = true;
  worker.join();
}

}  // namespace
}  // namespace softib::test
