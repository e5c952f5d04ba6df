// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/environment.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "control/unix_socket.hpp"
#include "error.hpp"
#include "host/process.hpp"
#include "output.hpp"
#include "protocol.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHostProgram = "softib-host";
constexpr const char* kLibrary = "libibumad.so.3";

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

// Of a list with colons.
std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

void append_to_path(const std::string& directory) {
  const std::string path = variable("PATH");
  if (std::ranges::count(split(path, ':'), directory) == 0) {
    set_variable("PATH", joined(path, directory));
  }
}

fs::path own_program() {
  // Processes are found in there too, so that of another PID namespace won't do.
  if (std::error_code missing;
      fs::read_symlink("/proc/self", missing) != std::to_string(getpid())) {
    throw Error("`softib run` needs /proc, mounted for its own PID namespace");
  }
  return fs::read_symlink("/proc/self/exe");
}

// Where "make install" puts them, or else the build.
fs::path find_parts(const fs::path& self) {
  const fs::path above = self.parent_path().parent_path();
  for (const char* place : {"lib/softib", "native"}) {
    if (fs::exists(above / place / kHostProgram) && fs::exists(above / place / kLibrary)) {
      return above / place;
    }
  }
  throw Error("{} has no {} and {}; `make all` builds them, and `make install` puts them there",
              (above / "lib/softib").string(), kHostProgram, kLibrary);
}

// The packages of two releases don't mix, and a home directory may outlast an upgrade.
fs::path fetched_tools() {
  fs::path cache = variable("XDG_CACHE_HOME");
  if (cache.empty()) {
    const passwd* const user = variable("HOME").empty() ? getpwuid(getuid()) : nullptr;
    cache = fs::path(user != nullptr ? user->pw_dir : variable("HOME")) / ".cache";
  }
  utsname machine{};
  uname(&machine);
  const std::string release = read_whole("/etc/os-release");
  const uLong digest = crc32_z(
      0, static_cast<const Bytef*>(static_cast<const void*>(release.data())), release.size());
  return fs::absolute(cache / "softib" /
                      fmt::format("management-{}-{:08x}", machine.machine, digest));
}

// An outer run's library would come first.
std::string other_preloads() {
  const std::string all = variable("LD_PRELOAD");
  std::string others;
  for (const std::string_view part : split(all, ':')) {
    for (const std::string_view library : split(part, ' ')) {
      others = library.ends_with(kLibrary) ? others : joined(others, std::string(library));
    }
  }
  return others;
}

}  // namespace

Environment::Environment() : self_(own_program()), parts_(find_parts(self_)) {
  if (variable("PATH").empty()) {
    set_variable("PATH", "/usr/local/bin:/usr/bin:/bin");
  }
  // Debian gives these only to root.
  for (const char* directory : {"/usr/local/sbin", "/usr/sbin", "/sbin"}) {
    append_to_path(directory);
  }
  provide_tools();
}

fs::path Environment::host_program() const { return parts_ / kHostProgram; }

void Environment::provide_tools() const {
  if (find_program("opensm") && find_program("ibnetdiscover")) {
    return;
  }
  const fs::path tools = fetched_tools();
  std::error_code unreadable;
  if (!fs::exists(tools, unreadable) && fs::exists(parts_ / "fetch") && find_program("apt-get")) {
    Program(parts_ / "fetch").run_aloud({"management", tools});
  }
  if (fs::exists(tools, unreadable)) {
    append_to_path(tools / "commands");
  } else if (!find_program("ibnetdiscover")) {
    tell("warning: there are no diagnostics on PATH; install infiniband-diags");
  }
}

void Environment::enter(const fs::path& directory) const {
  // The loader would split the name at these.
  fs::path library = parts_ / kLibrary;
  if (library.native().find_first_of(" :") != kNone) {
    fs::create_symlink(library, directory / kLibrary);
    library = directory / kLibrary;
  }
  if (library.native().find_first_of(" :") != kNone || directory.native().find(':') != kNone) {
    throw Error("{} has a space or a colon in its name; set XDG_RUNTIME_DIR to another directory",
                directory.parent_path().string());
  }
  set_variable("LD_PRELOAD", joined(other_preloads(), library));
  // A program built with AddressSanitizer would refuse to start behind a preloaded library.
  set_variable("ASAN_OPTIONS", joined("verify_asan_link_order=0", variable("ASAN_OPTIONS")));

  for (const char* name : {"OSM_CACHE_DIR", "OSM_TMP_DIR"}) {
    if (variable(name).empty() || variable(name) == run_directory()) {
      set_variable(name, directory);
    }
  }
  set_variable(native::kDirectoryVariable, directory);
}

void Environment::offer_commands() const {
  // Not a directory that exists already, whose other programs would then come first too.
  const fs::path bin = run_directory().value() / "bin";
  fs::create_directory(bin);
  fs::create_symlink(self_, bin / "softib");
  if (find_program("opensm")) {
    fs::create_symlink(parts_ / "opensm", bin / "opensm");
  }
  set_variable("PATH", joined(bin, variable("PATH")));
}

}  // namespace softib::cli
