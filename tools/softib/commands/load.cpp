// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/load.hpp"

#include <algorithm>

#include "commands/change.hpp"
#include "commands/files.hpp"
#include "commands/update.hpp"
#include "error.hpp"
#include "host/native.hpp"
#include "output.hpp"
#include "topology/adapters.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kHostsAttachedByDefault = 2;

}  // namespace

std::optional<std::vector<Attachment>> chosen_hosts(const Topology& topology,
                                                    const LoadOptions& options) {
  if (options.host && options.attach) {
    throw UsageError("give --attach or --host, not both");
  }
  if (options.host) {
    return cas_of_host(topology, *options.host);
  }
  return options.attach ? std::optional(select_hosts(topology, *options.attach)) : std::nullopt;
}

void check_for_host(const HardwareDefaults& options, const Host& host) {
  options.strict.check();
  options.timing.check();
  if (options.pci.any() && !host.has_pci()) {
    refuse_native_pci();
  }
  if (options.strict.enabled && !host.has_verbs()) {
    refuse_native_strict();
  }
}

void fit_to_host(TopologyFile& file, const LoadOptions& options) {
  const std::unique_ptr<Host> host = current_host();
  check_for_host(options.defaults, *host);
  if (!file.scenario) {
    return;
  }
  if (!host->has_verbs() && std::exchange(file.scenario->defaults.strict, {}).enabled) {
    tell("warning: the scenario's --strict is left out, as `softib run` has no verbs");
  }
  if (!host->has_pci() && std::exchange(file.scenario->defaults.pci, {}).any()) {
    tell("warning: the scenario's --pci is left out, as `softib run` has no kernel");
  }
}

LoadPlan plan_load(const LoadOptions& options) {
  return plan_load(read_and_warn(options.file, options.rate.parse().over(Rate{})), options);
}

LoadPlan plan_load(TopologyFile file, const LoadOptions& options) {
  fit_to_host(file, options);
  const Scenario scenario = file.scenario.value_or(Scenario{});
  const Rate rate = options.rate.parse().over(scenario.rate).over(Rate{});
  file.set_default_rate(rate);
  LoadPlan plan{std::move(file.topology), {}, options.defaults.over(scenario.defaults), rate};
  const std::size_t by_default = first_hosts(plan.topology, kHostsAttachedByDefault).size();
  if (auto chosen = chosen_hosts(plan.topology, options)) {
    plan.attached = std::move(*chosen);
  } else {
    plan.attached = scenario.attached ? *scenario.attached
                                      : select_hosts(plan.topology, std::to_string(by_default));
  }
  drop_what_needs_a_device(plan.topology, plan.attached, plan.defaults.pci);
  return plan;
}

void drop_what_needs_a_device(Topology& topology, const std::vector<Attachment>& attached,
                              const PciOptions& pci) {
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    Node& node = topology.nodes[index];
    if (node.pci_fault.any() &&
        (!pci.any() || std::ranges::count(attached, index, &Attachment::node) == 0)) {
      tell(fmt::format("warning: \"{}\" gets no PCI fault, as it is no PCI function", node.name()));
      node.pci_fault = {};
    }
  }
  std::erase_if(topology.growths, [&](const Growth& growth) {
    const bool dropped = needs_device(growth.counter) &&
                         std::ranges::count(attached, growth.port.node, &Attachment::node) == 0;
    if (dropped) {
      tell(fmt::format("warning: {} of {} won't grow, as that CA is not attached", growth.counter,
                       topology.port_name(growth.port)));
    }
    return dropped;
  });
}

void load(Fabric& fabric, const LoadPlan& plan, Faults faults) {
  Progress progress;
  fabric.stage(plan.topology, plan.defaults, plan.default_rate,
               [&](std::size_t done, std::size_t total) { progress.show("Loading", done, total); });
  progress.show("Replacing the fabric");
  fabric.commit(plan.attached);
  if (plan.defaults.pci.any()) {
    current_host()->await_names();
  }
  for (Setting& setting : settings_for(plan.topology)) {
    if (faults == Faults::kLater) {
      setting.fault = {.limit = setting.fault.limit};
      setting.pci_fault.fallen = false;
    }
    fabric.set(plan.topology, setting);
  }
}

void impair(Fabric& fabric, const LoadPlan& plan) {
  for (const Setting& setting : settings_for(plan.topology)) {
    if (setting.kind == Setting::Kind::kFault || setting.pci_fault.fallen) {
      fabric.set(plan.topology, setting);
    }
  }
}

void run(const LoadOptions& options) {
  if (options.update) {
    run_update(options);
    return;
  }
  if (options.dry_run) {
    throw UsageError("--dry-run needs --update; `softib check` only reads a file");
  }
  const LoadPlan plan = plan_load(options);
  Fabric fabric;
  load(fabric, plan);

  const Topology live = fabric.snapshot(Fabric::Detail::kNodes);
  std::vector<NodeIndex> cas = nodes_of(plan.attached);
  // Someone else may have loaded another fabric since.
  std::erase_if(cas, [&](NodeIndex index) { return index >= live.nodes.size(); });
  warn_of_umad_limits(live, cas);
  std::string report = fmt::format("Loaded {}\n", plan.topology.counts().describe());
  if (const std::string troubles = plan.topology.troubles().describe(); !troubles.empty()) {
    report += fmt::format("Restored {}\n", troubles);
  }
  Output().write(options.json ? load_json(plan.topology, live, cas)
                              : report + device_lines(live, cas));
}

}  // namespace softib::cli
