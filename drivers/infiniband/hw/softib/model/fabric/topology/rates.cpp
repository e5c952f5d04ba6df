// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/topology/rates.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "fabric/link/link.hpp"

namespace softib::fabric {
namespace {

using agent::LinkRate;
using agent::RateMasks;

// Mellanox's chips, which keep their ids under other vendors' names. All are 4x, and some are also
// sold with a lower speed.
struct Chip {
  std::uint16_t device_id;
  softib_speed speed;
  softib_speed lowest_sold = speed;
};

constexpr std::array kChips{
    Chip{0x5a44, SOFTIB_SPEED_SDR},                      // InfiniHost
    Chip{0x6274, SOFTIB_SPEED_DDR, SOFTIB_SPEED_SDR},    // InfiniHost III Lx
    Chip{0x6278, SOFTIB_SPEED_DDR, SOFTIB_SPEED_SDR},    // InfiniHost III Ex
    Chip{0x6282, SOFTIB_SPEED_DDR, SOFTIB_SPEED_SDR},    // InfiniHost III Ex
    Chip{0x6340, SOFTIB_SPEED_SDR},                      // ConnectX
    Chip{0x634a, SOFTIB_SPEED_DDR},                      // ConnectX
    Chip{0x6732, SOFTIB_SPEED_DDR},                      // ConnectX
    Chip{0x673c, SOFTIB_SPEED_QDR},                      // ConnectX, ConnectX-2
    Chip{0x6746, SOFTIB_SPEED_QDR},                      // ConnectX-2
    Chip{0x1003, SOFTIB_SPEED_FDR, SOFTIB_SPEED_QDR},    // ConnectX-3
    Chip{0x1007, SOFTIB_SPEED_FDR, SOFTIB_SPEED_QDR},    // ConnectX-3 Pro
    Chip{0x1011, SOFTIB_SPEED_FDR},                      // Connect-IB
    Chip{0x1013, SOFTIB_SPEED_EDR, SOFTIB_SPEED_FDR},    // ConnectX-4
    Chip{0x1017, SOFTIB_SPEED_EDR},                      // ConnectX-5
    Chip{0x1019, SOFTIB_SPEED_EDR},                      // ConnectX-5 Ex
    Chip{0x101b, SOFTIB_SPEED_HDR},                      // ConnectX-6
    Chip{0x1021, SOFTIB_SPEED_NDR, SOFTIB_SPEED_HDR},    // ConnectX-7
    Chip{0xa2d2, SOFTIB_SPEED_EDR},                      // BlueField
    Chip{0xa2d6, SOFTIB_SPEED_HDR, SOFTIB_SPEED_EDR},    // BlueField-2
    Chip{0xa2dc, SOFTIB_SPEED_NDR, SOFTIB_SPEED_HDR},    // BlueField-3
    Chip{0xb924, SOFTIB_SPEED_DDR, SOFTIB_SPEED_SDR},    // InfiniScale III
    Chip{0xbd36, SOFTIB_SPEED_QDR, SOFTIB_SPEED_DDR},    // InfiniScale IV
    Chip{0xc738, SOFTIB_SPEED_FDR, SOFTIB_SPEED_FDR10},  // SwitchX
    Chip{0xcb20, SOFTIB_SPEED_EDR},                      // Switch-IB
    Chip{0xcf08, SOFTIB_SPEED_EDR},                      // Switch-IB 2
    Chip{0xd2f0, SOFTIB_SPEED_HDR},                      // Quantum
    Chip{0xd2f2, SOFTIB_SPEED_NDR},                      // Quantum-2
};

const Chip* chip_of(const Node& node) {
  const auto* chip = std::find_if(kChips.begin(), kChips.end(), [&](const Chip& each) {
    return each.device_id == node.device_id;
  });
  return chip != kChips.end() ? chip : nullptr;
}

// The most that a node's own record shows.
LinkRate shown_by(const Node& node) {
  LinkRate most;
  for (const Port& port : node.all_ports()) {
    most = {std::max(most.width, port.phy.best.width), std::max(most.speed, port.phy.best.speed)};
  }
  if (const Chip* chip = chip_of(node)) {
    most.width = std::max<std::uint8_t>(most.width, 4);
    most.speed = most.speed < chip->lowest_sold ? std::uint8_t(chip->speed) : most.speed;
  }
  return most;
}

// The far end of a node's only cable, or null.
const Node* only_neighbor(const Node& node) {
  const Node* neighbor = nullptr;
  for (const Port& port : node.all_ports()) {
    if (const Port* peer = peer_of(port);
        peer != nullptr && std::exchange(neighbor, peer->node) != nullptr) {
      return nullptr;
    }
  }
  return neighbor;
}

}  // namespace

void widen_support(Node& node, std::uint8_t default_width) {
  LinkRate most = shown_by(node);
  most.width = std::max(most.width, default_width);
  // With nothing to compare its cable with, a node is taken to be as fast as its neighbour.
  if (const Node* neighbor = only_neighbor(node); neighbor != nullptr && chip_of(node) == nullptr) {
    most.speed = std::max(most.speed, shown_by(*neighbor).speed);
  }
  RateMasks masks = RateMasks::up_to(most);
  for (const Port& port : node.all_ports()) {
    masks = masks | RateMasks::up_to(port.phy.best);
  }
  for (Port& port : node.all_ports()) {
    port.phy.support(masks);
  }
}

}  // namespace softib::fabric
