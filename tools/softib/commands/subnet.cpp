// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/subnet.hpp"

#include <algorithm>

#include "commands/change.hpp"
#include "commands/manager.hpp"
#include "host/machine.hpp"
#include "output.hpp"
#include "topology/reach.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/reports.hpp"

namespace softib::cli {
namespace {

SubnetReport subnet_report(const Topology& live,
                           const std::vector<Machine::Interface>& interfaces) {
  SubnetReport report;
  const std::optional<PortRef> own = own_sm_port(live);
  for (const PortRef port : sm_ports(live)) {
    report.managers.push_back(
        port == own ? SubnetReport::Manager{port, opensm::log_file(), opensm::read_log().engine,
                                            opensm::last_setup().value().settings.file}
                    : SubnetReport::Manager{port, "", "", ""});
  }
  for (const PortRef port : attached_ports(live)) {
    const auto found = std::ranges::find(interfaces, port, &Machine::Interface::port);
    report.ports.push_back(found != interfaces.end()
                               ? SubnetReport::Attached{port, found->name, found->address}
                               : SubnetReport::Attached{port, "", ""});
  }
  return report;
}

// Checks all that it can before the first change.
class BringUp {
 public:
  explicit BringUp(const UpOptions& options) : options_(options), waiter_(options.timeout) {
    if (options.no_sm && (options.sm_config || options.sm_node)) {
      throw UsageError("--no-sm leaves nothing for --sm-config or --sm-node to do");
    }
    if (!options.load.file.empty()) {
      plan_ = plan_load(options.load);
      name_devices(plan_->topology, plan_->attached);
    } else if (options.load.attach) {
      throw UsageError("--attach chooses among the hosts of a FILE; see also `softib attach`");
    }
    if (!options.no_sm) {
      manager_.emplace(options.sm_config, options.sm_node, options.timeout);
    }
    if (options.ipoib) {
      ip();  // Its absence is to show before anything has changed.
    }
  }

  void run() {
    Machine machine;
    if (plan_ && manager_) {
      manager_->check(plan_->topology);
    }
    machine.load_module("softib", plan_ ? Words{"hcas=0"} : Words{});
    Fabric fabric;
    if (plan_) {
      const auto load_plan = [&] { load(fabric, *plan_, Faults::kLater); };
      manager_ ? manager_->across_load(fabric, load_plan) : load_plan();
      opensm::stop();
      machine.remove_addresses();
    }
    if (manager_) {
      manager_->provide(fabric, waiter_);
    }
    const Topology live = manager_ ? await_subnet(fabric, waiter_, AbsentRoute::kWarn, managed_from)
                                   : fabric.snapshot();

    const auto interfaces =
        options_.ipoib ? add_interfaces(machine, live) : std::vector<Machine::Interface>{};
    if (plan_) {
      impair(fabric, *plan_);
    }
    warn_of_umad_limits(live, attached_nodes(live));
    const SubnetReport report = subnet_report(live, interfaces);
    Output().write(options_.load.json ? subnet_json(live, report) : subnet_text(live, report));
  }

 private:
  static std::vector<PortRef> managed_from(const Topology& live) {
    std::vector<PortRef> ports = sm_ports(live);
    if (ports.empty()) {
      throw Error("the subnet manager has stopped");
    }
    return ports;
  }

  std::vector<Machine::Interface> add_interfaces(Machine& machine, const Topology& live) const {
    std::vector<Machine::Interface> interfaces = machine.add_interfaces(live, attached_ports(live));
    const auto managed = manager_ ? reachable_ports(live, sm_ports(live)) : std::vector<PortRef>{};
    for (const Machine::Interface& interface : interfaces) {
      if (std::ranges::find(managed, interface.port) != managed.end()) {
        waiter_.until(
            [&] { return has_carrier(interface) ? "" : interface.name + " has no carrier"; });
      }
    }
    return interfaces;
  }

  const UpOptions& options_;
  const Waiter waiter_;
  std::optional<LoadPlan> plan_;
  std::optional<Manager> manager_;
};

}  // namespace

void run(const UpOptions& options) { BringUp(options).run(); }

void run(const DownOptions& /*options*/) {
  Machine machine;
  opensm::stop();
  machine.restore();
  if (module_is_loaded("softib")) {
    tell("the module stays, as `softib up` didn't load it; `rmmod softib` removes it");
  }
}

}  // namespace softib::cli
