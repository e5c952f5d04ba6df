// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/place.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace softib::cli::picture {
namespace {

// Where a line from the middle of a box to a point leaves the box.
Point edge_of(const Box& box, Point towards) {
  const Point way = towards - *box.centre;
  return *box.centre + way * std::min(box.size.x / 2 / std::max(std::abs(way.x), 1e-6),
                                      box.size.y / 2 / std::max(std::abs(way.y), 1e-6));
}

Curve between(const Box& from, const Box& to) {
  return straight(edge_of(from, *to.centre), edge_of(to, *from.centre));
}

}  // namespace

Curve straight(Point from, Point to) {
  return {from, from + (to - from) * (1.0 / 3), from + (to - from) * (2.0 / 3), to};
}

double room_for_labels(const Scene& scene) {
  double room = 30;
  for (const Line& line : scene.lines) {
    room = std::max(room, label_size(line).x + (line.routed ? 36 : 8));
  }
  return room;
}

void place_on_torus(Scene& scene, const Torus& torus) {
  const Point box = scene.largest_box();
  const double room = room_for_labels(scene);
  const double planes = torus.sizes[2];
  // No two planes share a row or a column, so no line crosses a box.
  const Point slant{box.x / 2 + 22, -box.y - 24};
  const std::array<Point, 3> axes{Point{slant.x * (planes - 1) + box.x + room + 10, 0},
                                  Point{0, slant.y * planes - 24}, slant};
  const auto place_of = [&](std::size_t i) { return torus.places[scene.boxes[i].members[0]]; };
  double strays = 0;
  for (std::size_t i = 0; i < scene.boxes.size(); ++i) {
    const auto [x, y, z] = place_of(i);
    Box& each = scene.boxes[i];
    each.size = box;
    each.shade = z;
    each.centre = scene.subject.topology.nodes[each.members[0]].is_switch()
                      ? axes[0] * x + axes[1] * y + axes[2] * z
                      : axes[0] * strays++ + axes[1] * (torus.sizes[1] + 0.5);
  }
  for (Line& line : scene.lines) {
    const Box& from = scene.boxes[line.from];
    const Box& to = scene.boxes[line.to];
    line.curves = {between(from, to)};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const double steps = real(place_of(line.from)[axis]) - place_of(line.to)[axis];
      if (line.bundle.trunk && std::abs(steps) > 1) {
        const Point way = axes[axis] * std::copysign(1.0, steps);
        const Point stub =
            way * ((axis == 0 ? room : (axis == 1 ? 36 : 18)) / std::hypot(way.x, way.y));
        const Point exit = edge_of(from, *from.centre + way);
        const Point entry = edge_of(to, *to.centre - way);
        line.curves = {straight(exit, exit + stub), straight(entry - stub, entry)};
      }
    }
  }
}

void place_on_circle(Scene& scene, const std::vector<std::size_t>& runs) {
  const Point box = scene.largest_box();
  const bool grouped = runs.size() > 1;
  const double gap = grouped ? 0.7 : 0;
  const double slots = std::max(3.0, real(scene.boxes.size()) + gap * real(runs.size()));
  const double step = std::hypot(box.x, box.y) + (grouped ? 0 : room_for_labels(scene));
  const double radius = step / 2 / std::sin(std::numbers::pi / slots);
  std::vector<std::size_t> run_of;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    run_of.insert(run_of.end(), runs[run], run);
  }
  for (std::size_t i = 0; i < scene.boxes.size(); ++i) {
    const double angle = 2 * std::numbers::pi * (real(i) + gap * real(run_of[i])) / slots;
    scene.boxes[i].centre = Point{std::sin(angle), std::cos(angle)} * radius;
    scene.boxes[i].shade =
        run_of[i] % 2 == 0 ? (run_of[i] + 1 == runs.size() && grouped ? 2 : 0) : 1;
  }
  for (Line& line : scene.lines) {
    const Box& from = scene.boxes[line.from];
    const Box& to = scene.boxes[line.to];
    const double apart = std::abs(real(line.from) - real(line.to));
    line.curves = {between(from, to)};
    if (!grouped) {
      continue;
    }
    // A line leaves along the radius, so that it clears the boxes beside its own.
    const bool local = run_of[line.from] == run_of[line.to];
    const double rise = local ? step * (0.5 * apart - 0.15) : -std::min(radius / 2, step);
    const Point first = edge_of(from, *from.centre * (local ? 2 : 0));
    const Point last = edge_of(to, *to.centre * (local ? 2 : 0));
    line.curves = {
        {first, first + *from.centre * (rise / radius), last + *to.centre * (rise / radius), last}};
  }
}

}  // namespace softib::cli::picture
