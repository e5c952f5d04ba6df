// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/counter.hpp"

#include <algorithm>

#include "commands/address.hpp"
#include "error.hpp"
#include "output.hpp"
#include "suggest.hpp"
#include "text.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"
#include "view/reports.hpp"

namespace softib::cli {
namespace {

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

// The module's spelling of a counter's name. The module alone knows which counters a port has.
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

std::vector<PortCounters> read_counters(Fabric& fabric, const Topology& live,
                                        const std::vector<PortRef>& ports) {
  std::vector<PortCounters> all;
  all.reserve(ports.size());
  for (const PortRef port : ports) {
    all.push_back({port, fabric.counters(address_in(live, port))});
  }
  return all;
}

}  // namespace

std::vector<Counter> parse_counter_changes(const std::vector<std::string>& words) {
  std::vector<Counter> changes;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string text = words[i];
    if (text.find('=') == kNone && i + 1 < words.size() && parse_unsigned(words[i + 1])) {
      text += "=" + words[++i];
    }
    changes.push_back(parse_counter_change(text));
  }
  return changes;
}

void run(const CounterOptions& options) {
  std::vector<Counter> changes = parse_counter_changes(options.changes);
  Fabric fabric;
  std::vector<PortRef> ports;
  const Topology live = look_up(fabric, {options.port}, [&](const Topology& topology) {
    ports = select_ports(topology, options.port);
  });
  if (!changes.empty()) {
    for (const PortCounters& each : read_counters(fabric, live, ports)) {
      for (Counter& change : changes) {
        change.name = known_counter(each.counters, change.name);
      }
    }
    for (const PortRef port : ports) {
      fabric.change_counters(address_in(live, port), changes);
    }
  }
  if (options.json) {
    Output().write(counters_json(live, read_counters(fabric, live, ports)));
  } else if (changes.empty()) {
    Output().write(
        counters_text(live, read_counters(fabric, live, ports), is_pattern(live, options.port)));
  }
}

}  // namespace softib::cli
