// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "update/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text.hpp"

namespace softib::cli {
namespace {

struct KindWords {
  Change::Kind kind;
  std::string_view name;
  std::string_view noun;
  std::string_view participle;
};
constexpr std::array<KindWords, 10> kKindWords{{
    {Change::Kind::kRemoveNode, "remove_node", "node", "removed"},
    {Change::Kind::kReplaceNode, "replace_node", "node", "replaced"},
    {Change::Kind::kAddNode, "add_node", "node", "added"},
    {Change::Kind::kChangeNode, "change_node", "node", "changed"},
    {Change::Kind::kDisconnect, "disconnect", "cable", "removed"},
    {Change::Kind::kMoveCable, "move_cable", "cable", "moved"},
    {Change::Kind::kChangeCable, "change_cable", "cable", "changed"},
    {Change::Kind::kConnect, "connect", "cable", "added"},
    {Change::Kind::kSetting, "setting", "setting", "changed"},
    {Change::Kind::kAttach, "attach", "device", "added"},
}};

std::string introduced(const Node& node) {
  const std::string type = node.type == NodeType::kCa ? "CA" : lower(type_name(node.type));
  return fmt::format("{} \"{}\" ({})", type, node.name(), guid_text(node.guid));
}

Change at_node(Change::Kind kind, const Node& node, std::string text) {
  return {kind, std::move(text), node.name(), node.guid};
}

Change at_port(Change::Kind kind, const Topology& topology, PortRef port, std::string text) {
  Change change = at_node(kind, topology.nodes[port.node], std::move(text));
  change.port = port.port;
  return change;
}

class ChangeList {
 public:
  ChangeList(const Topology& live, const Matching& matching)
      : live_(live), matching_(matching), after_(matching.after) {}

  std::vector<Change> make() && {
    for (NodeIndex old = 0; old < live_.nodes.size(); ++old) {
      if (!matching_.keeps(old)) {
        tell_of_loss(old);
      }
    }
    for (NodeIndex index = 0; index < after_.nodes.size(); ++index) {
      const Node& node = after_.nodes[index];
      if (const NodeFate& fate = matching_.nodes[index]; !fate.was) {
        changes_.push_back(at_node(Change::Kind::kAddNode, node, "Add " + introduced(node)));
      } else if (fate.kept) {
        tell_of_identity(live_.nodes[*fate.was], node);
      }
    }
    for (std::size_t old = 0; old < live_.cables.size(); ++old) {
      if (const Cable& cable = live_.cables[old];
          !matching_.next_cable[old] && !goes_along(cable)) {
        changes_.push_back(
            at_port(Change::Kind::kDisconnect, live_, cable.ends[0],
                    fmt::format("Disconnect {} from {}{}", live_.port_name(cable.ends[0]),
                                live_.port_name(cable.ends[1]),
                                cable.plugged() ? "" : ", a cable that is pulled")));
      }
    }
    for (std::size_t index = 0; index < after_.cables.size(); ++index) {
      tell_of_cable(after_.cables[index], matching_.cables[index]);
    }
    std::ranges::stable_sort(changes_, {}, &Change::kind);
    return std::move(changes_);
  }

 private:
  // With a node that is removed.
  [[nodiscard]] bool goes_along(const Cable& old) const {
    return !matching_.next_node[old.ends[0].node] || !matching_.next_node[old.ends[1].node];
  }

  // Why a node under the same GUID can't stay.
  static std::string difference(const Node& old, const Node& node) {
    if (old.type != node.type) {
      return "";
    }
    if (old.port_count() != node.port_count()) {
      return fmt::format(", of {} instead of {}", count_of(node.port_count(), "port"),
                         old.port_count());
    }
    if (old.enhanced_port0 != node.enhanced_port0) {
      return node.enhanced_port0 ? ", with an enhanced port 0" : ", with a base port 0";
    }
    return "";
  }

  void tell_of_loss(NodeIndex index) {
    const Node& old = live_.nodes[index];
    const std::optional<NodeIndex> next = matching_.next_node[index];
    std::size_t taken_over = 0;
    std::size_t lost = 0;
    std::size_t remote = 0;
    for (unsigned number = 1; number <= old.port_count(); ++number) {
      const Port& port = old.ports[number];
      remote += port.remote ? 1 : 0;
      // A loop counts once.
      if (port.cable && (live_.cables[*port.cable].other_end({index, number}).node != index ||
                         live_.cables[*port.cable].ends[0].port == number)) {
        const std::optional<std::uint32_t> cable = matching_.next_cable[*port.cable];
        lost += cable ? 0 : 1;
        taken_over += cable && !matching_.cables[*cable].moved ? 1 : 0;
      }
    }
    std::string text =
        next ? fmt::format("Replace {} by {}{}", introduced(old), introduced(after_.nodes[*next]),
                           difference(old, after_.nodes[*next]))
             : "Remove " + introduced(old);
    if (next ? taken_over != 0 : lost != 0) {
      text += next ? ", which takes over " + count_of(taken_over, "cable")
                   : ", with " + count_of(lost, "cable");
    }
    if (remote != 0) {
      text += fmt::format("; it loses {} to other machines", count_of(remote, "cable"));
    }
    if (!old.device.empty()) {
      text += fmt::format("; its device {} goes with it", printable(old.device));
    }
    changes_
        .emplace_back(at_node(next ? Change::Kind::kReplaceNode : Change::Kind::kRemoveNode, old,
                              std::move(text)))
        .lost_device = old.device;
  }

  void tell_of_identity(const Node& old, const Node& node) {
    std::vector<std::string> parts;
    if (old.description != node.description) {
      parts.push_back(fmt::format("its description to \"{}\"", printable(node.description)));
    }
    if (old.system_image_guid != node.system_image_guid) {
      parts.push_back("its system image GUID to " + guid_text(node.system_image_guid));
    }
    if (old.vendor_id != node.vendor_id) {
      parts.push_back(fmt::format("its vendor to {:#x}", node.vendor_id));
    }
    if (old.device_id != node.device_id) {
      parts.push_back(fmt::format("its device id to {:#x}", node.device_id));
    }
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      if (const Guid guid = node.ports[number].guid; guid != old.ports[number].guid) {
        parts.push_back(fmt::format("the GUID of port {} to {}", number, guid_text(guid)));
      }
    }
    if (!parts.empty()) {
      changes_.push_back(
          at_node(Change::Kind::kChangeNode, old,
                  fmt::format("Change {}: {}", introduced(old), fmt::join(parts, ", "))));
    }
  }

  void tell_of_cable(const Cable& cable, const CableFate& fate) {
    const auto add = [&](Change::Kind kind, PortRef port, std::string text) {
      changes_.push_back(at_port(kind, after_, port, std::move(text)));
    };
    const auto& [a, b] = cable.ends;
    if (!fate.was) {
      add(Change::Kind::kConnect, a,
          fmt::format("Connect {} to {}, {}", after_.port_name(a), after_.port_name(b),
                      rate_name(cable.rate)));
      return;
    }
    const Cable& old = live_.cables[*fate.was];
    const char* const mended =
        old.plugged() && !old.fault.any() ? "" : "; it is then plugged and has no fault";
    if (fate.moved) {
      const auto stays = [&](PortRef end) {
        const std::optional<NodeIndex> node = matching_.nodes[end.node].was;
        return node && std::ranges::count(old.ends, PortRef{*node, end.port}) != 0;
      };
      const PortRef fixed = stays(a) ? a : b;
      const PortRef old_fixed{matching_.nodes[fixed.node].was.value(), fixed.port};
      add(Change::Kind::kMoveCable, fixed,
          fmt::format("Move the cable of {} from {} to {}{}{}", after_.port_name(fixed),
                      live_.port_name(old.other_end(old_fixed)),
                      after_.port_name(cable.other_end(fixed)),
                      cable.rate == old.rate ? "" : ", now " + rate_name(cable.rate), mended));
    } else if (cable.rate != old.rate) {
      add(Change::Kind::kChangeCable, a,
          fmt::format("Change the cable between {} and {} from {} to {}{}", after_.port_name(a),
                      after_.port_name(b), rate_name(old.rate), rate_name(cable.rate), mended));
    }
  }

  const Topology& live_;
  const Matching& matching_;
  const Topology& after_;
  std::vector<Change> changes_;
};

std::string setting_text(const std::string& place, const Setting& setting) {
  switch (setting.kind) {
    case Setting::Kind::kPull:
      return "Pull the cable of " + place;
    case Setting::Kind::kPlug:
      return "Plug the cable of " + place;
    case Setting::Kind::kDrain:
      return "Drain " + place;
    case Setting::Kind::kUndrain:
      return "End the drain of " + place;
    case Setting::Kind::kFault:
      return setting.fault.any()
                 ? fmt::format("Give the cable of {} a fault: {}", place, setting.fault.describe())
                 : "Clear the fault of " + place;
    case Setting::Kind::kPci:
      return setting.pci_fault.any()
                 ? fmt::format("Give {} a PCI fault: {}", place, setting.pci_fault.options())
                 : "Clear the PCI fault of " + place;
    case Setting::Kind::kGrowth:
      break;
  }
  return setting.per_second != 0
             ? fmt::format("Let {} of {} grow by {} a second", setting.counter, place,
                           setting.per_second)
             : fmt::format("Stop the growth of {} of {}", setting.counter, place);
}

}  // namespace

std::string_view Change::name() const {
  return std::ranges::find(kKindWords, kind, &KindWords::kind)->name;
}

std::vector<Change> changes_for(const Topology& live, const Matching& matching) {
  return ChangeList(live, matching).make();
}

Change change_for(const Topology& after, const Setting& setting) {
  const Node& node = after.nodes[setting.target.node];
  const std::optional<unsigned> port = setting.target.port;
  const std::string place = port ? after.port_name({setting.target.node, *port}) : node.name();
  return {Change::Kind::kSetting, setting_text(place, setting), node.name(), node.guid, port};
}

Change change_for(const Topology& after, const Attachment& attachment) {
  const Node& node = after.nodes[attachment.node];
  return at_node(Change::Kind::kAttach, node,
                 fmt::format("Attach {}{}{}", introduced(node),
                             attachment.device.empty() ? "" : " as ", attachment.device));
}

std::string changes_text(const std::vector<Change>& changes, bool dry_run) {
  constexpr std::size_t kMostOfAKind = 40;
  if (changes.empty()) {
    return "There is nothing to change\n";
  }
  std::string text;
  std::vector<std::string> counts;
  for (const KindWords& words : kKindWords) {
    std::size_t count = 0;
    std::size_t hidden = 0;
    for (const Change& change : changes) {
      if (change.kind != words.kind) {
        continue;
      }
      if (++count <= kMostOfAKind || !change.lost_device.empty()) {
        text += change.text + "\n";
      } else {
        ++hidden;
      }
    }
    if (hidden != 0) {
      text += fmt::format("  and {} {}, which --json lists\n",
                          count_of(hidden, fmt::format("more {}", words.noun)), words.participle);
    }
    if (count != 0) {
      counts.push_back(fmt::format("{} {}", count_of(count, words.noun), words.participle));
    }
  }
  if (const auto lost = std::ranges::count_if(
          changes, [](const Change& change) { return !change.lost_device.empty(); })) {
    counts.push_back(count_of(static_cast<std::size_t>(lost), "device") + " removed");
  }
  return fmt::format("{}{}: {}\n", text, dry_run ? "A dry run; it would be" : "Updated",
                     fmt::join(counts, ", "));
}

}  // namespace softib::cli
