// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace softib::cli {

struct DrawOptions {
  std::string file;  // empty for the live fabric
  std::string output = "-";
  std::string hosts = "auto";
  std::string layout = "auto";
  std::optional<std::string> around;
  std::vector<std::string> path;  // FROM and TO, or neither
  bool load = false;
  bool loop = false;
  bool congestion = false;
};
void run(const DrawOptions& options);

}  // namespace softib::cli
