// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// All that `softib routes` finds, and how that compares with an earlier time.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "routes/credit_loops.hpp"
#include "routes/survey.hpp"

namespace softib::cli {

// The figures that two routings are compared by.
struct Score {
  struct Load {
    std::string name;  // of the port
    std::uint64_t paths = 0;
    bool joins_switches = false;
  };

  // The most paths on a cable between switches.
  [[nodiscard]] std::uint64_t peak() const;

  std::uint64_t pairs = 0;
  std::uint64_t unreachable = 0;
  std::uint64_t max_hops = 0;
  std::uint64_t longer = 0;
  std::uint64_t credit_loops = 0;
  double bisection = 0;
  std::map<std::pair<Guid, unsigned>, Load> loads;
};

struct Analysis {
  Analysis(const Tables& tables, Levels& levels, const StepReport& report);

  [[nodiscard]] Score score(const Tables& tables) const;

  Survey survey;
  std::vector<CreditLoop> loops;
  double bisection = 0;
  std::vector<PortIndex> busiest;  // all that send any path, from the one with the most
};

struct Comparison {
  struct Change {
    std::string name;  // as in the JSON
    std::string words;
    double before = 0;
    double now = 0;
  };
  struct Shift {
    std::string port;
    std::uint64_t before = 0;
    std::uint64_t now = 0;
  };

  Comparison(const Score& before, const Score& now);

  std::uint64_t pairs_before = 0;
  std::vector<Change> better;
  std::vector<Change> worse;
  std::vector<Shift> shifts;  // of cables between switches, from the one that has gained most
};

}  // namespace softib::cli
