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

struct DownOptions {};
void run(const DownOptions& options);

}  // namespace softib::cli
