// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/opensm.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include "error.hpp"
#include "host/host.hpp"
#include "output.hpp"
#include "protocol.hpp"
#include "text.hpp"

namespace softib::cli::opensm {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

fs::path own_directory() { return current_host()->directory() / "opensm"; }
fs::path own_file(const char* name) { return own_directory() / name; }

constexpr const char* kPidFile = "opensm.pid";
constexpr const char* kStartTimeFile = "start-time";
constexpr const char* kOutputFile = "output";
constexpr const char* kPortFile = "port";
constexpr const char* kSettingsFile = "settings";
constexpr const char* kSourceFile = "settings-source";

bool stops_within(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (running() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  return !running();
}

}  // namespace

Program program() { return {"opensm", "install opensm, or give --no-sm"}; }

fs::path log_file() { return own_file("opensm.log"); }

void remember(const Setup& setup) {
  fs::remove_all(own_directory());
  fs::create_directories(own_directory());
  // The settings may hold management keys.
  fs::permissions(own_directory(), fs::perms::owner_all);
  Output(own_file(kSettingsFile)).write(setup.settings.text);
  Output(own_file(kSourceFile)).write(setup.settings.file);
  Output(own_file(kPortFile)).write(guid_text(setup.port) + "\n");
}

std::optional<Setup> last_setup() {
  const auto port = parse_unsigned(read_text(own_file(kPortFile)));
  if (!port) {
    return std::nullopt;
  }
  return Setup{*port, {read_whole(own_file(kSourceFile)), read_whole(own_file(kSettingsFile))}};
}

void start(const Program& opensm, const Setup& setup) {
  remember(setup);
  const fs::path file = own_file("opensm.conf");
  Output(file).write(configuration(setup.settings, own_directory()));

  // The last has the library of "softib run" show it its CA, whichever the caller is on.
  const Words variables{"OSM_CACHE_DIR=" + own_directory().string(),
                        "OSM_TMP_DIR=" + own_directory().string(),
                        fmt::format("{}={}", native::kDeviceVariable, guid_text(setup.port))};
  const std::string pid = std::to_string(
      opensm.start({"--log_file", log_file(), "--config", file, "--guid", guid_text(setup.port)},
                   variables, own_file(kOutputFile)));
  Output(own_file(kPidFile)).write(pid + "\n");
  Output(own_file(kStartTimeFile)).write(start_time(pid) + "\n");
}

bool running() {
  const std::string started = read_text(own_file(kStartTimeFile));
  return !started.empty() && start_time(read_text(own_file(kPidFile))) == started;
}

Log read_log() { return parse_log(read_whole(log_file())); }

std::string read_output() { return read_text(own_file(kOutputFile)); }

void stop() {
  // Nothing that it would save on a gentler signal is kept.
  if (running()) {
    kill(std::stoi(read_text(own_file(kPidFile))), SIGKILL);
    if (!stops_within(30s)) {
      throw Error("can't stop OpenSM, process {}", read_text(own_file(kPidFile)));
    }
  }
}

fs::path set_aside() {
  const fs::path failed = own_directory() += ".failed";
  stop();
  fs::remove_all(failed);
  std::error_code never_made;
  fs::rename(own_directory(), failed, never_made);
  return failed / log_file().filename();
}

}  // namespace softib::cli::opensm
