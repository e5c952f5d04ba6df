// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The journal's words for drops and failures.
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "base/work.hpp"
#include "port/drop.hpp"
#include "port/failure.hpp"
#include "support/chain.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

std::string hex(std::uint64_t value) {
  std::ostringstream text;
  text << "0x" << std::hex << value;
  return text.str();
}

class Why : public testing::Test, public Line {
 protected:
  [[nodiscard]] std::vector<softib_incident> incidents() const {
    std::vector<softib_incident> all;
    for (std::uint32_t i = 0; i <= SOFTIB_MAX_INCIDENTS; ++i) {
      if (softib_incident found{}; softib_fabric_query_incident(chain.fabric(), i, &found)) {
        all.push_back(found);
      }
    }
    return all;
  }

  // The words for a QP's latest failure. Both QPs then start afresh.
  std::string failure_of(const Qp& qp, const Send& send) {
    std::string words;
    sim::tracer = [&](const softib_incident& incident) {
      words = incident.qp_failed && incident.qpn == qp.qpn ? incident.words.text : words;
    };
    a.qp.post(send);
    sim::run_for(kSecondNs);
    sim::tracer = {};
    reconnect();
    return words;
  }

  Send write_to(const Mr& target, std::uint64_t offset = 0) {
    return rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 16)}, target, offset);
  }
};

TEST_F(Why, SaysWhatIsWrongWithAnRKey) {
  const Mr read_only(b.adapter, 64, {.access = SOFTIB_ACCESS_REMOTE_READ});
  const Mr unreadable(b.adapter, 64, {.access = 0});
  const Mr foreign(b.adapter, 64, {.pdn = b.adapter.alloc_pd()});
  Mr gone(b.adapter, 64);
  gone.deregister();
  Send stale = write_to(b.mr);
  ++stale.wr.rdma.rkey;
  const auto refusal = [](std::uint32_t key, const std::string& words) {
    return "remote access error: rkey " + hex(key) + " " + words;
  };
  EXPECT_EQ(failure_of(b.qp, write_to(read_only)), refusal(read_only.key(), "lacks REMOTE_WRITE"));
  EXPECT_EQ(failure_of(b.qp, write_to(foreign)), refusal(foreign.key(), "is in another PD"));
  EXPECT_EQ(failure_of(b.qp, write_to(gone)), refusal(gone.key(), "does not exist"));
  EXPECT_EQ(failure_of(b.qp, stale), refusal(b.mr.key() + 1, "has been replaced by another"));
  EXPECT_EQ(failure_of(b.qp, rdma(SOFTIB_WR_RDMA_READ, {a.mr.sge(0, 16)}, read_only, 60)),
            refusal(read_only.key(), "does not cover 16 bytes at 0x70000000003c"));
  EXPECT_EQ(failure_of(b.qp, rdma(SOFTIB_WR_ATOMIC_CMP_AND_SWP, {a.mr.sge(0, 8)}, read_only)),
            refusal(read_only.key(), "lacks REMOTE_ATOMIC"));
  EXPECT_EQ(failure_of(b.qp, rdma(SOFTIB_WR_RDMA_READ, {a.mr.sge(0, 8)}, unreadable)),
            refusal(unreadable.key(), "lacks REMOTE_READ"));
  EXPECT_EQ(failure_of(a.qp, write_to(gone)),
            "remote access error: QP " + hex(b.qp.qpn) + " at LID 2 refused the rkey");
  EXPECT_EQ(chain.count({1, 1}, "bad_r_key"), 8U);
  EXPECT_EQ(chain.count({0, 1}, "peer_refused_access"), 8U);
}

TEST_F(Why, SaysWhatIsWrongWithARequestOrAReceive) {
  const Mr constant(a.adapter, 64, {.access = 0});
  const Send send = request(SOFTIB_WR_SEND, {a.mr.sge(0, 16)});
  EXPECT_EQ(failure_of(a.qp, rdma(SOFTIB_WR_RDMA_READ, {a.mr.sge(0, 8), constant.sge(0, 8)}, b.mr)),
            "local protection error: lkey " + hex(constant.key()) + " lacks LOCAL_WRITE");
  EXPECT_EQ(failure_of(b.qp, rdma(SOFTIB_WR_ATOMIC_FETCH_AND_ADD, {a.mr.sge(0, 8)}, b.mr, 4)),
            "invalid request: an atomic at 0x700000000004 is not aligned to 8 bytes");
  b.qp.post_recv(0, {b.mr.sge(0, 15)});
  EXPECT_EQ(failure_of(b.qp, send), "local length error: a message overran a receive of 15 bytes");
  b.qp.post_recv(0, {{0, 16, 0x77700}});
  EXPECT_EQ(failure_of(b.qp, send),
            "local protection error: a receive's lkey 0x77700 does not exist");
  b.qp.modify(SOFTIB_QPS_RTS, {}, SOFTIB_QP_ACCESS_FLAGS);
  EXPECT_EQ(failure_of(b.qp, write_to(b.mr)),
            "invalid request: the QP's access flags lack REMOTE_WRITE");
}

TEST_F(Why, RepeatedDropsAreOneIncidentAtTheirPlace) {
  EXPECT_TRUE(incidents().empty());
  chain.route(Chain::kFirstSwitch, b.lid, 0xff);
  EXPECT_EQ(failure_of(a.qp, write_to(b.mr)),
            "retry count exceeded: QP " + hex(b.qp.qpn) + " at LID 2 does not answer");
  const std::vector<softib_incident> all = incidents();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_STREQ(all[0].words.text, "no route to LID 2");
  EXPECT_EQ(all[0].node_guid, (Chain::kFirstSwitch + 1) << 8);
  EXPECT_EQ(all[0].port, 1);
  EXPECT_EQ(all[0].count, 8U);
  EXPECT_GT(all[0].age_ns, all[1].age_ns);
}

TEST_F(Why, AFloodOfDropsIsCountedInBoundedMemoryAndHidesNoFailure) {
  failure_of(a.qp, write_to(b.mr, 1 << 20));
  Qp flooder(a.adapter, a.cq, a.cq, {.type = SOFTIB_QPT_UD});
  flooder.connect(path_to(0, 0));
  Send send = request(SOFTIB_WR_SEND, {});
  send.wr.flags = 0;
  send.ah_num = a.adapter.create_ah(path_to(b.lid, 0).av);
  const std::size_t bytes = sim::live_bytes();
  for (std::uint32_t i = 0; i < 5000; ++i) {
    send.wr.ud.remote_qpn = 0x10000 + i;
    flooder.post(send);
  }
  EXPECT_EQ(sim::live_bytes(), bytes);
  EXPECT_EQ(chain.count({1, 1}, "no_such_qp"), 5000U);
  EXPECT_EQ(incidents().size(), SOFTIB_MAX_INCIDENTS / 4 + 2);
}

TEST(Reasons, EachHasANameOfItsOwnThatFitsATracepoint) {
  std::set<std::string> names;
  for (std::uint32_t reason = 0; softib_reason_name(reason) != nullptr; ++reason) {
    EXPECT_LT(names.emplace(softib_reason_name(reason)).first->size(), 24U);
  }
  EXPECT_EQ(names.size(), kDropReasons + kFailureReasons);
}

}  // namespace
}  // namespace softib::driver
