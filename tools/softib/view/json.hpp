// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Every JSON document that the CLI prints. Scripts read them: add fields, and never change one.
#pragma once

#include <string>

#include "control/events.hpp"
#include "topology/reader.hpp"
#include "topology/topology.hpp"
#include "update/changes.hpp"
#include "view/incidents.hpp"
#include "view/reports.hpp"

namespace softib::cli {

std::string check_json(const TopologyFile& file);
std::string fabric_json(const Topology& topology, const HardwareDefaults& defaults = {},
                        const std::optional<VirtualClock>& clock = {});
std::string node_json(const Topology& topology, NodeIndex index);
std::string nodes_json(const Topology& topology, const std::vector<NodeIndex>& nodes);
std::string devices_json(const Topology& live, const std::vector<NodeIndex>& cas);
std::string load_json(const Topology& file, const Topology& live,
                      const std::vector<NodeIndex>& cas);
std::string update_json(const Topology& after, const std::vector<NodeIndex>& cas,
                        const std::vector<Change>& changes, bool dry_run);
// On one line.
std::string event_json(const Event& event);
std::string subnet_json(const Topology& live, const SubnetReport& report);
std::string counters_json(const Topology& live, const std::vector<PortCounters>& ports);
std::string ping_json(const Node& from, const Node& to, const std::vector<PingReply>& replies,
                      const PingSummary& summary);
using AdapterFaults = std::pair<NodeIndex, HostFaults>;
std::string host_faults_json(const Topology& live, const std::vector<AdapterFaults>& adapters);
std::string incidents_json(const Places& places, const std::vector<Incident>& recent,
                           const std::vector<Incident>& totals);

}  // namespace softib::cli
