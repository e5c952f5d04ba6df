// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/link.hpp"

#include <algorithm>
#include <set>

#include "commands/address.hpp"
#include "error.hpp"
#include "hints.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/select.hpp"

namespace softib::cli {
namespace {

// The nodes and cabled ports that a word names.
std::vector<Target> link_targets(const Topology& live, const std::string& text) {
  if (!is_pattern(live, text)) {
    return {find_target(live, text)};
  }
  select_cables(live, text);  // It throws if there is none.
  std::vector<Target> targets = select_targets(live, text);
  std::erase_if(targets, [&](const Target& each) {
    return each.port && live.any_cable_at({each.node, *each.port}) == nullptr;
  });
  return targets;
}

// What "link ... up" does, worked out from the fabric as it was before.
class Plugging {
 public:
  Plugging(const Topology& live, const std::vector<Target>& targets) : live_(live) {
    for (const Target& target : targets) {
      if (target.port) {
        plugged_.insert(live.any_cable_at({target.node, *target.port}));
      } else {
        restored_.insert(target.node);
      }
    }
    undid_ =
        std::ranges::any_of(plugged_, [](const Cable* each) { return each && !each->plugged(); });
    for (const NodeIndex node : restored_) {
      for (PortRef port{node, 1}; port.port <= live.nodes[node].port_count(); ++port.port) {
        look_at(port);
      }
    }
  }

  std::vector<std::string> notes(const std::string& text, const Target& first) && {
    constexpr std::size_t kMostNotes = 10;
    if (const std::size_t count = left_.size(); count > kMostNotes) {
      left_.resize(kMostNotes);
      left_.push_back(fmt::format("and {}, which `softib show` lists",
                                  count_of(count - kMostNotes, "more cable")));
    }
    if (!undid_) {
      left_.insert(left_.begin(), fmt::format("nothing to plug: \"{}\" is not {}", printable(text),
                                              first.port ? "pulled" : "drained"));
    }
    return std::move(left_);
  }

 private:
  void look_at(PortRef port) {
    const Cable* cable = live_.any_cable_at(port);
    if (cable == nullptr || plugged_.contains(cable)) {
      return;
    }
    undid_ = undid_ || cable->drained_at(port);
    const PortRef peer = cable->other_end(port);
    const std::string name = live_.port_name(port);
    if (!told_.insert(cable).second) {
      return;
    }
    if (cable->pulled) {
      left_.push_back(
          fmt::format("{} stays pulled, as it was pulled by itself; `softib link {} up` "
                      "plugs it",
                      name, for_shell(name)));
    } else if (cable->drained_at(peer) && !restored_.contains(peer.node)) {
      const std::string node = live_.nodes[peer.node].name();
      left_.push_back(
          fmt::format("{} stays pulled, as \"{}\" is drained; `softib link {} up` plugs it", name,
                      node, for_shell(node)));
    }
  }

  const Topology& live_;
  std::set<const Cable*> plugged_;
  std::set<NodeIndex> restored_;
  std::set<const Cable*> told_;
  std::vector<std::string> left_;
  bool undid_ = false;
};

std::vector<PortRef> faulty_cables(const Topology& live) {
  std::vector<PortRef> ports;
  const auto add = [&](const Cable& cable) {
    if (cable.fault.any()) {
      ports.push_back(cable.ends[0]);
    }
  };
  std::ranges::for_each(live.cables, add);
  std::ranges::for_each(live.remotes, add);
  return ports;
}

}  // namespace

std::vector<std::string> set_links(Fabric& fabric, const std::string& target, bool up) {
  std::vector<Target> targets;
  const Topology live = look_up(fabric, {target}, [&](const Topology& topology) {
    targets = link_targets(topology, target);
  });
  for (const Target& each : targets) {
    if (each.port) {
      fabric.set_plugged(address_in(live, each), up);
    } else {
      fabric.set_drained(address_in(live, each), !up);
    }
  }
  return up ? Plugging(live, targets).notes(target, targets.front()) : std::vector<std::string>{};
}

void run(const LinkOptions& options) {
  if (options.state != "up" && options.state != "down") {
    throw UsageError("a link goes up or down, not \"{}\"", options.state);
  }
  Fabric fabric;
  std::ranges::for_each(set_links(fabric, options.target, options.state == "up"), tell);
}

void run(const FaultOptions& options) {
  const Fault fault = options.fault.parse();
  if (options.clear == options.fault.any()) {
    throw UsageError(
        "give --loss, --corrupt, --delay, --flap, --width or --speed, or else --clear");
  }
  if (!options.port && !options.clear) {
    throw UsageError("PORT is required, but for --clear");
  }
  Fabric fabric;
  std::vector<PortRef> ports;
  Topology live;
  if (const std::optional<std::string>& text = options.port) {
    live = look_up(fabric, {*text}, [&](const Topology& topology) {
      const bool many =
          is_pattern(topology, *text) || (options.clear && !find_end(topology, *text).port);
      ports = many ? select_cables(topology, *text) : select_ports(topology, *text);
    });
  } else {
    live = fabric.snapshot();
    ports = faulty_cables(live);
  }
  for (const PortRef port : ports) {
    fabric.set_fault(address_in(live, port), fault);
  }
}

}  // namespace softib::cli
