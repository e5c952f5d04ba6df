// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The cycles of a directed graph.
#pragma once

#include <cstdint>
#include <vector>

namespace softib::cli {

class RingFinder {
 public:
  using Vertex = std::uint32_t;
  // Each vertex's successors.
  using Graph = std::vector<std::vector<Vertex>>;

  // It keeps the graph.
  explicit RingFinder(const Graph& graph);

  // False for most that are on no cycle, and for none that is on one.
  [[nodiscard]] bool may_be_on_ring(Vertex vertex) const { return alive_[vertex]; }
  // A short cycle among the vertices that are left, or none.
  [[nodiscard]] std::vector<Vertex> find() const;
  void remove(std::vector<Vertex> vertices);

 private:
  const Graph& successors_;
  Graph predecessors_;
  std::vector<bool> alive_;
  // Of those that are alive. A vertex that lacks either is on no cycle.
  std::vector<std::size_t> ways_in_;
  std::vector<std::size_t> ways_out_;
};

}  // namespace softib::cli
