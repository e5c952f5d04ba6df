// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "topology/line.hpp"
#include "topology/reader.hpp"

namespace softib::cli {

// Joins the lines of a file into a topology. A file says most things twice, once at each end of a
// cable, or only once if it is partial; this merges what agrees and refuses what doesn't. The text
// that the lines point into must outlive it.
class Assembler {
 public:
  Assembler(std::string file_name, Rate default_rate);

  void add(const Line& line, unsigned number);
  [[nodiscard]] bool empty() const { return drafts_.empty(); }
  TopologyFile finish() &&;

  [[noreturn]] void fail(unsigned line, std::string_view cause) const;
  void warn(unsigned line, std::string_view text);

 private:
  // What is known of a node besides its Node.
  struct Draft {
    std::string_view id;
    unsigned first_line = 0;
    unsigned record_line = 0;  // 0 while it is only named as a peer
    unsigned highest_port_line = 0;
    bool typed = false;
    bool sized = false;  // a header has given its number of ports
    bool described = false;
  };
  struct CableDraft {
    unsigned line;
    RateFacts rate;
  };
  // The attributes that wait for their header.
  struct Preamble {
    std::uint32_t vendor_id = 0;
    std::uint16_t device_id = 0;
    Guid system_image_guid = 0;
    Guid guid = 0;
    Guid port_guid = 0;
  };
  // A port list's 'a' - 'b' in which the separator occurs more than once.
  struct DescriptionPair {
    NodeIndex left;
    NodeIndex right;
    std::string_view text;
  };

  void read(const OtherLine& /*line*/) {}
  void read(const AttributeLine& line);
  void read(const HeaderLine& line);
  void read(const LinkLine& line);
  void read(const PortListLine& line);

  NodeIndex find_or_add(const NodeId& id);
  void set_type(NodeIndex index, NodeType type);
  void set_port_count(NodeIndex index, std::uint64_t count);
  void add_ports_up_to(NodeIndex index, std::uint64_t count);
  void count_ports(std::size_t added);
  void apply_preamble(NodeIndex index);
  void describe(NodeIndex index, std::string_view description, bool own_record);
  void describe_pair(const DescriptionPair& pair);
  PortRef add_port(NodeIndex index, const PortFacts& facts);
  void add_cable(PortRef a, PortRef b, const RateFacts& rate);
  void merge_rate(std::uint32_t cable, const RateFacts& rate);

  void complete_peers();
  void assign_guids();
  void order_by_record();

  [[nodiscard]] std::string quoted(NodeIndex index) const;
  [[nodiscard]] std::string quoted(PortRef ref) const;

  std::string file_name_;
  Rate default_rate_;
  unsigned line_ = 0;
  std::size_t port_total_ = 0;
  TopologyFile file_;
  std::vector<Draft> drafts_;             // parallel to the nodes
  std::vector<CableDraft> cable_drafts_;  // parallel to the cables
  std::unordered_map<Guid, NodeIndex> by_guid_;
  std::unordered_map<std::string_view, NodeIndex> by_name_;
  std::unordered_map<Guid, PortRef> by_port_guid_;
  std::vector<DescriptionPair> unsplit_;
  Preamble preamble_;
  std::optional<NodeIndex> current_;
  bool warned_of_xdr_ = false;
};

}  // namespace softib::cli
