// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/subnet.hpp"

#include <softib/device_name.hpp>

#include <algorithm>

namespace softib::control {
namespace {

bool check_spelling(const char* name, Outcome& outcome) {
  const std::span<const char> text(name, __builtin_strlen(name));
  if (!has_device_name_length(text)) {
    return outcome.refuse(kInvalid, "a device name has 1 to ", kLongestDeviceName, " characters");
  }
  return is_device_name(text) || outcome.refuse(kInvalid, "a device name has ", kDeviceNameRule);
}

softib_node_record record_of(softib_fabric* fabric, std::uint32_t node) {
  softib_node_state state{};
  softib_fabric_query_node(fabric, node, &state);
  return state.record;
}

void read_node(softib_fabric* fabric, Device& device) {
  std::uint32_t node = 0;
  if (softib_fabric_find_guid(fabric, device.node.guid, &node) == 0) {
    device.node = record_of(fabric, node);
  }
}

}  // namespace

Subnet::Subnet(Host host, Events& events, OwnedFabric fabric)
    : host_(host), events_(events), fabric_(std::move(fabric)) {
  softib_fabric_listen(fabric_.get(), &events_);
}

std::uint64_t Subnet::guid_of(std::uint32_t node) const { return record_of(fabric(), node).guid; }

Device* Subnet::device(std::uint64_t guid) const {
  return devices_.find([&](const Device& device) { return device.node.guid == guid; });
}

Device* Subnet::device_named(const char* name) const {
  return devices_.find([&](const Device& device) { return same_text(device.name.data(), name); });
}

Remote* Subnet::remote(std::uint64_t guid, std::uint8_t port) const {
  return remotes_.find([&](const Remote& one) { return one.guid == guid && one.port == port; });
}

// It makes no call on the fabric but to detach the CA.
void Subnet::release(Device& device) {
  device.handle.reset();
  if (device.is_published()) {
    events_.announce("detached", &device.node, "is no longer ", device.name.data());
  }
  if (device.function) {
    device.function->published = false;
    device.name = device.function->name;
  }
}

void Subnet::announce_attached(Device& device) {
  read_node(fabric(), device);
  events_.announce("attached", &device.node, "is attached as ", device.name.data());
}

void Subnet::remove(Device& device) {
  read_node(fabric(), device);
  release(device);
  devices_.erase(device);
}

void Subnet::admit(Device& device) {
  device.unlink();
  devices_.push_back(device);
  if (device.is_published()) {
    announce_attached(device);
  }
}

void Subnet::refresh() {
  devices_.for_each([&](Device& device) {
    if (device.is_published() && !host_.ops.device_name(device.handle.get(), device.name.data())) {
      device.function ? release(device) : remove(device);
    }
  });
}

bool Subnet::check_name(const char* name, bool taken, Outcome& outcome) const {
  return name == nullptr || (check_spelling(name, outcome) &&
                             (!(taken || host_.ops.name_is_foreign(host_.context, name)) ||
                              outcome.refuse(kExists, "a device named ", name, " exists already")));
}

bool Subnet::open(softib_fabric* fabric, std::uint32_t node, bool on_pci, Device& device,
                  Outcome& outcome) const {
  const auto create = on_pci ? host_.ops.functions->create_device : host_.ops.create_device;
  void* handle = nullptr;
  if (!outcome.check(create(host_.context, fabric, node, &handle, outcome.error))) {
    return false;
  }
  device.handle.reset(handle);
  device.node = record_of(fabric, node);
  return true;
}

bool Subnet::create(softib_fabric* fabric, std::uint32_t node, const PciOptions& pci,
                    Owned<Device>& list, Outcome& outcome) {
  Box<Device> device = make_box<Device>(Alloc::kCommand, host_);
  if (!device) {
    return outcome.no_memory();
  }
  if (!open(fabric, node, pci.enabled, *device, outcome) ||
      (pci.enabled && !add_function(fabric, pci, *device, outcome))) {
    return false;
  }
  list.push_back(*give_away(std::move(device)));
  return true;
}

bool Subnet::publish(Device& device, const char* name, Outcome& outcome) {
  if (!outcome.check(host_.ops.publish_device(device.handle.get(), name, outcome.error))) {
    return false;
  }
  host_.ops.device_name(device.handle.get(), device.name.data());
  return true;
}

// A function only gets its name for now, and is published when it is bound.
bool Subnet::offer(Device& device, const char* name, const Owned<Device>& others,
                   Outcome& outcome) {
  if (!device.function) {
    return publish(device, name, outcome);
  }
  name != nullptr ? device.reserve_name(name) : choose_name(device, "softib", others);
  return true;
}

Device* Subnet::attach(const softib_attach_request& request, Outcome& outcome) {
  if (const Device* known = device(guid_of(request.node))) {
    outcome.refuse(kBusy, "the node is attached already, as ", known->name.data());
    return nullptr;
  }
  Owned<Device> made;
  if (!check_name(request.name, device_named(request.name) != nullptr, outcome) ||
      !create(fabric(), request.node, pci_, made, outcome) ||
      !offer(*made.front(), request.name, devices_, outcome)) {
    return nullptr;
  }
  Device* device = made.front();
  admit(*device);
  return device;
}

bool Subnet::detach(std::uint64_t guid, Outcome& outcome) {
  Device* found = device(guid);
  if (found == nullptr) {
    return outcome.refuse(kNoDevice, "that node is not attached");
  }
  if (around(guid) != nullptr) {
    return outcome.refuse(kBusy, "a virtual function goes only with sriov_numvfs or its adapter");
  }
  if (const Function* outer = with_vswitch(guid);
      outer != nullptr && !remove_vswitch(*outer, outcome)) {
    return false;
  }
  remove(*found);
  return true;
}

// Chosen names go first, or a default one might take them.
bool Subnet::publish_all(Owned<Device>& devices, std::span<const softib_attach_request> requests,
                         Outcome& outcome) {
  for (const bool named : {true, false}) {
    Device* device = devices.front();
    for (const softib_attach_request& request : requests) {
      if (named == (request.name != nullptr) && !offer(*device, request.name, devices, outcome)) {
        return false;
      }
      device = devices.next(*device);
    }
  }
  return true;
}

// Adds how that went to the cause in the error.
void Subnet::bring_back(Owned<Device>& former, softib_error* error) {
  std::uint32_t count = 0;
  std::uint32_t back = 0;
  for (; Device* device = former.pop_front(); ++count) {
    Outcome quiet;
    if (device->function) {
      devices_.push_back(*device);
      back += device->function->parent == nullptr || start(*device, quiet) ? 1 : 0;
      continue;
    }
    const Box<Device> owned(device);
    // "rdma dev set" can give a name that publishing can't.
    const char* name = check_spelling(device->name.data(), quiet) ? device->name.data() : nullptr;
    softib_attach_request request{0, name};
    if (softib_fabric_find_guid(fabric(), device->node.guid, &request.node) == 0 &&
        attach(request, quiet) != nullptr) {
      ++back;
    }
  }
  if (error != nullptr && count != 0) {
    const softib_error cause = *error;
    Text(error) << cause.text << "; the old fabric stays, and " << back << " of its " << count
                << " devices are back as after a reboot";
  }
}

bool Subnet::replace(OwnedFabric fabric, std::span<const softib_attach_request> requests,
                     const PciOptions& pci, Outcome& outcome) {
  // The names of the old fabric's devices count as free.
  for (const softib_attach_request& request : requests) {
    const auto clashes = [&](const auto& earlier) { return same_text(earlier.name, request.name); };
    if (request.name != nullptr &&
        !check_name(request.name, std::any_of(requests.data(), &request, clashes), outcome)) {
      return false;
    }
  }
  Owned<Device> made;
  for (const softib_attach_request& request : requests) {
    if (!create(fabric.get(), request.node, pci, made, outcome)) {
      return false;
    }
  }

  Owned<Device> former;
  while (Device* device = devices_.pop_front()) {
    read_node(fabric_.get(), *device);
    release(*device);
    former.push_back(*device);
  }
  if (!publish_all(made, requests, outcome)) {
    // The new fabric goes first, since the old devices need its memory.
    made.clear();
    fabric.reset();
    bring_back(former, outcome.error);
    return false;
  }

  remotes_.clear();
  fabric_ = std::move(fabric);
  pci_ = pci;
  ++generation_;
  events_.announce("loaded", nullptr, "a fabric of ", softib_fabric_node_count(fabric_.get()),
                   " nodes is loaded");
  made.for_each([&](Device& device) { admit(device); });
  softib_fabric_listen(fabric_.get(), &events_);
  return true;
}

// Takes from a node what it can't be removed with.
void Subnet::vacate(std::uint64_t guid) {
  if (Device* attached = device(guid)) {
    release(*attached);
    devices_.erase(*attached);
  }
  remotes_.for_each([&](Remote& remote) {
    if (remote.guid == guid) {
      remotes_.erase(remote);
    }
  });
}

bool Subnet::update(std::span<const softib_edit> edits, bool dry_run, Outcome& outcome) {
  if (pci_.vfs == 0) {
    return apply(edits, dry_run, outcome);
  }
  Edits translated;
  return translate(edits, translated, outcome) && apply(translated.span(), dry_run, outcome);
}

bool Subnet::apply(std::span<const softib_edit> edits, bool dry_run, Outcome& outcome) {
  devices_.for_each([&](Device& device) { read_node(fabric(), device); });
  softib_update* update = nullptr;
  if (!outcome.check(
          softib_update_prepare(fabric(), edits.data(), edits.size(), &update, outcome.error))) {
    return false;
  }
  if (dry_run || edits.empty()) {
    softib_update_cancel(update);
    return true;
  }
  for (const softib_edit& edit : edits) {
    if (edit.op == SOFTIB_EDIT_REMOVE_NODE) {
      vacate(edit.node.guid);
    }
  }
  softib_update_apply(update);
  ++generation_;
  for (const softib_edit& edit : edits) {
    Device* changed = edit.op == SOFTIB_EDIT_CHANGE_NODE ? device(edit.node.guid) : nullptr;
    if (changed != nullptr && changed->handle) {
      read_node(fabric(), *changed);
      host_.ops.device_changed(changed->handle.get(), &changed->node);
    }
  }
  return true;
}

bool Subnet::add_remote(softib_client* client, softib_port_id id, const softib_remote_ends& ends,
                        Outcome& outcome) {
  Box<Remote> remote = make_box<Remote>(Alloc::kCommand, host_);
  if (!remote) {
    return outcome.no_memory();
  }
  void* handle = nullptr;
  if (!outcome.check(host_.ops.add_remote(client, fabric(), id, &ends, &handle, outcome.error))) {
    return false;
  }
  remote->handle.reset(handle);
  remote->guid = guid_of(id.node);
  remote->port = id.port;
  remote->ends = ends;
  remotes_.push_back(*give_away(std::move(remote)));
  return true;
}

}  // namespace softib::control
