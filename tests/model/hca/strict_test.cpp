// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a strict adapter may do, and what it may not. mistakes_test.cpp has the wrong programs.
#include <random>

#include "base/work.hpp"
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

constexpr std::uint64_t kSettleNs = 10 * kMillisecondNs;
constexpr std::uint32_t kRelaxed = kAllRights | SOFTIB_ACCESS_RELAXED_ORDERING;

template <softib_qp_type kType, bool kUser>
struct StrictFixture : testing::Test, Rig {
  StrictFixture() : Rig(kType, kUser, 1) {}

  Send unsignalled(std::uint64_t wr_id = 0) {
    Send request = write(8, wr_id);
    request.wr.flags = 0;
    return request;
  }
};

using Strict = StrictFixture<SOFTIB_QPT_RC, true>;
using StrictUd = StrictFixture<SOFTIB_QPT_UD, true>;
using StrictKernel = StrictFixture<SOFTIB_QPT_RC, false>;

// The numbers that a program gets, and when its requests complete.
std::vector<std::uint64_t> choices_by(std::uint64_t seed) {
  Rig rig(SOFTIB_QPT_RC, true, seed);
  std::vector<std::uint64_t> seen{rig.a.qp.qpn, rig.b.qp.qpn, rig.a.mr.key(), rig.b.mr.key()};
  for (int request = 0; request < 8; ++request) {
    const std::uint64_t start_ns = now_ns();
    rig.a.qp.post(request % 2 == 0 ? rig.write(8) : rig.read(8));
    while (!rig.a.send_cq.poll()) {
      sim::run_for(10 * kMicrosecondNs);
    }
    seen.push_back(now_ns() - start_ns);
  }
  return seen;
}

TEST(StrictSeed, DecidesEveryChoice) {
  const std::vector<std::uint64_t> first = choices_by(5);
  EXPECT_EQ(choices_by(5), first);
  const std::vector<std::uint64_t> other = choices_by(6);
  EXPECT_NE(other[0], first[0]);
  EXPECT_NE(other[2], first[2]);
  EXPECT_FALSE(std::equal(other.begin() + 4, other.end(), first.begin() + 4));
}

// Random requests on a few words of the peer's, with a fence only where IBA 10.8.3.3 asks for one,
// over a cable that is sometimes full. The result must be that of running them one by one.
void expect_ordered(std::uint64_t seed, bool user) {
  constexpr std::uint32_t kRequests = 60;
  constexpr std::uint32_t kBytes = 3 * kMtu;
  Rig rig(SOFTIB_QPT_RC, user, seed);
  Mr remote(rig.b.adapter, kBytes, {.access = kRelaxed});
  std::mt19937 random(seed);
  rig.link.fate = [&](const Burst&) { return random() % 8 == 0 ? Fate::kRefuse : Fate::kPass; };
  Bytes model(kBytes);
  Bytes local = rig.a.mr.read(0, std::size_t{kRequests} * kBytes);
  bool fetching = false;
  for (std::uint32_t id = 0; id < kRequests; ++id) {
    const std::uint32_t at = id * kBytes;
    const std::uint32_t kind = random() % 3;
    const std::uint32_t length = kind == 2 ? 8 : 1 + random() % kBytes;
    Send send = rdma(
        std::array{SOFTIB_WR_RDMA_WRITE, SOFTIB_WR_RDMA_READ, SOFTIB_WR_ATOMIC_CMP_AND_SWP}[kind],
        {rig.a.mr.sge(at, length)}, remote, 0, id);
    if (kind == 0) {
      std::copy_n(&local[at], length, model.begin());
    } else {
      std::copy_n(model.begin(), length, &local[at]);
    }
    if (kind == 2) {
      send.wr.rdma.swap = random();
      std::memcpy(&send.wr.rdma.compare_add, model.data(), length);
      std::memcpy(model.data(), &send.wr.rdma.swap, length);
    }
    send.wr.flags = (fetching && kind != 1 ? SOFTIB_SEND_FENCE : 0) |
                    (id + 1 == kRequests ? SOFTIB_SEND_SIGNALED : 0);
    fetching = kind != 0;
    rig.a.qp.post(send);
    sim::run_for(random() % (200 * kMicrosecondNs));
    rig.link.make_room();
  }
  std::optional<Completion> last;
  for (int polls = 0; polls < 10'000 && !(last = rig.a.send_cq.poll()); ++polls) {
    rig.link.make_room();
    sim::run_for(100 * kMicrosecondNs);
  }
  ASSERT_TRUE(last && last->status == SOFTIB_WC_SUCCESS);
  ASSERT_TRUE(remote.read(0, kBytes) == model);
  ASSERT_TRUE(rig.a.mr.read(0, local.size()) == local);
  ASSERT_TRUE(rig.link.mistakes.empty());
}

TEST(StrictOrder, IsKeptWhereverTheSpecificationPromisesIt) {
  for (std::uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_ordered(seed, seed % 2 == 0);
  }
}

TEST_F(Strict, AQueueFullOfUnsignalledRequestsIsNoMistakeUntilOneMoreIsPosted) {
  for (int count = 0; count < 63; ++count) {
    a.qp.post(unsignalled(count));
  }
  sim::run_for(kSettleNs);
  a.qp.doorbell();
  EXPECT_TRUE(link.mistakes.empty());
  EXPECT_THROW(a.qp.post(write(8)), Refused);
  ASSERT_EQ(link.mistakes.size(), 1U);
  EXPECT_EQ(link.mistakes[0].length, 63U);

  reconnect();
  a.qp.post(write(8));
  sim::run_for(kSettleNs);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
}

TEST_F(Strict, NorIsItOnceTheRingHasGoneRound) {
  for (int count = 0; count < 100; ++count) {
    a.qp.post(write(8));
    sim::run_for(kSettleNs);
  }
  for (int count = 0; count < 63; ++count) {
    a.qp.post(unsignalled());
  }
  EXPECT_TRUE(link.mistakes.empty());
}

TEST_F(Strict, AFullQueueWithACompletionToComeIsNoMistake) {
  a.qp.post(write(8));
  for (int count = 1; count < 63; ++count) {
    a.qp.post(unsignalled());
  }
  EXPECT_THROW(a.qp.post(write(8)), Refused);
  EXPECT_TRUE(link.mistakes.empty());
}

TEST_F(Strict, InlineDataMayChangeAtOnce) {
  Send send = rdma(SOFTIB_WR_RDMA_WRITE, {}, b.mr);
  send.inline_data = pattern(16);
  a.qp.post(send);
  a.mr.set_word(0, 0);
  sim::run_for(kSettleNs);
  EXPECT_EQ(b.mr.read(0, 16), pattern(16));
  EXPECT_TRUE(link.mistakes.empty());
}

TEST_F(Strict, RetriesAreNoChangeOfTheBuffer) {
  link.drop_next(Operation::kWrite, 2, 70);
  a.qp.post(write(200'000));
  sim::run_for(4 * kAckTimeoutNs);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_GT(link.count(Operation::kWrite), 200'000 / kMtu + 1);
  EXPECT_TRUE(link.mistakes.empty());
}

TEST_F(StrictUd, AChangeInAnySgeIsSeen) {
  Send send = a.datagram(b.lid, b.qp.qpn, 10);
  send.sges.insert(send.sges.end(), {{}, a.mr.sge(5000, 10)});
  a.qp.post(send);
  a.mr.set_word(5002, 0);
  sim::run_for(kSettleNs);
  ASSERT_EQ(link.mistakes.size(), 1U);
  EXPECT_EQ(link.mistakes[0].reason, FailureReason::kBufferChanged);
}

TEST_F(Strict, AReceiveInADeregisteredRegionIsAMistakeOnceAMessageComes) {
  Mr gone(b.adapter, 64);
  b.qp.post_recv(9, {gone.sge(0, 64)});
  gone.deregister();
  sim::run_for(kSettleNs);
  EXPECT_TRUE(link.mistakes.empty());
  a.qp.post(send(8));
  sim::run_for(kSettleNs);
  ASSERT_EQ(link.mistakes.size(), 1U);
  EXPECT_EQ(link.mistakes[0].qpn, b.qp.qpn);
  EXPECT_EQ(link.mistakes[0].key, gone.key());
  EXPECT_EQ(link.mistakes[0].wr_id, 9U);
}

TEST_F(Strict, NeitherARevokedRKeyNorAKeyThatNeverWasCountsAsDeregisteredEarly) {
  Mr revoked(b.adapter, 64);
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 8)}, revoked));
  revoked.deregister();
  sim::run_for(kSettleNs);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_REM_ACCESS_ERR);
  reconnect();
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {{a.mr.address(), 8, a.mr.key() ^ 0x100}}, b.mr));
  sim::run_for(kSettleNs);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_LOC_PROT_ERR);
  EXPECT_TRUE(link.mistakes.empty());
}

TEST_F(Strict, AMessagesEndLandsFirstOnlyUnderRelaxedOrdering) {
  for (const std::uint32_t access : {kAllRights, kRelaxed}) {
    // Both SGEs are the same memory, which keeps what has landed last.
    const Mr target(b.adapter, 100, {.access = access});
    b.qp.post_recv(0, {target.sge(0, 100), target.sge(0, 100)});
    a.qp.post(send(200));
    sim::run_for(kSettleNs);
    EXPECT_EQ(b.received().status, SOFTIB_WC_SUCCESS);
    EXPECT_EQ(target.read(99, 1), a.mr.read(access == kRelaxed ? 99 : 199, 1));
  }
}

TEST_F(Strict, LateBytesLandBeforeALaterCompletionAndBeforeAReset) {
  for (const bool reset : {false, true}) {
    const Mr target(b.adapter, 1000, {.access = kRelaxed});
    a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 1000)}, target));
    while (target.read(999, 1) != a.mr.read(999, 1)) {
      sim::run_for(10 * kMicrosecondNs);
    }
    ASSERT_NE(target.read(0, 1000), pattern(1000));
    if (reset) {
      b.qp.modify(SOFTIB_QPS_RESET);
    } else {
      b.qp.post_recv(0, {});
      link.inject(next_request(Operation::kSend));
      EXPECT_EQ(b.received().status, SOFTIB_WC_SUCCESS);
    }
    EXPECT_EQ(target.read(0, 1000), pattern(1000));
    reconnect();
  }
}

TEST_F(Strict, RequestsThatWaitAreFlushedAndLeaveNoTimer) {
  a.qp.post(unsignalled(1));
  sim::run_for(kSettleNs);
  a.qp.post(unsignalled(2));
  a.qp.post(write(8, 3));
  a.qp.modify(SOFTIB_QPS_ERR);
  a.qp.post(write(8, 4));
  EXPECT_EQ(wr_ids(a.send_cq), (Ids{2, 3, 4}));
  a.qp.modify(SOFTIB_QPS_RESET);
  EXPECT_TRUE(sim::run_until_idle());
}

TEST_F(Strict, AnSrqKeepsItsExactSizeThroughAResize) {
  Srq srq(b.adapter, 4);
  srq.post(0, {});
  ASSERT_EQ(srq.resize(5), 0);
  for (int count = 1; count < 5; ++count) {
    srq.post(0, {});
  }
  EXPECT_THROW(srq.post(0, {}), Refused);
}

TEST_F(Strict, ALateReceiveIsFlushedFromAnExactQueue) {
  Qp qp(a.adapter, a.send_cq, a.recv_cq, {.depth = 16});
  qp.modify(SOFTIB_QPS_ERR);
  sim::run_for(kSecondNs);
  const std::size_t works = sim::total_works();
  sim::run_for(128 * kMillisecondNs);
  EXPECT_EQ(sim::total_works(), works + 1);
  qp.post_recv(5, {});
  sim::run_for(kSecondNs);
  EXPECT_EQ(wr_ids(a.recv_cq), Ids{5});
}

TEST_F(StrictKernel, StartsLateAndHoldsSlotsButMayChangeItsBuffers) {
  for (int count = 0; count < 63; ++count) {
    a.qp.post(unsignalled());
  }
  sim::run();
  a.mr.set_word(0, 42);
  sim::run_for(kSettleNs);
  EXPECT_EQ(b.mr.word(0), 42U);
  EXPECT_THROW(a.qp.post(write(8)), Refused);
  ASSERT_EQ(link.mistakes.size(), 1U);
  EXPECT_EQ(link.mistakes[0].reason, FailureReason::kUnsignalledQueue);
  EXPECT_EQ(link.mistakes[0].process.pid, 0U);
}

TEST_F(Strict, NoFailedAllocationLeavesAQpBehind) {
  for (std::size_t after = 0;; ++after) {
    sim::fail_allocation(after);
    try {
      const Qp qp(a.adapter, a.send_cq, a.recv_cq, {});
      EXPECT_FALSE(sim::stop_failing_allocation());
      break;
    } catch (const Refused& refused) {
      EXPECT_EQ(refused.error, -ENOMEM);
    }
  }
}

}  // namespace
}  // namespace softib::driver
