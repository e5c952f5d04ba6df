// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/children.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>

#include "host/process.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// OpenSM looks for SIGTERM once a second.
constexpr std::chrono::seconds kTimeToTidyUp{2};

// No signal tells of an adoption, so this doesn't wait long.
void await_a_death() {
  constexpr timespec kPause{0, 20'000'000};
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  sigtimedwait(&set, nullptr, &kPause);
}

}  // namespace

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::set<pid_t> children() {
  const auto has_child = [](idtype_t kind, id_t id) {
    siginfo_t info{};
    return waitid(kind, id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
  };
  std::set<pid_t> found;
  if (has_child(P_ALL, 0)) {
    for (const std::filesystem::path& entry : entries_of("/proc")) {
      const auto pid = parse_unsigned(entry.filename().native(), 10);
      if (pid && has_child(P_PID, static_cast<id_t>(*pid))) {
        found.insert(static_cast<pid_t>(*pid));
      }
    }
  }
  return found;
}

void end_children(const std::set<pid_t>& spared) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToTidyUp;
  std::set<pid_t> asked;
  for (bool any = true; any;) {
    const bool late = std::chrono::steady_clock::now() >= deadline;
    bool alive = false;
    any = false;
    for (const pid_t child : children()) {
      if (spared.contains(child)) {
        continue;
      }
      const int signal = late ? SIGKILL : asked.insert(child).second ? SIGTERM : 0;
      if (waitpid(child, nullptr, WNOHANG) == child) {
        // Its own children may be new here.
        any = true;
      } else if (kill(child, signal) == 0) {  // One that has become another user is out of reach.
        kill(child, SIGCONT);
        any = alive = true;
      }
    }
    if (alive) {
      await_a_death();
    }
  }
}

}  // namespace softib::cli
