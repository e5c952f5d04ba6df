// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/umad.hpp"

#include <algorithm>
#include <map>

#include "error.hpp"
#include "host/process.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// From umad.h: UMAD_MAX_PORTS, UMAD_MAX_DEVICES, UMAD_CA_MAX_PORTS and UMAD_CA_NAME_LEN.
constexpr unsigned kUmadPorts = 64;
constexpr unsigned kUmadDevices = 32;
constexpr unsigned kUmadPortsOfCa = 9;
constexpr unsigned kUmadNameLength = 19;

}  // namespace

UmadLimits::UmadLimits(const std::filesystem::path& classes) {
  for (const auto& entry : entries_of(classes / "infiniband_mad")) {
    const std::string name = entry.filename();
    if (name.starts_with("umad") && parse_unsigned(name.substr(4), 10) >= kUmadPorts) {
      late_ports_.emplace(read_text(entry / "ibdev"), read_text(entry / "port"));
    }
  }
  for (const auto& entry : entries_of(classes / "infiniband")) {
    late_devices_.insert(entry.filename());
  }
  for (unsigned i = 0; i < kUmadDevices && !late_devices_.empty(); ++i) {
    late_devices_.erase(late_devices_.begin());
  }
}

UmadLimits UmadLimits::of_own_library() {
  UmadLimits limits;
  limits.takes_long_names_ = true;
  return limits;
}

std::string UmadLimits::for_library(const Node& ca, std::optional<unsigned> port) const {
  if (!takes_long_names_ && ca.device.size() > kUmadNameLength) {
    return fmt::format("libibumad takes device names of up to {} characters", kUmadNameLength);
  }
  if (ca.port_count() > kUmadPortsOfCa) {
    return fmt::format("libibumad takes CAs of up to {} ports", kUmadPortsOfCa);
  }
  for (unsigned number = 1; number <= ca.port_count(); ++number) {
    if (port.value_or(number) == number &&
        late_ports_.contains({ca.device, std::to_string(number)})) {
      return fmt::format("libibumad opens only a machine's first {} ports", kUmadPorts);
    }
  }
  return "";
}

std::string UmadLimits::for_opensm(const Node& ca, unsigned port) const {
  std::string limit = for_library(ca, port);
  if (limit.empty() && late_devices_.contains(ca.device)) {
    return fmt::format("OpenSM sees only the first {} devices, in alphabetical order",
                       kUmadDevices);
  }
  return limit;
}

std::vector<std::string> UmadLimits::warnings(const Topology& live,
                                              const std::vector<NodeIndex>& cas) const {
  std::map<std::string, std::vector<std::string>> devices_by_limit;
  for (const NodeIndex index : cas) {
    devices_by_limit[for_library(live.nodes[index])].push_back(live.nodes[index].device);
  }
  devices_by_limit.erase("");
  std::vector<std::string> all;
  for (const auto& [limit, devices] : devices_by_limit) {
    all.push_back(
        fmt::format("{}, so OpenSM and the diagnostics can't run on {}{}; verbs programs can",
                    limit, printable(devices.front()),
                    devices.size() > 1 ? fmt::format(" and {} more", devices.size() - 1) : ""));
  }
  return all;
}

}  // namespace softib::cli
