// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/loop.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace softib::native {

int checked(int result, const char* what) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
  return result;
}

Fd::~Fd() {
  if (fd_ >= 0) {
    close(fd_);
  }
}

Loop::Loop() : epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll")) {}

bool Loop::dispatch(bool wait) {
  const int count = epoll_wait(epoll_.get(), events_.data(), events_.size(), wait ? -1 : 0);
  ready_ = std::span(events_).first(std::max(count, 0));
  for (const epoll_event& event : ready_) {
    if (const auto* watch = static_cast<Watch*>(event.data.ptr)) {
      watch->handler_(event.events);
    }
  }
  ready_ = {};
  return count > 0;
}

Watch::Watch(Loop& loop, Fd fd, std::uint32_t events, Handler handler)
    : loop_(loop), fd_(std::move(fd)), handler_(std::move(handler)), events_(events) {
  epoll_event event{events, {this}};
  checked(epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_ADD, fd_.get(), &event), "epoll");
}

// Closing would not be enough, as a client may hold the same file.
Watch::~Watch() {
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_DEL, fd_.get(), nullptr);
  for (epoll_event& event : loop_.ready_) {
    event.data.ptr = event.data.ptr == this ? nullptr : event.data.ptr;
  }
}

void Watch::set_events(std::uint32_t events) {
  if (std::exchange(events_, events) != events) {
    epoll_event event{events, {this}};
    epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_MOD, fd_.get(), &event);
  }
}

}  // namespace softib::native
