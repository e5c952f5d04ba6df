// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Other programs. Failures throw Error.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace softib::cli {

using Words = std::vector<std::string>;

// Looks on PATH, and in the sbin directories that it may lack.
std::optional<std::string> find_program(const std::string& name);

// Turns this process into the command. It returns only if that fails, with the errno.
int execute(Words command);

class Program {
 public:
  // The advice ends the error if find_program() fails.
  Program(const std::string& name, std::string_view advice);
  explicit Program(const std::filesystem::path& file);

  [[nodiscard]] bool is_busybox() const;

  // Waits for it to succeed. Otherwise the error has what it printed.
  void run(const Words& arguments, std::string_view input = {}) const;

  // Waits for it to end, in any way. All that it prints goes to standard error.
  void run_aloud(const Words& arguments) const;

  // Starts it in a session of its own, with some NAME=VALUE more in its environment.
  [[nodiscard]] pid_t start(const Words& arguments, const Words& variables,
                            const std::filesystem::path& output) const;
  [[nodiscard]] pid_t start(const Words& variables, int input_fd, int output_fd) const;

 private:
  struct Streams {
    int input;
    int output;
    int errors;
  };

  [[nodiscard]] pid_t spawn(const Words& arguments, const Words& variables, Streams streams,
                            bool own_session) const;

  std::string name_;
  std::string path_;
};

// When a process started, which tells it from a later one with the same id. "" once all of its
// threads have ended, and so have closed its files.
std::string start_time(const std::string& pid);

// None if the directory is missing.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory);

// The whole of a file, or "".
std::string read_whole(const std::filesystem::path& path);
// Likewise, without the white space around it, as for sysfs.
std::string read_text(const std::filesystem::path& path);

}  // namespace softib::cli
