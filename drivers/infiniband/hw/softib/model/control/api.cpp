// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The entry points of control.h.
#include <softib/control.h>

#include <algorithm>

#include "control/server.hpp"

namespace softib::control {
namespace {

// These values pass between the protocol and the model unchanged.
static_assert(+SOFTIB_NL_SPEED_SDR == +SOFTIB_SPEED_SDR);
static_assert(+SOFTIB_NL_SPEED_NDR == +SOFTIB_SPEED_NDR);
static_assert(+SOFTIB_NL_COUNTER_OP_ADD == +SOFTIB_COUNTER_ADD);
static_assert(+SOFTIB_NL_COUNTER_OP_RATE == +SOFTIB_COUNTER_RATE);
static_assert(+SOFTIB_NL_PULL_CABLE == +SOFTIB_PULL_CABLE);
static_assert(+SOFTIB_NL_PULL_NODE == +SOFTIB_PULL_NODE);
static_assert(+SOFTIB_NL_PULL_PEER == +SOFTIB_PULL_PEER);
static_assert(+SOFTIB_NL_EDIT_OP_ADD_NODE == +SOFTIB_EDIT_ADD_NODE);
static_assert(+SOFTIB_NL_EDIT_OP_CHANGE_NODE == +SOFTIB_EDIT_CHANGE_NODE);
static_assert(+SOFTIB_NL_EDIT_OP_REMOVE_NODE == +SOFTIB_EDIT_REMOVE_NODE);
static_assert(+SOFTIB_NL_EDIT_OP_ADDRESS_PORT == +SOFTIB_EDIT_ADDRESS_PORT);
static_assert(+SOFTIB_NL_EDIT_OP_CONNECT == +SOFTIB_EDIT_CONNECT);
static_assert(+SOFTIB_NL_EDIT_OP_DISCONNECT == +SOFTIB_EDIT_DISCONNECT);
static_assert(SOFTIB_NL_PROBABILITY_ONE == SOFTIB_PROBABILITY_ONE);

template <typename Action>
int take_turn(softib_control* server, softib_error* error, Action action) {
  const Guard guard(server->mutex);
  server->subnet.refresh();
  Outcome outcome{error};
  action(server->subnet, outcome);
  return outcome.status;
}

bool dispatch(Call& call) {
  const softib_request& request = call.request;
  const Command* command = std::ranges::find(kCommands, request.message.cmd, &Command::number);
  if (command == std::end(kCommands) || command->is_dump != (request.cursor != nullptr)) {
    return call.check(kUnsupported);
  }
  if (command->needs_privilege && !request.privileged) {
    return call.check(kNotPermitted);
  }
  return call.in.check(command->rules, call) && command->serve(call);
}

}  // namespace
}  // namespace softib::control

namespace control = softib::control;

int softib_control_create(const softib_control_ops* ops, void* host, softib_control** control) {
  softib_builder* builder = nullptr;
  softib_fabric* fabric = nullptr;
  control::Outcome outcome;
  if (!outcome.check(softib_builder_create(nullptr, &builder, nullptr)) ||
      !outcome.check(softib_builder_finish(builder, &fabric, nullptr))) {
    return outcome.status;
  }
  *control = give_away(softib::make_box<softib_control>(
      softib::Alloc::kCommand, control::Host{*ops, host}, control::OwnedFabric(fabric)));
  return *control != nullptr ? 0 : control::kNoMemory;
}

void softib_control_destroy(softib_control* control) { softib::Destroy()(control); }

int softib_control_serve(softib_control* control, softib_request* request) {
  request->error.text[0] = '\0';
  return control::take_turn(control, nullptr, [&](auto& /*subnet*/, control::Outcome& outcome) {
    control::Call call(*control, *request);
    outcome.check(control::dispatch(call) ? 0 : call.status);
  });
}

void softib_control_close(softib_control* control, softib_client* client) {
  if (client->session == nullptr) {
    return;
  }
  const softib::Guard guard(control->mutex);
  softib::Destroy()(std::exchange(client->session, nullptr));

  const softib::Guard pings_guard(control->pings_lock);
  for (auto* ping = control->pings.front(); ping != nullptr; ping = control->pings.next(*ping)) {
    ping->client = ping->client == client ? nullptr : ping->client;
  }
}

void softib_control_reap(softib_control* control) {
  const softib::Guard guard(control->mutex);
  control->subnet.refresh();
}

int softib_control_replace(softib_control* control, softib_fabric* fabric,
                           const softib_attach_request* requests, std::uint32_t count,
                           softib_error* error) {
  return control::take_turn(control, error, [&](auto& subnet, auto& outcome) {
    subnet.replace(control::OwnedFabric(fabric), {requests, count}, {}, outcome);
  });
}

int softib_control_attach(softib_control* control, const softib_attach_request* request,
                          softib_error* error) {
  return control::take_turn(control, error,
                            [&](auto& subnet, auto& outcome) { subnet.attach(*request, outcome); });
}

int softib_control_detach(softib_control* control, std::uint64_t guid, softib_error* error) {
  return control::take_turn(control, error,
                            [&](auto& subnet, auto& outcome) { subnet.detach(guid, outcome); });
}

void* softib_control_device(softib_control* control, std::uint64_t guid) {
  const softib::Guard guard(control->mutex);
  control->subnet.refresh();
  const control::Device* device = control->subnet.device(guid);
  return device != nullptr ? device->handle.get() : nullptr;
}

int softib_control_bind(softib_control* control, void* adapter, std::uint32_t function,
                        void* parent, softib_error* error) {
  return control::take_turn(control, error, [&](auto& subnet, auto& outcome) {
    subnet.bind(adapter, function, parent, outcome);
  });
}

void softib_control_unbind(softib_control* control, void* adapter, std::uint32_t function) {
  control::take_turn(control, nullptr,
                     [&](auto& subnet, auto& /*outcome*/) { subnet.unbind(adapter, function); });
}

int softib_control_set_vfs(softib_control* control, void* adapter, std::uint32_t count,
                           softib_error* error) {
  return control::take_turn(control, error, [&](auto& subnet, auto& outcome) {
    subnet.set_vfs(adapter, count, outcome);
  });
}

void softib_control_sync_vf_links(softib_control* control, void* adapter) {
  control::take_turn(control, nullptr,
                     [&](auto& subnet, auto& /*outcome*/) { subnet.sync_vf_links(adapter); });
}

softib_fabric* softib_control_fabric(softib_control* control) { return control->subnet.fabric(); }
