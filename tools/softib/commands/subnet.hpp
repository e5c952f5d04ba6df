// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that bring a whole subnet up and down.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/change.hpp"

namespace softib::cli {

inline constexpr const char* kDefaultSubnetTimeout = "300s";

struct UpOptions {
  LoadOptions load;
  std::optional<std::string> sm_config;
  std::optional<std::string> sm_node;
  std::string timeout = kDefaultSubnetTimeout;
  bool no_sm = false;
  bool ipoib = false;
};
void run(const UpOptions& options);

struct WaitOptions {
  std::vector<std::string> ports;
  std::string timeout = kDefaultSubnetTimeout;
};
void run(const WaitOptions& options);

struct DownOptions {};
void run(const DownOptions& options);

}  // namespace softib::cli
