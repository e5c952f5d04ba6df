// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/inspect.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "commands/address.hpp"
#include "commands/cut_off.hpp"
#include "control/fabric.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/adapters.hpp"
#include "topology/select.hpp"
#include "topology/writer.hpp"
#include "view/incidents.hpp"
#include "view/json.hpp"
#include "view/table.hpp"
#include "view/traffic.hpp"

namespace softib::cli {
namespace {

Topology live_topology() {
  Fabric fabric;
  Progress progress;
  progress.show("Reading the fabric");
  return fabric.snapshot();
}

std::string strict_line(const StrictOptions& strict) {
  const std::optional<std::uint64_t> seed = strict.chosen_seed();
  return seed ? fmt::format("The adapters are strict, with seed {}\n", *seed) : "";
}

}  // namespace

void run(const ShowOptions& options) {
  Fabric fabric;
  if (options.node.empty()) {
    Topology topology = live_topology();
    mark_islands(fabric, topology);
    const FabricInfo info = fabric.info();
    Output().write(options.json ? fabric_json(topology, info.defaults, info.clock)
                                : fabric_table(topology) + strict_line(info.defaults.strict) +
                                      (info.clock ? clock_lines(*info.clock) : ""));
    return;
  }
  std::vector<NodeIndex> nodes;
  Topology topology = look_up(fabric, {options.node}, [&](const Topology& live) {
    nodes = select_nodes(live, options.node);
  });
  if (is_pattern(topology, options.node)) {
    mark_islands(fabric, topology);
  } else {
    mark_if_cut_off(fabric, topology, nodes.front());
  }
  if (options.json) {
    Output().write(is_pattern(topology, options.node) ? nodes_json(topology, nodes)
                                                      : node_json(topology, nodes.front()));
    return;
  }
  std::string tables;
  for (const NodeIndex index : nodes) {
    tables += (tables.empty() ? "" : "\n") + node_table(topology, index);
  }
  Output().write(tables);
}

void run(const WhyOptions& options) {
  if (options.mistakes && options.counts) {
    throw UsageError("give --mistakes or --counts, not both");
  }
  Fabric fabric;
  if (options.mistakes && !fabric.info().defaults.strict.enabled) {
    throw Error("the fabric was loaded without --strict, so nothing looks for mistakes");
  }
  std::vector<Incident> recent = fabric.recent_incidents();
  std::erase_if(recent, [&](const Incident& each) { return options.mistakes && !each.mistake; });
  std::set<Guid> guids;
  const auto note_nodes = [&](const std::vector<Incident>& incidents) {
    std::ranges::transform(incidents, std::inserter(guids, guids.end()), &Incident::node);
  };
  note_nodes(recent);
  const PlaceFilter filter(fabric, options.place, guids);
  std::vector<Incident> totals = options.counts || (options.json && !options.mistakes)
                                     ? fabric.incident_totals(filter.nodes())
                                     : std::vector<Incident>{};
  note_nodes(totals);
  for (const Incident& incident : recent) {
    guids.insert(incident.waits_for ? incident.waits_for->node : incident.node);
  }
  const auto elsewhere = [&](const Incident& each) { return !filter.admits(each.node, each.port); };
  std::erase_if(recent, elsewhere);
  std::erase_if(totals, elsewhere);
  const Places places(fabric.nodes(guids));
  if (options.json) {
    Output().write(incidents_json(places, recent, totals));
  } else if ((options.counts ? totals : recent).empty()) {
    Output().write(options.mistakes ? "No mistake was seen\n"
                                    : "No packet was dropped and no QP failed\n");
  } else {
    Output().write(options.counts ? totals_table(places, totals) : incident_lines(places, recent));
  }
  if (options.mistakes && !recent.empty()) {
    throw Error("strict adapters have seen {}", count_of(recent.size(), "mistake"));
  }
}

void run(const SaveOptions& options) {
  Topology topology = live_topology();
  if (options.all) {
    Fabric fabric;
    fabric.read_growths(topology);
    topology = without_inner_nodes(std::move(topology));
    const FabricInfo info = fabric.info();
    Output(options.file).write(write_scenario(topology, info.defaults, info.rate));
  } else {
    topology = without_inner_nodes(std::move(topology));
    Output(options.file).write(write_topology(topology, "saved by softib"));
  }
  const auto down = std::ranges::count(topology.cables, false, &Cable::link_up);
  if (down != 0 && !options.all) {
    tell(fmt::format(
        "warning: left out {} whose link is down, as ibnetdiscover would; --all keeps all",
        count_of(static_cast<std::size_t>(down), "cable")));
  }
  if (!topology.remotes.empty()) {
    tell(fmt::format("warning: left out {} to other machines; ibnetdiscover sees the whole subnet",
                     count_of(topology.remotes.size(), "cable")));
  }
}

}  // namespace softib::cli
