// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which lane a port sends on next, IBA 7.6.9.
#pragma once

#include <array>
#include <cstdint>

#include "fabric/topology/node.hpp"

namespace softib::fabric::timed {

constexpr unsigned kDataLanes = 15;

// A set of lanes has a bit for each.
class Arbiter {
 public:
  // Takes a port's tables, and gives the lanes that have a weight in either. While there are none,
  // or the port has one lane, all lanes weigh the same. Needs the fabric's mutex.
  std::uint16_t configure(const Port& port);
  void restart();

  // One of some lanes, each of which has a weight. charge() must follow.
  std::uint8_t choose(std::uint16_t ready);
  void charge(std::uint16_t blocks);

 private:
  struct Entry {
    std::uint8_t vl = 0;
    std::uint8_t weight = 0;
    // What its last packet took beyond its turn comes off the next. So shares follow the weights,
    // even if those are less than a packet.
    std::int16_t blocks_left = 0;
  };

  struct Table {
    std::uint8_t choose(std::uint16_t ready);

    std::array<Entry, kDataLanes> entries;
    std::uint16_t lanes = 0;
    std::uint8_t current = 0;
  };

  Table high_;
  Table low_;
  std::uint32_t high_blocks_ = 0;  // Sent since the low table's last chance.
  std::uint8_t high_limit_ = 0;
  bool chose_high_ = false;
};

}  // namespace softib::fabric::timed
