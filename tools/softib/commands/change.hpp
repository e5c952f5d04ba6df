// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that join the fabric to this machine, and to others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/fabric.hpp"

namespace softib::cli {

std::vector<NodeIndex> nodes_of(const std::vector<Attachment>& hosts);

// All or none. Gives the nodes their devices.
void attach_each(Fabric& fabric, Topology& live, const std::vector<Attachment>& hosts);

// Tells the user which of some attached CAs the management tools can't use.
void warn_of_umad_limits(const Topology& live, const std::vector<NodeIndex>& cas);

struct AttachOptions {
  std::string node;
  std::string name;
  bool json = false;
};
void run(const AttachOptions& options);

struct DetachOptions {
  std::string node;
};
void run(const DetachOptions& options);

struct CableOptions {
  std::string port;
  std::optional<std::string> listen;
  std::optional<std::string> peer;
  bool clear = false;
};
void run(const CableOptions& options);

}  // namespace softib::cli
