// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Mixed verbs on 256 QPs for $SOAK_SECONDS, while tests/system/soak.sh breaks the fabric.
#include <endian.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <random>
#include <thread>

#include "endpoint.hpp"

namespace verbs {
namespace {

constexpr std::uint32_t kSlots = 4;
constexpr std::uint32_t kSlotBytes = 9 * 1024;
constexpr std::uint32_t kInboxAt = kSlots * kSlotBytes;
constexpr std::uint32_t kSumAt = 2 * kInboxAt;

struct Totals {
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::uint64_t received = 0;
  std::uint64_t reconnections = 0;
};

// One pair of QPs, of which a sends. Each request and each receive in flight has a slot of its own.
class Flow {
 public:
  Flow(const Hca& near, const Hca& far, std::uint32_t number, const Memory& noise, Totals& totals)
      : type_(kTypes[std::max(number % 8, 5U) - 5]),
        a_(near, {.type = type_}),
        b_(far, {.type = type_}),
        noise_(noise.bytes()),
        random_(number),
        totals_(totals) {
    start();
  }

  void turn() {
    collect();
    if (broken_) {
      stop();
      start();
      ++totals_.reconnections;
    }
    while (sent_.size() < kSlots) {
      post();
    }
  }

  // Each request and each receive must complete, once.
  void stop() {
    a_.move(IBV_QPS_ERR);
    b_.move(IBV_QPS_ERR);
    broken_ = true;
    await("every completion", [&] {
      collect();
      return sent_.empty() && receives_done_ == receives_posted_;
    });
    collect();
    a_.move(IBV_QPS_RESET);
    b_.move(IBV_QPS_RESET);
  }

 private:
  struct Sent {
    std::uint64_t id;
    ibv_wr_opcode opcode;
    std::uint32_t length;
    std::uint32_t serial;  // Which bytes it carries; for an atomic, the value that it must find.
  };

  void start() {
    connect(a_, b_,
            {.mtu = static_cast<ibv_mtu>(IBV_MTU_512 + random_() % 4),
             .psn = static_cast<std::uint32_t>(random_() % (1 << 24)),
             .timeout = 16,
             .retries = 4});
    broken_ = false;
    sends_posted_ = sends_received_ = adds_posted_ = 0;
    b_.buffer().word(kSumAt) = 0;
    while (receives_posted_ < receives_done_ + kSlots) {
      post_receive();
    }
  }

  [[nodiscard]] std::span<const std::uint8_t> bytes_of(std::uint32_t serial,
                                                       std::size_t length) const {
    return noise_.subspan(serial * 13 % (noise_.size() - kSlotBytes), length);
  }

  void post_receive() {
    const std::uint64_t id = receives_posted_++;
    b_.receive(id, {b_.buffer().sge(kInboxAt + id % kSlots * kSlotBytes, kSlotBytes)});
  }

  void post() {
    constexpr std::array kOpcodes{IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
                                  IBV_WR_ATOMIC_FETCH_AND_ADD};
    Sent sent{next_id_++, kOpcodes[type_ == IBV_QPT_RC ? random_() % kOpcodes.size() : 0],
              static_cast<std::uint32_t>(1 + random_() % (type_ == IBV_QPT_UD ? 4096 : kSlotBytes)),
              static_cast<std::uint32_t>(random_())};
    const std::size_t at = sent.id % kSlots * kSlotBytes;
    const bool adds = sent.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
    if (adds) {
      sent.length = 8;
      sent.serial = adds_posted_++;
    } else if (sent.opcode == IBV_WR_SEND_WITH_IMM) {
      sent.serial = sends_posted_++;
    }
    const Endpoint& source = sent.opcode == IBV_WR_RDMA_READ ? b_ : a_;
    std::memcpy(&source.buffer().bytes()[at], bytes_of(sent.serial, 0).data(), sent.length);

    Request request = a_.request(sent.opcode, sent.length).id(sent.id);
    request.sges = {a_.buffer().sge(at, sent.length)};
    request.wr.imm_data = htobe32(sent.serial);
    if (type_ == IBV_QPT_RC) {
      request.at(b_.buffer(), adds ? kSumAt : at);
    }
    if (adds) {
      request.operands(1);
    }
    sent_.push_back(sent);
    a_.post(request);
  }

  void check_sent(const ibv_wc& wc) {
    ASSERT_FALSE(sent_.empty()) << "a completion for no request";
    const Sent sent = sent_.front();
    sent_.pop_front();
    ASSERT_EQ(wc.wr_id, sent.id);
    if (wc.status != IBV_WC_SUCCESS) {
      ASSERT_TRUE(wc.status == IBV_WC_RETRY_EXC_ERR ||
                  (broken_ && wc.status == IBV_WC_WR_FLUSH_ERR))
          << ibv_wc_status_str(wc.status);
      broken_ = true;
      ++totals_.failed;
      return;
    }
    ++totals_.succeeded;
    const std::size_t at = sent.id % kSlots * kSlotBytes;
    if (sent.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
      ASSERT_EQ(a_.buffer().word(at), sent.serial);
    } else if (sent.opcode != IBV_WR_SEND_WITH_IMM) {
      const Endpoint& target = sent.opcode == IBV_WR_RDMA_READ ? a_ : b_;
      ASSERT_TRUE(same(target.buffer().bytes(at, sent.length), bytes_of(sent.serial, sent.length)));
    }
  }

  void check_received(const ibv_wc& wc) {
    ASSERT_EQ(wc.wr_id, receives_done_++);
    ASSERT_LE(receives_done_, receives_posted_);
    if (wc.status != IBV_WC_SUCCESS) {
      ASSERT_TRUE(broken_ && wc.status == IBV_WC_WR_FLUSH_ERR) << ibv_wc_status_str(wc.status);
      return;
    }
    ++totals_.received;
    const std::uint32_t serial = be32toh(wc.imm_data);
    const std::size_t at = kInboxAt + wc.wr_id % kSlots * kSlotBytes + b_.header_bytes();
    const std::size_t length = wc.byte_len - b_.header_bytes();
    ASSERT_TRUE(same(b_.buffer().bytes(at, length), bytes_of(serial, length)));
    if (type_ == IBV_QPT_RC) {
      ASSERT_EQ(serial, sends_received_++);
    }
    if (!broken_) {
      post_receive();
    }
  }

  void collect() {
    for (ibv_wc wc{}; ibv_poll_cq(a_.cq(), 1, &wc) == 1;) {
      check_sent(wc);
    }
    for (ibv_wc wc{}; ibv_poll_cq(b_.cq(), 1, &wc) == 1;) {
      check_received(wc);
    }
  }

  const ibv_qp_type type_;
  Endpoint a_;
  Endpoint b_;
  const std::span<const std::uint8_t> noise_;
  std::minstd_rand random_;
  Totals& totals_;
  std::deque<Sent> sent_;
  std::uint64_t next_id_ = 0;
  std::uint64_t receives_posted_ = 0;
  std::uint64_t receives_done_ = 0;
  std::uint32_t sends_posted_ = 0;
  std::uint32_t sends_received_ = 0;
  std::uint32_t adds_posted_ = 0;
  bool broken_ = false;
};

using Soak = TwoHcas;

TEST_F(Soak, EachRequestCompletesOnceWithTheRightData) {
  const char* seconds = std::getenv("SOAK_SECONDS");
  ASSERT_NE(seconds, nullptr);
  const Memory noise(64 * kPageBytes);
  noise.fill();
  std::array<Totals, 2> totals;
  std::array<std::deque<Flow>, 2> flows;
  for (std::uint32_t number = 0; number < 128; ++number) {
    const std::uint32_t half = number / 64;
    flows[half].emplace_back(half == 0 ? near : far, half == 0 ? far : near, number, noise,
                             totals[half]);
  }
  run("touch soaking");

  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::atoi(seconds));
  const auto run_half = [&](std::deque<Flow>& half) {
    while (std::chrono::steady_clock::now() < end && !HasFailure()) {
      std::ranges::for_each(half, &Flow::turn);
    }
    std::ranges::for_each(half, &Flow::stop);
  };
  std::jthread other(run_half, std::ref(flows[1]));
  run_half(flows[0]);
  other.join();
  for (const Totals& half : totals) {
    std::printf("%lu succeeded, %lu failed, %lu received, %lu reconnections\n", half.succeeded,
                half.failed, half.received, half.reconnections);
    EXPECT_GT(half.succeeded, 256U);
    EXPECT_GT(half.received, 64U);
  }
}

}  // namespace
}  // namespace verbs
