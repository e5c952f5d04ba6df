// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The subnet's devices as PCI functions, and the nodes inside their adapters.
#include <algorithm>

#include "control/subnet.hpp"

namespace softib::control {
namespace {

bool refuse_unknown_function(Outcome& outcome) {
  return outcome.refuse(kNoDevice, "the adapter is no longer there");
}

}  // namespace

Device* Subnet::function_of(const void* adapter, std::uint32_t number) const {
  return devices_.find([&](const Device& device) {
    return device.function && device.function->adapter == adapter &&
           device.function->number == number;
  });
}

Function* Subnet::around(std::uint64_t guid) const {
  const Device* found = devices_.find([&](const Device& device) {
    return device.function &&
           (device.function->is_virtual() ? device.node.guid : device.function->vswitch.guid) ==
               guid;
  });
  return found != nullptr && guid != 0 ? found->function.get() : nullptr;
}

Function* Subnet::with_vswitch(std::uint64_t guid) const {
  const Device* found = device(guid);
  Function* function = found != nullptr ? found->function.get() : nullptr;
  return function != nullptr && !function->is_virtual() && function->vswitch.guid != 0 ? function
                                                                                       : nullptr;
}

softib_port_id Subnet::cable_end(softib_port_id id) const {
  const Function* function = with_vswitch(guid_of(id.node));
  if (function != nullptr && id.port == function->vswitch.ca_port) {
    id.port = VSwitch::kUplink;
    softib_fabric_find_guid(fabric(), function->vswitch.guid, &id.node);
  }
  return id;
}

// The first free name that differs from a model only in its number, as mlx5_2 does from mlx5_0.
void Subnet::choose_name(Device& device, const char* model, const Owned<Device>& others) const {
  constexpr std::size_t kLongestStem = SOFTIB_DEVICE_NAME_SIZE - 8;
  const char* end = model + std::min(__builtin_strlen(model), kLongestStem);
  while (end != model && is_digit(end[-1])) {
    --end;
  }
  softib_error name{};
  const auto has_it = [&](const Device& other) {
    return same_text(other.name.data(), name.text) ||
           (other.function && same_text(other.function->name.data(), name.text));
  };
  std::uint32_t number = 0;
  do {
    Text text(&name);
    std::for_each(model, end, [&](char c) { text.put(c); });
    text << number++;
  } while (others.find(has_it) != nullptr || host_.ops.name_is_foreign(host_.context, name.text));
  device.reserve_name(name.text);
}

// The switch comes last, as nothing can fail after it.
bool Subnet::add_function(softib_fabric* fabric, const PciOptions& options, Device& device,
                          Outcome& outcome) {
  device.function = make_box<Function>(Alloc::kCommand, host_);
  if (!device.function) {
    return outcome.no_memory();
  }
  Function& function = *device.function;
  const VSwitch vswitch = options.vfs != 0 ? VSwitch::plan(fabric, device.node) : VSwitch{};
  softib_function described = describe_function(fabric, device.node, options);
  described.first_vf_guid = vswitch.guid + 1;
  if (!outcome.check(host_.ops.functions->create(host_.context, &described, &function.adapter,
                                                 outcome.error))) {
    return false;
  }
  function.owned.reset(function.adapter);
  function.link = described.link;
  function.vswitch = vswitch;
  if (vswitch.guid == 0) {
    return true;
  }

  const softib_port_state cable = port_with_guid(fabric, device.node.guid, vswitch.ca_port);
  if (cable.remote != nullptr) {
    return outcome.refuse(kBusy, "a CA with a cable to another machine can't get a vSwitch");
  }
  Edits edits;
  if (!edits.reserve(VSwitch::kEditsToInsert, outcome)) {
    return false;
  }
  vswitch.insert(fabric, options.vfs, edits);
  softib_update* update = nullptr;
  if (!outcome.check(softib_update_prepare(fabric, edits.span().data(), edits.span().size(),
                                           &update, outcome.error))) {
    return false;
  }
  softib_update_apply(update);
  generation_ += fabric == this->fabric() ? 1 : 0;
  carry_troubles(fabric, cable, vswitch.guid, VSwitch::kUplink);
  return true;
}

void Subnet::remove_vfs(const Function& function, Edits& edits) const {
  for (std::uint32_t number = 1; const Device* vf = function_of(function.adapter, number);
       ++number) {
    edits.add(SOFTIB_EDIT_REMOVE_NODE, vf->node.guid);
  }
}

bool Subnet::remove_vswitch(const Function& function, Outcome& outcome) {
  const VSwitch& vswitch = function.vswitch;
  const softib_port_state cable = port_with_guid(fabric(), vswitch.guid, VSwitch::kUplink);
  Edits edits;
  if (!edits.reserve(pci_.vfs + 2, outcome)) {
    return false;
  }
  remove_vfs(function, edits);
  vswitch.remove(fabric(), edits);
  if (!apply(edits.span(), false, outcome)) {
    return false;
  }
  carry_troubles(fabric(), cable, vswitch.ca_guid, vswitch.ca_port);
  return true;
}

// To a client, an adapter is its CA: the cable of that CA's port is the switch's uplink, and the
// nodes inside go with it.
bool Subnet::translate(std::span<const softib_edit> edits, Edits& translated, Outcome& outcome) {
  std::size_t inner_count = 0;
  devices_.for_each([&](Device& device) {
    device.function->leaving = false;
    ++inner_count;
  });
  const auto translate_end = [&](std::uint64_t& guid, std::uint8_t& port, bool of_cable) {
    if (const Function* outer = with_vswitch(guid)) {
      if (of_cable && !outer->leaving && port == outer->vswitch.ca_port) {
        guid = outer->vswitch.guid;
        port = VSwitch::kUplink;
      }
      return true;
    }
    const Function* inner = around(guid);
    return inner == nullptr || (of_cable && !inner->is_virtual() && port == VSwitch::kUplink) ||
           outcome.refuse(kBusy, Quoted{record_with_guid(fabric(), guid).description},
                          " is inside an adapter, and changes only with sriov_numvfs");
  };

  if (!translated.reserve(edits.size() + inner_count, outcome)) {
    return false;
  }
  for (const softib_edit& original : edits) {
    softib_edit& edit = translated.add(original);
    const bool connects = edit.op == SOFTIB_EDIT_CONNECT;
    if (!translate_end(edit.node.guid, edit.port, connects || edit.op == SOFTIB_EDIT_DISCONNECT) ||
        (connects && !translate_end(edit.guid, edit.peer_port, true))) {
      return false;
    }
    Function* removed = edit.op == SOFTIB_EDIT_REMOVE_NODE ? with_vswitch(edit.node.guid) : nullptr;
    if (removed != nullptr && !std::exchange(removed->leaving, true)) {
      remove_vfs(*removed, translated);
      translated.add(SOFTIB_EDIT_REMOVE_NODE, removed->vswitch.guid);
    }
    softib_os_yield();
  }
  return true;
}

// Replaces the CAs of some virtual functions, and then gives them their records and links.
bool Subnet::renew_vfs(const Function& physical, std::uint32_t first, std::uint32_t count,
                       Edits& edits, Outcome& outcome) {
  Owned<Device> made;
  for (std::uint32_t number = first; number < first + count; ++number) {
    Box<Device> device = make_box<Device>(Alloc::kCommand, host_);
    Box<Function> function = make_box<Function>(Alloc::kCommand, host_);
    if (!device || !function) {
      return outcome.no_memory();
    }
    softib_vf vf{};
    host_.ops.functions->query_vf(physical.adapter, number, &vf);
    physical.vswitch.add_vf(fabric(), number, vf, edits);
    function->adapter = physical.adapter;
    function->number = number;
    function->vswitch = physical.vswitch;
    device->node.guid = vf.node_guid;
    device->function = std::move(function);
    made.push_back(*give_away(std::move(device)));
  }
  if (!apply(edits.span(), false, outcome)) {
    return false;
  }
  while (Device* device = made.pop_front()) {
    choose_name(*device, physical.name.data(), devices_);
    devices_.push_back(*device);
  }
  sync_vf_links(physical.adapter);
  return true;
}

bool Subnet::set_vfs(const void* adapter, std::uint32_t count, Outcome& outcome) {
  const Device* physical = function_of(adapter, 0);
  if (physical == nullptr) {
    return refuse_unknown_function(outcome);
  }
  if (count > pci_.vfs) {
    return outcome.refuse(kRange, "the adapter has at most ", pci_.vfs, " virtual functions");
  }
  Edits edits;
  if (!edits.reserve(pci_.vfs + count * VSwitch::kEditsForVf, outcome)) {
    return false;
  }
  remove_vfs(*physical->function, edits);
  return renew_vfs(*physical->function, 1, count, edits, outcome);
}

void Subnet::sync_vf_links(void* adapter) {
  for (std::uint32_t number = 1; const Device* device = function_of(adapter, number); ++number) {
    softib_vf vf{};
    host_.ops.functions->query_vf(adapter, number, &vf);
    softib_port_id id{0, VSwitch::port_of(number)};
    softib_fabric_find_guid(fabric(), device->function->vswitch.guid, &id.node);
    softib_fabric_drain(fabric(), id, vf.disabled, nullptr);
  }
}

// A node keeps its GUID for life, so a virtual function with new ones is a new node.
bool Subnet::take_guids(Device*& device, Outcome& outcome) {
  void* const adapter = device->function->adapter;
  const std::uint32_t number = device->function->number;
  softib_vf vf{};
  host_.ops.functions->query_vf(adapter, number, &vf);
  if (vf.node_guid == device->node.guid &&
      vf.port_guid == port_with_guid(fabric(), vf.node_guid, 1).guid) {
    return true;
  }
  if (const softib_node_record other = record_with_guid(fabric(), vf.node_guid);
      other.guid == vf.node_guid && other.guid != device->node.guid) {
    return outcome.refuse(kExists, Quoted{other.description}, " has GUID ", Hex{other.guid});
  }
  const DeviceName name = device->function->name;
  Edits edits;
  if (!edits.reserve(1 + VSwitch::kEditsForVf, outcome)) {
    return false;
  }
  edits.add(SOFTIB_EDIT_REMOVE_NODE, device->node.guid);
  if (!renew_vfs(*function_of(adapter, 0)->function, number, 1, edits, outcome)) {
    return false;
  }
  device = function_of(adapter, number);
  device->reserve_name(name.data());
  return true;
}

bool Subnet::start(Device& device, Outcome& outcome) {
  Function& function = *device.function;
  const Device* namesake = devices_.find([&](const Device& other) {
    return &other != &device && same_text(other.name.data(), function.name.data());
  });
  if (namesake != nullptr || host_.ops.name_is_foreign(host_.context, function.name.data())) {
    choose_name(device, function.name.data(), devices_);
  }
  std::uint32_t node = 0;
  softib_fabric_find_guid(fabric(), device.node.guid, &node);
  if (!device.handle && !open(fabric(), node, true, device, outcome)) {
    return false;
  }
  host_.ops.functions->adopt_device(device.handle.get(), function.parent);
  if (!publish(device, function.name.data(), outcome)) {
    device.handle.reset();
    return false;
  }
  function.published = true;
  announce_attached(device);
  return true;
}

bool Subnet::bind(const void* adapter, std::uint32_t number, void* parent, Outcome& outcome) {
  Device* device = function_of(adapter, number);
  if (device == nullptr || function_of(adapter, 0)->function->fault.fallen) {
    return refuse_unknown_function(outcome);
  }
  if (number != 0 && !take_guids(device, outcome)) {
    return false;
  }
  device->function->parent = parent;
  if (!start(*device, outcome)) {
    device->function->parent = nullptr;
    return false;
  }
  return true;
}

void Subnet::unbind(const void* adapter, std::uint32_t number) {
  if (Device* device = function_of(adapter, number)) {
    device->function->parent = nullptr;
    release(*device);
  }
}

bool Subnet::set_pci_fault(std::uint64_t guid, const PciFault& fault, Outcome& outcome) {
  const Device* found = device(guid);
  if (found == nullptr || !found->function || found->function->is_virtual()) {
    return outcome.refuse(kNoDevice, "that node is no physical PCI function");
  }
  if (fault.limit.width > 16 || (fault.limit.width & (fault.limit.width - 1)) != 0) {
    return outcome.refuse(kInvalid, "a PCI link has 1, 2, 4, 8 or 16 lanes");
  }
  if (fault.limit.generation > SOFTIB_MAX_PCI_GENERATION) {
    return outcome.refuse(kInvalid, "a PCI link is of generation 1 to ", SOFTIB_MAX_PCI_GENERATION);
  }
  Function& function = *found->function;
  const bool falls = !std::exchange(function.fault, fault).fallen && fault.fallen;
  host_.ops.functions->set_link(function.adapter, function.trained());
  devices_.for_each([&](Device& each) {
    if (falls && each.function->adapter == function.adapter && each.is_published()) {
      host_.ops.functions->fail_device(each.handle.get());
    }
  });
  return true;
}

}  // namespace softib::control
