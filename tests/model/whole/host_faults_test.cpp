// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Faults in the host, and the journal's words for a program's mistakes.
#include <gtest/gtest.h>

#include "base/work.hpp"
#include "support/chain.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

class HostFaults : public testing::Test, public Line {
 protected:
  using Count = std::optional<std::uint32_t>;

  // Gives the cause of a refusal.
  std::string set(Count registration, Count qp_creation, Count qpn = {}, std::uint32_t node = 0) {
    const auto given = [](const Count& count) { return count ? &*count : nullptr; };
    softib_error error{};
    const int result = softib_fabric_set_host_faults(chain.fabric(), node, given(registration),
                                                     given(qp_creation), given(qpn), &error);
    EXPECT_EQ(result != 0, error.text[0] != '\0');
    return error.text;
  }

  std::pair<std::uint32_t, std::uint32_t> left() {
    softib_host_faults faults{};
    EXPECT_EQ(softib_fabric_query_host_faults(chain.fabric(), 0, &faults, nullptr), 0);
    return {faults.registration, faults.qp_creation};
  }
};

TEST_F(HostFaults, OnlyTheNthCallOnThatAdapterFails) {
  EXPECT_EQ(set(3, 2), "");
  const Mr elsewhere(b.adapter, 8);
  const Mr first(a.adapter, 8);
  const Mr second(a.adapter, 8);
  EXPECT_EQ(left(), std::pair(1U, 2U));
  EXPECT_THROW(Mr(a.adapter, 8), Refused);
  const Mr fourth(a.adapter, 8);

  const Qp made(a.adapter, a.cq, a.cq, {});
  EXPECT_THROW(Qp(a.adapter, a.cq, a.cq, {}), Refused);
  const Qp third(a.adapter, a.cq, a.cq, {});
  EXPECT_EQ(left(), std::pair(0U, 0U));
}

TEST_F(HostFaults, AQpFailsWithAnEventAndFlushesItsWork) {
  a.qp.post_recv(7, {});
  EXPECT_EQ(set({}, {}, a.qp.qpn), "");
  EXPECT_EQ(a.qp.state(), SOFTIB_QPS_ERR);
  sim::run();
  EXPECT_EQ(a.qp.take_events(), Events{SOFTIB_EVENT_QP_FATAL});
  EXPECT_EQ(a.cq.poll_all().at(0).status, SOFTIB_WC_WR_FLUSH_ERR);
  EXPECT_EQ(chain.count({0, 1}, "injected"), 1U);
  EXPECT_EQ(b.qp.state(), SOFTIB_QPS_RTS);
}

TEST_F(HostFaults, ARefusalNamesItsCauseAndChangesNothing) {
  const auto says = [](const std::string& text, const char* words) {
    return text.find(words) != std::string::npos;
  };
  EXPECT_EQ(set(5, {}), "");
  EXPECT_EQ(set(1, 1, 0xabcdef), "the adapter has no QP 0xabcdef");
  EXPECT_PRED2(says, set(1, 1, 1), "QP0 and QP1");
  EXPECT_PRED2(says, set(1, 1, {}, 2), "is not attached");
  a.qp.modify(SOFTIB_QPS_ERR);
  EXPECT_PRED2(says, set(1, 1, a.qp.qpn), "is in Error already");
  a.qp.modify(SOFTIB_QPS_RESET);
  EXPECT_PRED2(says, set(1, 1, a.qp.qpn), "is in Reset");
  EXPECT_EQ(left(), std::pair(5U, 0U));
}

TEST(Mistakes, AreNamedOnceAndOutlastAnyNumberOfFailures) {
  Line line(SOFTIB_QPT_RC, 1, 4096, {.strict = true});
  for (std::uint64_t wr_id = 0x10; wr_id < 0x13; ++wr_id) {
    line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, 16)}, line.b.mr, 0, wr_id));
    line.a.mr.set_word(0, wr_id);
    sim::run_for(10 * kMillisecondNs);
  }
  for (std::uint32_t key = 0; key < SOFTIB_MAX_INCIDENTS; ++key) {
    line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {{0, 16, key}}, line.b.mr));
    sim::run_for(10 * kMillisecondNs);
    line.a.cq.poll_all();
    line.reconnect();
  }

  std::vector<softib_incident> mistakes;
  for (std::uint32_t index = 0; index < SOFTIB_MAX_INCIDENTS; ++index) {
    if (softib_incident found{};
        softib_fabric_query_incident(line.chain.fabric(), index, &found) && found.mistake) {
      mistakes.push_back(found);
    }
  }
  ASSERT_EQ(mistakes.size(), 1U);
  EXPECT_EQ(mistakes[0].count, 3U);
  EXPECT_EQ(mistakes[0].qpn, line.a.qp.qpn);
  EXPECT_STREQ(mistakes[0].words.text,
               "\"tester\" (PID 1234) changed the buffer of request 0x10, 16 bytes at "
               "0x700000000000, before its completion");
}

}  // namespace
}  // namespace softib::driver
