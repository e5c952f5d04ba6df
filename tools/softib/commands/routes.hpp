// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the live tables do with the hosts' packets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "control/fabric.hpp"
#include "routes/analysis.hpp"

namespace softib::cli {

struct RoutesOptions {
  std::string from;
  std::string to;
  std::optional<std::string> against;
  std::optional<std::uint8_t> sl;
  unsigned top = 10;
  bool json = false;
};
void run(const RoutesOptions& options);

// If the SA could not be asked.
void warn_of_levels(const Levels& levels);

// The live fabric's tables, and its SA for the service levels. Shows progress.
class LiveRoutes {
 public:
  explicit LiveRoutes(std::optional<std::uint8_t> sl = std::nullopt);

  [[nodiscard]] const Tables& tables() const { return tables_; }
  Analysis analyse();
  // From one NODE or PORT to each LID of another, or to the one that "lid:N" names.
  std::vector<Path> paths(const std::string& from, const std::string& to);

 private:
  Fabric fabric_;
  Tables tables_;
  Levels levels_;
};

}  // namespace softib::cli
