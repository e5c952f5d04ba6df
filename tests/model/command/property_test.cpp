// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Any sequence of updates leaves what loading the last file would, and a refused one leaves all.
#include <fmt/format.h>

#include <map>
#include <random>
#include <set>

#include "command/loopback.hpp"
#include "support/sim.hpp"
#include "topology/writer.hpp"

namespace softib::cli {
namespace {

// A cluster that is rebuilt at random, a little at a time.
class Cluster {
 public:
  explicit Cluster(unsigned seed) : random_(seed) {
    for (int i = 0; i < 6; ++i) {
      add_node();
    }
    change(20);
  }

  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

  void change(unsigned steps) {
    for (; steps > 0; --steps) {
      const unsigned step = below(16);
      step < 8 ? change_node(step) : change_cable(step - 8);
    }
  }

  [[nodiscard]] Topology topology() const {
    Topology result;
    std::map<unsigned, NodeIndex> index;
    for (const auto& [id, node] : nodes_) {
      index[id] = static_cast<NodeIndex>(result.nodes.size());
      result.nodes.push_back(node);
    }
    for (Cable cable : cables_) {
      for (PortRef& end : cable.ends) {
        end.node = index.at(end.node);
      }
      result.connect(cable.ends[0], cable.ends[1], cable.rate) = cable;
    }
    return result;
  }

  // As someone would type it: with no GUID, and in any order.
  std::string by_name() {
    const Topology now = topology();
    std::vector<std::string> records;
    for (NodeIndex index = 0; index < now.nodes.size(); ++index) {
      const Node& node = now.nodes[index];
      std::string& text = records.emplace_back(fmt::format(
          "{0} {1} \"{2}\" # \"{2}\"{3}\n", node.is_switch() ? "Switch" : "Hca", node.port_count(),
          node.description,
          !node.is_switch() ? "" : (node.enhanced_port0 ? " enhanced port 0" : " base port 0")));
      for (PortRef port{index, 1}; port.port <= node.port_count(); ++port.port) {
        if (const Cable* cable = now.cable_at(port)) {
          const PortRef peer = cable->other_end(port);
          text += fmt::format("[{}] \"{}\"[{}] {}\n", port.port, now.nodes[peer.node].description,
                              peer.port, rate_name(cable->rate));
        }
      }
    }
    std::ranges::shuffle(records, random_);
    return fmt::format("{}", fmt::join(records, "\n"));
  }

 private:
  // Nodes go by a number of their own here, which is also what the ends of a cable hold.
  auto any_node() { return std::next(nodes_.begin(), below(nodes_.size())); }

  void give_guids(Node& node) {
    node.guid = node.system_image_guid = Guid{++serial_} << 8U;
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      node.ports[number].guid = (number == 0) == node.is_switch() ? node.guid + number : 0;
    }
  }

  void shape(unsigned id) {
    Node& node = nodes_[id];
    const Guid guid = node.guid;
    node.type = below(2) == 0 ? NodeType::kSwitch : NodeType::kCa;
    node.enhanced_port0 = node.is_switch() && below(2) == 0;
    node.ports.assign(2 + below(node.is_switch() ? 8 : 2), {});
    node.ports[node.is_switch() ? 0 : 1].lid = static_cast<std::uint16_t>(below(8));
    give_guids(node);
    node.guid = guid != 0 ? guid : node.guid;
    drop_cables([&](PortRef end) { return end.node == id && end.port > node.port_count(); });
  }

  void add_node() {
    const unsigned id = ++serial_;
    nodes_[id].description = fmt::format("n{}", id);
    shape(id);
  }

  void drop_cables(const std::function<bool(PortRef)>& at) {
    std::erase_if(cables_, [&](const Cable& cable) { return std::ranges::any_of(cable.ends, at); });
  }

  void change_node(unsigned step) {
    const auto chosen = any_node();
    const unsigned id = chosen->first;
    Node& node = chosen->second;
    if (step < 2) {
      add_node();
    } else if (step == 2 && nodes_.size() > 2) {
      drop_cables([id](PortRef end) { return end.node == id; });
      nodes_.erase(chosen);
    } else if (step == 3) {
      shape(id);
    } else if (step == 4) {
      give_guids(node);
    } else if (step == 5) {
      std::swap(node.description, any_node()->second.description);
    } else if (step == 6) {
      node.vendor_id = below(3);
      node.device_id = static_cast<std::uint16_t>(below(3));
      node.system_image_guid = 1 + below(3);
    } else if (Node& other = any_node()->second; other.type == node.type) {
      const unsigned number = node.is_switch() ? 0 : 1;
      std::swap(node.ports[number].guid, other.ports[number].guid);
    }
  }

  PortRef any_port() {
    const auto node = any_node();
    return {node->first, 1 + below(node->second.port_count())};
  }

  Rate any_rate() { return {std::uint8_t(below(2) == 0 ? 4 : 12), static_cast<Speed>(below(8))}; }

  void change_cable(unsigned step) {
    const PortRef a = any_port();
    const PortRef b = any_port();
    if (step < 4 && a != b) {
      drop_cables([&](PortRef end) { return end == a || end == b; });
      cables_.push_back({.ends = {a, b}, .rate = any_rate()});
      return;
    }
    if (cables_.empty()) {
      return;
    }
    Cable& cable = cables_[below(cables_.size())];
    if (step == 4) {
      drop_cables([end = cable.ends[0]](PortRef each) { return each == end; });
    } else if (step == 5) {
      cable.rate = any_rate();
    } else {
      cable.pulled = below(3) == 0;
      cable.drained = {below(3) == 0, below(3) == 0};
      cable.fault = below(2) == 0 ? Fault{} : Fault{.loss_ppb = 1 + below(9), .seed = below(3)};
    }
  }

  std::mt19937 random_;
  unsigned serial_ = 0;
  std::map<unsigned, Node> nodes_;
  std::vector<Cable> cables_;
};

enum class Form : std::uint8_t { kDump, kByName, kScenario };

// All that a file of a form decides, in no particular order.
std::multiset<std::string> facts_of(const Topology& live, Form form) {
  std::multiset<std::string> facts;
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    const Node& node = live.nodes[index];
    facts.insert(fmt::format("{}: {} of {} {}", node.description, type_name(node.type),
                             node.port_count(), node.enhanced_port0));
    if (form != Form::kByName) {
      facts.insert(fmt::format("{}: {:x} {:x} {:x} {} {}", node.description, node.guid,
                               node.ports[0].guid, node.system_image_guid, node.vendor_id,
                               node.device_id));
    }
    for (PortRef port{index, 1}; port.port <= node.port_count(); ++port.port) {
      const Cable* cable = live.cable_at(port);
      if (cable == nullptr) {
        continue;
      }
      std::string fact = fmt::format("{} to {} {} {:x}", live.port_name(port),
                                     live.port_name(cable->other_end(port)), rate_name(cable->rate),
                                     form != Form::kByName ? live.port(port).guid : 0);
      if (form == Form::kScenario) {
        fact += fmt::format(" {} {} {} {} {}", cable->link_up, cable->pulled,
                            cable->drained_at(port), rate_name(cable->running_rate()),
                            cable->fault.any() ? cable->fault.options() : "");
      }
      facts.insert(fact);
    }
  }
  return facts;
}

std::string file_of(Cluster& cluster, Form form) {
  if (form == Form::kByName) {
    return cluster.by_name();
  }
  return form == Form::kDump ? write_topology(cluster.topology(), "cluster")
                             : write_scenario(cluster.topology(), {}, {});
}

// Every field that the fabric shows, in its order.
std::string whole_state(Loopback& loopback) {
  std::string text = loopback.scenario() + std::to_string(loopback.fabric.info().generation);
  for (const Node& node : loopback.fabric.snapshot().nodes) {
    for (const Port& port : node.ports) {
      text += fmt::format(" {:x} {} {}", port.guid, port.lid, state_name(port.state));
    }
  }
  return text;
}

TEST(Property, UpdatesLeaveWhatLoadingTheLastFileDoes) {
  std::set<Change::Kind> kinds;
  for (unsigned seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    Cluster cluster(seed);
    Loopback updated;
    Loopback loaded;
    updated.load(file_of(cluster, Form::kDump));
    for (unsigned round = 0; round < 15 && !HasFailure(); ++round) {
      cluster.change(1 + cluster.below(8));
      const auto form = static_cast<Form>(cluster.below(3));
      const std::string file = file_of(cluster, form);
      SCOPED_TRACE(fmt::format("seed {}, round {}:\n{}", seed, round, file));
      for (const Change& change : updated.update(file)) {
        kinds.insert(change.kind);
      }
      loaded.load(file);
      EXPECT_EQ(facts_of(updated.fabric.snapshot(), form),
                facts_of(loaded.fabric.snapshot(), form));
      EXPECT_EQ(changes_text(updated.update(file), false), "There is nothing to change\n");
    }
  }
  EXPECT_EQ(kinds.size(), 9U) << "every kind of change but kAttach is to occur";
}

TEST(Property, AnUpdateThatIsRefusedOrDryChangesNothing) {
  std::size_t refusals = 0;
  for (unsigned seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Cluster cluster(seed);
    Loopback loopback;
    loopback.load(file_of(cluster, Form::kScenario));
    cluster.change(12);
    const std::string file = file_of(cluster, seed % 2 == 0 ? Form::kDump : Form::kByName);
    const std::string before = whole_state(loopback);

    LoadOptions dry;
    dry.dry_run = true;
    const std::string foretold = changes_text(loopback.update(file, dry), false);
    EXPECT_EQ(whole_state(loopback), before);

    const Topology live = loopback.fabric.snapshot();
    const Matching matching = match(live, parse_topology(file, "f"), {}, {});
    std::vector<Edit> edits = edits_for(live, matching);
    edits.push_back({Edit::Op::kDisconnect, &matching.after.nodes[0], kMaxPorts});
    EXPECT_THAT(failure_of([&] { loopback.fabric.update(edits); }),
                testing::HasSubstr("port 254 does not exist"));
    EXPECT_EQ(whole_state(loopback), before);

    // Each allocation fails in turn, until there is none left to.
    std::string told;
    for (std::size_t allocation = 0; told.empty() && !HasFailure(); ++allocation) {
      sim::fail_allocation(allocation);
      const std::string failure =
          failure_of([&] { told = changes_text(loopback.update(file), false); });
      const bool failed = sim::stop_failing_allocation();
      if (told.empty()) {
        ++refusals;
        EXPECT_TRUE(failed) << failure;
        EXPECT_EQ(whole_state(loopback), before) << "allocation " << allocation;
      }
    }
    EXPECT_EQ(told, foretold);
  }
  EXPECT_GT(refusals, 24U);
}

}  // namespace
}  // namespace softib::cli
