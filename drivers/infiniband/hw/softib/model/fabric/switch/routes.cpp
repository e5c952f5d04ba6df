// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/switch/routes.hpp"

#include <algorithm>

#include "fabric/link/link.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric {
namespace {

// What becomes of a packet at a node.
struct Leg {
  enum class End : std::uint8_t { kOnward, kArrived, kNoEntry, kDeadLink, kAstray, kLoop };

  [[nodiscard]] const Node& next() const {
    return *peer_of(node->ports[out - node->first_port()])->node;
  }

  End end;
  const Node* node;
  std::uint8_t out;
};

// What lies beyond a remote cable can't be seen, so a route that takes one counts as sound.
Leg leave_by(const Port& out, const Port& target) {
  const auto leg = [&](Leg::End end) { return Leg{end, out.node, out.number}; };
  const Port* in = out.number == 0 ? &out : peer_of(out);
  if (out.number != 0) {
    if (!rules::sends_data(out)) {
      return leg(Leg::End::kDeadLink);
    }
    if (in == nullptr) {
      return leg(Leg::End::kArrived);
    }
    if (!rules::takes_data(*in)) {
      return leg(Leg::End::kDeadLink);
    }
    if (in->node->is_switch()) {
      return leg(Leg::End::kOnward);
    }
  }
  return leg(in == &target ? Leg::End::kArrived : Leg::End::kAstray);
}

Leg cross_switch(const Node& node, std::uint16_t dlid, const Port& target) {
  const Port* out = look_up(node, dlid);
  return out != nullptr ? leave_by(*out, target) : Leg{Leg::End::kNoEntry, &node, 0};
}

// Two of these must fit in an error, so the GUID is only for a node with no description.
struct Called {
  const Node& node;
};

Text& operator<<(Text& text, const Called& called) {
  const Node& node = called.node;
  return node.description[0] != '\0' ? text << Quoted{node.description.data()}
                                     : text << Hex{node.guid};
}

Text& operator<<(Text& text, const Leg& leg) {
  text << Called{*leg.node};
  if (leg.end == Leg::End::kNoEntry) {
    return text << " has no entry for it";
  }
  text << " sends it to port " << leg.out;
  if (leg.end == Leg::End::kDeadLink) {
    return text << ", whose link is not Active";
  }
  return text << (leg.end == Leg::End::kLoop ? ", and round a loop" : ", which leads elsewhere");
}

void tell_gap(softib_error& words, const Port& target, std::uint16_t dlid, const Leg& leg) {
  Text text(&words);
  if (dlid == 0) {
    text << Called{*target.node} << " has no LID";
  } else {
    text << "no route to " << Called{*target.node} << " at LID " << dlid << ": " << leg;
  }
}

const Port* linked_peer(const Port& port) { return port.phy.up() ? peer_of(port) : nullptr; }

const Node* linked_switch(const Port& port) {
  const Port* peer = linked_peer(port);
  return peer != nullptr && peer->node->is_switch() ? peer->node : nullptr;
}

// A CA in a switch's own chassis, such as an aggregation node, is no host.
bool is_host_port(const Port& port) {
  const Node* edge = linked_switch(port);
  return !port.node->is_switch() &&
         (edge == nullptr || edge->system_image_guid != port.node->system_image_guid);
}

bool has_hosts(const Node& node) {
  return std::ranges::any_of(node.all_ports(), [](const Port& port) {
    return linked_peer(port) != nullptr && is_host_port(*linked_peer(port));
  });
}

// The switches that a port reaches over links that are up.
class Subnet {
 public:
  Subnet(Nodes nodes, const Port& from)
      : from_(from),
        switches_(Array<const Node*>::make(nodes.size(), Alloc::kNoIo)),
        walks_(Array<std::uint32_t>::make(nodes.size(), Alloc::kNoIo)) {
    if (!complete()) {
      return;
    }
    add(from.node->is_switch() ? from.node : linked_switch(from));
    for (std::size_t i = 0; i < count_; ++i) {
      for (const Port& port : switches_[i]->all_ports()) {
        add(linked_switch(port));
      }
    }
    for (std::size_t i = 0; i < count_; ++i) {
      if (has_hosts(*switches_[i])) {
        std::swap(switches_[i], switches_[edge_count_++]);
      }
    }
  }

  // False if memory ran out.
  [[nodiscard]] bool complete() const { return !switches_.empty() && !walks_.empty(); }
  [[nodiscard]] std::size_t switch_count() const { return count_; }

  [[nodiscard]] bool contains(const Port& port) const {
    const Node* node = port.node->is_switch() ? port.node : linked_switch(port);
    return node != nullptr ? last_walk(*node) != 0
                           : port.phy.up() && (&port == &from_ || &port == peer_of(from_));
  }

  [[nodiscard]] bool goes_on_elsewhere() const {
    const auto leaves = [](const Port& port) {
      return port.number != 0 && port.phy.up() && peer_of(port) == nullptr;
    };
    return leaves(from_) ||
           std::any_of(switches_.begin(), switches_.begin() + count_, [&](const Node* node) {
             return std::ranges::any_of(node->all_ports(), leaves);
           });
  }

  // Follows a LID from every switch, and gives the first leg that is wrong. A walk ends where an
  // earlier one has been, so each switch is crossed once. Those with hosts go first, since only
  // their routes must exist.
  Leg follow(std::uint16_t dlid, const Port& target) {
    const std::uint32_t before = walk_;
    const std::size_t required = is_host_port(target) ? edge_count_ : 0;
    for (std::size_t i = 0; i < count_; ++i) {
      const Leg leg = walk(*switches_[i], dlid, target, before);
      if (leg.end != Leg::End::kArrived && (leg.end != Leg::End::kNoEntry || i < required)) {
        return leg;
      }
    }
    return {Leg::End::kArrived, nullptr, 0};
  }

 private:
  [[nodiscard]] std::uint32_t& last_walk(const Node& node) const { return walks_[node.index]; }

  void add(const Node* node) {
    if (node != nullptr && std::exchange(last_walk(*node), walk_) == 0) {
      switches_[count_++] = node;
    }
  }

  Leg walk(const Node& start, std::uint16_t dlid, const Port& target, std::uint32_t before) {
    Leg leg{};
    ++walk_;
    const Node* node = &start;
    for (; last_walk(*node) <= before; node = &leg.next()) {
      last_walk(*node) = walk_;
      leg = cross_switch(*node, dlid, target);
      if (leg.end != Leg::End::kOnward) {
        return leg;
      }
    }
    leg.end = last_walk(*node) == walk_ ? Leg::End::kLoop : Leg::End::kArrived;
    return leg;
  }

  const Port& from_;
  Array<const Node*> switches_;
  Array<std::uint32_t> walks_;  // By node: the last walk that crossed it, or 0 if it is outside.
  std::size_t count_ = 0;
  std::size_t edge_count_ = 0;
  std::uint32_t walk_ = 1;
};

// Gives the work that it has done.
std::size_t check_target(Subnet& subnet, const Port& target, softib_route_check& check) {
  const unsigned count = 1U << target.lmc.get();
  const unsigned base = target.lid.get() & ~(count - 1);
  if (target.lid.get() == 0) {
    if (is_host_port(target)) {
      check.verdict = SOFTIB_ROUTE_ABSENT;
      tell_gap(check.words, target, 0, {});
    }
    return 0;
  }
  for (unsigned lid = std::max(base, 1U); lid < base + count; ++lid) {
    const auto dlid = static_cast<std::uint16_t>(lid);
    if (const Leg leg = subnet.follow(dlid, target); leg.end != Leg::End::kArrived) {
      check.verdict = leg.end == Leg::End::kNoEntry ? SOFTIB_ROUTE_ABSENT : SOFTIB_ROUTE_BROKEN;
      tell_gap(check.words, target, dlid, leg);
      break;
    }
  }
  return count * subnet.switch_count();
}

// True, with the words, if a packet would not get from one end port to another.
bool tell_one_way(const Port& from, const Port& to, softib_error& words) {
  const std::uint16_t dlid = to.lid.get();
  if (&from == &to) {
    return false;
  }
  Leg leg = from.number == 0 ? cross_switch(*from.node, dlid, to) : leave_by(from, to);
  for (unsigned hops = 1; leg.end == Leg::End::kOnward; ++hops) {
    leg = hops < kMaxHops ? cross_switch(leg.next(), dlid, to)
                          : Leg{Leg::End::kLoop, leg.node, leg.out};
  }
  if (dlid != 0 && leg.end == Leg::End::kArrived) {
    return false;
  }
  tell_gap(words, to, dlid, leg);
  return true;
}

bool tell_both_ways(const Port& a, const Port& b, softib_error& words) {
  return tell_one_way(a, b, words) || tell_one_way(b, a, words);
}

// A P_Key of 0 stands for any partition.
bool is_of_partition(std::uint16_t key, std::uint16_t p_key) {
  return p_key == 0 || p_keys_match(key, p_key | kFullMember);
}

bool is_member(const Port& port, std::uint16_t p_key) {
  return p_key == 0 ||
         port.find_p_key([&](std::uint16_t key) { return is_of_partition(key, p_key); }) != 0;
}

bool share_a_partition(const Port& a, const Port& b, std::uint16_t p_key) {
  return a.find_p_key([&](std::uint16_t ours) {
    return is_of_partition(ours, p_key) &&
           b.find_p_key([&](std::uint16_t theirs) { return p_keys_match(ours, theirs); }) != 0;
  }) != 0;
}

// The port that a port takes for its subnet manager's. Ports that are cut off keep their LIDs, so
// one within the subnet is preferred. Null if it is on another machine.
const Port* manager_of(Nodes nodes, const Port& port, const Subnet& subnet) {
  const Port* outside = nullptr;
  for (const Node* node : nodes) {
    for (const Port& end : node->end_ports()) {
      if (end.owns(port.sm_lid.get())) {
        if (subnet.contains(end)) {
          return &end;
        }
        outside = &end;
      }
    }
  }
  return subnet.goes_on_elsewhere() ? nullptr : outside;
}

}  // namespace

Error check_routes(Nodes nodes, const Port& from, softib_route_check& check) {
  Subnet subnet(nodes, from);
  if (!subnet.complete()) {
    return Error::kNoMemory;
  }
  // The subnet manager waits for the mutex meanwhile. Finding the subnet must not be most of a
  // part.
  const std::size_t most_work =
      std::max<std::size_t>(1U << 17, std::size_t{4} * from.node->shared().port_total.get());
  std::size_t work = 0;
  check.verdict = SOFTIB_ROUTES_SOUND;
  check.words = {};
  for (; check.next_node < nodes.size(); ++check.next_node) {
    if (work >= most_work) {
      return Error::kNone;
    }
    for (const Port& target : nodes[check.next_node]->end_ports()) {
      work += subnet.contains(target) ? check_target(subnet, target, check) : 0;
      if (check.verdict != SOFTIB_ROUTES_SOUND) {
        check.next_node = 0;
        return Error::kNone;
      }
    }
  }
  check.next_node = 0;
  return Error::kNone;
}

Error check_isolation(Nodes nodes, const Port& port, softib_route_check& check) {
  Subnet subnet(nodes, port);
  if (!subnet.complete()) {
    return Error::kNoMemory;
  }
  check = {};
  // A host with a port in each of two planes is inside both.
  std::uint32_t inside = 0;
  std::uint32_t hosts = 0;
  for (const Node* node : nodes) {
    const auto is_linked = [](const Port& each) { return each.phy.up() && is_host_port(each); };
    if (std::ranges::any_of(node->end_ports(), is_linked)) {
      ++hosts;
      inside += std::ranges::any_of(node->end_ports(),
                                    [&](const Port& each) { return subnet.contains(each); });
    }
  }
  if (hosts != inside && 2 * inside <= hosts && !subnet.goes_on_elsewhere()) {
    check.verdict = SOFTIB_ROUTE_NO_CABLE;
    Text(&check.words) << "no cables lead to " << hosts - inside << " of the " << hosts << " hosts";
  } else if (port.state.get() == PortState::kActive) {
    check_target(subnet, port, check);
  }
  return Error::kNone;
}

Error explain_path(Nodes nodes, const Port& from, const Port& to, std::uint16_t p_key,
                   softib_error& cause) {
  const Subnet subnet(nodes, from);
  if (!subnet.complete()) {
    return Error::kNoMemory;
  }
  cause = {};
  Text text(&cause);
  const Port* manager = manager_of(nodes, from, subnet);
  if (manager != nullptr && (manager->software_capabilities & capability::kIsSm) == 0) {
    text << "no subnet manager is running on " << Called{*manager->node} << " any more";
  } else if (to.number != 0 && to.state.get() != PortState::kActive) {
    text << "port " << to.number << " of " << Called{*to.node}
         << (to.phy.up() ? " has not been brought up" : " is down");
  } else if (!subnet.contains(to) && !subnet.goes_on_elsewhere()) {
    text << "no cables join them";
  } else if (manager != nullptr && !subnet.contains(*manager)) {
    text << "no cables lead to the subnet manager, on " << Called{*manager->node};
  } else if (!is_member(from, p_key) || !is_member(to, p_key)) {
    text << Called{is_member(from, p_key) ? *to.node : *from.node} << " is not in partition "
         << Hex{p_key, 4};
  } else if (!share_a_partition(from, to, p_key)) {
    text << (p_key == 0 ? "they share no partition in which either is a full member"
                        : "both are limited members of that partition");
  } else if (!tell_both_ways(from, to, cause) && manager != nullptr) {
    tell_both_ways(from, *manager, cause);
  }
  return Error::kNone;
}

}  // namespace softib::fabric
