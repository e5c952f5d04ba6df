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

// The port that answers to "lid:N", which may be any of the LIDs that its LMC gives it.
std::optional<unsigned> port_with_lid(const Node& node, std::string_view name) {
  const auto lid = lid_in_name(name);
  for (unsigned number = 0; lid && number <= node.port_count(); ++number) {
    if (const Port& port = node.ports[number];
        port.lid != 0 && (port.lid ^ *lid) >> port.lmc == 0) {
      return number;
    }
  }
  return std::nullopt;
}

[[noreturn]] void fail_unknown(const Topology& topology, std::string_view name) {
  if (name.starts_with("lid:")) {
    throw Error("no port has LID {}", printable(name.substr(4)));
  }
  if (const std::size_t colon = name.rfind(':');
      colon != kNone && parse_unsigned(name.substr(colon + 1), 10) &&
      !find_all(topology, name.substr(0, colon)).empty()) {
    throw Error(R"(no node is called "{}"; did you mean "{}/{}"?)", printable(name),
                printable(name.substr(0, colon)), name.substr(colon + 1));
  }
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

}  // namespace

std::optional<Guid> guid_in_name(std::string_view name) {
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

std::string_view without_port(std::string_view name) {
  const std::size_t slash = name.rfind('/');
  return slash != kNone && parse_unsigned(name.substr(slash + 1), 10) ? name.substr(0, slash)
                                                                      : name;
}

std::optional<std::uint64_t> lid_in_name(std::string_view name) {
  constexpr std::string_view kPrefix = "lid:";
  return name.starts_with(kPrefix) ? parse_unsigned(name.substr(kPrefix.size())) : std::nullopt;
}

std::vector<NodeIndex> find_all(const Topology& topology, std::string_view name) {
  const std::optional<Guid> guid = guid_in_name(name);
  const std::array<std::function<bool(const Node&)>, 7> ways{
      [&](const Node& node) { return node.device == name; },
      [&](const Node& node) { return node.description == name; },
      [&](const Node& node) { return node.guid == guid; },
      [&](const Node& node) {
        return std::ranges::any_of(node.ports, [&](const Port& port) { return port.guid == guid; });
      },
      [&](const Node& node) { return node.name() == trim(name); },
      [&](const Node& node) { return short_name(node.description) == name; },
      [&](const Node& node) { return port_with_lid(node, name).has_value(); },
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
  const std::vector<NodeIndex> found = find_all(topology, name);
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
  if (!number || (find_all(topology, stem).empty() && !find_all(topology, name).empty())) {
    return {find_node(topology, name), std::nullopt};
  }
  const NodeIndex index = find_node(topology, stem);
  if (!has_port(topology.nodes[index], *number)) {
    throw no_such_port(topology.nodes[index], *number);
  }
  return {index, static_cast<unsigned>(*number)};
}

bool has_port(const Node& node, std::uint64_t number) {
  return number <= node.port_count() && (number != 0 || node.is_switch());
}

Error no_such_port(const Node& node, std::uint64_t number) {
  return Error("port {} does not exist; \"{}\" has {}", number, node.name(),
               count_of(node.port_count(), "port"));
}

Target find_end(const Topology& topology, std::string_view name) {
  Target target = find_target(topology, name);
  if (const Node& node = topology.nodes[target.node]; !target.port && !node.is_switch()) {
    target.port = port_with_lid(node, name);
  }
  return target;
}

PortRef find_port(const Topology& topology, std::string_view name) {
  const Target target = find_end(topology, name);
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

}  // namespace softib::cli
