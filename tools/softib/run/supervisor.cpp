// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>

#include "control/unix_socket.hpp"
#include "descriptor.hpp"
#include "error.hpp"
#include "host/process.hpp"
#include "output.hpp"
#include "run/children.hpp"

namespace softib::cli {
namespace {

constexpr int kSignalStatus = 128;
constexpr std::array kPassedSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

int checked(int result, const char* what) {
  if (result < 0) {
    throw Error("can't {}: {}", what, errno_text(errno));
  }
  return result;
}

template <typename Signals>
sigset_t set_of(const Signals& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) {
    sigaddset(&set, signal);
  }
  return set;
}

int exit_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? kSignalStatus + WTERMSIG(wait_status)
                                  : WEXITSTATUS(wait_status);
}

// Unlike a pipe's, a write to a socket can be kept from raising SIGPIPE.
struct Line {
  Line() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
    near = Descriptor(ends[0]);
    far = Descriptor(ends[1]);
  }

  Descriptor near;
  Descriptor far;
};

// The child never returns into its parent's callers.
pid_t fork_to(const std::function<int()>& body) {
  const pid_t child = checked(fork(), "start a process");
  if (child == 0) {
    _exit(status_of(body));
  }
  return child;
}

// What a job inherits from the user, and the supervisor doesn't keep.
struct Heritage {
  sigset_t mask;
  pid_t group;  // 0 if its leader is outside this PID namespace
};

class Supervisor {
 public:
  Supervisor(const Session& session, const Heritage& heritage, Descriptor front)
      : session_(session), heritage_(heritage), front_(std::move(front)) {
    adopt_orphans();
    if (heritage_.group != 0) {
      setpgid(0, 0);
    }
    const sigset_t harmless = set_of(std::array{SIGPIPE, SIGTTOU});
    sigprocmask(SIG_BLOCK, &harmless, nullptr);
    const sigset_t deaths = set_of(std::array{SIGCHLD});
    deaths_ = Descriptor(checked(signalfd(-1, &deaths, SFD_CLOEXEC), "watch for signals"));
  }

  int run() {
    start_host();
    const int status = status_of([this] {
      session_.enter(directory_);
      const int of_jobs = status_of([this] { return run_jobs(); });
      // An interactive shell ignores SIGTERM, and passes this to its own jobs.
      if (job_ != 0) {
        kill(job_, SIGHUP);
      }
      session_.leave();
      return of_jobs;
    });
    end_children({host_});
    lifeline_.reset();
    end_children({});
    // In case the host was killed.
    std::error_code gone;
    std::filesystem::remove_all(directory_, gone);
    return status;
  }

 private:
  void start_host() {
    Line line;
    Line answer;
    Words variables{"LD_PRELOAD="};
    // An outer run may have to kill this one, and then removes its directory too.
    if (const auto outer = run_directory()) {
      variables.push_back("XDG_RUNTIME_DIR=" + outer->string());
    }
    host_ = Program(session_.host_program).start(variables, line.far.get(), answer.far.get());
    lifeline_ = std::move(line.near);
    answer.far.reset();

    std::string text;
    std::array<char, 256> buffer{};
    for (ssize_t size = 0; (size = read(answer.near.get(), buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), static_cast<std::size_t>(size));
    }
    if (!text.ends_with('\n')) {
      waitpid(host_, nullptr, 0);
      throw Error("{} did not start", session_.host_program.string());
    }
    text.pop_back();
    directory_ = text;
  }

  int run_jobs() {
    for (const auto& job : session_.jobs) {
      start_job(job);
      if (const int status = await_job(); status != 0) {
        return status;
      }
    }
    return 0;
  }

  void start_job(const std::function<int()>& job) {
    job_ = fork_to([&] {
      front_.reset();
      lifeline_.reset();
      // In case front and supervisor are killed together.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (heritage_.group != 0) {
        setpgid(0, heritage_.group);
      }
      sigprocmask(SIG_SETMASK, &heritage_.mask, nullptr);
      return job();
    });
  }

  int await_job() {
    for (;;) {
      std::array<pollfd, 2> watched{{{front_.get(), POLLIN, 0}, {deaths_.get(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), -1);
      if (watched[0].revents != 0) {
        char signal = 0;
        if (read(front_.get(), &signal, 1) != 1) {
          return kSignalStatus + SIGKILL;
        }
        kill(job_, signal);
      }
      if (watched[1].revents != 0) {
        if (const std::optional<int> status = reap()) {
          return *status;
        }
      }
    }
  }

  // The job's exit status, if it has ended.
  std::optional<int> reap() {
    signalfd_siginfo unused{};
    checked(static_cast<int>(read(deaths_.get(), &unused, sizeof(unused))), "read a signal");
    std::optional<int> result;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == job_) {
        job_ = 0;
        result = exit_status(status);
      } else if (child == host_) {
        host_ = 0;
        throw Error("the fabric has gone, as softib-host has ended{}",
                    WIFSIGNALED(status) ? fmt::format(": {}", strsignal(WTERMSIG(status))) : "");
      }
    }
    return result;
  }

  const Session& session_;
  const Heritage& heritage_;
  Descriptor front_;
  Descriptor deaths_;
  Descriptor lifeline_;
  std::filesystem::path directory_;
  pid_t host_ = 0;
  pid_t job_ = 0;
};

// A shell takes the terminal for a group of its own, and can't give it back if it is killed.
void reclaim_terminal() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  const pid_t owner = tcgetpgrp(terminal.get());
  if (owner > 0 && kill(-owner, 0) != 0 && errno == ESRCH) {
    const sigset_t stop = set_of(std::array{SIGTTOU});
    sigprocmask(SIG_BLOCK, &stop, nullptr);
    tcsetpgrp(terminal.get(), getpgrp());
  }
}

// A script goes on after Ctrl-C unless what it waits for dies of that.
void die_of_interrupt() {
  const sigset_t interrupt = set_of(std::array{SIGINT});
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  static_cast<void>(raise(SIGINT));
}

}  // namespace

int supervise(const Session& session) {
  sigset_t awaited = set_of(kPassedSignals);
  sigaddset(&awaited, SIGCHLD);
  Heritage heritage{{}, getpgrp()};
  sigprocmask(SIG_BLOCK, &awaited, &heritage.mask);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));

  // Those of a shell that has become this process with exec.
  const std::set<pid_t> earlier = children();
  adopt_orphans();
  Line line;
  const pid_t supervisor = fork_to([&] {
    line.near.reset();
    return Supervisor(session, heritage, std::move(line.far)).run();
  });
  line.far.reset();

  bool interrupted = false;
  int status = 0;
  while (waitpid(supervisor, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&awaited, &info);
    // The terminal has sent these to the job as well.
    if (info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT)) {
      interrupted = signal == SIGINT;
    } else if (signal > 0 && signal != SIGCHLD) {
      const auto byte = static_cast<char>(signal);
      send(line.near.get(), &byte, 1, MSG_NOSIGNAL);
    }
  }
  if (WIFSIGNALED(status)) {
    end_children(earlier);
  }
  reclaim_terminal();
  if (interrupted && exit_status(status) == kSignalStatus + SIGINT) {
    die_of_interrupt();
  }
  return exit_status(status);
}

}  // namespace softib::cli
