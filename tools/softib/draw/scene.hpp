// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A picture of boxes and lines.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draw/style.hpp"

namespace softib::cli::picture {

// In points, with y upwards.
struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
};

// A node, or a group of switches.
struct Box {
  Nodes members;
  Texts texts;
  Point size;
  std::optional<Point> centre{};
  unsigned shade = 0;  // tells apart the switches of one plane or group
};

// A cubic Bézier curve.
using Curve = std::array<Point, 4>;

// All cables between two boxes.
struct Line {
  std::size_t from = 0;
  std::size_t to = 0;
  std::vector<const Cable*> cables{};
  Bundle bundle{};
  Texts label{};
  bool routed = false;  // the route goes this way
  // Graphviz chooses these if the boxes have no places.
  std::vector<Curve> curves{};
  std::optional<Point> label_at{};
};

struct Scene {
  // With a box for each set of nodes. The hosts that have none go in their switches' boxes.
  Scene(const Subject& shown, const std::vector<Nodes>& sets);

  // The size that any box fits in.
  [[nodiscard]] Point largest_box() const;
  // By box, the boxes that its lines go to.
  [[nodiscard]] std::vector<std::vector<std::size_t>> neighbours() const;

  const Subject& subject;
  std::vector<Box> boxes;
  std::vector<Line> lines;
  std::vector<bool> in_view;  // by node
};

Point label_size(const Line& line);

// The attributes name Graphviz's layout.
std::string scene_dot(const Scene& scene, std::string_view attributes, const Caption& caption);

}  // namespace softib::cli::picture
