// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/draw.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>
#include <vector>

#include "text.hpp"
#include "topology/lookup.hpp"
#include "view/tiers.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kMostHostsShown = 32;
constexpr std::size_t kMostLabelledBundles = 24;
constexpr std::size_t kMostTroublesListed = 12;
constexpr std::size_t kLabelColumns = 20;

// In points, for a monospaced font of size 10.
constexpr double kCharacterWidth = 6.1;
constexpr double kTextLineHeight = 12;
constexpr double kPadding = 12;
constexpr double kGap = 10;
constexpr double kLongestLine = 2400;
constexpr double kPointsPerInch = 72;
// Graphviz can't render a bitmap beyond 32,767 pixels a side.
constexpr double kLargestSideInches = 160;

constexpr std::string_view kDownColor = "#d62728";
constexpr std::string_view kFaultColor = "#e07b00";

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  std::vector<std::string> lines;
  Point centre;
  Point size;
  std::size_t tier = 0;
};

bool troubled(const Cable& cable) { return !cable.link_up || cable.fault.any(); }

std::string trouble_text(const Cable& cable) {
  return cable.link_up ? cable.fault.describe() : "down";
}

std::string_view trouble_color(const Cable& cable) {
  return cable.link_up ? kFaultColor : kDownColor;
}

// The rate of most cables, which the title gives once.
Rate usual_rate(const Topology& topology) {
  std::map<std::pair<std::uint8_t, Speed>, std::size_t> counts{{{Rate{}.width, Rate{}.speed}, 0}};
  for (const Cable& cable : topology.cables) {
    ++counts[{cable.running_rate().width, cable.running_rate().speed}];
  }
  const auto [width, speed] =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  return {width, speed};
}

// Inside a DOT string, a backslash starts an escape and an ampersand an HTML entity.
std::string escape(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      result += '\\';
    }
    result += c;
    if (c == '&') {
      result += "amp;";
    }
  }
  return result;
}

std::string label_name(const Node& node) {
  const std::string name = node.name();
  const std::string_view brief = short_name(name);
  return name.starts_with("MF0;") && !brief.empty() ? std::string(brief) : name;
}

std::vector<std::string> wrap(std::string_view text) {
  std::vector<std::string> lines;
  while (display_width(text) > kLabelColumns) {
    std::string_view line = truncate_utf8(text, kLabelColumns);
    if (const std::size_t at = line.find_last_of(" -:/"); at != std::string_view::npos && at > 0) {
      line = line.substr(0, at + 1);
    }
    lines.emplace_back(trim(line));
    text = trim(text.substr(line.size()));
  }
  lines.emplace_back(text);
  return lines;
}

class Picture {
 public:
  Picture(const Topology& topology, HostStyle style)
      : topology_(topology),
        usual_rate_(usual_rate(topology)),
        shown_(topology.nodes.size()),
        boxes_(topology.nodes.size()) {
    const auto hosts =
        static_cast<std::size_t>(std::ranges::count_if(topology.nodes, &Node::is_host));
    const bool fold =
        style == HostStyle::kFold || (style == HostStyle::kAuto && hosts > kMostHostsShown);
    for (NodeIndex index = 0; index < shown_.size(); ++index) {
      shown_[index] = !foldable(index) || (!fold && topology.nodes[index].is_host());
    }
    for (NodeIndex index = 0; index < shown_.size(); ++index) {
      if (shown_[index]) {
        fill_box(index);
      }
    }
    place(arrange_in_tiers(topology, shown_));
  }

  std::string dot() && {
    print(
        "graph fabric {{\n"
        "  graph [layout=nop2, outputorder=edgesfirst, splines=line, pad=0.3, size={}, "
        "fontname=monospace, labelloc=t, label=\"{}\\n \"];\n"
        "  node [shape=box, fixedsize=true, fontname=monospace, fontsize=10, color=\"#33475b\"];\n"
        "  edge [fontname=monospace, fontsize=9];\n",
        kLargestSideInches, title());
    for (NodeIndex index = 0; index < shown_.size(); ++index) {
      if (shown_[index]) {
        write_box(index);
      }
    }
    write_cables();
    return std::move(text_) + "}\n";
  }

 private:
  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  template <typename Visit>
  void for_each_cable(NodeIndex index, Visit visit) const {
    for (unsigned port = 1; port <= topology_.nodes[index].port_count(); ++port) {
      if (const Cable* cable = topology_.cable_at({index, port})) {
        visit(*cable, cable->other_end({index, port}).node);
      }
    }
  }

  [[nodiscard]] bool foldable(NodeIndex index) const {
    const Node& node = topology_.nodes[index];
    bool cabled = false;
    bool ordinary = node.type == NodeType::kCa && node.device.empty();
    for_each_cable(index, [&](const Cable& cable, NodeIndex peer) {
      cabled = true;
      ordinary = ordinary && !troubled(cable) && topology_.nodes[peer].is_switch();
    });
    return cabled && ordinary;
  }

  void fill_box(NodeIndex index) {
    const Node& node = topology_.nodes[index];
    Box& box = boxes_[index];
    box.lines = wrap(label_name(node));
    std::vector<NodeIndex> folded;
    for_each_cable(index, [&](const Cable& /*cable*/, NodeIndex peer) {
      if (!shown_[peer] && topology_.nodes[peer].is_host() &&
          std::ranges::find(folded, peer) == folded.end()) {
        folded.push_back(peer);
      }
    });
    if (!folded.empty()) {
      box.lines.push_back("+ " + count_of(folded.size(), "host"));
    }
    if (!node.device.empty()) {
      box.lines.push_back(printable(node.device));
    }
    for (const std::string& line : box.lines) {
      box.size.x = std::max(box.size.x, static_cast<double>(display_width(line)) * kCharacterWidth);
    }
    box.size = {box.size.x + kPadding,
                static_cast<double>(box.lines.size()) * kTextLineHeight + kPadding};
  }

  // The boxes of a tier get one size, which is returned with the gap between two.
  Point equalize(const std::vector<NodeIndex>& row) {
    Point size;
    for (const NodeIndex index : row) {
      size = {std::max(size.x, boxes_[index].size.x), std::max(size.y, boxes_[index].size.y)};
    }
    for (const NodeIndex index : row) {
      boxes_[index].size = size;
    }
    return {size.x + kGap, size.y + kGap};
  }

  // A long tier wraps, a column at a time, so that neighbours stay together.
  void place(const std::vector<std::vector<NodeIndex>>& rows) {
    std::vector<Point> cells;
    std::vector<std::size_t> lines;
    constexpr double kWidthPerLabelledBox = 130;
    double width = 0;
    for (const auto& row : rows) {
      cells.push_back(equalize(row));
      const auto most_columns =
          static_cast<std::size_t>(std::max(kLongestLine / cells.back().x, std::sqrt(row.size())));
      lines.push_back(std::max<std::size_t>(1, (row.size() + most_columns - 1) / most_columns));
      const std::size_t columns = (row.size() + lines.back() - 1) / lines.back();
      width =
          std::max({width, static_cast<double>(columns) * cells.back().x,
                    static_cast<double>(std::min<std::size_t>(columns, 6)) * kWidthPerLabelledBox});
    }
    tier_gap_ = std::max(90.0, width / 9);
    double y = 0;
    for (std::size_t tier = 0; tier < rows.size(); ++tier) {
      const std::vector<NodeIndex>& row = rows[tier];
      const std::size_t depth = lines[tier];
      const std::size_t columns = (row.size() + depth - 1) / depth;
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::size_t column = i / depth;
        boxes_[row[i]].tier = tier;
        boxes_[row[i]].centre = {
            (static_cast<double>(column) + 0.5) * width / static_cast<double>(columns),
            y + (static_cast<double>(depth - i % depth) - 0.5) * cells[tier].y};
      }
      y += row.empty() ? 0 : static_cast<double>(depth) * cells[tier].y + tier_gap_;
    }
  }

  [[nodiscard]] std::string end_label(PortRef end) const {
    return fmt::format("{}/{}", escape(label_name(topology_.nodes[end.node])), end.port);
  }

  // The counts, and the troubled cables by name, since they are hard to follow in a dense picture.
  [[nodiscard]] std::string title() const {
    std::string text = topology_.counts().describe();
    if (!topology_.cables.empty()) {
      const bool all = std::ranges::all_of(topology_.cables, [this](const Cable& cable) {
        return cable.running_rate() == usual_rate_;
      });
      text += fmt::format(", {} {}", all ? "all" : "most", rate_name(usual_rate_));
    }
    std::size_t troubles = 0;
    for (const Cable& cable : topology_.cables) {
      if (troubled(cable) && ++troubles <= kMostTroublesListed) {
        text += fmt::format("\\n{} to {}: {}", end_label(cable.ends[0]), end_label(cable.ends[1]),
                            trouble_text(cable));
      }
    }
    if (troubles > kMostTroublesListed) {
      text += fmt::format("\\nand {} more", troubles - kMostTroublesListed);
    }
    return text;
  }

  void write_box(NodeIndex index) {
    const Node& node = topology_.nodes[index];
    const Box& box = boxes_[index];
    std::vector<std::string> lines;
    std::ranges::transform(box.lines, std::back_inserter(lines), escape);
    const std::string_view ca_color = node.device.empty() ? "#f2f2f2" : "#c7e9c0";
    std::string outline;
    for_each_cable(index, [&](const Cable& cable, NodeIndex /*peer*/) {
      if (troubled(cable)) {
        outline = fmt::format(R"(, color="{}", penwidth=2)", trouble_color(cable));
      }
    });
    print(
        "  \"{0}\" [label=\"{1}\", tooltip=\"{2} {0}\", pos=\"{3:.0f},{4:.0f}\", width={5:.2f}, "
        "height={6:.2f}, style=\"{7}\", fillcolor=\"{8}\"{9}];\n",
        guid_text(node.guid), fmt::join(lines, "\\n"), escape(escape(node.name())), box.centre.x,
        box.centre.y, box.size.x / kPointsPerInch, box.size.y / kPointsPerInch,
        node.is_switch() ? "filled" : "filled,rounded", node.is_switch() ? "#d6e6f5" : ca_color,
        outline);
  }

  [[nodiscard]] std::string bundle_label(const std::vector<const Cable*>& cables) const {
    const Rate rate = cables[0]->running_rate();
    const bool unusual =
        rate != usual_rate_ && std::ranges::all_of(cables, [rate](const Cable* cable) {
          return cable->running_rate() == rate;
        });
    if (cables.size() == 1) {
      return unusual ? rate_name(rate) : "";
    }
    return unusual ? fmt::format("{} × {}", cables.size(), rate_name(rate))
                   : count_of(cables.size(), "cable");
  }

  // Sound cables between two nodes are one line. Troubled ones are drawn singly, over the rest.
  void write_cables() {
    std::map<std::pair<NodeIndex, NodeIndex>, std::vector<const Cable*>> bundles;
    std::vector<const Cable*> troubles;
    for (const Cable& cable : topology_.cables) {
      if (troubled(cable)) {
        troubles.push_back(&cable);
      } else if (shown_[cable.ends[0].node] && shown_[cable.ends[1].node]) {
        bundles[std::minmax(cable.ends[0].node, cable.ends[1].node)].push_back(&cable);
      }
    }
    // The more lines there are, the fainter, so that they show structure and hide nothing.
    const auto opacity = static_cast<unsigned>(
        std::clamp(1800 / std::sqrt(static_cast<double>(bundles.size() + 1)), 20.0, 255.0));
    for (const auto& [ends, cables] : bundles) {
      write_line(ends.first, ends.second,
                 bundles.size() <= kMostLabelledBundles ? bundle_label(cables) : "",
                 fmt::format(R"(color="#5a6b7b{:02x}", fontcolor="#33475b", penwidth={:.1f})",
                             opacity, std::sqrt(cables.size())));
    }
    for (const Cable* cable : troubles) {
      write_line(cable->ends[0].node, cable->ends[1].node, trouble_text(*cable),
                 fmt::format(R"(color="{0}", fontcolor="{0}", penwidth={1:.1f}, style={2})",
                             trouble_color(*cable), 1.5 + tier_gap_ / 90,
                             cable->link_up ? "solid" : "dashed"));
    }
  }

  // A line between tiers is straight, and one within a tier an arch. Each further line between the
  // same two nodes bends further out.
  void write_line(NodeIndex a, NodeIndex b, std::string_view label, std::string_view style) {
    const double earlier = lines_between_[std::minmax(a, b)]++;
    if (std::tie(boxes_[a].tier, boxes_[a].centre.x) >
        std::tie(boxes_[b].tier, boxes_[b].centre.x)) {
      std::swap(a, b);
    }
    const Box& low = boxes_[a];
    const Box& high = boxes_[b];
    const bool flat = low.tier == high.tier;
    const double spread = a == b ? low.size.x / 4 : 0;
    const Point from{low.centre.x - spread, low.centre.y + low.size.y / 2};
    const Point to{high.centre.x + spread, high.centre.y + (flat ? 0.5 : -0.5) * high.size.y};
    const Point bend =
        flat ? Point{0, 24 + (to.x - from.x) / 4 + 32 * earlier} : Point{48 * earlier, 0};
    const auto control = [&](double t) {
      return Point{std::lerp(from.x, to.x, t) + bend.x, std::lerp(from.y, to.y, t) + bend.y};
    };
    const Point first = control(flat ? 0.1 : 1.0 / 3);
    const Point second = control(flat ? 0.9 : 2.0 / 3);
    print(R"(  "{}" -- "{}" [{}, pos="{:.0f},{:.0f} {:.0f},{:.0f} {:.0f},{:.0f} {:.0f},{:.0f}")",
          guid_text(topology_.nodes[a].guid), guid_text(topology_.nodes[b].guid), style, from.x,
          from.y, first.x, first.y, second.x, second.y, to.x, to.y);
    if (!label.empty()) {
      // Lines meet at the upper end and cross in the middle, so labels go near the lower end.
      const double t = flat ? 0.5 : 0.3 + 0.25 * std::fmod(earlier, 3);
      const double bulge = 3 * t * (1 - t);
      print(R"(, label=<<table border="0" cellpadding="1" bgcolor="white"><tr><td>{}</td></tr>)"
            R"(</table>>, lp="{:.0f},{:.0f}")",
            label, std::lerp(from.x, to.x, t) + bulge * bend.x,
            std::lerp(from.y, to.y, t) + bulge * bend.y);
    }
    print("];\n");
  }

  const Topology& topology_;
  Rate usual_rate_;
  std::vector<bool> shown_;
  std::vector<Box> boxes_;
  std::map<std::pair<NodeIndex, NodeIndex>, unsigned> lines_between_;
  double tier_gap_ = 0;
  std::string text_;
};

}  // namespace

std::string draw_dot(const Topology& topology, HostStyle style) {
  return Picture(topology, style).dot();
}

}  // namespace softib::cli
