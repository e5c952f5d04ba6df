// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The pairs of hosts that can't reach each other, in groups that a person can read.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "routes/trace.hpp"

namespace softib::cli {

// By the index of Tables::hosts.
using HostSet = std::vector<bool>;

// None of `from` reaches any of `to` but itself.
struct Gap {
  Cause cause = Cause::kNone;
  HostSet from;
  HostSet to;
  bool both_ways = false;
  std::uint64_t pairs = 0;
  std::string example;
};

class GapCollector {
 public:
  explicit GapCollector(const Tables& tables) : tables_(tables) {}

  // Some sources that fare alike don't reach a host, which makes so many pairs.
  void add(std::size_t host, const Path& path, std::uint64_t pairs);
  // Those were the sources of each add() since the last call.
  void close(const std::vector<std::size_t>& sources);
  // The largest first.
  std::vector<Gap> finish();

 private:
  const Tables& tables_;
  std::map<Cause, Gap> open_;
  std::map<std::pair<Cause, HostSet>, Gap> by_targets_;
};

// "the 22 hosts of ib6".
std::string describe_hosts(const Tables& tables, const HostSet& hosts);
// "the 22 hosts of ib6 reach no others".
std::string describe(const Tables& tables, const Gap& gap);
// With its number, if its node has other ports.
std::string host_name(const Tables& tables, PortIndex port);

}  // namespace softib::cli
