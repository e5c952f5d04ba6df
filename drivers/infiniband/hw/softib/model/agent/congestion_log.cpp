// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// CongestionLog, IBA A10.4.3.5.
#include "agent/congestion.hpp"

namespace softib::agent {
namespace {

constinit LockClass congestion_log_class{"softib_congestion_log", {}};

template <typename Log>
void add_entry(Log& log, std::uint32_t& next, typename Log::Entry entry, std::uint64_t time_ns) {
  entry.time_stamp = congestion_time_stamp(time_ns);
  log.entries[next++ % log.entries.size()] = entry;
  log.events.set(saturating_sum<std::uint16_t>(log.events.get(), 1));
}

template <typename Log>
Log read_log(Log& log, std::uint64_t time_ns) {
  log.time_stamp = congestion_time_stamp(time_ns);
  return std::exchange(log, Log{.entries = log.entries});
}

}  // namespace

CongestionLog::CongestionLog() : lock_(congestion_log_class) {}

void CongestionLog::note_mark(std::uint8_t port, SwitchCongestionLog::Entry entry,
                              std::uint64_t time_ns) {
  const Guard guard(lock_);
  switch_.ports.add(port);
  add_entry(switch_, next_, entry, time_ns);
}

void CongestionLog::note_threshold(CaCongestionLog::Entry entry, std::uint64_t time_ns) {
  const Guard guard(lock_);
  ca_.levels.set(ca_.levels.get() | 1U << entry.sl_and_service.high());
  add_entry(ca_, next_, entry, time_ns);
}

SwitchCongestionLog CongestionLog::read_switch(std::uint64_t time_ns) {
  const Guard guard(lock_);
  return read_log(switch_, time_ns);
}

CaCongestionLog CongestionLog::read_ca(std::uint64_t time_ns) {
  const Guard guard(lock_);
  return read_log(ca_, time_ns);
}

}  // namespace softib::agent
