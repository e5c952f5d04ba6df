// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/routes.hpp"

#include <algorithm>

#include "commands/address.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "view/routes.hpp"

namespace softib::cli {
namespace {

Tables tables_of(Fabric& fabric) {
  Progress progress;
  progress.show("Reading the tables");
  return fabric.tables();
}

// A switch's own port. A host with several stands for its first that is Active, as in a ping.
PortRef end_of_path(const Topology& live, const std::string& name) {
  const Target target = find_end(live, name);
  const Node& node = live.nodes[target.node];
  const auto active = std::ranges::find(node.ports, PortState::kActive, &Port::state);
  const auto usual =
      static_cast<unsigned>(active != node.ports.end() ? active - node.ports.begin() : 1);
  return {target.node, node.is_switch() ? 0 : target.port.value_or(usual)};
}

void show_paths(const RoutesOptions& options) {
  LiveRoutes routes(options.sl);
  const std::vector<Path> paths = routes.paths(options.from, options.to);
  std::string text;
  for (const Path& path : paths) {
    text += path_text(routes.tables(), path);
  }
  Output().write(options.json ? paths_json(routes.tables(), paths) : text);
  if (const auto lost = std::ranges::find_if_not(paths, &Path::arrives); lost != paths.end()) {
    throw Error("{} does not reach {}", host_name(routes.tables(), lost->from),
                host_name(routes.tables(), lost->to));
  }
}

}  // namespace

LiveRoutes::LiveRoutes(std::optional<std::uint8_t> sl)
    : tables_(tables_of(fabric_)),
      levels_(
          [this](PortRef from, std::uint16_t dlid) {
            return fabric_.service_level(address_in(tables_.live, from), dlid);
          },
          sl) {}

void warn_of_levels(const Levels& levels) {
  if (!levels.trouble().empty()) {
    tell("warning: SL 0 is assumed, as the SA can't be asked: " + levels.trouble());
  }
}

Analysis LiveRoutes::analyse() {
  Analysis analysis = [&] {
    Progress progress;
    return Analysis(tables_, levels_,
                    [&](std::string_view step, std::size_t done, std::size_t total) {
                      progress.show(step, done, total);
                    });
  }();
  warn_of_levels(levels_);
  return analysis;
}

std::vector<Path> LiveRoutes::paths(const std::string& from, const std::string& to) {
  const PortRef source = end_of_path(tables_.live, from);
  HostPort target = tables_.host_at(end_of_path(tables_.live, to));
  if (const auto lid = lid_in_name(to)) {
    target = {target.port, static_cast<std::uint16_t>(*lid), 1};
  }
  Tracer tracer(tables_, levels_);
  std::vector<Path> found;
  for (unsigned i = 0; i < target.lid_count; ++i) {
    const auto dlid = static_cast<std::uint16_t>(target.first_lid + i);
    const Path& usual = tracer.trace(tables_.index_of(source), target.port, dlid);
    found.push_back(usual.arrives()
                        ? tracer.trace(usual.from, target.port, dlid, levels_.of(source, dlid))
                        : usual);
  }
  warn_of_levels(levels_);
  return found;
}

void run(const RoutesOptions& options) {
  if (options.from.empty() != options.to.empty()) {
    throw UsageError("give both FROM and TO for one path, or neither for all");
  }
  if (!options.from.empty()) {
    if (options.against) {
      throw UsageError("--against compares all pairs, and takes no FROM and TO");
    }
    return show_paths(options);
  }
  const std::optional<Score> before =
      options.against ? std::optional(read_score(*options.against)) : std::nullopt;
  LiveRoutes routes(options.sl);
  const Analysis analysis = routes.analyse();
  std::optional<Comparison> comparison;
  std::string text = routes_text(routes.tables(), analysis, options.top);
  if (before) {
    const Score now = analysis.score(routes.tables());
    text += "\n" + comparison_text(comparison.emplace(*before, now), now, options.top);
  }
  Output().write(options.json ? routes_json(routes.tables(), analysis, comparison) : text);

  if (analysis.survey.unreachable != 0) {
    throw Error("{} can't be reached", count_of(analysis.survey.unreachable, "pair"));
  }
  if (!analysis.loops.empty()) {
    throw Error("the routes have a credit loop");
  }
  if (comparison && !comparison->worse.empty()) {
    throw Error("the routes got worse, in {}", comparison->worse.front().words);
  }
}

}  // namespace softib::cli
