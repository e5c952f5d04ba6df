// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shared receive queues, IBA 10.2.9.
#include "endpoint.hpp"

namespace verbs {
namespace {

class Srq : public TwoHcas {
 protected:
  void SetUp() override {
    TwoHcas::SetUp();
    connect(sender1, receiver1);
    connect(sender2, receiver2);
  }

  [[nodiscard]] ibv_srq_attr query() const {
    ibv_srq_attr attr{};
    check(ibv_query_srq(srq.get(), &attr), "ibv_query_srq");
    return attr;
  }

  [[nodiscard]] int modify(ibv_srq_attr attr, int mask) const {
    return ibv_modify_srq(srq.get(), &attr, mask);
  }

  void post(std::uint64_t first_id, std::uint64_t count) const {
    for (std::uint64_t id = first_id; id < first_id + count; ++id) {
      receiver1.receive(id);
    }
  }

  void expect_consumed(std::uint64_t id) const {
    sender2.execute(sender2.request(IBV_WR_SEND, 8));
    receiver2.expect(id);
  }

  ibv_srq_init_attr init{.attr = {.max_wr = 6, .max_sge = 2}};
  Owned<ibv_srq> srq = own(ibv_create_srq(far.pd(), &init));
  Endpoint sender1{near};
  Endpoint sender2{near};
  Endpoint receiver1{far, {.srq = srq.get()}};
  Endpoint receiver2{far, {.srq = srq.get()}};
};

TEST_F(Srq, HoldsWhatItSays) {
  const ibv_srq_attr attr = query();
  EXPECT_GE(attr.max_wr, 6U);
  EXPECT_EQ(attr.max_wr, init.attr.max_wr);
  EXPECT_GE(attr.max_sge, 2U);
  EXPECT_EQ(attr.srq_limit, 0U);
  post(0, attr.max_wr);
  EXPECT_EQ(receiver1.try_receive(99, {}), ENOMEM);
}

TEST_F(Srq, CompletionNamesTheQpThatReceived) {
  EXPECT_EQ(expect_delivery(sender2, receiver2).qp_num, receiver2.qpn());
  EXPECT_EQ(expect_delivery(sender1, receiver1).qp_num, receiver1.qpn());
}

TEST_F(Srq, ServesDatagramsToo) {
  Endpoint a(near, {.type = IBV_QPT_UD});
  Endpoint b(far, {.type = IBV_QPT_UD, .srq = srq.get()});
  connect(a, b);
  EXPECT_EQ(expect_delivery(a, b).qp_num, b.qpn());
}

TEST_F(Srq, BuffersBelongToItsPdNotTheQps) {
  const Owned<ibv_pd> other = own(ibv_alloc_pd(far.context()));
  Endpoint a(near);
  Endpoint b(far, {.srq = srq.get(), .pd = other.get()});
  connect(a, b);
  post(1, 1);
  a.execute(a.request(IBV_WR_SEND, 8));
  b.expect(1);
}

TEST_F(Srq, FailedQpLeavesTheReceivesToTheOthers) {
  post(1, 3);
  receiver1.move(IBV_QPS_ERR);
  receiver1.expect_event(IBV_EVENT_QP_LAST_WQE_REACHED);
  receiver1.move(IBV_QPS_ERR);
  far.expect_no_event();
  expect_no_completion(receiver1.cq());
  for (std::uint64_t id = 1; id <= 3; ++id) {
    expect_consumed(id);
  }
}

TEST_F(Srq, LimitRaisesOneEventWhenFewerAreLeft) {
  post(1, 5);
  ASSERT_EQ(modify({.srq_limit = 3}, IBV_SRQ_LIMIT), 0);
  EXPECT_EQ(query().srq_limit, 3U);
  expect_consumed(1);
  expect_consumed(2);
  far.expect_no_event();

  expect_consumed(3);
  far.expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq.get());
  EXPECT_EQ(query().srq_limit, 0U);
  expect_consumed(4);
  far.expect_no_event();
}

TEST_F(Srq, ResizeKeepsTheReceivesInOrder) {
  post(1, 6);
  for (std::uint64_t id = 1; id <= 4; ++id) {
    expect_consumed(id);
  }
  post(7, 4);
  ASSERT_EQ(modify({.max_wr = 100}, IBV_SRQ_MAX_WR), 0);
  EXPECT_GE(query().max_wr, 100U);
  post(11, 94);
  for (std::uint64_t id = 5; id <= 102; ++id) {
    expect_consumed(id);
  }

  ASSERT_EQ(modify({.max_wr = 2}, IBV_SRQ_MAX_WR), 0);
  expect_consumed(103);
  expect_consumed(104);
}

TEST_F(Srq, BadModifyChangesNothing) {
  const std::uint32_t size = query().max_wr;
  const std::uint32_t too_many = far.limits().max_srq_wr + 1;
  post(1, 5);
  EXPECT_EQ(modify({.max_wr = 2}, IBV_SRQ_MAX_WR), EINVAL);
  EXPECT_EQ(modify({.max_wr = too_many}, IBV_SRQ_MAX_WR), EINVAL);
  EXPECT_EQ(modify({.srq_limit = size + 1}, IBV_SRQ_LIMIT), EINVAL);
  EXPECT_EQ(modify({.max_wr = 50, .srq_limit = 500}, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT), EINVAL);
  EXPECT_EQ(query().max_wr, size);
  EXPECT_EQ(query().srq_limit, 0U);
  expect_consumed(1);
}

TEST_F(Srq, CannotBeDestroyedWhileInUse) { EXPECT_EQ(ibv_destroy_srq(srq.get()), EBUSY); }

}  // namespace
}  // namespace verbs
