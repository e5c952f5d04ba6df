// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fixed places for boxes, lines and labels. Graphviz's own layouts don't know these shapes, and dot
// takes minutes over a large tree.
#pragma once

#include <vector>

#include "draw/scene.hpp"
#include "draw/tiers.hpp"
#include "draw/torus.hpp"

namespace softib::cli::picture {

inline double real(std::size_t count) { return static_cast<double>(count); }

Curve straight(Point from, Point to);

// The room that a line needs between two boxes, for the labels that must not be left out.
double room_for_labels(const Scene& scene);

// A row for each tier, with the hosts at the bottom.
void place_in_tiers(Scene& scene, const Tiers& tiers);

// As trees that lie on their side, so that a long tier is a list and the lines are level. Lower
// tiers are to the left of a root. The other roots are the highest boxes.
void place_sideways(Scene& scene, const Tiers& tiers, std::optional<std::size_t> root);

// A grid, with the third dimension on the slant. A cable that wraps round is a stub at each end.
// Boxes that are no switch go below.
void place_on_torus(Scene& scene, const Torus& torus);

// Clockwise in their order, with a gap after each run of so many. Lines within a run go outside.
void place_on_circle(Scene& scene, const std::vector<std::size_t>& runs);

// Each where it covers no box and no other label. Troubles and the route come first, and a label
// that finds no room is left out.
void place_labels(Scene& scene);

}  // namespace softib::cli::picture
