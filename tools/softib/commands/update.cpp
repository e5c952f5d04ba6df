// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/update.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include "commands/address.hpp"
#include "commands/change.hpp"
#include "commands/files.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/adapters.hpp"
#include "topology/reach.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

// A node stands for its one free port.
std::vector<PortRef> ports_to_connect(const Topology& live, const std::string& text) {
  std::vector<PortRef> ports;
  for (const Target& target :
       is_pattern(live, text) ? select_targets(live, text) : std::vector{find_end(live, text)}) {
    const Node& node = live.nodes[target.node];
    std::vector<unsigned> free;
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      if (live.any_cable_at({target.node, number}) == nullptr) {
        free.push_back(number);
      }
    }
    if (!target.port && free.empty()) {
      throw Error("\"{}\" has no free port", node.name());
    }
    if (!target.port && free.size() > 1) {
      throw Error(R"("{0}" has {1} free ports; name one, as in "{0}/{2}")", node.name(),
                  free.size(), free[0]);
    }
    ports.push_back({target.node, target.port ? *target.port : free[0]});
  }
  return ports;
}

void refuse_other_hardware(const LoadOptions& options, const Scenario& scenario,
                           const HardwareDefaults& live) {
  const HardwareDefaults wanted = options.defaults.over(scenario.defaults).over(live);
  for (const HardwareOption& option : kHardwareOptions) {
    if (wanted.*option.value != live.*option.value) {
      throw Error(
          "{0}{1} {2} can't be set while the fabric runs; it has {3}. Give {1} {3}, or load "
          "the file without --update",
          options.defaults.*option.value != 0 ? "" : "the scenario's ", option.name,
          wanted.*option.value, live.*option.value);
    }
  }
  const auto check_same = [](const auto& asked, const auto& has, const char* none) {
    if (asked != has) {
      throw Error(
          "{} can't be set while the fabric runs; it has {}. Load the file without --update",
          asked.options(), has.options().empty() ? none : has.options());
    }
  };
  check_same(wanted.pci, live.pci, "no PCI functions");
  check_same(wanted.strict, live.strict, "no strict adapters");
  check_same(wanted.timing, live.timing, "no time");
}

// One that ibnetdiscover has made of this fabric does, and one that describes a cluster doesn't.
bool has_inner_nodes_of(const Topology& file, const Topology& live) {
  return std::ranges::any_of(live.nodes, [&](const Node& node) {
    return node.is_inner() && std::ranges::count(file.nodes, node.guid, &Node::guid) != 0;
  });
}

// Those that aren't attached yet. An update takes no device from a node that stays.
std::vector<Attachment> more_devices(const Topology& after, std::vector<Attachment> wanted,
                                     std::vector<std::string>& warnings) {
  std::erase_if(wanted, [&](const Attachment& each) {
    const Node& node = after.nodes[each.node];
    if (!node.device.empty() && !each.device.empty() && each.device != node.device) {
      warnings.push_back(fmt::format("\"{}\" stays {}; to make it {}, detach it first", node.name(),
                                     printable(node.device), printable(each.device)));
    }
    return !node.device.empty();
  });
  std::set<std::string> names;
  for (const Node& node : after.nodes) {
    names.insert(node.device);
  }
  for (const Attachment& each : wanted) {
    if (!each.device.empty()) {
      check_device_name(each.device);
      if (!names.insert(each.device).second) {
        throw Error("can't attach \"{}\" as {}, which is another CA's name",
                    after.nodes[each.node].name(), each.device);
      }
    }
  }
  // Chosen names go first, or a default one might take them.
  std::stable_partition(wanted.begin(), wanted.end(),
                        [](const Attachment& each) { return !each.device.empty(); });
  return wanted;
}

// One attempt, which the fabric refuses if it changes meanwhile.
class Update {
 public:
  Update(Fabric& fabric, const TopologyFile& file, const LoadOptions& options)
      : fabric_(fabric), options_(options), info_(fabric.info()), live_(fabric.snapshot()) {
    const Scenario scenario = file.scenario.value_or(Scenario{});
    refuse_other_hardware(options, scenario, info_.defaults);
    if (file.scenario) {
      fabric.read_growths(live_);
    }
    if (!has_inner_nodes_of(file.topology, live_)) {
      live_ = without_inner_nodes(std::move(live_));
    }
    matching_ = match(live_, file, options.rate.parse().over(scenario.rate), info_.rate);
    devices_ = more_devices(matching_.after,
                            chosen_hosts(matching_.after, options)
                                .value_or(scenario.attached.value_or(std::vector<Attachment>{})),
                            warnings_);
    if (file.scenario) {
      plan_settings(file.topology);
    }
  }

  Updated carry_out() && {
    Topology& after = matching_.after;
    std::vector<Change> changes = changes_for(live_, matching_);
    for (const Setting& setting : settings_) {
      changes.push_back(change_for(after, setting));
    }
    for (const Attachment& device : devices_) {
      changes.push_back(change_for(after, device));
    }
    if (const std::vector<Edit> edits = edits_for(live_, matching_); !edits.empty()) {
      fabric_.update(edits, info_.generation, options_.dry_run);
    }
    for (const std::string& warning : warnings_) {
      tell("warning: " + warning);
    }
    if (options_.dry_run) {
      return {std::move(after), std::move(changes), {}};
    }
    try {
      attach_each(fabric_, after, devices_);
      for (const Setting& setting : settings_) {
        fabric_.set(after, setting);
      }
    } catch (const Error& error) {
      throw Error("the nodes and cables match the file, but the rest failed: {}", error.what());
    }
    return {std::move(after), std::move(changes), nodes_of(devices_)};
  }

 private:
  void plan_settings(Topology wanted) {
    std::vector<Attachment> attached = devices_;
    for (const NodeIndex node : attached_nodes(matching_.after)) {
      attached.push_back({node, ""});
    }
    drop_what_needs_a_device(wanted, attached, info_.defaults.pci);
    for (NodeIndex node = 0; node < matching_.nodes.size(); ++node) {
      const NodeFate& fate = matching_.nodes[node];
      matching_.after.nodes[node].pci_fault =
          fate.kept && fate.was ? live_.nodes[*fate.was].pci_fault : PciFault{};
    }
    settings_ = settings_for(wanted, &matching_.after);
  }

  Fabric& fabric_;
  const LoadOptions& options_;
  const FabricInfo info_;
  Topology live_;
  Matching matching_;
  std::vector<Attachment> devices_;
  std::vector<Setting> settings_;
  std::vector<std::string> warnings_;
};

}  // namespace

void connect(Fabric& fabric, const ConnectOptions& options) {
  std::vector<PortRef> from;
  std::vector<PortRef> to;
  const Topology live = look_up(fabric, {options.from, options.to}, [&](const Topology& topology) {
    from = ports_to_connect(topology, options.from);
    to = ports_to_connect(topology, options.to);
  });
  if (from.size() != to.size()) {
    throw Error(R"("{}" is {}, but "{}" is {}; they are joined in pairs)", printable(options.from),
                count_of(from.size(), "port"), printable(options.to), to.size());
  }
  std::vector<Edit> edits;
  for (std::size_t i = 0; i < from.size(); ++i) {
    edits.push_back(connect_edit(live, from[i], to[i], options.rate.parse()));
  }
  fabric.update(edits);
}

void run(const ConnectOptions& options) {
  static_cast<void>(options.rate.parse());  // Wrong usage is told even without a fabric.
  Fabric fabric;
  connect(fabric, options);
}

void disconnect(Fabric& fabric, const DisconnectOptions& options) {
  std::vector<PortRef> ports;
  const Topology live = look_up(fabric, {options.port}, [&](const Topology& topology) {
    ports = is_pattern(topology, options.port) ? select_cables(topology, options.port)
                                               : select_ports(topology, options.port);
  });
  std::set<const Cable*> seen;
  std::vector<Edit> edits;
  for (const PortRef port : ports) {
    if (live.port(port).remote) {
      throw Error("{} has a cable to another machine, which only `softib cable` removes",
                  live.port_name(port));
    }
    if (seen.insert(live.cable_at(port)).second) {
      edits.push_back(disconnect_edit(live, port));
    }
  }
  fabric.update(edits);
}

void run(const DisconnectOptions& options) {
  Fabric fabric;
  disconnect(fabric, options);
}

Updated update(Fabric& fabric, const TopologyFile& file, const LoadOptions& options) {
  constexpr int kAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    try {
      return Update(fabric, file, options).carry_out();
    } catch (const Refusal& refusal) {
      if (refusal.number() != ESTALE || attempt == kAttempts) {
        throw;
      }
    }
  }
}

void run_update(const LoadOptions& options) {
  TopologyFile file = read_and_warn(options.file, options.rate.parse().over(Rate{}));
  fit_to_host(file, options);
  Fabric fabric;
  const auto [after, changes, attached] = update(fabric, file, options);
  warn_of_umad_limits(after, attached);
  Output().write(options.json
                     ? update_json(after, attached, changes, options.dry_run)
                     : changes_text(changes, options.dry_run) + device_lines(after, attached));
}

}  // namespace softib::cli
