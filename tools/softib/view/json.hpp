// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Every JSON document that the CLI prints. Scripts read them: add fields, and never change one.
#pragma once

#include <string>

#include "topology/reader.hpp"
#include "topology/topology.hpp"
#include "view/incidents.hpp"

namespace softib::cli {

std::string check_json(const TopologyFile& file);
std::string fabric_json(const Topology& topology);
std::string node_json(const Topology& topology, NodeIndex index);
std::string incidents_json(const Places& places, const std::vector<Incident>& recent,
                           const std::vector<Incident>& totals);

}  // namespace softib::cli
