// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Cables to other machines, on a network that loses, repeats and reorders.
#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "fabric/link/remote_link.hpp"
#include "fabric/topology/fabric.hpp"
#include "support/chain.hpp"
#include "support/network.hpp"
#include "support/sim.hpp"

namespace softib::driver {
namespace {

using fabric::RemoteLink;

// More than a window, so that the sender runs out of credit.
constexpr std::uint32_t kLongPackets = RemoteLink::kWindowPackets * 3 / 2;
constexpr std::uint32_t kLongBytes = kLongPackets * 4096 - 3000;
constexpr softib_port_id kLeft{Chain::kFirstSwitch, 4};
constexpr softib_port_id kRight{Chain::kFirstSwitch + 1, 4};

// The two switches reach each other's adapter by the remote cable.
struct Joined : Line {
  explicit Joined(softib_qp_type type = SOFTIB_QPT_RC,
                  std::uint32_t datagram_bytes = Plug::kDatagramBytes)
      : Line(type, 2, kLongBytes), left(chain.fabric(), kLeft, nullptr, datagram_bytes) {
    right.emplace(chain.fabric(), kRight, &left, datagram_bytes);
    sim::run();
    activate();
  }

  void activate() const {
    chain.activate();
    chain.route(kLeft.node, b.lid, 4);
    chain.route(kRight.node, a.lid, 4);
  }

  [[nodiscard]] std::pair<int, int> states() const {
    return {chain.state(kLeft).state, chain.state(kRight).state};
  }

  // Writes fresh bytes and reads them back.
  void expect_round_trip(std::uint32_t length, std::uint32_t seed) {
    a.mr.write(0, pattern(length, seed));
    for (const softib_wr_opcode opcode : {SOFTIB_WR_RDMA_WRITE, SOFTIB_WR_RDMA_READ}) {
      a.qp.post(rdma(opcode, {a.mr.sge(0, length)}, b.mr));
      ASSERT_EQ(await_completion(), SOFTIB_WC_SUCCESS);
      ASSERT_EQ(a.mr.read(0, length), pattern(length, seed));
      a.mr.write(0, Bytes(length));
    }
  }

  int await_completion() {
    for (int ms = 0; ms < 60'000; ++ms) {
      sim::run_for(kMillisecondNs);
      if (const auto done = a.cq.poll()) {
        return done->status;
      }
    }
    return -1;
  }

  Plug left;
  std::optional<Plug> right;
};

constexpr std::pair kBothDown{1, 1};
constexpr std::pair kBothInit{2, 2};
constexpr std::pair kBothActive{4, 4};

TEST(Remote, CarriesEachLengthInDatagramsOfEachSize) {
  for (const std::uint32_t size : {512U, 1472U, 4158U, 4166U, 8952U}) {
    Joined line(SOFTIB_QPT_RC, size);
    for (const std::uint32_t length : {0U, 1U, 1400U, 4096U, 4097U, kLongBytes}) {
      line.expect_round_trip(length, length);
    }
    EXPECT_EQ(line.chain.counter(kRight, SOFTIB_COUNTER_RCV_ERRORS), 0U);
    EXPECT_GT(line.chain.counter(kLeft, SOFTIB_COUNTER_XMIT_DATA), kLongBytes / 4);
    EXPECT_EQ(line.chain.counter(kRight, SOFTIB_COUNTER_RCV_DATA),
              line.chain.counter(kLeft, SOFTIB_COUNTER_XMIT_DATA));
  }
}

TEST(Remote, GathersPacketsFromSeveralBuffers) {
  Joined line;
  const Mr& source = line.a.mr;
  const Bytes bytes = pattern(20'000);
  line.a.mr.write(0, bytes);
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE,
                      {source.sge(0, 100), source.sge(100, 5000), source.sge(5100, 14'900)},
                      line.b.mr));
  ASSERT_EQ(line.await_completion(), SOFTIB_WC_SUCCESS);
  EXPECT_EQ(line.b.mr.read(0, bytes.size()), bytes);
}

TEST(Remote, RcSurvivesANetworkThatLosesRepeatsAndReorders) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    std::mt19937 random(seed);
    std::array<Bytes, 2> late;
    Joined line;
    for (Plug* plug : {&line.left, &*line.right}) {
      plug->filter = [&, plug, &held = late[plug == &line.left]](Bytes datagram) {
        const unsigned draw = random() % 100;
        if (draw == 0) {
          std::swap(held, datagram);
        }
        for (unsigned copies = draw == 1 ? 0 : (draw == 2 ? 2 : 1);
             copies != 0 && plug->far != nullptr && !datagram.empty(); --copies) {
          plug->far->post(datagram);
        }
      };
    }
    line.expect_round_trip(kLongBytes, seed);
    EXPECT_GT(line.chain.count(kRight, "lost"), 0U);
    EXPECT_EQ(line.chain.count(kRight, "bad_crc") + line.chain.count(kRight, "bad_frame"), 0U);
  }
}

TEST(Remote, UcLosesNothingBehindASlowCable) {
  Joined line(SOFTIB_QPT_UC);
  line.chain.set_fault({1, 1},
                       {.delay_ns = 50 * kMillisecondNs, .seed = 0, .loss = 0, .corrupt = 0});
  for (int i = 0; i < 60; ++i) {
    line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, kLongBytes)}, line.b.mr));
  }
  sim::run();
  EXPECT_LT(line.a.cq.memory.used(), 20U) << "the sender was not held up";
  sim::run_for(kSecondNs);
  EXPECT_EQ(line.a.cq.memory.used(), 60U);
  EXPECT_EQ(line.chain.counter({1, 1}, SOFTIB_COUNTER_RCV_PKTS), 60 * kLongPackets);
}

TEST(Remote, AFaultAtOneEndHarmsBothDirections) {
  Joined line;
  constexpr std::uint32_t kChance = SOFTIB_PROBABILITY_ONE / 30;
  line.chain.set_fault(kLeft, {kMillisecondNs, 1, kChance, kChance});
  const std::uint64_t start_ns = now_ns();
  line.expect_round_trip(kLongBytes, 1);
  EXPECT_GT(now_ns() - start_ns, 8 * kMillisecondNs);
  for (const softib_port_id end : {kLeft, kRight}) {
    EXPECT_GT(line.chain.count(end, "lost"), 0U);
    EXPECT_GT(line.chain.count(end, "bad_crc"), 0U);
  }
}

TEST(Remote, SmpsFillADelayingCableAndAreThenDropped) {
  Joined line;
  line.chain.set_fault(kLeft, {kSecondNs, 0, 0, 0});
  fabric::Node& node = *static_cast<fabric::Fabric*>(line.chain.fabric())->nodes()[kLeft.node];
  Mad mad{};
  mad.start(MadClass::kSubn, 1, Method::kGet, Attr::kNodeInfo);
  for (int i = 0; i < 2100; ++i) {
    node.send(0, {line.b.lid, kDefaultPKey, 0}, mad);
  }
  EXPECT_EQ(line.chain.count(kLeft, "cable_full"), 2100U - 2048);
}

TEST(Remote, SilenceInOneDirectionTakesBothEndsDownUntilItEnds) {
  Joined line;
  sim::run_for(3 * RemoteLink::kSilenceNs);
  EXPECT_EQ(line.states(), kBothActive);
  line.right->filter = [](const Bytes&) {};
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, kLongBytes)}, line.b.mr));
  sim::run_for(RemoteLink::kSilenceNs + RemoteLink::kHeartbeatNs);
  EXPECT_EQ(line.states(), kBothDown);
  EXPECT_EQ(line.chain.state(kLeft).far_version, 0);
  EXPECT_EQ(line.chain.counter(kLeft, SOFTIB_COUNTER_LINK_DOWNED), 1U);
  EXPECT_EQ(line.await_completion(), SOFTIB_WC_RETRY_EXC_ERR);

  line.right->filter = {};
  sim::run_for(RemoteLink::kHeartbeatNs);
  EXPECT_EQ(line.states(), kBothInit);
  line.activate();
  line.reconnect();
  line.expect_round_trip(kLongBytes, 1);
}

TEST(Remote, AFarEndThatRestartsAtOnceIsNoticed) {
  Joined line;
  line.expect_round_trip(kLongBytes, 1);
  line.right->filter = [](const Bytes&) {};
  line.right.emplace(line.chain.fabric(), kRight, &line.left);
  sim::run();
  EXPECT_EQ(line.states(), kBothInit);
  line.activate();
  line.expect_round_trip(kLongBytes, 2);
  line.right.reset();
  sim::run();
  EXPECT_EQ(line.states(), kBothDown);
}

TEST(Remote, ResetsReachTheFarEndAndRatesAreNegotiated) {
  Joined line;
  auto& model = *static_cast<fabric::Fabric*>(line.chain.fabric());
  const auto change = [&](auto action) {
    {
      const Guard guard(model.mutex);
      action(model.nodes()[kRight.node]->port(kRight.port));
    }
    sim::run_for(RemoteLink::kHeartbeatNs);
  };
  change([](fabric::Port& port) { port.link.get()->return_to_init(port); });
  EXPECT_EQ(line.states(), kBothInit);
  EXPECT_EQ(line.chain.counter(kLeft, SOFTIB_COUNTER_LINK_DOWNED), 0U);

  change([](fabric::Port& port) {
    port.phy.enabled = agent::RateMasks::up_to({1, SOFTIB_SPEED_QDR});
    port.link.get()->retrain(fabric::LinkDowned::kCounted, 1);
  });
  EXPECT_EQ(line.chain.state(kLeft).active_width, 1);
  EXPECT_EQ(line.chain.state(kLeft).active_speed, SOFTIB_SPEED_QDR);

  change([](fabric::Port& port) { port.link.get()->hinder(fabric::Link::kPulled, true); });
  EXPECT_EQ(line.states(), kBothDown);
  change([](fabric::Port& port) { port.link.get()->hinder(fabric::Link::kPulled, false); });
  EXPECT_EQ(line.states(), kBothInit);
}

TEST(Remote, ItFlapsAndDegradesLikeALocalCable) {
  Joined line;
  line.chain.set_fault(kLeft,
                       {.flap_period_ns = 3 * kSecondNs, .flap_down_ns = kSecondNs, .width = 1});
  sim::run_for(kSecondNs);
  EXPECT_EQ(line.chain.state(kRight).active_width, 1);
  sim::run_for(1500 * kMillisecondNs);
  EXPECT_EQ(line.states(), kBothDown);
  sim::run_for(kSecondNs);
  EXPECT_EQ(line.states(), kBothInit);
}

TEST(Remote, AnUpdateLeavesItAlone) {
  Joined line;
  softib_edit edit{
      .node = {.guid = (kLeft.node + 1) << 8}, .op = SOFTIB_EDIT_DISCONNECT, .port = kLeft.port};
  softib_update* update = nullptr;
  softib_error error{};
  EXPECT_EQ(softib_update_prepare(line.chain.fabric(), &edit, 1, &update, &error), -EINVAL);
  EXPECT_TRUE(std::string_view(error.text).ends_with("leads to another machine")) << error.text;
  edit.port = 3;
  ASSERT_EQ(softib_update_prepare(line.chain.fabric(), &edit, 1, &update, &error), 0);
  softib_update_apply(update);
  sim::run_for(kSecondNs);
  EXPECT_EQ(line.chain.state(kLeft).state, static_cast<unsigned>(PortState::kActive));
}

TEST(Remote, ALoopThroughItDiesOut) {
  Joined line(SOFTIB_QPT_UC);
  line.chain.route(kRight.node, line.b.lid, 1);
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, kLongBytes)}, line.b.mr));
  sim::run_for(5 * kSecondNs);
  const std::uint64_t looping = line.chain.count(kRight, "looping");
  EXPECT_GT(looping, 0U);
  EXPECT_EQ(looping + line.chain.count({kRight.node, 1}, "cable_full"), kLongPackets);

  line.chain.route(kRight.node, line.b.lid, 2);
  line.a.qp.post(rdma(SOFTIB_WR_RDMA_WRITE, {line.a.mr.sge(0, kLongBytes)}, line.b.mr));
  sim::run_for(kSecondNs);
  EXPECT_EQ(line.chain.counter({1, 1}, SOFTIB_COUNTER_RCV_PKTS), kLongPackets);
}

TEST(Remote, AnotherVersionIsNamedOnlyWhileNothingElseIsHeard) {
  Joined line;
  line.left.post({'S', 'I', 9});
  sim::run();
  EXPECT_EQ(line.chain.state(kLeft).far_version, 1);
  line.right->filter = [&](const Bytes&) { line.left.post({'S', 'I', 9}); };
  sim::run_for(2 * RemoteLink::kSilenceNs);
  EXPECT_EQ(line.chain.state(kLeft).far_version, 9);
  EXPECT_EQ(line.states(), kBothDown);
}

TEST(Remote, MalformedDatagramsAreCountedAndLeaveTheLinkUp) {
  Joined line;
  Bytes heartbeat;
  line.right->filter = [&](Bytes datagram) { heartbeat = std::move(datagram); };
  sim::run_for(RemoteLink::kHeartbeatNs);
  line.right->filter = {};
  ASSERT_EQ(heartbeat.size(), sizeof(FrameHeader));
  Bytes cut_piece = heartbeat;
  cut_piece.insert(cut_piece.end(), {0, 40, 0, 0, 0, 40, 1, 0, 0xaa});

  line.left.post({'X', 'I', 1});
  line.left.post({heartbeat.begin(), heartbeat.end() - 1});
  line.left.post(cut_piece);
  sim::run();
  EXPECT_EQ(line.chain.count(kLeft, "bad_frame"), 3U);
  line.expect_round_trip(kLongBytes, 1);
}

TEST(Remote, AFarEndThatIgnoresItsCreditOverrunsTheBuffer) {
  Joined line;
  line.chain.set_fault(kLeft, {kSecondNs, 0, 0, 0});
  line.right->filter = [&](Bytes heartbeat) {
    for (std::uint32_t i = 0; i < RemoteLink::kWindowPackets + 5; ++i) {
      heartbeat.insert(heartbeat.end(), {0, 1, 0, 0, 0, 1, 1, 0, 0xaa});
    }
    line.left.post(heartbeat);
  };
  sim::run_for(RemoteLink::kHeartbeatNs);
  line.right->filter = {};
  EXPECT_EQ(line.chain.counter(kLeft, SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS), 5U);
}

TEST(Remote, NeedsAFreePortAndANetworkThatIsWideEnough) {
  const Chain chain;
  EXPECT_THROW(Plug(chain.fabric(), {kLeft.node, 0}, nullptr), Refused);
  EXPECT_THROW(Plug(chain.fabric(), {kLeft.node, 1}, nullptr), Refused);
  EXPECT_THROW(Plug(chain.fabric(), {kLeft.node, 5}, nullptr), Refused);
  EXPECT_THROW(Plug(chain.fabric(), kLeft, nullptr, 511), Refused);
}

}  // namespace
}  // namespace softib::driver
