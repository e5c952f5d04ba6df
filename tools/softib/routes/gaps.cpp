// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "routes/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "text.hpp"
#include "topology/lookup.hpp"

namespace softib::cli {
namespace {

// Of hosts, and of switches.
constexpr std::size_t kMostNamed = 3;

std::size_t size_of(const HostSet& hosts) {
  return static_cast<std::size_t>(std::count(hosts.begin(), hosts.end(), true));
}

HostSet without(HostSet hosts, const HostSet& others) {
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    hosts[i] = hosts[i] && !others[i];
  }
  return hosts;
}

bool are_all_others(const HostSet& others, const HostSet& some) {
  return size_of(without(others, some)) + size_of(some) == some.size();
}

std::string listed(std::vector<std::string> parts) {
  const std::string last = std::move(parts.back());
  parts.pop_back();
  return parts.empty() ? last : fmt::format("{} and {}", fmt::join(parts, ", "), last);
}

// "ib6" for "MF0;ib6:SX6036/U1", unless another is called that too.
std::string brief_name(const Topology& live, NodeIndex index) {
  const std::string_view name = short_name(live.nodes[index].description);
  return find_all(live, name) == std::vector{index} ? printable(name) : live.nodes[index].name();
}

// What its cable leads to, even if that is pulled.
std::optional<NodeIndex> neighbor_of(const Tables& tables, const HostPort& host) {
  const PortRef ref = tables.ref_of(host.port);
  const Cable* cable = tables.live.cable_at(ref);
  return cable != nullptr ? std::optional(cable->other_end(ref).node) : std::nullopt;
}

}  // namespace

void GapCollector::add(std::size_t host, const Path& path, std::uint64_t pairs) {
  Gap& gap = open_[path.cause()];
  if (gap.to.empty()) {
    gap = {path.cause(), {}, HostSet(tables_.hosts.size()), false, 0, explain(tables_, path)};
  }
  gap.to[host] = true;
  gap.pairs += pairs;
}

void GapCollector::close(const std::vector<std::size_t>& sources) {
  for (auto& [cause, gap] : std::exchange(open_, {})) {
    // A lone source has no verdict on itself. It is given the one that its like have.
    if (sources.size() == 1) {
      gap.to[sources.front()] = 2 * size_of(gap.to) >= gap.to.size();
    }
    Gap& whole = by_targets_[{cause, gap.to}];
    if (whole.from.empty()) {
      whole = {cause, HostSet(gap.to.size()), gap.to, false, 0, gap.example};
    }
    whole.pairs += gap.pairs;
    for (const std::size_t source : sources) {
      whole.from[source] = true;
    }
  }
}

std::vector<Gap> GapCollector::finish() {
  std::vector<Gap> gaps;
  for (auto& [key, gap] : by_targets_) {
    const auto mirror = by_targets_.find({gap.cause, gap.from});
    if (gap.pairs != 0 && mirror != by_targets_.end() && &mirror->second != &gap &&
        mirror->second.pairs != 0 && mirror->second.from == without(gap.to, gap.from) &&
        size_of(gap.from) <= size_of(mirror->second.from)) {
      gap.both_ways = true;
      gap.pairs += std::exchange(mirror->second.pairs, 0);
    }
  }
  for (auto& [key, gap] : by_targets_) {
    if (gap.pairs != 0) {
      gaps.push_back(std::move(gap));
    }
  }
  std::ranges::stable_sort(gaps, std::greater(), &Gap::pairs);
  return gaps;
}

std::string host_name(const Tables& tables, PortIndex port) {
  const PortRef ref = tables.ref_of(port);
  const Node& node = tables.live.nodes[ref.node];
  const auto cabled =
      std::ranges::count_if(node.ports, [](const Port& each) { return each.cable || each.remote; });
  return cabled > 1 && !node.is_switch() ? tables.live.port_name(ref) : node.name();
}

std::string describe_hosts(const Tables& tables, const HostSet& hosts) {
  struct Share {
    std::vector<std::string> names;
    std::size_t others = 0;
  };
  const std::size_t count = size_of(hosts);
  std::map<std::optional<NodeIndex>, Share> shares;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    Share& share = shares[neighbor_of(tables, tables.hosts[i])];
    if (hosts[i]) {
      share.names.push_back(host_name(tables, tables.hosts[i].port));
    } else {
      ++share.others;
    }
  }
  std::erase_if(shares, [](const auto& each) { return each.second.names.empty(); });
  if (count > kMostNamed && count == hosts.size()) {
    return fmt::format("all {} hosts", count);
  }
  if (shares.size() > kMostNamed) {
    return fmt::format("{} hosts on {} switches", count, shares.size());
  }
  std::vector<std::string> parts;
  for (const auto& [neighbor, share] : shares) {
    if (share.names.size() == 1 ||
        (count <= kMostNamed && (share.others != 0 || count == hosts.size()))) {
      parts.insert(parts.end(), share.names.begin(), share.names.end());
    } else {
      parts.push_back(fmt::format(
          "{}{} hosts {}", share.others == 0 ? "the " : "", share.names.size(),
          neighbor ? "of " + brief_name(tables.live, *neighbor) : "with no cable here"));
    }
  }
  return listed(std::move(parts));
}

std::string describe(const Tables& tables, const Gap& gap) {
  const std::string from = describe_hosts(tables, gap.from);
  const bool one = size_of(gap.from) == 1;
  const HostSet others = without(gap.to, gap.from);
  if (size_of(others) == 0 && gap.to == gap.from) {
    return from + " can't reach each other";
  }
  const std::string back = !gap.both_ways ? ""
                           : one          ? ", and none reaches it"
                                          : ", and none reaches them";
  if (are_all_others(gap.to, gap.from) && size_of(gap.from) <= size_of(gap.to)) {
    return fmt::format("{} {} no others{}", from, one ? "reaches" : "reach", back);
  }
  const std::string to = describe_hosts(tables, one ? others : gap.to);
  if (are_all_others(gap.from, gap.to)) {
    return "no other host reaches " + to;
  }
  return gap.both_ways ? fmt::format("{} can't reach {}, nor the reverse", from, to)
                       : fmt::format("{} can't reach {}", from, to);
}

}  // namespace softib::cli
