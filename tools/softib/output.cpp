// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "error.hpp"

namespace softib::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

// Nothing can be done about a failure to write to standard error.
void write_to_stderr(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace

Output::Output(const std::string& path)
    : name_(path == "-" ? "standard output" : path),
      file_(path == "-" ? stdout : std::fopen(path.c_str(), "wbe"),
            path == "-" ? std::fflush : std::fclose) {
  if (!file_) {
    throw Error("{}: {}", name_, errno_text(errno));
  }
}

void Output::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0) {
    throw Error("{}: {}", name_, errno_text(errno));
  }
}

void tell(std::string_view text) { write_to_stderr(fmt::format("softib: {}\n", text)); }

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (!shown_.empty()) {
    write_to_stderr(kEraseLine);
  }
}

void Progress::show(std::string_view step) {
  if (on_terminal_ && step != shown_) {
    shown_ = step;
    write_to_stderr(kEraseLine + shown_);
  }
}

void Progress::show(std::string_view step, std::size_t done, std::size_t total) {
  if (on_terminal_ && total != 0) {
    show(fmt::format("{}: {}%", step, 100 * done / total));
  }
}

void render_with_graphviz(std::string_view dot, const std::string& path, std::string_view format) {
  // Unlike a pipe, a file in memory can't block or break if dot gives up early.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(
      fdopen(memfd_create("softib.dot", MFD_CLOEXEC), "w+"), std::fclose);
  if (!input || std::fwrite(dot.data(), 1, dot.size(), input.get()) != dot.size() ||
      std::fseek(input.get(), 0, SEEK_SET) != 0) {
    throw Error("can't hold the graph: {}", errno_text(errno));
  }

  std::array<std::string, 3> words{"dot", fmt::format("-T{}", format), "-o" + path};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error("can't run dot: {}; install graphviz, or write a .dot file", errno_text(error));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    throw Error("dot could not write {}", path);
  }
}

}  // namespace softib::cli
