// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Doorbells, workers and commands on real threads.
#include <atomic>
#include <memory>
#include <thread>

#include "hca/process.hpp"
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

// Repeats a function on a thread of its own, for as long as it is in scope.
class Background {
 public:
  explicit Background(std::function<void()> function)
      : thread_([function = std::move(function)](const std::stop_token& stop) {
          while (!stop.stop_requested()) {
            function();
            std::this_thread::yield();
          }
        }) {}

 private:
  std::jthread thread_;
};

Completion await(Cq& cq) {
  for (;;) {
    if (const std::optional<Completion> completion = cq.poll()) {
      return *completion;
    }
    std::this_thread::yield();
  }
}

// Writes to the peer's upper half, reads it back, and counts the rounds in the peer's last word.
void exchange(End& self, const End& peer, std::uint32_t rounds) {
  constexpr std::uint32_t kQuarter = kMemoryBytes / 4;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    const std::uint32_t length = round % 16 == 0 ? kQuarter - 8 : round;
    const Bytes bytes = pattern(length, round);
    self.mr.write(0, bytes);
    Send add = rdma(SOFTIB_WR_ATOMIC_FETCH_AND_ADD, {self.mr.sge(2 * kQuarter - 8, 8)}, peer.mr,
                    kMemoryBytes - 8);
    add.wr.rdma.compare_add = 1;
    self.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {self.mr.sge(0, length)}, peer.mr, 2 * kQuarter));
    self.qp.post(rdma(SOFTIB_WR_RDMA_READ, {self.mr.sge(kQuarter, length)}, peer.mr, 2 * kQuarter));
    self.qp.post(add);
    for (int i = 0; i < 3; ++i) {
      ASSERT_EQ(await(self.send_cq).status, SOFTIB_WC_SUCCESS);
    }
    ASSERT_TRUE(self.mr.read(kQuarter, length) == bytes);
    ASSERT_EQ(self.mr.word(2 * kQuarter - 8), round);
  }
}

// The clock stands still, so a lost wake-up is never hidden by a retry.
TEST(Threads, BothEndsSendAtOnce) {
  for (const bool user : {true, false}) {
    Rig rig(SOFTIB_QPT_RC, user);
    rig.link.logging = false;
    rig.a.mr.set_word(kMemoryBytes - 8, 0);
    const Background first_worker(sim::run);
    const Background second_worker(sim::run);
    const std::jthread other([&] { exchange(rig.b, rig.a, 300); });
    exchange(rig.a, rig.b, 300);
  }
}

// A second doorbell reads the same requests' buffers meanwhile, and may be the slower of the two.
TEST(Threads, StrictEndsSendAtOnce) {
  Rig rig(SOFTIB_QPT_RC, true, 1);
  rig.reconnect([](softib_hw_qp_attr& attr) { attr.timeout = 0; });
  rig.link.logging = false;
  {
    const Background clock([] { sim::run_for(100 * kMicrosecondNs); });
    const Background doorbell([&] { rig.b.qp.doorbell(); });
    for (std::uint32_t round = 0; round < 50; ++round) {
      const std::jthread other([&] {
        rig.a.qp.post(rig.write(1000));
        EXPECT_EQ(await(rig.a.send_cq).status, SOFTIB_WC_SUCCESS);
      });
      rig.b.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {rig.b.mr.sge(4096, 100'000)}, rig.a.mr, 4096));
      EXPECT_EQ(await(rig.b.send_cq).status, SOFTIB_WC_SUCCESS);
    }
  }
  EXPECT_TRUE(rig.link.mistakes.empty());
}

// The sanitizer reports any touch of a region's memory, or a QP's, once it has been freed.
TEST(Threads, TargetsCanBeDestroyedUnderTraffic) {
  Rig rig(SOFTIB_QPT_UC);
  rig.link.logging = false;
  const Background worker(sim::run);
  for (int round = 0; round < 100; ++round) {
    auto target = std::make_unique<Mr>(rig.b.adapter, kMemoryBytes);
    auto qp = std::make_unique<Qp>(rig.b.adapter, rig.b.send_cq, rig.b.recv_cq,
                                   Qp::Options{SOFTIB_QPT_UC});
    qp->connect(path_to(rig.a.lid, rig.a.qp.qpn));
    rig.a.qp.modify(SOFTIB_QPS_RESET);
    rig.a.qp.connect(path_to(rig.b.lid, qp->qpn));

    const Send write = rdma(SOFTIB_WR_RDMA_WRITE, {rig.a.mr.sge(0, kMemoryBytes)}, *target);
    const Background sender([&] {
      rig.a.qp.post(write);
      EXPECT_EQ(await(rig.a.send_cq).status, SOFTIB_WC_SUCCESS);
    });
    while (qp->query().rq_psn == 0) {
      std::this_thread::yield();
    }
    if (round % 2 == 0) {
      target.reset();
    } else {
      qp.reset();
    }
  }
}

// The sanitizer reports any touch of a page that has moved. No RNR NAK needs the clock here.
TEST(Threads, PagesMoveUnderTraffic) {
  constexpr std::uint32_t kHalf = 20 * Process::kPage;
  Rig rig;
  rig.link.logging = false;
  Process process(rig.a.adapter, 2 * kHalf);
  const Background worker(sim::run);
  const Background pager([&] { process.serve(); });
  std::uint32_t moves = 0;
  const Background mover([&] {
    process.move(std::uint64_t{++moves} * 7 * Process::kPage % (2 * kHalf));
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  });
  for (std::uint32_t round = 0; round < 100; ++round) {
    process.write(0, pattern(kHalf, round));
    rig.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {process.sge(0, kHalf)}, rig.b.mr));
    rig.a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {process.sge(kHalf, kHalf)}, rig.b.mr));
    ASSERT_EQ(await(rig.a.send_cq).status, SOFTIB_WC_SUCCESS);
    ASSERT_EQ(await(rig.a.send_cq).status, SOFTIB_WC_SUCCESS);
    ASSERT_TRUE(process.read(kHalf, kHalf) == pattern(kHalf, round));
  }
}

}  // namespace
}  // namespace softib::driver
