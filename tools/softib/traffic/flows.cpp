// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "traffic/flows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "error.hpp"
#include "text.hpp"
#include "topology/select.hpp"

namespace softib::cli {
namespace {

// Each host of a ring passes a chunk on once it has had the one before.
constexpr std::uint32_t kChunkBytes = 256 * 1024;

std::optional<unsigned> first_active_port(const Node& node) {
  const auto active = std::ranges::find(node.ports, PortState::kActive, &Port::state);
  return active != node.ports.end() ? std::optional<unsigned>(active - node.ports.begin())
                                    : std::nullopt;
}

PortRef flow_end(const Topology& live, const Target& target) {
  const Node& node = live.nodes[target.node];
  if (node.type != NodeType::kCa) {
    throw Error("\"{}\" is no CA, and only those have flows", node.name());
  }
  const PortRef port{target.node, target.port.value_or(first_active_port(node).value_or(1))};
  if (live.port(port).state != PortState::kActive) {
    throw Error("{} is not Active; is a subnet manager running, and its cable plugged?",
                live.port_name(port));
  }
  return port;
}

// The pieces between colons, of which "lid:N" is one.
std::vector<std::string> flow_fields(std::string_view text) {
  std::vector<std::string> fields;
  for (const std::string_view piece : split(text, ':')) {
    if (!fields.empty() && lower(fields.back()) == "lid") {
      fields.back() += fmt::format(":{}", piece);
    } else {
      fields.emplace_back(piece);
    }
  }
  return fields;
}

// FROM has the fields before `middle`, TO those up to `end`, and any last one is the SL.
Flow flow_of(const Topology& live, const std::vector<std::string>& fields, std::ptrdiff_t middle,
             std::ptrdiff_t end) {
  const auto joined = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    return fmt::format("{}", fmt::join(fields.begin() + first, fields.begin() + last, ":"));
  };
  Flow flow{{}, {}, joined(0, middle), joined(middle, end)};
  if (end != std::ssize(fields)) {
    const std::optional<std::uint64_t> sl = parse_unsigned(fields.back());
    if (!sl || *sl > 15) {
      throw UsageError("a flow's SL is a number from 0 to 15, not \"{}\"",
                       printable(fields.back()));
    }
    flow.sl = static_cast<std::uint8_t>(*sl);
  }
  flow.from = flow_end(live, find_end(live, flow.from_name));
  flow.to = flow_end(live, find_end(live, flow.to_name));
  if (flow.from == flow.to) {
    throw Error("a flow can't lead from {} to itself", live.port_name(flow.from));
  }
  return flow;
}

}  // namespace

Pattern parse_pattern(std::string_view name) {
  using enum Pattern;
  constexpr std::array<std::pair<std::string_view, Pattern>, 6> kNames{
      {{"permutation", kPermutation},
       {"incast", kIncast},
       {"alltoall", kAllToAll},
       {"ringallreduce", kRingAllReduce},
       {"allreduce", kRingAllReduce},
       {"ring", kRingAllReduce}}};
  std::string bare = lower(name);
  std::erase_if(bare, [](char c) { return c == '-' || c == '_' || c == ' '; });
  for (const auto& [known, pattern] : kNames) {
    if (known == bare) {
      return pattern;
    }
  }
  throw UsageError("--pattern takes permutation, incast, all-to-all or ring-all-reduce, not \"{}\"",
                   printable(name));
}

Flow parse_flow(const Topology& live, std::string_view text) {
  const std::vector<std::string> fields = flow_fields(text);
  const std::ptrdiff_t count = std::ssize(fields);
  if (count < 2 || fields.front().empty() || fields.back().empty()) {
    throw UsageError("a flow is FROM:TO or FROM:TO:SL, not \"{}\"", printable(text));
  }
  std::vector<Flow> readings;
  for (std::ptrdiff_t end = count - 1; end <= count && count > 2; ++end) {
    for (std::ptrdiff_t middle = 1; middle < end; ++middle) {
      try {
        readings.push_back(flow_of(live, fields, middle, end));
      } catch (const std::runtime_error&) {
        // Those are not its names.
      }
    }
  }
  if (readings.size() > 1) {
    throw Error(R"("{}" may be from "{}" to "{}", or from "{}" to "{}"; use GUIDs or lid:N)",
                printable(text), readings[0].from_name, readings[0].to_name, readings[1].from_name,
                readings[1].to_name);
  }
  return !readings.empty() ? readings[0]
                           : flow_of(live, fields, 1, std::max<std::ptrdiff_t>(2, count - 1));
}

std::vector<PortRef> traffic_hosts(const Topology& live, std::string_view names) {
  std::vector<PortRef> hosts;
  if (!names.empty()) {
    for (const Target& target : select_targets(live, names)) {
      hosts.push_back(flow_end(live, target));
    }
    return hosts;
  }
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    const Node& node = live.nodes[index];
    if (const auto port = node.is_host() ? first_active_port(node) : std::nullopt) {
      hosts.push_back({index, *port});
    }
  }
  return hosts;
}

void add_pattern(const Topology& live, Pattern pattern, const std::vector<PortRef>& hosts,
                 std::uint64_t seed, std::vector<Flow>& flows) {
  const std::size_t count = hosts.size();
  if (count < 2) {
    throw Error("a pattern needs two hosts that are Active, and there {}",
                count == 0 ? "are none" : "is one");
  }
  const std::size_t first = flows.size();
  if (const std::size_t total = first + count * (pattern == Pattern::kAllToAll ? count - 1 : 1);
      total > kMaxFlows) {
    throw Error("that would be {} flows, and traffic has at most {}; choose fewer with --hosts",
                total, kMaxFlows);
  }
  const auto add = [&](std::size_t from, std::size_t to) -> Flow& {
    return flows.emplace_back(Flow{hosts[from], hosts[to], live.nodes[hosts[from].node].name(),
                                   live.nodes[hosts[to].node].name()});
  };
  // Sattolo's shuffle leaves no host to itself. std::shuffle differs between libraries.
  std::vector<std::size_t> partners(count);
  std::iota(partners.begin(), partners.end(), 0);
  std::mt19937_64 random(seed);
  for (std::size_t i = count - 1; i != 0; --i) {
    std::swap(partners[i], partners[random() % i]);
  }
  for (std::size_t from = 0; from < count; ++from) {
    if (pattern == Pattern::kPermutation) {
      add(from, partners[from]);
    } else if (pattern == Pattern::kRingAllReduce) {
      Flow& flow = add(from, (from + 1) % count);
      flow.follows = first + (from + count - 1) % count;
      flow.ahead_bytes = kChunkBytes;
    } else if (pattern == Pattern::kAllToAll) {
      for (std::size_t step = 1; step < count; ++step) {
        add(from, (from + step) % count);
      }
    } else if (from != 0) {
      add(from, 0);
    }
  }
}

}  // namespace softib::cli
