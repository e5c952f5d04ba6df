// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "error.hpp"
#include "suggest.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// "0x2c90300a1b2c3", and the spellings of ibnetdiscover ("H-0002c9…") and sysfs ("0002:c903:…").
std::optional<Guid> parse_guid(std::string_view name) {
  constexpr std::size_t kFewestBareDigits = 8;
  if (name.size() > 2 && name[1] == '-') {
    name.remove_prefix(2);
  }
  std::string digits(name);
  std::erase(digits, ':');
  if (!digits.starts_with("0x") && digits.size() < kFewestBareDigits) {
    return std::nullopt;
  }
  const auto guid = parse_unsigned(digits, 16);
  return guid == Guid{0} ? std::nullopt : guid;
}

// The nodes that match in the first way in which any does.
std::vector<NodeIndex> matches(const Topology& topology, std::string_view name) {
  const std::optional<Guid> guid = parse_guid(name);
  const std::array<std::function<bool(const Node&)>, 6> ways{
      [&](const Node& node) { return node.device == name; },
      [&](const Node& node) { return node.description == name; },
      [&](const Node& node) { return node.guid == guid; },
      [&](const Node& node) {
        return std::ranges::any_of(node.ports, [&](const Port& port) { return port.guid == guid; });
      },
      [&](const Node& node) { return node.name() == trim(name); },
      [&](const Node& node) { return short_name(node.description) == name; },
  };
  std::vector<NodeIndex> found;
  for (const auto& way : ways) {
    for (NodeIndex index = 0; index < topology.nodes.size() && !name.empty(); ++index) {
      if (way(topology.nodes[index])) {
        found.push_back(index);
      }
    }
    if (!found.empty()) {
      break;
    }
  }
  return found;
}

[[noreturn]] void fail_unknown(const Topology& topology, std::string_view name) {
  std::vector<std::string> known;
  for (const Node& node : topology.nodes) {
    known.push_back(node.name());
    known.emplace_back(short_name(node.description));
    known.push_back(node.device);
  }
  std::erase(known, "");
  throw Error("no node is called \"{}\"{}", printable(name), did_you_mean(name, known));
}

[[noreturn]] void fail_ambiguous(const Topology& topology, std::string_view name,
                                 const std::vector<NodeIndex>& found) {
  constexpr std::size_t kMostListed = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(found.size(), kMostListed); ++i) {
    const Node& node = topology.nodes[found[i]];
    list += fmt::format("\n  {}  {}", guid_text(node.guid), node.name());
  }
  if (found.size() > kMostListed) {
    list += fmt::format("\n  and {} more", found.size() - kMostListed);
  }
  throw Error("{} nodes are called \"{}\"; give the GUID of one:{}", found.size(), printable(name),
              list);
}

std::vector<NodeIndex> named_hosts(const Topology& topology, std::string_view list) {
  std::vector<NodeIndex> hosts;
  for (std::size_t start = 0; start <= list.size();) {
    // A description may hold commas itself.
    std::size_t end = std::min(list.find(',', start), list.size());
    for (std::size_t stop = end; stop < list.size();) {
      stop = std::min(list.find(',', stop + 1), list.size());
      end = matches(topology, list.substr(start, stop - start)).empty() ? end : stop;
    }
    const NodeIndex index = find_node(topology, trim(list.substr(start, end - start)));
    const Node& node = topology.nodes[index];
    if (node.type != NodeType::kCa) {
      throw Error("\"{}\" is a {}; only a CA can be attached", node.name(),
                  lower(type_name(node.type)));
    }
    if (std::ranges::find(hosts, index) != hosts.end()) {
      throw Error("\"{}\" is listed twice", node.name());
    }
    hosts.push_back(index);
    start = end + 1;
  }
  return hosts;
}

}  // namespace

std::string_view short_name(std::string_view description) {
  constexpr std::string_view kManagedSwitch = "MF0;";
  description = trim(description);
  if (description.starts_with(kManagedSwitch)) {
    description.remove_prefix(kManagedSwitch.size());
    return description.substr(0, description.find(':'));
  }
  return description.substr(0, description.find(' '));
}

NodeIndex find_node(const Topology& topology, std::string_view name) {
  const std::vector<NodeIndex> found = matches(topology, name);
  if (found.empty()) {
    fail_unknown(topology, name);
  }
  if (found.size() > 1) {
    fail_ambiguous(topology, name, found);
  }
  return found.front();
}

Target find_target(const Topology& topology, std::string_view name) {
  const std::size_t slash = name.rfind('/');
  const auto number = slash == kNone ? std::nullopt : parse_unsigned(name.substr(slash + 1), 10);
  const std::string_view stem = name.substr(0, slash);
  if (!number || (matches(topology, stem).empty() && !matches(topology, name).empty())) {
    return {find_node(topology, name), std::nullopt};
  }
  const NodeIndex index = find_node(topology, stem);
  const Node& node = topology.nodes[index];
  if (*number > node.port_count() || (*number == 0 && !node.is_switch())) {
    throw Error("port {} does not exist; \"{}\" has {}", *number, node.name(),
                count_of(node.port_count(), "port"));
  }
  return {index, static_cast<unsigned>(*number)};
}

PortRef find_port(const Topology& topology, std::string_view name) {
  const Target target = find_target(topology, name);
  if (target.port) {
    return {target.node, *target.port};
  }
  const Node& node = topology.nodes[target.node];
  std::vector<unsigned> candidates;
  for (unsigned number = 1; number <= node.port_count() && !node.is_switch(); ++number) {
    if (node.ports[number].cable || node.ports[number].remote || node.port_count() == 1) {
      candidates.push_back(number);
    }
  }
  if (candidates.size() != 1) {
    throw Error("\"{}\" has {}; name one, as in \"{}/1\"", node.name(),
                count_of(node.port_count(), "port"), printable(name));
  }
  return {target.node, candidates.front()};
}

std::vector<NodeIndex> first_hosts(const Topology& topology, std::size_t count) {
  std::vector<NodeIndex> hosts;
  for (NodeIndex index = 0; index < topology.nodes.size() && hosts.size() < count; ++index) {
    if (topology.nodes[index].is_host()) {
      hosts.push_back(index);
    }
  }
  return hosts;
}

std::vector<NodeIndex> find_hosts(const Topology& topology, std::string_view list) {
  const auto count = parse_unsigned(list, 10);
  if (!count || (parse_guid(list) && !matches(topology, list).empty())) {
    return named_hosts(topology, list);
  }
  std::vector<NodeIndex> hosts = first_hosts(topology, *count);
  if (hosts.size() < *count) {
    throw Error("can't attach {}; the topology has {}", count_of(*count, "host"), hosts.size());
  }
  return hosts;
}

}  // namespace softib::cli
