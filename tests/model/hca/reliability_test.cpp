// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// RC through a link that loses, repeats, delays and refuses packets.
#include <random>

#include "hca/rig.hpp"

namespace softib::driver {
namespace {

using RcRetry = Fixture<SOFTIB_QPT_RC>;

std::size_t count_syndrome(const TestLink& link, std::uint8_t wanted) {
  return std::count_if(link.sent.begin(), link.sent.end(), [=](const Burst& packet) {
    return packet.operation == Operation::kAcknowledge && packet.syndrome == wanted;
  });
}

TEST_F(RcRetry, AGapGetsOneSequenceNakAndNoTimeout) {
  link.drop_next(Operation::kWrite, 1, 2);
  link.cut_here = [] { return true; };
  a.qp.post(write(8 * kMtu));

  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(count_syndrome(link, syndrome::kSequenceError), 1U);
  EXPECT_EQ(link.count(Operation::kWrite), 8U + 6U);
  EXPECT_EQ(b.mr.read(0, 8 * kMtu), a.mr.read(0, 8 * kMtu));
}

TEST_F(RcRetry, ALostAckIsRecoveredAtTheTimeoutAndDeliversOnce) {
  b.qp.post_recv(1, {b.mr.sge(0, 8)});
  b.qp.post_recv(2, {b.mr.sge(0, 8)});
  link.drop_next(Operation::kAcknowledge);
  a.qp.post(send(8));

  sim::run_for(kAckTimeoutNs - 1);
  EXPECT_EQ(statuses(a.send_cq), Statuses{});
  sim::run_for(1);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(wr_ids(b.recv_cq), Ids{1});
}

TEST_F(RcRetry, AResponseThatRunsPastTheLastRequestIsDropped) {
  b.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {}, a.mr));
  ASSERT_EQ(b.sent().status, SOFTIB_WC_SUCCESS);
  const Bytes bytes(std::size_t{2} * kMtu);
  const Extent extent = Extent::at(bytes.data(), bytes.size());
  Burst response = next_request(Operation::kReadResponse);
  response.psn = b.qp.query().sq_psn - 1;
  response.packets = 2;
  response.payload = Payload(extent);
  link.inject(response);
  EXPECT_EQ(link.drops, std::vector(2, DropReason::kOutOfSequence));
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
}

TEST_F(RcRetry, TheRetryCountBoundsTheAttempts) {
  for (const std::uint8_t retries : {0, 3, 7}) {
    reconnect([&](auto& attr) { attr.retry_cnt = retries; });
    link.drop_next(Operation::kWrite, 100);
    a.qp.post(write(8));
    a.qp.post(write(8));

    sim::run_for((retries + 1) * kAckTimeoutNs - 1);
    EXPECT_EQ(a.qp.state(), SOFTIB_QPS_RTS);
    sim::run_for(1);
    EXPECT_EQ(statuses(a.send_cq), (Statuses{SOFTIB_WC_RETRY_EXC_ERR, SOFTIB_WC_WR_FLUSH_ERR}));
    EXPECT_EQ(link.count(Operation::kWrite), 2U * (retries + 1));
    EXPECT_EQ(a.qp.state(), SOFTIB_QPS_ERR);
  }
}

TEST_F(RcRetry, ARetryCountThatIsSetInSqdHoldsForTheNextRequest) {
  softib_hw_qp_attr attr{};
  attr.retry_cnt = 1;
  ASSERT_EQ(a.qp.modify(SOFTIB_QPS_SQD), 0);
  ASSERT_EQ(a.qp.modify(SOFTIB_QPS_SQD, attr, SOFTIB_QP_RETRY_CNT), 0);
  ASSERT_EQ(a.qp.modify(SOFTIB_QPS_RTS), 0);
  link.drop_next(Operation::kWrite, 100);
  a.qp.post(write(8));
  sim::run_for(2 * kAckTimeoutNs);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_RETRY_EXC_ERR);
  EXPECT_EQ(link.count(Operation::kWrite), 2U);
}

TEST_F(RcRetry, ATimeoutOfZeroWaitsForEver) {
  reconnect([](auto& attr) { attr.timeout = 0; });
  link.drop_next(Operation::kWrite);
  a.qp.post(write(8));
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_EQ(statuses(a.send_cq), Statuses{});
}

TEST_F(RcRetry, RetriedFetchAddAddsOnlyOnce) {
  b.mr.set_word(0, 40);
  link.drop_next(Operation::kAtomicAcknowledge);
  a.qp.post(fetch_add(2));
  sim::run_until_idle();

  EXPECT_EQ(link.count(Operation::kFetchAdd), 2U);
  EXPECT_EQ(a.mr.word(0), 40U);
  EXPECT_EQ(b.mr.word(0), 42U);
}

TEST_F(RcRetry, AReadResumesFromItsFirstMissingByteHoweverOftenItIsCut) {
  constexpr std::uint32_t kLength = 40 * kMtu + 5;
  reconnect([](auto& attr) { attr.retry_cnt = 1; });
  b.mr.write(0, pattern(kLength, 3));
  std::uint32_t asked_from = 0;
  link.fate = [&](const Burst& packet) {
    asked_from = packet.operation == Operation::kReadRequest ? packet.psn : asked_from;
    return packet.psn == asked_from + 3 ? Fate::kDrop : Fate::kPass;
  };
  a.qp.post(read(kLength));

  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(a.mr.read(0, kLength), pattern(kLength, 3));
  std::uint32_t done = 0;
  for (const Burst& packet : link.sent) {
    if (packet.operation == Operation::kReadRequest) {
      EXPECT_EQ(packet.address, b.mr.address(done));
      EXPECT_EQ(packet.dma_length, kLength - done);
      done += 3 * kMtu;
    }
  }
  EXPECT_EQ(done, 42 * kMtu);
}

TEST_F(RcRetry, ALaterAckNeverCompletesAReadWithoutItsData) {
  link.drop_next(Operation::kReadResponse, 1000);
  a.qp.enqueue(write(8));
  a.qp.enqueue(read(2 * kMtu));
  a.qp.post(write(8));
  sim::run_for(10 * kAckTimeoutNs);

  EXPECT_EQ(statuses(a.send_cq),
            (Statuses{SOFTIB_WC_SUCCESS, SOFTIB_WC_RETRY_EXC_ERR, SOFTIB_WC_WR_FLUSH_ERR}));
}

TEST(RnrTimer, FollowsTheSpecificationsTable) {
  EXPECT_EQ(syndrome::rnr_wait_ns(0), 655'360'000U);
  EXPECT_EQ(syndrome::rnr_wait_ns(1), 10'000U);
  EXPECT_EQ(syndrome::rnr_wait_ns(2), 20'000U);
  EXPECT_EQ(syndrome::rnr_wait_ns(5), 60'000U);
  EXPECT_EQ(syndrome::rnr_wait_ns(12), 640'000U);
  EXPECT_EQ(syndrome::rnr_wait_ns(31), 491'520'000U);
}

TEST_F(RcRetry, RnrRetriesAreCountedAndSpacedByTheRespondersTimer) {
  reconnect([](auto& attr) { attr.rnr_retry = 2; });
  a.qp.post(send(3 * kMtu));
  sim::run_for(2 * 640'000 - 1);
  EXPECT_EQ(statuses(a.send_cq), Statuses{});
  sim::run_for(1);

  EXPECT_EQ(a.sent().status, SOFTIB_WC_RNR_RETRY_EXC_ERR);
  EXPECT_EQ(count_syndrome(link, syndrome::kRnrKind | 12), 3U);
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
}

TEST_F(RcRetry, AnRnrRetryOfSevenWaitsForTheReceive) {
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE_WITH_IMM, {a.mr.sge(0, 3 * kMtu)}, b.mr));
  sim::run_for(20 * kAckTimeoutNs);
  b.qp.post_recv(1, {});
  sim::run_until_idle();

  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.received().byte_len, 3 * kMtu);
  EXPECT_EQ(b.mr.read(0, 3 * kMtu), a.mr.read(0, 3 * kMtu));
}

TEST_F(RcRetry, EndlessRnrRetriesSlowDownUntilThereIsProgress) {
  reconnect([](auto& attr) { attr.min_rnr_timer = 1; });
  for (int round = 0; round < 2; ++round) {
    link.sent.clear();
    a.qp.post(send(0));
    sim::run_for(40 * kMicrosecondNs);
    EXPECT_EQ(link.count(Operation::kSend), 5U);
    sim::run_for(kSecondNs);
    EXPECT_LT(link.count(Operation::kSend), 110U);

    b.qp.post_recv(0, {});
    sim::run_for(16 * kMillisecondNs);
    EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  }
}

TEST_F(RcRetry, TheRequesterKeepsToItsReadDepth) {
  reconnect([](auto& attr) { attr.max_rd_atomic = attr.max_dest_rd_atomic = 2; });
  link.fate = [](const Burst&) { return Fate::kDelay; };
  for (int i = 0; i < 5; ++i) {
    a.qp.post(read(8));
  }
  EXPECT_EQ(link.count(Operation::kReadRequest), 2U);
  sim::run_until_idle();
  EXPECT_EQ(statuses(a.send_cq), Statuses(5, SOFTIB_WC_SUCCESS));
}

TEST_F(RcRetry, MoreReadsThanTheResponderAllowsAreAnInvalidRequest) {
  reconnect([](auto& attr) { attr.max_dest_rd_atomic = 1; });
  a.qp.enqueue(read(4 * kBurstBytes));
  a.qp.post(read(8));

  EXPECT_EQ(statuses(a.send_cq), (Statuses{SOFTIB_WC_SUCCESS, SOFTIB_WC_REM_INV_REQ_ERR}));
  EXPECT_EQ(b.qp.take_events(), Events{SOFTIB_EVENT_QP_ACCESS_ERR});
}

// A seeded mix of every operation, each on memory of its own.
class Workload {
 public:
  static constexpr std::uint32_t kMessages = 40;
  static constexpr std::uint32_t kArea = kMemoryBytes / (kMessages + 1) / 8 * 8;
  static constexpr std::uint32_t kCounter = kMessages * kArea;

  Workload(Rig& rig, std::mt19937& random) : rig_(rig) {
    constexpr std::array kOpcodes{SOFTIB_WR_SEND,       SOFTIB_WR_SEND_WITH_IMM,
                                  SOFTIB_WR_RDMA_WRITE, SOFTIB_WR_RDMA_WRITE_WITH_IMM,
                                  SOFTIB_WR_RDMA_READ,  SOFTIB_WR_ATOMIC_FETCH_AND_ADD};
    rig.b.mr.set_word(kCounter, 0);
    for (std::uint32_t id = 0; id < kMessages; ++id) {
      const softib_wr_opcode opcode = kOpcodes[random() % kOpcodes.size()];
      const bool atomic = opcode == SOFTIB_WR_ATOMIC_FETCH_AND_ADD;
      const std::uint32_t length = atomic ? 8 : random() % (random() % 2 == 0 ? kArea : 300);
      const std::uint32_t split = random() % (length + 1);
      const std::uint32_t at = id * kArea;
      Send send = rdma(opcode, {rig.a.mr.sge(at, split), rig.a.mr.sge(at + split, length - split)},
                       rig.b.mr, atomic ? kCounter : at, id);
      send.wr.rdma.compare_add = 1;
      const bool reading = opcode == SOFTIB_WR_RDMA_READ;
      messages_.push_back({send, pattern(length, random())});
      (reading ? rig.b : rig.a).mr.write(at, messages_.back().data);
      (reading ? rig.a : rig.b).mr.write(at, Bytes(length, 0));
      if (opcode != SOFTIB_WR_RDMA_WRITE && !reading && !atomic) {
        receives_.push_back(id);
      }
    }
  }

  void post_send(std::uint32_t id) { rig_.a.qp.post(messages_[id].send); }

  void post_receive() {
    if (posted_ < receives_.size()) {
      const std::uint64_t id = receives_[posted_++];
      rig_.b.qp.post_recv(id, {rig_.b.mr.sge(id * kArea, kArea)});
    }
  }

  // Each message arrived once, in order and intact, up to one that got the retry error. Returns how
  // many succeeded.
  std::uint32_t check() {
    const std::vector<Completion> sent = rig_.a.send_cq.poll_all();
    const Ids received = wr_ids(rig_.b.recv_cq);
    EXPECT_EQ(sent.size(), kMessages);
    EXPECT_EQ(received, Ids(receives_.begin(), receives_.begin() + received.size()));

    std::uint32_t successes = 0;
    std::uint64_t adds = 0;
    for (std::uint32_t id = 0; id < sent.size(); ++id) {
      EXPECT_EQ(sent[id].wr_id, id);
      if (successes != id || sent[id].status != SOFTIB_WC_SUCCESS) {
        EXPECT_EQ(sent[id].status,
                  successes == id ? SOFTIB_WC_RETRY_EXC_ERR : SOFTIB_WC_WR_FLUSH_ERR);
        continue;
      }
      ++successes;
      const Message& message = messages_[id];
      if (message.send.wr.opcode == SOFTIB_WR_ATOMIC_FETCH_AND_ADD) {
        EXPECT_EQ(rig_.a.mr.word(id * kArea), adds++);
      } else {
        const End& target = message.send.wr.opcode == SOFTIB_WR_RDMA_READ ? rig_.a : rig_.b;
        EXPECT_TRUE(target.mr.read(id * kArea, message.data.size()) == message.data) << id;
      }
      EXPECT_EQ(std::count(received.begin(), received.end(), id),
                std::count(receives_.begin(), receives_.end(), id));
    }
    if (successes == kMessages) {
      EXPECT_EQ(rig_.b.mr.word(kCounter), adds);
    }
    return successes;
  }

 private:
  struct Message {
    Send send;
    Bytes data;
  };

  Rig& rig_;
  std::vector<Message> messages_;
  Ids receives_;
  std::size_t posted_ = 0;
};

// Returns how many messages succeeded, with each disturbance striking that many packets in 1000.
std::uint32_t run_disturbed(Rig& rig, std::uint32_t seed, std::uint32_t rate) {
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  std::mt19937 random(seed);
  const std::uint32_t psn = kPsnMask - random() % 200;
  const auto mtu = static_cast<std::uint8_t>(kMtu256 + random() % 5);
  const auto depth = static_cast<std::uint8_t>(1 + random() % SOFTIB_MAX_RD_ATOMIC);
  rig.reconnect([&](softib_hw_qp_attr& attr) {
    attr.sq_psn = attr.rq_psn = psn;
    attr.path_mtu = mtu;
    attr.max_rd_atomic = attr.max_dest_rd_atomic = depth;
  });
  rig.link.logging = false;
  rig.link.delay_ns = random() % 3 == 0 ? 2 * kAckTimeoutNs : random() % kMillisecondNs;
  rig.link.cut_here = [&] { return random() % 4 == 0; };
  rig.link.fate = [&](const Burst&) {
    constexpr std::array kFates{Fate::kDrop, Fate::kDuplicate, Fate::kDelay, Fate::kRefuse};
    const std::uint32_t draw = random() % 1000 / rate;
    return draw < kFates.size() ? kFates[draw] : Fate::kPass;
  };

  Workload workload(rig, random);
  for (std::uint32_t id = 0; id < Workload::kMessages; ++id) {
    workload.post_send(id);
    if (random() % 4 == 0) {
      workload.post_receive();
      rig.link.make_room();
      sim::run_for(random() % kMillisecondNs);
    }
  }
  for (int round = 0; round < 100'000 && rig.a.send_cq.memory.used() < Workload::kMessages;
       ++round) {
    workload.post_receive();
    rig.link.make_room();
    sim::run_for(2 * kMillisecondNs);
  }
  const std::uint32_t successes = workload.check();

  // Nothing of this run may reach the next.
  rig.link.fate = [](const Burst&) { return Fate::kDrop; };
  rig.link.cut_here = {};
  rig.a.qp.modify(SOFTIB_QPS_RESET);
  rig.b.qp.modify(SOFTIB_QPS_RESET);
  sim::run_until_idle();
  return successes;
}

TEST_F(RcRetry, EveryMessageArrivesOnceInOrderAndIntactThroughABadLink) {
  for (std::uint32_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    EXPECT_EQ(run_disturbed(*this, seed, 20), Workload::kMessages) << "seed " << seed;
  }
}

TEST_F(RcRetry, ATerribleLinkEndsInTheRetryErrorAndNeverInWrongData) {
  std::uint32_t failed_runs = 0;
  for (std::uint32_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    failed_runs += run_disturbed(*this, seed, 240) < Workload::kMessages ? 1 : 0;
  }
  EXPECT_GT(failed_runs, 0U);
}

// All that can be seen of a QP and its memory.
auto outcome(End& end) {
  std::vector<std::array<std::uint64_t, 4>> completions;
  for (Cq* cq : {&end.send_cq, &end.recv_cq}) {
    for (const Completion& completion : cq->poll_all()) {
      completions.push_back(
          {completion.wr_id, completion.status, completion.opcode, completion.byte_len});
    }
  }
  const softib_hw_qp_attr attr = end.qp.query();
  return std::tuple(completions, end.qp.take_events(), attr.state, attr.rq_psn, attr.sq_psn,
                    end.mr.read(0, 64 * 1024));
}

// A few requests, of which some are faulty, with one packet lost so that duplicates follow.
auto run_cut(softib_qp_type type, std::uint32_t seed, const std::function<bool()>& cut_here) {
  Rig rig(type);
  std::mt19937 random(seed);
  rig.link.cut_here = cut_here;
  rig.link.fate = [lost = static_cast<int>(random() % 40)](const Burst&) mutable {
    return lost-- == 0 ? Fate::kDrop : Fate::kPass;
  };
  const auto maybe_bad = [&](softib_sge sge) {
    sge.lkey += random() % 12 == 0 ? 1 : 0;
    return sge;
  };
  rig.b.mr.write(0, pattern(64 * 1024, 9));
  for (std::uint64_t id = 0; id < 4; ++id) {
    constexpr std::array kOpcodes{SOFTIB_WR_SEND, SOFTIB_WR_RDMA_WRITE_WITH_IMM,
                                  SOFTIB_WR_RDMA_READ};
    const std::uint32_t at = id * 16'000;
    const std::uint32_t length = random() % 9000;
    const softib_wr_opcode opcode = kOpcodes[random() % (type == SOFTIB_QPT_RC ? 3 : 2)];
    const softib_sge tail = rig.a.mr.sge(at + 3000, length);
    if (random() % 8 != 0) {
      rig.b.qp.post_recv(id, {rig.b.mr.sge(at, 2500), maybe_bad(rig.b.mr.sge(at + 2500, 8500))});
    }
    rig.a.qp.enqueue(rdma(
        opcode, {rig.a.mr.sge(at, 3000), opcode == SOFTIB_WR_RDMA_READ ? maybe_bad(tail) : tail},
        rig.b.mr, at, id));
  }
  rig.a.qp.doorbell();
  sim::run_for(3 * kAckTimeoutNs);
  return std::pair(outcome(rig.a), outcome(rig.b));
}

TEST(Burst, HasTheEffectOfItsPacketsHoweverItIsCut) {
  for (const softib_qp_type type : {SOFTIB_QPT_RC, SOFTIB_QPT_UC}) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
      std::mt19937 random(seed);
      const auto whole = run_cut(type, seed, {});
      EXPECT_TRUE(run_cut(type, seed, [] { return true; }) == whole) << "seed " << seed;
      EXPECT_TRUE(run_cut(type, seed, [&] { return random() % 3 == 0; }) == whole)
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace softib::driver
