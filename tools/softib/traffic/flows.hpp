// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The flows of `softib traffic`: given one by one, or as a pattern.
#pragma once

#include <softib/timing.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli {

inline constexpr std::size_t kMaxFlows = SOFTIB_MAX_FLOWS;

struct Flow {
  PortRef from;
  PortRef to;
  std::string from_name;
  std::string to_name;
  std::optional<std::uint8_t> sl{};
  // The flow whose data it passes on, of which it may be so far ahead.
  std::size_t follows = 0;
  std::uint32_t ahead_bytes = 0;
};

enum class Pattern : std::uint8_t { kPermutation, kIncast, kAllToAll, kRingAllReduce };

// Throws UsageError.
Pattern parse_pattern(std::string_view name);

// "FROM:TO" or "FROM:TO:SL", where a name may have colons of its own. Throws UsageError or Error.
Flow parse_flow(const Topology& live, std::string_view text);

// The Active ports of the hosts that a pattern of names gives, or for "" of all; one for each host.
std::vector<PortRef> traffic_hosts(const Topology& live, std::string_view names);

// Appends a pattern's flows between some hosts. Throws Error if they are too few or too many.
void add_pattern(const Topology& live, Pattern pattern, const std::vector<PortRef>& hosts,
                 std::uint64_t seed, std::vector<Flow>& flows);

}  // namespace softib::cli
