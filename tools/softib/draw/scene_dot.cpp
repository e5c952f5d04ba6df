// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "draw/scene.hpp"

namespace softib::cli::picture {
namespace {

constexpr double kPointsPerInch = 72;
constexpr double kArrowLength = 12;
constexpr double kArrowOvershoot = 5;
constexpr std::array<std::string_view, 3> kShades{kSwitchFill, "#ffffff", "#b4cbe2"};

std::string at(Point point) { return fmt::format("{:.1f},{:.1f}", point.x, point.y); }

std::string id_of(const Scene& scene, std::size_t box) {
  return guid_text(scene.subject.topology.nodes[scene.boxes[box].members[0]].guid);
}

std::string box_dot(const Scene& scene, std::size_t index) {
  const Box& box = scene.boxes[index];
  const Node& node = scene.subject.topology.nodes[box.members[0]];
  const bool out = box.members.size() == 1 && scene.subject.is_out(box.members[0]);
  const bool routed =
      std::ranges::count(box.texts, Tone::kRoute, &Text::tone) != 0 ||
      (scene.subject.request.route && std::ranges::any_of(scene.lines, [&](const Line& line) {
         return line.routed && (line.from == index || line.to == index);
       }));
  const bool stressed = routed || scene.subject.request.around == box.members[0];
  const Tone tone = out ? Tone::kDown : (stressed ? Tone::kRoute : Tone::kPlain);
  std::string_view fill = node.is_switch() ? kShades.at(box.shade % kShades.size()) : kHostFill;
  if (out || !node.device.empty()) {
    fill = wash(out ? Tone::kDown : Tone::kAttached);
  }
  return fmt::format(R"(  "{}" [label=<{}>, shape=box, margin=0, width={:.2f}, height={:.2f}, )"
                     R"(style="filled{}{}", fillcolor="{}", color="{}", penwidth={}{}];)"
                     "\n",
                     id_of(scene, index), markup(box.texts, "<br/>"), box.size.x / kPointsPerInch,
                     box.size.y / kPointsPerInch, node.is_switch() ? "" : ",rounded",
                     out ? ",dashed" : "", fill, ink(tone), tone == Tone::kPlain ? 0.8 : 2,
                     box.centre ? fmt::format(R"(, pos="{}")", at(*box.centre)) : "");
}

std::string stroke(const Scene& scene, const Line& line) {
  const Subject& subject = scene.subject;
  const Bundle& bundle = line.bundle;
  const Tone tone = bundle.tone();
  std::string color(kCableColor);
  double width = 1 + std::log2(std::max<std::size_t>(bundle.count, 1)) / 2;
  if (line.routed) {
    color = ink(Tone::kRoute);
    width = 3;
  } else if (subject.peak() != 0 && bundle.trunk && bundle.up() != 0) {
    color = heat(bundle.load, subject.peak()).color;
    width = heat(bundle.load, subject.peak()).width;
  } else if (tone != Tone::kPlain) {
    color = ink(tone);
    width = std::max(width, 2.2);
  } else {
    // The more lines there are, the fainter, so that they show structure and hide nothing.
    const bool background = bundle.count == 0 || subject.request.route;
    const double opacity =
        std::clamp(2400 / std::sqrt(scene.lines.size()), 20.0, background ? 100.0 : 255.0);
    color += fmt::format("{:02x}", static_cast<unsigned>(opacity));
  }
  return fmt::format(R"(color="{}", penwidth={:.1f}, style={})", color, width,
                     bundle.count == 0 ? "dotted" : (bundle.up() == 0 ? "dashed" : "solid"));
}

// An arrow's curve ends where its head begins. The head's wide pen reaches past its tip.
std::string spline(Curve curve, bool arrow) {
  std::string tip;
  if (arrow) {
    const Point last = curve[3] - curve[2];
    const Point unit = last * (1 / std::max(1.0, std::hypot(last.x, last.y)));
    tip = "e," + at(curve[3] - unit * kArrowOvershoot) + " ";
    curve[2] = curve[2] - unit * kArrowLength;
    curve[3] = curve[3] - unit * kArrowLength;
  }
  return fmt::format("{}{} {} {} {}", tip, at(curve[0]), at(curve[1]), at(curve[2]), at(curve[3]));
}

std::string label_of(const Line& line) {
  return fmt::format(R"(label=<<table border="0" cellspacing="0" cellpadding="1" bgcolor="{}">)"
                     "<tr><td>{}</td></tr></table>>",
                     wash(line.bundle.tone()), markup(line.label, ", "));
}

std::string line_dot(const Scene& scene, const Line& line) {
  std::string text = fmt::format(R"(  "{}" -- "{}" [{})", id_of(scene, line.from),
                                 id_of(scene, line.to), stroke(scene, line));
  if (line.routed) {
    text += ", dir=forward, arrowsize=0.8";
  }
  if (!line.curves.empty()) {
    std::vector<std::string> splines;
    for (const Curve& curve : line.curves) {
      splines.push_back(spline(curve, line.routed));
    }
    text += fmt::format(R"(, pos="{}")", fmt::join(splines, ";"));
  }
  if (!line.label.empty() && line.curves.empty()) {
    text += ", " + label_of(line);
  }
  return text + "];\n";
}

}  // namespace

std::string scene_dot(const Scene& scene, std::string_view attributes, const Caption& caption) {
  std::string text = graph_head(attributes, caption);
  for (std::size_t i = 0; i < scene.boxes.size(); ++i) {
    text += box_dot(scene, i);
  }
  for (const Line& line : scene.lines) {
    text += line_dot(scene, line);
    // As a node it is drawn after all lines; as the edge's own, later lines would cross it out.
    if (line.label_at) {
      text += fmt::format("  label_{}_{} [shape=plain, pos=\"{}\", {}];\n", line.from, line.to,
                          at(*line.label_at), label_of(line));
    }
  }
  return text + "}\n";
}

}  // namespace softib::cli::picture
