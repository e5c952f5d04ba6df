// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: whether packets get through, by the tables and by a ping.
#include <softib/fabric.h>

#include <algorithm>

#include "agent/ping.hpp"
#include "api/lookup.hpp"
#include "fabric/switch/routes.hpp"

namespace softib::fabric {
namespace {

// The port that a ping starts or ends at, or null if there is no such port.
const Port* ping_port(Node& node, std::uint8_t number) {
  if (node.is_switch()) {
    return &node.port(0);
  }
  if (number != 0) {
    return node.has_port(number) ? &node.port(number) : nullptr;
  }
  const std::span<Port> ports = node.all_ports();
  const auto active = std::find_if(ports.begin(), ports.end(), [](const Port& port) {
    return port.state.get() == PortState::kActive;
  });
  return active != ports.end() ? &*active : ports.data();
}

// Runs an action on the two ends of a ping, under the fabric's mutex.
template <typename Action>
int with_ends(softib_fabric* fabric, const softib_ping& ping, softib_error* error, Action action) {
  return with_node(fabric, ping.from.node, error, [&](Node& source) {
    const Nodes nodes = fabric_of(fabric).nodes();
    if (ping.to.node >= nodes.size()) {
      return to_errno(no_such_node(error, ping.to.node));
    }
    Node& target = *nodes[ping.to.node];
    const Port* from = ping_port(source, ping.from.port);
    const Port* to = ping_port(target, ping.to.port);
    if (from == nullptr) {
      return to_errno(no_such_port(error, source, ping.from.port));
    }
    if (to == nullptr) {
      return to_errno(no_such_port(error, target, ping.to.port));
    }
    return action(*from, *to);
  });
}

int start_ping(const Port& from, const Port& to, softib_ping ping, softib_error* error) {
  constexpr int kNetworkDown = -100;
  Node& source = *from.node;
  if (ping.timeout_ms > 10'000 || ping.attempts > 10) {
    return to_errno(refuse(error, Error::kInvalid, "a ping makes at most 10 attempts of 10 s"));
  }
  if ((ping.has_sl && ping.sl > 15) || ping.pkey == kFullMember) {
    return to_errno(
        refuse(error, Error::kInvalid, "an SL is 0 to 15, and no partition has number 0"));
  }
  if (from.state.get() != PortState::kActive || from.sm_lid.get() == 0) {
    return refuse(
        error, kNetworkDown, from,
        from.phy.up() ? " has not been brought up; is a subnet manager running?" : " is down");
  }

  ping.timeout_ms = ping.timeout_ms != 0 ? ping.timeout_ms : 500;
  ping.attempts = ping.attempts != 0 ? ping.attempts : 3;
  const Error result = agent::start_ping(source, from, to.guid, ping);
  if (result == Error::kBusy) {
    return to_errno(refuse(error, result, name_of(source), " has too many pings in progress"));
  }
  return failed(result) ? to_errno(no_memory(error)) : 0;
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

int softib_fabric_check_routes(softib_fabric* fabric, softib_port_id from,
                               softib_route_check* check, softib_error* error) {
  return with_port(fabric, from, error, [&](const Port& port) {
    return failed(check_routes(fabric_of(fabric).nodes(), port, *check)) ? no_memory(error)
                                                                         : Error::kNone;
  });
}

int softib_fabric_check_isolation(softib_fabric* fabric, softib_port_id id,
                                  softib_route_check* check, softib_error* error) {
  return with_port(fabric, id, error, [&](const Port& port) {
    const Port& end = port.node->is_switch() ? port.node->ports[0] : port;
    return failed(check_isolation(fabric_of(fabric).nodes(), end, *check)) ? no_memory(error)
                                                                           : Error::kNone;
  });
}

int softib_fabric_ping(softib_fabric* fabric, const softib_ping* ping, softib_error* error) {
  return with_ends(fabric, *ping, error, [&](const Port& from, const Port& to) {
    return start_ping(from, to, *ping, error);
  });
}

int softib_fabric_explain_path(softib_fabric* fabric, const softib_ping* ping, softib_error* cause,
                               softib_error* error) {
  return with_ends(fabric, *ping, error, [&](const Port& from, const Port& to) {
    return failed(explain_path(fabric_of(fabric).nodes(), from, to, ping->pkey, *cause))
               ? to_errno(no_memory(error))
               : 0;
  });
}
