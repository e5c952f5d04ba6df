// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "error.hpp"

namespace softib::cli {

// Makes Ctrl-C and its like readable, so that a command can finish its output.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM}) {
      sigaddset(&signals_, signal);
    }
    fd_ = signalfd(-1, &signals_, SFD_CLOEXEC);
    if (fd_ < 0) {
      throw Error("signalfd: {}", errno_text(errno));
    }
  }
  ~StopSignals() { close(fd_); }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  StopSignals(StopSignals&&) = delete;
  StopSignals& operator=(StopSignals&&) = delete;

  // Until this is called, they end the program as usual.
  void divert() const { pthread_sigmask(SIG_BLOCK, &signals_, nullptr); }
  [[nodiscard]] int fd() const { return fd_; }

 private:
  sigset_t signals_{};
  int fd_ = -1;
};

}  // namespace softib::cli
