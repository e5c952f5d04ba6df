// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// timing.h: a timed fabric's clock, and synthetic traffic.
#include <softib/timing.h>

#include "api/lookup.hpp"
#include "fabric/time/traffic.hpp"

namespace softib::fabric::timed {
namespace {

Error check_traffic(const Fabric& fabric, const softib_traffic_params& params, std::uint32_t count,
                    softib_error* error) {
  if (fabric.timeline == nullptr) {
    return refuse(error, Error::kUnsupported, "the fabric is not timed");
  }
  if (count == 0 || count > SOFTIB_MAX_FLOWS) {
    return invalid(error, "traffic has from 1 to ", SOFTIB_MAX_FLOWS, " flows, not ", count);
  }
  if (params.duration_ns < kMicrosecondNs || params.duration_ns > SOFTIB_MAX_TRAFFIC_NS) {
    return invalid(error, "traffic lasts from 1 us to ", SOFTIB_MAX_TRAFFIC_NS / kSecondNs, " s");
  }
  const List<softib_traffic>& all = fabric.timeline->traffics;
  unsigned others = 0;
  for (const softib_traffic* each = all.front(); each != nullptr; each = all.next(*each)) {
    ++others;
  }
  return others < SOFTIB_MAX_TRAFFICS ? Error::kNone
                                      : refuse(error, Error::kBusy, "a fabric takes at most ",
                                               SOFTIB_MAX_TRAFFICS, " runs of traffic at a time");
}

// Port 0 stands for the first that is Active.
Error find_flow_end(Nodes nodes, softib_port_id id, Port*& port, softib_error* error) {
  if (id.node >= nodes.size()) {
    return no_such_node(error, id.node);
  }
  Node& node = *nodes[id.node];
  if (node.type != NodeType::kCa) {
    return invalid(error, name_of(node), " is no CA, and only those have flows");
  }
  const auto is_active = [](const Port& each) { return each.link_state() == PortState::kActive; };
  const auto first = std::ranges::find_if(node.all_ports(), is_active);
  const std::uint8_t usual = first != node.all_ports().end() ? first->number : 1;
  if (const Error result = find_port(node, id.port != 0 ? id.port : usual, port, error);
      failed(result)) {
    return result;
  }
  return is_active(*port) && port->lid.get() != 0 ? Error::kNone
                                                  : invalid(error, *port, " is not Active");
}

Error aim_flow(Fabric& fabric, Traffic& traffic, std::uint32_t index, const softib_flow& flow,
               softib_error* error) {
  const Guard guard(fabric.mutex);
  Port* from = nullptr;
  Port* to = nullptr;
  Error result = find_flow_end(fabric.nodes(), flow.from, from, error);
  result = failed(result) ? result : find_flow_end(fabric.nodes(), flow.to, to, error);
  return failed(result) ? result : traffic.aim(index, flow, *from, *to, error);
}

// With the engine, or with null once the fabric has gone.
template <typename Action>
auto with_traffic(softib_traffic* handle, Action action) {
  auto& traffic = *static_cast<Traffic*>(handle);
  if (traffic.timeline == nullptr) {
    return action(traffic, nullptr);
  }
  const Timeline::Access engine(*traffic.timeline);
  return action(traffic, &*engine);
}

}  // namespace
}  // namespace softib::fabric::timed

using namespace softib;
using namespace softib::fabric;

bool softib_fabric_query_clock(softib_fabric* fabric, softib_clock* clock) {
  timed::Timeline* timeline = fabric_of(fabric).timeline;
  if (timeline != nullptr) {
    timeline->query(*clock);
  }
  return timeline != nullptr;
}

bool softib_fabric_time_ns(softib_fabric* fabric, std::uint64_t* time_ns) {
  const timed::Timeline* timeline = fabric_of(fabric).timeline;
  *time_ns = timeline != nullptr ? timeline->time_ns() : 0;
  return timeline != nullptr;
}

int softib_fabric_start_traffic(softib_fabric* fabric, const softib_traffic_params* params,
                                const softib_flow* flows, std::uint32_t count,
                                softib_traffic** traffic, softib_error* error) {
  Fabric& whole = fabric_of(fabric);
  Error result = timed::check_traffic(whole, *params, count, error);
  if (failed(result)) {
    return to_errno(result);
  }
  auto room = Array<timed::Flow>::make(count, Alloc::kCommand);
  Box<timed::Traffic> made =
      room.empty() ? nullptr : make_box<timed::Traffic>(Alloc::kCommand, *params, std::move(room));
  result = made ? Error::kNone : no_memory(error);
  for (std::uint32_t i = 0; i < count && !failed(result); ++i, softib_os_yield()) {
    result = timed::aim_flow(whole, *made, i, flows[i], error);
  }
  if (!failed(result)) {
    made->timeline = whole.timeline;
    whole.timeline->traffics.push_back(*made);
    whole.timeline->start_afresh(whole.nodes(), params->seed);
    made->start(*timed::Timeline::Access(*whole.timeline));
    *traffic = made.release();
  }
  return to_errno(result);
}

void softib_traffic_query(softib_traffic* traffic, softib_traffic_state* state) {
  timed::with_traffic(traffic, [&](const timed::Traffic& found, const timed::Engine* engine) {
    found.query(engine != nullptr ? engine->now_ps : 0, *state);
  });
}

bool softib_traffic_query_flow(softib_traffic* traffic, std::uint32_t index,
                               softib_flow_result* result) {
  return timed::with_traffic(
      traffic, [&](const timed::Traffic& found, const timed::Engine* engine) {
        return found.query_flow(engine != nullptr ? engine->now_ps : 0, index, *result);
      });
}

bool softib_traffic_query_ring(softib_traffic* traffic, std::uint32_t index, softib_ring_hop* hop) {
  return timed::with_traffic(traffic, [&](const timed::Traffic& found, const timed::Engine*) {
    return found.query_ring(index, *hop);
  });
}

void softib_traffic_stop(softib_traffic* traffic) {
  timed::with_traffic(traffic, [](timed::Traffic& found, timed::Engine* engine) {
    if (engine != nullptr && !found.has_ended()) {
      found.end(*engine);
    }
  });
}

void softib_traffic_destroy(softib_traffic* traffic) {
  softib_traffic_stop(traffic);
  if (traffic->timeline != nullptr) {
    traffic->unlink();
  }
  Destroy()(static_cast<timed::Traffic*>(traffic));
}
