// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/run.hpp"

#include <cerrno>
#include <cstdlib>

#include "hints.hpp"
#include "host/native.hpp"
#include "host/opensm.hpp"
#include "output.hpp"
#include "run/environment.hpp"
#include "run/supervisor.hpp"
#include "text.hpp"
#include "topology/default.hpp"

namespace softib::cli {
namespace {

// As a shell's.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;

int become(const Words& command) {
  const int error = execute(command);
  tell(fmt::format("can't run {}: {}", printable(command[0]), errno_text(error)));
  return error == ENOENT ? kExitNotFound : kExitNotExecutable;
}

Words user_shell() {
  const char* const shell = std::getenv("SHELL");
  return {shell != nullptr && *shell != '\0' ? shell : "/bin/sh"};
}

}  // namespace

void run(const RunOptions& options) {
  const UpOptions& up = options.up;
  check_usage(up);
  if (up.ipoib) {
    refuse_native_ipoib();
  }
  check_for_host(up.load.defaults, *native_host({}));
  if (options.command.empty() && looks_like_program(up.load.file)) {
    throw UsageError("{} is no topology file", printable(up.load.file));
  }
  const bool prompts = options.command.empty() && isatty(STDIN_FILENO) != 0;

  const Environment environment;
  const auto bring_subnet_up = [&] {
    const std::string report = bring_up(
        up, up.load.file.empty() ? plan_load(default_topology(), up.load) : plan_load(up.load));
    // Standard output is the command's.
    if (prompts || up.load.json) {
      static_cast<void>(std::fputs(report.c_str(), stderr));
    }
    if (prompts) {
      tell("this shell is on the fabric: try `ibstat` or `softib show`. `exit` ends both");
    }
    return 0;
  };
  const auto run_command = [&] {
    environment.offer_commands();
    return become(options.command.empty() ? user_shell() : options.command);
  };

  std::exit(supervise({.host_program = environment.host_program(),
                       .enter = [&](const auto& directory) { environment.enter(directory); },
                       .jobs = {bring_subnet_up, run_command},
                       // SIGTERM would take it up to a second.
                       .leave = opensm::stop}));
}

}  // namespace softib::cli
