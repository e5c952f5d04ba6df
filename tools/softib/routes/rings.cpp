// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/rings.hpp"

#include <algorithm>
#include <unordered_map>

namespace softib::cli {

RingFinder::RingFinder(const Graph& graph)
    : successors_(graph), predecessors_(graph.size()), alive_(graph.size(), true) {
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Vertex next : graph[vertex]) {
      predecessors_[next].push_back(vertex);
    }
  }
  std::vector<Vertex> dead_ends;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    ways_in_.push_back(predecessors_[vertex].size());
    ways_out_.push_back(graph[vertex].size());
    if (ways_in_.back() == 0 || ways_out_.back() == 0) {
      dead_ends.push_back(vertex);
    }
  }
  remove(std::move(dead_ends));
}

void RingFinder::remove(std::vector<Vertex> vertices) {
  while (!vertices.empty()) {
    const Vertex gone = vertices.back();
    vertices.pop_back();
    if (!alive_[gone]) {
      continue;
    }
    alive_[gone] = false;
    const auto take_a_way = [&](const std::vector<Vertex>& others, std::vector<std::size_t>& ways) {
      std::ranges::copy_if(others, std::back_inserter(vertices),
                           [&](Vertex other) { return --ways[other] == 0; });
    };
    take_a_way(successors_[gone], ways_in_);
    take_a_way(predecessors_[gone], ways_out_);
  }
}

std::vector<RingFinder::Vertex> RingFinder::find() const {
  const auto is_alive = [&](Vertex vertex) { return alive_[vertex]; };
  auto start = static_cast<Vertex>(std::find(alive_.begin(), alive_.end(), true) - alive_.begin());
  if (start == alive_.size()) {
    return {};
  }
  // Any walk ends on a cycle. A search from there gives the shortest through that vertex.
  for (std::vector<bool> seen(alive_.size()); !seen[start];) {
    seen[start] = true;
    start = *std::ranges::find_if(successors_[start], is_alive);
  }
  std::unordered_map<Vertex, Vertex> came_from;
  std::vector<Vertex> queue{start};
  for (std::size_t next = 0; !came_from.contains(start); ++next) {
    const Vertex vertex = queue[next];
    std::ranges::copy_if(successors_[vertex], std::back_inserter(queue), [&](Vertex other) {
      return is_alive(other) && came_from.emplace(other, vertex).second;
    });
  }
  std::vector<Vertex> ring{came_from[start]};
  while (ring.back() != start) {
    ring.push_back(came_from[ring.back()]);
  }
  std::ranges::reverse(ring);
  return ring;
}

}  // namespace softib::cli
