// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/issm.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cstring>

namespace softib::native {
namespace {

constexpr std::uint32_t kHolding = IN_OPEN | IN_CLOSE;
constexpr const char* kWatching = "IsSM needs inotify (see fs.inotify.max_user_instances)";

}  // namespace

std::string IssmFiles::path_of(std::uint32_t number) const {
  return directory_ + "/issm" + std::to_string(number);
}

std::uint32_t IssmFiles::number_of(mad::Port& port) {
  for (const auto& [watch, file] : by_watch_) {
    if (file.port == &port) {
      return file.number;
    }
  }
  if (!inotify_) {
    Fd fd(checked(inotify_init1(IN_NONBLOCK | IN_CLOEXEC), kWatching));
    // inotify merges equal events that follow each other. The directory's stand between them.
    checked(inotify_add_watch(fd.get(), directory_.c_str(), kHolding), kWatching);
    inotify_.emplace(loop_, std::move(fd), EPOLLIN, [this](std::uint32_t) { on_events(); });
  }
  const std::uint32_t number = next_number_++;
  const std::string path = path_of(number);
  close(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), path.c_str()));
  by_watch_[checked(inotify_add_watch(inotify_->fd(), path.c_str(), kHolding), kWatching)] = {
      &port, number};
  return number;
}

void IssmFiles::forget(const mad::Port& port) {
  std::erase_if(by_watch_, [&](const auto& entry) {
    const auto& [watch, file] = entry;
    if (file.port == &port) {
      inotify_rm_watch(inotify_->fd(), watch);
      unlink(path_of(file.number).c_str());
    }
    return file.port == &port;
  });
}

void IssmFiles::on_events() {
  std::array<char, 4096> buffer{};
  const ssize_t size = read(inotify_->fd(), buffer.data(), buffer.size());
  for (ssize_t offset = 0; offset < size;) {
    inotify_event event{};
    std::memcpy(&event, &buffer[offset], sizeof(event));
    offset += static_cast<ssize_t>(sizeof(event) + event.len);
    const auto found = by_watch_.find(event.wd);
    if (found == by_watch_.end()) {
      continue;
    }
    File& file = found->second;
    if ((event.mask & IN_OPEN) != 0) {
      ++file.holders;
    } else if ((event.mask & IN_CLOSE) != 0 && file.holders != 0) {
      --file.holders;
    }
    file.port->set_is_sm(file.holders != 0);
  }
}

}  // namespace softib::native
