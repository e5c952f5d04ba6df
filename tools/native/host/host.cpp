// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/host.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "host/control_client.hpp"
#include "host/refusal.hpp"
#include "host/udp_cable.hpp"
#include "host/umad_client.hpp"
#include "protocol.hpp"

namespace softib::native {
namespace {

bool is_own_user(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

Fd any_descriptor() { return Fd(eventfd(0, EFD_CLOEXEC)); }

}  // namespace

const softib_control_ops Host::kOps{
    .create_device =
        [](void* host, softib_fabric* fabric, std::uint32_t node, void** device,
           softib_error* error) {
          return attempt(error,
                         [&] { *device = static_cast<Host*>(host)->create_device(fabric, node); });
        },
    .publish_device =
        [](void* device, const char* name, softib_error* error) {
          auto& own = *static_cast<OwnDevice*>(device);
          return attempt(error, [&] { own.host.devices_.publish(own, name); });
        },
    .destroy_device =
        [](void* device) {
          auto* own = static_cast<OwnDevice*>(device);
          own->host.destroy_device(own);
        },
    .device_name =
        [](void* device, char* name) {
          std::snprintf(name, SOFTIB_DEVICE_NAME_SIZE, "%s",
                        static_cast<OwnDevice*>(device)->name.c_str());
          return true;
        },
    // Nothing of a node is kept outside the model.
    .device_changed = [](void* /*device*/, const softib_node_record* /*node*/) {},
    .name_is_foreign = [](void* /*host*/, const char* /*name*/) { return false; },
    .add_remote =
        [](softib_client* client, softib_fabric* fabric, softib_port_id id,
           const softib_remote_ends* ends, void** cable, softib_error* error) {
          Loop& loop = static_cast<ControlClient*>(client)->host().loop();
          return attempt(error, [&] { *cable = new UdpCable(loop, fabric, id, *ends); });
        },
    .remove_remote = [](void* cable) { delete static_cast<UdpCable*>(cable); },
    .send =
        [](softib_client* client, const softib_message* message) {
          return static_cast<ControlClient*>(client)->announce(*message);
        },
    .congested =
        [](softib_client* client) { return static_cast<ControlClient*>(client)->congested(); },
    .listening =
        [](void* host, softib_group group) {
          return !static_cast<Host*>(host)->members(group).empty();
        },
    .multicast =
        [](void* host, softib_group group, const softib_message* message) {
          for (ControlClient* member : static_cast<Host*>(host)->members(group)) {
            member->announce(*message);
          }
        },
    .wall_clock_ns = []() -> std::uint64_t {
      return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    },
    .functions = nullptr,
};

Host::Host(Loop& loop, const Directory& directory)
    : loop_(loop),
      issm_files_(loop, directory.path()),
      spare_(any_descriptor()),
      control_listener_(
          loop, directory.listen(kControlSocket), EPOLLIN,
          [this](std::uint32_t) { accept_from(control_listener_, control_clients_); }),
      umad_listener_(loop, directory.listen(kUmadSocket), EPOLLIN,
                     [this](std::uint32_t) { accept_from(umad_listener_, umad_clients_); }) {
  mad::must(softib_control_create(&kOps, this, &control_));
}

Host::~Host() {
  umad_clients_.clear();
  control_clients_.clear();
  softib_control_destroy(control_);
}

template <typename Client>
void Host::accept_from(const Watch& listener, std::list<Client>& clients) {
  Fd connection(accept4(listener.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (connection.get() < 0 && (errno == EMFILE || errno == ENFILE)) {
    // Unless it is turned away, the client hangs and the loop spins.
    spare_ = Fd();
    close(accept(listener.fd(), nullptr, nullptr));
    spare_ = any_descriptor();
  }
  const Greeting greeting;
  if (is_own_user(connection) &&
      send(connection.get(), &greeting, sizeof(greeting), MSG_NOSIGNAL) > 0) {
    attempt(nullptr, [&] { clients.emplace_back(*this, std::move(connection)); });
  }
}

void Host::reap() {
  const auto has_ended = [](const auto& client) { return client.ended(); };
  control_clients_.remove_if(has_ended);
  umad_clients_.remove_if(has_ended);
}

Host::OwnDevice* Host::create_device(softib_fabric* fabric, std::uint32_t node) {
  softib_ca* ca = nullptr;
  demand([&](auto error) { return softib_fabric_attach(fabric, node, &ca, error); });
  if (attaching_on_demand_) {
    softib_fabric_keep_links(ca);
  }
  return new OwnDevice(*this, ca);
}

void Host::destroy_device(OwnDevice* device) {
  for (UmadClient& client : umad_clients_) {
    client.leave(*device);
  }
  for (unsigned number = 1; number <= device->port_count(); ++number) {
    issm_files_.forget(device->port(number));
  }
  devices_.withdraw(*device);
  delete device;
}

NamedDevice& Host::device_for(std::string_view name) {
  if (NamedDevice* device = devices_.named(name)) {
    return *device;
  }
  softib_fabric* fabric = softib_control_fabric(control_);
  const softib_attach_request request{find_node(fabric, name), nullptr};
  softib_node_state state{};
  softib_fabric_query_node(fabric, request.node, &state);
  if (!state.attached) {
    demand([&](auto error) {
      attaching_on_demand_ = true;
      const int status = softib_control_attach(control_, &request, error);
      attaching_on_demand_ = false;
      return status;
    });
  }
  return *static_cast<OwnDevice*>(softib_control_device(control_, state.record.guid));
}

}  // namespace softib::native
