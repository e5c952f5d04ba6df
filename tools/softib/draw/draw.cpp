// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Chooses what is in a picture, and its layout.
#include "draw/draw.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "draw/dragonfly.hpp"
#include "draw/matrix.hpp"
#include "draw/place.hpp"
#include "text.hpp"

namespace softib::cli::picture {
namespace {

// Past these, lines are a fog.
constexpr std::size_t kMostTreeLinks = 64;
constexpr std::size_t kMostDragonflyLinks = 200;
constexpr std::size_t kMostOnCircle = 24;
constexpr std::size_t kMostMatrixCells = 128 * 64;
constexpr std::size_t kMostLinksUnderRoute = kMostDragonflyLinks;
// Switches to place, or lines to lead round them. Past this, it is slow.
constexpr std::size_t kMostForNeato = 300;

constexpr std::string_view kFixed = "layout=nop2";

std::vector<Nodes> singly(const Nodes& nodes) {
  std::vector<Nodes> sets;
  std::ranges::transform(nodes, std::back_inserter(sets), [](NodeIndex one) { return Nodes{one}; });
  return sets;
}

void add_once(Nodes& nodes, NodeIndex index) {
  if (std::ranges::count(nodes, index) == 0) {
    nodes.push_back(index);
  }
}

// "1-4,7".
std::string port_list(const std::vector<unsigned>& ports) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ports.size(); first = ++last) {
    while (last + 1 < ports.size() && ports[last + 1] == ports[last] + 1) {
      ++last;
    }
    text += fmt::format("{}{}{}", first == 0 ? "" : ",", ports[first],
                        first == last ? "" : fmt::format("-{}", ports[last]));
  }
  return text;
}

class Painter {
 public:
  Painter(const Topology& topology, const Request& request)
      : topology_(topology),
        request_(request),
        subject_(topology, request),
        switches_(topology),
        tiers_(topology, switches_) {}

  std::string paint() {
    if (request_.around) {
      return neighbourhood(*request_.around);
    }
    switch (request_.layout) {
      case Layout::kTiers:
        return in_tiers(all_but_folded());
      case Layout::kMatrix:
        return matrix();
      case Layout::kGroups: {
        const std::vector<Nodes> groups =
            tiers_.is_tree ? std::vector<Nodes>{} : find_dragonfly(switches_);
        return groups.empty() ? tree_groups() : dragonfly(groups, true);
      }
      case Layout::kAuto:
        break;
    }
    return by_shape();
  }

 private:
  std::string by_shape() {
    const std::size_t count = switches_.all.size();
    const bool small_tree = tiers_.is_tree && switches_.links <= kMostTreeLinks;
    // Two leaves and two spines make a ring too.
    const std::optional<Torus> torus =
        small_tree && count <= 8 ? std::nullopt : find_torus(switches_);
    if (request_.route &&
        switches_.links > (tiers_.is_tree && !torus ? kMostTreeLinks : kMostLinksUnderRoute)) {
      return route_alone();
    }
    if (torus) {
      return on_torus(*torus);
    }
    if (const std::vector<Nodes> groups = find_dragonfly(switches_); !groups.empty()) {
      return dragonfly(groups, switches_.links > kMostDragonflyLinks);
    }
    if (!tiers_.is_tree && count <= kMostOnCircle) {
      return on_circle(singly(switches_.all), {}, "");
    }
    if (!tiers_.is_tree && count <= kMostForNeato) {
      return finish(Scene(subject_, with_strays(singly(switches_.all))),
                    fmt::format(R"(layout=neato, overlap=false, sep="+24", splines={})",
                                switches_.links <= kMostForNeato),
                    "");
    }
    if (small_tree || !tiers_.is_tree || request_.hosts == HostStyle::kShow) {
      return in_tiers(all_but_folded());
    }
    const std::size_t cells = tiers_.between(1, 1).size() * tiers_.between(2, 2).size();
    return tiers_.top == 2 && cells <= kMostMatrixCells ? matrix() : tree_groups();
  }

  [[nodiscard]] Nodes all_but_folded() const {
    Nodes nodes;
    for (NodeIndex index = 0; index < topology_.nodes.size(); ++index) {
      if (!subject_.is_folded(index)) {
        nodes.push_back(index);
      }
    }
    return nodes;
  }

  // With a box for each host that has no switch to be listed in.
  [[nodiscard]] std::vector<Nodes> with_strays(std::vector<Nodes> sets) const {
    for (NodeIndex index = 0; index < topology_.nodes.size(); ++index) {
      if (!topology_.nodes[index].is_switch() && switches_.peers[index].empty()) {
        sets.push_back({index});
      }
    }
    return sets;
  }

  [[nodiscard]] Caption caption(const std::vector<bool>& in_view, const std::string& shape,
                                const std::string& key) const {
    const std::string summary = subject_.summary();
    Caption caption{request_.route ? request_.route->title : shape, {}, subject_.peak()};
    if (caption.title.empty()) {
      caption.title = summary;
    } else {
      caption.lines.push_back({summary});
    }
    if (!key.empty()) {
      caption.lines.push_back({key});
    }
    if (request_.route && !request_.route->hops.empty()) {
      caption.lines.push_back(
          {"An arrow names the port that it leaves and the port that it enters"});
    }
    std::ranges::move(subject_.notes(in_view), std::back_inserter(caption.lines));
    return caption;
  }

  [[nodiscard]] std::string finish(Scene scene, std::string_view layout, const std::string& shape,
                                   const std::string& key = "") const {
    if (layout == kFixed) {
      place_labels(scene);
    }
    const bool counted =
        std::ranges::any_of(scene.lines, [](const Line& line) { return line.bundle.count > 1; });
    const char* count_key = key.empty() ? "×N marks a line of N cables" : ". ×N marks N cables";
    return scene_dot(scene, layout, caption(scene.in_view, shape, counted ? key + count_key : key));
  }

  [[nodiscard]] std::string in_tiers(Nodes nodes) const {
    sort_by_name(topology_, nodes);
    Scene scene(subject_, singly(nodes));
    place_in_tiers(scene, tiers_);
    return finish(std::move(scene), kFixed, "");
  }

  [[nodiscard]] std::string matrix() const {
    return matrix_dot(subject_, tiers_,
                      caption(std::vector<bool>(topology_.nodes.size(), true), "", ""));
  }

  [[nodiscard]] std::string tree_groups() const {
    Scene scene(subject_, with_strays(tiers_.groups()));
    place_sideways(scene, tiers_, std::nullopt);
    return finish(std::move(scene), kFixed, "");
  }

  [[nodiscard]] std::string on_circle(const std::vector<Nodes>& sets, std::vector<std::size_t> runs,
                                      const std::string& shape) const {
    Scene scene(subject_, with_strays(sets));
    if (const std::size_t strays = scene.boxes.size() - sets.size(); runs.empty() || strays != 0) {
      runs.push_back(runs.empty() ? scene.boxes.size() : strays);
    }
    place_on_circle(scene, runs);
    return finish(std::move(scene), kFixed, shape);
  }

  [[nodiscard]] std::string on_torus(const Torus& torus) const {
    const auto [x, y, z] = torus.sizes;
    Nodes nodes = switches_.all;
    if (y == 1) {
      std::ranges::sort(nodes, {}, [&](NodeIndex index) { return torus.places[index][0]; });
      return on_circle(singly(nodes), {}, switches_.links < x ? "Open ring" : "Ring");
    }
    Scene scene(subject_, with_strays(singly(nodes)));
    place_on_torus(scene, torus);
    return finish(std::move(scene), kFixed,
                  fmt::format("{}x{}{} torus", x, y, z == 1 ? "" : fmt::format("x{}", z)),
                  fmt::format("{}A stub wraps round to the far end of its line",
                              z == 1 ? "" : "The third dimension runs on the slant. "));
  }

  [[nodiscard]] std::string dragonfly(const std::vector<Nodes>& groups, bool closed) const {
    const std::string shape = "Dragonfly of " + count_of(groups.size(), "group");
    Nodes nodes;
    std::vector<std::size_t> runs;
    for (const Nodes& group : groups) {
      nodes.insert(nodes.end(), group.begin(), group.end());
      runs.push_back(group.size());
    }
    return closed ? on_circle(groups, {}, shape) : on_circle(singly(nodes), runs, shape);
  }

  [[nodiscard]] std::string route_alone() const {
    Nodes nodes;
    for (const Route::Hop& hop : request_.route->hops) {
      add_once(nodes, hop.out.node);
      if (const Cable* cable = topology_.cable_at(hop.out)) {
        add_once(nodes, cable->other_end(hop.out).node);
      }
    }
    for (const Route::Mark& mark : request_.route->marks) {
      add_once(nodes, mark.node);
    }
    Scene scene(subject_, singly(nodes));
    const std::string key = "Only the nodes on its way are drawn";
    if (request_.route->loop) {
      place_on_circle(scene, {nodes.size()});
    } else if (tiers_.is_tree) {
      place_in_tiers(scene, tiers_);
    } else {
      return finish(std::move(scene), "layout=dot, ranksep=0.3", "", key);
    }
    return finish(std::move(scene), kFixed, "", key);
  }

  // What is below the node on its left, and the rest on its right. A host's switches alone would
  // say little, so their peers are there too.
  [[nodiscard]] std::string neighbourhood(NodeIndex middle) const {
    Nodes nodes{middle};
    subject_.for_each_cable(middle, [&](const Cable& /*cable*/, NodeIndex peer) {
      if (request_.hosts != HostStyle::kFold || !subject_.is_folded(peer)) {
        add_once(nodes, peer);
      }
    });
    const bool is_switch = topology_.nodes[middle].is_switch();
    const std::size_t hubs = is_switch ? 1 : nodes.size();
    for (std::size_t i = 1; i < hubs; ++i) {
      for (const NodeIndex peer : switches_.peers[nodes[i]]) {
        add_once(nodes, peer);
      }
    }
    Scene scene(subject_, singly(nodes));
    std::erase_if(scene.lines, [&](const Line& line) { return line.from >= hubs; });
    for (Line& line : scene.lines) {
      if (is_switch && tiers_.of[nodes[line.to]] < tiers_.of[middle]) {
        std::swap(line.from, line.to);
      }
      std::array<std::vector<unsigned>, 2> ports;
      for (const Cable* cable : line.cables) {
        for (const PortRef end : cable->ends) {
          ports.at(end.node == nodes[line.from] ? 0 : 1).push_back(end.port);
        }
      }
      std::ranges::for_each(ports, std::ranges::sort);
      line.label.insert(line.label.begin(),
                        {fmt::format("[{}]—[{}]", port_list(ports[0]), port_list(ports[1]))});
    }
    place_sideways(scene, tiers_, 0);
    return finish(std::move(scene), kFixed, "Around " + subject_.name(middle),
                  "A line names the ports at its left and right ends");
  }

  const Topology& topology_;
  const Request& request_;
  Subject subject_;
  Switches switches_;
  Tiers tiers_;
};

}  // namespace

std::string draw_dot(const Topology& topology, const Request& request) {
  return Painter(topology, request).paint();
}

}  // namespace softib::cli::picture
