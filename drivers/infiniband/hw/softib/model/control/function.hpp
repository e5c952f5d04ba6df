// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What an attached CA is, as a PCI function.
#pragma once

#include <algorithm>
#include <array>

#include "control/host.hpp"
#include "control/vswitch.hpp"

namespace softib::control {

using DeviceName = std::array<char, SOFTIB_DEVICE_NAME_SIZE>;

// They hold for all the CAs of a fabric.
struct PciOptions {
  bool enabled = false;
  bool own_ids = false;
  std::uint8_t vfs = 0;
};

struct PciFault {
  softib_pci_link limit{};  // 0 for none.
  bool fallen = false;
};

struct Function {
  explicit Function(const Host& host) : owned(nullptr, host.ops.functions->destroy) {}

  [[nodiscard]] bool is_virtual() const { return number != 0; }
  [[nodiscard]] softib_pci_link trained() const {
    const auto least = [](std::uint8_t own, std::uint8_t limit) {
      return limit != 0 ? std::min(own, limit) : own;
    };
    return {least(link.generation, fault.limit.generation),
            fault.fallen ? std::uint8_t{0} : least(link.width, fault.limit.width)};
  }

  Handle owned;  // The adapter, which only its physical function owns.
  void* adapter = nullptr;
  std::uint32_t number = 0;
  VSwitch vswitch;
  softib_pci_link link{};
  PciFault fault;
  DeviceName name{};       // That each bind gives the device, whatever udev made of the last.
  void* parent = nullptr;  // While the host's driver is bound.
  bool published = false;
  bool leaving = false;  // In the update that is being read.
};

// With the link that such an adapter has, which is the slowest that keeps up with its fastest port.
softib_function describe_function(softib_fabric* fabric, const softib_node_record& ca,
                                  const PciOptions& options);

}  // namespace softib::control
