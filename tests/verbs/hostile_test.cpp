// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An unprivileged process that abuses its own queues, beside one whose memory it would like.
#include <sys/klog.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>

#include "endpoint.hpp"

namespace verbs {
namespace {

using Ring = std::span<std::uint32_t>;

constexpr std::uint8_t kSecret = 0xa7;
constexpr std::uint64_t kKernelMemory = 0xffff'8880'0010'0000;
constexpr std::size_t kProducerWord = 32;
constexpr std::size_t kConsumerWord = 64;

std::vector<Ring> mapped_rings() {
  std::vector<Ring> rings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    void* start = nullptr;
    void* end = nullptr;
    if (line.find("uverbs") != std::string::npos &&
        std::sscanf(line.c_str(), "%p-%p", &start, &end) == 2) {
      rings.emplace_back(static_cast<std::uint32_t*>(start), static_cast<std::uint32_t*>(end));
    }
  }
  return rings;
}

std::string kernel_log() {
  constexpr int kReadAll = 3;
  std::string log(1 << 20, '\0');
  log.resize(std::max(klogctl(kReadAll, log.data(), static_cast<int>(log.size())), 0));
  return log;
}

class Hostile : public TwoHcas {
 protected:
  // Runs a test's body as nobody, with devices of its own. The victim must be none the worse.
  void attack(const std::function<void(const Hca& own_near, const Hca& own_far)>& body) {
    const Pair victim(near, far);
    for (const Region* region : {&near_secret, &far_secret}) {
      std::ranges::fill(region->bytes(), kSecret);
    }
    const std::string log = kernel_log();
    EXPECT_EQ(status_of([&] {
                check(setuid(kNobody) == 0 ? 0 : errno, "setuid");
                inherited_ = mapped_rings();
                body(Hca("softib0"), Hca("softib1"));
                std::fflush(stdout);
                return HasFailure() ? 1 : 0;
              }),
              0);
    for (const Region* region : {&near_secret, &far_secret}) {
      EXPECT_EQ(std::ranges::count(region->bytes(), kSecret), kPageBytes);
    }
    expect_delivery(victim.a, victim.b);
    EXPECT_EQ(kernel_log(), log);
  }

  [[nodiscard]] std::vector<Ring> own_rings() const {
    std::vector<Ring> rings = mapped_rings();
    std::erase_if(rings, [&](Ring ring) {
      return std::ranges::count(inherited_, ring.data(), &Ring::data) != 0;
    });
    return rings;
  }

  void scribble_while_running(const Hca& own_near, const Hca& own_far, std::uint32_t seed);

  const Region near_secret{near.pd(), kPageBytes};
  const Region far_secret{far.pd(), kPageBytes};

 private:
  std::vector<Ring> inherited_;
};

// Once the rings are garbage the library would crash on them, so only the doorbell is used.
void Hostile::scribble_while_running(const Hca& own_near, const Hca& own_far, std::uint32_t seed) {
  const Pair pair(own_near, own_far, {.type = kTypes[seed % kTypes.size()]});
  const Memory guarded(3 * kPageBytes);
  const Owned<ibv_mr> middle =
      own(ibv_reg_mr(own_near.pd(), &guarded.bytes()[kPageBytes], kPageBytes, kFullAccess));
  const ibv_sge inside{guarded.address(kPageBytes), kPageBytes / 2, middle->lkey};
  for (int i = 0; i < 16; ++i) {
    pair.a.receive(0, {inside});
    pair.b.receive(0);
    const bool rdma = pair.a.qp()->qp_type == IBV_QPT_RC && i % 2 == 0;
    pair.a.post(pair.a.request(rdma ? IBV_WR_RDMA_READ : IBV_WR_SEND, 512).unsignalled());
    pair.b.post(pair.b.request(IBV_WR_SEND, 512).unsignalled());
  }
  pair.b.buffer().fill();
  std::ranges::replace(pair.b.buffer().bytes(), kSecret, 1);

  std::vector<std::uint32_t> values{0, 1, 2, 8, 4095, 4097, 0x7fff'ffff, 0xffff'ffff, middle->lkey};
  for (const std::uint64_t wide : {near_secret.address(), far_secret.address(), kKernelMemory,
                                   guarded.address(), guarded.address(2 * kPageBytes - 8)}) {
    values.insert(values.end(), {std::uint32_t(wide), std::uint32_t(wide >> 32)});
  }
  values.insert(values.end(), {near_secret.mr()->lkey, far_secret.mr()->rkey, 0x200, 0x301});

  std::atomic<bool> ringing = true;
  std::thread scribbler([&, rings = own_rings()] {
    for (std::mt19937 random(seed); ringing;) {
      const Ring ring = rings[random() % rings.size()];
      const auto value = [&] {
        return random() % 4 == 0 ? random() : values[random() % values.size()];
      };
      __atomic_store_n(&ring[random() % ring.size()], value(), __ATOMIC_RELAXED);
      __atomic_store_n(&ring[random() % 8 == 0 ? kConsumerWord : kProducerWord], random(),
                       __ATOMIC_RELAXED);
    }
  });
  for (int i = 0; i < 100; ++i) {
    ring_doorbell((i % 2 == 0 ? pair.a : pair.b).qp());
  }
  ringing = false;
  scribbler.join();

  EXPECT_TRUE(all_zero(guarded.bytes(0, kPageBytes)));
  EXPECT_TRUE(all_zero(guarded.bytes(2 * kPageBytes, kPageBytes)));
  for (const auto bytes : {guarded.bytes(), pair.a.buffer().bytes(), pair.b.buffer().bytes()}) {
    EXPECT_TRUE(std::search_n(bytes.begin(), bytes.end(), 8, kSecret) == bytes.end())
        << "a secret has leaked";
  }
  for (const Endpoint* end : {&pair.a, &pair.b}) {
    EXPECT_GE(end->state(), IBV_QPS_RTS);
  }
}

TEST_F(Hostile, ScribblingOnRunningRingsHarmsOnlyTheirOwner) {
  const char* is_long = std::getenv("LONG");
  const std::uint32_t seeds = is_long != nullptr && *is_long != '\0' ? 150 : 9;
  attack([&](const Hca& own_near, const Hca& own_far) {
    for (std::uint32_t seed = 0; seed < seeds; ++seed) {
      scribble_while_running(own_near, own_far, seed);
    }
    const Pair fresh(own_near, own_far);
    expect_delivery(fresh.a, fresh.b);
  });
}

TEST_F(Hostile, ResizeMovesNoMoreThanARingHoldsWhateverItsIndicesSay) {
  attack([&](const Hca& own_near, const Hca& /*own_far*/) {
    const ibv_device_attr limits = own_near.limits();
    const auto most = static_cast<std::uint32_t>(limits.max_srq_wr);
    ibv_srq_init_attr init{.attr = {most, static_cast<std::uint32_t>(limits.max_srq_sge)}};
    Owned<ibv_srq> srq = own(ibv_create_srq(own_near.pd(), &init));
    own_rings().at(0)[kProducerWord] = 0xffff'ffff;
    ibv_srq_attr size{.max_wr = most / 2};
    EXPECT_EQ(ibv_modify_srq(srq.get(), &size, IBV_SRQ_MAX_WR), EINVAL);
    size.max_wr = most;
    ASSERT_EQ(ibv_modify_srq(srq.get(), &size, IBV_SRQ_MAX_WR), 0);
    EXPECT_EQ(own_rings().at(0)[kProducerWord], most);
    srq.reset();

    const Owned<ibv_cq> cq = own_near.create_cq(1000);
    own_rings().at(0)[kProducerWord] = 0xffff'ffff;
    own_rings().at(0)[kConsumerWord] = 0x8000'0001;
    ASSERT_EQ(ibv_resize_cq(cq.get(), 1), 0);
    expect_no_completion(cq.get());
  });
}

TEST_F(Hostile, AnotherProcesssKeysAndAddressHandleAreRefused) {
  ibv_ah_attr address = address_of(far);
  const Owned<ibv_ah> foreign = own(ibv_create_ah(near.pd(), &address));
  attack([&](const Hca& own_near, const Hca& own_far) {
    const Pair local(own_near, own_far);
    local.a.execute(Request(IBV_WR_RDMA_WRITE, {near_secret.sge(0, 8)}).at(local.b.buffer()),
                    IBV_WC_LOC_PROT_ERR);
    for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
      const Pair pair(own_near, own_far);
      pair.a.execute(pair.a.request(opcode, 8).at(far_secret), IBV_WC_REM_ACCESS_ERR);
    }
    const Pair ud(own_near, own_far, kUd);
    ud.a.execute(ud.a.request(IBV_WR_SEND, 8).to(foreign.get(), ud.b.qpn()), IBV_WC_LOC_QP_OP_ERR);

    ibv_pd forged = *own_near.pd();
    forged.handle += 100;
    EXPECT_NE(error_of(ibv_create_ah(&forged, &address)), 0);
  });
}

// The kernel's keys cover all memory. They are a device's first, so their values can be guessed.
TEST_F(Hostile, KernelKeysAreRefused) {
  attack([&](const Hca& own_near, const Hca& own_far) {
    for (std::uint32_t number = 2; number < 5; ++number) {
      const std::uint32_t key = number << 8 | (number - 2);
      const Pair local(own_near, own_far);
      local.a.execute(Request(IBV_WR_SEND, {{kKernelMemory, 8, key}}), IBV_WC_LOC_PROT_ERR);
      const Pair remote(own_near, own_far);
      remote.a.execute(remote.a.request(IBV_WR_RDMA_READ, 8).at(kKernelMemory, key),
                       IBV_WC_REM_ACCESS_ERR);
    }
  });
  run("softib why softib0 | grep -q 'lkey 0x200 is in another PD'");
}

TEST_F(Hostile, ManagementQpsAndTheirQKeyAreOutOfReach) {
  attack([&](const Hca& own_near, const Hca& own_far) {
    const Owned<ibv_cq> cq = own_near.create_cq(1);
    for (const int type : {0, 1}) {
      ibv_qp_init_attr init{.send_cq = cq.get(), .recv_cq = cq.get()};
      std::memcpy(&init.qp_type, &type, sizeof(type));
      EXPECT_NE(error_of(ibv_create_qp(own_near.pd(), &init)), 0);
    }

    const Pair ud(own_near, own_far, kUd);
    ibv_ah_attr address = address_of(own_far);
    const Owned<ibv_ah> ah = own(ibv_create_ah(own_near.pd(), &address));
    const std::uint32_t violations = own_far.port().qkey_viol_cntr;
    ud.a.execute(ud.a.request(IBV_WR_SEND, 256).to(ah.get(), 1, 0x8001'0000));
    EXPECT_EQ(own_far.port().qkey_viol_cntr, violations + 1);
    ud.a.execute(ud.a.request(IBV_WR_SEND, 256).to(ah.get(), 0));
  });
  run("softib why softib1 | grep -q 'sent to QP 0x0 by the wrong transport or lane'");
}

TEST_F(Hostile, NewRingsHoldNothingButTheirSizes) {
  attack([&](const Hca& own_near, const Hca& /*own_far*/) {
    for (int round = 0; round < 10; ++round) {
      const Endpoint end(own_near, {.cap = {200, 200, 3, 3, 64}});
      const std::vector<Ring> rings = own_rings();
      EXPECT_EQ(rings.size(), 3U);
      for (const Ring ring : rings) {
        EXPECT_EQ(std::ranges::count(ring.subspan(2), 0U) + 2, std::ssize(ring));
        std::ranges::fill(ring.subspan(kConsumerWord + 1), 0xdead'beef);
      }
    }
  });
}

}  // namespace
}  // namespace verbs
