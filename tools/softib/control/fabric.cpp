// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/fabric.hpp"

#include <poll.h>
#include <rdma/softib_netlink.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "control/records.hpp"
#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

static_assert(static_cast<int>(Counter::Op::kAdd) == SOFTIB_NL_COUNTER_OP_ADD &&
              static_cast<int>(Counter::Op::kAddEachSecond) == SOFTIB_NL_COUNTER_OP_RATE);

// A sender doesn't wait for a capture, so this is how far the reader may fall behind.
constexpr int kCaptureBufferBytes = 128 << 20;

Request request_for(uint8_t command, const Address& address) {
  Request request(command);
  request.put<uint64_t>(SOFTIB_NL_A_NODE_GUID, address.node);
  if (address.port) {
    request.put<uint8_t>(SOFTIB_NL_A_PORT_NUM, static_cast<uint8_t>(*address.port));
  }
  return request;
}

Request ping_request(uint8_t command, const Ping& ping) {
  Request request = request_for(command, ping.from);
  request.put_nest(SOFTIB_NL_A_PING, [&] {
    request.put<uint64_t>(SOFTIB_NL_PING_TO_GUID, ping.to.node)
        .put<uint8_t>(SOFTIB_NL_PING_TO_PORT_NUM, static_cast<uint8_t>(ping.to.port.value_or(0)))
        .put<uint32_t>(SOFTIB_NL_PING_TIMEOUT_MS, ping.timeout_ms)
        .put<uint32_t>(SOFTIB_NL_PING_ATTEMPTS, ping.attempts)
        .put<uint16_t>(SOFTIB_NL_PING_PKEY, ping.p_key);
    if (ping.sl) {
      request.put<uint8_t>(SOFTIB_NL_PING_SL, *ping.sl);
    }
  });
  return request;
}

PingReply read_ping_reply(const Attributes& result) {
  return {.error = printable(result.text(SOFTIB_NL_PING_ERROR_TEXT)),
          .no_path = result.get<uint32_t>(SOFTIB_NL_PING_ERRNO) == EHOSTUNREACH,
          .round_trip_ns = result.get<uint64_t>(SOFTIB_NL_PING_ROUND_TRIP_NS),
          .attempts = result.get<uint32_t>(SOFTIB_NL_PING_ATTEMPTS),
          .slid = result.get<uint16_t>(SOFTIB_NL_PING_SLID),
          .dlid = result.get<uint16_t>(SOFTIB_NL_PING_DLID),
          .sl = result.get<uint8_t>(SOFTIB_NL_PING_SL),
          .p_key = result.get<uint16_t>(SOFTIB_NL_PING_PKEY),
          .mtu_bytes = result.get<uint16_t>(SOFTIB_NL_PING_MTU)};
}

std::optional<RouteFault> read_route_fault(const Attributes& routes) {
  if (!routes.has(SOFTIB_NL_ROUTES_FAULT)) {
    return std::nullopt;
  }
  return RouteFault{printable(routes.text(SOFTIB_NL_ROUTES_FAULT)),
                    routes.has(SOFTIB_NL_ROUTES_ABSENT), routes.has(SOFTIB_NL_ROUTES_NO_CABLE)};
}

Socket::Handler incident_reader(std::vector<Incident>& all) {
  return [&all](uint8_t, const Attributes& reply) {
    const Attributes record = reply.nest(SOFTIB_NL_A_INCIDENT);
    all.push_back({record.get<uint64_t>(SOFTIB_NL_INCIDENT_NODE_GUID),
                   record.get<uint8_t>(SOFTIB_NL_INCIDENT_PORT_NUM),
                   record.text(SOFTIB_NL_INCIDENT_REASON),
                   record.get<uint64_t>(SOFTIB_NL_INCIDENT_COUNT),
                   printable(record.text(SOFTIB_NL_INCIDENT_TEXT)),
                   record.get<uint64_t>(SOFTIB_NL_INCIDENT_AGE_NS), std::nullopt});
    if (record.has(SOFTIB_NL_INCIDENT_FAILED_QPN)) {
      all.back().failed_qpn = record.get<uint32_t>(SOFTIB_NL_INCIDENT_FAILED_QPN);
    }
    if (record.has(SOFTIB_NL_INCIDENT_NEXT_GUID)) {
      all.back().waits_for = {record.get<uint64_t>(SOFTIB_NL_INCIDENT_NEXT_GUID),
                              record.get<uint8_t>(SOFTIB_NL_INCIDENT_NEXT_PORT_NUM)};
    }
    if (record.has(SOFTIB_NL_INCIDENT_MISTAKEN_QPN)) {
      all.back().mistake = {record.get<uint32_t>(SOFTIB_NL_INCIDENT_MISTAKEN_QPN),
                            record.get<uint32_t>(SOFTIB_NL_INCIDENT_PID),
                            printable(record.text(SOFTIB_NL_INCIDENT_PROCESS)),
                            record.get<uint64_t>(SOFTIB_NL_INCIDENT_WR_ID)};
    }
  };
}

}  // namespace

void Fabric::stage(const Topology& topology, const HardwareDefaults& defaults, Rate default_rate,
                   const ProgressReport& report) {
  Request begin(SOFTIB_NL_CMD_LOAD_BEGIN);
  put_defaults(begin, defaults, default_rate);
  socket_.call(begin);

  Request batch(SOFTIB_NL_CMD_LOAD_ADD);
  std::size_t done = 0;
  const auto batch_with_room = [&]() -> Request& {
    if (batch.nearly_full()) {
      socket_.call(std::exchange(batch, Request(SOFTIB_NL_CMD_LOAD_ADD)));
      report(done, topology.nodes.size() + topology.cables.size());
    }
    return batch;
  };
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index, ++done) {
    const Node& node = topology.nodes[index];
    put_node(batch_with_room(), node);
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      if (node.ports[number].guid != 0) {
        put_port(batch_with_room(), {index, number}, node.ports[number]);
      }
    }
  }
  for (const Cable& cable : topology.cables) {
    put_cable(batch_with_room(), cable);
    ++done;
  }
  socket_.call(batch);
}

void Fabric::commit(std::span<const Attachment> attached) {
  Request request(SOFTIB_NL_CMD_LOAD_COMMIT);
  for (const Attachment& each : attached) {
    request.put<uint32_t>(SOFTIB_NL_A_ATTACH, each.node);
    if (!each.device.empty()) {
      request.put_string(SOFTIB_NL_A_DEVICE, each.device);
    }
  }
  socket_.call(request);
}

void Fabric::update(std::span<const Edit> edits, std::optional<uint32_t> generation, bool dry_run) {
  Request batch(SOFTIB_NL_CMD_UPDATE);
  for (const Edit& edit : edits) {
    if (batch.nearly_full()) {
      socket_.call(std::exchange(batch, Request(SOFTIB_NL_CMD_UPDATE)).put_flag(SOFTIB_NL_A_MORE));
    }
    put_edit(batch, edit);
  }
  if (generation) {
    batch.put<uint32_t>(SOFTIB_NL_A_GENERATION, *generation);
  }
  socket_.call(batch.put_flag(SOFTIB_NL_A_DRY_RUN, dry_run));
}

std::string Fabric::attach(Guid node, const std::string& name) {
  Request request = request_for(SOFTIB_NL_CMD_ATTACH, {node, {}});
  if (!name.empty()) {
    request.put_string(SOFTIB_NL_A_DEVICE, name);
  }
  std::string device;
  socket_.call(request,
               [&](uint8_t, const Attributes& reply) { device = reply.text(SOFTIB_NL_A_DEVICE); });
  return device;
}

void Fabric::detach(Guid node) { socket_.call(request_for(SOFTIB_NL_CMD_DETACH, {node, {}})); }

void Fabric::add_remote(const Address& port, const Endpoint& listen, const Endpoint& peer) {
  Request request = request_for(SOFTIB_NL_CMD_REMOTE_SET, port);
  socket_.call(request.put_nest(SOFTIB_NL_A_REMOTE, [&] {
    request.put_bytes(SOFTIB_NL_REMOTE_LISTEN_ADDRESS, listen.address.data(), listen.address.size())
        .put<uint16_t>(SOFTIB_NL_REMOTE_LISTEN_PORT, listen.port)
        .put_bytes(SOFTIB_NL_REMOTE_PEER_ADDRESS, peer.address.data(), peer.address.size())
        .put<uint16_t>(SOFTIB_NL_REMOTE_PEER_PORT, peer.port)
        .put<uint32_t>(SOFTIB_NL_REMOTE_IFINDEX, std::max(listen.interface, peer.interface));
  }));
}

void Fabric::remove_remote(const Address& port) {
  socket_.call(request_for(SOFTIB_NL_CMD_REMOTE_SET, port));
}

std::vector<Incident> Fabric::recent_incidents() {
  std::vector<Incident> all;
  socket_.call(Request(SOFTIB_NL_CMD_INCIDENT_LIST, Request::Kind::kDump), incident_reader(all));
  std::ranges::stable_sort(all, std::greater(), &Incident::age_ns);
  return all;
}

std::vector<Incident> Fabric::incident_totals(const std::set<Guid>& nodes) {
  std::vector<Incident> all;
  if (nodes.empty()) {
    socket_.call(Request(SOFTIB_NL_CMD_INCIDENT_TOTALS, Request::Kind::kDump),
                 incident_reader(all));
  }
  socket_.dump_nodes(SOFTIB_NL_CMD_INCIDENT_TOTALS, nodes, incident_reader(all));
  return all;
}

void Fabric::set_plugged(const Address& port, bool plugged) {
  socket_.call(
      request_for(SOFTIB_NL_CMD_LINK_SET, port).put<uint8_t>(SOFTIB_NL_A_PLUGGED, plugged ? 1 : 0));
}

void Fabric::set_drained(const Address& address, bool drained) {
  socket_.call(request_for(SOFTIB_NL_CMD_LINK_SET, address)
                   .put<uint8_t>(SOFTIB_NL_A_PLUGGED, drained ? 0 : 1)
                   .put_flag(SOFTIB_NL_A_DRAIN));
}

void Fabric::set(const Topology& topology, const Setting& setting) {
  const Address address{topology.nodes[setting.target.node].guid, setting.target.port};
  switch (setting.kind) {
    case Setting::Kind::kPull:
    case Setting::Kind::kPlug:
      return set_plugged(address, setting.kind == Setting::Kind::kPlug);
    case Setting::Kind::kDrain:
    case Setting::Kind::kUndrain:
      return set_drained(address, setting.kind == Setting::Kind::kDrain);
    case Setting::Kind::kFault:
      return set_fault(address, setting.fault);
    case Setting::Kind::kPci:
      return set_pci_fault(address.node, setting.pci_fault);
    case Setting::Kind::kGrowth:
      return change_counters(address, std::array{Counter{setting.counter, setting.per_second,
                                                         Counter::Op::kAddEachSecond}});
  }
}

void Fabric::set_fault(const Address& port, const Fault& fault) {
  Request request = request_for(SOFTIB_NL_CMD_FAULT_SET, port);
  if (fault.any()) {
    put_fault(request, fault);
  }
  socket_.call(request);
}

void Fabric::set_pci_fault(Guid node, const PciFault& fault) {
  Request request = request_for(SOFTIB_NL_CMD_FUNCTION_SET, {node, {}});
  socket_.call(request.put_nest(SOFTIB_NL_A_FUNCTION, [&] {
    request
        .put<uint8_t>(SOFTIB_NL_FUNCTION_MOST_GENERATION,
                      static_cast<uint8_t>(fault.limit.generation))
        .put<uint8_t>(SOFTIB_NL_FUNCTION_MOST_WIDTH, static_cast<uint8_t>(fault.limit.width))
        .put_flag(SOFTIB_NL_FUNCTION_FALLEN, fault.fallen);
  }));
}

void Fabric::set_host_faults(Guid node, const HostFaults& faults, std::optional<uint32_t> qpn) {
  Request request = request_for(SOFTIB_NL_CMD_HOST_FAULT_SET, {node, {}});
  const auto put = [&](uint16_t type, std::optional<uint32_t> value) {
    if (value) {
      request.put<uint32_t>(type, *value);
    }
  };
  socket_.call(request.put_nest(SOFTIB_NL_A_HOST_FAULT, [&] {
    put(SOFTIB_NL_HOST_FAULT_REGISTRATION, faults.registration);
    put(SOFTIB_NL_HOST_FAULT_QP_CREATION, faults.qp_creation);
    put(SOFTIB_NL_HOST_FAULT_QPN, qpn);
  }));
}

HostFaults Fabric::host_faults(Guid node) {
  HostFaults faults;
  socket_.call(request_for(SOFTIB_NL_CMD_HOST_FAULT_GET, {node, {}}),
               [&](uint8_t, const Attributes& reply) {
                 const Attributes counts = reply.nest(SOFTIB_NL_A_HOST_FAULT);
                 faults = {counts.get<uint32_t>(SOFTIB_NL_HOST_FAULT_REGISTRATION),
                           counts.get<uint32_t>(SOFTIB_NL_HOST_FAULT_QP_CREATION)};
               });
  return faults;
}

std::vector<Counter> Fabric::counters(const Address& port) {
  std::vector<Counter> all;
  socket_.call(request_for(SOFTIB_NL_CMD_COUNTER_GET, port), [&](uint8_t, const Attributes& reply) {
    for (const Attributes& counter : reply.all_nests(SOFTIB_NL_A_COUNTER)) {
      all.push_back({counter.text(SOFTIB_NL_COUNTER_NAME),
                     counter.get<uint64_t>(SOFTIB_NL_COUNTER_VALUE), Counter::Op::kSet,
                     counter.get<uint64_t>(SOFTIB_NL_COUNTER_RATE)});
    }
  });
  return all;
}

void Fabric::change_counters(const Address& port, std::span<const Counter> changes) {
  Request request = request_for(SOFTIB_NL_CMD_COUNTER_SET, port);
  for (const Counter& change : changes) {
    request.put_nest(SOFTIB_NL_A_COUNTER, [&] {
      request.put_string(SOFTIB_NL_COUNTER_NAME, change.name)
          .put<uint64_t>(SOFTIB_NL_COUNTER_VALUE, change.value)
          .put<Counter::Op>(SOFTIB_NL_COUNTER_OP, change.op);
    });
  }
  socket_.call(request);
}

std::optional<RouteFault> Fabric::route_fault(const Address& port) {
  std::optional<RouteFault> fault;
  uint32_t next = 0;
  do {
    Request request = request_for(SOFTIB_NL_CMD_ROUTES_GET, port);
    request.put_nest(SOFTIB_NL_A_ROUTES,
                     [&] { request.put<uint32_t>(SOFTIB_NL_ROUTES_NEXT, next); });
    socket_.call(request, [&](uint8_t, const Attributes& reply) {
      const Attributes routes = reply.nest(SOFTIB_NL_A_ROUTES);
      next = routes.get<uint32_t>(SOFTIB_NL_ROUTES_NEXT);
      fault = read_route_fault(routes);
    });
  } while (next != 0);
  return fault;
}

std::optional<RouteFault> Fabric::isolation(const Address& port) {
  std::optional<RouteFault> fault;
  Request request = request_for(SOFTIB_NL_CMD_ROUTES_GET, port);
  request.put_nest(SOFTIB_NL_A_ROUTES, [&] { request.put_flag(SOFTIB_NL_ROUTES_ALONE); });
  socket_.call(request, [&](uint8_t, const Attributes& reply) {
    fault = read_route_fault(reply.nest(SOFTIB_NL_A_ROUTES));
  });
  return fault;
}

std::optional<uint8_t> Fabric::service_level(const Address& from, uint16_t dlid) {
  // OpenSM answers nothing during parts of a sweep.
  constexpr uint32_t kSaTimeoutMs = 3000;
  Request request = request_for(SOFTIB_NL_CMD_PING, from);
  const PingReply reply = await_ping(request.put_nest(SOFTIB_NL_A_PING, [&] {
    request.put<uint16_t>(SOFTIB_NL_PING_DLID, dlid)
        .put<uint32_t>(SOFTIB_NL_PING_TIMEOUT_MS, kSaTimeoutMs);
  }));
  if (!reply.error.empty() && !reply.no_path) {
    throw Error("{}", reply.error);
  }
  return reply.no_path ? std::nullopt : std::optional(static_cast<uint8_t>(reply.sl));
}

std::string Fabric::explain(const Ping& ping) {
  std::string cause;
  socket_.call(ping_request(SOFTIB_NL_CMD_PING_EXPLAIN, ping),
               [&](uint8_t, const Attributes& reply) {
                 cause = read_ping_reply(reply.nest(SOFTIB_NL_A_PING)).error;
               });
  return cause;
}

PingReply Fabric::ping(const Ping& ping) {
  return await_ping(ping_request(SOFTIB_NL_CMD_PING, ping));
}

PingReply Fabric::await_ping(const Request& request) {
  std::optional<PingReply> reply;
  const Socket::Handler handler = [&](uint8_t, const Attributes& message) {
    reply = read_ping_reply(message.nest(SOFTIB_NL_A_PING));
  };
  socket_.call(request, handler);
  while (!reply) {
    socket_.receive(handler);
  }
  return *reply;
}

Fabric::CaptureEnd Fabric::capture(const Address& port, int stop_fd,
                                   const std::function<void()>& started, const PacketSink& sink,
                                   const std::function<void()>& idle) {
  CaptureEnd end;
  bool begun = false;
  bool wanted = true;
  bool ended = false;
  // Packets can overtake the ACK.
  const auto begin = [&] {
    if (!std::exchange(begun, true)) {
      started();
    }
  };
  const Socket::Handler handler = [&](uint8_t command, const Attributes& message) {
    const Attributes record = message.nest(SOFTIB_NL_A_CAPTURE);
    ended = ended || command == SOFTIB_NL_CMD_CAPTURE_END;
    end.lost = wanted ? record.get<uint64_t>(SOFTIB_NL_CAPTURE_LOST) : end.lost;
    if (wanted && command == SOFTIB_NL_CMD_CAPTURE_PACKET) {
      begin();
      wanted = sink({record.bytes(SOFTIB_NL_CAPTURE_BYTES),
                     record.get<uint64_t>(SOFTIB_NL_CAPTURE_TIME_NS), end.lost,
                     record.has(SOFTIB_NL_CAPTURE_OUTBOUND)});
    }
  };
  socket_.transport().grow_receive_buffer(kCaptureBufferBytes);
  socket_.call(request_for(SOFTIB_NL_CMD_CAPTURE_START, port), handler);
  begin();

  std::array<pollfd, 2> fds{{{socket_.transport().fd(), POLLIN, 0}, {stop_fd, POLLIN, 0}}};
  while (wanted && !ended) {
    int ready = poll(fds.data(), fds.size(), 0);
    if (ready == 0) {
      idle();
      ready = poll(fds.data(), fds.size(), -1);
    }
    if (ready < 0 && errno != EINTR) {
      throw Error("poll: {}", errno_text(errno));
    }
    if (fds[1].revents != 0) {
      // The packets that are still queued come before the ACK.
      socket_.call(Request(SOFTIB_NL_CMD_CAPTURE_STOP), handler);
      return end;
    }
    if (ready > 0) {
      socket_.receive(handler);
    }
  }
  end.fabric_gone = ended;
  return end;
}

}  // namespace softib::cli
