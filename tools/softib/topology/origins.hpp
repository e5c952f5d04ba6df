// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a file gave each node and cable, and how much of it. The reader has made up the rest.
#pragma once

#include <bitset>
#include <vector>

#include "topology/report.hpp"
#include "topology/topology.hpp"

namespace softib::cli {

struct NodeOrigin {
  Place place = 0;
  bool guid = false;
  bool system_image_guid = false;
  bool description = false;
  bool type = false;
  bool port_count = false;
  bool port0_kind = false;
  bool vendor_and_device = false;  // even if they are 0
  std::bitset<kMaxPorts + 1> port_guids{};
};

struct CableOrigin {
  Place place = 0;
  PartialRate rate{};
};

// The lists are parallel to the topology's.
struct Origins {
  std::vector<NodeOrigin> nodes;
  std::vector<CableOrigin> cables;
  Report report;
};

}  // namespace softib::cli
