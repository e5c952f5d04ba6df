// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What each side reports of a faulty request, packet or ring.
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

using Status = softib_wc_status;

struct RcError : Fixture<SOFTIB_QPT_RC> {
  // The request fails, the one behind it is flushed, and b has raised the event if one is given.
  void expect_failure(const Send& bad, Status status, const Events& remote_events = {}) {
    a.qp.enqueue(write(0));
    a.qp.enqueue(bad);
    a.qp.post(write(0));
    EXPECT_EQ(statuses(a.send_cq), (Statuses{SOFTIB_WC_SUCCESS, status, SOFTIB_WC_WR_FLUSH_ERR}));
    EXPECT_EQ(a.qp.state(), SOFTIB_QPS_ERR);
    EXPECT_EQ(a.qp.take_events(), Events{});
    EXPECT_EQ(b.qp.take_events(), remote_events);
    const bool remote = status >= SOFTIB_WC_REM_INV_REQ_ERR;
    EXPECT_EQ(b.qp.state(), remote ? SOFTIB_QPS_ERR : SOFTIB_QPS_RTS);
    reconnect();
  }

  void expect_access_error(const Send& bad) {
    expect_failure(bad, SOFTIB_WC_REM_ACCESS_ERR, {SOFTIB_EVENT_QP_ACCESS_ERR});
  }

  // Answers a's next request with a packet of the test's own.
  Status answer(const Send& send, Operation operation, std::uint32_t length) {
    reconnect();
    link.fate = [](const Burst&) { return Fate::kDrop; };
    a.qp.post(send);
    const Bytes bytes(length);
    const Extent extent = Extent::at(bytes.data(), length);
    Burst response = next_request(operation);
    std::swap(response.dlid, response.slid);
    response.dest_qp = a.qp.qpn;
    response.syndrome = syndrome::kNakKind | 9;
    response.payload = Payload(extent);
    link.inject(response);
    return static_cast<Status>(a.sent().status);
  }
};

TEST_F(RcError, EachRemoteAccessChecksKeyPdBoundsAndRights) {
  const Mr other_pd(b.adapter, 4096, {.pdn = b.adapter.alloc_pd()});
  for (const auto& [opcode, right] :
       {std::pair{SOFTIB_WR_RDMA_WRITE, SOFTIB_ACCESS_REMOTE_WRITE},
        std::pair{SOFTIB_WR_RDMA_READ, SOFTIB_ACCESS_REMOTE_READ},
        std::pair{SOFTIB_WR_ATOMIC_FETCH_AND_ADD, SOFTIB_ACCESS_REMOTE_ATOMIC}}) {
    SCOPED_TRACE(opcode);
    const std::vector sges{a.mr.sge(0, 8)};
    const Mr lacking(b.adapter, 4096, {.access = kAllRights & ~right});
    Send wrong_tag = rdma(opcode, sges, b.mr);
    wrong_tag.wr.rdma.rkey ^= 1;
    expect_access_error(wrong_tag);
    expect_access_error(rdma(opcode, sges, other_pd));
    expect_access_error(rdma(opcode, sges, lacking));
    expect_access_error(rdma(opcode, sges, b.mr, kMemoryBytes));
    expect_access_error(rdma(opcode, sges, b.mr, -8));
    expect_access_error(rdma(opcode, sges, b.mr, -b.mr.address() - 8));

    reconnect([right = right](auto& attr) { attr.access &= ~right; });
    a.qp.post(rdma(opcode, sges, b.mr));
    EXPECT_EQ(a.sent().status, SOFTIB_WC_REM_INV_REQ_ERR);
    EXPECT_EQ(b.qp.take_events(), Events{SOFTIB_EVENT_QP_REQ_ERR});
    reconnect();
  }
}

TEST_F(RcError, AWriteThatOverrunsItsRegionStoresNothing) {
  const Mr small(b.adapter, 3 * kBurstBytes);
  expect_access_error(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 3 * kBurstBytes + 1)}, small));
  EXPECT_EQ(small.read(0, 100), Bytes(100, 0));
}

TEST_F(RcError, AWriteWithImmediateReportsABadKeyInItsReceive) {
  b.qp.post_recv(1, {});
  expect_access_error(rdma(SOFTIB_WR_RDMA_WRITE_WITH_IMM, {a.mr.sge(0, 8)}, b.mr, kMemoryBytes));
  EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_ACCESS_ERR);
}

TEST_F(RcError, AKeyThatCannotBeInvalidatedFailsTheResponderWhichAnswersNothing) {
  b.qp.post_recv(1, {b.mr.sge(0, 8)});
  b.qp.post_recv(2, {b.mr.sge(0, 8)});
  Send bad = request(SOFTIB_WR_SEND_WITH_INV, {a.mr.sge(0, 8)});
  bad.wr.ex = b.mr.key();
  a.qp.post(bad);
  EXPECT_EQ(statuses(b.recv_cq), (Statuses{SOFTIB_WC_MW_BIND_ERR, SOFTIB_WC_WR_FLUSH_ERR}));
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_ERR);
  EXPECT_EQ(b.qp.take_events(), Events{});

  sim::run_for(8 * kAckTimeoutNs);
  EXPECT_EQ(link.count(Operation::kAcknowledge), 0U);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_RETRY_EXC_ERR);
}

TEST_F(RcError, AnAtomicMustBeAlignedAndEightBytesLong) {
  expect_failure(fetch_add(1, 4), SOFTIB_WC_REM_INV_REQ_ERR, {SOFTIB_EVENT_QP_ACCESS_ERR});
  const Mr shifted(b.adapter, 64, {.offset = 4092});
  expect_failure(rdma(SOFTIB_WR_ATOMIC_FETCH_AND_ADD, {a.mr.sge(0, 8)}, shifted),
                 SOFTIB_WC_REM_INV_REQ_ERR, {SOFTIB_EVENT_QP_ACCESS_ERR});
  expect_failure(rdma(SOFTIB_WR_ATOMIC_CMP_AND_SWP, {a.mr.sge(0, 4)}, b.mr), SOFTIB_WC_LOC_LEN_ERR);
}

TEST_F(RcError, AnAtomicWriteMustBeAligned) {
  Send word = rdma(SOFTIB_WR_ATOMIC_WRITE, {}, b.mr, 16);
  word.inline_data = pattern(8);
  a.qp.post(word);
  EXPECT_EQ(a.sent().opcode, SOFTIB_WC_ATOMIC_WRITE);
  EXPECT_EQ(b.mr.read(16, 8), pattern(8));

  word.wr.rdma.remote_addr += 4;
  expect_failure(word, SOFTIB_WC_LOC_QP_OP_ERR);
}

TEST_F(RcError, ABadLocalKeyIsAProtectionError) {
  const Mr read_only(a.adapter, 4096, {.access = 0});
  const Mr other_pd(a.adapter, 4096, {.pdn = a.adapter.alloc_pd()});
  for (const softib_sge& sge :
       {softib_sge{a.mr.address(), 8, 0}, a.mr.sge(kMemoryBytes - 4, 8), other_pd.sge(0, 8)}) {
    expect_failure(rdma(SOFTIB_WR_RDMA_WRITE, {sge}, b.mr), SOFTIB_WC_LOC_PROT_ERR);
  }
  expect_failure(rdma(SOFTIB_WR_RDMA_READ, {read_only.sge(0, 8)}, b.mr), SOFTIB_WC_LOC_PROT_ERR);
}

TEST_F(RcError, AFaultyReceiveFailsBothEnds) {
  b.qp.post_recv(1, {b.mr.sge(0, 2999)});
  b.qp.post_recv(2, {b.mr.sge(0, 3000)});
  expect_failure(send(3000), SOFTIB_WC_REM_INV_REQ_ERR);
  EXPECT_EQ(statuses(b.recv_cq), (Statuses{SOFTIB_WC_LOC_LEN_ERR, SOFTIB_WC_WR_FLUSH_ERR}));

  b.qp.post_recv(1, {{b.mr.address(), 100, 0}});
  expect_failure(send(8), SOFTIB_WC_REM_OP_ERR);
  EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_PROT_ERR);

  b.qp.post_recv(1, std::vector(5, b.mr.sge(0, 8)));
  expect_failure(send(8), SOFTIB_WC_REM_OP_ERR);
  EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_QP_OP_ERR);
}

TEST_F(RcError, AUserCannotPostWhatOnlyTheKernelMayOrWhatNobodyCan) {
  for (const int opcode : {10, 14, 15, int{SOFTIB_WR_REG_MR}, 200}) {
    Send bad = write(8);
    bad.wr.opcode = opcode;
    expect_failure(bad, SOFTIB_WC_LOC_QP_OP_ERR);
  }
}

TEST_F(RcError, AUserCannotUseAKeyForAllMemory) {
  std::uint32_t key = 0;
  ASSERT_EQ(softib_hw_create_dma_mr(a.adapter.hw, a.adapter.pdn, kAllRights, &key), 0);
  const softib_sge secret{reinterpret_cast<std::uintptr_t>(&key), sizeof(key), key};
  expect_failure(rdma(SOFTIB_WR_RDMA_WRITE, {secret}, b.mr), SOFTIB_WC_LOC_PROT_ERR);
  EXPECT_EQ(softib_hw_destroy_key(a.adapter.hw, key), 0);
}

TEST_F(RcError, DifferentMtusAtTheTwoEndsAreALengthError) {
  softib_hw_qp_attr attr = path_to(a.lid, a.qp.qpn);
  attr.path_mtu = kMtu256;
  b.qp.modify(SOFTIB_QPS_RESET);
  b.qp.connect(attr);
  expect_failure(write(kMtu), SOFTIB_WC_REM_INV_REQ_ERR, {SOFTIB_EVENT_QP_ACCESS_ERR});
}

TEST_F(RcError, APacketFromTheMiddleOfNoMessageIsAnInvalidRequest) {
  Burst stray = next_request(Operation::kSend);
  stray.first = false;
  link.inject(stray);
  EXPECT_EQ(link.sent.at(0).syndrome, syndrome::kInvalidRequest);
  EXPECT_EQ(b.qp.take_events(), Events{SOFTIB_EVENT_QP_REQ_ERR});
}

TEST_F(RcError, ABurstThatIsCutToAnotherMtuIsAnInvalidRequest) {
  const Bytes bytes(2 * kMtu);
  const Extent extent = Extent::at(bytes.data(), bytes.size());
  Burst burst = next_request(Operation::kSend);
  burst.packets = 2;
  burst.mtu = 2 * kMtu - 4;
  burst.payload = Payload(extent);
  b.qp.post_recv(0, {b.mr.sge(0, 2 * kMtu)});
  link.inject(burst);
  EXPECT_EQ(link.sent.at(0).syndrome, syndrome::kInvalidRequest);
}

TEST_F(RcError, APacketFromAnotherLidOrServiceIsIgnored) {
  Burst stranger = next_request(Operation::kWrite);
  stranger.slid += 16;
  link.inject(stranger);
  stranger = next_request(Operation::kWrite);
  stranger.service = Service::kUc;
  link.inject(stranger);
  EXPECT_EQ(link.drops, (std::vector{DropReason::kWrongPath, DropReason::kWrongService}));
  EXPECT_EQ(b.qp.query().rq_psn, 0U);
}

TEST_F(RcError, AResponseOfTheWrongKindOrSizeFailsTheRequest) {
  EXPECT_EQ(answer(write(8), Operation::kReadResponse, 8), SOFTIB_WC_BAD_RESP_ERR);
  EXPECT_EQ(answer(read(8), Operation::kAtomicAcknowledge, 0), SOFTIB_WC_BAD_RESP_ERR);
  EXPECT_EQ(answer(write(8), Operation::kAcknowledge, 0), SOFTIB_WC_BAD_RESP_ERR);
  EXPECT_EQ(answer(read(8), Operation::kReadResponse, 9), SOFTIB_WC_LOC_LEN_ERR);
  EXPECT_EQ(answer(read(8), Operation::kReadResponse, 8), SOFTIB_WC_SUCCESS);
}

TEST_F(RcError, DeregisteringDuringAReadEndsIt) {
  Mr source(b.adapter, 4 * kBurstBytes);
  int room = 70;
  link.fate = [&](const Burst&) { return room-- > 0 ? Fate::kPass : Fate::kRefuse; };
  a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {a.mr.sge(0, 4 * kBurstBytes)}, source));
  ASSERT_EQ(source.deregister(), 0);
  link.fate = {};
  link.make_room();

  EXPECT_EQ(a.sent().status, SOFTIB_WC_REM_ACCESS_ERR);
  EXPECT_EQ(link.count(Operation::kReadResponse), 69U);
}

struct UdError : Fixture<SOFTIB_QPT_UD> {
  void expect_send_error(const Send& bad, softib_wc_status status) {
    a.qp.enqueue(bad);
    a.qp.post(a.datagram(b.lid, b.qp.qpn, 8));
    EXPECT_EQ(statuses(a.send_cq), (Statuses{status, SOFTIB_WC_WR_FLUSH_ERR}));
    EXPECT_EQ(a.qp.state(), SOFTIB_QPS_SQE);
    EXPECT_TRUE(link.sent.empty());
    EXPECT_EQ(a.qp.modify(SOFTIB_QPS_RTS), 0);
  }
};

TEST_F(UdError, AFaultySendStopsOnlyTheSendQueue) {
  expect_send_error(a.datagram(b.lid, b.qp.qpn, 4097), SOFTIB_WC_LOC_LEN_ERR);
  Send bad = a.datagram(b.lid, b.qp.qpn, 8);
  bad.ah_num = 12345;
  expect_send_error(bad, SOFTIB_WC_LOC_QP_OP_ERR);
  bad.ah_num = a.adapter.create_ah(bad.wr.ud.av, a.adapter.alloc_pd());
  expect_send_error(bad, SOFTIB_WC_LOC_QP_OP_ERR);
  bad.ah_num = 0;
  bad.wr.opcode = SOFTIB_WR_RDMA_WRITE;
  expect_send_error(bad, SOFTIB_WC_LOC_QP_OP_ERR);
}

TEST_F(UdError, ADatagramThatOverrunsTheReceiveIsDroppedAndLeavesItPosted) {
  b.qp.post_recv(7, {b.mr.sge(0, 140)});
  for (const std::uint32_t length : {200, 101, 100}) {
    a.qp.post(a.datagram(b.lid, b.qp.qpn, length));
    EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  }
  EXPECT_EQ(link.drops, std::vector(2, DropReason::kShortReceive));
  const Completion received = b.received();
  EXPECT_EQ(received.wr_id, 7U);
  EXPECT_EQ(received.byte_len, 140U);
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
}

TEST_F(UdError, ASharedReceiveThatWasTooShortIsStillThereForAnotherQp) {
  Srq srq(b.adapter, 7);
  Qp first(b.adapter, b.send_cq, b.recv_cq, {.type = SOFTIB_QPT_UD, .srq = &srq});
  Qp second(b.adapter, b.send_cq, b.recv_cq, {.type = SOFTIB_QPT_UD, .srq = &srq});
  first.connect(path_to(0, 0));
  second.connect(path_to(0, 0));
  srq.post(7, {b.mr.sge(0, 140)});
  a.qp.post(a.datagram(b.lid, first.qpn, 200));
  a.qp.post(a.datagram(b.lid, second.qpn, 100));
  EXPECT_EQ(b.received().qpn, second.qpn);
}

TEST_F(UdError, AReceiveWithABadKeyForTheGrhOrTheDataIsAProtectionError) {
  for (const std::size_t faulty : {0, 1}) {
    std::vector<softib_sge> sges{b.mr.sge(0, 40), b.mr.sge(40, 100)};
    ++sges[faulty].lkey;
    b.qp.post_recv(0, sges);
    Send send = a.datagram(b.lid, b.qp.qpn, 100);
    const Gid gid{Be64::of(kDefaultGidPrefix), Be64::of(b.ca.port(1).registers.guids[0].get())};
    send.wr.ud.av.has_grh = 1;
    std::memcpy(send.wr.ud.av.dgid, &gid, sizeof(gid));
    a.qp.post(send);
    EXPECT_EQ(b.received().status, SOFTIB_WC_LOC_PROT_ERR);
    reconnect();
  }
}

TEST_F(UdError, AnEmptySharedQueueDropsTheDatagram) {
  Srq srq(b.adapter, 7);
  Qp sharer(b.adapter, b.send_cq, b.recv_cq, {.type = SOFTIB_QPT_UD, .srq = &srq});
  sharer.connect(path_to(0, 0));
  a.qp.post(a.datagram(b.lid, sharer.qpn, 8));
  EXPECT_EQ(link.drops, std::vector{DropReason::kNoReceive});
}

TEST(UcError, ReadsAndAtomicsAreNotForUc) {
  Rig rig(SOFTIB_QPT_UC);
  for (const Send& bad : {rig.read(8), rig.fetch_add(1)}) {
    rig.a.qp.post(bad);
    EXPECT_EQ(rig.a.sent().status, SOFTIB_WC_LOC_QP_OP_ERR);
    EXPECT_EQ(rig.a.qp.modify(SOFTIB_QPS_RTS), 0);
  }
  rig.a.qp.post(rig.write(3 * kMtu));
  EXPECT_EQ(rig.b.mr.read(0, 3 * kMtu), rig.a.mr.read(0, 3 * kMtu));
}

struct UserRing : RcError {
  // Posts a request after changing its slot as a faulty library would.
  void post_changed(const Send& send, const std::function<void(softib_user_send_wqe&)>& change) {
    auto* slot = reinterpret_cast<softib_user_send_wqe*>(a.qp.send_memory.slot_to_fill());
    a.qp.enqueue(send);
    change(*slot);
    a.qp.doorbell();
  }
};

TEST_F(UserRing, TheLengthIsTheSumOfTheSges) {
  post_changed(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 10), a.mr.sge(10, 30)}, b.mr),
               [](auto& slot) { slot.dma.length = 20; });
  EXPECT_EQ(a.sent().byte_len, 40U);
}

TEST_F(UserRing, ALengthWithoutSgesMeansInline) {
  Send send = rdma(SOFTIB_WR_RDMA_WRITE, {}, b.mr);
  send.inline_data = pattern(20);
  post_changed(send, [](auto& slot) { slot.send_flags &= ~SOFTIB_SEND_INLINE; });
  EXPECT_EQ(b.mr.read(0, 20), pattern(20));
}

TEST_F(UserRing, CountsPastTheSlotAreRefused) {
  const std::vector<std::function<void(softib_user_send_wqe&)>> changes{
      [](auto& slot) { slot.dma.num_sge = 5; },
      [](auto& slot) { slot.dma.num_sge = 0x101; },
      [](auto& slot) {
        slot.dma = {65, {}, 0, {}};
      },
      [](auto& slot) { slot.opcode = 0x100; },
  };
  for (const auto& change : changes) {
    post_changed(write(8), change);
    EXPECT_EQ(a.sent().status, SOFTIB_WC_LOC_QP_OP_ERR);
    reconnect();
  }
}

TEST_F(UserRing, AConsumerThatOvertakesTheProducerMissesNothing) {
  a.send_cq.memory.consume();
  a.qp.post(write(8, 7));
  EXPECT_EQ(wr_ids(a.send_cq), Ids{7});
  EXPECT_EQ(a.send_cq.take_events(), Events{});
}

}  // namespace
}  // namespace softib::driver
