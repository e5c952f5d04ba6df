// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/trace.hpp"

#include <array>

#include "base/keyed.hpp"
#include "error.hpp"
#include "fabric/switch/rules.hpp"

namespace softib::cli {
namespace {

using End = Path::End;

struct CauseRow {
  Cause key;
  std::string_view name;
  std::string_view words;
};

constexpr auto kCauses = keyed<6, CauseRow>({
    {Cause::kNone, "", ""},
    {Cause::kNoCable, "no_cable", "no cable"},
    {Cause::kNoRoute, "no_route", "no route"},
    {Cause::kLoop, "loop", "a loop"},
    {Cause::kDeadLane, "dead_lane", "a dead lane"},
    {Cause::kPartition, "partition", "a partition"},
});

// The words may name {node}, {port}, {lid}, {sl}, {key}, {from} and {to}.
struct EndRow {
  End key;
  Cause cause;
  std::string_view words;
};

constexpr auto kEnds = keyed<11, EndRow>({
    {End::kArrived, Cause::kNone, ""},
    {End::kNoCable, Cause::kNoCable, "no links that are up join {from} to {to}"},
    {End::kNoLid, Cause::kNoRoute, "{to} has no LID"},
    {End::kNoEntry, Cause::kNoRoute, "{node} has no entry for LID {lid}"},
    {End::kDeadLink, Cause::kNoRoute, "LID {lid} is sent by {port}, whose link is not Active"},
    {End::kAstray, Cause::kNoRoute, "LID {lid} is sent to {node}, which is not {to}"},
    {End::kTurnsBack, Cause::kLoop, "{node} would send LID {lid} back by {port}"},
    {End::kCircles, Cause::kLoop, "LID {lid} goes round and round, through {node}"},
    {End::kDeadLane, Cause::kDeadLane, "SL {sl} has no operational lane at {port}"},
    {End::kNoSharedKey, Cause::kPartition,
     "{from} and {to} share no partition in which either is a full member"},
    {End::kKeptOut, Cause::kPartition, "{port} does not let P_Key {key:#06x} pass"},
});

End end_for(DropReason reason) {
  switch (reason) {
    case DropReason::kNoLane:
      return End::kDeadLane;
    case DropReason::kInboundPartition:
    case DropReason::kOutboundPartition:
      return End::kKeptOut;
    case DropReason::kNoRoute:
      return End::kNoEntry;
    case DropReason::kLooping:
      return End::kTurnsBack;
    default:
      return End::kDeadLink;
  }
}

}  // namespace

std::uint8_t Levels::of(PortRef from, std::uint16_t dlid) {
  if (fixed_ || !trouble_.empty()) {
    return usual();
  }
  try {
    return ask_(from, dlid).value_or(usual());
  } catch (const Error& error) {
    trouble_ = error.what();
    return usual();
  }
}

std::string_view cause_name(Cause cause) {
  return kCauses.at(static_cast<std::size_t>(cause)).name;
}

std::string_view cause_words(Cause cause) {
  return kCauses.at(static_cast<std::size_t>(cause)).words;
}

Cause Path::cause() const { return kEnds.at(static_cast<std::size_t>(end)).cause; }

std::vector<Path::Hop> first_round(const Path& path) {
  std::vector<Path::Hop> hops;
  for (const Path::Hop& hop : path.hops) {
    if (std::ranges::count(hops, hop.out, &Path::Hop::out) != 0) {
      break;
    }
    hops.push_back(hop);
  }
  return hops;
}

std::string explain(const Tables& tables, const Path& path) {
  const auto name = [&](PortIndex port) {
    return tables.live.nodes[tables.ports[port].node].name();
  };
  return fmt::format(fmt::runtime(kEnds.at(static_cast<std::size_t>(path.end)).words),
                     fmt::arg("node", name(path.last)),
                     fmt::arg("port", tables.live.port_name(tables.ref_of(path.last))),
                     fmt::arg("lid", path.dlid), fmt::arg("sl", path.sl),
                     fmt::arg("key", path.p_key), fmt::arg("from", name(path.from)),
                     fmt::arg("to", name(path.to)));
}

const Path& Tracer::trace(PortIndex from, PortIndex to, std::uint16_t dlid) {
  if (trace(from, to, dlid, levels_.usual()).end != End::kDeadLane) {
    return path_;
  }
  const auto [known, is_new] = asked_.try_emplace({from, dlid});
  if (is_new) {
    known->second = levels_.of(tables_.ref_of(from), dlid);
  }
  return trace(from, to, dlid, known->second);
}

const Path& Tracer::trace(PortIndex from, PortIndex to, std::uint16_t dlid, std::uint8_t sl) {
  path_.hops.clear();
  path_.switches = 0;
  path_.from = path_.last = from;
  path_.to = to;
  path_.dlid = dlid;
  path_.sl = sl;
  if (tables_.island[from] != tables_.island[to] || dlid == 0) {
    path_.end = tables_.island[from] != tables_.island[to] ? End::kNoCable : End::kNoLid;
    return path_;
  }
  path_.end = End::kNoSharedKey;
  for (const std::uint16_t ours : tables_.ports[from].p_keys) {
    const auto matches = [&](std::uint16_t theirs) { return p_keys_match(ours, theirs); };
    if (path_.cause() == Cause::kPartition && tables_.ports[to].find_p_key(matches) != 0) {
      path_.p_key = ours;
      path_.end = walk();
    }
  }
  return path_;
}

End Tracer::stop(const RoutePort& at, End end) {
  path_.last = static_cast<PortIndex>(&at - tables_.ports.data());
  return end;
}

End Tracer::walk() {
  path_.hops.clear();
  path_.switches = 0;
  const RoutePort& target = tables_.ports[path_.to];
  for (const RoutePort* in = &tables_.ports[path_.from];;) {
    const RoutePort* out = in;
    if (in == &target || (!in->on_switch && !path_.hops.empty())) {
      return stop(*in, in == &target ? End::kArrived : End::kAstray);
    }
    if (in->on_switch) {
      ++path_.switches;
      out = tables_.look_up(in->node, path_.dlid);
      if (const rules::Refusal refusal = rules::relay(*in, out)) {
        // An entry that leads to the source is astray, as it is for the other hosts of that switch.
        return refusal == DropReason::kLooping && path_.hops.size() == 1 &&
                       !tables_.ports[path_.from].on_switch
                   ? stop(tables_.ports[path_.from], End::kAstray)
                   : stop(*in, end_for(*refusal));
      }
      if (out->number == 0) {
        return stop(*out, out == &target ? End::kArrived : End::kAstray);
      }
    }
    if (path_.hops.size() == rules::kMaxHops) {
      return stop(*in, End::kCircles);
    }
    std::uint8_t vl = 0;
    if (const rules::Refusal refusal =
            rules::leave(*out, in->on_switch ? in->number : 0, path_.sl, path_.p_key, vl)) {
      return stop(*out, end_for(*refusal));
    }
    path_.hops.push_back({static_cast<PortIndex>(out - tables_.ports.data()), vl});
    // What lies beyond a remote cable can't be seen.
    if (out->peer == kNoPort) {
      return stop(*out, End::kArrived);
    }
    in = &tables_.ports[out->peer];
    if (const rules::Refusal refusal = rules::enter(*in, path_.p_key)) {
      return refusal == DropReason::kNotListening ? stop(*out, End::kDeadLink)
                                                  : stop(*in, end_for(*refusal));
    }
  }
}

}  // namespace softib::cli
