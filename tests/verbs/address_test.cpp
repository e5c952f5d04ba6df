// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Who a packet reaches: address handles, LMC, Q_Keys and P_Keys.
#include <endian.h>

#include "endpoint.hpp"

namespace verbs {
namespace {

using Address = TwoHcas;

// tests/system/verbs.sh makes these partitions. In the first only softib0 is a full member, and in
// the second nobody is.
constexpr std::uint16_t kMixedPartition = 0x0001;
constexpr std::uint16_t kLimitedPartition = 0x0002;
constexpr std::uint16_t kFullMember = 0x8000;

void expect_dropped(const Endpoint& from, const Endpoint& to, const Request& request) {
  to.receive(1);
  from.execute(request);
  expect_no_completion(to.cq());
  EXPECT_EQ(to.state(), IBV_QPS_RTS);
}

TEST_F(Address, CompletionTellsWhereADatagramCameFrom) {
  ASSERT_EQ(near.port(2).lmc, 1);
  for (const std::uint8_t bits : {0, 1}) {
    const std::uint8_t other_bits = 1 - bits;
    const auto [a, b] = Pair(
        near, far, kUd, {.sl = 6, .port = 2, .source_bits = bits, .destination_bits = other_bits});
    const ibv_wc wc = expect_delivery(a, b);
    EXPECT_EQ(wc.src_qp, a.qpn());
    EXPECT_EQ(wc.slid, near.port(2).lid + bits);
    EXPECT_EQ(wc.dlid_path_bits, other_bits);
    EXPECT_EQ(wc.sl, 6);
    EXPECT_EQ(wc.wc_flags, 0U);
  }
}

TEST_F(Address, GrhIsDeliveredAndAReplyCanBeAddressedFromIt) {
  const auto [a, b] = Pair(near, far, kUd, {.grh = true});
  ibv_wc wc = expect_delivery(a, b, 101);
  auto* grh = reinterpret_cast<ibv_grh*>(b.buffer().bytes().data());
  EXPECT_EQ(be32toh(grh->version_tclass_flow), 0x66712345U);
  EXPECT_EQ(be16toh(grh->paylen), 12 + 8 + 104 + 4);  // BTH, DETH, padded payload and ICRC.
  EXPECT_EQ(grh->next_hdr, 0x1b);
  EXPECT_EQ(grh->hop_limit, 1);
  EXPECT_TRUE(same(grh->sgid.raw, near.gid().raw));
  EXPECT_TRUE(same(grh->dgid.raw, far.gid().raw));

  const Owned<ibv_ah> back = own(ibv_create_ah_from_wc(far.pd(), &wc, grh, 1));
  a.receive(1);
  b.execute(b.request(IBV_WR_SEND, 8).to(back.get(), wc.src_qp));
  EXPECT_EQ(a.expect(1).wc_flags, IBV_WC_GRH);
}

TEST_F(Address, DatagramForAnotherGidIsDropped) {
  const auto [a, b] = Pair(near, far, kUd);
  ibv_ah_attr attr = address_of(far, {.grh = true});
  attr.grh.dgid.raw[9] ^= 1;
  const Owned<ibv_ah> ah = own(ibv_create_ah(near.pd(), &attr));
  expect_dropped(a, b, a.request(IBV_WR_SEND, 8).to(ah.get(), b.qpn()));
}

TEST_F(Address, DatagramToNowhereSucceeds) {
  const auto [a, b] = Pair(near, far, kUd);
  ibv_ah_attr attr{.dlid = 0x4321, .port_num = 1};
  const Owned<ibv_ah> ah = own(ibv_create_ah(near.pd(), &attr));
  expect_dropped(a, b, a.request(IBV_WR_SEND, 8).to(ah.get(), b.qpn()));
}

TEST_F(Address, DatagramWithNoReceiveIsDropped) {
  const auto [a, b] = Pair(near, far, kUd);
  a.execute(a.request(IBV_WR_SEND, 8));
  settle();
  expect_delivery(a, b);
}

TEST_F(Address, DatagramLargerThanTheMtuFails) {
  const auto [a, b] = Pair(near, far, kUd);
  a.execute(a.request(IBV_WR_SEND, (128U << near.port().active_mtu) + 1), IBV_WC_LOC_LEN_ERR);
}

TEST_F(Address, HandleOfAnotherPdFails) {
  const auto [a, b] = Pair(near, far, kUd);
  const Owned<ibv_pd> other = own(ibv_alloc_pd(near.context()));
  ibv_ah_attr attr = address_of(far);
  const Owned<ibv_ah> ah = own(ibv_create_ah(other.get(), &attr));
  a.execute(a.request(IBV_WR_SEND, 8).to(ah.get(), b.qpn()), IBV_WC_LOC_QP_OP_ERR);
}

TEST_F(Address, BadHandleIsRefused) {
  for (ibv_ah_attr attr :
       {ibv_ah_attr{.dlid = 1, .port_num = 3}, ibv_ah_attr{.dlid = 1, .sl = 16, .port_num = 1}}) {
    EXPECT_EQ(error_of(ibv_create_ah(near.pd(), &attr)), EINVAL);
  }
}

TEST_F(Address, WrongQKeyIsDroppedAndCounted) {
  const auto [a, b] = Pair(near, far, kUd);
  const std::uint32_t before = far.port().qkey_viol_cntr;
  b.modify({.qkey = kQKey + 1}, IBV_QP_QKEY);
  expect_dropped(a, b, a.request(IBV_WR_SEND, 8));
  EXPECT_EQ(far.port().qkey_viol_cntr, before + 1);
}

TEST_F(Address, QKeyWithItsTopBitSetMeansTheQpsOwn) {
  const auto [a, b] = Pair(near, far, kUd, {.q_key = 0x5a5a});
  Request send = a.request(IBV_WR_SEND, 8);
  send.wr.wr.ud.remote_qkey = 0x80010000;
  b.receive(1);
  a.execute(send);
  b.expect(1);
}

TEST_F(Address, FullAndLimitedMembersTalk) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UD}) {
    Endpoint a(near, {.type = type});
    Endpoint b(far, {.type = type});
    a.raise(b, {.p_key_index = near.p_key_index(kFullMember | kMixedPartition)});
    b.raise(a, {.p_key_index = far.p_key_index(kMixedPartition)});
    expect_delivery(a, b);
    expect_delivery(b, a);
  }
}

TEST_F(Address, TwoLimitedMembersDoNot) {
  Endpoint a(near, kUd);
  Endpoint b(far, kUd);
  a.raise(b, {.p_key_index = near.p_key_index(kLimitedPartition)});
  b.raise(a, {.p_key_index = far.p_key_index(kLimitedPartition)});
  expect_dropped(a, b, a.request(IBV_WR_SEND, 8));
}

TEST_F(Address, WrongPartitionIsDroppedAndCounted) {
  Endpoint a(near);
  Endpoint b(far);
  a.raise(
      b,
      {.p_key_index = near.p_key_index(kFullMember | kMixedPartition), .timeout = 8, .retries = 2});
  b.raise(a);
  const std::uint32_t before = far.port().bad_pkey_cntr;
  a.execute(a.request(IBV_WR_RDMA_WRITE, 8), IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(far.port().bad_pkey_cntr, before + 3);
  EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_F(Address, ConnectedQpHearsOnlyItsPeersPort) {
  Endpoint a(near);
  Endpoint b(far);
  a.raise(b, {.timeout = 8, .retries = 1});
  b.raise(a, {}, IBV_QPS_INIT);
  auto [attr, mask] = b.step(a, {}, IBV_QPS_RTR);
  attr.ah_attr.dlid = near.port(2).lid;
  b.modify(attr, mask);
  a.buffer().fill();
  a.execute(a.request(IBV_WR_RDMA_WRITE, 8), IBV_WC_RETRY_EXC_ERR);
  EXPECT_TRUE(all_zero(b.buffer().bytes()));
}

}  // namespace
}  // namespace verbs
