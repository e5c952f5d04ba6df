// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/scenario.hpp"

#include <softib/counter_names.hpp>
#include <softib/device_name.hpp>

#include <algorithm>

#include "text.hpp"
#include "topology/reach.hpp"
#include "topology/settings.hpp"
#include "topology/writer.hpp"

namespace softib::cli {
namespace {

// ibsim takes the rest of a longer line for a line of its own.
constexpr std::size_t kLongestScenarioLine = 250;

// A node goes by its GUID, and a remark gives its name.
std::string scenario_line(const Topology& live, std::string_view verb, const Target& target,
                          const std::string& rest) {
  const Node& node = live.nodes[target.node];
  const std::string port = target.port ? fmt::format("/{}", *target.port) : "";
  const std::string line = fmt::format("# softib {} {}{}{}{}  # {}{}", verb, guid_text(node.guid),
                                       port, rest.empty() ? "" : " ", rest, node.name(), port);
  return fmt::format("{}\n", truncate_utf8(line, kLongestScenarioLine));
}

std::string scenario_line(const Topology& live, const Setting& setting) {
  switch (setting.kind) {
    case Setting::Kind::kFault:
      return scenario_line(live, "fault", setting.target, setting.fault.options());
    case Setting::Kind::kGrowth:
      return scenario_line(live, "counter", setting.target,
                           fmt::format("{}+={}/s", setting.counter, setting.per_second));
    case Setting::Kind::kPci:
      return scenario_line(live, "pci", setting.target, setting.pci_fault.options());
    default:
      return scenario_line(live, setting.kind == Setting::Kind::kPull ? "pull" : "drain",
                           setting.target, "");
  }
}

}  // namespace

HardwareDefaults HardwareDefaults::over(HardwareDefaults others) const {
  for (const HardwareOption& option : kHardwareOptions) {
    if (this->*option.value != 0) {
      others.*option.value = this->*option.value;
    }
  }
  others.pci = pci.over(others.pci);
  others.strict = strict.over(others.strict);
  others.timing = timing.over(others.timing);
  return others;
}

std::string write_scenario(const Topology& live, const HardwareDefaults& defaults, Rate rate) {
  std::string text = fmt::format("# softib scenario {}\n# softib options", kScenarioVersion);
  for (const HardwareOption& option : kHardwareOptions) {
    if (defaults.*option.value != 0) {
      text += fmt::format(" {} {}", option.name, defaults.*option.value);
    }
  }
  for (const std::string& options :
       {PartialRate{rate.width, rate.speed}.options(), defaults.pci.options(),
        defaults.strict.options(), defaults.timing.options()}) {
    text += options.empty() ? "" : " " + options;
  }
  text += '\n';
  const std::vector<NodeIndex> attached = attached_nodes(live);
  for (const NodeIndex node : attached) {
    // "rdma dev set" can give a name that attaching can't.
    const std::string& name = live.nodes[node].device;
    text += scenario_line(live, "attach", {node, {}}, is_device_name(name) ? "--name " + name : "");
  }
  if (attached.empty()) {
    text += "# softib attach --none\n";
  }
  for (const Setting& setting : settings_for(live)) {
    text += scenario_line(live, setting);
  }
  return write_title("saved by softib") + text + write_records(live, Cables::kAll);
}

std::string usable_device_name(std::string_view name) {
  return is_device_name(name) ? std::string(name) : "";
}

void check_device_name(std::string_view name) {
  if (!is_device_name(name)) {
    throw Error("\"{}\" is no name for a device, which has 1 to {} {}",
                printable(truncate_utf8(name, 2 * kMaxDescriptionBytes)), kLongestDeviceName,
                kDeviceNameRule);
  }
}

bool needs_device(std::string_view counter) {
  return std::ranges::find(kHwCounterNames, counter) != kHwCounterNames.end();
}

}  // namespace softib::cli
