// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The control server within a test: no sockets, devices that only have names, and remote cables
// that lead nowhere. A message is a command and the bytes of its attributes.
#pragma once

#include <softib/control.h>

#include <array>
#include <cstdint>
#include <list>
#include <set>
#include <string>
#include <vector>

namespace softib::driver {

struct ControlMessage {
  std::uint8_t command = 0;
  std::string attributes;
  std::uint32_t seq = 0;
};

struct ControlAnswer {
  int error = 0;  // A positive errno.
  std::string text;
  std::vector<ControlMessage> replies;
};

class ControlHost {
 public:
  struct Device {
    ControlHost* host;
    softib_ca* ca;
    std::string name;
    std::string description;  // As device_changed last gave it.
    bool gone = false;
    bool failed = false;
  };

  // A test binds its functions itself, as the PCI core would.
  struct Adapter {
    softib_function description{};
    softib_pci_link link{};
    std::array<softib_vf, SOFTIB_MAX_VFS> vfs{};
    bool forgotten = false;
  };

  explicit ControlHost(bool has_pci = true);
  ControlHost(const ControlHost&) = delete;
  ControlHost& operator=(const ControlHost&) = delete;
  ~ControlHost() { softib_control_destroy(server); }

  // Null if no device has the name.
  Device* device(const std::string& name);

  softib_control* server = nullptr;
  std::list<Device> devices;
  std::list<Adapter> adapters;
  std::size_t remote_cables = 0;
  std::set<std::string> foreign_names;
  std::string unpublishable_name;
  std::array<bool, SOFTIB_GROUP_COUNT> listening{};
  std::array<std::vector<ControlMessage>, SOFTIB_GROUP_COUNT> events;
};

class ControlClient : softib_client {
 public:
  explicit ControlClient(ControlHost& host) : softib_client{}, host(host) {}
  ControlClient(const ControlClient&) = delete;
  ControlClient& operator=(const ControlClient&) = delete;
  ~ControlClient() { close(); }

  ControlAnswer call(std::uint8_t command, const std::string& attributes = "");

  // Each turn takes one entry, so that every place of the cursor is resumed from.
  ControlAnswer dump(std::uint8_t command, const std::string& attributes = "");

  void close() { softib_control_close(host.server, this); }
  static ControlClient& of(softib_client* client) { return *static_cast<ControlClient*>(client); }

  ControlHost& host;
  std::uint32_t seq = 0;  // Of the last request.
  bool privileged = true;
  std::vector<ControlMessage> inbox;  // What has come after its request was over.

 private:
  ControlAnswer exchange(std::uint8_t command, const std::string& attributes, bool is_dump);
};

}  // namespace softib::driver
