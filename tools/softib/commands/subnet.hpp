// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that bring a whole subnet up and down.
#pragma once

#include <optional>
#include <string>

#include "commands/load.hpp"
#include "commands/wait.hpp"

namespace softib::cli {

struct UpOptions {
  LoadOptions load;
  std::optional<std::string> sm_config;
  std::optional<std::string> sm_node;
  std::string timeout = kDefaultSubnetTimeout;
  bool no_sm = false;
  bool ipoib = false;
};
void run(const UpOptions& options);

// The two halves of "up". The first changes nothing. The second loads the plan, if there is one,
// and returns the report.
void check_usage(const UpOptions& options);
std::string bring_up(const UpOptions& options, std::optional<LoadPlan> plan);

struct DownOptions {};
void run(const DownOptions& options);

}  // namespace softib::cli
