// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What "softib run" is made of besides this program, and how programs inside it find things.
#pragma once

#include <filesystem>

namespace softib::cli {

class Environment {
 public:
  // Finds softib's own parts. Fetches OpenSM and the diagnostics if they are missing and apt can.
  Environment();

  [[nodiscard]] std::filesystem::path host_program() const;

  // Sets this process's variables for the host that has this directory.
  void enter(const std::filesystem::path& directory) const;
  // Then puts this softib first on PATH, and an opensm that logs to that directory.
  void offer_commands() const;

 private:
  void provide_tools() const;

  std::filesystem::path self_;
  std::filesystem::path parts_;
};

}  // namespace softib::cli
