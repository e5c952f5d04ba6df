// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each verb with each of its allocations failing in turn. tests/system/failslab.sh runs these.
#include <fcntl.h>
#include <unistd.h>

#include "endpoint.hpp"

namespace verbs {
namespace {

class Failslab : public TwoHcas {
 protected:
  ~Failslab() override { close(fail_nth_); }

  // The call gives an errno, and must keep nothing that it has made.
  void fail_each_allocation_of(const char* verb, const std::function<int()>& call) const {
    int refusals = 0;
    for (int nth = 1;; ++nth) {
      fail_nth(nth);
      const int error = call();
      const bool reached = pending() == 0;
      fail_nth(0);
      if (!reached) {
        EXPECT_EQ(error, 0) << verb;
        break;
      }
      refusals += error != 0 ? 1 : 0;
    }
    EXPECT_GT(refusals, 0) << verb;
  }

 private:
  void fail_nth(int nth) const {
    const std::string text = std::to_string(nth);
    check(pwrite(fail_nth_, text.data(), text.size(), 0) > 0 ? 0 : errno, "writing fail-nth");
  }

  [[nodiscard]] int pending() const {
    std::array<char, 16> text{};
    check(pread(fail_nth_, text.data(), text.size() - 1, 0) > 0 ? 0 : errno, "reading fail-nth");
    return std::atoi(text.data());
  }

  const int fail_nth_ = open("/proc/thread-self/fail-nth", O_RDWR);
};

TEST_F(Failslab, CreationLeavesNoTrace) {
  const Pair pair(near, far);
  const Memory memory(40 * kPageBytes);
  memory.fill();
  ibv_ah_attr address = address_of(far);
  const auto create_qp = [&] {
    ibv_qp_init_attr init{
        .send_cq = pair.a.cq(), .recv_cq = pair.a.cq(), .cap = Shape().cap, .qp_type = IBV_QPT_RC};
    return error_of(ibv_create_qp(near.pd(), &init));
  };
  run("rdma resource show softib0 >resources");

  fail_each_allocation_of("QP", create_qp);
  fail_each_allocation_of("PD", [&] { return error_of(ibv_alloc_pd(near.context())); });
  fail_each_allocation_of("AH", [&] { return error_of(ibv_create_ah(near.pd(), &address)); });
  fail_each_allocation_of("MW", [&] { return error_of(ibv_alloc_mw(near.pd(), IBV_MW_TYPE_2)); });
  fail_each_allocation_of("MR", [&] {
    return error_of(ibv_reg_mr(near.pd(), memory.bytes().data(), 40 * kPageBytes, kFullAccess));
  });
  fail_each_allocation_of(
      "CQ", [&] { return error_of(ibv_create_cq(near.context(), 100, nullptr, nullptr, 0)); });
  fail_each_allocation_of("SRQ", [&] {
    ibv_srq_init_attr init{.attr = {.max_wr = 100, .max_sge = 1}};
    return error_of(ibv_create_srq(near.pd(), &init));
  });

  run("rdma resource show softib0 | cmp - resources");
  expect_delivery(pair.a, pair.b);
}

TEST_F(Failslab, ChangeLeavesTheObjectAsItWas) {
  const Pair ud(near, far, kUd);
  const ibv_gid group{.raw = {0xff, 0x12}};
  fail_each_allocation_of("attach", [&] {
    const int error = ibv_attach_mcast(ud.a.qp(), &group, 0xc001);
    if (error == 0) {
      // The failure may strike here instead, and only once.
      EXPECT_TRUE(ibv_detach_mcast(ud.a.qp(), &group, 0xc001) == 0 ||
                  ibv_detach_mcast(ud.a.qp(), &group, 0xc001) == 0);
    }
    return error;
  });
  EXPECT_EQ(ibv_detach_mcast(ud.a.qp(), &group, 0xc001), EINVAL);
  expect_delivery(ud.a, ud.b);
}

}  // namespace
}  // namespace verbs
