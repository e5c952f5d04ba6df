// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Unlike a pipe, a file in memory can't block or break if the program gives up early.
File memory_file(std::string_view content) {
  File file(fdopen(memfd_create("softib", MFD_CLOEXEC), "w+"), std::fclose);
  if (!file ||
      (!content.empty() &&
       std::fwrite(content.data(), 1, content.size(), file.get()) != content.size()) ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw Error("can't make a temporary file: {}", errno_text(errno));
  }
  return file;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream directories(fmt::format("{}:/usr/sbin:/sbin", path != nullptr ? path : ""));
  for (std::string directory; std::getline(directories, directory, ':');) {
    const std::string file = fmt::format("{}/{}", directory, name);
    if (!directory.empty() && access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  return std::nullopt;
}

int execute(Words command) {
  execvp(command.at(0).c_str(), pointers_to(command).data());
  return errno;
}

Program::Program(const std::string& name, std::string_view advice)
    : name_(name), path_(find_program(name).value_or("")) {
  if (path_.empty()) {
    throw Error("can't find {}; {}", name, advice);
  }
}

Program::Program(const std::filesystem::path& file) : name_(file.filename()), path_(file) {}

bool Program::is_busybox() const {
  return std::filesystem::canonical(path_).filename().string().starts_with("busybox");
}

pid_t Program::spawn(const Words& arguments, const Words& variables, Streams streams,
                     bool own_session) const {
  Words words{name_};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Words environment = variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    if (std::ranges::none_of(variables, [&](const auto& own) { return own.starts_with(name); })) {
      environment.emplace_back(*variable);
    }
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, own_session ? POSIX_SPAWN_SETSID : 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, path_.c_str(), &actions, &attributes,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error("can't run {}: {}", path_, errno_text(error));
  }
  return child;
}

void Program::run(const Words& arguments, std::string_view input) const {
  const File output = memory_file({});
  const int output_fd = fileno(output.get());
  const pid_t child =
      spawn(arguments, {}, {fileno(memory_file(input).get()), output_fd, output_fd}, false);
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    throw Error("{} failed: {}", name_, read_text(fmt::format("/proc/self/fd/{}", output_fd)));
  }
}

void Program::run_aloud(const Words& arguments) const {
  waitpid(
      spawn(arguments, {}, {fileno(memory_file({}).get()), STDERR_FILENO, STDERR_FILENO}, false),
      nullptr, 0);
}

pid_t Program::start(const Words& arguments, const Words& variables,
                     const std::filesystem::path& output) const {
  const File file(std::fopen(output.c_str(), "ae"), std::fclose);
  if (!file) {
    throw Error("{}: {}", output.string(), errno_text(errno));
  }
  return spawn(arguments, variables,
               {fileno(memory_file({}).get()), fileno(file.get()), fileno(file.get())}, true);
}

pid_t Program::start(const Words& variables, int input_fd, int output_fd) const {
  return spawn({}, variables, {input_fd, output_fd, STDERR_FILENO}, true);
}

std::string start_time(const std::string& pid) {
  // Among the fields of proc_pid_stat(5) that follow the name.
  constexpr std::size_t kState = 0;
  constexpr std::size_t kThreads = 17;
  constexpr std::size_t kStartTime = 19;
  const std::string stat = pid.empty() ? "" : read_text("/proc/" + pid + "/stat");
  const auto fields = split(trim(std::string_view(stat).substr(stat.rfind(')') + 1)), ' ');
  // The state is that of the first thread, which the others may outlive.
  if (fields.size() <= kStartTime || (fields[kState] == "Z" && fields[kThreads] == "1")) {
    return "";
  }
  return std::string(fields[kStartTime]);
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& directory) {
  std::error_code missing;
  return {std::filesystem::directory_iterator(directory, missing),
          std::filesystem::directory_iterator()};
}

std::string read_whole(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string read_text(const std::filesystem::path& path) {
  return std::string(trim(read_whole(path)));
}

}  // namespace softib::cli
