// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/address.hpp"

#include <algorithm>

#include "error.hpp"
#include "text.hpp"
#include "topology/select.hpp"

namespace softib::cli {
namespace {

NodeSearch search_for(std::string_view name) {
  constexpr std::uint64_t kHighestLid = 0xffff;
  const std::string_view stem = without_port(name);
  const std::uint64_t lid = lid_in_name(stem).value_or(0);
  return {std::string(trim(stem)), guid_in_name(stem).value_or(0),
          static_cast<std::uint16_t>(lid <= kHighestLid ? lid : 0)};
}

// Whether the fabric's search, which compares bytes, has found all that a name can mean. A blank or
// a letter beyond ASCII may stand for other bytes, unless the name is a description exactly.
bool is_settled(const Topology& part, const std::string& name) {
  const auto is_exact = [&](const Node& node) {
    return node.description == name || node.description == without_port(name);
  };
  return !is_pattern(part, name) &&
         (std::ranges::all_of(name, [](unsigned char c) { return c > ' ' && c < 0x7f; }) ||
          std::ranges::any_of(part.nodes, is_exact));
}

}  // namespace

Topology look_up(Fabric& fabric, const std::vector<std::string>& names, const Search& search,
                 Fabric::Detail for_patterns) {
  try {
    std::vector<NodeSearch> searches(names.size());
    std::ranges::transform(names, searches.begin(), search_for);
    std::optional<Topology> live = fabric.search(searches);
    if (live && !std::ranges::all_of(names, [&](auto& name) { return is_settled(*live, name); })) {
      live.reset();
    }
    if (!live && for_patterns == Fabric::Detail::kNodes) {
      live = fabric.snapshot(for_patterns);
    }
    if (live) {
      search(*live);
      return *std::move(live);
    }
  } catch (const Error&) {
    // The whole fabric may have it, or else a name to suggest.
  }
  Topology live = fabric.snapshot();
  search(live);
  return live;
}

Address address_in(const Topology& live, const Target& target) {
  return {live.nodes[target.node].guid, target.port};
}

Address address_in(const Topology& live, PortRef port) {
  return {live.nodes[port.node].guid, port.port};
}

Address resolve_port(Fabric& fabric, const std::string& name) {
  PortRef port;
  const Topology live =
      look_up(fabric, {name}, [&](const Topology& topology) { port = find_port(topology, name); });
  return address_in(live, port);
}

PlaceFilter::PlaceFilter(Fabric& fabric, const std::string& text, const std::set<Guid>& known) {
  const std::string_view stem = without_port(text);
  if (const auto guid = guid_in_name(stem); guid && known.contains(*guid)) {
    places_.emplace(*guid,
                    stem == text ? std::nullopt : parse_unsigned(text.substr(stem.size() + 1), 10));
  } else if (!text.empty()) {
    std::vector<Target> targets;
    const Topology live = look_up(
        fabric, {text}, [&](const Topology& topology) { targets = select_targets(topology, text); },
        Fabric::Detail::kNodes);
    for (const Target& target : targets) {
      places_.emplace(live.nodes[target.node].guid, target.port);
    }
  }
}

std::set<Guid> PlaceFilter::nodes() const {
  std::set<Guid> guids;
  for (const auto& [guid, port] : places_) {
    guids.insert(guid);
  }
  return guids;
}

bool PlaceFilter::admits(Guid node, unsigned port) const {
  return places_.empty() || places_.contains({node, port}) ||
         places_.contains({node, std::nullopt});
}

}  // namespace softib::cli
