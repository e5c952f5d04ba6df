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

namespace softib::control {

struct Device : Listed<Device> {
  explicit Device(const Host& host) : handle(nullptr, host.ops.destroy_device) {}

  Handle handle;
  softib_node_record node{};  // For events; read again before the node may go.
  std::array<char, SOFTIB_DEVICE_NAME_SIZE> name{};  // As of this command: a user may rename it.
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
               Outcome& outcome);

  bool update(std::span<const softib_edit> edits, bool dry_run, Outcome& outcome);

  bool add_remote(softib_client* client, softib_port_id id, const softib_remote_ends& ends,
                  Outcome& outcome);

 private:
  void release(Device& device);
  void remove(Device& device);
  void admit(Device& device);
  void vacate(std::uint64_t guid);
  bool check_name(const char* name, bool taken, Outcome& outcome) const;
  bool create(softib_fabric* fabric, std::uint32_t node, Owned<Device>& list, Outcome& outcome);
  bool publish(Device& device, const char* name, Outcome& outcome);
  bool publish_all(Owned<Device>& devices, std::span<const softib_attach_request> requests,
                   Outcome& outcome);
  void bring_back(Owned<Device>& former, softib_error* error);

  const Host host_;
  Events& events_;
  OwnedFabric fabric_;
  std::uint32_t generation_ = 0;
  Owned<Remote> remotes_;
  Owned<Device> devices_;
};

}  // namespace softib::control
