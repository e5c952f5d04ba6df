// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// File descriptors, and waiting for them.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "base/sync.hpp"

namespace softib::native {

// Passes on a system call's result, or throws std::system_error.
int checked(int result, const char* what);

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

class Loop : Immovable {
 public:
  Loop();

  // Calls the handlers of what is ready. Waits until there is one, if asked. False if none was.
  bool dispatch(bool wait);

 private:
  friend class Watch;

  Fd epoll_;
  std::array<epoll_event, 64> events_{};
  std::span<epoll_event> ready_;
};

// Owns a descriptor. A handler may destroy any watch but its own.
class Watch : Immovable {
 public:
  using Handler = std::function<void(std::uint32_t events)>;

  Watch(Loop& loop, Fd fd, std::uint32_t events, Handler handler);
  ~Watch();

  [[nodiscard]] int fd() const { return fd_.get(); }
  void set_events(std::uint32_t events);

 private:
  friend class Loop;

  Loop& loop_;
  const Fd fd_;
  const Handler handler_;
  std::uint32_t events_;
};

}  // namespace softib::native
