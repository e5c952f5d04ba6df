// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory that runs out at each point in turn, and the depth of the stack.
#include <gtest/gtest.h>

#include "support/chain.hpp"
#include "support/network.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

// Makes and uses one of each thing that allocates. Whether the data arrived.
bool use_everything() {
  Line line(SOFTIB_QPT_RC, 2);
  softib_fabric* fabric = line.chain.fabric();
  Plug left(fabric, {Chain::kFirstSwitch, 4}, nullptr);
  const Plug right(fabric, {Chain::kFirstSwitch + 1, 4}, &left);
  sim::run();
  line.chain.activate();
  line.chain.route(Chain::kFirstSwitch, line.b.lid, 4);
  line.chain.set_fault({0, 1}, {kMillisecondNs, 0, 0, 0});

  const Srq srq(line.a.adapter, 4);
  const Qp member(line.a.adapter, line.a.cq, line.a.cq, {.type = SOFTIB_QPT_UD});
  const std::array<std::uint8_t, 16> group{0xff};
  const softib_counter_change growth{1, SOFTIB_COUNTER_XMIT_WAIT, SOFTIB_COUNTER_RATE};
  line.a.adapter.create_ah(path_to(line.b.lid, 0).av);
  for (const int error : {softib_hw_attach_mcast(member.hw, group.data(), 0xc000),
                          softib_fabric_change_counters(fabric, {0, 1}, &growth, 1, nullptr)}) {
    if (error != 0) {
      throw Refused(error);
    }
  }

  line.a.mr.write(0, pattern(9000));
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, 9000)}, line.b.mr));
  sim::run_for(kSecondNs);
  return line.a.cq.poll().value().status == SOFTIB_WC_SUCCESS &&
         line.b.mr.read(0, 9000) == pattern(9000);
}

TEST(Allocation, EachFailureIsAnErrorOrALostPacketAndLeavesNothing) {
  const std::size_t before = sim::live_allocations();
  std::size_t refused = 0;
  std::size_t failing = 0;
  for (bool failed = true; failed; ++failing) {
    SCOPED_TRACE(failing);
    sim::fail_allocation(failing);
    try {
      EXPECT_TRUE(use_everything());
    } catch (const Refused& refusal) {
      EXPECT_EQ(refusal.error, -ENOMEM);
      ++refused;
    }
    failed = sim::stop_failing_allocation();
    ASSERT_EQ(sim::live_allocations(), before);
    ASSERT_TRUE(sim::idle());
  }
  EXPECT_GT(refused, 40U);
  EXPECT_GT(failing, refused + 10);
}

// How far down the stack is when a write is refused at the end of some lossy cables.
std::uintptr_t stack_bytes_through(std::uint32_t switches) {
  Line line(SOFTIB_QPT_RC, switches);
  for (std::uint32_t i = 0; i < switches; ++i) {
    line.chain.set_fault({Chain::kFirstSwitch + i, 1}, {0, i, 1, 0});
  }
  const auto top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uintptr_t deepest = top;
  sim::tracer = [&](const softib_incident&) {
    deepest = std::min(deepest, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  };
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, 20'000)}, line.b.mr, 1 << 20));
  sim::tracer = {};
  EXPECT_EQ(line.a.cq.poll().value().status, SOFTIB_WC_REM_ACCESS_ERR);
  return top - deepest;
}

TEST(Stack, IsNoDeeperForADeepFabric) {
  const std::uintptr_t shallow = stack_bytes_through(1);
  EXPECT_GT(shallow, 0U);
  EXPECT_EQ(stack_bytes_through(100), shallow);
}

}  // namespace
}  // namespace softib::driver
