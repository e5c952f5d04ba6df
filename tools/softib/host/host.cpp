// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/host.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "control/unix_socket.hpp"
#include "error.hpp"
#include "host/kernel.hpp"
#include "host/native.hpp"

namespace softib::cli {

Descriptor Host::lock_directory(const std::filesystem::path& path) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (directory.get() < 0 || flock(directory.get(), LOCK_EX) != 0) {
    throw Error("can't lock {}: {}", path.string(), errno_text(errno));
  }
  return directory;
}

std::unique_ptr<Host> current_host() {
  const auto directory = run_directory();
  return directory ? native_host(*directory) : kernel_host();
}

}  // namespace softib::cli
