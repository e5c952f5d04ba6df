// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Wrong programs, which pass on an ordinary adapter, and their corrected twins.
// tests/system/strict.sh runs them on a strict one too, along with the suite that needs it.
#include <algorithm>
#include <atomic>

#include "endpoint.hpp"

namespace verbs {
namespace {

class OnePortEach : public testing::Test {
 protected:
  Hca near{"softib0"};
  Hca far{"softib1"};
};

// A strict adapter wins a race only if the program has a CPU at that moment, so each has many.
constexpr std::uint64_t kRaces = 50;
constexpr Shape kSixteen{.cap = {16, 16, 1, 1, 0}};

class Program : public OnePortEach, public testing::WithParamInterface<bool> {
 protected:
  const bool corrected = GetParam();
};

INSTANTIATE_TEST_SUITE_P(Wrong, Program, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Corrected, Program, testing::Values(true));

TEST_P(Program, ReusesItsSendBuffer) {
  const auto [a, b] = Pair(near, far);
  for (std::uint64_t round = 1; round <= kRaces; ++round) {
    a.buffer().word() = round;
    a.post(a.request(IBV_WR_RDMA_WRITE, 4096).id(round));
    if (!corrected) {
      a.buffer().word() = 0;
    }
    a.expect(round);
    ASSERT_EQ(b.buffer().word(), round);
  }
}

TEST_P(Program, NeverSignals) {
  const auto [a, b] = Pair(near, far, kSixteen);
  for (std::uint64_t id = 1; id <= 64; ++id) {
    Request request = a.request(IBV_WR_RDMA_WRITE, 8).id(id);
    if (corrected && id % 16 == 0) {
      a.execute(request);
    } else {
      ASSERT_EQ(a.try_post({request.unsignalled()}), 0);
    }
  }
}

TEST_P(Program, DeregistersEarly) {
  const auto [a, b] = Pair(near, far);
  const Memory memory(kPageBytes);
  for (std::uint64_t round = 1; round <= kRaces; ++round) {
    Owned<ibv_mr> mr = own(ibv_reg_mr(near.pd(), memory.bytes().data(), kPageBytes, 0));
    a.post(Request(IBV_WR_RDMA_WRITE, {{memory.address(), 8, mr->lkey}}).at(b.buffer()).id(round));
    if (!corrected) {
      mr.reset();
    }
    a.expect(round);
  }
}

TEST_P(Program, OutrunsItsCq) {
  constexpr int kRequests = 24;
  const Owned<ibv_cq> cq = near.create_cq(corrected ? kRequests : 16);
  Endpoint a(near, {.cq = cq.get()});
  Endpoint b(far);
  connect(a, b);
  for (int id = 0; id < kRequests; ++id) {
    a.post(a.request(IBV_WR_RDMA_WRITE, 8).id(id));
  }
  await("the last request",
        [&] { return b.query().rq_psn == Path().psn + kRequests || a.state() == IBV_QPS_ERR; });
  settle();
  ASSERT_EQ(a.state(), IBV_QPS_RTS);
  for (int id = 0; id < kRequests; ++id) {
    a.expect(id);
  }
}

TEST_P(Program, WritesBehindAReadWithNoFence) {
  const auto [a, b] = Pair(near, far);
  for (std::uint64_t round = 1; round <= kRaces; ++round) {
    b.buffer().word() = round;
    a.post(a.request(IBV_WR_RDMA_READ, 8).unsignalled());
    a.execute(Request(IBV_WR_RDMA_WRITE, {a.buffer().sge(8, 8)})
                  .at(b.buffer())
                  .with(corrected ? +IBV_SEND_FENCE : 0));
    ASSERT_EQ(a.buffer().word(), round);
  }
}

TEST_P(Program, CountsOnTheOrderOfTwoQps) {
  const Owned<ibv_cq> cq = near.create_cq(2);
  Endpoint first(near, {.cq = cq.get()});
  Endpoint second(near, {.cq = cq.get()});
  Endpoint first_peer(far);
  Endpoint second_peer(far);
  connect(first, first_peer);
  connect(second, second_peer);
  for (std::uint64_t round = 1; round <= kRaces && !HasFailure(); ++round) {
    first.post(first.request(IBV_WR_RDMA_WRITE, 8).id(1));
    if (corrected) {
      first.expect(1);
    }
    second.post(second.request(IBV_WR_RDMA_WRITE, 8).id(2));
    if (!corrected) {
      first.expect(1);
    }
    second.expect(2);
  }
}

TEST_P(Program, PollsTheLastByteUnderRelaxedOrdering) {
  const auto [a, b] = Pair(near, far);
  const Region target(far.pd(), kPageBytes,
                      kFullAccess | (corrected ? 0 : +IBV_ACCESS_RELAXED_ORDERING));
  const std::atomic_ref last(target.bytes().back());
  a.buffer().fill();
  for (std::uint64_t round = 1; round <= kRaces; ++round) {
    target.clear();
    a.post(a.request(IBV_WR_RDMA_WRITE, kPageBytes).at(target));
    while (last == 0) {
    }
    const bool whole = same(target.bytes(), a.buffer().bytes(0, kPageBytes));
    a.expect(0);
    ASSERT_TRUE(whole);
  }
}

using Strict = OnePortEach;

TEST_F(Strict, GrantsWhatIsAskedForAndNoMore) {
  const auto [a, b] = Pair(near, far, {.cap = {5, 6, 2, 3, 20}});
  const ibv_qp_cap cap = a.cap();
  EXPECT_EQ((std::array{cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge,
                        cap.max_inline_data}),
            (std::array{5U, 6U, 2U, 3U, 20U}));
  EXPECT_EQ(a.cq()->cqe, 22);
  for (int round = 0; round < 3; ++round) {
    for (int id = 0; id < 6; ++id) {
      a.receive(id);
    }
    EXPECT_EQ(a.try_receive(6, {}), ENOMEM);
    for (int id = 0; id < 6; ++id) {
      b.execute(b.request(IBV_WR_SEND, 8));
      a.expect(id);
    }
  }

  ibv_srq_init_attr init{.attr = {.max_wr = 4, .max_sge = 1}};
  const Owned<ibv_srq> srq = own(ibv_create_srq(near.pd(), &init));
  const Endpoint shared(near, {.srq = srq.get()});
  ibv_srq_attr larger{.max_wr = 5};
  check(ibv_modify_srq(srq.get(), &larger, IBV_SRQ_MAX_WR), "ibv_modify_srq");
  for (int id = 0; id < 5; ++id) {
    shared.receive(id);
  }
  EXPECT_EQ(shared.try_receive(5, {}), ENOMEM);
}

TEST_F(Strict, HasTheLimitsOfAConnectX) {
  const Owned<ibv_cq> cq = near.create_cq(1);
  const auto error_for = [&](const ibv_qp_cap& cap) {
    ibv_qp_init_attr init{
        .send_cq = cq.get(), .recv_cq = cq.get(), .cap = cap, .qp_type = IBV_QPT_RC};
    return error_of(ibv_create_qp(near.pd(), &init));
  };
  EXPECT_EQ(near.limits().max_sge, 30);
  EXPECT_EQ(error_for({4096, 1, 30, 30, 0}), 0);
  EXPECT_EQ(error_for({4097, 1, 30, 30, 0}), ENOMEM);
  EXPECT_EQ(error_for({1, 1, 31, 1, 0}), EINVAL);
  EXPECT_EQ(error_for({1, 1, 1, 31, 0}), EINVAL);
}

using HostFault = OnePortEach;

TEST_F(HostFault, FailsTheNthRegistrationAndQpCreation) {
  const Memory memory(kPageBytes);
  const Owned<ibv_cq> cq = near.create_cq(1);
  const Meanwhile faults("softib fail softib0 --reg-mr 2 --create-qp 3", "softib fail --clear");
  for (int call = 1; call <= 4; ++call) {
    ibv_qp_init_attr init{.send_cq = cq.get(), .recv_cq = cq.get(), .qp_type = IBV_QPT_RC};
    EXPECT_EQ(error_of(ibv_reg_mr(near.pd(), memory.bytes().data(), kPageBytes, 0)),
              call == 2 ? ENOMEM : 0);
    EXPECT_EQ(error_of(ibv_create_qp(near.pd(), &init)), call == 3 ? ENOMEM : 0);
  }
}

TEST_F(HostFault, PutsAQpInError) {
  const auto [a, b] = Pair(near, far);
  a.receive(1);
  run("softib fail softib0 --qp " + std::to_string(a.qpn()));
  a.expect_event(IBV_EVENT_QP_FATAL);
  a.expect(1, IBV_WC_WR_FLUSH_ERR);
  EXPECT_EQ(a.state(), IBV_QPS_ERR);
}

}  // namespace
}  // namespace verbs
