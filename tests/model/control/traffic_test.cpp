// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A client's traffic: its staging, its refusals and its end.
#include "control/rig.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::test {
namespace {

class Traffics : public Served {
 protected:
  // Its links are made Active, but it has no routes.
  void load_timed() {
    ok(SOFTIB_NL_CMD_LOAD_BEGIN,
       nest(SOFTIB_NL_A_DEFAULTS,
            attr(SOFTIB_NL_DEFAULTS_TIMED) + u32(SOFTIB_NL_DEFAULTS_SLOWDOWN, 1)));
    ok(SOFTIB_NL_CMD_LOAD_ADD, records());
    ok(SOFTIB_NL_CMD_LOAD_COMMIT);
    auto& model = *static_cast<fabric::Fabric*>(softib_control_fabric(host.server));
    const Guard guard(model.mutex);
    for (fabric::Node* node : model.nodes()) {
      for (fabric::Port& each : node->all_ports()) {
        each.state.set(each.phy.up() ? PortState::kActive : PortState::kDown);
        node->port_programmed(each);
      }
    }
  }

  static std::string flow_of(std::uint64_t from, std::uint64_t to) {
    return nest(SOFTIB_NL_A_FLOW,
                u64(SOFTIB_NL_FLOW_FROM_GUID, from) + u64(SOFTIB_NL_FLOW_TO_GUID, to));
  }

  const std::string more = attr(SOFTIB_NL_A_MORE);
  const std::string a_second =
      nest(SOFTIB_NL_A_TRAFFIC, u64(SOFTIB_NL_TRAFFIC_DURATION_NS, kSecondNs));
};

TEST_F(Traffics, NeedATimedFabricKnownNodesAndAStart) {
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2) + a_second), EOPNOTSUPP);
  EXPECT_FALSE(has(ok(SOFTIB_NL_CMD_FABRIC_GET), SOFTIB_NL_A_CLOCK));
  load_timed();
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, 0x999) + a_second), ENOENT);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2)), EINVAL);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_GET), ENOENT);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_STOP), ENOENT);
}

TEST_F(Traffics, StagedFlowsJoinTheLastPartUnlessTheFabricHasChanged) {
  load_timed();
  ok(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2) + more);
  load_timed();
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost2, kHost1) + a_second), ESTALE);

  ok(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2) + more);
  ok(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost2, kHost1) + a_second);
  EXPECT_EQ(client.dump(SOFTIB_NL_CMD_FLOW_GET, "").replies.size(), 2U);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost2, kHost1) + a_second), EBUSY);
}

TEST_F(Traffics, EndWithTheirClientAndOutliveTheirFabric) {
  load_timed();
  const auto packet_hops = [this] {
    sim::run_for(200 * kMicrosecondNs);
    return value<std::uint64_t>(get(ok(SOFTIB_NL_CMD_FABRIC_GET), SOFTIB_NL_A_CLOCK),
                                SOFTIB_NL_CLOCK_PACKET_HOPS);
  };
  {
    ControlClient passing(host);
    ASSERT_EQ(passing.call(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2) + a_second).error,
              0);
    EXPECT_GT(packet_hops(), 0U);
  }
  const std::uint64_t at_the_end = packet_hops();
  EXPECT_EQ(packet_hops(), at_the_end);

  ok(SOFTIB_NL_CMD_TRAFFIC_START, flow_of(kHost1, kHost2) + a_second);
  packet_hops();
  load_timed();
  const std::string state = get(ok(SOFTIB_NL_CMD_TRAFFIC_GET), SOFTIB_NL_A_TRAFFIC);
  EXPECT_TRUE(has(state, SOFTIB_NL_TRAFFIC_ENDED) && has(state, SOFTIB_NL_TRAFFIC_LOST_HOST));
  ok(SOFTIB_NL_CMD_TRAFFIC_STOP);
}

}  // namespace
}  // namespace softib::test
