// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// softib-host: holds a fabric for "softib run", which starts it.
//
// It prints the directory of its sockets, and ends when its standard input does.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "host/control_client.hpp"
#include "host/host.hpp"
#include "host/umad_client.hpp"
#include "os/process.hpp"

namespace softib::native {
namespace {

// Wakes the loop for the timers. It is only ever brought forward, which saves setting it for each
// wait; one that rings early is set again.
class Alarm {
 public:
  explicit Alarm(Loop& loop)
      : timer_(loop, Fd(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "a timer")),
               EPOLLIN | EPOLLET, [this](std::uint32_t) { set_ns_ = UINT64_MAX; }) {}

  void ring_by(std::uint64_t time_ns) {
    if (time_ns < set_ns_) {
      set_ns_ = time_ns;
      itimerspec when{};
      when.it_value.tv_sec = static_cast<time_t>(time_ns / kSecondNs);
      when.it_value.tv_nsec = static_cast<long>(time_ns % kSecondNs) | 1;  // 0 would stop it.
      timerfd_settime(timer_.fd(), TFD_TIMER_ABSTIME, &when, nullptr);
    }
  }

 private:
  Watch timer_;
  std::uint64_t set_ns_ = UINT64_MAX;
};

Fd catch_ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
    sigaddset(&signals, signal);
  }
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return Fd(checked(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

// Each open port takes three descriptors.
void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

[[noreturn]] void serve() {
  // Outside its starter's process group, it lives to clean up when that is killed.
  setsid();
  umask(077);
  checked(chdir("/"), "/");
  allow_many_files();

  Loop loop;
  bool ending = false;
  const auto end = [&ending](std::uint32_t) { ending = true; };
  const Watch signals(loop, catch_ending_signals(), EPOLLIN, end);
  const Watch lifeline(loop, Fd(STDIN_FILENO), EPOLLRDHUP, end);
  Alarm alarm(loop);
  Directory directory;
  Host host(loop, directory);
  dprintf(STDOUT_FILENO, "%s\n", directory.path().c_str());
  dup2(Fd(open("/dev/null", O_WRONLY)).get(), STDOUT_FILENO);

  while (!ending) {
    const bool busy = os::run_work();
    alarm.ring_by(os::next_timer_ns().value_or(UINT64_MAX));
    loop.dispatch(!busy);
  }
  // Taking a large fabric apart would only keep the user waiting.
  directory.remove();
  std::_Exit(0);
}

}  // namespace
}  // namespace softib::native

int main(int argc, char** /*argv*/) {
  struct stat input {};
  if (argc > 1 || fstat(STDIN_FILENO, &input) != 0 ||
      !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))) {
    std::fputs("softib-host is a part of \"softib run\", which starts it\n", stderr);
    return 2;
  }
  try {
    softib::native::serve();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "softib: %s\n", failure.what());
    return 1;
  }
}
