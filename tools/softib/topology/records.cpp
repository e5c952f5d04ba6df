// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/records.hpp"

#include <utility>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {

void RecordReader::read(const CommentLine& line) {
  if (line.holds_header && current_ && current_->has_ports) {
    current_->commented_header = report_.here();
  }
}

void RecordReader::read(const BlankLine& /*line*/) {
  if (current_ && current_->gap == 0) {
    current_->gap = report_.here();
  }
}

void RecordReader::read(const UnknownLine& line) {
  constexpr std::size_t kMostKept = 1000;
  if (unknown_.size() < kMostKept) {
    unknown_.emplace_back(report_.here(), line.text);
  }
  read(BlankLine{});
}

void RecordReader::read(const AttributeLine& line) {
  end_record();
  switch (line.key) {
    case AttributeLine::Key::kVendorId:
      // This starts a dump's record. After another, what is left belongs to a deleted one.
      if (vendor_id_) {
        system_image_guid_ = device_id_ = 0;
        for (GuidRun& run : runs_) {
          run = {.base = run.base};
        }
      }
      vendor_id_ = static_cast<std::uint32_t>(line.value);
      break;
    case AttributeLine::Key::kDeviceId:
      device_id_ = static_cast<std::uint16_t>(line.value);
      break;
    case AttributeLine::Key::kSystemImageGuid:
      system_image_guid_ = line.value;
      break;
  }
}

void RecordReader::read(const GuidLine& line) {
  end_record();
  GuidRun& run = run_of(line.type);
  run = {.base = line.relative ? run.base : line.value,
         .next = line.relative ? run.base + line.value : line.value,
         .in_parentheses = line.in_parentheses,
         .just_set = true};
}

void RecordReader::read(const RateLine& line) {
  end_record();
  if (line.rate.width_mask == 4) {
    report_.warn_once("as in ibsim, width=4 is a mask and means 8x; for 4x write width=2");
  }
  rate_ = line.rate.over(rate_);
}

void RecordReader::read(const ModuleLine& line) {
  constexpr std::size_t kLongestModule = 20;
  end_record();
  if (line.name.size() > kLongestModule) {
    report_.fail(fmt::format("a module's name holds {} bytes", kLongestModule));
  }
  module_ = line.name;
}

void RecordReader::read(const CommandLine& line) {
  end_record();
  if (line.verb != CommandLine::Verb::kLeftOut) {
    commands_.push_back({report_.here(), line.verb, refer_to(line.port), refer_to(line.peer)});
    check_backlog();
  } else if (line.instead.empty()) {
    report_.warn_once(fmt::format("`do {}` is left out", field::excerpt(line.name)));
  } else {
    report_.warn_once(fmt::format("`do {}` is left out; after loading, use `softib {}`", line.name,
                                  line.instead));
  }
}

std::string_view RecordReader::in_module(char separator, std::string_view name) {
  return names_.emplace_back(fmt::format("{}{}{}", module_, separator, name));
}

// "a" and "@a" are of the present module; "rack1#a" and "rack1@a" say whose they are.
RecordReader::Reference RecordReader::refer_to(const PortFacts& port) {
  Reference reference{port, port.node.name};
  std::string_view& name = reference.port.node.name;
  if (!module_.empty() && !port.node.guid) {
    if (name.starts_with('@')) {
      name = in_module('@', name.substr(1));
    } else if (name.find_first_of("#@") == kNone) {
      name = in_module('#', name);
    }
  }
  return reference;
}

void RecordReader::read(const HeaderLine& line) {
  NodeId id = line.id;
  const bool named = !id.guid;
  if (named && !module_.empty()) {
    id.name = in_module('#', id.name);
  }
  const NodeIndex index = assembler_.find_or_add(id);
  if (named && !named_.emplace(index, rate_).second) {
    report_.fail(fmt::format("\"{}\" has a record already, on {}", field::excerpt(id.name),
                             report_.cite(assembler_.record_of(index))));
  }
  const Remarks& remarks = line.remarks;
  if (named && remarks.description.value_or("").empty()) {
    assembler_.describe(index, id.name, Assembler::Source::kOwnLine);
  } else if (remarks.description) {
    assembler_.describe(index, *remarks.description, Assembler::Source::kOwnLine);
  }
  if (!remarks.doubt.empty()) {
    report_.warn_once(remarks.doubt);
  }
  assembler_.set_type(index, line.type);
  assembler_.set_port_count(index, line.port_count);
  apply_attributes(index, line);
  apply_guid(index, line);
  assembler_.open_record(index);
  if (Node& node = assembler_.node(index); node.is_switch()) {
    node.enhanced_port0 = remarks.enhanced_port0.value_or(false);
    assembler_.said_of(index).port0_kind = remarks.enhanced_port0.has_value();
    node.ports[0].lid = remarks.own.lid;
    node.ports[0].lmc = remarks.own.lmc;
  } else if (remarks.own.lid != 0) {
    report_.warn_once("this LID is left out; only a switch has it on its header, not on a port");
  }
  current_ = Record{.node = index, .named = named};
}

// ibsim keeps a device id for the nodes that follow, but a dump's is meant for one.
void RecordReader::apply_attributes(NodeIndex index, const HeaderLine& line) {
  if (assembler_.record_of(index) == 0 || run_of(line.type).just_set) {
    Node& node = assembler_.node(index);
    node.vendor_id = vendor_id_.value_or(0);
    node.device_id = device_id_;
    assembler_.said_of(index).vendor_and_device = vendor_id_.has_value();
    node.system_image_guid = system_image_guid_;
  }
  vendor_id_.reset();
  system_image_guid_ = 0;
  device_id_ = line.id.guid ? 0 : device_id_;
}

// Likewise it counts GUIDs on from the last that was set, leaving room for a CA's ports.
void RecordReader::apply_guid(NodeIndex index, const HeaderLine& line) {
  GuidRun& run = run_of(line.type);
  const GuidRun given = std::exchange(run, {.base = run.base});
  Node& node = assembler_.node(index);
  if (given.next == 0 || (line.id.guid && !given.just_set)) {
    return;
  }
  if (!line.id.guid) {
    assembler_.set_guid(index, given.next);
    run.next = given.next + 1 + (node.is_switch() ? 0 : node.port_count());
  } else if (node.guid != given.next) {
    if (node.guid != given.in_parentheses) {
      report_.fail(fmt::format("{} has GUID {}, but the line before its header gives {}",
                               assembler_.quoted(index), guid_text(node.guid),
                               guid_text(given.next)));
    }
    // For a chip of a director switch, ibdiagnet writes the system image's GUID first.
    node.system_image_guid = node.system_image_guid != 0 ? node.system_image_guid : given.next;
  }
  if (node.is_switch()) {
    node.ports[0].guid = given.in_parentheses;
  }
}

void RecordReader::refuse_after_gap(NodeIndex node, Place gap) const {
  report_.fail(fmt::format("this port belongs to no node; {} has ended the record of {}",
                           report_.cite(gap), assembler_.quoted(node)));
}

void RecordReader::read(const LinkLine& line) {
  if (!current_ && assembler_.topology().nodes.empty() && line.peer.node.guid) {
    report_.warn("the file starts in the middle of a record; this line is left out");
    return;
  }
  if (!current_) {
    report_.fail("this port belongs to no node; a Switch, Ca or Rt line must come before it");
  }
  const NodeIndex index = current_->node;
  const Place gap = current_->gap;
  if (gap != 0 && (current_->named || line.alias)) {
    refuse_after_gap(index, gap);
  }
  current_->has_ports = true;
  if (const Place header = std::exchange(current_->commented_header, 0); header != 0) {
    report_.warn(fmt::format("{} is a comment, so this is a port of {}", report_.cite(header),
                             assembler_.quoted(index)));
  }
  const bool on_switch = assembler_.node(index).is_switch();
  if (!on_switch && !line.label.empty()) {
    report_.fail(fmt::format("\"{}\" is not a valid GUID", field::excerpt(line.label)));
  }
  const Remarks& remarks = line.remarks;
  if (!remarks.doubt.empty()) {
    report_.warn_once(remarks.doubt);
  }

  // A switch has its own LID on its header, so one alone on a port line is the peer's.
  const bool only_peers = on_switch && !remarks.description && remarks.peer.lid == 0;
  const auto with = [](PortFacts port, Remarks::Address address) {
    port.lid = address.lid;
    port.lmc = address.lmc;
    return port;
  };
  const PortFacts peer = with(line.peer, only_peers ? remarks.own : remarks.peer);
  const PortRef local = assembler_.add_port(
      index, only_peers ? line.local : with(line.local, remarks.own), Assembler::Source::kOwnLine);
  const RateFacts rate = remarks.rate.over(rate_);

  if (line.alias) {
    add_alias(peer.node.name, local, rate);
  } else if (peer.node.guid) {
    const NodeIndex other = assembler_.find_or_add(peer.node);
    if (remarks.description) {
      assembler_.describe(other, *remarks.description, Assembler::Source::kPeersLine);
    }
    assembler_.add_cable(local, assembler_.add_port(other, peer, Assembler::Source::kPeersLine),
                         rate);
  } else {
    links_.push_back(
        {report_.here(), local, refer_to(peer), remarks.description, rate, line.peer_port_given});
    check_backlog();
  }
  if (gap != 0) {
    after_gaps_.push_back({report_.here(), local, gap});
  }
}

void RecordReader::add_alias(std::string_view name, PortRef port, const RateFacts& rate) {
  const auto [alias, added] =
      aliases_.try_emplace(in_module('@', name), Alias{report_.here(), port, rate});
  if (!added) {
    report_.fail(fmt::format("the alias \"{}\" is taken, on {}", field::excerpt(alias->first),
                             report_.cite(alias->second.place)));
  }
  check_backlog();
}

void RecordReader::check_backlog() const {
  if (links_.size() + commands_.size() + aliases_.size() > kMaxFabricPorts) {
    report_.fail(fmt::format("more than {} ports, the limit for a fabric", kMaxFabricPorts));
  }
}

void RecordReader::index_descriptions() {
  const auto count = static_cast<NodeIndex>(assembler_.topology().nodes.size());
  for (NodeIndex index = 0; index < count; ++index) {
    const std::string_view description = assembler_.node(index).description;
    if (description != assembler_.id_of(index)) {
      by_description_[std::string(trim(description))].push_back(index);
    }
  }
  for (NodeIndex index = 0; index < count; ++index) {
    if (!named_.contains(index)) {
      continue;
    }
    const auto others = by_description_.find(std::string(assembler_.id_of(index)));
    if (others != by_description_.end() && !named_.contains(others->second[0])) {
      report_.go_to(assembler_.record_of(index));
      report_.warn(fmt::format("this is a new node, not the \"{}\" whose id is {}",
                               printable(others->first), assembler_.id_of(others->second[0])));
    }
  }
}

const RecordReader::Alias* RecordReader::alias_of(const Reference& reference) const {
  const auto found = aliases_.find(reference.port.node.name);
  return found == aliases_.end() ? nullptr : &found->second;
}

// By its id, or else by its description.
std::optional<NodeIndex> RecordReader::find(const Reference& reference) {
  const NodeId& id = reference.port.node;
  if (assembler_.find(id)) {
    return assembler_.find_or_add(id);
  }
  const auto found = by_description_.find(std::string(trim(reference.as_written)));
  if (found == by_description_.end()) {
    if (id.name.find('@') != kNone && (!aliases_.empty() || reference.as_written[0] == '@')) {
      report_.fail(fmt::format("no port has the alias \"{}\"", field::excerpt(id.name)));
    }
    return std::nullopt;
  }
  const std::vector<NodeIndex>& nodes = found->second;
  if (nodes.size() > 1) {
    report_.fail(fmt::format("\"{}\" describes {} nodes; name one by its id, such as \"{}\"",
                             printable(found->first), nodes.size(),
                             printable(assembler_.id_of(nodes[0]))));
  }
  return nodes[0];
}

void RecordReader::connect(const NamedLink& link) {
  report_.go_to(link.place);
  if (const Alias* alias = alias_of(link.peer)) {
    if (link.port_given && link.peer.port.number != alias->port.port) {
      report_.fail(fmt::format("this alias is {}", assembler_.quoted(alias->port)));
    }
    assembler_.add_cable(link.local, alias->port, link.rate);
    report_.go_to(alias->place);
    assembler_.add_cable(alias->port, link.local, alias->rate);
    return;
  }
  const PortFacts& peer = link.peer.port;
  std::optional<NodeIndex> index = find(link.peer);
  if (!index) {
    index = assembler_.find_or_add(peer.node);
    assembler_.describe(*index, link.description.value_or(peer.node.name),
                        Assembler::Source::kPeersLine);
    if (peer.guid != 0) {
      assembler_.set_type(*index, NodeType::kCa);
    }
  }
  assembler_.add_cable(link.local, assembler_.add_port(*index, peer, Assembler::Source::kPeersLine),
                       link.rate);
}

// Its port is 0 if the command gives none.
PortRef RecordReader::command_port(const Reference& reference) {
  if (const Alias* alias = alias_of(reference)) {
    return alias->port;
  }
  const auto index = find(reference);
  if (!index) {
    report_.fail(fmt::format("there is no node \"{}\"", field::excerpt(reference.port.node.name)));
  }
  if (reference.port.number == 0) {
    return {*index, 0};
  }
  return assembler_.add_port(*index, {.node = {}, .number = reference.port.number},
                             Assembler::Source::kPeersLine);
}

void RecordReader::run(const Command& command) {
  report_.go_to(command.place);
  const PortRef port = command_port(command.port);
  const PortFacts& facts = command.port.port;
  Node& node = assembler_.node(port.node);
  const auto require_number = [this](PortRef ref) {
    if (ref.port == 0) {
      report_.fail(fmt::format("the port of {} is missing", assembler_.quoted(ref.node)));
    }
  };
  if (command.verb == CommandLine::Verb::kLink) {
    const PortRef peer = command_port(command.peer);
    require_number(port);
    require_number(peer);
    for (const auto& [from, to] : {std::pair(port, peer), std::pair(peer, port)}) {
      const auto set = named_.find(from.node);
      assembler_.add_cable(from, to, set == named_.end() ? RateFacts{} : set->second);
    }
  } else if (command.verb == CommandLine::Verb::kBaseLid) {
    if (!node.is_switch()) {
      require_number(port);
    }
    Port& address = node.ports[node.is_switch() ? 0 : port.port];
    address.lid = facts.lid;
    address.lmc = facts.lmc != 0 ? facts.lmc : address.lmc;
  } else if (port.port == 0 || node.is_switch() || facts.guid == 0) {
    assembler_.set_guid(port.node, facts.guid);
  } else {
    assembler_.set_port_guid(port, facts.guid);
  }
}

void RecordReader::finish() {
  if (hand_written()) {
    for (const auto& [place, text] : unknown_) {
      report_.go_to(place);
      report_.warn(fmt::format("\"{}\" means nothing, and is left out", field::excerpt(text)));
    }
  }
  if (hand_written() || !links_.empty() || !commands_.empty()) {
    index_descriptions();
  }
  for (const NamedLink& link : links_) {
    connect(link);
  }
  // A terminal's log can break a dump's record. Only the cable's other end proves whose port it is.
  for (const auto& [place, port, gap] : after_gaps_) {
    if (!assembler_.listed_by_both_ends(port)) {
      report_.go_to(place);
      refuse_after_gap(port.node, gap);
    }
  }
  for (const Command& command : commands_) {
    run(command);
  }
}

}  // namespace softib::cli
