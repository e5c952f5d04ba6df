// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that break and mend cables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/fabric.hpp"

namespace softib::cli {

struct LinkOptions {
  std::string target;
  std::string state;
};
void run(const LinkOptions& options);
// Returns what the user should know: that there was nothing to plug, and what stays pulled.
std::vector<std::string> set_links(Fabric& fabric, const std::string& target, bool up);

struct FaultOptions {
  std::optional<std::string> port;
  FaultWords fault;
  bool clear = false;
};
void run(const FaultOptions& options);

}  // namespace softib::cli
