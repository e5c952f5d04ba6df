// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand paging.
#include <random>

#include "hca/process.hpp"
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

constexpr std::uint32_t kHostPage = Process::kPage;

// Each end has a process beside its pinned memory.
template <softib_qp_type kType>
struct Paged : Fixture<kType> {
  // Serves faults and lets timers run, until nothing more happens.
  void settle() {
    for (int quiet = 0; quiet < 40; ++quiet) {
      while (near.serve() || far.serve()) {
        quiet = 0;
      }
      sim::run_for(kMillisecondNs);
    }
  }

  int run(const Send& send) {
    this->a.qp.post(send);
    settle();
    return this->a.sent().status;
  }

  [[nodiscard]] std::size_t rnr_naks() const {
    return std::ranges::count_if(this->link.sent, [](const Burst& packet) {
      return packet.operation == Operation::kAcknowledge &&
             (packet.syndrome & syndrome::kKindMask) == syndrome::kRnrKind;
    });
  }

  int prefetch(const std::vector<softib_sge>& ranges, softib_page_use use, bool wait = true) {
    return softib_hw_prefetch(this->a.adapter.hw, this->a.adapter.pdn, ranges.data(),
                              static_cast<std::uint32_t>(ranges.size()), use, wait);
  }

  Process near{this->a.adapter, kMemoryBytes};
  Process far{this->b.adapter, kMemoryBytes, true};
};

using PagedRc = Paged<SOFTIB_QPT_RC>;
using PagedUc = Paged<SOFTIB_QPT_UC>;

TEST_F(PagedRc, AMissingSourceParksItsRequestAndThoseAfterIt) {
  near.write(100, pattern(200'000));
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(100, 200'000)}, b.mr, 0, 1));
  a.qp.post(write(0, 2));
  sim::run_for(100 * kAckTimeoutNs);
  EXPECT_TRUE(link.sent.empty());
  EXPECT_TRUE(sim::idle());

  EXPECT_TRUE(near.serve());
  EXPECT_EQ(wr_ids(a.send_cq), (Ids{1, 2}));
  EXPECT_EQ(b.mr.read(0, 200'000), pattern(200'000));
  EXPECT_EQ(near.counters().faulted, 49U);
}

TEST_F(PagedRc, AMissingTargetAnswersRnrOnceForAWholeWrite) {
  EXPECT_EQ(run(far.target_of(write(300'000), 7)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(far.read(7, 300'000), a.mr.read(0, 300'000));
  EXPECT_EQ(rnr_naks(), 1U);

  a.qp.post(far.target_of(write(300'000), 7));
  EXPECT_EQ(a.send_cq.memory.used(), 1U) << "present pages need no worker";
}

TEST_F(PagedRc, AShortSendGetsOnlyItsShareOfALongReceive) {
  b.qp.post_recv(5, {far.sge(kHostPage - 4, 400'000)});
  EXPECT_EQ(run(send(8)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.received().wr_id, 5U);
  EXPECT_EQ(far.read(kHostPage - 4, 8), a.mr.read(0, 8));
  EXPECT_EQ(far.counters().faulted, 2U);
}

TEST_F(PagedRc, AReceiveOfAnSrqIsKeptThroughItsFault) {
  Srq srq(b.adapter, 7);
  Qp shared(b.adapter, b.send_cq, b.recv_cq, {.srq = &srq});
  shared.connect(path_to(a.lid, a.qp.qpn));
  a.qp.modify(SOFTIB_QPS_RESET);
  a.qp.connect(path_to(b.lid, shared.qpn));
  srq.post(1, {far.sge(0, 5000), far.sge(100'000, 100'000)});
  srq.post(2, {far.sge(0, 8)});
  EXPECT_EQ(run(send(90'000)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(wr_ids(b.recv_cq), Ids{1});
  EXPECT_EQ(far.read(0, 5000), a.mr.read(0, 5000));
  EXPECT_EQ(far.read(100'000, 85'000), a.mr.read(5000, 85'000));
}

TEST_F(PagedRc, AReadFaultsAtBothEndsAndCostsNoRetry) {
  reconnect([](softib_hw_qp_attr& attr) { attr.retry_cnt = 0; });
  far.write(9, pattern(300'000, 3));
  EXPECT_EQ(run(far.target_of(request(SOFTIB_WR_RDMA_READ, {near.sge(1, 300'000)}), 9)),
            SOFTIB_WC_SUCCESS);
  EXPECT_EQ(near.read(1, 300'000), pattern(300'000, 3));
}

TEST_F(PagedRc, AReadsResponseWaitsInItsMiddleAndKeepsLaterAcksBehindIt) {
  far.write(0, pattern(200'000, 3));
  ASSERT_EQ(run(far.target_of(read(200'000))), SOFTIB_WC_SUCCESS);
  far.move(40 * kHostPage);
  a.mr.write(0, Bytes(200'000));
  link.sent.clear();

  a.qp.post(far.target_of(read(200'000, 1)));
  a.qp.post(write(0, 2));
  EXPECT_EQ(wr_ids(a.send_cq), Ids{});
  EXPECT_EQ(link.count(Operation::kAcknowledge), 0U);
  EXPECT_TRUE(far.serve());
  EXPECT_EQ(wr_ids(a.send_cq), (Ids{1, 2}));
  EXPECT_EQ(a.mr.read(0, 200'000), pattern(200'000, 3));
}

TEST_F(PagedRc, AnAtomicHappensOnceThoughBothEndsFault) {
  far.write(64, {40});
  Send add = far.target_of(fetch_add(2), 64);
  add.sges = {near.sge(8, 8)};
  EXPECT_EQ(run(add), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(near.read(8, 1), Bytes{40});
  EXPECT_EQ(far.read(64, 1), Bytes{42});
}

TEST_F(PagedRc, APageThatCannotBeHadFailsAsABadKeyWould) {
  near.unmap(2 * kHostPage);
  near.protect(0);
  far.unmap(2 * kHostPage);
  far.protect(0);
  const auto from = [&](softib_wr_opcode opcode, std::uint32_t length) {
    return rdma(opcode, {near.sge(0, length)}, b.mr);
  };
  for (const auto& [send, status] : std::vector<std::pair<Send, int>>{
           {from(SOFTIB_WR_RDMA_WRITE, 2 * kHostPage), SOFTIB_WC_SUCCESS},
           {from(SOFTIB_WR_RDMA_WRITE, 2 * kHostPage + 1), SOFTIB_WC_LOC_PROT_ERR},
           {from(SOFTIB_WR_RDMA_READ, 1), SOFTIB_WC_LOC_PROT_ERR},
           {far.target_of(read(2 * kHostPage)), SOFTIB_WC_SUCCESS},
           {far.target_of(read(2 * kHostPage + 1)), SOFTIB_WC_REM_ACCESS_ERR},
           {far.target_of(read(100'000), kMemoryBytes - 99'999), SOFTIB_WC_REM_ACCESS_ERR},
           {far.target_of(write(1)), SOFTIB_WC_REM_ACCESS_ERR},
           {far.target_of(write(kHostPage + 1), kHostPage), SOFTIB_WC_REM_ACCESS_ERR},
           {far.target_of(fetch_add(1)), SOFTIB_WC_REM_ACCESS_ERR}}) {
    reconnect();
    EXPECT_EQ(run(send), status);
  }
  reconnect();
  b.qp.post_recv(0, {far.sge(2 * kHostPage, 8)});
  EXPECT_EQ(run(send(8)), SOFTIB_WC_REM_OP_ERR);
  EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_PROT_ERR);
}

TEST_F(PagedRc, APageThatMovesWhileItIsBeingGotIsGotAgain) {
  near.write(0, pattern(8));
  int calls = 0;
  near.after_page_in = [&] { near.move(++calls == 1 ? 0 : kHostPage); };
  EXPECT_EQ(run(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, 8)}, b.mr)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.mr.read(0, 8), pattern(8));
  EXPECT_EQ(calls, 2) << "another page's move spoils nothing";
}

TEST_F(PagedRc, ARegionOrAQpMayGoWhileAFaultWaits) {
  const Send send = rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, 8)}, b.mr);
  {
    Qp other(a.adapter, a.send_cq, a.recv_cq, {});
    other.connect(path_to(b.lid, b.qp.qpn));
    other.post(send);
  }
  a.qp.post(send);
  near.after_page_in = [&] { reconnect(); };
  settle();
  EXPECT_EQ(statuses(a.send_cq), Statuses{});

  near.move(0);
  a.qp.post(send);
  near.deregister();
  EXPECT_EQ(a.sent().status, SOFTIB_WC_LOC_PROT_ERR);
}

TEST_F(PagedRc, AWindowHasItsRegionsPages) {
  std::uint32_t window = 0;
  ASSERT_EQ(softib_hw_create_mw(b.adapter.hw, b.adapter.pdn, 1, &window), 0);
  Send bind = request(SOFTIB_WR_BIND_MW, {});
  bind.wr.bind = {Process::kBase + 5000,     100, far.key, window, window + 1,
                  SOFTIB_ACCESS_REMOTE_WRITE};
  b.qp.post(bind);
  EXPECT_EQ(b.sent().status, SOFTIB_WC_SUCCESS);
  Send through = far.target_of(write(90), 5010);
  through.wr.rdma.rkey = window + 1;
  EXPECT_EQ(run(through), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(far.read(5010, 90), a.mr.read(0, 90));
  EXPECT_EQ(softib_hw_destroy_key(b.adapter.hw, window), 0);
}

TEST_F(PagedRc, ASourceOnDemandMakesNoLongBurst) {
  link.long_bursts = true;
  near.write(100, pattern(200'000));
  EXPECT_EQ(run(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(100, 200'000)}, b.mr)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.mr.read(0, 200'000), pattern(200'000));
}

TEST_F(PagedRc, ATargetOnDemandTakesALongBurst) {
  link.long_bursts = true;
  near.deregister();
  a.mr.write(0, pattern(200'000));
  ASSERT_EQ(run(far.target_of(write(200'000), 100)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(far.read(100, 200'000), pattern(200'000));

  link.bursts = 0;
  EXPECT_EQ(run(far.target_of(write(200'000), 100)), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(link.bursts, 2U);
}

TEST_F(PagedRc, EveryBurstOfALargeRegionIsFoundAndForgotten) {
  constexpr std::uint32_t kPages = 1000;
  Process large(a.adapter, kPages * kHostPage);
  const Bytes bytes = pattern(std::size_t{kPages} * kHostPage, 5);
  large.write(0, bytes);
  link.logging = false;
  const std::size_t allocations = sim::live_allocations();
  ASSERT_EQ(prefetch({large.sge(0, kPages * kHostPage)}, SOFTIB_PAGE_READ), 0);
  for (std::uint32_t page = 0; page + 17 <= kPages; ++page) {
    const std::uint32_t offset = page * kHostPage + kHostPage - 1;
    large.move(std::uint64_t{page + 16} * kHostPage);
    a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {large.sge(offset, kBurstBytes)}, b.mr));
    ASSERT_TRUE(large.serve());
    ASSERT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
    ASSERT_EQ(std::memcmp(b.mr.read(0, kBurstBytes).data(), &bytes[offset], kBurstBytes), 0);
  }
  softib_hw_unmap(large.space, 0, UINT64_MAX);
  const softib_hw_space_counters counters = large.counters();
  EXPECT_EQ(counters.invalidated, counters.prefetched + counters.faulted);
  EXPECT_EQ(sim::live_allocations(), allocations);
}

TEST_F(PagedRc, PagesThatMoveOnALossyLinkLoseNothing) {
  std::mt19937 random(1);
  link.logging = false;
  link.fate = [&](const Burst&) { return random() % 200 == 0 ? Fate::kDrop : Fate::kPass; };
  for (std::uint32_t round = 0; round < 40; ++round) {
    const auto length = static_cast<std::uint32_t>(random() % 150'000 + 1);
    const std::uint32_t offset = random() % 50'000;
    near.write(offset, pattern(length, round));
    Send add = far.target_of(fetch_add(1), kMemoryBytes - 8);
    add.sges = {near.sge(kMemoryBytes - 8, 8)};
    a.qp.post(far.target_of(request(SOFTIB_WR_RDMA_WRITE, {near.sge(offset, length)}), offset));
    a.qp.post(far.target_of(request(SOFTIB_WR_RDMA_READ, {near.sge(250'000, length)}), offset));
    a.qp.post(add);
    for (int turn = 0; turn < 5000 && a.send_cq.memory.used() != 3; ++turn) {
      Process& process = random() % 2 == 0 ? near : far;
      process.serve();
      process.move(random() % (kMemoryBytes / kHostPage) * kHostPage);
      sim::run_for(kMillisecondNs);
    }
    ASSERT_EQ(statuses(a.send_cq), Statuses(3, SOFTIB_WC_SUCCESS));
    ASSERT_TRUE(near.read(250'000, length) == pattern(length, round));
    ASSERT_EQ(near.read(kMemoryBytes - 8, 1)[0], round);
  }
}

TEST_F(PagedRc, PrefetchedPagesNeedNoFault) {
  near.swap_out(kHostPage);
  EXPECT_EQ(prefetch({near.sge(0, 3 * kHostPage)}, SOFTIB_PAGE_READ_IF_RESIDENT), 0);
  EXPECT_EQ(near.counters().prefetched, 2U);

  EXPECT_EQ(prefetch({near.sge(0, 100'000), near.sge(0, 0)}, SOFTIB_PAGE_WRITE, false), 0);
  EXPECT_EQ(near.counters().prefetched, 2U);
  settle();
  a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {near.sge(0, 100'000)}, b.mr));
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(near.counters().faulted, 0U);
}

TEST_F(PagedRc, OneBadRangeRefusesAPrefetch) {
  const Process read_only(a.adapter, kHostPage, false, 0);
  const softib_sge good = near.sge(0, 8);
  EXPECT_EQ(prefetch({good, {good.addr, 8, near.key + 1}}, SOFTIB_PAGE_READ), -ENOENT);
  EXPECT_EQ(prefetch({good, {good.addr, 8, 0}}, SOFTIB_PAGE_READ), -ENOENT);
  EXPECT_EQ(prefetch({good, a.mr.sge(0, 8)}, SOFTIB_PAGE_READ), -EINVAL);
  EXPECT_EQ(prefetch({good, read_only.sge(0, 8)}, SOFTIB_PAGE_WRITE), -EPERM);
  EXPECT_EQ(prefetch({good, near.sge(1, kMemoryBytes)}, SOFTIB_PAGE_READ), -EFAULT);
  EXPECT_EQ(
      softib_hw_prefetch(a.adapter.hw, a.adapter.alloc_pd(), &good, 1, SOFTIB_PAGE_READ, true),
      -EPERM);
  EXPECT_EQ(near.counters().prefetched, 0U);

  near.unmap(kHostPage);
  EXPECT_EQ(prefetch({near.sge(0, 3 * kHostPage)}, SOFTIB_PAGE_READ), -EFAULT);
  EXPECT_EQ(near.counters().prefetched, 1U);
}

TEST_F(PagedRc, PrefetchesWaitInBoundedNumberAndBehindFaults) {
  const std::size_t allocations = sim::live_allocations();
  for (int i = 0; i < SOFTIB_MAX_PREFETCHES + 10; ++i) {
    ASSERT_EQ(prefetch({near.sge(kHostPage, 8)}, SOFTIB_PAGE_READ, false), 0);
  }
  EXPECT_EQ(sim::live_allocations(), allocations + SOFTIB_MAX_PREFETCHES);
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, 8)}, b.mr));
  near.serve();
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
}

TEST_F(PagedRc, ARegionIsCheckedAndSurvivesAnyFailedAllocation) {
  EXPECT_THROW(Process(a.adapter, 0), Refused);
  EXPECT_THROW(Process(a.adapter, 1, false, SOFTIB_ACCESS_REMOTE_WRITE), Refused);
  for (std::size_t after = 0; after < 3; ++after) {
    sim::fail_allocation(after);
    EXPECT_THROW(Process(a.adapter, 1), Refused);
  }
  sim::fail_allocation(0);
  EXPECT_EQ(prefetch({near.sge(0, 8)}, SOFTIB_PAGE_READ), -EFAULT);
  EXPECT_EQ(prefetch({near.sge(0, 8)}, SOFTIB_PAGE_READ), 0);
}

TEST_F(PagedUc, AMissingTargetCostsItsMessageButNotTheNext) {
  EXPECT_EQ(run(far.target_of(write(5000))), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(far.read(0, 5000), Bytes(5000));
  EXPECT_EQ(run(far.target_of(write(5000))), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(far.read(0, 5000), a.mr.read(0, 5000));
}

struct PagedUd : Paged<SOFTIB_QPT_UD> {
  void send_to_b(std::uint32_t length) {
    a.qp.post(a.datagram(b.lid, b.qp.qpn, length));
    ASSERT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  }
};

TEST_F(PagedUd, DatagramsWaitInOrderForTheirPages) {
  near.write(0, pattern(1000, 9));
  b.qp.post_recv(1, {far.sge(kHostPage - 40, 1040)});
  b.qp.post_recv(2, {b.mr.sge(0, 1040)});
  b.qp.post_recv(3, {far.sge(10 * kHostPage, 1040)});
  Send first = a.datagram(b.lid, b.qp.qpn, 0);
  first.sges = {near.sge(0, 1000)};
  a.qp.post(first);
  near.serve();
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  send_to_b(0);
  send_to_b(300);
  const Bytes third = a.mr.read(0, 300);
  a.mr.write(0, Bytes(300));
  EXPECT_EQ(wr_ids(b.recv_cq), Ids{});

  settle();
  EXPECT_EQ(wr_ids(b.recv_cq), (Ids{1, 2, 3}));
  EXPECT_EQ(far.read(kHostPage, 1000), pattern(1000, 9));
  EXPECT_EQ(far.read(10 * kHostPage + 40, 300), third);
  EXPECT_TRUE(link.drops.empty());
}

TEST_F(PagedUd, OnlySoManyDatagramsWaitAndAnErrorFlushesTheirReceive) {
  b.qp.post_recv(1, {far.sge(0, 100)});
  for (int i = 0; i <= SOFTIB_MAX_HELD_PER_QP; ++i) {
    send_to_b(8);
  }
  EXPECT_EQ(link.drops, std::vector{DropReason::kNoReceive});
  b.qp.modify(SOFTIB_QPS_ERR);
  settle();
  EXPECT_EQ(b.received().status, SOFTIB_WC_WR_FLUSH_ERR);
}

TEST_F(PagedUd, AReceiveThatWasClaimedInVainStillHasItsLength) {
  b.qp.post_recv(1, {far.sge(0, 100)});
  a.qp.enqueue(a.datagram(b.lid, b.qp.qpn, 8));
  sim::fail_allocation(0);
  a.qp.doorbell();
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  settle();
  send_to_b(61);
  EXPECT_EQ(link.drops, (std::vector{DropReason::kNoReceive, DropReason::kShortReceive}));
  send_to_b(60);
  EXPECT_EQ(b.received().byte_len, 100U);
}

TEST_F(PagedUd, AReceiveThatCannotBeHadFails) {
  far.unmap(0);
  b.qp.post_recv(1, {far.sge(0, 100)});
  send_to_b(8);
  send_to_b(8);
  settle();
  EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_PROT_ERR);
}

}  // namespace
}  // namespace softib::driver
