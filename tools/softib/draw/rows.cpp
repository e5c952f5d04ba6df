// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <cmath>

#include "draw/place.hpp"

namespace softib::cli::picture {
namespace {

constexpr double kGap = 12;
constexpr double kLongestRow = 2400;

using Row = std::vector<std::size_t>;

// People name leaves by rack, so their names order them best. Every other row follows the row next
// to it, each box going to the mean place of its neighbours there.
class Rows {
 public:
  Rows(Scene& scene, const Tiers& tiers) : scene_(scene), near_(scene.neighbours()) {
    rows_.resize(tiers.top + 1);
    for (std::size_t i = 0; i < scene.boxes.size(); ++i) {
      tier_of_.push_back(tiers.of[scene.boxes[i].members[0]]);
      rows_[tier_of_[i]].push_back(i);
    }
  }

  void place() {
    std::vector<Grid> grids;
    for (const Row& row : rows_) {
      const Grid& grid = grids.emplace_back(grid_of(row));
      width_ = std::max({width_, real(grid.columns) * grid.cell.x,
                         real(std::min<std::size_t>(grid.columns, 8)) * 110});
    }
    // More lines, and longer labels, need more room to be told apart.
    double crowding = 0;
    for (const Line& line : scene_.lines) {
      crowding += 2.5 + (line.bundle.trunk && !line.label.empty() ? label_size(line).x / 4 : 0);
    }
    const double tier_gap =
        std::max(60 + std::min(crowding / real(std::max<std::size_t>(rows_.size() - 2, 1)), 240.0),
                 width_ / 9);
    double y = 0;
    for (unsigned tier = 1; tier < rows_.size(); ++tier) {
      spread(tier, grids[tier], y);
      y += rows_[tier].empty() ? 0 : grids[tier].height() + tier_gap;
    }
    spread(0, grids[0], -grids[0].height() - (grids[0].depth > 1 ? tier_gap : 60));
    if (grids[0].depth == 1) {
      draw_hosts_near(grids[0].cell.x);
    }
    for (Line& line : scene_.lines) {
      line.curves = {curve_of(line)};
    }
  }

 private:
  // A long row wraps, a column at a time, so that neighbours stay together.
  struct Grid {
    [[nodiscard]] double height() const { return real(depth) * cell.y; }

    Point cell;
    std::size_t depth = 1;
    std::size_t columns = 0;
  };

  [[nodiscard]] Grid grid_of(const Row& row) const {
    Grid grid{{kGap, kGap}};
    for (const std::size_t i : row) {
      const Point size = scene_.boxes[i].size + Point{kGap, kGap};
      grid.cell = {std::max(grid.cell.x, size.x), std::max(grid.cell.y, size.y)};
    }
    const double most = std::floor(std::max(kLongestRow / grid.cell.x, std::sqrt(row.size())));
    grid.depth = static_cast<std::size_t>(std::max(1.0, std::ceil(real(row.size()) / most)));
    grid.columns = (row.size() + grid.depth - 1) / grid.depth;
    return grid;
  }

  [[nodiscard]] double wanted_x(std::size_t box) const {
    const unsigned tier = tier_of_[box];
    double sum = 0;
    double count = 0;
    for (const std::size_t peer : near_[box]) {
      if (tier == 0 ? tier_of_[peer] != 0 : tier_of_[peer] != 0 && tier_of_[peer] < tier) {
        sum += scene_.boxes[peer].centre->x;
        ++count;
      }
    }
    return count == 0 ? width_ / 2 : sum / count;
  }

  void spread(unsigned tier, const Grid& grid, double bottom) {
    Row& row = rows_[tier];
    // Spines that all reach the same leaves keep the order of their names, even with a cable
    // missing.
    const auto reaches_most = [&](std::size_t i) {
      return 4 * near_[i].size() >= 3 * rows_[1].size();
    };
    if (tier != 2 || rows_.size() > 3 || !std::ranges::all_of(row, reaches_most)) {
      std::ranges::stable_sort(row, {}, [&](std::size_t i) { return std::round(wanted_x(i)); });
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      Box& box = scene_.boxes[row[i]];
      box.size = grid.cell - Point{kGap, kGap};
      box.centre = {(real(i / grid.depth) + 0.5) * width_ / real(grid.columns),
                    bottom + (real(grid.depth - i % grid.depth) - 0.5) * grid.cell.y};
    }
  }

  // Pushing them apart to the right keeps them clear of each other, as does pushing them to the
  // left, and so does the mean of the two.
  void draw_hosts_near(double step) {
    const Row& row = rows_[0];
    std::vector<double> right(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      right[i] = std::max(wanted_x(row[i]), i == 0 ? -HUGE_VAL : right[i - 1] + step);
    }
    double left = HUGE_VAL;
    for (std::size_t i = row.size(); i-- > 0;) {
      left = std::min(wanted_x(row[i]), left - step);
      scene_.boxes[row[i]].centre->x = (left + right[i]) / 2;
    }
  }

  // A line between tiers is straight, and one within a tier an arch.
  [[nodiscard]] Curve curve_of(const Line& line) const {
    const auto end = [&](std::size_t here, std::size_t there) {
      const Box& box = scene_.boxes[here];
      const double lean = (scene_.boxes[there].centre->x - box.centre->x) / width_;
      return *box.centre + Point{std::clamp(lean, -0.8, 0.8) * box.size.x / 2,
                                 (tier_of_[there] < tier_of_[here] ? -0.5 : 0.5) * box.size.y};
    };
    Curve curve = straight(end(line.from, line.to), end(line.to, line.from));
    if (tier_of_[line.from] == tier_of_[line.to]) {
      const Point rise{0, 24 + std::abs(curve[3].x - curve[0].x) / 6};
      curve[1] = curve[1] + rise;
      curve[2] = curve[2] + rise;
    }
    return curve;
  }

  Scene& scene_;
  std::vector<Row> near_;  // by box
  std::vector<unsigned> tier_of_;
  std::vector<Row> rows_;
  double width_ = 0;
};

}  // namespace

void place_in_tiers(Scene& scene, const Tiers& tiers) { Rows(scene, tiers).place(); }

}  // namespace softib::cli::picture
