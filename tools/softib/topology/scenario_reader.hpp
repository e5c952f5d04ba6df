// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "topology/report.hpp"
#include "topology/scenario.hpp"

namespace softib::cli {

// The meaning of the comments that start "# softib". Until one of them gives a version, they are
// comments like any other. The texts that it is given must outlive it.
class ScenarioReader {
 public:
  explicit ScenarioReader(Report& report) : report_(report) {}

  // What follows a comment's "#".
  void read(std::string_view comment);

  // Gives the topology its pulls, faults and growth.
  std::optional<Scenario> finish(Topology& topology);

 private:
  Report& report_;
  bool begun_ = false;
  std::vector<std::pair<Place, std::string_view>> lines_;
};

}  // namespace softib::cli
