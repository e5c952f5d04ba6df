// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/subnet.hpp"

#include <algorithm>

#include "commands/change.hpp"
#include "commands/manager.hpp"
#include "host/kernel.hpp"
#include "output.hpp"
#include "topology/adapters.hpp"
#include "topology/reach.hpp"
#include "topology/select.hpp"
#include "units.hpp"
#include "view/json.hpp"
#include "view/reports.hpp"

namespace softib::cli {
namespace {

SubnetReport subnet_report(const Topology& live, const std::vector<Host::Interface>& interfaces) {
  SubnetReport report;
  const std::optional<PortRef> own = own_sm_port(live);
  for (const PortRef port : sm_ports(live)) {
    report.managers.push_back(
        port == own ? SubnetReport::Manager{port, opensm::log_file(), opensm::read_log().engine,
                                            opensm::last_setup().value().settings.file}
                    : SubnetReport::Manager{port, "", "", ""});
  }
  for (const PortRef port : attached_ports(live)) {
    const auto found = std::ranges::find(interfaces, port, &Host::Interface::port);
    report.ports.push_back(found != interfaces.end()
                               ? SubnetReport::Attached{port, found->name, found->address}
                               : SubnetReport::Attached{port, "", ""});
  }
  return report;
}

// The live fabric again, unless it has those options already.
std::optional<LoadPlan> plan_with_options(Fabric& fabric, const HardwareDefaults& options) {
  FabricInfo info = fabric.info();
  const HardwareDefaults wanted =
      HardwareDefaults{.pci = options.pci, .strict = options.strict, .timing = options.timing}.over(
          info.defaults);
  if (std::exchange(info.defaults, wanted) == wanted) {
    return std::nullopt;
  }
  Topology live = fabric.snapshot();
  if (!live.remotes.empty()) {
    throw Error("{} loads the fabric again, which would lose its cables to other machines",
                options.pci.any()        ? options.pci.options()
                : options.timing.enabled ? "--timed"
                                         : "--strict");
  }
  fabric.read_growths(live);
  LoadPlan plan{without_inner_nodes(std::move(live)), {}, info.defaults, info.rate};
  for (const NodeIndex node : attached_nodes(plan.topology)) {
    const std::string& name = plan.topology.nodes[node].device;
    plan.attached.push_back({node, usable_device_name(name)});
  }
  return plan;
}

// Checks all that it can before the first change.
class BringUp {
 public:
  BringUp(const UpOptions& options, std::optional<LoadPlan> plan)
      : options_(options), waiter_(options.timeout), plan_(std::move(plan)) {
    if (plan_) {
      name_devices(plan_->topology, plan_->attached);
    }
    if (!options.no_sm) {
      manager_.emplace(options.sm_config, options.sm_node, options.timeout);
    }
    if (options.ipoib) {
      host_->check_ipoib();
    }
  }

  std::string run() {
    const Descriptor lock = host_->lock();
    if (plan_ && manager_) {
      manager_->check(plan_->topology);
    }
    host_->start(plan_.has_value());
    Fabric fabric;
    if (!plan_) {
      plan_ = plan_with_options(fabric, options_.load.defaults);
    }
    if (plan_) {
      const auto load_plan = [&] { load(fabric, *plan_, Faults::kLater); };
      manager_ ? manager_->across_load(fabric, load_plan) : load_plan();
      opensm::stop();
      host_->remove_addresses();
    }
    if (manager_) {
      manager_->provide(fabric, waiter_);
    }
    const Topology live = manager_ ? await_subnet(fabric, waiter_, AbsentRoute::kWarn, managed_from)
                                   : fabric.snapshot();

    const auto interfaces = options_.ipoib ? add_interfaces(live) : std::vector<Host::Interface>{};
    if (plan_) {
      impair(fabric, *plan_);
    }
    warn_of_umad_limits(live, attached_nodes(live));
    const SubnetReport report = subnet_report(live, interfaces);
    return options_.load.json ? subnet_json(live, report) : subnet_text(live, report);
  }

 private:
  static std::vector<PortRef> managed_from(const Topology& live) {
    std::vector<PortRef> ports = sm_ports(live);
    if (ports.empty()) {
      throw Error("the subnet manager has stopped");
    }
    return ports;
  }

  std::vector<Host::Interface> add_interfaces(const Topology& live) const {
    std::vector<Host::Interface> interfaces = host_->add_interfaces(live, attached_ports(live));
    const auto managed = manager_ ? reachable_ports(live, sm_ports(live)) : std::vector<PortRef>{};
    for (const Host::Interface& interface : interfaces) {
      if (std::ranges::find(managed, interface.port) != managed.end()) {
        waiter_.until(
            [&] { return has_carrier(interface) ? "" : interface.name + " has no carrier"; });
      }
    }
    return interfaces;
  }

  const UpOptions& options_;
  const std::unique_ptr<Host> host_ = current_host();
  const Waiter waiter_;
  std::optional<LoadPlan> plan_;
  std::optional<Manager> manager_;
};

}  // namespace

void check_usage(const UpOptions& options) {
  if (options.no_sm && (options.sm_config || options.sm_node)) {
    throw UsageError("--no-sm leaves nothing for --sm-config or --sm-node to do");
  }
  parse_timeout_ns(options.timeout);
}

std::string bring_up(const UpOptions& options, std::optional<LoadPlan> plan) {
  return BringUp(options, std::move(plan)).run();
}

void run(const UpOptions& options) {
  check_usage(options);
  std::optional<LoadPlan> plan;
  if (!options.load.file.empty()) {
    plan = plan_load(options.load);
  } else if (options.load.attach) {
    throw UsageError("--attach chooses among the hosts of a FILE; see also `softib attach`");
  } else if (options.load.host) {
    throw UsageError("--host chooses among the hosts of a FILE");
  } else {
    check_for_host(options.load.defaults, *current_host());
  }
  Output().write(bring_up(options, std::move(plan)));
}

void run(const DownOptions& /*options*/) {
  const std::unique_ptr<Host> host = current_host();
  const Descriptor lock = host->lock();
  opensm::stop();
  if (const std::string rest = host->restore(); !rest.empty()) {
    tell(rest);
  }
}

}  // namespace softib::cli
