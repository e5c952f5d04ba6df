// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The attached CAs by name, and the choice of the one that a program runs on.
#pragma once

#include <softib/control.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "mad/device.hpp"
#include "umad_protocol.hpp"

namespace softib::native {

struct NamedDevice : mad::Device {
  using Device::Device;

  // The name, or the node's GUID if that is too long for libibumad.
  [[nodiscard]] CaName short_name() const;
  [[nodiscard]] CaInfo describe(unsigned port) const;
  // The port, if it is there; or for 0 the best, as libibumad chooses; or else 0.
  [[nodiscard]] unsigned choose_port(unsigned port) const;

  std::string name;  // Empty until it is published.
};

class Devices {
 public:
  // With no name it gets the first free "softibN".
  void publish(NamedDevice& device, const char* name);
  void withdraw(NamedDevice& device);

  // In the order of publishing.
  [[nodiscard]] const std::vector<NamedDevice*>& all() const { return in_order_; }

  // These give null if there is none.
  [[nodiscard]] NamedDevice* named(std::string_view name) const;
  // The first on which that port, or for 0 any, is Active; or else the first that has one to use.
  [[nodiscard]] NamedDevice* best(unsigned port) const;

 private:
  std::vector<NamedDevice*> in_order_;
  std::map<std::string, NamedDevice*, std::less<>> by_name_;
  unsigned first_unused_ = 0;  // No lower number is free.
};

// The node with a GUID, a LID as "lid:N", a description, or the first word of one. Throws Refusal.
std::uint32_t find_node(softib_fabric* fabric, std::string_view name);

}  // namespace softib::native
