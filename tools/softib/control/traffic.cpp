// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/traffic.hpp"

#include <rdma/softib_netlink.h>

#include <utility>

namespace softib::cli {
namespace {

void put_flow(Request& request, const Topology& live, const Flow& flow) {
  request.put_nest(SOFTIB_NL_A_FLOW, [&] {
    request.put<std::uint64_t>(SOFTIB_NL_FLOW_FROM_GUID, live.nodes[flow.from.node].guid)
        .put<std::uint8_t>(SOFTIB_NL_FLOW_FROM_PORT_NUM, static_cast<std::uint8_t>(flow.from.port))
        .put<std::uint64_t>(SOFTIB_NL_FLOW_TO_GUID, live.nodes[flow.to.node].guid)
        .put<std::uint8_t>(SOFTIB_NL_FLOW_TO_PORT_NUM, static_cast<std::uint8_t>(flow.to.port))
        .put<std::uint8_t>(SOFTIB_NL_FLOW_SL, flow.sl.value_or(0))
        .put<std::uint32_t>(SOFTIB_NL_FLOW_FOLLOWS, static_cast<std::uint32_t>(flow.follows))
        .put<std::uint32_t>(SOFTIB_NL_FLOW_AHEAD_BYTES, flow.ahead_bytes);
  });
}

}  // namespace

Traffic::Traffic(const Fabric& fabric, const Topology& live, const std::vector<Flow>& flows,
                 const TrafficParams& params)
    : socket_(fabric.connect()) {
  Request batch(SOFTIB_NL_CMD_TRAFFIC_START);
  for (const Flow& flow : flows) {
    put_flow(batch, live, flow);
    if (batch.nearly_full()) {
      socket_.call(
          std::exchange(batch, Request(SOFTIB_NL_CMD_TRAFFIC_START)).put_flag(SOFTIB_NL_A_MORE));
    }
  }
  socket_.call(batch.put_nest(SOFTIB_NL_A_TRAFFIC, [&] {
    batch.put<std::uint64_t>(SOFTIB_NL_TRAFFIC_DURATION_NS, params.duration_ns)
        .put<std::uint64_t>(SOFTIB_NL_TRAFFIC_SEED, params.seed)
        .put<std::uint32_t>(SOFTIB_NL_TRAFFIC_MOST_MBPS, params.most_mbps)
        .put<std::uint16_t>(SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES, params.payload_bytes);
  }));
}

TrafficState Traffic::state() {
  TrafficState state;
  socket_.call(Request(SOFTIB_NL_CMD_TRAFFIC_GET), [&](std::uint8_t, const Attributes& reply) {
    const Attributes traffic = reply.nest(SOFTIB_NL_A_TRAFFIC);
    state.elapsed_ns = traffic.get<std::uint64_t>(SOFTIB_NL_TRAFFIC_ELAPSED_NS);
    state.measured_ns = traffic.get<std::uint64_t>(SOFTIB_NL_TRAFFIC_MEASURED_NS);
    state.ended = traffic.has(SOFTIB_NL_TRAFFIC_ENDED);
    state.lost_host = traffic.has(SOFTIB_NL_TRAFFIC_LOST_HOST);
    if (!traffic.has(SOFTIB_NL_TRAFFIC_RING_LENGTH)) {
      return;
    }
    Deadlock& deadlock = state.deadlock.emplace();
    deadlock.after_ns = traffic.get<std::uint64_t>(SOFTIB_NL_TRAFFIC_DEADLOCK_NS);
    deadlock.length = traffic.get<std::uint32_t>(SOFTIB_NL_TRAFFIC_RING_LENGTH);
    for (const Attributes& hop : reply.all_nests(SOFTIB_NL_A_HOP)) {
      deadlock.hops.push_back({hop.get<std::uint64_t>(SOFTIB_NL_HOP_NODE_GUID),
                               hop.get<std::uint8_t>(SOFTIB_NL_HOP_PORT_NUM),
                               hop.get<std::uint8_t>(SOFTIB_NL_HOP_VL)});
    }
  });
  return state;
}

void Traffic::stop() { socket_.call(Request(SOFTIB_NL_CMD_TRAFFIC_STOP)); }

std::vector<FlowResult> Traffic::results() {
  std::vector<FlowResult> all;
  socket_.call(Request(SOFTIB_NL_CMD_FLOW_GET, Request::Kind::kDump),
               [&](std::uint8_t, const Attributes& reply) {
                 const Attributes flow = reply.nest(SOFTIB_NL_A_FLOW);
                 all.push_back({flow.get<std::uint64_t>(SOFTIB_NL_FLOW_BYTES),
                                flow.get<std::uint64_t>(SOFTIB_NL_FLOW_LATENCY_NS),
                                flow.get<std::uint64_t>(SOFTIB_NL_FLOW_LONGEST_NS),
                                flow.get<std::uint64_t>(SOFTIB_NL_FLOW_LOST),
                                flow.get<std::uint64_t>(SOFTIB_NL_FLOW_NOTIFICATIONS)});
               });
  return all;
}

}  // namespace softib::cli
