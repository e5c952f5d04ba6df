// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/opensm.hpp"

#include <chrono>
#include <csignal>
#include <sstream>
#include <thread>

#include "error.hpp"
#include "host/machine.hpp"
#include "output.hpp"

namespace softib::cli::opensm {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const fs::path kDirectory = fs::path(Machine::kDirectory) / "opensm";
const fs::path kPidFile = kDirectory / "opensm.pid";
const fs::path kStartTimeFile = kDirectory / "start-time";
const fs::path kOutputFile = kDirectory / "output";

// When a live process started, which tells it from a later one with the same id; or "".
std::string start_time(const std::string& pid) {
  constexpr std::size_t kFieldsFromStateToStartTime = 19;
  const std::string stat = read_text("/proc/" + pid + "/stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string field;
  if (pid.empty() || !(fields >> field) || field == "Z") {
    return "";
  }
  for (std::size_t i = 0; i < kFieldsFromStateToStartTime; ++i) {
    fields >> field;
  }
  return field;
}

// Of two lines for one setting, the later counts.
std::string configuration(const std::string& settings) {
  return fmt::format(
      "partition_config_file {0}/partitions.conf\n"
      "qos_policy_file {0}/qos-policy.conf\n"
      "prefix_routes_file {0}/prefix-routes.conf\n"
      "per_module_logging_file {0}/per-module-logging.conf\n"
      "torus_config {0}/torus-2QoS.conf\n"
      "{1}\n"
      "daemon FALSE\n"
      "dump_files_dir {0}\n"
      "force_log_flush TRUE\n"
      "log_max_size 64\n",
      kDirectory.string(), settings);
}

bool stops_within(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (running() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
  return !running();
}

}  // namespace

Program program() { return {"opensm", "install opensm, or give --no-sm"}; }

fs::path log_file() { return kDirectory / "opensm.log"; }

void start(const Program& opensm, Guid port, const std::string& settings) {
  fs::remove_all(kDirectory);
  fs::create_directories(kDirectory);
  // It may hold management keys.
  const fs::path file = kDirectory / "opensm.conf";
  fs::permissions(kDirectory, fs::perms::owner_all);
  Output(file).write(configuration(settings));

  const std::string pid = std::to_string(opensm.start(
      {"--config", file, "--guid", guid_text(port), "--log_file", log_file()},
      {"OSM_CACHE_DIR=" + kDirectory.string(), "OSM_TMP_DIR=" + kDirectory.string()}, kOutputFile));
  Output(kPidFile).write(pid + "\n");
  Output(kStartTimeFile).write(start_time(pid) + "\n");
}

bool running() {
  const std::string started = read_text(kStartTimeFile);
  return !started.empty() && start_time(read_text(kPidFile)) == started;
}

bool subnet_is_up() {
  if (!running()) {
    throw Error("OpenSM has exited; its log is {}, and it printed:\n{}", log_file().string(),
                read_text(kOutputFile));
  }
  return read_text(log_file()).find("SUBNET UP") != std::string::npos;
}

void stop() {
  // Nothing that it would save on a gentler signal is kept.
  if (running() && (kill(std::stoi(read_text(kPidFile)), SIGKILL) != 0 || !stops_within(30s))) {
    throw Error("can't stop OpenSM, process {}", read_text(kPidFile));
  }
}

}  // namespace softib::cli::opensm
