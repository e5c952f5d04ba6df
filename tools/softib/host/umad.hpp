// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The limits of libibumad and of OpenSM, whose own errors don't name them.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

inline constexpr unsigned kMostPortsForOpenSm = 2;

// As of when it is made. Each limit is a clause, or "" if the attached CA is within them all.
class UmadLimits {
 public:
  // None but for those that a CA is past by itself.
  UmadLimits() = default;
  explicit UmadLimits(const std::filesystem::path& classes);
  // Of the library that "softib run" puts in libibumad's place.
  static UmadLimits of_own_library();

  // For one of its ports, or for any.
  [[nodiscard]] std::string for_library(const Node& ca, std::optional<unsigned> port = {}) const;
  [[nodiscard]] std::string for_opensm(const Node& ca, unsigned port) const;

  // One for each limit that some of the CAs are past.
  [[nodiscard]] std::vector<std::string> warnings(const Topology& live,
                                                  const std::vector<NodeIndex>& cas) const;

 private:
  bool takes_long_names_ = false;
  std::set<std::pair<std::string, std::string>> late_ports_;  // by device and number
  std::set<std::string> late_devices_;
};

}  // namespace softib::cli
