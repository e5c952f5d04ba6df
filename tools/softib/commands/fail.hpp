// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command that has an adapter fail its programs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "control/fabric.hpp"

namespace softib::cli {

struct FailOptions {
  std::string node;  // empty for all that are attached
  HostFaults faults;
  std::optional<std::uint32_t> qpn;
  bool clear = false;
  bool json = false;
};
void run(const FailOptions& options);

// Returns what is to be printed.
std::string fail(Fabric& fabric, const FailOptions& options);

}  // namespace softib::cli
