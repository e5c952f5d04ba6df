// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The native host: the model's control server, and the clients of its two sockets.
#pragma once

#include <softib/control.h>

#include <array>
#include <list>
#include <memory>
#include <string_view>

#include "host/devices.hpp"
#include "host/directory.hpp"
#include "host/issm.hpp"
#include "host/loop.hpp"

namespace softib::native {

class ControlClient;
class UmadClient;

// Does nothing but from its loop's handlers and from work, which its owner runs.
class Host : Immovable {
 public:
  Host(Loop& loop, const Directory& directory);
  ~Host();

  [[nodiscard]] Loop& loop() const { return loop_; }
  [[nodiscard]] softib_control* control() const { return control_; }
  [[nodiscard]] const Devices& devices() const { return devices_; }
  IssmFiles& issm_files() { return issm_files_; }

  // A device by its name, or that of any CA, which is attached if need be. Throws Refusal.
  NamedDevice& device_for(std::string_view name);

  // These are for clients.
  void reap_soon() { reaper_.queue(); }
  std::vector<ControlClient*>& members(softib_group group) { return members_[group]; }

 private:
  static const softib_control_ops kOps;

  struct OwnDevice : NamedDevice {
    OwnDevice(Host& its_host, softib_ca* ca) : NamedDevice(ca), host(its_host) {}
    Host& host;
  };

  template <typename Client>
  void accept_from(const Watch& listener, std::list<Client>& clients);
  OwnDevice* create_device(softib_fabric* fabric, std::uint32_t node);
  void destroy_device(OwnDevice* device);
  void reap();

  Loop& loop_;
  Devices devices_;
  IssmFiles issm_files_;
  std::array<std::vector<ControlClient*>, SOFTIB_GROUP_COUNT> members_;
  std::list<ControlClient> control_clients_;
  std::list<UmadClient> umad_clients_;
  mad::Scoped<> reaper_{Work::calling<&Host::reap>(this)};
  Fd spare_;
  Watch control_listener_;
  Watch umad_listener_;
  softib_control* control_ = nullptr;
  bool attaching_on_demand_ = false;
};

}  // namespace softib::native
