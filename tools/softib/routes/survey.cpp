// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/survey.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "fabric/switch/rules.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kDetoursKept = 5;

using Sources = std::vector<std::size_t>;

bool has_dead_lane(const Tables& tables, std::uint8_t sl) {
  return std::ranges::any_of(tables.ports, [&](const RoutePort& port) {
    return std::ranges::any_of(port.vl_maps,
                               [&](std::uint64_t map) { return vl_in_map(map, sl) >= port.lanes; });
  });
}

// Hosts on one switch whose ports are programmed alike fare alike, so one trace serves them all.
// With a dead lane that hangs on each pair's SL, and on the port that it enters by.
std::vector<Sources> like_sources(const Tables& tables, std::uint8_t sl) {
  const auto rules_of = [](const RoutePort& port) {
    return std::tuple(port.state, port.enforcement, port.p_keys);
  };
  using Rules = decltype(rules_of(RoutePort{}));
  const bool each_alone = has_dead_lane(tables, sl);
  std::map<std::tuple<NodeIndex, std::size_t, Rules, Rules>, Sources> kinds;
  for (std::size_t host = 0; host < tables.hosts.size(); ++host) {
    const RoutePort& own = tables.ports[tables.hosts[host].port];
    const RoutePort& entry = own.peer != kNoPort ? tables.ports[own.peer] : own;
    const std::size_t apart = each_alone || !entry.on_switch ? host + 1 : 0;
    kinds[{entry.node, apart, rules_of(own), rules_of(entry)}].push_back(host);
  }
  std::vector<Sources> all;
  for (auto& [kind, sources] : kinds) {
    all.push_back(std::move(sources));
  }
  return all;
}

class Surveyor {
 public:
  Surveyor(const Tables& tables, Levels& levels)
      : tables_(tables), tracer_(tables, levels), gaps_(tables) {
    survey_.load.resize(tables.ports.size());
    survey_.turns.resize(tables.ports.size());
    for (const RoutePort& port : tables.ports) {
      has_inner_switch_.push_back(port.peer != kNoPort &&
                                  tables.live.nodes[tables.ports[port.peer].node].is_inner());
    }
    const std::uint64_t hosts = tables.hosts.size();
    survey_.pairs = hosts * (std::max<std::uint64_t>(hosts, 1) - 1);
  }

  void follow_from(const Sources& sources) {
    measure_from(tables_.ports[port_of(sources.front())].peer);
    std::uint64_t arrivals = 0;
    std::vector<std::uint64_t> at_itself(sources.size());
    auto member = sources.begin();
    for (std::size_t target = 0; target < tables_.hosts.size(); ++target) {
      const bool is_member = member != sources.end() && *member == target;
      const std::uint64_t weight = sources.size() - (is_member ? 1 : 0);
      const std::size_t source = sources[sources.front() == target && weight != 0 ? 1 : 0];
      const std::uint64_t arrived = weight != 0 ? follow(source, target, weight) : 0;
      arrivals += arrived;
      if (is_member) {
        at_itself[static_cast<std::size_t>(member++ - sources.begin())] = arrived;
      }
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      survey_.load[port_of(sources[i])] = arrivals - at_itself[i];
    }
    gaps_.close(sources);
  }

  Survey finish() {
    survey_.gaps = gaps_.finish();
    return std::move(survey_);
  }

 private:
  [[nodiscard]] PortIndex port_of(std::size_t host) const { return tables_.hosts[host].port; }

  // Gives the number of the target's LIDs that are reached.
  unsigned follow(std::size_t source, std::size_t target, std::uint64_t weight) {
    const HostPort& host = tables_.hosts[target];
    unsigned arrived = 0;
    for (unsigned i = 0; i < host.lid_count; ++i) {
      const Path& path =
          tracer_.trace(port_of(source), host.port, static_cast<std::uint16_t>(host.first_lid + i));
      if (path.arrives()) {
        ++arrived;
        count(path, weight);
      } else if (arrived == i) {
        survey_.unreachable += weight;
        gaps_.add(target, path, weight);
      }
    }
    return arrived;
  }

  // A vSwitch is part of its host, and so no hop.
  [[nodiscard]] unsigned inner_switch_at(PortIndex host) const {
    return has_inner_switch_[host] ? 1 : 0;
  }

  void count(const Path& path, std::uint64_t weight) {
    const unsigned hops = path.switches - std::min(path.switches, inner_switch_at(path.from) +
                                                                      inner_switch_at(path.to));
    survey_.by_hops.resize(std::max<std::size_t>(survey_.by_hops.size(), hops + 1));
    survey_.by_hops[hops] += weight;
    for (std::size_t i = 1; i < path.hops.size(); ++i) {
      survey_.load[path.hops[i].out] += weight;
      survey_.turns[path.hops[i - 1].out].set(tables_.ports[path.hops[i].out].number);
    }
    const unsigned shortest = distance_[tables_.ports[path.hops.back().out].node];
    if (path.last == path.to && path.switches > shortest) {
      survey_.longer += weight;
      keep({path.from, path.to, path.dlid, path.switches, shortest});
    }
  }

  void keep(const Detour& detour) {
    const auto excess = [](const Detour& each) { return each.switches - each.shortest; };
    std::vector<Detour>& kept = survey_.detours;
    kept.insert(std::ranges::upper_bound(kept, excess(detour), std::greater(), excess), detour);
    kept.resize(std::min(kept.size(), kDetoursKept));
  }

  // Counts the switches on the shortest way to each, from the one that a port is on.
  void measure_from(PortIndex entry) {
    distance_.assign(tables_.live.nodes.size(), 0);
    if (entry == kNoPort || !tables_.ports[entry].on_switch) {
      return;
    }
    std::vector<NodeIndex> queue{tables_.ports[entry].node};
    distance_[queue.front()] = 1;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const NodeIndex node = queue[next];
      for (PortIndex port = tables_.first_port[node]; port < tables_.first_port[node + 1]; ++port) {
        const RoutePort& out = tables_.ports[port];
        if (tables_.joins_switches(port) && rules::sends_data(out) &&
            distance_[tables_.ports[out.peer].node] == 0) {
          queue.push_back(tables_.ports[out.peer].node);
          distance_[queue.back()] = distance_[node] + 1;
        }
      }
    }
  }

  const Tables& tables_;
  Tracer tracer_;
  GapCollector gaps_;
  Survey survey_;
  std::vector<unsigned> distance_;      // by node
  std::vector<bool> has_inner_switch_;  // by port
};

}  // namespace

Survey survey_routes(const Tables& tables, Levels& levels, const StepReport& report) {
  Surveyor surveyor(tables, levels);
  std::size_t done = 0;
  for (const Sources& sources : like_sources(tables, levels.usual())) {
    report("Following routes", done, tables.hosts.size());
    surveyor.follow_from(sources);
    done += sources.size();
  }
  return surveyor.finish();
}

}  // namespace softib::cli
