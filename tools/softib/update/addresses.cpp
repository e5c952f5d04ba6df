// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "update/addresses.hpp"

#include <algorithm>
#include <bitset>
#include <unordered_set>

namespace softib::cli {
namespace {

// Calls `visit(ref, port)` for each port that has a GUID and a LID.
template <typename Visit>
void for_each_addressed(Topology& topology, Visit visit) {
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    Node& node = topology.nodes[index];
    const unsigned last = node.is_switch() ? 0 : node.port_count();
    for (unsigned number = node.is_switch() ? 0 : 1; number <= last; ++number) {
      visit(PortRef{index, number}, node.ports[number]);
    }
  }
}

// Those of nodes that go count as used too, or a subnet manager would take a new node for an old.
class UnusedGuids {
 public:
  UnusedGuids(const Topology& live, const Origins& origins, const Topology& after) {
    for (const Node& node : live.nodes) {
      used_.insert(node.guid);
      for (const Port& port : node.ports) {
        used_.insert(port.guid);
      }
    }
    for (NodeIndex index = 0; index < after.nodes.size(); ++index) {
      const Node& node = after.nodes[index];
      used_.insert(origins.nodes[index].guid ? node.guid : 0);
      for (unsigned number = 0; number <= node.port_count(); ++number) {
        used_.insert(origins.nodes[index].port_guids[number] ? node.ports[number].guid : 0);
      }
    }
  }

  Guid take(Guid wanted) {
    while (wanted == 0 || !used_.insert(wanted).second) {
      wanted = made_up_ += kMadeUpGuidStep;
    }
    return wanted;
  }

 private:
  std::unordered_set<Guid> used_;
  Guid made_up_ = kMadeUpGuidBase;
};

void give_guids(const Topology& live, const Origins& origins, Matching& matching) {
  Topology& after = matching.after;
  UnusedGuids unused(live, origins, after);
  for (NodeIndex index = 0; index < after.nodes.size(); ++index) {
    const NodeOrigin& said = origins.nodes[index];
    if (Node& node = after.nodes[index]; !matching.nodes[index].was && !said.guid) {
      node.guid = unused.take(node.guid);
      node.system_image_guid = said.system_image_guid ? node.system_image_guid : node.guid;
    }
  }

  // The file's come first, then the live ones, and then new ones.
  std::unordered_set<Guid> of_ports;
  for_each_addressed(after, [&](PortRef ref, Port& port) {
    port.guid = origins.nodes[ref.node].port_guids[ref.port] ? port.guid : 0;
    of_ports.insert(port.guid);
  });
  for_each_addressed(after, [&](PortRef ref, Port& port) {
    const std::optional<NodeIndex> old = matching.nodes[ref.node].was;
    if (port.guid == 0 && old && ref.port <= live.nodes[*old].port_count()) {
      const Guid guid = live.port({*old, ref.port}).guid;
      port.guid = of_ports.insert(guid).second ? guid : 0;
    }
  });
  for_each_addressed(after, [&](PortRef ref, Port& port) {
    const Guid usual = after.nodes[ref.node].guid + ref.port;
    if (port.guid == 0) {
      port.guid = ref.port == 0 && of_ports.insert(usual).second ? usual : unused.take(usual);
    }
  });
}

void give_lids(const Topology& live, Matching& matching) {
  std::bitset<1U << 16U> used;
  // Returns whether all the port's LIDs were free.
  const auto claim = [&used](const Port& port) {
    const unsigned first = port.lid >> port.lmc << port.lmc;
    bool free = true;
    for (unsigned lid = first; port.lid != 0 && lid < first + (1U << port.lmc); ++lid) {
      free = free && !used[lid];
      used.set(lid);
    }
    return free;
  };
  for_each_addressed(matching.after, [&](PortRef ref, Port& port) {
    if (const NodeFate& fate = matching.nodes[ref.node]; fate.kept) {
      const Port& old = live.port({fate.was.value(), ref.port});
      port.lid = old.lid;
      port.lmc = old.lmc;
      claim(port);
    }
  });
  for_each_addressed(matching.after, [&](PortRef ref, Port& port) {
    if (!matching.nodes[ref.node].kept && !claim(port)) {
      port.lid = port.lmc = 0;
    }
  });
}

// The reader gave addresses to the ports of a type that it had only guessed.
void clear_unaddressed(Topology& after) {
  for (Node& node : after.nodes) {
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      if (Port& port = node.ports[number]; (number == 0) != node.is_switch()) {
        port.guid = port.lid = port.lmc = 0;
      }
    }
  }
}

}  // namespace

void give_addresses(const Topology& live, const Origins& origins, Matching& matching) {
  clear_unaddressed(matching.after);
  give_guids(live, origins, matching);
  give_lids(live, matching);
}

}  // namespace softib::cli
