// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The current fabric, and what the host has joined to it: devices and remote cables. These name
// their node by its GUID, since its number may change.
#pragma once

#include <softib/control.h>

#include <array>
#include <span>

#include "base/list.hpp"
#include "base/memory.hpp"
#include "control/events.hpp"
#include "control/function.hpp"

namespace softib::control {

struct Device : Listed<Device> {
  explicit Device(const Host& host) : handle(nullptr, host.ops.destroy_device) {}

  // A PCI function is attached for as long as it exists, but is a device only while it is bound.
  [[nodiscard]] bool is_published() const { return !function || function->published; }
  void reserve_name(const char* text) {
    name = {};
    std::copy_n(text, __builtin_strlen(text), name.begin());
    function->name = name;
  }

  Box<Function> function;  // Or null. It outlives the handle.
  Handle handle;
  softib_node_record node{};  // For events; read again before the node may go.
  DeviceName name{};          // As of this command: a user may rename it.
};

struct Remote : Listed<Remote> {
  explicit Remote(const Host& host) : handle(nullptr, host.ops.remove_remote) {}

  Handle handle;
  std::uint64_t guid = 0;
  std::uint8_t port = 0;
  softib_remote_ends ends{};
};

// A list that destroys its elements.
template <typename T>
struct Owned : List<T> {
  ~Owned() { clear(); }

  void clear() {
    while (!this->empty()) {
      erase(*this->front());
    }
  }

  static void erase(T& item) {
    item.unlink();
    Destroy()(&item);
  }

  // The action may erase its element.
  template <typename Action>
  void for_each(Action action) {
    for (T* next = this->front(); next != nullptr;) {
      action(*std::exchange(next, this->next(*next)));
    }
  }

  template <typename Test>
  T* find(Test test) const {
    T* item = this->front();
    while (item != nullptr && !test(*item)) {
      item = this->next(*item);
    }
    return item;
  }
};

class Subnet {
 public:
  Subnet(Host host, Events& events, OwnedFabric fabric);

  [[nodiscard]] softib_fabric* fabric() const { return fabric_.get(); }
  [[nodiscard]] std::uint32_t generation() const { return generation_; }
  [[nodiscard]] const PciOptions& pci() const { return pci_; }
  [[nodiscard]] std::uint64_t guid_of(std::uint32_t node) const;

  // These give null if there is none.
  [[nodiscard]] Device* device(std::uint64_t guid) const;
  [[nodiscard]] Device* device_named(const char* name) const;
  [[nodiscard]] Remote* remote(std::uint64_t guid, std::uint8_t port) const;

  // Learns the devices' names, and destroys those that have gone on their own.
  void refresh();

  Device* attach(const softib_attach_request& request, Outcome& outcome);
  bool detach(std::uint64_t guid, Outcome& outcome);
  bool replace(OwnedFabric fabric, std::span<const softib_attach_request> requests,
               const PciOptions& pci, Outcome& outcome);

  bool update(std::span<const softib_edit> edits, bool dry_run, Outcome& outcome);

  bool add_remote(softib_client* client, softib_port_id id, const softib_remote_ends& ends,
                  Outcome& outcome);

  // The function of the adapter that a vSwitch or a virtual function's CA is inside of, or null.
  [[nodiscard]] Function* around(std::uint64_t guid) const;
  // That of a CA whose adapter has a vSwitch, or null.
  [[nodiscard]] Function* with_vswitch(std::uint64_t guid) const;
  // The port itself, unless a vSwitch has taken over its cable.
  [[nodiscard]] softib_port_id cable_end(softib_port_id id) const;

  bool bind(const void* adapter, std::uint32_t number, void* parent, Outcome& outcome);
  void unbind(const void* adapter, std::uint32_t number);
  bool set_vfs(const void* adapter, std::uint32_t count, Outcome& outcome);
  void sync_vf_links(void* adapter);
  bool set_pci_fault(std::uint64_t guid, const PciFault& fault, Outcome& outcome);

 private:
  void announce_attached(Device& device);
  void release(Device& device);
  void remove(Device& device);
  void admit(Device& device);
  void vacate(std::uint64_t guid);
  bool check_name(const char* name, bool taken, Outcome& outcome) const;
  bool open(softib_fabric* fabric, std::uint32_t node, bool on_pci, Device& device,
            Outcome& outcome) const;
  bool create(softib_fabric* fabric, std::uint32_t node, const PciOptions& pci, Owned<Device>& list,
              Outcome& outcome);
  bool offer(Device& device, const char* name, const Owned<Device>& others, Outcome& outcome);
  bool publish(Device& device, const char* name, Outcome& outcome);
  bool publish_all(Owned<Device>& devices, std::span<const softib_attach_request> requests,
                   Outcome& outcome);
  void bring_back(Owned<Device>& former, softib_error* error);
  bool apply(std::span<const softib_edit> edits, bool dry_run, Outcome& outcome);

  // subnet_pci.cpp
  [[nodiscard]] Device* function_of(const void* adapter, std::uint32_t number) const;
  void choose_name(Device& device, const char* model, const Owned<Device>& others) const;
  bool add_function(softib_fabric* fabric, const PciOptions& options, Device& device,
                    Outcome& outcome);
  void remove_vfs(const Function& function, Edits& edits) const;
  bool remove_vswitch(const Function& function, Outcome& outcome);
  bool translate(std::span<const softib_edit> edits, Edits& translated, Outcome& outcome);
  bool renew_vfs(const Function& physical, std::uint32_t first, std::uint32_t count, Edits& edits,
                 Outcome& outcome);
  bool take_guids(Device*& device, Outcome& outcome);
  bool start(Device& device, Outcome& outcome);

  const Host host_;
  Events& events_;
  OwnedFabric fabric_;
  std::uint32_t generation_ = 0;
  PciOptions pci_;
  Owned<Remote> remotes_;
  Owned<Device> devices_;
};

}  // namespace softib::control
