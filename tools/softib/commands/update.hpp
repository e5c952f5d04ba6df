// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that change nodes and cables while the fabric runs.
#pragma once

#include <string>
#include <vector>

#include "commands/load.hpp"
#include "update/changes.hpp"

namespace softib::cli {

struct ConnectOptions {
  std::string from;
  std::string to;
  RateOptions rate;
};
void run(const ConnectOptions& options);
void connect(Fabric& fabric, const ConnectOptions& options);

struct DisconnectOptions {
  std::string port;
};
void run(const DisconnectOptions& options);
void disconnect(Fabric& fabric, const DisconnectOptions& options);

// "load --update".
void run_update(const LoadOptions& options);

struct Updated {
  Topology after;
  std::vector<Change> changes;
  std::vector<NodeIndex> attached;  // by this update
};
Updated update(Fabric& fabric, const TopologyFile& file, const LoadOptions& options);

}  // namespace softib::cli
