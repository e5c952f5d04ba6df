// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The QP state machine, IBA 10.3.
#include <array>
#include <functional>

#include "endpoint.hpp"

namespace verbs {
namespace {

using State = TwoHcas;

TEST_F(State, QueryGivesWhatWasSet) {
  const Path path{.mtu = IBV_MTU_512,
                  .grh = true,
                  .sl = 5,
                  .port = 2,
                  .source_bits = 1,
                  .psn = 77,
                  .access = IBV_ACCESS_REMOTE_READ,
                  .timeout = 19,
                  .retries = 5,
                  .rnr_retries = 6,
                  .reads = 8};
  const auto [a, b] = Pair(near, far, {}, path);
  const ibv_qp_attr attr = a.query();
  const ibv_ah_attr address = address_of(far, path);
  EXPECT_EQ(attr.qp_state, IBV_QPS_RTS);
  EXPECT_EQ(attr.path_mtu, IBV_MTU_512);
  EXPECT_EQ(attr.path_mig_state, IBV_MIG_MIGRATED);
  EXPECT_EQ(attr.rq_psn, 77U);
  EXPECT_EQ(attr.sq_psn, 77U);
  EXPECT_EQ(attr.dest_qp_num, b.qpn());
  EXPECT_EQ(attr.qp_access_flags, IBV_ACCESS_REMOTE_READ);
  EXPECT_EQ(attr.cap.max_send_wr, a.cap().max_send_wr);
  EXPECT_EQ(attr.cap.max_recv_sge, a.cap().max_recv_sge);
  EXPECT_EQ(attr.cap.max_inline_data, a.cap().max_inline_data);
  EXPECT_EQ(attr.ah_attr.dlid, address.dlid);
  EXPECT_EQ(attr.ah_attr.sl, 5);
  EXPECT_EQ(attr.ah_attr.src_path_bits, 1);
  EXPECT_EQ(attr.ah_attr.port_num, 2);
  EXPECT_EQ(attr.ah_attr.is_global, 1);
  EXPECT_TRUE(same(attr.ah_attr.grh.dgid.raw, address.grh.dgid.raw));
  EXPECT_EQ(attr.ah_attr.grh.flow_label, address.grh.flow_label);
  EXPECT_EQ(attr.ah_attr.grh.traffic_class, address.grh.traffic_class);
  EXPECT_EQ(attr.max_rd_atomic, 8);
  EXPECT_EQ(attr.max_dest_rd_atomic, 8);
  EXPECT_EQ(attr.min_rnr_timer, 12);
  EXPECT_EQ(attr.port_num, 2);
  EXPECT_EQ(attr.timeout, 19);
  EXPECT_EQ(attr.retry_cnt, 5);
  EXPECT_EQ(attr.rnr_retry, 6);
}

TEST_F(State, BadValueChangesNothing) {
  struct Case {
    const char* what;
    ibv_qp_state state;
    std::function<void(ibv_qp_attr&)> spoil;
  };
  const ibv_device_attr limits = near.limits();
  const ibv_port_attr port = near.port();
  const std::vector<Case> cases{
      {"port", IBV_QPS_INIT, [](auto& attr) { attr.port_num = 3; }},
      {"P_Key index", IBV_QPS_INIT, [&](auto& attr) { attr.pkey_index = port.pkey_tbl_len; }},
      {"MTU 0", IBV_QPS_RTR, [](auto& attr) { attr.path_mtu = {}; }},
      {"MTU 8192", IBV_QPS_RTR, [](auto& attr) { attr.path_mtu = static_cast<ibv_mtu>(6); }},
      {"QPN", IBV_QPS_RTR, [](auto& attr) { attr.dest_qp_num = 1U << 24; }},
      {"SL", IBV_QPS_RTR, [](auto& attr) { attr.ah_attr.sl = 16; }},
      {"GID index", IBV_QPS_RTR,
       [&](auto& attr) { attr.ah_attr.grh.sgid_index = port.gid_tbl_len; }},
      {"RNR timer", IBV_QPS_RTR, [](auto& attr) { attr.min_rnr_timer = 32; }},
      {"responder's depth", IBV_QPS_RTR,
       [&](auto& attr) { attr.max_dest_rd_atomic = limits.max_qp_rd_atom + 1; }},
      {"requester's depth", IBV_QPS_RTS,
       [&](auto& attr) { attr.max_rd_atomic = limits.max_qp_init_rd_atom + 1; }},
      {"timeout", IBV_QPS_RTS, [](auto& attr) { attr.timeout = 32; }},
      {"retries", IBV_QPS_RTS, [](auto& attr) { attr.retry_cnt = 8; }},
      {"RNR retries", IBV_QPS_RTS, [](auto& attr) { attr.rnr_retry = 8; }},
  };
  for (const Case& bad : cases) {
    SCOPED_TRACE(bad.what);
    Endpoint a(near);
    a.raise(a, {}, static_cast<ibv_qp_state>(bad.state - 1));
    const ibv_qp_attr before = a.query();
    auto [attr, mask] = a.step(a, {.grh = true}, bad.state);
    bad.spoil(attr);
    EXPECT_NE(a.try_modify(attr, mask), 0);

    const ibv_qp_attr after = a.query();
    EXPECT_EQ(after.qp_state, before.qp_state);
    EXPECT_EQ(after.qp_access_flags, before.qp_access_flags);
    EXPECT_EQ(after.rq_psn, before.rq_psn);
    EXPECT_EQ(after.sq_psn, before.sq_psn);
  }
}

TEST_F(State, StepsCannotBeSkipped) {
  for (const ibv_qp_type type : kTypes) {
    const Endpoint a(near, {.type = type});
    for (const ibv_qp_state state : {IBV_QPS_RTR, IBV_QPS_RTS}) {
      const auto [attr, mask] = a.step(a, {}, state);
      EXPECT_EQ(a.try_modify(attr, mask), EINVAL);
    }
    EXPECT_EQ(a.state(), IBV_QPS_RESET);
  }
}

TEST_F(State, WrongCurrentStateIsRefused) {
  const auto [a, b] = Pair(near, far);
  constexpr int kMask = IBV_QP_STATE | IBV_QP_CUR_STATE;
  EXPECT_EQ(a.try_modify({.qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_SQD}, kMask), EINVAL);
  EXPECT_EQ(a.try_modify({.qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_RTS}, kMask), 0);
}

TEST_F(State, SendBeforeRtsIsRefusedAndNeverSent) {
  Endpoint a(near);
  Endpoint b(far);
  b.raise(a);
  a.raise(b, {}, IBV_QPS_RTR);
  EXPECT_EQ(a.try_post({a.request(IBV_WR_SEND, 1).id(1)}), EINVAL);
  const auto [attr, mask] = a.step(b, {}, IBV_QPS_RTS);
  a.modify(attr, mask);
  expect_delivery(a, b);
}

TEST_F(State, FirstPacketInRtrEstablishesCommunication) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC}) {
    SCOPED_TRACE(name_of(type));
    Endpoint a(near, {.type = type});
    Endpoint b(far, {.type = type});
    a.raise(b);
    b.raise(a, {}, IBV_QPS_RTR);
    expect_delivery(a, b);
    b.expect_event(IBV_EVENT_COMM_EST);
    expect_delivery(a, b);
    far.expect_no_event();
    near.expect_no_event();
  }
}

TEST_F(State, ErrorFlushesAllThatIsPostedThenAndLater) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    const auto [a, b] = Pair(near, far, {.type = type});
    a.move(IBV_QPS_SQD);
    a.post_all({a.request(IBV_WR_SEND, 8).unsignalled().id(1), a.request(IBV_WR_SEND, 8).id(2)});
    b.receive(3);
    b.receive(4);
    a.move(IBV_QPS_ERR);
    b.move(IBV_QPS_ERR);
    a.expect(1, IBV_WC_WR_FLUSH_ERR);
    EXPECT_EQ(a.expect(2, IBV_WC_WR_FLUSH_ERR).qp_num, a.qpn());
    b.expect(3, IBV_WC_WR_FLUSH_ERR);
    EXPECT_EQ(b.expect(4, IBV_WC_WR_FLUSH_ERR).qp_num, b.qpn());

    a.execute(a.request(IBV_WR_SEND, 8).unsignalled().id(5), IBV_WC_WR_FLUSH_ERR);
    b.receive(6);
    b.expect(6, IBV_WC_WR_FLUSH_ERR);
    near.expect_no_event();
  }
}

TEST_F(State, ErrorFlushesARequestThatAwaitsItsAcknowledgement) {
  const auto [a, b] = Pair(near, far);
  a.post(a.request(IBV_WR_SEND, 8).id(1));
  a.move(IBV_QPS_ERR);
  a.expect(1, IBV_WC_WR_FLUSH_ERR);
}

TEST_F(State, ResetDiscardsSilentlyAndTheQpWorksAgain) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    auto [a, b] = Pair(near, far, {.type = type});
    expect_delivery(a, b);
    a.move(IBV_QPS_SQD);
    a.post(a.request(IBV_WR_SEND, 8).id(1));
    b.receive(2);
    a.move(IBV_QPS_RESET);
    b.move(IBV_QPS_RESET);
    connect(a, b, {.psn = 5});
    expect_delivery(a, b);
    expect_no_completion(a.cq());
  }
}

void drain(const Endpoint& endpoint) {
  endpoint.modify({.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1},
                  IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
}

TEST_F(State, SqdHoldsSendsButStillReceives) {
  for (const ibv_qp_type type : kTypes) {
    SCOPED_TRACE(name_of(type));
    const auto [a, b] = Pair(near, far, {.type = type});
    drain(a);
    a.expect_event(IBV_EVENT_SQ_DRAINED);
    a.post(a.request(IBV_WR_SEND, 8).id(1));
    expect_delivery(b, a);
    b.receive(2);
    expect_no_completion(b.cq());

    a.move(IBV_QPS_RTS);
    a.expect(1);
    b.expect(2);
  }
}

TEST_F(State, SqdIsDrainedOnlyOnceStartedSendsFinish) {
  const auto [a, b] = Pair(near, far);
  a.post(a.request(IBV_WR_SEND, 8).id(1));
  drain(a);
  near.expect_no_event();
  EXPECT_EQ(a.query().sq_draining, 1);

  b.receive(2);
  a.expect(1);
  a.expect_event(IBV_EVENT_SQ_DRAINED);
  EXPECT_EQ(a.query().sq_draining, 0);
}

TEST_F(State, SqdRaisesNoEventUnlessAsked) {
  const auto [a, b] = Pair(near, far);
  a.move(IBV_QPS_SQD);
  near.expect_no_event();
}

TEST_F(State, DrainedQpCanMoveToAnotherPort) {
  const Pair pair(near, far);
  expect_delivery(pair.a, pair.b);
  for (const auto& [end, peer] : {std::pair{&pair.a, &far}, std::pair{&pair.b, &near}}) {
    drain(*end);
    end->expect_event(IBV_EVENT_SQ_DRAINED);
    end->modify({.ah_attr = address_of(*peer, {.port = 2}), .port_num = 2},
                IBV_QP_AV | IBV_QP_PORT);
    end->move(IBV_QPS_RTS);
  }
  EXPECT_EQ(expect_delivery(pair.a, pair.b).slid, near.port(2).lid);
}

TEST_F(State, SqeFlushesSendsKeepsReceivesAndHasAWayBack) {
  for (const ibv_qp_type type : {IBV_QPT_UC, IBV_QPT_UD}) {
    SCOPED_TRACE(name_of(type));
    const auto [a, b] = Pair(near, far, {.type = type});
    Request faulty = a.request(IBV_WR_SEND, 8).id(1);
    faulty.sges[0].lkey ^= 1;
    a.post_all({faulty, a.request(IBV_WR_SEND, 8).unsignalled().id(2)});
    a.expect(1, IBV_WC_LOC_PROT_ERR);
    a.expect(2, IBV_WC_WR_FLUSH_ERR);
    EXPECT_EQ(a.state(), IBV_QPS_SQE);
    a.execute(a.request(IBV_WR_SEND, 8).id(3), IBV_WC_WR_FLUSH_ERR);
    expect_delivery(b, a);

    a.move(IBV_QPS_RTS);
    expect_delivery(a, b);
  }
}

TEST_F(State, RightsCanChangeInRts) {
  const auto [a, b] = Pair(near, far, {}, {.access = 0});
  b.modify({.qp_access_flags = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ},
           IBV_QP_ACCESS_FLAGS);
  a.execute(a.request(IBV_WR_RDMA_READ, 8));
}

TEST_F(State, NumberOfADestroyedQpIsNotReusedAtOnce) {
  const std::uint32_t old = Endpoint(far).qpn();
  for (int i = 0; i < 100; ++i) {
    ASSERT_NE(Endpoint(far).qpn(), old);
  }
}

TEST_F(State, QpCanBeDestroyedInTheMiddleOfAMessage) {
  constexpr std::uint32_t kLength = 8 << 20;
  const Region source(near.pd(), kLength);
  const Region target(far.pd(), kLength);
  for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    const auto [a, b] = Pair(near, far);
    a.post_all(std::vector(30, Request(opcode, {source.sge(0, kLength)}).at(target)));
  }
  source.fill();
  target.clear();
  settle();
  EXPECT_TRUE(all_zero(target.bytes()));
}

}  // namespace
}  // namespace verbs
