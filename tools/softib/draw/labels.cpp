// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "draw/place.hpp"

namespace softib::cli::picture {
namespace {

// Among more lines than this, only troubles and the route get labels, and no more than this.
constexpr std::size_t kMostLabels = 260;

struct Area {
  [[nodiscard]] bool meets(const Area& other) const {
    return 2 * std::abs(centre.x - other.centre.x) < size.x + other.size.x &&
           2 * std::abs(centre.y - other.centre.y) < size.y + other.size.y;
  }

  Point centre;
  Point size;
};

Point along(const Curve& curve, double t) {
  const double s = 1 - t;
  return curve[0] * (s * s * s) + curve[1] * (3 * s * s * t) + curve[2] * (3 * s * t * t) +
         curve[3] * (t * t * t);
}

bool crosses(const Line& line, const Area& area) {
  constexpr int kSamples = 48;
  for (const Curve& curve : line.curves) {
    for (int i = 0; i <= kSamples; ++i) {
      if (area.meets({along(curve, static_cast<double>(i) / kSamples), {4, 4}})) {
        return true;
      }
    }
  }
  return false;
}

// The free spot that the fewest other lines cross, so that it is plain whose label it is.
std::optional<Area> best_spot(const Scene& scene, const Line& line,
                              const std::vector<Area>& taken) {
  std::optional<Area> best;
  std::ptrdiff_t fewest = 0;
  // From the middle outwards.
  for (int i = 1; i <= 17 && !(best && fewest <= 1); ++i) {
    const int step = i % 2 == 0 ? -i / 2 : i / 2;
    const Area spot{along(line.curves[0], 0.5 + 0.05 * step), label_size(line)};
    if (std::ranges::any_of(taken, [&](const Area& area) { return area.meets(spot); })) {
      continue;
    }
    const auto crossings =
        scene.lines.size() > kMostLabels
            ? 0
            : std::ranges::count_if(scene.lines, [&](auto& each) { return crosses(each, spot); });
    if (!best || crossings < fewest) {
      best = spot;
      fewest = crossings;
    }
  }
  return best;
}

}  // namespace

void place_labels(Scene& scene) {
  const auto weight = [](const Line& line) {
    return std::tuple(line.routed, line.bundle.tone(), line.bundle.load);
  };
  std::ranges::stable_sort(scene.lines, std::greater<>{}, weight);
  std::vector<Area> taken;
  for (const Box& box : scene.boxes) {
    taken.push_back({*box.centre, box.size});
  }
  std::size_t labels = 0;
  for (Line& line : scene.lines) {
    const bool wanted =
        scene.lines.size() <= kMostLabels || line.routed || line.bundle.tone() != Tone::kPlain;
    if (line.label.empty() || !wanted || ++labels > kMostLabels) {
      continue;
    }
    if (const std::optional<Area> spot = best_spot(scene, line, taken)) {
      line.label_at = spot->centre;
      taken.push_back(*spot);
    }
  }
}

}  // namespace softib::cli::picture
