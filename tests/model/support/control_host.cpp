// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/control_host.hpp"

#include <softib/os.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "support/host.hpp"

namespace softib::driver {
namespace {

using HostedDevice = ControlHost::Device;

struct HostedCable {
  ControlHost& host;
  softib_remote* remote = nullptr;
};

struct Exchange : softib_request {
  ControlAnswer answer;
  bool full = false;
};

ControlHost& host_of(void* host) { return *static_cast<ControlHost*>(host); }
HostedDevice& device_of(void* device) { return *static_cast<HostedDevice*>(device); }

ControlMessage copy_of(const softib_message* message) {
  return {message->cmd, {static_cast<const char*>(message->attrs), message->length}, message->seq};
}

int create_device(void* host, softib_fabric* fabric, std::uint32_t node, void** device,
                  softib_error* error) {
  softib_ca* ca = nullptr;
  const int result = softib_fabric_attach(fabric, node, &ca, error);
  if (result == 0) {
    *device = &host_of(host).devices.emplace_back(HostedDevice{&host_of(host), ca, "", ""});
  }
  return result;
}

int publish_device(void* device, const char* name, softib_error* error) {
  ControlHost& host = *device_of(device).host;
  std::string chosen = name != nullptr ? name : "softib0";
  for (int i = 1; name == nullptr && host.device(chosen) != nullptr; ++i) {
    chosen = "softib" + std::to_string(i);
  }
  if (chosen == host.unpublishable_name) {
    if (error != nullptr) {
      *error = {"can't publish"};
    }
    return -EIO;
  }
  device_of(device).name = chosen;
  return 0;
}

void destroy_device(void* device) {
  softib_fabric_detach(device_of(device).ca);
  device_of(device).host->devices.remove_if([&](HostedDevice& each) { return &each == device; });
}

bool device_name(void* device, char* name) {
  name[device_of(device).name.copy(name, SOFTIB_DEVICE_NAME_SIZE - 1)] = '\0';
  return !device_of(device).gone;
}

void device_changed(void* device, const softib_node_record* node) {
  device_of(device).description.assign(node->description,
                                       strnlen(node->description, sizeof(node->description)));
}

int add_remote(softib_client* client, softib_fabric* fabric, softib_port_id id,
               const softib_remote_ends* /*ends*/, void** cable, softib_error* error) {
  auto made = std::make_unique<HostedCable>(HostedCable{ControlClient::of(client).host});
  const softib_remote_params params{[](void*, const void*, std::uint32_t) {}, made.get(),
                                    SOFTIB_MIN_DATAGRAM_BYTES, 1};
  const int result = softib_fabric_add_remote(fabric, id, &params, &made->remote, error);
  if (result == 0) {
    ++made->host.remote_cables;
    *cable = made.release();
  }
  return result;
}

void remove_remote(void* cable) {
  const std::unique_ptr<HostedCable> owned(static_cast<HostedCable*>(cable));
  softib_remote_remove(owned->remote);
  --owned->host.remote_cables;
}

ControlHost::Adapter& adapter_of(void* adapter) {
  return *static_cast<ControlHost::Adapter*>(adapter);
}

int create_adapter(void* host, const softib_function* function, void** adapter,
                   softib_error* /*error*/) {
  ControlHost::Adapter& made = host_of(host).adapters.emplace_back();
  made.description = *function;
  made.link = function->link;
  for (std::size_t i = 0; i < made.vfs.size(); ++i) {
    made.vfs.at(i) = {function->first_vf_guid + i, function->first_vf_guid + i, false};
  }
  *adapter = &made;
  return 0;
}

constexpr softib_function_ops kFunctionOps{
    create_adapter,
    [](void* adapter) { adapter_of(adapter).forgotten = true; },
    [](void* /*adapter*/, std::uint32_t function, char* address) {
      ("0100:01:00." + std::to_string(function)).copy(address, SOFTIB_PCI_ADDRESS_SIZE - 1);
    },
    [](void* adapter, softib_pci_link link) { adapter_of(adapter).link = link; },
    [](void* adapter, std::uint32_t function, softib_vf* vf) {
      *vf = adapter_of(adapter).vfs.at(function - 1);
    },
    create_device,
    [](void* /*device*/, void* /*parent*/) {},
    [](void* device) { device_of(device).failed = true; },
};

constexpr softib_control_ops kControlOps{
    create_device,
    publish_device,
    destroy_device,
    device_name,
    device_changed,
    [](void* host, const char* name) { return host_of(host).foreign_names.contains(name); },
    add_remote,
    remove_remote,
    [](softib_client* client, const softib_message* message) {
      ControlClient::of(client).inbox.push_back(copy_of(message));
      return 0;
    },
    [](softib_client* /*client*/) { return false; },
    [](void* host, softib_group group) { return host_of(host).listening.at(group); },
    [](void* host, softib_group group, const softib_message* message) {
      host_of(host).events.at(group).push_back(copy_of(message));
    },
    softib_os_now_ns,
    &kFunctionOps,
};

constexpr softib_control_ops kOpsWithoutPci = [] {
  softib_control_ops ops = kControlOps;
  ops.functions = nullptr;
  return ops;
}();

int take_reply(softib_request* request, const softib_message* message) {
  auto& exchange = *static_cast<Exchange*>(request);
  if (std::exchange(exchange.full, true)) {
    return -EMSGSIZE;
  }
  exchange.answer.replies.push_back(copy_of(message));
  return 0;
}

}  // namespace

ControlHost::ControlHost(bool has_pci) {
  if (softib_control_create(has_pci ? &kControlOps : &kOpsWithoutPci, this, &server) != 0) {
    host::fail("no memory for the control server");
  }
}

ControlHost::Device* ControlHost::device(const std::string& name) {
  const auto found = std::ranges::find(devices, name, &Device::name);
  return found != devices.end() ? &*found : nullptr;
}

ControlAnswer ControlClient::call(std::uint8_t command, const std::string& attributes) {
  return exchange(command, attributes, false);
}

ControlAnswer ControlClient::dump(std::uint8_t command, const std::string& attributes) {
  return exchange(command, attributes, true);
}

ControlAnswer ControlClient::exchange(std::uint8_t command, const std::string& attributes,
                                      bool is_dump) {
  // With no spare byte behind it, so that the sanitizer sees any read past the end.
  const std::vector<char> bytes(attributes.begin(), attributes.end());
  softib_cursor cursor{};
  Exchange request{};
  request.message = {bytes.data(), static_cast<std::uint32_t>(bytes.size()), ++seq, command};
  request.client = this;
  request.cursor = is_dump ? &cursor : nullptr;
  request.reply = take_reply;
  request.privileged = privileged;
  do {
    request.full = false;
    request.answer.error = -softib_control_serve(host.server, &request);
  } while (is_dump && request.answer.error == EMSGSIZE);
  request.answer.text = request.error.text;
  return request.answer;
}

}  // namespace softib::driver
