// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output.hpp"

#include <unistd.h>

#include <cerrno>
#include <exception>
#include <new>

#include "error.hpp"
#include "host/process.hpp"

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

int status_of(const std::function<int()>& body) {
  try {
    return body();
  } catch (const UsageError& error) {
    tell(error.what());
    return kExitUsage;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return kExitFailure;
}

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
  Program("dot", "install graphviz, or write a .dot file")
      .run({fmt::format("-T{}", format), "-o" + path}, dot);
}

}  // namespace softib::cli
