// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/change.hpp"

#include <algorithm>

#include "commands/address.hpp"
#include "error.hpp"
#include "output.hpp"
#include "suggest.hpp"
#include "text.hpp"
#include "topology/lookup.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kHostsAttachedByDefault = 2;

// The module's spelling of a counter's name.
std::string known_counter(const std::vector<Counter>& counters, const std::string& name) {
  std::vector<std::string> names;
  for (const Counter& counter : counters) {
    if (lower(counter.name) == lower(name)) {
      return counter.name;
    }
    names.push_back(counter.name);
  }
  const std::string suggestion = did_you_mean(name, names);
  throw UsageError("no counter is called \"{}\"{}", printable(name),
                   suggestion.empty() ? "; `softib counter PORT` lists them" : suggestion);
}

}  // namespace

LoadPlan plan_load(const LoadOptions& options) {
  const Rate rate = options.rate.parse();
  LoadPlan plan{read_and_warn(options.file, rate).topology, {}, options.defaults, rate};
  plan.attached = options.attach ? find_hosts(plan.topology, *options.attach)
                                 : first_hosts(plan.topology, kHostsAttachedByDefault);
  return plan;
}

void load(Fabric& fabric, const LoadPlan& plan) {
  Progress progress;
  fabric.stage(plan.topology, plan.defaults, plan.default_rate,
               [&](std::size_t done, std::size_t total) { progress.show("Loading", done, total); });
  progress.show("Replacing the fabric");
  fabric.commit(plan.attached);
}

void run(const LoadOptions& options) {
  const LoadPlan plan = plan_load(options);
  Fabric fabric;
  load(fabric, plan);

  std::string report = fmt::format("Loaded {}\n", plan.topology.counts().describe());
  const Topology live = fabric.snapshot(Fabric::Detail::kNodes);
  for (const NodeIndex index : plan.attached) {
    if (index < live.nodes.size()) {
      const Node& node = live.nodes[index];
      report +=
          fmt::format("{} is \"{}\", GUID {}\n", node.device, node.name(), guid_text(node.guid));
    }
  }
  Output().write(report);
}

void run(const AttachOptions& options) {
  Fabric fabric;
  Output().write(fabric.attach(resolve_node(fabric, options.node), options.name) + "\n");
}

void run(const DetachOptions& options) {
  Fabric fabric;
  fabric.detach(resolve_node(fabric, options.node));
}

void run(const CableOptions& options) {
  if (options.clear ? options.listen || options.peer : !options.listen || !options.peer) {
    throw UsageError("give both --listen and --peer, or else --clear");
  }
  if (options.clear) {
    Fabric fabric;
    fabric.remove_remote(resolve_port(fabric, options.port));
    return;
  }
  const Endpoint listen = Endpoint::parse(*options.listen);
  const Endpoint peer = Endpoint::parse(*options.peer);
  if (listen.text() == peer.text()) {
    throw UsageError("--listen and --peer are the same; each end of a cable needs its own");
  }
  Fabric fabric;
  fabric.add_remote(resolve_port(fabric, options.port), listen, peer);
}

void run(const LinkOptions& options) {
  if (options.state != "up" && options.state != "down") {
    throw UsageError("a link goes up or down, not \"{}\"", options.state);
  }
  Fabric fabric;
  fabric.set_plugged(resolve_node_or_port(fabric, options.target), options.state == "up");
}

void run(const FaultOptions& options) {
  if (options.clear == (options.loss || options.corrupt || options.delay)) {
    throw UsageError("give --loss, --corrupt or --delay, or else --clear");
  }
  const auto seed = parse_unsigned(options.seed);
  if (!seed) {
    throw UsageError("\"{}\" is no seed; give a whole number", options.seed);
  }
  const Fault fault{.loss_ppb = parse_probability_ppb(options.loss.value_or("0")),
                    .corrupt_ppb = parse_probability_ppb(options.corrupt.value_or("0")),
                    .delay_ns = parse_duration_ns(options.delay.value_or("0")),
                    .seed = *seed};
  Fabric fabric;
  fabric.set_fault(resolve_port(fabric, options.port), fault);
}

Counter parse_counter_change(std::string_view text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  std::string_view name = text.substr(0, equals);
  std::string_view amount = text.substr(std::min(equals + 1, text.size()));
  Counter::Op op = Counter::Op::kSet;
  if (name.ends_with('+')) {
    name.remove_suffix(1);
    op = amount.ends_with("/s") ? Counter::Op::kAddEachSecond : Counter::Op::kAdd;
    amount.remove_suffix(op == Counter::Op::kAdd ? 0 : 2);
  }
  const auto value = parse_unsigned(amount);
  if (name.empty() || !value) {
    throw UsageError("\"{}\" is not NAME=N, NAME+=N or NAME+=N/s, with N from 0 to 2^64-1", text);
  }
  return {std::string(name), *value, op};
}

void run(const CounterOptions& options) {
  std::vector<Counter> changes;
  std::ranges::transform(options.changes, std::back_inserter(changes), parse_counter_change);
  Fabric fabric;
  const Address port = resolve_port(fabric, options.port);
  const std::vector<Counter> counters = fabric.counters(port);
  if (changes.empty()) {
    std::string list;
    for (const Counter& counter : counters) {
      list += fmt::format("{:.<33}{}\n", counter.name + ":", counter.value);
    }
    Output().write(list);
    return;
  }
  for (Counter& change : changes) {
    change.name = known_counter(counters, change.name);
  }
  fabric.change_counters(port, changes);
}

}  // namespace softib::cli
