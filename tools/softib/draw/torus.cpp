// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "draw/torus.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace softib::cli::picture {
namespace {

using Place = Torus::Place;

constexpr std::size_t kMostMissingSwitches = 8;
// A right guess takes about one try for each switch and each way to turn the axes. A wrong one has
// to end somewhere.
constexpr std::size_t kTriesPerSwitch = 400;
constexpr std::size_t kMostTries = 20'000'000;

// Two switches make no ring: they have one cable.
std::size_t degree_of(const Place& sizes) {
  return std::min(sizes[0] - 1, 2U) + std::min(sizes[1] - 1, 2U) + std::min(sizes[2] - 1, 2U);
}

std::vector<Place> shapes_of(unsigned volume) {
  std::vector<Place> shapes;
  for (unsigned z = 1; z * z * z <= volume; ++z) {
    for (unsigned y = z; y * y * z <= volume; ++y) {
      if (volume % (y * z) == 0) {
        shapes.push_back({volume / (y * z), y, z});
      }
    }
  }
  return shapes;
}

// Each next switch is the one with the most neighbours among those before it, so that it seldom has
// a choice of places, and a wrong choice shows soon.
Nodes placing_order(const Switches& switches, NodeIndex seed) {
  std::vector<int> known(switches.peers.size());
  std::vector<std::size_t> met(switches.peers.size());
  std::set<std::tuple<int, std::size_t, NodeIndex>> waiting;
  for (const NodeIndex index : switches.all) {
    met[index] = index == seed ? 0 : switches.all.size() + waiting.size();
    waiting.emplace(0, met[index], index);
  }
  Nodes order;
  for (std::size_t count = 1; !waiting.empty();) {
    order.push_back(std::get<NodeIndex>(waiting.extract(waiting.begin()).value()));
    for (const NodeIndex peer : switches.peers[order.back()]) {
      if (waiting.erase({-known[peer], met[peer], peer}) != 0) {
        met[peer] = known[peer]++ == 0 ? count++ : met[peer];
        waiting.emplace(-known[peer], met[peer], peer);
      }
    }
  }
  return order;
}

// Puts the switches on the cells of a torus so that each cable joins two next to each other.
class Fitting {
 public:
  Fitting(const Switches& switches, const Place& sizes)
      : switches_(switches),
        sizes_(sizes),
        cells_(switches.peers.size(), kNowhere),
        taken_(std::size_t{sizes[0]} * sizes[1] * sizes[2]) {}

  // A search that backs up from each dead end. It counts `tries` down.
  bool search(const Nodes& order, std::size_t& tries) {
    std::vector<unsigned> choices(order.size() + 1);
    for (std::size_t depth = 0; tries != 0; --tries) {
      if (move_on(order[depth], choices[depth])) {
        choices[++depth] = 0;
      } else {
        --depth;
      }
      // All cells are alike, so the first switch needs to try only one.
      if (depth == 0 || depth == order.size()) {
        return depth != 0;
      }
    }
    return false;
  }

  [[nodiscard]] Torus torus() const {
    Torus torus{sizes_, std::vector<Place>(cells_.size())};
    const Place origin = place_of(cells_[switches_.all[0]]);
    for (const NodeIndex index : switches_.all) {
      const Place place = place_of(cells_[index]);
      for (std::size_t axis = 0; axis < place.size(); ++axis) {
        torus.places[index][axis] = (place[axis] + sizes_[axis] - origin[axis]) % sizes_[axis];
      }
    }
    return torus;
  }

 private:
  static constexpr unsigned kNowhere = ~0U;
  static constexpr unsigned kDirections = 6;

  [[nodiscard]] Place place_of(unsigned cell) const {
    return {cell % sizes_[0], cell / sizes_[0] % sizes_[1], cell / sizes_[0] / sizes_[1]};
  }

  [[nodiscard]] unsigned step(unsigned cell, unsigned direction) const {
    const unsigned size = sizes_[direction / 2];
    const bool back = direction % 2 != 0;
    Place place = place_of(cell);
    place[direction / 2] = (place[direction / 2] + (back ? size - 1 : 1)) % size;
    return size < (back ? 3 : 2) ? kNowhere
                                 : (place[2] * sizes_[1] + place[1]) * sizes_[0] + place[0];
  }

  [[nodiscard]] bool suits(NodeIndex index, unsigned cell) const {
    return cell != kNowhere && !taken_[cell] &&
           std::ranges::all_of(switches_.peers[index], [&](NodeIndex peer) {
             bool near = cells_[peer] == kNowhere;
             for (unsigned direction = 0; !near && direction < kDirections; ++direction) {
               near = step(cell, direction) == cells_[peer];
             }
             return near;
           });
  }

  // To its next possible cell, or off the torus if there is none.
  bool move_on(NodeIndex index, unsigned& choice) {
    if (cells_[index] != kNowhere) {
      taken_[cells_[index]] = false;
      cells_[index] = kNowhere;
    }
    const Nodes& peers = switches_.peers[index];
    const auto anchor =
        std::ranges::find_if(peers, [&](NodeIndex peer) { return cells_[peer] != kNowhere; });
    for (const bool loose = anchor == peers.end();
         choice < (loose ? taken_.size() : kDirections);) {
      const unsigned cell = loose ? choice++ : step(cells_[*anchor], choice++);
      if (suits(index, cell)) {
        cells_[index] = cell;
        taken_[cell] = true;
        return true;
      }
    }
    return false;
  }

  const Switches& switches_;
  Place sizes_;
  std::vector<unsigned> cells_;  // by node
  std::vector<bool> taken_;      // by cell
};

}  // namespace

std::optional<Torus> find_torus(const Switches& switches) {
  const std::size_t count = switches.all.size();
  if (count < 3) {
    return std::nullopt;
  }
  const NodeIndex seed = std::ranges::max(
      switches.all, {}, [&](NodeIndex index) { return switches.peers[index].size(); });
  const std::size_t degree = switches.peers[seed].size();
  const Nodes order = placing_order(switches, seed);
  std::size_t tries_left = kMostTries;
  for (std::size_t volume = count; volume <= count + std::min(count / 4, kMostMissingSwitches);
       ++volume) {
    for (const Place& sizes : shapes_of(static_cast<unsigned>(volume))) {
      const std::size_t cables = volume * degree / 2;
      if (degree_of(sizes) != degree || 10 * switches.links < 7 * cables) {
        continue;
      }
      std::size_t tries = std::min(tries_left, kTriesPerSwitch * (count + 100));
      tries_left -= tries;
      if (Fitting fitting(switches, sizes); fitting.search(order, tries)) {
        return fitting.torus();
      }
      tries_left += tries;
    }
  }
  return std::nullopt;
}

}  // namespace softib::cli::picture
