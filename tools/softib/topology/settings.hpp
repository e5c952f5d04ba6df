// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What has been done to a fabric's cables and counters, as steps that do it again.
#pragma once

#include <string>
#include <vector>

#include "topology/lookup.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

struct Setting {
  // In the order in which they are to be made. Plugging also undoes a drain.
  enum class Kind : std::uint8_t { kPull, kPlug, kDrain, kUndrain, kFault, kGrowth, kPci };

  Kind kind{};
  Target target;  // only a drain or a PCI fault can be of a whole node
  Fault fault{};
  std::string counter{};
  std::uint64_t per_second = 0;
  PciFault pci_fault{};
};

// What gives a fabric the pulls, faults and growth of `wanted`, which has the same nodes and cables
// in the same order. Without `now`, the fabric has none yet.
std::vector<Setting> settings_for(const Topology& wanted, const Topology* now = nullptr);

}  // namespace softib::cli
