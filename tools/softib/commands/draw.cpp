// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/draw.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "commands/files.hpp"
#include "commands/routes.hpp"
#include "commands/traffic.hpp"
#include "draw/draw.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/select.hpp"
#include "units.hpp"
#include "view/traffic.hpp"

namespace softib::cli {
namespace {

// The words are in the order of the enumeration.
template <typename Enum>
Enum choice(std::string_view option, const std::string& word,
            const std::vector<std::string_view>& words) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    throw UsageError("{} takes {} or {}, not \"{}\"", option,
                     fmt::join(words.begin(), words.end() - 1, ", "), words.back(), word);
  }
  return static_cast<Enum>(found - words.begin());
}

std::string picture_format(const std::string& path) {
  const std::string extension = lower(std::filesystem::path(path).extension().string());
  if (extension.empty() || extension == ".dot" || extension == ".gv") {
    return "dot";
  }
  if (extension != ".svg" && extension != ".png" && extension != ".pdf") {
    throw UsageError("can't tell the format of \"{}\"; end it in .svg, .png, .pdf or .dot", path);
  }
  return extension.substr(1);
}

picture::Request request_of(const DrawOptions& options) {
  using picture::Layout;
  const auto layout =
      choice<Layout>("--layout", options.layout, {"auto", "tiers", "groups", "matrix"});
  const int routes = (options.loop ? 1 : 0) + (options.path.empty() ? 0 : 1);
  if (routes + (options.around ? 1 : 0) > 1) {
    throw UsageError("choose one of --path, --loop and --around");
  }
  if (options.congestion && (routes != 0 || options.around || options.load)) {
    throw UsageError("--congestion goes with none of --path, --loop, --around and --load");
  }
  const bool routed = routes != 0 || options.congestion;
  if (routed && layout != Layout::kAuto && layout != Layout::kTiers) {
    throw UsageError("--layout {} has no line for each hop; leave it out", options.layout);
  }
  if (options.around && layout != Layout::kAuto) {
    throw UsageError("--around has a layout of its own; leave --layout out");
  }
  if ((routed || options.load) && !options.file.empty()) {
    throw UsageError("a file has no routes; load it, run a subnet manager, and leave FILE out");
  }
  return {choice<picture::HostStyle>("--hosts", options.hosts, {"auto", "show", "fold"}), layout};
}

Topology topology_to_draw(const std::string& path) {
  if (path.empty()) {
    Fabric fabric;
    Progress progress;
    progress.show("Reading the fabric");
    return fabric.snapshot();
  }
  TopologyFile file = read_and_warn(path);
  if (file.scenario && file.scenario->attached) {
    name_devices(file.topology, *file.scenario->attached);
  }
  return std::move(file.topology);
}

void add_hops(picture::Route& route, const Tables& tables, const std::vector<Path::Hop>& hops) {
  for (const Path::Hop hop : hops) {
    route.hops.push_back({tables.ref_of(hop.out), hop.vl});
  }
}

// There is a path for each LID of the target.
picture::Route route_of(const Tables& tables, const std::vector<Path>& paths) {
  using picture::Tone;
  const Path& first = paths.at(0);
  const auto lost = std::ranges::find_if_not(paths, &Path::arrives);
  picture::Route route;
  route.title =
      fmt::format("{} {} {}", host_name(tables, first.from),
                  lost == paths.end() ? "to" : "does not reach", host_name(tables, first.to));
  route.marks = {{tables.ports[first.from].node, {"from", Tone::kRoute}},
                 {tables.ports[first.to].node, {"to", Tone::kRoute}}};
  for (const Path& path : paths) {
    add_hops(route, tables, path.hops);
  }
  if (lost != paths.end()) {
    if (!lost->hops.empty()) {
      route.marks.push_back({tables.ports[lost->last].node, {"lost here", Tone::kDown}});
    }
    route.notes = {{explain(tables, *lost), Tone::kDown}};
  } else if (paths.size() > 1) {
    route.title += fmt::format(", at its {} LIDs", paths.size());
  } else {
    route.title += fmt::format(": {}, SL {}", count_of(first.switches, "switch"), first.sl);
  }
  return route;
}

picture::Route route_of(const Tables& tables, const std::vector<CreditLoop>& loops) {
  if (loops.empty()) {
    throw Error("the routes have no credit loop to draw");
  }
  picture::Route route;
  route.loop = true;
  route.title = "A credit loop of " + count_of(loops[0].hops.size(), "cable");
  route.notes = {{"Packets on each arrow can wait for room on the next one, for ever"}};
  if (loops.size() > 1) {
    route.notes.push_back({fmt::format("softib routes lists {} more", loops.size() - 1)});
  }
  add_hops(route, tables, loops[0].hops);
  return route;
}

// Arrows lead from the ports that wait towards the roots.
picture::Route route_of(const Topology& live, const VirtualClock& clock) {
  using picture::Tone;
  constexpr std::size_t kMostOfEach = 48;
  constexpr double kLeastWait = 0.05;
  Congestion congestion(live, clock.window_ns);
  std::erase_if(congestion.waiting, [](const PortShare& each) { return each.share < kLeastWait; });
  picture::Route route;
  route.title = fmt::format("Congestion over {}: {}, {}", format_duration(clock.window_ns),
                            count_of(congestion.roots.size(), "root"),
                            count_of(congestion.waiting.size(), "waiting port"));
  const auto add = [&](const std::vector<PortShare>& ports, const char* what, Tone tone) {
    for (const auto& [port, share] : first_of(ports, kMostOfEach)) {
      route.hops.push_back({port, 0, {fmt::format("{} {}", what, percent(share)), tone}});
      if (!live.nodes[port.node].is_switch()) {
        route.marks.push_back({port.node, {"held back", tone}});
      } else if (const NodeIndex far = live.cable_at(port)->other_end(port).node;
                 !live.nodes[far].is_switch()) {
        route.marks.push_back({far, {"gets too much", tone}});
      }
    }
    if (ports.size() > kMostOfEach) {
      route.notes.push_back({fmt::format("{} of each kind are drawn, the worst", kMostOfEach)});
    }
  };
  add(congestion.roots, "root, queued", Tone::kDown);
  add(congestion.waiting, "waits", Tone::kFault);
  return route;
}

std::optional<picture::Route> any_congestion(const Topology& live) {
  const std::optional<VirtualClock> clock = Fabric().info().clock;
  picture::Route route = clock ? route_of(live, *clock) : picture::Route{};
  return route.hops.empty() ? std::nullopt : std::optional(std::move(route));
}

std::vector<std::uint64_t> load_by_cable(const Tables& tables, const Survey& survey) {
  std::vector<std::uint64_t> load;
  bool any = false;
  for (const Cable& cable : tables.live.cables) {
    const PortIndex port = tables.index_of(cable.ends[0]);
    load.push_back(std::max(survey.load[port], survey.load[tables.index_of(cable.ends[1])]));
    any = any || (load.back() != 0 && tables.joins_switches(port));
  }
  if (!any) {
    tell("warning: no path crosses a cable between switches, so there is no load to show");
  }
  return load;
}

std::string picture_of(const DrawOptions& options, picture::Request request) {
  const auto dot = [&](const Topology& topology) {
    if (options.around) {
      request.around = find_node(topology, *options.around);
    }
    return picture::draw_dot(topology, request);
  };
  if (!options.load && !options.loop && options.path.empty()) {
    const Topology topology = topology_to_draw(options.file);
    if (options.congestion) {
      Fabric fabric;
      request.route = route_of(topology, clock_of(fabric));
    } else if (options.file.empty() && !options.around &&
               request.layout == picture::Layout::kAuto) {
      request.route = any_congestion(topology);
    }
    return dot(topology);
  }
  LiveRoutes routes;
  const Tables& tables = routes.tables();
  if (!options.path.empty()) {
    request.route = route_of(tables, routes.paths(options.path.at(0), options.path.at(1)));
  }
  if (options.load || options.loop) {
    const Analysis analysis = routes.analyse();
    if (options.loop) {
      request.route = route_of(tables, analysis.loops);
    }
    if (options.load) {
      request.load = load_by_cable(tables, analysis.survey);
    }
  }
  return dot(tables.live);
}

}  // namespace

void run(const DrawOptions& options) {
  const std::string format = picture_format(options.output);
  const std::string dot = picture_of(options, request_of(options));
  if (format == "dot") {
    Output(options.output).write(dot);
    return;
  }
  Progress progress;
  progress.show("Rendering " + options.output);
  render_with_graphviz(dot, options.output, format);
}

}  // namespace softib::cli
