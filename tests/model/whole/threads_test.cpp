// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adapters, cables and control on real threads, above all for ThreadSanitizer.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "support/chain.hpp"
#include "support/network.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

// Writes, adds and reads through QPs and regions that it keeps making anew.
void run_checked_traffic(Station& near, Station& far, std::uint32_t seed) {
  constexpr std::uint32_t kLength = 20'000;
  for (std::uint32_t round = 0; round < 10; ++round) {
    Cq cq(near.adapter, 8);
    Cq far_cq(far.adapter, 8);
    Mr source(near.adapter, 2 * kLength + 8);
    Mr target(far.adapter, kLength + 8);
    Qp qp(near.adapter, cq, cq, {});
    Qp peer(far.adapter, far_cq, far_cq, {});
    softib_hw_qp_attr path = path_to(far.lid, peer.qpn);
    path.timeout = 16;
    qp.connect(path);
    peer.connect(path_to(near.lid, qp.qpn));
    Send add =
        rdma(SOFTIB_WR_ATOMIC_FETCH_AND_ADD, {source.sge(2 * kLength, 8)}, target, kLength, 1);
    add.wr.rdma.compare_add = 1;

    for (std::uint32_t i = 0; i < 5; ++i) {
      source.write(0, pattern(kLength, seed + i));
      qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {source.sge(0, kLength)}, target, 0, 0));
      qp.post(add);
      qp.post(rdma(SOFTIB_WR_RDMA_READ, {source.sge(kLength, kLength)}, target, 0, 2));
      for (std::uint64_t id = 0; id < 3; std::this_thread::yield()) {
        if (const auto done = cq.poll()) {
          ASSERT_EQ(done->status, SOFTIB_WC_SUCCESS);
          ASSERT_EQ(done->wr_id, id++);
        }
      }
      ASSERT_EQ(source.read(kLength, kLength), pattern(kLength, seed + i));
      ASSERT_EQ(source.word(2 * kLength), i);
    }
  }
}

TEST(Threads, DataIsRightWhileFaultsTapsAndQueriesComeAndGo) {
  Line line(SOFTIB_QPT_RC, 2);
  softib_fabric* fabric = line.chain.fabric();
  constexpr softib_port_id kRemote{Chain::kFirstSwitch, 4};
  Plug left(fabric, kRemote, nullptr);
  const Plug right(fabric, {Chain::kFirstSwitch + 1, 4}, &left);
  sim::run();
  line.chain.activate();
  line.chain.route(kRemote.node, line.b.lid, kRemote.port);

  std::atomic<int> running = 3;
  std::vector<std::jthread> threads;
  for (std::uint32_t i = 0; i < 3; ++i) {
    threads.emplace_back([&, i] {
      run_checked_traffic(i == 0 ? line.b : line.a, i == 0 ? line.a : line.b, 100 * i);
      --running;
    });
  }
  threads.emplace_back([&] {
    while (running != 0) {
      sim::run();
      std::this_thread::yield();
    }
  });

  static constexpr softib_tap_ops kOps{[](void*, const void*, std::uint32_t, bool) {},
                                       [](void*) {}};
  for (std::uint32_t turn = 0; running != 0; ++turn) {
    const softib_port_id port = turn % 2 == 0 ? kRemote : softib_port_id{1, 1};
    const std::uint32_t chance = turn % 3 == 0 ? SOFTIB_PROBABILITY_ONE / 100 : 0;
    line.chain.set_fault(port, {turn % 5 == 0 ? kMillisecondNs : 0, turn, chance, chance});
    softib_tap* tap = nullptr;
    EXPECT_EQ(softib_fabric_add_tap(fabric, port, &kOps, nullptr, &tap, nullptr), 0);
    sim::run_for(kMillisecondNs);
    softib_fabric_remove_tap(tap);
    softib_incident incident{};
    softib_fabric_query_incident(fabric, 0, &incident);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  threads.clear();
  EXPECT_GT(line.chain.counter(kRemote, SOFTIB_COUNTER_XMIT_PKTS), 2000U);
}

}  // namespace
}  // namespace softib::driver
