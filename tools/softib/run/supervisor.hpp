// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The processes of "softib run". However it ends, none of them or of their descendants is left.
//
//   front          what the user started: passes signals on, and exits with the status
//     supervisor   in a process group of its own, so that it outlives a kill of the front's
//       host       softib-host, which ends when the supervisor's pipe to it closes
//       job        one at a time, in the front's group, and so with its terminal
//
// Front and supervisor both adopt orphans. Whichever outlives the other ends all that it has.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace softib::cli {

struct Session {
  std::filesystem::path host_program;
  // Called in the supervisor, with the host's directory.
  std::function<void(const std::filesystem::path&)> enter;
  // Each is called in a new process, and returns its exit status. The next follows if that is 0.
  std::vector<std::function<int()>> jobs;
  // Called in the supervisor if enter() has returned, before what the jobs have left is ended.
  std::function<void()> leave;
};

// Returns the exit status of the last job that ran, or 128 and the signal that ended it.
int supervise(const Session& session);

}  // namespace softib::cli
