// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/journal/journal.hpp"

#include <algorithm>

#include "agent/events.hpp"
#include "base/work.hpp"

namespace softib::fabric {
namespace {

constinit LockClass journal_class{"softib_journal", {}};

void publish(const Incident& incident, std::uint64_t count, softib_incident& made) {
  made = {};
  made.count = count;
  made.node_guid = incident.node_guid;
  made.port = incident.port;
  made.qp_failed = incident.kind() == Incident::Kind::kFailure;
  made.mistake = incident.kind() == Incident::Kind::kMistake;
  made.deadlock = incident.kind() == Incident::Kind::kDeadlock;
  made.next_guid = made.deadlock ? incident.address : 0;
  made.next_port = incident.next_port;
  made.wr_id = incident.wr_id;
  made.process.pid = incident.pid;
  std::ranges::copy(incident.process, made.process.name);
  made.qpn = incident.qpn;
  made.reason = reason_name(incident.reason);
  Text text(&made.words);
  text << incident;
}

[[gnu::noinline]] void trace(const Incident& incident, std::uint32_t count) {
  softib_incident made;
  publish(incident, count, made);
  softib_os_trace(&made);
}

}  // namespace

Journal::Journal() : lock_(journal_class) {}

Journal::Entry& Journal::Log::entry_for(const Incident& incident) {
  for (std::uint32_t age = 1; age <= kRepeatReach; ++age) {
    if (Entry& earlier = entries[(next - age) % entries.size()]; earlier.incident == incident) {
      return earlier;
    }
  }
  return entries[next++ % entries.size()] = {incident};
}

void Journal::note(Port& port, const Incident& incident, std::uint32_t count) {
  if (softib_os_tracing()) {
    trace(incident, count);
  }
  const Node& node = *port.node;
  if (const std::uint64_t news = record(port, incident, count, agent::is_watched(node, true))) {
    agent::announce(node, {"incident", port.number, news, true}, reason_name(incident.reason), ": ",
                    incident);
  }
}

// Gives the count to announce, or 0.
std::uint64_t Journal::record(Port& port, const Incident& incident, std::uint32_t count,
                              bool watched) {
  const Guard guard(lock_);
  if (port.reason_counts.empty()) {
    port.reason_counts = Array<std::uint64_t>::make(kReasons, Alloc::kNoWait);
  }
  if (!port.reason_counts.empty()) {
    port.reason_counts[incident.reason] += count;
  }
  Entry& entry = logs_[static_cast<unsigned>(incident.kind())].entry_for(incident);
  entry.count += count;
  entry.last_ns = now_ns();
  entry.untold = watched ? entry.untold + count : 0;
  if (!watched || entry.last_ns < entry.quiet_until_ns) {
    return 0;
  }
  entry.quiet_until_ns = entry.last_ns + kSecondNs;
  return std::exchange(entry.untold, 0);
}

void Journal::note_drop(Port& port, const Burst& burst, DropReason reason) {
  note(port,
       {.node_guid = port.node->guid,
        .port = port.number,
        .reason = reason_number(reason),
        .slid = burst.slid,
        .dlid = burst.dlid,
        .p_key = burst.p_key,
        .qpn = burst.dest_qp,
        .key = burst.q_key},
       burst.packets);
}

void Journal::note_failure(Port& port, const Failure& failure) {
  note(port,
       {.node_guid = port.node->guid,
        .port = port.number,
        .reason = reason_number(failure.reason),
        .key_fault = failure.key_fault,
        .dlid = failure.peer_lid,
        .qpn = failure.qpn,
        .peer_qpn = failure.peer_qpn,
        .key = failure.key,
        .rights = failure.rights,
        .address = failure.address,
        .length = failure.length,
        .wr_id = failure.wr_id,
        .pid = failure.process.pid,
        .process = std::to_array(failure.process.name)},
       1);
}

void Journal::note_deadlock(Port& port, std::uint8_t vl, const Port& next,
                            std::uint32_t ring_length) {
  note(port,
       {.node_guid = port.node->guid,
        .port = port.number,
        .next_port = next.number,
        .reason = reason_number(DropReason::kDeadlock),
        .key = vl,
        .address = next.node->guid,
        .length = ring_length},
       1);
}

bool Journal::query(std::uint32_t index, softib_incident& found) {
  const Guard guard(lock_);
  const Entry& entry = logs_[index / kKeptOfEachKind].entries[index % kKeptOfEachKind];
  if (entry.count != 0) {
    publish(entry.incident, entry.count, found);
    found.age_ns = now_ns() - entry.last_ns;
  }
  return entry.count != 0;
}

std::uint64_t Journal::next_count(const Port& port, std::uint32_t& reason) {
  const Guard guard(lock_);
  for (; reason < port.reason_counts.size(); ++reason) {
    if (port.reason_counts[reason] != 0) {
      return port.reason_counts[reason];
    }
  }
  return 0;
}

}  // namespace softib::fabric
