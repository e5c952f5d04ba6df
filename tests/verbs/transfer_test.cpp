// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each operation on each transport, when nothing goes wrong.
#include <endian.h>
#include <array>
#include <thread>

#include "endpoint.hpp"

namespace verbs {
namespace {

using Transfer = TwoHcas;

bool is_send(ibv_wr_opcode opcode) {
  return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

bool has_immediate(ibv_wr_opcode opcode) {
  return opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

void expect_receive(const Endpoint& to, ibv_wr_opcode opcode, std::uint32_t length, bool grh) {
  const ibv_wc wc = to.expect(1);
  EXPECT_EQ(wc.opcode, is_send(opcode) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
  EXPECT_EQ(wc.byte_len, to.header_bytes() + length);
  EXPECT_EQ(wc.qp_num, to.qpn());
  EXPECT_EQ(wc.wc_flags & ~IBV_WC_GRH, has_immediate(opcode) ? IBV_WC_WITH_IMM : 0);
  EXPECT_EQ((wc.wc_flags & IBV_WC_GRH) != 0, grh && to.header_bytes() != 0);
  if (has_immediate(opcode)) {
    EXPECT_EQ(be32toh(wc.imm_data), kImmediate);
  }
}

// The bytes arrive, and nothing after them: no padding either.
void expect_transfer(const Pair& pair, ibv_wr_opcode opcode, std::uint32_t length, bool grh) {
  SCOPED_TRACE(testing::Message() << "opcode " << opcode << ", " << length << " bytes");
  const bool read = opcode == IBV_WR_RDMA_READ;
  const bool received = is_send(opcode) || has_immediate(opcode);
  const Region& source = (read ? pair.b : pair.a).buffer();
  const Region& target = (read ? pair.a : pair.b).buffer();
  source.fill();
  target.clear();
  if (received) {
    pair.b.receive(1);
  }

  const ibv_wc wc = pair.a.execute(pair.a.request(opcode, length).id(2));
  EXPECT_EQ(wc.qp_num, pair.a.qpn());
  if (read) {
    EXPECT_EQ(wc.opcode, IBV_WC_RDMA_READ);
    EXPECT_EQ(wc.byte_len, length);
  } else {
    EXPECT_EQ(wc.opcode, is_send(opcode) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);
  }
  if (received) {
    expect_receive(pair.b, opcode, length, grh);
  } else if (length != 0) {
    await("the last byte", [&] { return target.bytes()[length - 1] != 0; });
  }

  const std::uint32_t start = pair.b.header_bytes();
  EXPECT_TRUE(same(target.bytes(start, length), source.bytes(0, length)));
  EXPECT_TRUE(all_zero(target.bytes().subspan(start + length)));
}

void expect_transfers(const Hca& near, const Hca& far, ibv_qp_type type, bool grh) {
  std::vector opcodes{IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
                      IBV_WR_RDMA_WRITE_WITH_IMM};
  if (type == IBV_QPT_RC) {
    opcodes.push_back(IBV_WR_RDMA_READ);
  }
  for (int code = IBV_MTU_256; code <= IBV_MTU_4096; ++code) {
    const std::uint32_t mtu = 128U << code;
    SCOPED_TRACE(testing::Message() << "MTU " << mtu);
    const Pair pair(near, far, {.type = type}, {.mtu = static_cast<ibv_mtu>(code), .grh = grh});
    for (const ibv_wr_opcode opcode : opcodes) {
      for (const std::uint32_t length : {0U, 1U, mtu - 1, mtu, mtu + 1, 2 * mtu + 1, 70001U}) {
        if (type != IBV_QPT_UD || (is_send(opcode) && length <= mtu)) {
          expect_transfer(pair, opcode, length, grh);
        }
      }
    }
  }
}

TEST_F(Transfer, RcAtEachMtu) { expect_transfers(near, far, IBV_QPT_RC, false); }
TEST_F(Transfer, RcWithGrhAtEachMtu) { expect_transfers(near, far, IBV_QPT_RC, true); }
TEST_F(Transfer, UcAtEachMtu) { expect_transfers(near, far, IBV_QPT_UC, false); }
TEST_F(Transfer, UcWithGrhAtEachMtu) { expect_transfers(near, far, IBV_QPT_UC, true); }
TEST_F(Transfer, UdUpToTheMtu) { expect_transfers(near, far, IBV_QPT_UD, false); }
TEST_F(Transfer, UdWithGrhUpToTheMtu) { expect_transfers(near, far, IBV_QPT_UD, true); }

TEST_F(Transfer, LoopsBackWithinAPort) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    const Pair pair(near, near, {.type = type});
    expect_delivery(pair.a, pair.b);
  }
}

TEST_F(Transfer, PsnWraps) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC}) {
    const Pair pair(near, far, {.type = type}, {.psn = 0xfffffe});
    expect_delivery(pair.a, pair.b, 5 * 1024);
    EXPECT_EQ(pair.a.query().sq_psn, 3U);
    EXPECT_EQ(pair.b.query().rq_psn, 3U);
  }
}

TEST_F(Transfer, AtomicsReturnTheOldValue) {
  for (const bool grh : {false, true}) {
    const auto [a, b] = Pair(near, far, {}, {.grh = grh});
    b.buffer().word() = 0xffffffff;

    ibv_wc wc = a.execute(a.request(IBV_WR_ATOMIC_FETCH_AND_ADD, 8).operands(2));
    EXPECT_EQ(wc.opcode, IBV_WC_FETCH_ADD);
    EXPECT_EQ(wc.byte_len, 8U);
    EXPECT_EQ(a.buffer().word(), 0xffffffffU);

    wc = a.execute(a.request(IBV_WR_ATOMIC_CMP_AND_SWP, 8).operands(1, 7));
    EXPECT_EQ(wc.opcode, IBV_WC_COMP_SWAP);
    EXPECT_EQ(a.buffer().word(), 0x100000001U);
    EXPECT_EQ(b.buffer().word(), 0x100000001U);

    a.execute(a.request(IBV_WR_ATOMIC_CMP_AND_SWP, 8).operands(0x100000001, 7));
    EXPECT_EQ(b.buffer().word(), 7U);
  }
}

TEST_F(Transfer, AtomicsOfTwoThreadsLoseNoUpdate) {
  constexpr int kAdds = 2000;
  const Region counter(far.pd(), kPageBytes);
  const auto add = [&] {
    const auto [a, b] = Pair(near, far);
    for (int i = 0; i < kAdds; ++i) {
      a.execute(a.request(IBV_WR_ATOMIC_FETCH_AND_ADD, 8).at(counter).operands(1));
    }
  };
  std::thread other(add);
  add();
  other.join();
  EXPECT_EQ(counter.word(), 2U * kAdds);
}

TEST_F(Transfer, GathersAndScatters) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    const auto [a, b] = Pair(near, far, {.type = type});
    const Region& from = a.buffer();
    const Region& to = b.buffer();
    const std::uint32_t header = b.header_bytes();
    from.fill();
    b.receive(1, {to.sge(9000, header + 7), to.sge(4000, 2000), to.sge(11, 3000)});
    Request send = a.request(IBV_WR_SEND, 0);
    send.sges = {from.sge(8191, 7), from.sge(1, 2000), from.sge(20001, 993)};
    a.execute(send);

    EXPECT_EQ(b.expect(1).byte_len, header + 3000);
    EXPECT_TRUE(same(to.bytes(9000 + header, 7), from.bytes(8191, 7)));
    EXPECT_TRUE(same(to.bytes(4000, 2000), from.bytes(1, 2000)));
    EXPECT_TRUE(same(to.bytes(11, 993), from.bytes(20001, 993)));
    EXPECT_TRUE(all_zero(to.bytes(11 + 993, 2007)));
  }
}

TEST_F(Transfer, ReadScattersOverTheMostSges) {
  const auto count = static_cast<std::uint32_t>(near.limits().max_sge_rd);
  const auto [a, b] = Pair(near, far, {.cap = {1, 1, count, 1}});
  constexpr std::size_t kPiece = 333;
  b.buffer().fill();
  Request read = a.request(IBV_WR_RDMA_READ, 0);
  for (std::size_t i = 0; i < count; ++i) {
    read.sges.push_back(a.buffer().sge(1000 * (count - i), kPiece));
  }
  a.execute(read);
  for (std::size_t i = 0; i < count; ++i) {
    EXPECT_TRUE(
        same(a.buffer().bytes(1000 * (count - i), kPiece), b.buffer().bytes(i * kPiece, kPiece)));
  }
}

TEST_F(Transfer, InlineDataNeedsNoKeyAndIsTakenWhenPosted) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    const auto [a, b] = Pair(near, far, {.type = type, .cap = {4, 4, 1, 1, 200}});
    const std::uint32_t length = a.cap().max_inline_data;
    const Memory unregistered(length);
    unregistered.fill();
    const std::vector posted(unregistered.bytes().begin(), unregistered.bytes().end());
    Request send = a.request(IBV_WR_SEND, 0).with(IBV_SEND_INLINE);
    send.sges = {{unregistered.address(), length, 0}};

    b.receive(1);
    a.move(IBV_QPS_SQD);
    a.post(send);
    unregistered.clear();
    a.move(IBV_QPS_RTS);
    b.expect(1);
    EXPECT_TRUE(same(b.buffer().bytes(b.header_bytes(), length), posted));
  }
}

TEST_F(Transfer, FencedSendCarriesWhatTheReadBeforeItFetched) {
  const auto [a, b] = Pair(near, far);
  const Region source(far.pd(), kBufferBytes);
  source.fill();
  b.receive(3);
  a.post_all({a.request(IBV_WR_RDMA_READ, kBufferBytes).at(source).id(1),
              a.request(IBV_WR_SEND, kBufferBytes).with(IBV_SEND_FENCE).id(2)});
  a.expect(1);
  a.expect(2);
  b.expect(3);
  EXPECT_TRUE(same(b.buffer().bytes(), source.bytes()));
}

TEST_F(Transfer, OnlySignalledRequestsComplete) {
  for (const bool signal_all : {false, true}) {
    const auto [a, b] = Pair(near, far, {.signal_all = signal_all});
    a.post_all({a.request(IBV_WR_RDMA_WRITE, 8).unsignalled().id(1),
                a.request(IBV_WR_RDMA_READ, 8).unsignalled().id(2),
                a.request(IBV_WR_RDMA_WRITE, 8).id(3)});
    for (std::uint64_t id = signal_all ? 1 : 3; id <= 3; ++id) {
      a.expect(id);
    }
    expect_no_completion(a.cq());
    expect_no_completion(b.cq());
  }
}

TEST_F(Transfer, ReadsBeyondTheDepthWaitTheirTurn) {
  const auto [a, b] = Pair(near, far, {}, {.reads = 1});
  std::vector<Request> reads;
  for (std::uint64_t id = 0; id < 20; ++id) {
    reads.push_back(a.request(IBV_WR_RDMA_READ, kBufferBytes).id(id));
  }
  a.post_all(reads);
  for (std::uint64_t id = 0; id < reads.size(); ++id) {
    a.expect(id);
  }
}

TEST_F(Transfer, NoBytesNeedNoKey) {
  const auto [a, b] = Pair(near, far);
  b.buffer().fill();
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE}) {
    a.execute(a.request(opcode, 0));
    a.execute(a.request(opcode, 0).at(0, 0));
  }
  EXPECT_TRUE(all_zero(a.buffer().bytes()));
  EXPECT_EQ(a.state(), IBV_QPS_RTS);
  EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

// A program that polls a message's last byte, as ib_write_lat does, finds the rest in place.
TEST_F(Transfer, LastByteIsStoredLast) {
  const Pair pair(near, far);
  const Region& source = pair.a.buffer();
  const Region& target = pair.b.buffer();
  for (const std::uint32_t length : {1023U, 1024U, 1025U, 2049U, kBufferBytes}) {
    source.fill();
    target.clear();
    std::thread watcher([&] {
      const volatile std::uint8_t& last = target.bytes()[length - 1];
      while (last == 0) {
      }
      EXPECT_TRUE(same(target.bytes(0, length), source.bytes(0, length)));
    });
    settle();
    pair.a.execute(pair.a.request(IBV_WR_RDMA_WRITE, length));
    watcher.join();
  }
}

TEST_F(Transfer, SendWaitsForALateReceive) {
  const auto [a, b] = Pair(near, far);
  a.buffer().fill();
  a.post(a.request(IBV_WR_SEND, 5000).id(1));
  expect_no_completion(a.cq());
  b.receive(2);
  b.expect(2);
  a.expect(1);
  EXPECT_TRUE(same(b.buffer().bytes(0, 5000), a.buffer().bytes(0, 5000)));
}

TEST_F(Transfer, ExtendedPostingWorks) {
  const Owned<ibv_cq> cq = near.create_cq(4);
  const Region source(near.pd(), kPageBytes);
  Endpoint b(far);
  Endpoint model(near);
  ibv_qp_init_attr_ex init{.send_cq = cq.get(),
                           .recv_cq = cq.get(),
                           .cap = {4, 4, 2, 1, 16},
                           .qp_type = IBV_QPT_RC,
                           .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                           .pd = near.pd(),
                           .send_ops_flags = IBV_QP_EX_WITH_SEND};
  const Owned<ibv_qp> qp = own(ibv_create_qp_ex(near.context(), &init));
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    auto [attr, mask] = model.step(b, {}, state);
    ASSERT_EQ(ibv_modify_qp(qp.get(), &attr, mask), 0);
    attr = b.step(model, {}, state).first;
    attr.dest_qp_num = qp->qp_num;
    b.modify(attr, mask);
  }
  source.fill();
  b.receive(1, {b.buffer().sge(0, 1000)});
  b.receive(2, {b.buffer().sge(1000, 1000)});

  // The library gets the length of such a list wrong, and doesn't mark inline data as such.
  const std::array sges{source.sge(0, 10), source.sge(10, 90)};
  ibv_qp_ex* ex = ibv_qp_to_qp_ex(qp.get());
  ibv_wr_start(ex);
  ibv_wr_send(ex);
  ibv_wr_set_sge_list(ex, sges.size(), sges.data());
  ibv_wr_send(ex);
  ibv_wr_set_inline_data(ex, source.bytes().data(), 16);
  ASSERT_EQ(ibv_wr_complete(ex), 0);

  EXPECT_EQ(b.expect(1).byte_len, 100U);
  EXPECT_EQ(b.expect(2).byte_len, 16U);
  EXPECT_TRUE(same(b.buffer().bytes(0, 100), source.bytes(0, 100)));
  EXPECT_TRUE(same(b.buffer().bytes(1000, 16), source.bytes(0, 16)));
}

// Each SGE names the same memory.
TEST_F(Capacity, LargestMessageIsTwoGibibytes) {
  constexpr std::uint32_t kSges = 32;
  const std::uint32_t largest = near.port().max_msg_sz;
  ASSERT_EQ(largest, 1U << 31);
  const auto [a, b] = Pair(near, far, {.cap = {2, 2, kSges, kSges}}, {.mtu = IBV_MTU_4096});
  const Region source(near.pd(), largest / kSges + 1);
  const Region target(far.pd(), largest / kSges);
  source.fill();

  // The last SGE starts a byte later, so the target shows that the message reached its end.
  Request send(IBV_WR_SEND, std::vector(kSges, source.sge(0, largest / kSges)));
  ++send.sges.back().addr;
  b.receive(1, std::vector(kSges, target.sge(0, largest / kSges)));
  a.execute(send);
  EXPECT_EQ(b.expect(1).byte_len, largest);
  EXPECT_TRUE(same(target.bytes(), source.bytes().subspan(1)));

  ++send.sges.front().length;
  a.execute(send, IBV_WC_LOC_LEN_ERR);
}

TEST_F(Transfer, LossyCableKeepsDataAndOrder) {
  const auto [a, b] = Pair(near, far, {}, {.timeout = 14});
  const Region source(far.pd(), kBufferBytes);
  const Region fetched(near.pd(), kBufferBytes);
  const Meanwhile loss("softib fault softib1/1 --loss 1% --seed 7",
                       "softib fault softib1/1 --clear");
  for (int round = 0; round < 40; ++round) {
    source.fill();
    a.buffer().fill();
    a.post_all({a.request(IBV_WR_RDMA_WRITE, 10000).id(1),
                Request(IBV_WR_RDMA_READ, {fetched.sge(0, kBufferBytes)}).at(source).id(2),
                a.request(IBV_WR_RDMA_WRITE, 10000).at(b.buffer(), 10000).id(3),
                Request(IBV_WR_ATOMIC_FETCH_AND_ADD, {a.buffer().sge(20000, 8)})
                    .at(b.buffer(), 20000)
                    .operands(1)
                    .id(4)});
    a.expect(1);
    a.expect(2);
    ASSERT_TRUE(same(fetched.bytes(), source.bytes()));
    a.expect(3);
    a.expect(4);
    ASSERT_TRUE(same(b.buffer().bytes(0, 10000), a.buffer().bytes(0, 10000)));
    ASSERT_TRUE(same(b.buffer().bytes(10000, 10000), a.buffer().bytes(0, 10000)));
    ASSERT_EQ(b.buffer().word(20000), round + 1U);
  }
}

}  // namespace
}  // namespace verbs
