// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A ring of lanes is also a ring of cables. Most routings have none of those, and then the SA is
// asked for no SL. Otherwise it is asked about a few paths along some rings, which shows a loop if
// all SLs are alike. Only if that shows none is it asked about every path that could be part of
// one.
#include "routes/credit_loops.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "fabric/switch/rules.hpp"
#include "routes/rings.hpp"

namespace softib::cli {
namespace {

using Vertex = RingFinder::Vertex;
using Group = std::vector<PortIndex>;

constexpr std::size_t kMostLoops = 8;
constexpr unsigned kPathsTriedPerTurn = 4;

void add_edge(RingFinder::Graph& graph, Vertex from, Vertex to) {
  if (std::ranges::find(graph[from], to) == graph[from].end()) {
    graph[from].push_back(to);
  }
}

std::span<const PortIndex> members_on(const Tables& tables, const Group& group, NodeIndex node) {
  return {std::ranges::lower_bound(group, tables.first_port[node]),
          std::ranges::lower_bound(group, tables.first_port[node + 1])};
}

// Calls visit(first, second) for each two ports by which a group's packets leave one after another.
template <typename Visit>
void for_each_turn(const Tables& tables, const Group& group, Visit visit) {
  const auto leads_on = [&](PortIndex port) {
    return tables.joins_switches(port) && rules::sends_data(tables.ports[port]);
  };
  for (const PortIndex first : group) {
    const PortIndex in = tables.ports[first].peer;
    if (!leads_on(first)) {
      continue;
    }
    for (const PortIndex second : members_on(tables, group, tables.ports[in].node)) {
      if (second != in && leads_on(second)) {
        visit(first, second);
      }
    }
  }
}

RingFinder::Graph cable_graph(const Tables& tables, const Survey& survey) {
  RingFinder::Graph graph(tables.ports.size());
  for (PortIndex port = 0; port < graph.size(); ++port) {
    if (!tables.joins_switches(port)) {
      continue;
    }
    const NodeIndex next = tables.ports[tables.ports[port].peer].node;
    for (PortIndex out = tables.first_port[next]; out < tables.first_port[next + 1]; ++out) {
      if (survey.turns[port][tables.ports[out].number] && tables.joins_switches(out)) {
        graph[port].push_back(out);
      }
    }
  }
  for (const auto& [mlid, group] : tables.groups) {
    for_each_turn(tables, group, [&](Vertex from, Vertex to) { add_edge(graph, from, to); });
  }
  return graph;
}

class LaneGraph {
 public:
  LaneGraph(const Tables& tables, const RingFinder& cables, Levels& levels)
      : tables_(tables), cables_(cables), levels_(levels), tracer_(tables, levels) {}

  // Adds those that take a turn, from one port to the next, which a predicate wants.
  template <typename Wanted>
  void add_paths_from(const HostPort& source, Wanted wanted) {
    const auto is_wanted = [&](const Path::Hop& first, const Path::Hop& second) {
      return wanted(first.out, second.out);
    };
    for (const HostPort& target : tables_.hosts) {
      for (unsigned i = 0; i < target.lid_count; ++i) {
        const auto dlid = static_cast<std::uint16_t>(target.first_lid + i);
        const Path& usual = tracer_.trace(source.port, target.port, dlid);
        if (usual.arrives() &&
            std::ranges::adjacent_find(usual.hops, is_wanted) != usual.hops.end()) {
          add_path(tracer_.trace(source.port, target.port, dlid,
                                 levels_.of(tables_.ref_of(source.port), dlid)));
        }
      }
    }
  }

  [[nodiscard]] bool are_suspects(PortIndex first, PortIndex second) const {
    return cables_.may_be_on_ring(first) && cables_.may_be_on_ring(second);
  }

  // A packet's lane hangs on the port that it came by, which may be any other member.
  void add_group(std::uint16_t mlid, const Group& group) {
    std::optional<std::uint8_t> sl;
    for_each_turn(tables_, group, [&](PortIndex first, PortIndex second) {
      if (!are_suspects(first, second)) {
        return;
      }
      sl = sl ? sl : levels_.of(asker_for(group, first), mlid);
      const RoutePort& out = tables_.ports[first];
      const Path::Hop next{second,
                           tables_.ports[second].vl_for(tables_.ports[out.peer].number, *sl)};
      for (const PortIndex input : members_on(tables_, group, out.node)) {
        const Path::Hop hop{first, out.vl_for(tables_.ports[input].number, *sl)};
        if (input != first && hop.vl < out.lanes && next.vl < tables_.ports[second].lanes) {
          add_turn(hop, next);
        }
      }
    });
  }

  [[nodiscard]] std::vector<CreditLoop> loops() const {
    std::vector<CreditLoop> found;
    RingFinder finder(graph_);
    for (std::vector<Vertex> ring; found.size() < kMostLoops && !(ring = finder.find()).empty();) {
      const std::vector<Vertex> reverse = reverse_of(ring);
      CreditLoop& loop = found.emplace_back(CreditLoop{{}, !reverse.empty()});
      std::ranges::transform(ring, std::back_inserter(loop.hops),
                             [&](Vertex each) { return lanes_[each]; });
      finder.remove(reverse);
      finder.remove(ring);
    }
    return found;
  }

 private:
  // Only a member is sure to be in the group's partition.
  [[nodiscard]] PortRef asker_for(const Group& group, PortIndex otherwise) const {
    const auto to_host = std::ranges::find_if(group, [&](PortIndex port) {
      return tables_.ports[port].peer != kNoPort && !tables_.joins_switches(port);
    });
    return tables_.ref_of(to_host != group.end() ? tables_.ports[*to_host].peer : otherwise);
  }

  void add_path(const Path& path) {
    for (std::size_t i = 1; i < path.hops.size(); ++i) {
      if (are_suspects(path.hops[i - 1].out, path.hops[i].out)) {
        add_turn(path.hops[i - 1], path.hops[i]);
      }
    }
  }

  void add_turn(Path::Hop first, Path::Hop second) {
    const Vertex from = vertex_of(first);
    const Vertex to = vertex_of(second);
    add_edge(graph_, from, to);
  }

  Vertex vertex_of(Path::Hop hop) {
    const auto [place, is_new] = vertices_.emplace(std::pair(hop.out, hop.vl), lanes_.size());
    if (is_new) {
      lanes_.push_back(hop);
      graph_.emplace_back();
    }
    return place->second;
  }

  // The same lanes of the same cables the other way round, if those are a ring too.
  [[nodiscard]] std::vector<Vertex> reverse_of(const std::vector<Vertex>& ring) const {
    std::vector<Vertex> reverse;
    for (auto each = ring.rbegin(); each != ring.rend(); ++each) {
      const auto found = vertices_.find({tables_.ports[lanes_[*each].out].peer, lanes_[*each].vl});
      if (found == vertices_.end()) {
        return {};
      }
      reverse.push_back(found->second);
    }
    for (std::size_t i = 0; i < reverse.size(); ++i) {
      if (std::ranges::count(graph_[reverse[i]], reverse[(i + 1) % reverse.size()]) == 0) {
        return {};
      }
    }
    return reverse;
  }

  const Tables& tables_;
  const RingFinder& cables_;
  Levels& levels_;
  Tracer tracer_;
  RingFinder::Graph graph_;
  std::vector<Path::Hop> lanes_;  // by vertex
  std::map<std::pair<PortIndex, std::uint8_t>, Vertex> vertices_;
};

// The turns of some rings, and of their reverses, each with the number of paths to try for it.
std::map<std::pair<PortIndex, PortIndex>, unsigned> sample_turns(const Tables& tables,
                                                                 RingFinder cables) {
  std::map<std::pair<PortIndex, PortIndex>, unsigned> turns;
  std::vector<Vertex> ring;
  for (std::size_t found = 0; found < 2 * kMostLoops && !(ring = cables.find()).empty(); ++found) {
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const PortIndex next = ring[(i + 1) % ring.size()];
      turns[{ring[i], next}] = kPathsTriedPerTurn;
      turns[{tables.ports[next].peer, tables.ports[ring[i]].peer}] = kPathsTriedPerTurn;
    }
    cables.remove(ring);
  }
  return turns;
}

}  // namespace

std::vector<CreditLoop> find_credit_loops(const Tables& tables, const Survey& survey,
                                          Levels& levels, const StepReport& report) {
  const RingFinder::Graph graph = cable_graph(tables, survey);
  const RingFinder cables(graph);
  if (cables.find().empty()) {
    return {};
  }
  LaneGraph lanes(tables, cables, levels);
  for (const auto& [mlid, group] : tables.groups) {
    lanes.add_group(mlid, group);
  }
  auto turns = sample_turns(tables, cables);
  std::vector<bool> starts_turn(tables.ports.size());
  for (const auto& [turn, paths] : turns) {
    starts_turn[turn.first] = true;
  }
  std::set<NodeIndex> switches;
  for (const HostPort& source : tables.hosts) {
    const PortIndex entry = tables.ports[source.port].peer;
    if (entry != kNoPort && switches.insert(tables.ports[entry].node).second) {
      lanes.add_paths_from(source, [&](PortIndex first, PortIndex second) {
        const auto turn = starts_turn[first] ? turns.find({first, second}) : turns.end();
        return turn != turns.end() && turn->second != 0 && turn->second-- != 0;
      });
    }
  }
  if (std::vector<CreditLoop> loops = lanes.loops(); !loops.empty()) {
    return loops;
  }
  for (std::size_t done = 0; done < tables.hosts.size(); ++done) {
    report("Asking for service levels", done, tables.hosts.size());
    lanes.add_paths_from(tables.hosts[done], [&](PortIndex first, PortIndex second) {
      return lanes.are_suspects(first, second);
    });
  }
  return lanes.loops();
}

}  // namespace softib::cli
