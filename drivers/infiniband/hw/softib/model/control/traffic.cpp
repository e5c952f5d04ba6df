// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A client's synthetic traffic.
#include "control/server.hpp"

namespace softib::control {
namespace {

bool get_flow(Call& call, const Attributes& in, softib_flow& flow) {
  flow.from.port = in.number(SOFTIB_NL_FLOW_FROM_PORT_NUM);
  flow.to.port = in.number(SOFTIB_NL_FLOW_TO_PORT_NUM);
  flow.sl = in.number(SOFTIB_NL_FLOW_SL);
  flow.follows = in.number(SOFTIB_NL_FLOW_FOLLOWS);
  flow.ahead_bytes = in.number(SOFTIB_NL_FLOW_AHEAD_BYTES);
  return call.find_node(in[SOFTIB_NL_FLOW_FROM_GUID], flow.from.node) &&
         call.find_node(in[SOFTIB_NL_FLOW_TO_GUID], flow.to.node);
}

// Null after a refusal.
softib_traffic* traffic_of(Call& call) {
  const softib_session* session = call.request.client->session;
  softib_traffic* traffic = session != nullptr ? session->traffic.get() : nullptr;
  return traffic != nullptr || call.refuse(kNotFound, "this socket has started no traffic")
             ? traffic
             : nullptr;
}

}  // namespace

bool serve_traffic_start(Call& call) {
  softib_session* session = call.session();
  if (session == nullptr) {
    return false;
  }
  Staged<softib_flow> flows = std::exchange(session->flows, {});
  const std::uint32_t generation = call.subnet.generation();
  if (std::exchange(session->flows_generation, generation) != generation && flows.count != 0) {
    return call.refuse(kStale, "the fabric has changed since the first flow was sent");
  }
  if (!call.stage(flows, SOFTIB_NL_A_FLOW, SOFTIB_MAX_FLOWS, "traffic", "flows", get_flow)) {
    return false;
  }
  if (call.in.has(SOFTIB_NL_A_MORE)) {
    session->flows = std::move(flows);
    return true;
  }
  const Attributes in = call.in.nest(SOFTIB_NL_A_TRAFFIC);
  softib_traffic_params params{};
  params.duration_ns = in.number(SOFTIB_NL_TRAFFIC_DURATION_NS);
  params.seed = in.number(SOFTIB_NL_TRAFFIC_SEED);
  params.most_mbps = in.number(SOFTIB_NL_TRAFFIC_MOST_MBPS);
  params.payload_bytes = in.number(SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES);
  softib_traffic_state earlier{};
  earlier.ended = true;
  if (session->traffic) {
    softib_traffic_query(session->traffic.get(), &earlier);
  }
  if (!earlier.ended) {
    return call.refuse(kBusy, "this socket's traffic is still running");
  }
  softib_traffic* traffic = nullptr;
  if (!call.check(softib_fabric_start_traffic(call.fabric(), &params, flows.room.data(),
                                              flows.count, &traffic, call.error))) {
    return false;
  }
  session->traffic.reset(traffic);
  return true;
}

bool serve_traffic_stop(Call& call) {
  softib_traffic* traffic = traffic_of(call);
  if (traffic != nullptr) {
    softib_traffic_stop(traffic);
  }
  return traffic != nullptr;
}

bool serve_traffic_get(Call& call) {
  softib_traffic* traffic = traffic_of(call);
  if (traffic == nullptr) {
    return false;
  }
  softib_traffic_state state;
  softib_traffic_query(traffic, &state);
  call.out.open(SOFTIB_NL_A_TRAFFIC)
      .put(SOFTIB_NL_TRAFFIC_ELAPSED_NS, state.elapsed_ns)
      .put(SOFTIB_NL_TRAFFIC_MEASURED_NS, state.measured_ns)
      .flag(SOFTIB_NL_TRAFFIC_ENDED, state.ended)
      .flag(SOFTIB_NL_TRAFFIC_LOST_HOST, state.lost_host);
  if (state.ring_length != 0) {
    call.out.put(SOFTIB_NL_TRAFFIC_DEADLOCK_NS, state.deadlock_ns)
        .put(SOFTIB_NL_TRAFFIC_RING_LENGTH, state.ring_length);
  }
  call.out.close();
  softib_ring_hop hop;
  for (std::uint32_t i = 0; softib_traffic_query_ring(traffic, i, &hop); ++i) {
    call.out.open(SOFTIB_NL_A_HOP)
        .put(SOFTIB_NL_HOP_NODE_GUID, hop.node_guid)
        .put(SOFTIB_NL_HOP_PORT_NUM, hop.port)
        .put(SOFTIB_NL_HOP_VL, hop.vl)
        .close();
  }
  return call.send();
}

bool serve_flow_get(Call& call) {
  softib_traffic* traffic = traffic_of(call);
  if (traffic == nullptr) {
    return false;
  }
  softib_flow_result result;
  for (std::uint32_t& index = call.request.cursor->place[0];
       softib_traffic_query_flow(traffic, index, &result); ++index) {
    call.out.open(SOFTIB_NL_A_FLOW)
        .put(SOFTIB_NL_FLOW_BYTES, result.bytes)
        .put(SOFTIB_NL_FLOW_LATENCY_NS, result.latency_ns)
        .put(SOFTIB_NL_FLOW_LONGEST_NS, result.longest_ns)
        .put(SOFTIB_NL_FLOW_LOST, result.lost)
        .put(SOFTIB_NL_FLOW_NOTIFICATIONS, result.notifications);
    if (!call.send()) {
      return false;
    }
  }
  return true;
}

}  // namespace softib::control
