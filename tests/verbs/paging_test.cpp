// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand paging, against the kernel's own ways of taking a page away.
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <future>
#include <random>
#include <thread>

#include "endpoint.hpp"

namespace verbs {
namespace {

constexpr unsigned kOnDemand = kFullAccess | IBV_ACCESS_ON_DEMAND;

// Older rxe libraries lack ibv_advise_mr(), so this is the system call that newer ones make.
int advise(ibv_pd* pd, ibv_advise_mr_advice advice, std::uint32_t flags, ibv_sge range) {
  const auto attribute = [](std::uint16_t id, std::uint16_t length, std::uint64_t data) {
    return ib_uverbs_attr{.attr_id = id, .len = length, .data = data};
  };
  const std::array attributes{attribute(UVERBS_ATTR_ADVISE_MR_PD_HANDLE, 0, pd->handle),
                              attribute(UVERBS_ATTR_ADVISE_MR_ADVICE, 8, advice),
                              attribute(UVERBS_ATTR_ADVISE_MR_FLAGS, 8, flags),
                              attribute(UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(range),
                                        reinterpret_cast<std::uintptr_t>(&range))};
  const ib_uverbs_ioctl_hdr header{.length = sizeof(header) + sizeof(attributes),
                                   .object_id = UVERBS_OBJECT_MR,
                                   .method_id = UVERBS_METHOD_ADVISE_MR,
                                   .num_attrs = attributes.size(),
                                   .driver_id = RDMA_DRIVER_RXE};
  std::vector<char> command(header.length);
  std::memcpy(command.data(), &header, sizeof(header));
  std::memcpy(&command[sizeof(header)], attributes.data(), sizeof(attributes));
  return ioctl(pd->context->cmd_fd, RDMA_VERBS_IOCTL, command.data()) == 0 ? 0 : errno;
}

// What /proc/self/pagemap says of a page.
struct PageState {
  explicit PageState(std::uint64_t address) {
    std::uint64_t entry = 0;
    const int fd = open("/proc/self/pagemap", O_RDONLY);
    const auto offset = static_cast<off_t>(address / kSystemPageBytes * sizeof(entry));
    check(pread(fd, &entry, sizeof(entry), offset) == sizeof(entry) ? 0 : errno, "pagemap");
    close(fd);
    present = (entry >> 63) != 0;
    swapped = (entry >> 62 & 1) != 0;
    frame = present ? entry << 9 >> 9 : 0;
  }

  bool present;
  bool swapped;
  std::uint64_t frame;
};

void map_at(std::span<std::uint8_t> bytes, int flags, int fd = -1) {
  const void* start =
      mmap(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, 0);
  check(start != MAP_FAILED ? 0 : errno, "mmap");
}

// One piece of memory, which near knows by an explicit region and far by an implicit one.
class Paging : public TwoHcas {
 protected:
  static constexpr std::uint32_t kPart = 128 * 1024;
  static constexpr std::uint32_t kDatagram = 2000;
  enum Part : std::uint8_t { kSource, kWritten, kReadBack, kReceived, kWords, kParts };

  [[nodiscard]] ibv_sge local(Part part, std::uint32_t length, std::size_t offset = 0) const {
    return {memory.address(std::size_t{part} * kPart + offset), length, region->lkey};
  }
  [[nodiscard]] ibv_sge remote(Part part, std::uint32_t length, std::size_t offset = 0) const {
    return {memory.address(std::size_t{part} * kPart + offset), length, implicit->lkey};
  }
  [[nodiscard]] Request rdma(ibv_wr_opcode opcode, const ibv_sge& here, Part there) const {
    return Request(opcode, {here}).at(remote(there, 0).addr, implicit->rkey);
  }
  [[nodiscard]] std::span<std::uint8_t> part(Part which, std::size_t length = kPart) const {
    return memory.bytes(std::size_t{which} * kPart, length);
  }

  // Each operation once, with fresh bytes that must arrive.
  void exchange() {
    const std::uint32_t length = kPart - rounds % 100;
    const std::size_t datagram_offset = kPart / 2 - kDatagram / 2;
    expected.fill();
    std::memcpy(part(kSource).data(), expected.bytes().data(), kPart);
    rc.b.receive(1, {remote(kReceived, kPart)});
    ud.b.receive(2, {remote(kWords, kGrhBytes + kDatagram, datagram_offset)});
    Request datagram = ud.a.request(IBV_WR_SEND, 0);
    datagram.sges = {local(kSource, kDatagram)};
    ud.a.post(datagram);
    rc.a.post_all(
        {rdma(IBV_WR_RDMA_WRITE, local(kSource, length), kWritten).unsignalled(),
         rdma(IBV_WR_RDMA_READ, local(kReadBack, length), kWritten).unsignalled(),
         rdma(IBV_WR_ATOMIC_FETCH_AND_ADD, local(kWords, 8, 8), kWords).operands(1).unsignalled(),
         Request(IBV_WR_SEND, {local(kSource, length)})});
    rc.a.expect(0);
    rc.b.expect(1);
    ud.a.expect(0);
    ud.b.expect(2);
    check_parts(length);
    EXPECT_TRUE(same(part(kWords).subspan(datagram_offset + kGrhBytes, kDatagram),
                     expected.bytes(0, kDatagram)));
    EXPECT_EQ(memory.word(kWords * kPart + 8), rounds++);
  }

  void check_parts(std::uint32_t length) const {
    for (const Part each : {kWritten, kReadBack, kReceived}) {
      EXPECT_TRUE(same(part(each, length), expected.bytes(0, length))) << "part " << +each;
    }
  }

  // Another thread disturbs the memory at random times in each exchange. Once more after each, what
  // the adapter wrote must survive that too.
  void exchange_while(const std::function<void()>& disturb) {
    std::minstd_rand random;  // Unseeded, so that runs repeat.
    for (int round = 0; round < 12 && !HasFailure(); ++round) {
      auto disturbing = std::async(std::launch::async, [&] {
        for (int i = 0; i < 3; ++i) {
          std::this_thread::sleep_for(std::chrono::microseconds(random() % 8000));
          disturb();
        }
      });
      do {
        exchange();
      } while (disturbing.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
      disturbing.get();
      disturb();
      check_parts(kPart - 100);
    }
  }

  Memory memory{std::size_t{kParts} * kPart};
  Memory expected{kPart};
  Owned<ibv_mr> region = own(ibv_reg_mr_iova2(near.pd(), memory.bytes().data(),
                                              memory.bytes().size(), memory.address(), kOnDemand));
  Owned<ibv_mr> implicit = own(ibv_reg_mr_iova2(far.pd(), nullptr, SIZE_MAX, 0, kOnDemand));
  ibv_srq_init_attr init{.attr = {.max_wr = 4, .max_sge = 1}};
  Owned<ibv_srq> srq = own(ibv_create_srq(far.pd(), &init));
  Pair rc{near, far};
  Pair ud{near, far, kUd};
  std::uint32_t rounds = 0;
};

TEST_F(Paging, IsAdvertisedForEachOperationOfRcAndUd) {
  constexpr unsigned kMessages =
      IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV;
  constexpr unsigned kAtomicWrite = 1U << 7;
  ibv_device_attr_ex attr{};
  ASSERT_EQ(ibv_query_device_ex(near.context(), nullptr, &attr), 0);
  EXPECT_EQ(attr.odp_caps.general_caps, IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT);
  EXPECT_EQ(attr.odp_caps.per_transport_caps.rc_odp_caps,
            kMessages | IBV_ODP_SUPPORT_WRITE | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC |
                kAtomicWrite);
  EXPECT_EQ(attr.odp_caps.per_transport_caps.ud_odp_caps, kMessages);
  EXPECT_EQ(attr.odp_caps.per_transport_caps.uc_odp_caps, 0U);
}

TEST_F(Paging, RegistersWithoutTouchingAndRefusesWhatWraps) {
  EXPECT_FALSE(PageState(memory.address()).present);
  void* start = memory.bytes().data();
  EXPECT_EQ(error_of(ibv_reg_mr_iova2(near.pd(), start, 0, 0, kOnDemand)), EINVAL);
  EXPECT_EQ(error_of(ibv_reg_mr_iova2(near.pd(), start, SIZE_MAX, 0, kOnDemand)), EINVAL);
  exchange();
}

TEST_F(Paging, ServesAnSrq) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UD}) {
    Endpoint sender(near, {.type = type});
    Endpoint receiver(far, {.type = type, .srq = srq.get()});
    connect(sender, receiver);
    map_at(part(kReceived), MAP_PRIVATE | MAP_ANONYMOUS);
    sender.buffer().fill();
    receiver.receive(1, {remote(kReceived, kPart)});
    sender.execute(sender.request(IBV_WR_SEND, kDatagram));
    receiver.expect(1);
    EXPECT_TRUE(same(part(kReceived).subspan(receiver.header_bytes(), kDatagram),
                     sender.buffer().bytes(0, kDatagram)));
  }
}

TEST_F(Paging, FollowsANewMappingAndFailsWhereThereIsNone) {
  exchange();
  map_at(part(kWritten), MAP_PRIVATE | MAP_ANONYMOUS);
  rc.a.execute(rdma(IBV_WR_RDMA_READ, local(kReadBack, kPart), kWritten));
  EXPECT_TRUE(all_zero(part(kReadBack)));
  exchange();

  const auto expect_status = [&](const Request& request, ibv_wc_status status) {
    const Pair pair(near, far);
    pair.a.execute(request, status);
  };
  ASSERT_EQ(mprotect(part(kReceived).data(), kPart, PROT_READ), 0);
  expect_status(rdma(IBV_WR_RDMA_READ, local(kReadBack, 8), kReceived), IBV_WC_SUCCESS);
  expect_status(rdma(IBV_WR_RDMA_WRITE, local(kSource, 8), kReceived), IBV_WC_REM_ACCESS_ERR);
  expect_status(rdma(IBV_WR_RDMA_READ, local(kReceived, 8), kSource), IBV_WC_LOC_PROT_ERR);
  for (const std::uint64_t tag : {0x0aULL << 56, 0xffffULL << 48}) {
    expect_status(
        Request(IBV_WR_RDMA_READ, {local(kReadBack, 8)}).at(memory.address() | tag, implicit->rkey),
        IBV_WC_REM_ACCESS_ERR);
  }
  // The QPs come first, as their rings could otherwise be mapped in the hole.
  const Pair other(near, far);
  ASSERT_EQ(munmap(part(kWritten).data(), kPart), 0);
  other.a.execute(rdma(IBV_WR_RDMA_WRITE, local(kWritten, 8), kSource), IBV_WC_LOC_PROT_ERR);
  rc.a.execute(rdma(IBV_WR_RDMA_WRITE, local(kSource, 8), kWritten), IBV_WC_REM_ACCESS_ERR);
  run("softib why | grep -q \"is on demand, and its process can't give the page\"");
}

TEST_F(Paging, PrefetchesAsAdvised) {
  constexpr std::uint32_t kNow = IBV_ADVISE_MR_FLAG_FLUSH;
  EXPECT_EQ(advise(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, kNow, local(kSource, kPart)),
            0);
  EXPECT_FALSE(PageState(memory.address()).present);
  EXPECT_EQ(advise(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, kNow, local(kSource, kPart)), 0);
  EXPECT_TRUE(PageState(memory.address(kPart - 1)).present);

  const ibv_sge later = remote(kWritten, kPart);
  EXPECT_EQ(advise(far.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, later), 0);
  await("the prefetch", [&] { return PageState(later.addr + kPart - 1).present; });

  // One RNR NAK would fail this QP.
  EXPECT_EQ(advise(far.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, kNow, remote(kReceived, kPart)),
            0);
  const Pair impatient(near, far, {}, {.rnr_retries = 0});
  impatient.a.execute(rdma(IBV_WR_RDMA_WRITE, local(kSource, kPart), kReceived));
  impatient.a.execute(rdma(IBV_WR_RDMA_WRITE, local(kSource, 8), kWords), IBV_WC_RNR_RETRY_EXC_ERR);

  EXPECT_EQ(advise(far.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, kNow, {0, 8, implicit->lkey}), EFAULT);
  EXPECT_EQ(advise(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, kNow, rc.a.buffer().sge(0, 8)),
            EINVAL);
}

TEST_F(Paging, AProcessMayEndWhileItsPagesAreBeingGot) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(status_of([] {
                constexpr std::uint32_t kBytes = 16U << 20;
                const Hca hca("softib0");
                const Memory large(kBytes);
                const auto all = own(ibv_reg_mr_iova2(hca.pd(), nullptr, SIZE_MAX, 0, kOnDemand));
                _exit(advise(hca.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0,
                             {large.address(), kBytes, all->lkey}));
                return 1;
              }),
              0);
  }
  exchange();
}

// A fixed mapping unmaps the old one in the same step, so no request finds a hole.
TEST_F(Paging, UnmappingUnderTrafficLosesNothing) {
  const int fd = memfd_create("paging", 0);
  ASSERT_EQ(ftruncate(fd, static_cast<off_t>(memory.bytes().size())), 0);
  map_at(memory.bytes(), MAP_SHARED, fd);
  exchange_while([&] {
    map_at(memory.bytes(), MAP_SHARED, fd);
    Memory(kPart).fill();
  });
  close(fd);
}

// The child's copy must stay as it was while the adapter goes on writing to the parent's.
TEST_F(Paging, ForkingUnderTrafficLosesNothing) {
  const Memory before(memory.bytes().size());
  exchange_while([&] {
    EXPECT_EQ(status_of([&] {
                std::memcpy(before.bytes().data(), memory.bytes().data(), memory.bytes().size());
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
                const bool unchanged = same(before.bytes(), memory.bytes());
                memory.clear();
                return unchanged ? 0 : 1;
              }),
              0);
  });
}

TEST_F(Paging, SwappingUnderTrafficLosesNothing) {
  if (std::system("modprobe -q brd rd_nr=1 rd_size=16384") != 0) {
    GTEST_SKIP() << "this kernel has no RAM disk to swap to";
  }
  const Meanwhile swapping("busybox mkswap /dev/ram0 >/dev/null && busybox swapon /dev/ram0",
                           "busybox swapoff /dev/ram0 && rmmod brd");
  std::atomic<int> swapped = 0;
  exchange_while([&] {
    check(madvise(memory.bytes().data(), memory.bytes().size(), MADV_PAGEOUT) == 0 ? 0 : errno,
          "MADV_PAGEOUT");
    swapped += PageState(remote(kWritten, 0).addr).swapped ? 1 : 0;
  });
  EXPECT_GT(swapped, 0);
}

// Taking a page offline is the one way to have the kernel migrate it within a node, for certain.
TEST_F(Paging, MigrationUnderTrafficLosesNothing) {
  constexpr int kSoftOffline = 101;  // MADV_SOFT_OFFLINE, which glibc lacks.
  if (madvise(memory.bytes().data(), 0, kSoftOffline) != 0) {
    GTEST_SKIP() << "this kernel can't be made to migrate a page";
  }
  std::minstd_rand random;  // Unseeded, so that runs repeat.
  std::atomic<int> migrated = 0;
  exchange();
  exchange_while([&] {
    for (const Part each : {kSource, kWritten, kReadBack, kReceived, kWords}) {
      const std::size_t pages = each == kWords ? 1 : kPart / kSystemPageBytes;
      const std::size_t offset = std::size_t{each} * kPart + random() % pages * kSystemPageBytes;
      const PageState before(memory.address(offset));
      // It gives up on a page that someone has a reference to just then.
      if (madvise(&memory.bytes()[offset], kSystemPageBytes, kSoftOffline) == 0) {
        migrated += PageState(memory.address(offset)).frame != before.frame ? 1 : 0;
      }
    }
  });
  EXPECT_GT(migrated, 100);
}

}  // namespace
}  // namespace verbs
