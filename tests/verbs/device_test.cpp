// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device as a whole: what it lacks, whom it trusts, and its ports' events.
#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>
#include <sstream>

#include "endpoint.hpp"

namespace verbs {
namespace {

using Device = TwoHcas;

TEST_F(Device, AtomicWriteIsAdvertisedAndFlushIsNot) {
  // rdma-core has no names for these: two kinds of flush, and then atomic write.
  constexpr unsigned kFirstBit = 38;
  ibv_device_attr_ex attr{};
  ASSERT_EQ(ibv_query_device_ex(near.context(), nullptr, &attr), 0);
  EXPECT_EQ(attr.device_cap_flags_ex >> kFirstBit, 0b100U);
}

TEST_F(Device, WhatItLacksIsNeitherAdvertisedNorGranted) {
  ibv_device_attr_ex attr{};
  ASSERT_EQ(ibv_query_device_ex(near.context(), nullptr, &attr), 0);
  EXPECT_EQ(attr.orig_attr.device_cap_flags & (IBV_DEVICE_XRC | IBV_DEVICE_RAW_MULTI), 0U);
  EXPECT_EQ(attr.orig_attr.max_raw_ethy_qp, 0);

  const Owned<ibv_cq> cq = near.create_cq(1);
  ibv_qp_init_attr raw{.send_cq = cq.get(), .recv_cq = cq.get(), .qp_type = IBV_QPT_RAW_PACKET};
  EXPECT_EQ(error_of(ibv_create_qp(near.pd(), &raw)), EOPNOTSUPP);
  ibv_qp_init_attr xrc{.send_cq = cq.get(), .qp_type = IBV_QPT_XRC_SEND};
  EXPECT_EQ(error_of(ibv_create_qp(near.pd(), &xrc)), EOPNOTSUPP);

  ibv_cq_init_attr_ex flagged{.cqe = 1,
                              .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
                              .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN};
  EXPECT_EQ(error_of(ibv_cq_ex_to_cq(ibv_create_cq_ex(near.context(), &flagged))), EOPNOTSUPP);
}

TEST_F(Device, OnlyThePrivilegedSetAPrivilegedQKey) {
  const auto set_q_key = [](uid_t user, std::uint32_t q_key) {
    return status_of([=] {
      check(setuid(user) == 0 ? 0 : errno, "setuid");
      const Hca hca("softib0");
      const Endpoint end(hca, {.type = IBV_QPT_UD});
      const auto [attr, mask] = end.step(end, {.q_key = q_key}, IBV_QPS_INIT);
      return end.try_modify(attr, mask);
    });
  };
  EXPECT_EQ(set_q_key(kNobody, 0x7fffffff), 0);
  EXPECT_EQ(set_q_key(kNobody, 0x80010000), EPERM);
  EXPECT_EQ(set_q_key(0, 0x80010000), 0);
}

TEST_F(Device, RingIsMappedOnlyByItsContextAndOnlyWhileItLives) {
  // A context's first ring is at offset 0.
  const auto can_map = [](const Hca& hca, std::size_t length) {
    void* ring = mmap(nullptr, length, PROT_READ, MAP_SHARED, hca.context()->cmd_fd, 0);
    return ring != MAP_FAILED && munmap(ring, length) == 0;
  };
  Owned<ibv_cq> cq = near.create_cq(1);
  EXPECT_TRUE(can_map(near, kSystemPageBytes));
  EXPECT_FALSE(can_map(near, 2 * kSystemPageBytes));
  EXPECT_FALSE(can_map(Hca("softib0"), kSystemPageBytes));
  cq.reset();
  EXPECT_FALSE(can_map(near, kSystemPageBytes));
}

TEST_F(Device, ProcessCanExitWithEverythingInUse) {
  EXPECT_EQ(status_of([]() -> int {
              const Hca hca("softib0");
              const auto [a, b] = Pair(hca, hca);
              ibv_mw_bind bind{.bind_info = {b.buffer().mr(), b.buffer().address(), 8, 0}};
              const Owned<ibv_mw> window = own(ibv_alloc_mw(hca.pd(), IBV_MW_TYPE_1));
              check(ibv_bind_mw(b.qp(), window.get(), &bind), "ibv_bind_mw");
              a.post(a.request(IBV_WR_SEND, 8));
              _exit(0);
            }),
            0);
  const auto [a, b] = Pair(near, near);
  expect_delivery(a, b);
}

TEST_F(Device, PulledCableIsReportedAndEndsRcButNotUd) {
  const Path path{.port = 2, .timeout = 8, .retries = 1};
  const Pair rc(far, near, {}, path);
  const Pair ud(far, near, {.type = IBV_QPT_UD}, path);
  {
    const Meanwhile pulled("softib link softib1/2 down", "softib link softib1/2 up");
    far.await_event(IBV_EVENT_PORT_ERR, 2);
    EXPECT_EQ(far.port(2).state, IBV_PORT_DOWN);
    rc.a.execute(rc.a.request(IBV_WR_RDMA_WRITE, 8), IBV_WC_RETRY_EXC_ERR);
    ud.a.execute(ud.a.request(IBV_WR_SEND, 8));
  }
  far.await_event(IBV_EVENT_PORT_ACTIVE, 2);
  await_active();
  expect_delivery(ud.a, ud.b);
}

TEST_F(Device, DetachIsFatalToItsUsersAndWaitsForNone) {
  std::ostringstream guid;
  guid << std::showbase << std::hex << be64toh(far.limits().node_guid);
  const auto [a, b] = Pair(near, far, {}, {.timeout = 8, .retries = 1});
  {
    const Meanwhile detached("softib detach softib1", "softib attach " + guid.str());
    far.await_event(IBV_EVENT_DEVICE_FATAL);
    EXPECT_EQ(b.try_post({b.request(IBV_WR_SEND, 8)}), EIO);
    expect_no_completion(b.cq());
    a.execute(a.request(IBV_WR_RDMA_WRITE, 8), IBV_WC_RETRY_EXC_ERR);
  }

  const Hca again("softib1");
  await("an Active port", [&] { return again.port().state == IBV_PORT_ACTIVE; });
  const Pair pair(near, again);
  expect_delivery(pair.a, pair.b);
}

}  // namespace
}  // namespace verbs
