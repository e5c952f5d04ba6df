// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "protocol.hpp"

namespace softib::native {
namespace {

constexpr std::string_view kPrefix = "softib-run.";
// Leaves room for a socket's name in an address.
constexpr std::size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 16;

Fd open_directory(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// A program that is ending may still add a file.
void remove_tree(const std::string& path) {
  std::error_code error;
  for (int attempt = 0; attempt < 10; ++attempt) {
    std::filesystem::remove_all(path, error);
    if (!error) {
      return;
    }
  }
}

// A host locks its directory before it makes its sockets, and until it ends.
bool is_abandoned(const Fd& directory) {
  struct stat itself {};
  struct stat socket {};
  return fstat(directory.get(), &itself) == 0 && itself.st_uid == geteuid() &&
         fstatat(directory.get(), kControlSocket, &socket, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISSOCK(socket.st_mode) && flock(directory.get(), LOCK_EX | LOCK_NB) == 0;
}

void remove_abandoned(const char* parent) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(parent, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(kPrefix) &&
        is_abandoned(open_directory(entry->path()))) {
      remove_tree(entry->path());
    }
  }
}

}  // namespace

Directory::Directory() {
  for (const char* parent : std::initializer_list<const char*>{std::getenv("XDG_RUNTIME_DIR"),
                                                               std::getenv("TMPDIR"), "/tmp"}) {
    if (parent == nullptr || parent[0] != '/') {
      continue;
    }
    std::string path = (std::filesystem::path(parent) / kPrefix).native() + "XXXXXX";
    if (path.size() <= kLongestPath && path.find('\n') == std::string::npos &&
        mkdtemp(path.data()) != nullptr) {
      path_ = path;
      lock_ = open_directory(path_);
      flock(lock_.get(), LOCK_EX);
      remove_abandoned(parent);
      return;
    }
  }
  throw std::system_error(errno, std::generic_category(),
                          "can't make a directory in $XDG_RUNTIME_DIR, $TMPDIR or /tmp");
}

Fd Directory::listen(const char* name) const {
  Fd listener(
      checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "a socket"));
  sockaddr_un address{AF_UNIX, {}};
  const std::string path = path_ + "/" + name;
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)),
          path.c_str());
  checked(::listen(listener.get(), SOMAXCONN), path.c_str());
  return listener;
}

void Directory::remove() {
  if (!path_.empty()) {
    remove_tree(std::exchange(path_, {}));
  }
}

}  // namespace softib::native
