// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "draw/place.hpp"

namespace softib::cli::picture {
namespace {

class Forest {
 public:
  Forest(Scene& scene, const Tiers& tiers)
      : scene_(scene), tiers_(tiers), near_(scene.neighbours()), twigs_(scene.boxes.size()) {}

  // Below the trees so far.
  void plant(std::size_t root) {
    if (twigs_[root].column) {
      return;
    }
    twigs_[root].column = tier_of(root);
    std::vector<std::size_t> order{root};
    for (std::size_t next = 0; next < order.size(); ++next) {
      Twig& parent = twigs_[order[next]];
      for (const std::size_t box : near_[order[next]]) {
        if (Twig& child = twigs_[box]; !child.column) {
          child.right = next == 0 ? tier_of(box) >= tier_of(root) : parent.right;
          child.column = *parent.column + (child.right ? 1 : -1);
          parent.children.at(child.right ? 1 : 0).push_back(box);
          order.push_back(box);
        }
      }
    }
    std::for_each(order.rbegin(), order.rend(),
                  [&](std::size_t box) { measure(twigs_[box], box); });
    twigs_[root].y = bottom_ - twigs_[root].span / 2;
    bottom_ -= twigs_[root].span;
    std::ranges::for_each(order, [&](std::size_t box) { stack_children(box); });
  }

  void place() {
    std::map<int, Point> columns;  // the middle and the width
    for (std::size_t i = 0; i < twigs_.size(); ++i) {
      double& width = columns[*twigs_[i].column].y;
      width = std::max(width, scene_.boxes[i].size.x);
    }
    const double room = room_for_labels(scene_) + 40;
    for (double left = 0; auto& [number, column] : columns) {
      column.x = left + column.y / 2;
      left += column.y + room;
    }
    for (std::size_t i = 0; i < twigs_.size(); ++i) {
      scene_.boxes[i].centre = {columns[*twigs_[i].column].x, twigs_[i].y};
      scene_.boxes[i].size.x = columns[*twigs_[i].column].y;
    }
    for (Line& line : scene_.lines) {
      line.curves = {straight(end(line.from, line.to), end(line.to, line.from))};
    }
  }

  [[nodiscard]] int tier_of(std::size_t box) const {
    return static_cast<int>(tiers_.of[scene_.boxes[box].members[0]]);
  }

 private:
  struct Twig {
    std::optional<int> column;
    bool right = false;
    std::array<std::vector<std::size_t>, 2> children;  // on the left and on the right
    std::array<double, 2> spans{};                     // of those
    double span = 0;
    double y = 0;
  };

  void measure(Twig& twig, std::size_t box) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (const std::size_t child : twig.children.at(side)) {
        twig.spans.at(side) += twigs_[child].span;
      }
    }
    twig.span = std::max({scene_.boxes[box].size.y + 6, twig.spans[0], twig.spans[1]});
  }

  // The box grows to face them all.
  void stack_children(std::size_t box) {
    const Twig& twig = twigs_[box];
    double& height = scene_.boxes[box].size.y;
    for (std::size_t side = 0; side < 2; ++side) {
      double top = twig.y + twig.spans.at(side) / 2;
      for (const std::size_t child : twig.children.at(side)) {
        twigs_[child].y = top - twigs_[child].span / 2;
        top -= twigs_[child].span;
        height = std::max(height, 2 * std::abs(twigs_[child].y - twig.y) + 2 * kTextHeight);
      }
    }
  }

  // Level with the smaller box, as far as the other reaches.
  [[nodiscard]] Point end(std::size_t here, std::size_t there) const {
    const Box& box = scene_.boxes[here];
    const Box& other = scene_.boxes[there];
    const Point way = *other.centre - *box.centre;
    const double reach = box.size.y > other.size.y ? box.size.y / 2 - 4 : 0;
    return *box.centre +
           Point{std::copysign(box.size.x / 2, way.x), std::clamp(way.y, -reach, reach)};
  }

  Scene& scene_;
  const Tiers& tiers_;
  std::vector<std::vector<std::size_t>> near_;
  std::vector<Twig> twigs_;  // by box
  double bottom_ = 0;
};

}  // namespace

void place_sideways(Scene& scene, const Tiers& tiers, std::optional<std::size_t> root) {
  Forest forest(scene, tiers);
  if (root) {
    forest.plant(*root);
  }
  std::vector<std::size_t> boxes(scene.boxes.size());
  std::iota(boxes.begin(), boxes.end(), 0);
  std::ranges::stable_sort(boxes, {}, [&](std::size_t box) { return -forest.tier_of(box); });
  std::ranges::for_each(boxes, [&](std::size_t box) { forest.plant(box); });
  forest.place();
}

}  // namespace softib::cli::picture
