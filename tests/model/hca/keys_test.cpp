// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regions, windows, fast registration and invalidation.
#include "hca/hca.hpp"
#include "hca/rig.hpp"

namespace softib::driver {
namespace {

using Region = Fixture<SOFTIB_QPT_RC>;

TEST_F(Region, MayHaveAnyAlignmentAddressAndPageSize) {
  for (const Mr::Options& options :
       std::vector<Mr::Options>{{.offset = 4095, .iova = 0},
                                {.offset = 1, .iova = UINT64_MAX - 9999},
                                {.offset = (1 << 21) - 77, .iova = 12345, .page_shift = 21}}) {
    const Mr target(b.adapter, 10'000, options);
    a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 10'000)}, target));
    EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
    EXPECT_EQ(target.read(0, 10'000), a.mr.read(0, 10'000));
  }
}

TEST_F(Region, CannotWrapOrBeWritableOnlyFromAfar) {
  EXPECT_THROW(Mr(a.adapter, 10, {.iova = UINT64_MAX - 8}), Refused);
  EXPECT_THROW(Mr(a.adapter, 10, {.access = SOFTIB_ACCESS_REMOTE_WRITE}), Refused);
  EXPECT_THROW(Mr(a.adapter, 10, {.access = SOFTIB_ACCESS_REMOTE_ATOMIC}), Refused);
  EXPECT_THROW(Mr(a.adapter, 10, {.pdn = 999}), Refused);
}

// b grants access to its memory, and a uses it.
template <bool kUser>
struct Granting : Fixture<SOFTIB_QPT_RC, kUser> {
  ~Granting() override {
    if (key != 0) {
      EXPECT_EQ(softib_hw_destroy_key(this->b.adapter.hw, key), 0);
    }
  }

  int run_on_b(const Send& send) {
    this->b.qp.post(send);
    return finish(this->b.sent().status);
  }

  int write_through(std::uint32_t r_key, std::uint64_t address, std::uint32_t length) {
    Send send = this->write(length);
    send.wr.rdma = {address, 0, 0, r_key};
    this->a.qp.post(send);
    return finish(this->a.sent().status);
  }

  int invalidate_locally(std::uint32_t value) {
    Send send = request(SOFTIB_WR_LOCAL_INV, {});
    send.wr.ex = value;
    return run_on_b(send);
  }

  Completion invalidate_remotely(std::uint32_t value) {
    Send send = request(SOFTIB_WR_SEND_WITH_INV, {this->a.mr.sge(0, 8)});
    send.wr.ex = value;
    this->b.qp.post_recv(0, {this->b.mr.sge(50'000, 8)});
    this->a.qp.post(send);
    sim::run_for(8 * kAckTimeoutNs);
    finish(this->a.sent().status);
    return this->b.received();
  }

  // Holds the key as a copy on another CPU would.
  hca::KeyPin pin(std::uint64_t address) {
    const ReadSection section;
    Extent extent;
    return static_cast<hca::Hca*>(this->b.adapter.hw)
        ->keys()
        .pin({0, this->b.adapter.pdn, true}, {address, 8, key}, SOFTIB_ACCESS_REMOTE_WRITE, extent);
  }

  int finish(int status) {
    if (status != SOFTIB_WC_SUCCESS) {
      this->reconnect();
    }
    return status;
  }

  std::uint32_t key = 0;
};

struct Window : Granting<true> {
  void create(std::uint8_t type) {
    ASSERT_EQ(softib_hw_create_mw(b.adapter.hw, b.adapter.pdn, type, &key), 0);
  }

  // Binds the window under its next key.
  int bind(const Mr& region, std::uint64_t offset, std::uint64_t length,
           std::uint32_t access = SOFTIB_ACCESS_REMOTE_WRITE) {
    Send send = request(SOFTIB_WR_BIND_MW, {});
    send.wr.bind = {region.address(offset), length, region.key(), key, key + 1, access};
    ++key;
    return run_on_b(send);
  }
};

TEST_F(Window, Type1GrantsItsRangeUnderItsLatestKey) {
  Mr region(b.adapter, 8192, {.access = SOFTIB_ACCESS_LOCAL_WRITE | SOFTIB_ACCESS_MW_BIND});
  create(1);
  EXPECT_EQ(write_through(key, region.address(), 8), SOFTIB_WC_REM_ACCESS_ERR);
  ASSERT_EQ(bind(region, 4000, 200), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key, region.address(4000), 200), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(region.read(4000, 200), a.mr.read(0, 200));
  EXPECT_EQ(write_through(key, region.address(4000), 201), SOFTIB_WC_REM_ACCESS_ERR);

  ASSERT_EQ(bind(region, 4000, 200), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key - 1, region.address(4000), 8), SOFTIB_WC_REM_ACCESS_ERR);
  EXPECT_EQ(invalidate_locally(key), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(run_on_b(request(SOFTIB_WR_SEND, {{region.address(4000), 8, key}})),
            SOFTIB_WC_LOC_PROT_ERR);
  EXPECT_EQ(region.deregister(), -EBUSY);

  ASSERT_EQ(bind(region, 0, 0), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key, region.address(4000), 8), SOFTIB_WC_REM_ACCESS_ERR);
}

TEST_F(Window, ARebindWaitsForACopyOnAnotherCpu) {
  create(1);
  ASSERT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_SUCCESS);
  {
    const hca::KeyPin copying = pin(b.mr.address());
    Send send = request(SOFTIB_WR_BIND_MW, {});
    send.wr.bind = {b.mr.address(8), 8, b.mr.key(), key, key + 1, SOFTIB_ACCESS_REMOTE_WRITE};
    b.qp.post(send);
    EXPECT_EQ(b.send_cq.memory.used(), 0U);
  }
  EXPECT_EQ(b.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(++key, b.mr.address(8), 8), SOFTIB_WC_SUCCESS);
}

TEST_F(Window, ABindChecksTheRegion) {
  const Mr unbindable(b.adapter, 100, {.access = SOFTIB_ACCESS_LOCAL_WRITE});
  const Mr read_only(b.adapter, 100, {.access = SOFTIB_ACCESS_MW_BIND});
  const Mr other_pd(b.adapter, 100, {.pdn = b.adapter.alloc_pd()});
  key = read_only.key();
  EXPECT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_MW_BIND_ERR) << "a region is no window";
  create(1);
  EXPECT_EQ(bind(unbindable, 0, 8), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(bind(read_only, 0, 8), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(bind(other_pd, 0, 8), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(bind(b.mr, kMemoryBytes - 4, 8), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(bind(b.mr, 0, 8, SOFTIB_ACCESS_ZERO_BASED), SOFTIB_WC_MW_BIND_ERR);
}

TEST_F(Window, Type2IsBoundOnceAndInvalidatedFromEitherEnd) {
  create(2);
  EXPECT_EQ(bind(b.mr, 0, 0), SOFTIB_WC_MW_BIND_ERR);
  ASSERT_EQ(bind(b.mr, 100, 8, SOFTIB_ACCESS_REMOTE_WRITE | SOFTIB_ACCESS_ZERO_BASED),
            SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key, 0, 8), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(b.mr.read(100, 8), a.mr.read(0, 8));
  EXPECT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(invalidate_locally(key), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(invalidate_locally(key - 1), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key - 1, 0, 8), SOFTIB_WC_REM_ACCESS_ERR);

  ASSERT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_SUCCESS);
  const Completion received = invalidate_remotely(key);
  EXPECT_EQ(received.flags, SOFTIB_WC_WITH_INV);
  EXPECT_EQ(received.ex, key);
  EXPECT_EQ(write_through(key, b.mr.address(), 8), SOFTIB_WC_REM_ACCESS_ERR);
}

TEST_F(Window, Type2IsOnlyForTheQpThatBoundIt) {
  create(2);
  ASSERT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_SUCCESS);
  Qp near(a.adapter, a.send_cq, a.recv_cq, {});
  Qp far(b.adapter, b.send_cq, b.recv_cq, {});
  near.connect(path_to(b.lid, far.qpn));
  far.connect(path_to(a.lid, near.qpn));
  Send send = write(8);
  send.wr.rdma.rkey = key;
  near.post(send);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_REM_ACCESS_ERR);
}

TEST_F(Window, Type2IsInvalidatedRemotelyOnlyThroughTheQpThatBoundIt) {
  create(2);
  ASSERT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_SUCCESS);
  Qp other(b.adapter, b.send_cq, b.recv_cq, {});
  other.connect(path_to(b.lid, other.qpn));
  other.post_recv(0, {});
  Send send = request(SOFTIB_WR_SEND_WITH_INV, {});
  send.wr.ex = key;
  other.post(send);
  EXPECT_EQ(b.received().status, SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(write_through(key, b.mr.address(), 8), SOFTIB_WC_SUCCESS);
}

TEST_F(Window, Type2IsInvalidatedLocallyOnlyByTheQpThatBoundIt) {
  create(2);
  ASSERT_EQ(bind(b.mr, 0, 8), SOFTIB_WC_SUCCESS);
  Qp other(b.adapter, b.send_cq, b.recv_cq, {});
  other.connect(path_to(b.lid, other.qpn));
  Send send = request(SOFTIB_WR_LOCAL_INV, {});
  send.wr.ex = key;
  other.post(send);
  EXPECT_EQ(b.sent().status, SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(write_through(key, b.mr.address(), 8), SOFTIB_WC_SUCCESS);
}

TEST_F(Window, AnOrdinaryRegionCannotBeInvalidated) {
  EXPECT_EQ(invalidate_locally(b.mr.key()), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(invalidate_remotely(b.mr.key()).status, SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(write_through(b.mr.key(), b.mr.address(), 8), SOFTIB_WC_SUCCESS);
}

struct FastRegion : Granting<false> {
  static constexpr std::uint64_t kIova = 0xabcd'0000'0100;

  FastRegion() {
    EXPECT_EQ(softib_hw_create_fast_mr(b.adapter.hw, b.adapter.pdn, pages.data(), 2, &key), 0);
  }

  int register_pages(std::uint64_t length = 5000, std::uint32_t num_pages = 2) {
    const auto base = reinterpret_cast<std::uintptr_t>(memory.data());
    pages = {base + 4096, base};
    Send send = request(SOFTIB_WR_REG_MR, {});
    send.wr.reg = {kIova, length, 0x100, num_pages, ++key, kAllRights, 12};
    const int status = run_on_b(send);
    pages = {};
    return status;
  }

  Bytes memory = Bytes(8192);
  std::array<std::uint64_t, 2> pages{};
};

TEST_F(FastRegion, IsUsableBetweenRegistrationAndInvalidation) {
  EXPECT_EQ(write_through(key, kIova, 8), SOFTIB_WC_REM_ACCESS_ERR);
  ASSERT_EQ(register_pages(), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key, kIova, 5000), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(Bytes(memory.begin() + 0x1100, memory.end()), a.mr.read(0, 3840));
  EXPECT_EQ(Bytes(memory.begin(), memory.begin() + 1160), a.mr.read(3840, 1160));
  EXPECT_EQ(register_pages(), SOFTIB_WC_MW_BIND_ERR);

  EXPECT_EQ(invalidate_remotely(key - 1).status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key - 1, kIova, 8), SOFTIB_WC_REM_ACCESS_ERR);
  EXPECT_EQ(invalidate_locally(key), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(register_pages(), SOFTIB_WC_SUCCESS);
}

TEST_F(FastRegion, CannotReachPastItsPages) {
  EXPECT_EQ(register_pages(8192 - 0xff), SOFTIB_WC_MW_BIND_ERR);
  EXPECT_EQ(register_pages(8, 3), SOFTIB_WC_MW_BIND_ERR);
}

TEST_F(FastRegion, AnInvalidationWaitsForTheCopyThatCarriesIt) {
  ASSERT_EQ(register_pages(), SOFTIB_WC_SUCCESS);
  Qp looped(b.adapter, b.send_cq, b.recv_cq, {});
  looped.connect(path_to(b.lid, looped.qpn));
  Send send = request(SOFTIB_WR_SEND_WITH_INV, {{kIova, 8, key}});
  send.wr.ex = key;
  looped.post_recv(1, {b.mr.sge(0, 8)});
  looped.post_recv(2, {b.mr.sge(0, 8)});
  looped.enqueue(send);
  looped.post(request(SOFTIB_WR_SEND, {}));

  EXPECT_EQ(statuses(b.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
  EXPECT_EQ(wr_ids(b.recv_cq), (Ids{1, 2}));
}

TEST_F(FastRegion, AnInvalidationAndLaterMessagesWaitForACopyOnAnotherCpu) {
  ASSERT_EQ(register_pages(), SOFTIB_WC_SUCCESS);
  b.qp.post_recv(1, {});
  b.qp.post_recv(2, {});
  {
    const hca::KeyPin copying = pin(kIova);
    Send send = request(SOFTIB_WR_SEND_WITH_INV, {});
    send.wr.ex = key;
    a.qp.enqueue(send);
    a.qp.enqueue(request(SOFTIB_WR_SEND, {}));
    softib_hw_run_send_queue(a.qp.hw);
    EXPECT_EQ(b.recv_cq.memory.used(), 0U);
  }
  EXPECT_EQ(wr_ids(b.recv_cq), (Ids{1, 2}));
  EXPECT_EQ(statuses(a.send_cq), Statuses(2, SOFTIB_WC_SUCCESS));
}

TEST_F(FastRegion, ARegistrationWaitsForACopyThroughTheLastOne) {
  ASSERT_EQ(register_pages(), SOFTIB_WC_SUCCESS);
  Qp other(b.adapter, b.send_cq, b.recv_cq, {});
  other.connect(path_to(b.lid, other.qpn));
  b.qp.post_recv(1, {});
  {
    const hca::KeyPin copying = pin(kIova);
    Send send = request(SOFTIB_WR_SEND_WITH_INV, {});
    send.wr.ex = key;
    a.qp.enqueue(send);
    softib_hw_run_send_queue(a.qp.hw);
    pages[0] = reinterpret_cast<std::uintptr_t>(memory.data());
    send = request(SOFTIB_WR_REG_MR, {});
    send.wr.reg = {0, 8, 0, 1, ++key, kAllRights, 12};
    other.enqueue(send);
    softib_hw_run_send_queue(other.hw);
    EXPECT_EQ(b.send_cq.memory.used(), 0U);
  }
  EXPECT_EQ(b.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(a.sent().status, SOFTIB_WC_SUCCESS);
  EXPECT_EQ(write_through(key, 0, 8), SOFTIB_WC_SUCCESS);
}

TEST_F(FastRegion, AKeyForAllMemoryTakesKernelAddresses) {
  std::uint32_t dma_key = 0;
  ASSERT_EQ(softib_hw_create_dma_mr(b.adapter.hw, b.adapter.pdn, kAllRights, &dma_key), 0);
  EXPECT_EQ(write_through(dma_key, reinterpret_cast<std::uintptr_t>(memory.data()), 8192),
            SOFTIB_WC_SUCCESS);
  EXPECT_EQ(memory, a.mr.read(0, 8192));
  EXPECT_EQ(softib_hw_destroy_key(b.adapter.hw, dma_key), 0);
}

}  // namespace
}  // namespace softib::driver
