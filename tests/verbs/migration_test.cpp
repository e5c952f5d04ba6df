// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Alternate paths and automatic migration, IBA 17.2.8.
#include "endpoint.hpp"

namespace verbs {
namespace {

using Migration = TwoHcas;

constexpr Path kOtherPort{.port = 2};

void load_alternate(const Endpoint& end, const Hca& peer, const Path& path) {
  end.modify({.path_mig_state = IBV_MIG_REARM,
              .alt_ah_attr = address_of(peer, path),
              .alt_port_num = path.port,
              .alt_timeout = 18},
             IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE);
}

// Each end is armed once a packet has told it that the other is ready.
void expect_arming(const Pair& pair) {
  expect_delivery(pair.a, pair.b);
  expect_delivery(pair.b, pair.a);
  EXPECT_EQ(pair.a.query().path_mig_state, IBV_MIG_ARMED);
  EXPECT_EQ(pair.b.query().path_mig_state, IBV_MIG_ARMED);
}

void arm(const Pair& pair, const Path& alternate) {
  load_alternate(pair.a, pair.b.hca(), alternate);
  load_alternate(pair.b, pair.a.hca(), alternate);
  expect_arming(pair);
}

void migrate(const Endpoint& end) {
  end.modify({.path_mig_state = IBV_MIG_MIGRATED}, IBV_QP_PATH_MIG_STATE);
}

void expect_migrated(const Endpoint& end, std::uint8_t port, int dlid) {
  const ibv_qp_attr attr = end.query();
  EXPECT_EQ(attr.path_mig_state, IBV_MIG_MIGRATED);
  EXPECT_EQ(attr.port_num, port);
  EXPECT_EQ(attr.ah_attr.dlid, dlid);
}

TEST_F(Migration, OneEndAloneStaysInRearm) {
  const auto [a, b] = Pair(near, far);
  load_alternate(a, far, kOtherPort);
  expect_delivery(a, b);
  expect_delivery(b, a);
  const ibv_qp_attr attr = a.query();
  EXPECT_EQ(attr.path_mig_state, IBV_MIG_REARM);
  EXPECT_EQ(attr.alt_port_num, 2);
  EXPECT_EQ(attr.alt_ah_attr.dlid, far.port(2).lid);
}

TEST_F(Migration, RequestMovesBothEndsToTheOtherPortAndBack) {
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC}) {
    SCOPED_TRACE(name_of(type));
    const Pair pair(near, far, {.type = type});
    for (const std::uint8_t port : {2, 1}) {
      arm(pair, {.port = port});
      migrate(pair.a);
      EXPECT_EQ(expect_delivery(pair.a, pair.b).slid, near.port(port).lid);
      pair.a.expect_event(IBV_EVENT_PATH_MIG);
      pair.b.expect_event(IBV_EVENT_PATH_MIG);
      expect_migrated(pair.a, port, far.port(port).lid);
      expect_migrated(pair.b, port, near.port(port).lid);
    }
  }
}

TEST_F(Migration, AlternatePathCanBeAnotherLidOfThePort) {
  const Pair pair(near, far);
  arm(pair, {.source_bits = 1, .destination_bits = 1});
  migrate(pair.a);
  EXPECT_EQ(expect_delivery(pair.a, pair.b).slid, near.port().lid + 1);
  pair.b.expect_event(IBV_EVENT_PATH_MIG);
  expect_migrated(pair.b, 1, near.port().lid + 1);
}

TEST_F(Migration, PulledCableMovesTheTrafficWithNoError) {
  const Pair pair(near, far, {}, {.port = 2, .timeout = 15, .retries = 2});
  arm(pair, {.port = 1});
  {
    const Meanwhile pulled("softib link softib1/2 down", "softib link softib1/2 up");
    EXPECT_EQ(expect_delivery(pair.a, pair.b, 5000).slid, near.port(1).lid);
    pair.a.expect_event(IBV_EVENT_PATH_MIG);
    pair.b.expect_event(IBV_EVENT_PATH_MIG);
    expect_migrated(pair.a, 1, far.port(1).lid);
  }
  await_active();
}

TEST_F(Migration, RequestOnAnUnexpectedPathIsRefused) {
  const Pair pair(near, far);
  load_alternate(pair.a, far, {.port = 2, .source_bits = 1});
  load_alternate(pair.b, near, kOtherPort);
  expect_arming(pair);

  migrate(pair.a);
  pair.b.receive(1);
  pair.a.post(pair.a.request(IBV_WR_SEND, 8));
  pair.b.expect_event(IBV_EVENT_PATH_MIG_ERR);
  expect_no_completion(pair.b.cq());
  EXPECT_EQ(pair.b.query().port_num, 1);
}

}  // namespace
}  // namespace verbs
