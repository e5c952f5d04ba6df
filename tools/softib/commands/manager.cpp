// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/manager.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "host/host.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/lookup.hpp"
#include "topology/reach.hpp"

namespace softib::cli {
namespace {

constexpr const char* kHowToDropSettings = "`--sm-config /dev/null` drops those settings";

std::optional<PortRef> linked_port(const Topology& topology, const Target& target) {
  for (unsigned number = 1; number <= topology.nodes[target.node].port_count(); ++number) {
    if (target.port.value_or(number) == number && topology.has_link({target.node, number})) {
      return PortRef{target.node, number};
    }
  }
  return std::nullopt;
}

PortRef named_sm_port(const Topology& topology, const std::string& name) {
  const Target target = find_end(topology, name);
  if (const Node& node = topology.nodes[target.node]; node.type != NodeType::kCa) {
    throw Error("--sm-node: \"{}\" is no CA", node.name());
  }
  const std::optional<PortRef> port = linked_port(topology, target);
  if (!port) {
    throw Error("--sm-node: \"{}\" has no link", printable(name));
  }
  return *port;
}

bool is_small_enough(const Node& ca) { return ca.port_count() <= kMostPortsForOpenSm; }

[[noreturn]] void fail_too_many_ports(const Topology& topology, const Node& ca) {
  std::string advice = "add a smaller CA for it";
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    const Node& other = topology.nodes[index];
    if (other.is_host() && is_small_enough(other) && linked_port(topology, {index, {}})) {
      advice = fmt::format("give --sm-node a smaller one, such as \"{}\"", other.name());
      break;
    }
  }
  throw Error("OpenSM runs only on a CA of up to {} ports, and \"{}\" has {}; {}, or give --no-sm",
              kMostPortsForOpenSm, ca.name(), ca.port_count(), advice);
}

// What it prints ends in a guess, so the log comes first.
std::string cause_of_exit(const opensm::Log& log, const std::string& limit) {
  if (!limit.empty()) {
    return fmt::format("it can't open that port: {}; give --sm-node another CA", limit);
  }
  return log.errors.empty() ? "it has exited, and printed:\n" + opensm::read_output()
                            : "it has exited: " + log.errors;
}

void warn_of_departures(const opensm::Settings& settings) {
  if (const opensm::Log log = opensm::read_log(); !log.fallback.empty() && !log.engine.empty()) {
    tell(fmt::format("warning: OpenSM fell back to {}: {}", log.engine, log.fallback));
  }
  if (const std::string ignored = opensm::ignored_settings(opensm::read_output());
      !ignored.empty()) {
    tell(fmt::format("warning: OpenSM ignores part of {}: {}", settings.file, ignored));
  }
}

}  // namespace

std::optional<PortRef> own_sm_port(const Topology& live) {
  if (const auto setup = opensm::last_setup(); setup && opensm::running()) {
    for (const PortRef port : sm_ports(live)) {
      if (live.port(port).guid == setup->port) {
        return port;
      }
    }
  }
  return std::nullopt;
}

PortRef choose_sm_port(const Topology& topology, const std::optional<std::string>& name,
                       Guid preferred, const UmadLimits& limits) {
  const std::vector<PortRef> candidates =
      name ? std::vector{named_sm_port(topology, *name)} : attached_ports(topology);
  if (candidates.empty()) {
    throw Error("no attached CA has a link for OpenSM to run on; give --sm-node or --no-sm");
  }
  const PortRef port = std::ranges::min(candidates, {}, [&](PortRef each) {
    const Node& ca = topology.nodes[each.node];
    return std::tuple(!is_small_enough(ca), !limits.for_opensm(ca, each.port).empty(),
                      preferred == 0 || topology.port(each).guid != preferred);
  });
  if (!is_small_enough(topology.nodes[port.node])) {
    fail_too_many_ports(topology, topology.nodes[port.node]);
  }
  return port;
}

Manager::Manager(const std::optional<std::string>& config, std::optional<std::string> node,
                 std::string timeout)
    : settings_(config ? std::optional(opensm::read_settings(*config)) : std::nullopt),
      node_(std::move(node)),
      timeout_(std::move(timeout)),
      program_(opensm::program()) {}

opensm::Settings Manager::settings(const std::optional<opensm::Setup>& last) const {
  if (settings_ || !last) {
    return settings_.value_or(opensm::Settings{});
  }
  try {
    opensm::check_files(last->settings);
  } catch (const Error& error) {
    throw Error("{}; {}", error.what(), kHowToDropSettings);
  }
  return last->settings;
}

void Manager::check(const Topology& planned) const {
  choose_sm_port(planned, node_, 0, UmadLimits());
  static_cast<void>(settings(opensm::last_setup()));
}

void Manager::across_load(Fabric& fabric, const std::function<void()>& load) {
  const bool had_one = opensm::running() && own_sm_port(fabric.snapshot());
  try {
    load();
  } catch (const Error& error) {
    if (had_one && !own_sm_port(fabric.snapshot())) {
      throw Error("{}\n{}", error.what(), bring_back(opensm::last_setup().value()));
    }
    throw;
  }
  new_fabric_ = true;
}

void Manager::launch(const opensm::Setup& setup, const Waiter& waiter,
                     const std::string& limit) const {
  opensm::stop();
  opensm::start(program_, setup);
  waiter.until([&]() -> std::string {
    const bool running = opensm::running();
    const opensm::Log log = opensm::read_log();
    if (!running || !log.refusal.empty()) {
      throw Error("{}", log.refusal.empty() ? cause_of_exit(log, limit) : log.refusal);
    }
    if (log.settled) {
      return "";
    }
    return "OpenSM has not brought the subnet up" + (log.errors.empty() ? "" : ": " + log.errors);
  });
}

std::string Manager::bring_back(const opensm::Setup& setup) const {
  try {
    launch(setup, Waiter(timeout_), "");
    return "OpenSM runs again as it did before";
  } catch (const TimedOut&) {
    return "OpenSM is starting again as it did before";
  } catch (const Error& error) {
    return fmt::format("OpenSM also fails as it ran before: {}", error.what());
  }
}

void Manager::provide(Fabric& fabric, const Waiter& waiter) const {
  Topology live = fabric.snapshot();
  const std::vector<PortRef> managers = sm_ports(live);
  if (!managers.empty() && !settings_ && !node_) {
    return;
  }
  const std::optional<PortRef> own = own_sm_port(live);
  const std::optional<opensm::Setup> last = opensm::last_setup();
  const PortRef port = choose_sm_port(live, node_, last && !new_fabric_ ? last->port : 0,
                                      current_host()->umad_limits());
  for (const PortRef other : managers) {
    if (!own || (other == port && other != *own)) {
      throw Error("a subnet manager is running on {} already; stop it first",
                  device_port(live, other));
    }
  }
  const opensm::Setup setup{live.port(port).guid, settings(last)};

  Node& ca = live.nodes[port.node];
  const bool attach = ca.device.empty();
  if (attach) {
    ca.device = fabric.attach(ca.guid, "");
  }
  try {
    launch(setup, waiter, current_host()->umad_limits().for_opensm(ca, port.port));
  } catch (const Error& error) {
    // A slow one is better than none.
    if (!own && dynamic_cast<const TimedOut*>(&error) != nullptr) {
      throw Error("{}; see {}", error.what(), opensm::log_file().string());
    }
    std::string text =
        fmt::format("OpenSM failed on {}{}: {}\nIts log is {}", device_port(live, port),
                    setup.settings.file.empty() ? "" : " with " + setup.settings.file, error.what(),
                    opensm::set_aside().string());
    if (!settings_ && !own && !setup.settings.text.empty()) {
      text += fmt::format("; {}", kHowToDropSettings);
    }
    if (own) {
      text += "\n" + bring_back(last.value());
    } else if (last) {
      opensm::remember(*last);
    }
    if (attach) {
      fabric.detach(ca.guid);
    }
    throw Error("{}", text);
  }
  warn_of_departures(setup.settings);
}

}  // namespace softib::cli
