// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a port makes of a run of bad packets: the thresholds and the watchdog of IBA 7.12.2.
#pragma once

#include <cstdint>

#include "fabric/topology/node.hpp"

namespace softib::fabric::timed {

// Each counts the error and raises its trap when its threshold is passed, and starts afresh.
class LinkErrors {
 public:
  // Needs the fabric's mutex.
  void configure(const Port& port);

  void note_damaged(Port& port, std::uint64_t now_ps);
  void note_overrun(Port& port);
  // False once nothing is left of the errors, and later packets need not be noted.
  bool note_sound();

 private:
  std::uint64_t watchdog_ps_ = 0;
  std::uint64_t silent_since_ps_ = 0;
  std::uint32_t silent_packets_ = 0;
  std::uint8_t damaged_ = 0;  // Less one for each sound packet.
  std::uint8_t overruns_ = 0;
  std::uint8_t damaged_threshold_ = 0;
  std::uint8_t overrun_threshold_ = 0;
};

}  // namespace softib::fabric::timed
