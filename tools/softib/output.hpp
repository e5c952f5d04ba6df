// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstddef>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace softib::cli {

// A file, or standard output for "-". A failed write throws Error, so a full disk is never silent.
class Output {
 public:
  explicit Output(const std::string& path = "-");

  void write(std::string_view bytes);

 private:
  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// "softib: TEXT" on standard error.
void tell(std::string_view text);

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// What the body returns. If it throws, tells why and returns the exit status for that.
int status_of(const std::function<int()>& body);

// One line on standard error that follows long work, if that is a terminal.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;

  void show(std::string_view step);
  void show(std::string_view step, std::size_t done, std::size_t total);

 private:
  bool on_terminal_;
  std::string shown_;
};

// Has Graphviz turn DOT into the format that the file's extension names.
void render_with_graphviz(std::string_view dot, const std::string& path, std::string_view format);

}  // namespace softib::cli
