// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "topology/fields.hpp"
#include "topology/origins.hpp"
#include "topology/report.hpp"

namespace softib::cli {

// Joins what the lines of a file say into a topology, whatever their form. A file says most things
// twice, once at each end of a cable, or only once if it is partial; this merges what agrees and
// refuses what doesn't, at the report's line. The names that it is given must outlive it.
class Assembler {
 public:
  // A node's own lines have the last word on its description and LIDs.
  enum class Source : std::uint8_t { kOwnLine, kPeersLine };

  Assembler(Report& report, Rate default_rate) : report_(report), default_rate_(default_rate) {}

  NodeIndex find_or_add(const NodeId& id);
  [[nodiscard]] std::optional<NodeIndex> find(const NodeId& id) const;
  [[nodiscard]] std::optional<NodeIndex> owner_of_port(Guid guid) const;
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Node& node(NodeIndex index) const { return topology_.nodes[index]; }
  // For what can contradict nothing, such as its device id.
  [[nodiscard]] Node& node(NodeIndex index) { return topology_.nodes[index]; }
  // For whoever sets that. The assembler notes the rest.
  [[nodiscard]] NodeOrigin& said_of(NodeIndex index) { return drafts_[index].said; }

  // The node has lines of its own, and is not only named as a peer.
  void open_record(NodeIndex index);
  [[nodiscard]] Place record_of(NodeIndex index) const { return drafts_[index].record; }
  [[nodiscard]] std::string_view id_of(NodeIndex index) const { return drafts_[index].id; }

  void set_type(NodeIndex index, NodeType type);
  void set_port_count(NodeIndex index, std::uint64_t count);
  void set_guid(NodeIndex index, Guid guid);
  void set_port_guid(PortRef ref, Guid guid);
  void describe(NodeIndex index, std::string_view description, Source source);
  PortRef add_port(NodeIndex index, const PortFacts& facts, Source source);
  // As the end `from` lists it.
  void add_cable(PortRef from, PortRef to, const RateFacts& rate);
  [[nodiscard]] bool listed_by_both_ends(PortRef cabled) const;

  [[nodiscard]] std::string quoted(NodeIndex index) const;
  [[nodiscard]] std::string quoted(PortRef ref) const;

  // Fills the lists of `origins`.
  Topology finish(Origins& origins) &&;

 private:
  // What is known of a node besides its Node.
  struct Draft {
    std::string_view id;
    Place first = 0;
    Place record = 0;
    Place highest_port = 0;
    bool typed = false;
    bool sized = false;  // a line has given its number of ports
    bool described = false;
    NodeOrigin said{};
  };
  struct CableDraft {
    Place first = 0;
    bool listed_by_second_end = false;
    unsigned widths = 0;  // as in RateFacts
    unsigned speeds = 0;
  };

  void add_ports_up_to(NodeIndex index, std::uint64_t count);
  void count_ports(std::size_t added);
  void merge_rate(std::uint32_t cable, const RateFacts& rate);

  [[nodiscard]] std::vector<NodeIndex> in_order_of_mention() const;
  void note_what_was_said();
  void complete_peers(const std::vector<NodeIndex>& nodes);
  void assign_guids(const std::vector<NodeIndex>& nodes);
  void warn_of_one_ended_cables();
  void warn_of_islands();
  void order_by_record();

  Report& report_;
  Rate default_rate_;
  std::size_t port_total_ = 0;
  Topology topology_;
  std::vector<Draft> drafts_;             // parallel to the nodes
  std::vector<CableDraft> cable_drafts_;  // parallel to the cables
  std::vector<NodeIndex> order_;          // of records, and at the end of all nodes
  std::unordered_map<Guid, NodeIndex> by_guid_;
  std::unordered_map<std::string_view, NodeIndex> by_name_;
  std::unordered_map<Guid, PortRef> by_port_guid_;
};

}  // namespace softib::cli
