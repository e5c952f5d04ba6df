// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/link_errors.hpp"

#include <softib/rates.hpp>

#include "agent/traps.hpp"
#include "fabric/time/event_queue.hpp"

namespace softib::fabric::timed {
namespace {

// A lane takes a symbol time for each byte.
constexpr std::uint64_t kWatchdogSymbols = 400'000;
// Flow control packets fare as the others do. A few bad packets, far apart, say nothing of them.
constexpr std::uint32_t kLeastSilentPackets = 32;

}  // namespace

void LinkErrors::configure(const Port& port) {
  damaged_threshold_ = port.error_thresholds >> 4;
  overrun_threshold_ = port.error_thresholds & 0xf;
  if (port.phy.up()) {
    watchdog_ps_ = kWatchdogSymbols * 8 * kMicrosecondPs / data_mbps(1, port.phy.active.speed);
  }
}

void LinkErrors::note_damaged(Port& port, std::uint64_t now_ps) {
  if (++damaged_ > damaged_threshold_) {
    damaged_ = 0;
    port.counters.add(SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS, 1);
    agent::trap_link_error(*port.node, port, TrapNumber::kLinkIntegrity);
  }
  if (silent_packets_++ == 0) {
    silent_since_ps_ = now_ps;
  } else if (silent_packets_ >= kLeastSilentPackets &&
             elapsed(silent_since_ps_, now_ps) >= watchdog_ps_) {
    silent_packets_ = 0;
    agent::trap_link_error(*port.node, port, TrapNumber::kFlowControlWatchdog);
  }
}

void LinkErrors::note_overrun(Port& port) {
  if (++overruns_ > overrun_threshold_) {
    overruns_ = 0;
    port.counters.add(SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, 1);
    agent::trap_link_error(*port.node, port, TrapNumber::kBufferOverrun);
  }
}

bool LinkErrors::note_sound() {
  silent_packets_ = overruns_ = 0;
  damaged_ -= damaged_ != 0 ? 1 : 0;
  return damaged_ != 0;
}

}  // namespace softib::fabric::timed
