// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each operation on an undisturbed link.
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

using Rc = Fixture<SOFTIB_QPT_RC>;
using Uc = Fixture<SOFTIB_QPT_UC>;
using Ud = Fixture<SOFTIB_QPT_UD>;

void expect_transfer(Rig& rig, softib_wr_opcode opcode, std::uint32_t length, std::uint32_t mtu) {
  SCOPED_TRACE(testing::Message() << "opcode " << opcode << ", " << length << " bytes, MTU "
                                  << mtu);
  const bool reading = opcode == SOFTIB_WR_RDMA_READ;
  Mr& source = reading ? rig.b.mr : rig.a.mr;
  Mr& target = reading ? rig.a.mr : rig.b.mr;
  Bytes expected = pattern(length, length + opcode);
  source.write(3, pattern(length + 4, length + opcode));
  target.write(3, Bytes(length + 4, 0));
  rig.link.sent.clear();

  if (opcode == SOFTIB_WR_SEND) {
    rig.b.qp.post_recv(9, {rig.b.mr.sge(3, length + 4)});
  }
  rig.a.qp.post(rdma(opcode, {rig.a.mr.sge(3, length)}, rig.b.mr, 3));

  EXPECT_EQ(rig.a.sent().status, SOFTIB_WC_SUCCESS);
  if (opcode == SOFTIB_WR_SEND) {
    EXPECT_EQ(rig.b.received().byte_len, length);
  }
  expected.resize(length + 4);
  EXPECT_TRUE(target.read(3, length + 4) == expected);
  const Operation carrier = reading                    ? Operation::kReadResponse
                            : opcode == SOFTIB_WR_SEND ? Operation::kSend
                                                       : Operation::kWrite;
  EXPECT_EQ(rig.link.count(carrier), std::max(1U, (length + mtu - 1) / mtu));
}

TEST(Transfer, EveryLengthArrivesExactlyAtEveryMtu) {
  for (const bool user : {true, false}) {
    for (const softib_qp_type type : {SOFTIB_QPT_RC, SOFTIB_QPT_UC}) {
      Rig rig(type, user);
      for (std::uint8_t code = kMtu256; code <= kMtu4096; ++code) {
        rig.reconnect([&](auto& attr) { attr.path_mtu = code; });
        const std::uint32_t mtu = mtu_bytes(code);
        for (const std::uint32_t length : {0U, 1U, mtu - 1, mtu, mtu + 1, 2 * mtu + 1, 65'537U}) {
          expect_transfer(rig, SOFTIB_WR_SEND, length, mtu);
          expect_transfer(rig, SOFTIB_WR_RDMA_WRITE, length, mtu);
          if (type == SOFTIB_QPT_RC) {
            expect_transfer(rig, SOFTIB_WR_RDMA_READ, length, mtu);
          }
        }
      }
    }
  }
}

TEST_F(Rc, TwoGibibytesAtTheSmallestMtuTakeHalfThePsnSpace) {
  constexpr std::uint32_t kLength = SOFTIB_MAX_MESSAGE_BYTES;
  constexpr std::uint32_t kCycle = 3 << 16;
  Mr near(a.adapter, kLength, {.most_pages = 3, .page_shift = 16});
  Mr far(b.adapter, kLength, {.most_pages = 3, .page_shift = 16});
  reconnect([](auto& attr) { attr.path_mtu = kMtu256; });
  link.logging = false;
  near.write(0, pattern(kCycle));

  b.qp.post_recv(0, {far.sge(0, kLength)});
  a.qp.post(request(SOFTIB_WR_SEND, {near.sge(0, kLength)}));
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.received().byte_len, kLength);
  EXPECT_EQ(a.qp.query().sq_psn, 1U << 23);
  EXPECT_TRUE(far.read(0, kCycle) == pattern(kCycle));

  far.write(0, pattern(kCycle, 2));
  a.qp.post(rdma(SOFTIB_WR_RDMA_READ, {near.sge(0, kLength)}, far));
  EXPECT_EQ(a.sent().byte_len, kLength);
  EXPECT_TRUE(near.read(0, kCycle) == pattern(kCycle, 2));

  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, kLength), near.sge(0, 1)}, far));
  EXPECT_EQ(a.sent().status, SOFTIB_WC_LOC_LEN_ERR);
}

TEST_F(Rc, TheDoorbellDoesTheWorkWithoutAllocatingOrSettingATimer) {
  const std::size_t allocations = sim::total_allocations();
  a.qp.post(write(3 * kBurstBytes));

  EXPECT_EQ(a.send_cq.memory.used(), 1U);
  EXPECT_EQ(link.bursts, 3U + 3U);
  EXPECT_EQ(sim::total_allocations(), allocations);
  EXPECT_TRUE(sim::idle());
}

TEST_F(Rc, ADoorbellLeavesLongWorkToAWorker) {
  constexpr std::uint32_t kLength = 3 * Runner::kBudgetBytes;
  Mr near(a.adapter, kLength, {.most_pages = 4});
  Mr far(b.adapter, kLength, {.most_pages = 4});
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, kLength)}, far));

  EXPECT_EQ(link.count(Operation::kWrite), Runner::kBudgetBytes / kMtu);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
}

TEST_F(Rc, AnAckThatTheDoorbellHadNoBudgetForStillLeavesBeforeAReset) {
  Mr near(a.adapter, Runner::kBudgetBytes, {.most_pages = 4});
  Mr far(b.adapter, Runner::kBudgetBytes, {.most_pages = 4});
  a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {near.sge(0, Runner::kBudgetBytes)}, far));
  EXPECT_EQ(a.send_cq.memory.used(), 0U);

  b.qp.modify(SOFTIB_QPS_RESET);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
}

TEST_F(Rc, RequestsThatArriveInOneStepShareAnAck) {
  link.fate = [](const Burst& packet) {
    return packet.operation == Operation::kWrite ? Fate::kDuplicate : Fate::kPass;
  };
  a.qp.post(write(8));
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(link.count(Operation::kAcknowledge), 1U);
}

TEST_F(Rc, AResponderWhoseLastResponseFoundNoRoomSendsItLater) {
  for (const Send& each : {write(8), read(8)}) {
    link.fate = [](const Burst& packet) {
      return is_response(packet.operation) ? Fate::kRefuse : Fate::kPass;
    };
    a.qp.post(each);
    EXPECT_EQ(statuses(a.send_cq), Statuses{});
    link.fate = {};
    link.make_room();
    EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  }
}

TEST(Transfer, AKernelPostOnlyQueuesWork) {
  Rig rig(SOFTIB_QPT_RC, false);
  rig.a.qp.post(rig.write(8));
  EXPECT_TRUE(rig.link.sent.empty());
  EXPECT_EQ(rig.a.sent().qpn, rig.a.qp.qpn);
}

TEST_F(Rc, GatherAndScatterListsMayBeCutAnywhere) {
  b.qp.post_recv(1, {b.mr.sge(9000, 1), {0, 0, 0}, b.mr.sge(4090, 1500), b.mr.sge(0, 4000)});
  a.qp.post(request(SOFTIB_WR_SEND, {a.mr.sge(100, 1023), {0, 0, 0}, a.mr.sge(8190, 2000)}));

  EXPECT_EQ(b.received().byte_len, 3023U);
  Bytes sent = a.mr.read(100, 1023);
  const Bytes second = a.mr.read(8190, 2000);
  sent.insert(sent.end(), second.begin(), second.end());
  EXPECT_EQ(b.mr.read(9000, 1), Bytes(sent.begin(), sent.begin() + 1));
  EXPECT_EQ(b.mr.read(4090, 1500), Bytes(sent.begin() + 1, sent.begin() + 1501));
  EXPECT_EQ(b.mr.read(0, 1522), Bytes(sent.begin() + 1501, sent.end()));
}

TEST_F(Rc, ImmediateDataComesWithSendsAndWrites) {
  for (const auto& [opcode, completion] :
       {std::pair{SOFTIB_WR_SEND_WITH_IMM, SOFTIB_WC_RECV},
        std::pair{SOFTIB_WR_RDMA_WRITE_WITH_IMM, SOFTIB_WC_RECV_RDMA_WITH_IMM}}) {
    b.qp.post_recv(7, {b.mr.sge(0, 3000)});
    Send send = rdma(opcode, {a.mr.sge(0, 3000)}, b.mr);
    send.wr.ex = 0xfeedface;
    a.qp.post(send);

    const Completion received = b.received();
    EXPECT_EQ(received.wr_id, 7U);
    EXPECT_EQ(received.opcode, completion);
    EXPECT_EQ(received.flags, SOFTIB_WC_WITH_IMM);
    EXPECT_EQ(received.ex, 0xfeedfaceU);
    EXPECT_EQ(received.byte_len, 3000U);
    EXPECT_EQ(received.qpn, b.qp.qpn);
  }
}

TEST_F(Rc, InlineDataNeedsNoKeyAndSurvivesARetry) {
  link.drop_next(Operation::kWrite);
  Send send = rdma(SOFTIB_WR_RDMA_WRITE, {}, b.mr);
  send.inline_data = pattern(64, 5);
  a.qp.post(send);
  sim::run_until_idle();

  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.mr.read(0, 64), pattern(64, 5));
}

TEST_F(Rc, AtomicsReturnTheOldValue) {
  b.mr.set_word(16, 40);
  a.qp.post(fetch_add(2, 16));
  EXPECT_EQ(a.sent().opcode, SOFTIB_WC_FETCH_ADD);
  EXPECT_EQ(a.mr.word(0), 40U);

  Send swap = rdma(SOFTIB_WR_ATOMIC_CMP_AND_SWP, {a.mr.sge(0, 8)}, b.mr, 16);
  swap.wr.rdma.swap = 99;
  for (const auto& [compare, result] : {std::pair{41U, 42U}, std::pair{42U, 99U}}) {
    swap.wr.rdma.compare_add = compare;
    a.qp.post(swap);
    EXPECT_EQ(a.sent().opcode, SOFTIB_WC_COMP_SWAP);
    EXPECT_EQ(a.mr.word(0), 42U);
    EXPECT_EQ(b.mr.word(16), result);
  }
}

TEST_F(Rc, OperationsOfNoBytesNeedNoKey) {
  a.qp.post(request(SOFTIB_WR_RDMA_READ, {}));
  a.qp.post(request(SOFTIB_WR_RDMA_WRITE, {}));
  EXPECT_EQ(statuses(a.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
}

TEST_F(Rc, UnsignalledRequestsFreeTheirSlotsQuietly) {
  Send quiet = write(8);
  quiet.wr.flags = 0;
  for (int i = 0; i < 200; ++i) {
    a.qp.post(quiet);
  }
  a.qp.post(write(8, 5));
  EXPECT_EQ(wr_ids(a.send_cq), Ids{5});
  EXPECT_EQ(a.qp.send_memory.used(), 0U);
}

TEST_F(Rc, AFenceWaitsForEarlierReads) {
  constexpr std::uint32_t kLength = 4 * kBurstBytes;
  b.mr.write(0, pattern(kLength, 2));
  Send overwrite = rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(kLength, 8)}, b.mr, kLength - 8);
  overwrite.wr.flags |= SOFTIB_SEND_FENCE;
  a.qp.enqueue(read(kLength));
  a.qp.post(overwrite);

  EXPECT_EQ(statuses(a.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
  EXPECT_TRUE(a.mr.read(0, kLength) == pattern(kLength, 2));
}

TEST_F(Rc, AGlobalRouteIsCheckedAgainstThePortsGids) {
  for (const std::uint64_t guid_change : {0, 0x100}) {
    reconnect([&](softib_hw_qp_attr& attr) {
      const Gid gid{Be64::of(kDefaultGidPrefix), Be64::of(0x1000 + attr.av.dlid + guid_change)};
      attr.av.has_grh = 1;
      std::memcpy(attr.av.dgid, &gid, sizeof(gid));
    });
    a.qp.post(write(8));
    sim::run_until_idle();
    EXPECT_EQ(a.sent().status, guid_change == 0 ? SOFTIB_WC_SUCCESS : SOFTIB_WC_RETRY_EXC_ERR);
    EXPECT_TRUE(link.sent[0].has_grh);
  }
}

TEST_F(Uc, ALostPacketCostsItsMessageButNotTheReceive) {
  b.qp.post_recv(1, {b.mr.sge(0, 4096)});
  link.drop_next(Operation::kSend, 1, 1);
  a.qp.post(send(3 * kMtu));
  a.qp.post(send(100));

  EXPECT_EQ(statuses(a.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
  const Completion received = b.received();
  EXPECT_EQ(received.wr_id, 1U);
  EXPECT_EQ(received.byte_len, 100U);
  EXPECT_EQ(link.count(Operation::kAcknowledge), 0U);
}

TEST_F(Uc, ABadRemoteKeyOrNoReceiveOnlyDropsTheMessage) {
  Send bad = write(8);
  ++bad.wr.rdma.rkey;
  a.qp.post(bad);
  a.qp.post(send(8));

  EXPECT_EQ(statuses(a.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
  EXPECT_EQ(link.drops, (std::vector{DropReason::kBadRequest, DropReason::kNoReceive}));
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
  EXPECT_EQ(b.mr.read(0, 8), Bytes(8, 0));
}

TEST_F(Ud, ACompletionNamesTheSenderAndLeavesRoomForAGrh) {
  b.qp.post_recv(1, {b.mr.sge(0, 4136)});
  Send send = a.datagram(b.lid + 2, b.qp.qpn, 4096);
  send.wr.ud.av.sl = 5;
  send.wr.ud.av.src_path_bits = 1;
  a.qp.post(send);

  const Completion received = b.received();
  EXPECT_EQ(received.byte_len, 4136U);
  EXPECT_EQ(received.flags, 0);
  EXPECT_EQ(received.src_qp, a.qp.qpn);
  EXPECT_EQ(received.slid, a.lid + 1);
  EXPECT_EQ(received.sl, 5);
  EXPECT_EQ(received.dlid_path_bits, 2);
  EXPECT_EQ(b.mr.read(0, 40), Bytes(40, 0));
  EXPECT_EQ(b.mr.read(40, 4096), a.mr.read(0, 4096));
}

TEST_F(Ud, MulticastReachesEachAttachedQpOnceWithItsGrh) {
  const Gid group{Be64::of(0xff12'401b'ffff'0000), Be64::of(1)};
  const auto* gid = reinterpret_cast<const std::uint8_t*>(&group);
  Qp bystander(b.adapter, b.send_cq, b.recv_cq, {.type = SOFTIB_QPT_UD});
  bystander.connect(path_to(0, 0));
  bystander.post_recv(0, {b.mr.sge(0, 100)});
  for (End* end : {&a, &b, &b}) {
    ASSERT_EQ(softib_hw_attach_mcast(end->qp.hw, gid, 0xc001), 0);
    end->qp.post_recv(0, {end->mr.sge(1000, 100)});
  }
  Send send = a.datagram(0xc001, kMulticastQpn, 10);
  send.wr.ud.av.has_grh = 1;
  send.wr.ud.av.hop_limit = 3;
  std::memcpy(send.wr.ud.av.dgid, gid, sizeof(group));
  a.qp.post(send);

  EXPECT_EQ(a.received().flags, SOFTIB_WC_GRH);
  EXPECT_EQ(b.received().qpn, b.qp.qpn);
  Grh grh;
  std::memcpy(&grh, b.mr.read(1000, 40).data(), sizeof(grh));
  EXPECT_EQ(grh.version_class_flow.get(), 0x6000'0000U);
  EXPECT_EQ(grh.payload_length.get(), 12 + 8 + 12 + 4);
  EXPECT_EQ(grh.next_header, 0x1b);
  EXPECT_EQ(grh.hop_limit, 3);
  EXPECT_EQ(grh.sgid.guid.get(), 0x1000U + a.lid);
  EXPECT_EQ(grh.dgid, group);

  EXPECT_EQ(softib_hw_detach_mcast(b.qp.hw, gid, 0xc001), 0);
  EXPECT_EQ(softib_hw_detach_mcast(b.qp.hw, gid, 0xc001), -EINVAL);
  a.qp.post(send);
  EXPECT_EQ(statuses(b.recv_cq), Statuses{});
}

TEST_F(Ud, TheQKeyMustMatchAndItsTopBitMeansTheQpsOwn) {
  b.qp.post_recv(0, {b.mr.sge(0, 100)});
  Send send = a.datagram(b.lid, b.qp.qpn, 8);
  send.wr.ud.remote_qkey = Qp::kQKey + 1;
  a.qp.post(send);
  EXPECT_EQ(link.drops, std::vector{DropReason::kQKeyViolation});

  send.wr.ud.remote_qkey = 0x8000'0000;
  a.qp.post(send);
  EXPECT_EQ(b.received().status, SOFTIB_WC_SUCCESS);
}

TEST(Transfer, TwoLimitedMembersOfAPartitionCannotTalk) {
  struct Case {
    std::uint16_t sender, receiver;
    bool passes;
  };
  for (const softib_qp_type type : {SOFTIB_QPT_UC, SOFTIB_QPT_UD}) {
    for (const Case& keys :
         {Case{0x8001, 0x0001, true}, Case{0x0001, 0x8001, true}, Case{0x0001, 0x0001, false},
          Case{0x8001, 0x8002, false}, Case{0x8000, 0x8000, false}}) {
      Rig rig(type);
      rig.a.ca.port(1).registers.p_keys[3].set(keys.sender);
      rig.b.ca.port(1).registers.p_keys[3].set(keys.receiver);
      rig.reconnect([](auto& attr) { attr.pkey_index = 3; });
      rig.b.qp.post_recv(0, {rig.b.mr.sge(0, 100)});
      rig.a.qp.post(rig.a.datagram(rig.b.lid, rig.b.qp.qpn, 8));
      EXPECT_EQ(statuses(rig.b.recv_cq).size(), keys.passes ? 1U : 0U);
      EXPECT_EQ(rig.link.drops, std::vector(keys.passes ? 0 : 1, DropReason::kPKeyViolation));
    }
  }
}

TEST(Transfer, AFullCableParksEveryTransportWithoutLoss) {
  for (const softib_qp_type type : {SOFTIB_QPT_RC, SOFTIB_QPT_UC, SOFTIB_QPT_UD}) {
    Rig rig(type);
    const std::uint32_t length = type == SOFTIB_QPT_UD ? 100 : 5 * kMtu;
    int room = 0;
    rig.link.fate = [&](const Burst&) { return room-- > 0 ? Fate::kPass : Fate::kRefuse; };
    rig.b.qp.post_recv(0, {rig.b.mr.sge(0, 8192)});
    rig.a.qp.post(rig.a.datagram(rig.b.lid, rig.b.qp.qpn, length));
    EXPECT_EQ(statuses(rig.a.send_cq), Statuses{});

    for (int round = 0; round < 4; ++round) {
      room = 2;
      rig.link.make_room();
      sim::run();
    }
    EXPECT_EQ(rig.a.sent().status, SOFTIB_WC_SUCCESS);
    EXPECT_EQ(rig.b.received().status, SOFTIB_WC_SUCCESS);
    EXPECT_EQ(rig.link.count(Operation::kSend), (length + kMtu - 1) / kMtu);
  }
}

struct Management : Fixture<SOFTIB_QPT_UD, false> {
  std::unique_ptr<Qp> special(End& end, softib_qp_type type) {
    auto qp = std::make_unique<Qp>(end.adapter, end.send_cq, end.recv_cq, Qp::Options{type});
    softib_hw_qp_attr attr = path_to(0, 0);
    attr.qkey = type == SOFTIB_QPT_GSI ? kGsiQKey : 0;
    qp->connect(attr);
    qp->post_recv(0, {end.mr.sge(1000, 296)});
    return qp;
  }
};

TEST_F(Management, Qp0UsesVl15AndThePermissiveLid) {
  const auto qp0 = special(a, SOFTIB_QPT_SMI);
  EXPECT_EQ(qp0->qpn, 0U);
  qp0->post(a.datagram(kPermissiveLid, 0, 256));

  EXPECT_EQ(a.received().slid, kPermissiveLid);
  EXPECT_EQ(link.sent[0].vl, 15);
  EXPECT_THROW(special(a, SOFTIB_QPT_SMI), Refused);
}

TEST_F(Management, AnOrdinaryQpCannotReachQp0) {
  const auto qp0 = special(b, SOFTIB_QPT_SMI);
  a.qp.post(a.datagram(b.lid, 0, 256));
  EXPECT_EQ(statuses(b.recv_cq), Statuses{});
  EXPECT_EQ(link.drops, std::vector{DropReason::kWrongService});
}

TEST_F(Management, Qp1PrefersFullMembershipAndRefusesAnIndexBeyondItsTable) {
  const auto from = special(a, SOFTIB_QPT_GSI);
  const auto to = special(b, SOFTIB_QPT_GSI);
  b.ca.port(1).registers.p_keys[0].set(0x7fff);
  b.ca.port(1).registers.p_keys[3].set(0xffff);
  Send mad = a.datagram(b.lid, 1, 256);
  mad.wr.ud.remote_qkey = kGsiQKey;
  from->post(mad);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.received().pkey_index, 3);

  mad.wr.ud.pkey_index = SOFTIB_PKEY_TABLE_SIZE;
  from->post(mad);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_LOC_QP_OP_ERR);
}

TEST_F(Management, Qp1TakesItsPKeyFromEachRequestAndSurvivesALongPacket) {
  const auto from = special(a, SOFTIB_QPT_GSI);
  const auto to = special(b, SOFTIB_QPT_GSI);
  a.ca.port(1).registers.p_keys[2].set(0x8005);
  b.ca.port(1).registers.p_keys[7].set(0x0005);
  for (const std::uint32_t length : {257, 256}) {
    Send mad = a.datagram(b.lid, 1, length);
    mad.wr.ud.remote_qkey = kGsiQKey;
    mad.wr.ud.pkey_index = 2;
    from->post(mad);
  }
  const Completion received = b.received();
  EXPECT_EQ(received.byte_len, 296U);
  EXPECT_EQ(received.pkey_index, 7);
}

}  // namespace
}  // namespace softib::driver
