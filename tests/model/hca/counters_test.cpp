// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What hw_counters shows of each event, at each end.
#include <map>
#include <string>

#include "hca/rig.hpp"

namespace softib::driver {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

// Those that aren't 0.
Counts counts_of(const End& end, std::uint8_t port = 1) {
  sim::run();
  std::array<std::uint64_t, SOFTIB_HW_COUNTER_COUNT> values{};
  EXPECT_EQ(softib_hw_query_counters(end.adapter.hw, port, values.data()), 0);
  Counts counts;
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    if (values[i] != 0) {
      counts[softib_hw_counter_name(i)] = values[i];
    }
  }
  return counts;
}

using HwCounters = Fixture<SOFTIB_QPT_RC>;

TEST_F(HwCounters, RequestsAreCountedByKindAtTheRespondersPort) {
  b.qp.post_recv(0, {});
  for (const Send& each : {write(3 * kBurstBytes), write(0), write(8), read(3 * kMtu), read(8),
                           fetch_add(1), send(0)}) {
    a.qp.post(each);
  }
  EXPECT_EQ(counts_of(b),
            (Counts{{"rx_write_requests", 3}, {"rx_read_requests", 2}, {"rx_atomic_requests", 1}}));
  EXPECT_EQ(counts_of(b, 2), Counts{});
  EXPECT_EQ(counts_of(a), Counts{});
  EXPECT_EQ(softib_hw_query_counters(a.adapter.hw, 3, nullptr), -EINVAL);
}

TEST_F(HwCounters, ALostRequestIsASequenceError) {
  link.drop_next(Operation::kWrite, 1, 2);
  a.qp.post(write(8 * kMtu));
  EXPECT_EQ(counts_of(a), (Counts{{"packet_seq_err", 1}, {"roce_adp_retrans", 1}}));
  EXPECT_EQ(counts_of(b), (Counts{{"out_of_sequence", 5}, {"rx_write_requests", 1}}));
}

TEST_F(HwCounters, ALostAckIsATimeoutAndADuplicate) {
  link.drop_next(Operation::kAcknowledge);
  a.qp.post(write(8));
  sim::run_until_idle();
  EXPECT_EQ(counts_of(a), (Counts{{"local_ack_timeout_err", 1}, {"roce_adp_retrans", 1}}));
  EXPECT_EQ(counts_of(b), (Counts{{"duplicate_request", 1}, {"rx_write_requests", 1}}));
}

TEST_F(HwCounters, ALostReadResponseIsAnImpliedNak) {
  link.drop_next(Operation::kReadResponse);
  a.qp.post(read(3 * kMtu));
  EXPECT_EQ(counts_of(a), (Counts{{"implied_nak_seq_err", 1}, {"roce_adp_retrans", 1}}));
  EXPECT_EQ(counts_of(b), (Counts{{"duplicate_request", 1}, {"rx_read_requests", 1}}));
}

TEST_F(HwCounters, NoReceiveIsCountedAtBothEnds) {
  reconnect([](auto& attr) { attr.rnr_retry = 2; });
  a.qp.post(send(8));
  sim::run_for(kAckTimeoutNs);
  EXPECT_EQ(
      counts_of(a),
      (Counts{{"rnr_nak_retry_err", 3}, {"req_cqe_error", 1}, {"req_rnr_retries_exceeded", 1}}));
  EXPECT_EQ(counts_of(b), (Counts{{"out_of_buffer", 3}}));
}

TEST_F(HwCounters, SilenceEndsInRetriesExceeded) {
  link.drop_next(Operation::kWrite, 100);
  a.qp.post(write(8));
  sim::run_for(8 * kAckTimeoutNs);
  EXPECT_EQ(counts_of(a), (Counts{{"local_ack_timeout_err", 8},
                                  {"roce_adp_retrans", 7},
                                  {"req_cqe_error", 1},
                                  {"req_transport_retries_exceeded", 1}}));
}

TEST_F(HwCounters, ErrorCompletionsAreCountedByStatus) {
  b.qp.post_recv(0, {});
  a.qp.enqueue(rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, 8)}, b.mr, kMemoryBytes));
  a.qp.post(write(8));
  reconnect();
  b.qp.post_recv(0, {});
  a.qp.post(send(8));
  EXPECT_EQ(counts_of(a), (Counts{{"req_cqe_error", 3},
                                  {"req_cqe_flush_error", 1},
                                  {"req_remote_access_errors", 1},
                                  {"req_remote_invalid_request", 1}}));
  EXPECT_EQ(counts_of(b), (Counts{{"resp_cqe_error", 2},
                                  {"resp_cqe_flush_error", 1},
                                  {"resp_local_length_error", 1},
                                  {"resp_remote_access_errors", 1}}));
}

TEST(UdHwCounters, DroppedDatagramsAreCounted) {
  Rig rig(SOFTIB_QPT_UD);
  rig.a.qp.post(rig.a.datagram(rig.b.lid, rig.b.qp.qpn, 8));
  rig.b.qp.post_recv(0, {});
  rig.a.qp.post(rig.a.datagram(rig.b.lid, rig.b.qp.qpn, 8));
  EXPECT_EQ(counts_of(rig.b), (Counts{{"out_of_buffer", 1}, {"resp_local_length_error", 1}}));
}

}  // namespace
}  // namespace softib::driver
