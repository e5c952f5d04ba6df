// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/fabric.hpp"

#include <bit>

namespace softib::fabric {
namespace {

constinit LockClass fabric_class{"softib_fabric", {}};

}  // namespace

Fabric::Fabric(const softib_fabric_defaults& defaults) : defaults_(defaults), mutex(fabric_class) {
  common_.lft_size = static_cast<std::uint16_t>(defaults.lft_size);
  common_.mft_size = static_cast<std::uint16_t>(defaults.mft_size);
  common_.switch_p_keys = defaults.switch_pkeys;
  common_.mtu_cap = static_cast<std::uint8_t>(std::bit_width(defaults.mtu / mtu_bytes(kMtu256)));
  common_.vl_cap = static_cast<std::uint8_t>(std::bit_width(defaults.data_vls - 1U) + 1);
  common_.started_ns = now_ns();
  common_.mutex = &mutex;
}

Fabric::~Fabric() {
  // Afterwards any work that runs returns at once and queues no other, so each can be stopped.
  common_.closing.set(true);
  common_.pins.drain();
  while (LocalCable* cable = cables_.pop_front()) {
    Destroy()(cable);
  }
  for (const Node& node : nodes_) {
    SOFTIB_CHECK(node.attached == nullptr);
  }
}

std::optional<std::uint32_t> Fabric::find(std::uint64_t guid) const {
  const std::optional<std::uint32_t> node = node_guids_.find(guid);
  return node ? node : port_guids_.find(guid);
}

Cable* Fabric::need_cable(Port& port) {
  mutex.assert_held();
  if (port.cable == nullptr) {
    if (LocalCable* cable = make_box<LocalCable>(Alloc::kNoIo, port).release()) {
      cables_.push_back(*cable);
    }
  }
  return port.cable;
}

}  // namespace softib::fabric
