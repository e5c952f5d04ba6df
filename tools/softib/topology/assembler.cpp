// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/assembler.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

std::string_view noun(NodeType type) {
  if (type == NodeType::kCa) {
    return "CA";
  }
  return type == NodeType::kSwitch ? "switch" : "router";
}

// Narrows a set of widths or speeds to those that another end allows too, or failing that to the
// lower of the two best. Returns whether the ends differed in their best.
bool narrow_rates(unsigned& known, unsigned said) {
  if (known == 0 || said == 0) {
    known |= said;
    return false;
  }
  const unsigned known_best = std::bit_floor(known);
  const unsigned said_best = std::bit_floor(said);
  known = (known & said) != 0 ? known & said : std::min(known_best, said_best);
  return known_best != said_best;
}

// For each node, the first of those that cables join it to.
std::vector<NodeIndex> island_leaders(const Topology& topology) {
  std::vector<NodeIndex> leaders(topology.nodes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&leaders](NodeIndex node) {
    while (leaders[node] != node) {
      node = leaders[node] = leaders[leaders[node]];
    }
    return node;
  };
  for (const Cable& cable : topology.cables) {
    const NodeIndex a = leader_of(cable.ends[0].node);
    const NodeIndex b = leader_of(cable.ends[1].node);
    leaders[std::max(a, b)] = std::min(a, b);
  }
  for (NodeIndex& leader : leaders) {
    leader = leaders[leader];
  }
  return leaders;
}

}  // namespace

std::string Assembler::quoted(NodeIndex index) const {
  const std::string& description = node(index).description;
  return fmt::format("\"{}\"", printable(description.empty() ? drafts_[index].id : description));
}

std::string Assembler::quoted(PortRef ref) const {
  return fmt::format("port {} of {}", ref.port, quoted(ref.node));
}

std::optional<NodeIndex> Assembler::find(const NodeId& id) const {
  const auto in = [](const auto& map, auto key) {
    const auto found = map.find(key);
    return found == map.end() ? std::nullopt : std::optional(found->second);
  };
  return id.guid ? in(by_guid_, *id.guid) : in(by_name_, id.name);
}

std::optional<NodeIndex> Assembler::owner_of_port(Guid guid) const {
  const auto found = by_port_guid_.find(guid);
  return found == by_port_guid_.end() ? std::nullopt : std::optional(found->second.node);
}

NodeIndex Assembler::find_or_add(const NodeId& id) {
  if (id.guid == Guid{0}) {
    report_.fail("a node's GUID can't be 0");
  }
  const auto next = static_cast<NodeIndex>(drafts_.size());
  const NodeIndex index = id.guid ? by_guid_.try_emplace(*id.guid, next).first->second
                                  : by_name_.try_emplace(id.name, next).first->second;
  if (index == next) {
    if (next == kMaxNodes) {
      report_.fail(fmt::format("more than {} nodes, the limit for a fabric", kMaxNodes));
    }
    drafts_.push_back({.id = id.name, .first = report_.here()});
    Node& added = topology_.nodes.emplace_back();
    added.guid = id.guid.value_or(0);
    if (!id.guid) {
      added.description = truncate_utf8(id.name, kMaxDescriptionBytes);
    }
  }
  drafts_[index].first = std::min(drafts_[index].first, report_.here());
  if (id.type) {
    set_type(index, *id.type);
  }
  return index;
}

void Assembler::open_record(NodeIndex index) {
  if (drafts_[index].record == 0) {
    drafts_[index].record = report_.here();
    order_.push_back(index);
  }
}

void Assembler::set_type(NodeIndex index, NodeType type) {
  Draft& draft = drafts_[index];
  if (draft.typed && node(index).type != type) {
    report_.fail(fmt::format("{} is a {} here, but a {} on {}", quoted(index), noun(type),
                             noun(node(index).type), report_.cite(draft.first)));
  }
  count_ports(type == NodeType::kSwitch && !draft.typed ? 1 : 0);
  node(index).type = type;
  draft.typed = true;
}

void Assembler::set_port_count(NodeIndex index, std::uint64_t count) {
  const unsigned known = node(index).port_count();
  Draft& draft = drafts_[index];
  if (count == 0 || count > kMaxPorts) {
    report_.fail(
        fmt::format("{} has {} ports; a node has 1 to {}", quoted(index), count, kMaxPorts));
  }
  if (draft.sized && count != known) {
    report_.fail(fmt::format("{} has {} here, but {} on {}", quoted(index), count_of(count, "port"),
                             known, report_.cite(draft.record)));
  }
  if (count < known) {
    report_.go_to(draft.highest_port);
    report_.fail(fmt::format("port {} does not exist; {} has {}", known, quoted(index),
                             count_of(count, "port")));
  }
  add_ports_up_to(index, count);
  draft.sized = true;
}

void Assembler::add_ports_up_to(NodeIndex index, std::uint64_t count) {
  count_ports(count - node(index).port_count());
  node(index).ports.resize(count + 1);
}

void Assembler::count_ports(std::size_t added) {
  port_total_ += added;
  if (port_total_ > kMaxFabricPorts) {
    report_.fail(fmt::format("more than {} ports, the limit for a fabric", kMaxFabricPorts));
  }
}

void Assembler::set_guid(NodeIndex index, Guid guid) {
  if (guid == 0) {
    report_.fail("a node's GUID can't be 0");
  }
  const NodeIndex owner = by_guid_.try_emplace(guid, index).first->second;
  if (owner != index) {
    report_.fail(fmt::format("{} has the GUID of {} on {}", quoted(index), quoted(owner),
                             report_.cite(drafts_[owner].first)));
  }
  node(index).guid = guid;
}

void Assembler::set_port_guid(PortRef ref, Guid guid) {
  by_port_guid_.erase(topology_.port(ref).guid);
  if (const auto [owner, added] = by_port_guid_.try_emplace(guid, ref); !added) {
    report_.fail(fmt::format("{} has GUID {}, which {} has already", quoted(ref), guid_text(guid),
                             quoted(owner->second)));
  }
  topology_.port(ref).guid = guid;
}

void Assembler::describe(NodeIndex index, std::string_view description, Source source) {
  const bool first = !std::exchange(drafts_[index].described, true);
  if (first && description.size() > kMaxDescriptionBytes) {
    report_.warn(fmt::format("a description holds {} bytes; \"{}\" is cut", kMaxDescriptionBytes,
                             printable(truncate_utf8(description, 2 * kMaxDescriptionBytes))));
  }
  if (first || source == Source::kOwnLine) {
    node(index).description = truncate_utf8(description, kMaxDescriptionBytes);
  }
}

PortRef Assembler::add_port(NodeIndex index, const PortFacts& facts, Source source) {
  Node& owner = node(index);
  Draft& draft = drafts_[index];
  if (draft.sized && facts.number > owner.port_count()) {
    report_.fail(fmt::format("port {} does not exist; {} has {}", facts.number, quoted(index),
                             count_of(owner.port_count(), "port")));
  }
  if (facts.number == 0 || facts.number > kMaxPorts) {
    report_.fail(fmt::format("port {} of {} does not exist; cables go to ports 1 to {}",
                             facts.number, quoted(index), kMaxPorts));
  }
  const PortRef ref{index, static_cast<unsigned>(facts.number)};
  if (ref.port > owner.port_count()) {
    add_ports_up_to(index, ref.port);
    draft.highest_port = report_.here();
  }
  Port& port = owner.ports[ref.port];

  Port& address = owner.is_switch() ? owner.ports[0] : port;
  if (facts.lid != 0 && (address.lid == 0 || (source == Source::kOwnLine && !owner.is_switch()))) {
    address.lid = facts.lid;
  }
  address.lmc = std::max(address.lmc, facts.lmc);

  // Where a CA has its port GUID, ibdiagnet gives a switch port its number again.
  if (!draft.typed || owner.is_switch() || facts.guid == 0 || facts.guid == port.guid) {
    return ref;
  }
  if (port.guid != 0) {
    report_.fail(fmt::format("{} has GUID {} here, but {} on another line", quoted(ref),
                             guid_text(facts.guid), guid_text(port.guid)));
  }
  set_port_guid(ref, facts.guid);
  return ref;
}

void Assembler::add_cable(PortRef from, PortRef to, const RateFacts& rate) {
  if (from == to) {
    report_.fail(fmt::format("{} is cabled to itself", quoted(from)));
  }
  if (rate.beyond_ndr) {
    report_.warn_once("XDR cables run at NDR, the highest speed of softib");
  }
  if (rate.unnamed) {
    report_.warn_once("a width or speed that the file has no name for is taken from the default, " +
                      rate_name(default_rate_));
  }
  for (const auto& [end, peer] : {std::pair(from, to), std::pair(to, from)}) {
    const auto cable = topology_.port(end).cable;
    if (!cable) {
      continue;
    }
    const PortRef earlier = topology_.cables[*cable].other_end(end);
    CableDraft& draft = cable_drafts_[*cable];
    if (earlier != peer) {
      report_.fail(fmt::format("{} has two cables: to {} here, and to {} on {}", quoted(end),
                               quoted(peer), quoted(earlier), report_.cite(draft.first)));
    }
    draft.listed_by_second_end |= from == topology_.cables[*cable].ends[1];
    merge_rate(*cable, rate);
    return;
  }
  topology_.connect(from, to, default_rate_);
  cable_drafts_.push_back({.first = report_.here()});
  merge_rate(static_cast<std::uint32_t>(cable_drafts_.size() - 1), rate);
}

bool Assembler::listed_by_both_ends(PortRef cabled) const {
  const auto cable = topology_.port(cabled).cable;
  return cable && cable_drafts_[*cable].listed_by_second_end;
}

void Assembler::merge_rate(std::uint32_t cable, const RateFacts& rate) {
  CableDraft& draft = cable_drafts_[cable];
  const bool widths_differ = narrow_rates(draft.widths, rate.widths());
  const bool speeds_differ = narrow_rates(draft.speeds, rate.speeds());
  Rate& merged = topology_.cables[cable].rate;
  if (draft.widths != 0) {
    merged.width = static_cast<std::uint8_t>(std::bit_width(draft.widths) - 1);
  }
  if (draft.speeds != 0) {
    merged.speed = static_cast<Speed>(std::bit_width(draft.speeds) - 1);
  }
  if (widths_differ || speeds_differ) {
    report_.warn(fmt::format("{} gives this cable another rate; it runs at the lower, {}",
                             report_.cite(draft.first), rate_name(merged)));
  }
}

std::vector<NodeIndex> Assembler::in_order_of_mention() const {
  std::vector<NodeIndex> nodes(drafts_.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::stable_sort(nodes, {}, [this](NodeIndex index) { return drafts_[index].first; });
  return nodes;
}

void Assembler::note_what_was_said() {
  for (NodeIndex index = 0; index < drafts_.size(); ++index) {
    const Draft& draft = drafts_[index];
    const Node& owner = node(index);
    NodeOrigin& said = said_of(index);
    said.place = draft.record != 0 ? draft.record : draft.first;
    said.guid = owner.guid != 0;
    said.system_image_guid = owner.system_image_guid != 0;
    said.description = draft.described;
    said.type = draft.typed;
    said.port_count = draft.sized;
    for (unsigned number = 0; number <= owner.port_count(); ++number) {
      said.port_guids[number] = owner.ports[number].guid != 0;
    }
  }
}

void Assembler::complete_peers(const std::vector<NodeIndex>& nodes) {
  constexpr unsigned kMostCaPorts = 2;
  for (const NodeIndex index : nodes) {
    const Draft& draft = drafts_[index];
    report_.go_to(draft.first);
    if (!draft.typed && node(index).port_count() > kMostCaPorts) {
      set_type(index, NodeType::kSwitch);
      // Until now, its LID was taken for a CA port's.
      auto& ports = node(index).ports;
      for (Port& port : std::span(ports).subspan(1)) {
        ports[0].lid = std::max(ports[0].lid, std::exchange(port.lid, 0));
        ports[0].lmc = std::max(ports[0].lmc, std::exchange(port.lmc, 0));
      }
    }
    if (draft.record == 0) {
      order_.push_back(index);
      report_.warn(fmt::format("{} is only named as a peer; taking it for a {} with {}",
                               quoted(index), noun(node(index).type),
                               count_of(node(index).port_count(), "port")));
    }
  }
}

void Assembler::assign_guids(const std::vector<NodeIndex>& nodes) {
  const auto taken = [this](Guid guid) {
    return guid == 0 || by_guid_.contains(guid) || by_port_guid_.contains(guid);
  };
  Guid made_up = kMadeUpGuidBase;
  const auto free_guid = [&](Guid wanted) {
    while (taken(wanted)) {
      wanted = made_up += kMadeUpGuidStep;
    }
    return wanted;
  };
  for (const NodeIndex index : nodes) {
    Node& owner = node(index);
    if (owner.guid == 0) {
      owner.guid = free_guid(0);
      by_guid_.emplace(owner.guid, index);
    }
    if (owner.system_image_guid == 0) {
      owner.system_image_guid = owner.guid;
    }
    if (owner.is_switch()) {
      Guid& guid = owner.ports[0].guid;
      guid = guid == 0 ? owner.guid : guid;
      if (const auto [other, added] = by_port_guid_.try_emplace(guid, PortRef{index, 0});
          !added && other->second.node != index) {
        report_.go_to(drafts_[index].first);
        report_.fail(fmt::format("{} has GUID {}, which {} has too", quoted(index), guid_text(guid),
                                 quoted(other->second)));
      }
      continue;
    }
    for (unsigned number = 1; number <= owner.port_count(); ++number) {
      if (Guid& guid = owner.ports[number].guid; guid == 0) {
        guid = free_guid(owner.guid + number);
        by_port_guid_.emplace(guid, PortRef{index, number});
      }
    }
  }
}

void Assembler::warn_of_one_ended_cables() {
  for (std::size_t cable = 0; cable < cable_drafts_.size(); ++cable) {
    const auto& [from, to] = topology_.cables[cable].ends;
    if (!cable_drafts_[cable].listed_by_second_end && record_of(to.node) != 0) {
      report_.go_to(cable_drafts_[cable].first);
      report_.warn(fmt::format("{} on {} doesn't list this cable to its port {}; it is kept",
                               quoted(to.node), report_.cite(record_of(to.node)), to.port));
    }
  }
}

void Assembler::warn_of_islands() {
  const std::vector<NodeIndex> leaders = island_leaders(topology_);
  std::vector<std::size_t> sizes(leaders.size());
  for (const NodeIndex leader : leaders) {
    ++sizes[leader];
  }
  const auto largest = static_cast<NodeIndex>(std::ranges::max_element(sizes) - sizes.begin());
  for (NodeIndex index = 0; index < sizes.size(); ++index) {
    if (sizes[index] != 0 && index != largest) {
      report_.go_to(record_of(index) != 0 ? record_of(index) : drafts_[index].first);
      report_.warn(
          fmt::format("no cable joins {}{} to the fabric of {}", quoted(index),
                      sizes[index] == 1 ? "" : " and " + count_of(sizes[index] - 1, "more node"),
                      quoted(largest)));
    }
  }
}

void Assembler::order_by_record() {
  std::vector<Node> nodes;
  nodes.reserve(order_.size());
  std::vector<NodeIndex> moved_to(order_.size());
  for (const NodeIndex index : order_) {
    moved_to[index] = static_cast<NodeIndex>(nodes.size());
    nodes.push_back(std::move(node(index)));
  }
  topology_.nodes = std::move(nodes);
  for (Cable& cable : topology_.cables) {
    for (PortRef& end : cable.ends) {
      end.node = moved_to[end.node];
    }
  }
}

Topology Assembler::finish(Origins& origins) && {
  const std::vector<NodeIndex> nodes = in_order_of_mention();
  note_what_was_said();
  complete_peers(nodes);
  assign_guids(nodes);
  warn_of_islands();
  warn_of_one_ended_cables();
  order_by_record();
  for (const NodeIndex index : order_) {
    origins.nodes.push_back(said_of(index));
  }
  for (std::size_t i = 0; i < cable_drafts_.size(); ++i) {
    const CableDraft& draft = cable_drafts_[i];
    const Rate rate = topology_.cables[i].rate;
    origins.cables.push_back({draft.first,
                              {draft.widths != 0 ? std::optional(rate.width) : std::nullopt,
                               draft.speeds != 0 ? std::optional(rate.speed) : std::nullopt}});
  }
  return std::move(topology_);
}

}  // namespace softib::cli
