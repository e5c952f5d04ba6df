// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "update/matching.hpp"

#include <algorithm>
#include <unordered_map>

#include "error.hpp"
#include "text.hpp"
#include "update/addresses.hpp"

namespace softib::cli {
namespace {

// Whether a file can mean a live description. ibnetdiscover prints only 63 bytes of one, and blanks
// for all but ASCII.
bool can_spell(std::string_view written, std::string live) {
  const auto blank_out = [&](auto is_lost) {
    std::ranges::replace_if(live, is_lost, ' ');
    return trim(written) == trim(live);
  };
  return blank_out([](unsigned char c) { return c < ' ' || c == 0x7f; }) ||
         blank_out([](unsigned char c) { return c > 0x7f; }) ||
         trim(written) == trim(std::string_view(live).substr(0, kMaxDescriptionBytes - 1));
}

class Matcher {
 public:
  Matcher(const Topology& live, const TopologyFile& file)
      : live_(live),
        file_(file),
        origins_(file.origins),
        result_{{file.topology.nodes, file.topology.cables, {}, {}}, {}, {}, {}, {}} {
    result_.nodes.resize(after_.nodes.size());
    result_.cables.resize(after_.cables.size());
    result_.next_node.resize(live.nodes.size());
    result_.next_cable.resize(live.cables.size());
  }

  Matching run(PartialRate given, Rate fallback) && {
    match_by_guid();
    match_by_name();
    give_addresses(live_, origins_, result_);
    pair_replacements();
    match_cables();
    match_moved_cables();
    for (std::uint32_t index = 0; index < after_.cables.size(); ++index) {
      settle_cable(index, given, fallback);
    }
    for (const Growth& growth : live_.growths) {
      if (result_.keeps(growth.port.node)) {
        after_.growths.emplace_back(growth).port = *next_port(growth.port);
      }
    }
    return std::move(result_);
  }

 private:
  using ByName = std::unordered_map<std::string_view, std::vector<NodeIndex>>;

  [[noreturn]] void fail(NodeIndex index, const std::string& cause) const {
    origins_.report.fail_at(origins_.nodes[index].place, cause);
  }

  void pair(NodeIndex index, NodeIndex old) {
    if (const std::optional<NodeIndex> other = result_.next_node[old]) {
      fail(index, fmt::format("this node and that of {} are both \"{}\" of the fabric, GUID {}",
                              origins_.report.where(origins_.nodes[*other].place),
                              live_.nodes[old].name(), guid_text(live_.nodes[old].guid)));
    }
    result_.nodes[index].was = old;
    result_.next_node[old] = index;
  }

  // The node of the file is the live one, and takes from it what the file doesn't say.
  void identify(NodeIndex index, NodeIndex old_index) {
    pair(index, old_index);
    Node& node = after_.nodes[index];
    const Node& old = live_.nodes[old_index];
    const NodeOrigin& said = origins_.nodes[index];
    node.guid = old.guid;
    node.type = said.type ? node.type : old.type;
    if (!said.description || can_spell(node.description, old.description)) {
      node.description = old.description;
    }
    if (!said.system_image_guid) {
      node.system_image_guid = old.system_image_guid;
    }
    if (node.type != old.type) {
      return;
    }
    if (!said.port_count) {
      node.ports.resize(std::max(node.ports.size(), old.ports.size()));
    }
    node.enhanced_port0 = said.port0_kind ? node.enhanced_port0 : old.enhanced_port0;
    if (!said.vendor_and_device) {
      node.vendor_id = node.vendor_id != 0 ? node.vendor_id : old.vendor_id;
      node.device_id = node.device_id != 0 ? node.device_id : old.device_id;
    }
    node.revision = old.revision;
    result_.nodes[index].kept =
        node.port_count() == old.port_count() && node.enhanced_port0 == old.enhanced_port0;
    node.device = result_.nodes[index].kept ? old.device : "";
  }

  // A form that doesn't count a node's ports, such as iblinkinfo's, has only their GUIDs.
  void match_by_guid() {
    std::unordered_map<Guid, NodeIndex> by_guid;
    std::unordered_map<Guid, NodeIndex> by_port_guid;
    for (NodeIndex old = 0; old < live_.nodes.size(); ++old) {
      by_guid.emplace(live_.nodes[old].guid, old);
      for (const Port& port : live_.nodes[old].ports) {
        if (port.guid != 0) {
          by_port_guid.emplace(port.guid, old);
        }
      }
    }
    for (NodeIndex index = 0; index < after_.nodes.size(); ++index) {
      const Node& node = file_.topology.nodes[index];
      const NodeOrigin& said = origins_.nodes[index];
      std::optional<NodeIndex> old;
      const auto try_guid = [&](const auto& map, Guid guid) {
        if (const auto found = map.find(guid); !old && found != map.end()) {
          old = found->second;
        }
      };
      for (unsigned number = 0; number <= node.port_count(); ++number) {
        if (said.port_guids[number] && !(said.guid && said.port_count)) {
          try_guid(by_port_guid, node.ports[number].guid);
        }
      }
      if (said.guid) {
        try_guid(by_guid, node.guid);
      }
      if (old) {
        identify(index, *old);
      }
    }
  }

  [[nodiscard]] ByName unmatched_live_nodes() const {
    ByName nodes;
    for (NodeIndex old = 0; old < live_.nodes.size(); ++old) {
      if (const auto name = trim(live_.nodes[old].description);
          !result_.next_node[old] && !name.empty()) {
        nodes[name].push_back(old);
      }
    }
    return nodes;
  }

  void match_by_name() {
    const ByName candidates = unmatched_live_nodes();
    for (NodeIndex index = 0; index < after_.nodes.size(); ++index) {
      const auto found = candidates.find(trim(after_.nodes[index].description));
      if (result_.nodes[index].was || origins_.nodes[index].guid || found == candidates.end()) {
        continue;
      }
      const std::vector<NodeIndex>& olds = found->second;
      if (olds.size() > 1) {
        fail(index, fmt::format("{} nodes of the fabric are called \"{}\"; give this one the GUID "
                                "of one of them, such as {}",
                                olds.size(), printable(found->first),
                                guid_text(live_.nodes[olds[0]].guid)));
      }
      identify(index, olds[0]);
    }
  }

  // A new node replaces one that goes if it has that one's name, or else one of its cables.
  void pair_replacements() {
    const ByName candidates = unmatched_live_nodes();
    const auto try_pair = [this](NodeIndex index, NodeIndex old) {
      if (!result_.nodes[index].was && !result_.next_node[old] &&
          after_.nodes[index].type == live_.nodes[old].type) {
        pair(index, old);
      }
    };
    for (NodeIndex index = 0; index < after_.nodes.size(); ++index) {
      const auto found = candidates.find(trim(after_.nodes[index].description));
      if (found != candidates.end() && found->second.size() == 1) {
        try_pair(index, found->second[0]);
      }
    }
    for (const Cable& cable : after_.cables) {
      for (const PortRef end : cable.ends) {
        const PortRef peer = cable.other_end(end);
        if (const auto old = old_cable_at(peer)) {
          const PortRef old_end = live_.cables[*old].other_end(*old_port(peer));
          if (old_end.port == end.port) {
            try_pair(end.node, old_end.node);
          }
        }
      }
    }
  }

  [[nodiscard]] std::optional<PortRef> old_port(PortRef port) const {
    const std::optional<NodeIndex> old = result_.nodes[port.node].was;
    return old && port.port <= live_.nodes[*old].port_count()
               ? std::optional(PortRef{*old, port.port})
               : std::nullopt;
  }

  [[nodiscard]] std::optional<PortRef> next_port(PortRef old) const {
    const std::optional<NodeIndex> next = result_.next_node[old.node];
    return next ? std::optional(PortRef{*next, old.port}) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint32_t> old_cable_at(PortRef port) const {
    const std::optional<PortRef> old = old_port(port);
    return old ? live_.port(*old).cable : std::nullopt;
  }

  void match_cables() {
    for (std::uint32_t index = 0; index < after_.cables.size(); ++index) {
      const auto& ends = after_.cables[index].ends;
      if (const auto old = old_cable_at(ends[0]); old && old == old_cable_at(ends[1])) {
        result_.cables[index].was = old;
        result_.next_cable[*old] = index;
      }
      for (const PortRef end : ends) {
        if (result_.nodes[end.node].kept && live_.port(*old_port(end)).remote) {
          origins_.report.fail_at(
              origins_.cables[index].place,
              fmt::format("{} has a cable to another machine, which only `softib cable` removes",
                          after_.port_name(end)));
        }
      }
    }
  }

  // A cable has moved if one of its ends stays.
  void match_moved_cables() {
    for (std::uint32_t index = 0; index < after_.cables.size(); ++index) {
      for (const PortRef end : after_.cables[index].ends) {
        const auto old = old_cable_at(end);
        if (old && !result_.cables[index].was && !result_.next_cable[*old]) {
          result_.cables[index] = {.was = old, .moved = true};
          result_.next_cable[*old] = index;
        }
      }
    }
  }

  void settle_cable(std::uint32_t index, PartialRate given, Rate fallback) {
    CableFate& fate = result_.cables[index];
    Cable& cable = after_.cables[index];
    const Cable* old = fate.was ? &live_.cables[*fate.was] : nullptr;
    const PartialRate said = origins_.cables[index].rate.over(given);
    cable = {.ends = cable.ends, .rate = said.over(old != nullptr ? old->rate : fallback)};
    if (old == nullptr || fate.moved || !result_.nodes[cable.ends[0].node].kept ||
        !result_.nodes[cable.ends[1].node].kept) {
      return;
    }
    // A dump of a degraded link has the rate that it trained to, and means no other cable.
    const Rate running = old->running_rate();
    fate.kept = cable.rate == old->rate || (!file_.scenario && said.over(running) == running);
    if (fate.kept) {
      const std::array<PortRef, 2> ends = cable.ends;
      cable = *old;
      cable.ends = ends;
      cable.drained = {old->drained_at(*old_port(ends[0])), old->drained_at(*old_port(ends[1]))};
    }
  }

  const Topology& live_;
  const TopologyFile& file_;
  const Origins& origins_;
  Matching result_;
  Topology& after_ = result_.after;
};

}  // namespace

Matching match(const Topology& live, const TopologyFile& file, PartialRate given, Rate fallback) {
  return Matcher(live, file).run(given, fallback);
}

}  // namespace softib::cli
