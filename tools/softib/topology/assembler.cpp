// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/assembler.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

constexpr std::string_view kPairSeparator = "' - '";

// Made-up GUIDs are locally administered EUI-64s, with room for a node's ports after its own.
constexpr Guid kMadeUpGuidBase = 0x0600'0001'0000'0000;
constexpr Guid kMadeUpGuidStep = 0x100;

std::string_view noun(NodeType type) {
  if (type == NodeType::kCa) {
    return "CA";
  }
  return type == NodeType::kSwitch ? "switch" : "router";
}

template <typename T>
std::optional<T> lower_of(std::optional<T> a, std::optional<T> b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

}  // namespace

Assembler::Assembler(std::string file_name, Rate default_rate)
    : file_name_(std::move(file_name)), default_rate_(default_rate) {}

void Assembler::fail(unsigned line, std::string_view cause) const {
  throw Error("{}:{}: {}", file_name_, line, cause);
}

void Assembler::warn(unsigned line, std::string_view text) {
  file_.warnings.push_back(fmt::format("{}:{}: {}", file_name_, line, text));
}

std::string Assembler::quoted(NodeIndex index) const {
  const std::string& description = file_.topology.nodes[index].description;
  return fmt::format("\"{}\"", printable(description.empty() ? drafts_[index].id : description));
}

std::string Assembler::quoted(PortRef ref) const {
  return fmt::format("port {} of {}", ref.port, quoted(ref.node));
}

void Assembler::add(const Line& line, unsigned number) {
  line_ = number;
  std::visit([this](const auto& facts) { read(facts); }, line);
}

void Assembler::read(const AttributeLine& line) {
  current_.reset();
  switch (line.key) {
    case AttributeLine::Key::kVendorId:
      // This starts a preamble; whatever is left of one before it belongs to a deleted record.
      preamble_ = preamble_.vendor_id == 0 ? preamble_ : Preamble{};
      preamble_.vendor_id = static_cast<std::uint32_t>(line.value);
      break;
    case AttributeLine::Key::kDeviceId:
      preamble_.device_id = static_cast<std::uint16_t>(line.value);
      break;
    case AttributeLine::Key::kSystemImageGuid:
      preamble_.system_image_guid = line.value;
      break;
    case AttributeLine::Key::kNodeGuid:
      preamble_.guid = line.value;
      preamble_.port_guid = line.port_guid;
      break;
  }
}

void Assembler::read(const HeaderLine& line) {
  const NodeIndex index = find_or_add(line.port0.node);
  if (line.description) {
    describe(index, *line.description, true);
  }
  set_type(index, line.type);
  set_port_count(index, line.port_count);
  apply_preamble(index);
  if (drafts_[index].record_line == 0) {
    drafts_[index].record_line = line_;
  }
  if (Node& node = file_.topology.nodes[index]; node.is_switch()) {
    node.enhanced_port0 = line.enhanced_port0;
    node.ports[0].lid = line.port0.lid;
    node.ports[0].lmc = line.port0.lmc;
  }
  current_ = index;
}

void Assembler::read(const LinkLine& line) {
  if (!current_ && empty()) {
    warn(line_, "the file starts in the middle of a record; this line is left out");
    return;
  }
  if (!current_) {
    fail(line_, "this port belongs to no node; a Switch, Ca or Rt line must come before it");
  }
  const PortRef local = add_port(*current_, line.local);
  const NodeIndex peer = find_or_add(line.peer.node);
  if (line.peer_description) {
    describe(peer, *line.peer_description, false);
  }
  add_cable(local, add_port(peer, line.peer), line.rate);
}

void Assembler::read(const PortListLine& line) {
  current_.reset();
  const NodeIndex index = find_or_add(line.local.node);
  if (drafts_[index].record_line == 0) {
    drafts_[index].record_line = line_;
  }
  if (!line.peer) {
    describe(index, line.descriptions, true);
    add_port(index, line.local);
    return;
  }
  const DescriptionPair pair{index, find_or_add(line.peer->node), line.descriptions};
  if (pair.text.find(kPairSeparator) == kNone) {
    fail(line_, "expected two descriptions, as in ( 'a' - 'b' )");
  }
  if (pair.text.find(kPairSeparator) == pair.text.rfind(kPairSeparator)) {
    describe_pair(pair);
  } else {
    unsplit_.push_back(pair);
  }
  const PortRef local = add_port(index, line.local);
  add_cable(local, add_port(pair.right, *line.peer), line.rate);
}

NodeIndex Assembler::find_or_add(const NodeId& id) {
  if (id.guid == Guid{0}) {
    fail(line_, "a node's GUID can't be 0");
  }
  const auto next = static_cast<NodeIndex>(drafts_.size());
  const NodeIndex index = id.guid ? by_guid_.try_emplace(*id.guid, next).first->second
                                  : by_name_.try_emplace(id.name, next).first->second;
  if (index == next) {
    if (next == kMaxNodes) {
      fail(line_, fmt::format("more than {} nodes, the limit for a fabric", kMaxNodes));
    }
    drafts_.push_back({.id = id.name, .first_line = line_});
    Node& node = file_.topology.nodes.emplace_back();
    node.guid = id.guid.value_or(0);
    if (!id.guid) {
      node.description = truncate_utf8(id.name, kMaxDescriptionBytes);
    }
  }
  if (id.type) {
    set_type(index, *id.type);
  }
  return index;
}

void Assembler::set_type(NodeIndex index, NodeType type) {
  Node& node = file_.topology.nodes[index];
  if (drafts_[index].typed && node.type != type) {
    fail(line_, fmt::format("{} is a {} here, but a {} on line {}", quoted(index), noun(type),
                            noun(node.type), drafts_[index].first_line));
  }
  count_ports(type == NodeType::kSwitch && !drafts_[index].typed ? 1 : 0);
  node.type = type;
  drafts_[index].typed = true;
}

void Assembler::set_port_count(NodeIndex index, std::uint64_t count) {
  Node& node = file_.topology.nodes[index];
  Draft& draft = drafts_[index];
  if (count == 0 || count > kMaxPorts) {
    fail(line_,
         fmt::format("{} has {} ports; a node has 1 to {}", quoted(index), count, kMaxPorts));
  }
  if (draft.sized && count != node.port_count()) {
    fail(line_, fmt::format("{} has {} here, but {} on line {}", quoted(index),
                            count_of(count, "port"), node.port_count(), draft.record_line));
  }
  if (count < node.port_count()) {
    fail(draft.highest_port_line,
         fmt::format("port {} does not exist; {} has {}", node.port_count(), quoted(index),
                     count_of(count, "port")));
  }
  add_ports_up_to(index, count);
  draft.sized = true;
}

void Assembler::add_ports_up_to(NodeIndex index, std::uint64_t count) {
  Node& node = file_.topology.nodes[index];
  count_ports(count - node.port_count());
  node.ports.resize(count + 1);
}

void Assembler::count_ports(std::size_t added) {
  port_total_ += added;
  if (port_total_ > kMaxFabricPorts) {
    fail(line_, fmt::format("more than {} ports, the limit for a fabric", kMaxFabricPorts));
  }
}

void Assembler::apply_preamble(NodeIndex index) {
  const Preamble preamble = std::exchange(preamble_, {});
  Node& node = file_.topology.nodes[index];
  if (preamble.guid != 0) {
    if (node.guid != 0 && node.guid != preamble.guid) {
      fail(line_, fmt::format("{} has GUID {}, but the line before its header gives {}",
                              quoted(index), guid_text(node.guid), guid_text(preamble.guid)));
    }
    const NodeIndex owner = by_guid_.try_emplace(preamble.guid, index).first->second;
    if (owner != index) {
      fail(line_, fmt::format("{} has the GUID of {} on line {}", quoted(index), quoted(owner),
                              drafts_[owner].first_line));
    }
    node.guid = preamble.guid;
  }
  if (drafts_[index].record_line != 0 && preamble.guid == 0) {
    return;
  }
  node.vendor_id = preamble.vendor_id;
  node.device_id = preamble.device_id;
  node.system_image_guid = preamble.system_image_guid;
  if (node.is_switch()) {
    node.ports[0].guid = preamble.port_guid;
  }
}

void Assembler::describe(NodeIndex index, std::string_view description, bool own_record) {
  std::string& kept = file_.topology.nodes[index].description;
  const bool first = !std::exchange(drafts_[index].described, true);
  if (first && description.size() > kMaxDescriptionBytes) {
    warn(line_, fmt::format("a description holds {} bytes; \"{}\" is cut", kMaxDescriptionBytes,
                            printable(truncate_utf8(description, 2 * kMaxDescriptionBytes))));
  }
  if (first || own_record) {
    kept = truncate_utf8(description, kMaxDescriptionBytes);
  }
}

// Splits where one side is what another line has called that node, or else at the first separator.
void Assembler::describe_pair(const DescriptionPair& pair) {
  const auto& nodes = file_.topology.nodes;
  std::size_t split = pair.text.find(kPairSeparator);
  for (std::size_t at = split; at != kNone; at = pair.text.find(kPairSeparator, at + 1)) {
    if (pair.text.substr(0, at) == nodes[pair.left].description ||
        pair.text.substr(at + kPairSeparator.size()) == nodes[pair.right].description) {
      split = at;
    }
  }
  describe(pair.left, pair.text.substr(0, split), false);
  describe(pair.right, pair.text.substr(split + kPairSeparator.size()), false);
}

PortRef Assembler::add_port(NodeIndex index, const PortFacts& facts) {
  Node& node = file_.topology.nodes[index];
  Draft& draft = drafts_[index];
  if (draft.sized && facts.number > node.port_count()) {
    fail(line_, fmt::format("port {} does not exist; {} has {}", facts.number, quoted(index),
                            count_of(node.port_count(), "port")));
  }
  if (facts.number == 0 || facts.number > kMaxPorts) {
    fail(line_, fmt::format("port {} of {} does not exist; cables go to ports 1 to {}",
                            facts.number, quoted(index), kMaxPorts));
  }
  const PortRef ref{index, static_cast<unsigned>(facts.number)};
  if (ref.port > node.port_count()) {
    add_ports_up_to(index, ref.port);
    draft.highest_port_line = line_;
  }
  Port& port = node.ports[ref.port];

  // A node's own record has the last word on its LIDs.
  Port& address = node.is_switch() ? node.ports[0] : port;
  const bool own_port = current_ == index && !node.is_switch();
  if (facts.lid != 0 && (address.lid == 0 || own_port)) {
    address.lid = facts.lid;
  }
  address.lmc = std::max(address.lmc, facts.lmc);

  // Where a CA has its port GUID, ibdiagnet gives a switch port its number again.
  if (!draft.typed || node.is_switch() || facts.guid == 0 || facts.guid == port.guid) {
    return ref;
  }
  if (port.guid != 0) {
    fail(line_, fmt::format("{} has GUID {} here, but {} earlier", quoted(ref),
                            guid_text(facts.guid), guid_text(port.guid)));
  }
  if (const auto [owner, added] = by_port_guid_.try_emplace(facts.guid, ref); !added) {
    fail(line_, fmt::format("{} has GUID {}, which {} has already", quoted(ref),
                            guid_text(facts.guid), quoted(owner->second)));
  }
  port.guid = facts.guid;
  return ref;
}

void Assembler::add_cable(PortRef a, PortRef b, const RateFacts& rate) {
  Topology& topology = file_.topology;
  if (a == b) {
    fail(line_, fmt::format("{} is cabled to itself", quoted(a)));
  }
  if (rate.beyond_ndr && !std::exchange(warned_of_xdr_, true)) {
    warn(line_, "XDR cables run at NDR, the highest speed of softib");
  }
  for (const auto& [end, peer] : {std::pair(a, b), std::pair(b, a)}) {
    const auto cable = topology.port(end).cable;
    if (!cable) {
      continue;
    }
    const PortRef earlier = topology.cables[*cable].other_end(end);
    if (earlier != peer) {
      fail(line_, fmt::format("{} has two cables: to {} here, and to {} on line {}", quoted(end),
                              quoted(peer), quoted(earlier), cable_drafts_[*cable].line));
    }
    merge_rate(*cable, rate);
    return;
  }
  topology.connect(a, b, default_rate_);
  cable_drafts_.push_back({line_, {}});
  merge_rate(static_cast<std::uint32_t>(cable_drafts_.size() - 1), rate);
}

void Assembler::merge_rate(std::uint32_t cable, const RateFacts& rate) {
  RateFacts& known = cable_drafts_[cable].rate;
  const bool differs = (known.width && rate.width && known.width != rate.width) ||
                       (known.speed && rate.speed && known.speed != rate.speed);
  known.width = lower_of(known.width, rate.width);
  known.speed = lower_of(known.speed, rate.speed);
  Rate& merged = file_.topology.cables[cable].rate;
  merged = {known.width.value_or(default_rate_.width), known.speed.value_or(default_rate_.speed)};
  if (differs) {
    warn(line_, fmt::format("line {} gives this cable another rate; it runs at the lower, {}",
                            cable_drafts_[cable].line, rate_name(merged)));
  }
}

void Assembler::complete_peers() {
  constexpr unsigned kMostCaPorts = 2;
  for (NodeIndex index = 0; index < drafts_.size(); ++index) {
    const Draft& draft = drafts_[index];
    Node& node = file_.topology.nodes[index];
    if (!draft.typed && node.port_count() > kMostCaPorts) {
      set_type(index, NodeType::kSwitch);
    }
    if (draft.record_line == 0) {
      warn(draft.first_line,
           fmt::format("{} is only named as a peer; taking it for a {} with {}", quoted(index),
                       noun(node.type), count_of(node.port_count(), "port")));
    }
  }
}

void Assembler::assign_guids() {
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
  for (NodeIndex index = 0; index < drafts_.size(); ++index) {
    Node& node = file_.topology.nodes[index];
    if (node.guid == 0) {
      node.guid = free_guid(0);
      by_guid_.emplace(node.guid, index);
    }
    if (node.system_image_guid == 0) {
      node.system_image_guid = node.guid;
    }
    if (node.is_switch()) {
      Guid& guid = node.ports[0].guid;
      guid = guid == 0 ? node.guid : guid;
      if (const auto [owner, added] = by_port_guid_.try_emplace(guid, PortRef{index, 0});
          !added && owner->second.node != index) {
        fail(drafts_[index].first_line,
             fmt::format("{} has GUID {}, which {} has too", quoted(index), guid_text(guid),
                         quoted(owner->second)));
      }
      continue;
    }
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      if (Guid& guid = node.ports[number].guid; guid == 0) {
        guid = free_guid(node.guid + number);
        by_port_guid_.emplace(guid, PortRef{index, number});
      }
    }
  }
}

void Assembler::order_by_record() {
  Topology& topology = file_.topology;
  std::vector<NodeIndex> order(drafts_.size());
  std::iota(order.begin(), order.end(), 0);
  // Line 0, for no record, wraps to the end.
  std::ranges::stable_sort(order, {}, [this](NodeIndex i) { return drafts_[i].record_line - 1U; });

  std::vector<Node> nodes;
  nodes.reserve(order.size());
  std::vector<NodeIndex> moved_to(order.size());
  for (const NodeIndex index : order) {
    moved_to[index] = static_cast<NodeIndex>(nodes.size());
    nodes.push_back(std::move(topology.nodes[index]));
  }
  topology.nodes = std::move(nodes);
  for (Cable& cable : topology.cables) {
    for (PortRef& end : cable.ends) {
      end.node = moved_to[end.node];
    }
  }
}

TopologyFile Assembler::finish() && {
  for (const DescriptionPair& pair : unsplit_) {
    describe_pair(pair);
  }
  complete_peers();
  assign_guids();
  order_by_record();
  return std::move(file_);
}

}  // namespace softib::cli
