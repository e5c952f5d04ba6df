// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Many QPs on cables that are full but sound.
#include <gtest/gtest.h>

#include <list>

#include "base/work.hpp"
#include "support/chain.hpp"
#include "support/network.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

constexpr std::uint32_t kTurnBytes = 64 * 1024;
constexpr softib_fault kDelay{4 * kMillisecondNs, 0, 0, 0};

// Each QP keeps four requests posted. With no retries, one that waits out its timeout of 67 ms
// fails.
struct Crowd : Line {
  explicit Crowd(std::uint32_t switches = 1) : Line(SOFTIB_QPT_RC, switches, kTurnBytes) {}

  void start(std::size_t count, softib_wr_opcode opcode) {
    while (requesters.size() < count) {
      Qp& near = requesters.emplace_back(a.adapter, cq, cq, Qp::Options{.depth = 7, .max_sge = 1});
      Qp& far = responders.emplace_back(b.adapter, b.cq, b.cq, Qp::Options{.depth = 1});
      for (const auto& [qp, lid, qpn] :
           {std::tuple{&near, b.lid, far.qpn}, std::tuple{&far, a.lid, near.qpn}}) {
        softib_hw_qp_attr attr = path_to(lid, qpn);
        attr.path_mtu = kMtu4096;
        attr.retry_cnt = 0;
        qp->connect(attr);
      }
      flows.push_back({&near, rdma(opcode, {a.mr.sge(0, kTurnBytes)}, b.mr, 0, flows.size())});
      for (int i = 0; i < 4; ++i) {
        near.post(flows.back().request);
      }
    }
  }

  // The fewest and the most requests that a QP completes in that time.
  std::pair<int, int> run_for_ms(int duration_ms) {
    std::vector<int> done(flows.size());
    for (int ms = 0; ms < duration_ms; ++ms) {
      sim::run_for(kMillisecondNs);
      for (const Completion& completion : cq.poll_all()) {
        if (completion.status != SOFTIB_WC_SUCCESS) {
          ADD_FAILURE() << "QP " << completion.wr_id << " got status " << +completion.status;
          return {};
        }
        ++done[completion.wr_id];
        flows[completion.wr_id].qp->post(flows[completion.wr_id].request);
      }
    }
    return {std::ranges::min(done), std::ranges::max(done)};
  }

  struct Flow {
    Qp* qp;
    Send request;
  };

  Cq cq{a.adapter, 8191};
  std::list<Qp> requesters;
  std::list<Qp> responders;
  std::vector<Flow> flows;
};

// The cable holds 64 requests' packets, so in 100 ms it can carry 25 for each of 64 QPs.
TEST(Turns, ReadersAndWritersShareAFullCableEqually) {
  for (const softib_wr_opcode opcode : {SOFTIB_WR_RDMA_READ, SOFTIB_WR_RDMA_WRITE}) {
    Crowd crowd;
    crowd.chain.set_fault({0, 1}, kDelay);
    crowd.start(64, opcode);
    const auto [fewest, most] = crowd.run_for_ms(100);
    EXPECT_GE(fewest, 17) << opcode;
    EXPECT_LE(most - fewest, 4) << opcode;
  }
}

TEST(Turns, MoreSendersThanThereIsRoomForAllGetTheirs) {
  Crowd crowd;
  crowd.chain.set_fault({0, 1}, kDelay);
  crowd.start(1500, SOFTIB_WR_RDMA_READ);
  EXPECT_GE(crowd.run_for_ms(200).first, 1);
}

TEST(Turns, TwoFullCablesOnOneRouteStarveNobody) {
  Crowd crowd;
  crowd.chain.set_fault({0, 1}, kDelay);
  crowd.chain.set_fault({1, 1}, {kMillisecondNs, 0, 0, 0});
  crowd.start(64, SOFTIB_WR_RDMA_READ);
  EXPECT_GE(crowd.run_for_ms(100).first, 12);
}

TEST(Turns, NorDoesARemoteLink) {
  Crowd crowd(2);
  Plug left(crowd.chain.fabric(), {Chain::kFirstSwitch, 4}, nullptr);
  const Plug right(crowd.chain.fabric(), {Chain::kFirstSwitch + 1, 4}, &left);
  sim::run();
  crowd.chain.activate();
  crowd.chain.route(Chain::kFirstSwitch, crowd.b.lid, 4);
  crowd.chain.route(Chain::kFirstSwitch + 1, crowd.a.lid, 4);
  crowd.chain.set_fault({Chain::kFirstSwitch, 4}, {kMillisecondNs, 0, 0, 0});
  crowd.start(64, SOFTIB_WR_RDMA_READ);
  EXPECT_GE(crowd.run_for_ms(100).first, 3);
}

}  // namespace
}  // namespace softib::driver
