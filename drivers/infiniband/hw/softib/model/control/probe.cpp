// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Captures and pings, whose messages reach a client after its request.
#include "control/server.hpp"

namespace softib::control {
namespace {

bool get_ping(Call& call, softib_ping& ping) {
  const Attributes in = call.in.nest(SOFTIB_NL_A_PING);
  ping.from.port = call.in.number(SOFTIB_NL_A_PORT_NUM);
  ping.to.port = in.number(SOFTIB_NL_PING_TO_PORT_NUM);
  ping.timeout_ms = in.number(SOFTIB_NL_PING_TIMEOUT_MS);
  ping.attempts = in.number(SOFTIB_NL_PING_ATTEMPTS);
  ping.pkey = in.number(SOFTIB_NL_PING_PKEY);
  ping.sl = in.number(SOFTIB_NL_PING_SL);
  ping.has_sl = in.has(SOFTIB_NL_PING_SL);
  ping.dlid = in.number(SOFTIB_NL_PING_DLID);
  return call.find_node(ping.from.node) &&
         (ping.dlid != 0 || call.find_node(in[SOFTIB_NL_PING_TO_GUID], ping.to.node));
}

void put_result(Writer& out, const softib_ping_result& result) {
  out.open(SOFTIB_NL_A_PING).put(SOFTIB_NL_PING_ATTEMPTS, result.attempts);
  if (result.status != 0) {
    out.put(SOFTIB_NL_PING_ERRNO, -result.status)
        .text(SOFTIB_NL_PING_ERROR_TEXT, result.error.text);
    return;
  }
  out.put(SOFTIB_NL_PING_ROUND_TRIP_NS, result.round_trip_ns)
      .put(SOFTIB_NL_PING_SLID, result.slid)
      .put(SOFTIB_NL_PING_DLID, result.dlid)
      .put(SOFTIB_NL_PING_PKEY, result.pkey)
      .put(SOFTIB_NL_PING_SL, result.sl)
      .put(SOFTIB_NL_PING_MTU, result.mtu)
      .put(SOFTIB_NL_PING_RATE, result.rate);
}

// With no result for a ping that never started.
void end_ping(void* context, const softib_ping_result* result) {
  const Box<Ping> ping(static_cast<Ping*>(context));
  const Guard guard(ping->server->pings_lock);
  ping->unlink();
  if (result != nullptr && ping->client != nullptr) {
    std::array<std::uint8_t, kSmallAttributesBytes + sizeof(softib_error)> buffer;
    Writer out(buffer);
    put_result(out, *result);
    const softib_message message = out.finish(SOFTIB_NL_CMD_PING_RESULT, ping->seq);
    ping->server->host.ops.send(ping->client, &message);
  }
}

}  // namespace

bool serve_capture_start(Call& call) {
  softib_session* session = call.session();
  if (session == nullptr) {
    return false;
  }
  if (session->capture && !session->capture->ended()) {
    return call.refuse(kBusy, "this socket has a capture already");
  }
  session->capture.reset();

  softib_port_id id{};
  if (!call.find_port(id)) {
    return false;
  }
  Box<Capture> capture = make_box<Capture>(Alloc::kCommand, call.server.host, call.request.client,
                                           call.request.message.seq);
  if (!(capture ? call.check(capture->start(call.fabric(), id, call.error)) : call.no_memory())) {
    return false;
  }
  session->capture = std::move(capture);
  return true;
}

bool serve_capture_stop(Call& call) {
  if (softib_session* session = call.request.client->session) {
    session->capture.reset();
  }
  return true;
}

// A client needs a session for its closing to reach its pings.
bool serve_ping(Call& call) {
  softib_ping request{};
  if (!get_ping(call, request) || call.session() == nullptr) {
    return false;
  }
  Ping* ping = give_away(make_box<Ping>(Alloc::kCommand));
  if (ping == nullptr) {
    return call.no_memory();
  }
  ping->server = &call.server;
  ping->client = call.request.client;
  ping->seq = call.request.message.seq;
  {
    const Guard guard(call.server.pings_lock);
    call.server.pings.push_back(*ping);
  }
  request.done = end_ping;
  request.context = ping;
  if (!call.check(softib_fabric_ping(call.fabric(), &request, call.error))) {
    end_ping(ping, nullptr);
    return false;
  }
  return true;
}

bool serve_ping_explain(Call& call) {
  softib_ping ping{};
  softib_error cause;
  if (!get_ping(call, ping) ||
      !call.check(softib_fabric_explain_path(call.fabric(), &ping, &cause, call.error))) {
    return false;
  }
  call.out.open(SOFTIB_NL_A_PING);
  if (cause.text[0] != '\0') {
    call.out.text(SOFTIB_NL_PING_ERROR_TEXT, cause.text);
  }
  return call.send();
}

}  // namespace softib::control
