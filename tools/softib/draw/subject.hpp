// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a picture has to say about a fabric, whatever its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "draw/draw.hpp"
#include "draw/switches.hpp"

namespace softib::cli::picture {

using Texts = std::vector<Text>;

// The cables that one line, or one cell, stands for.
struct Bundle {
  [[nodiscard]] Tone tone() const {
    return down != 0 ? Tone::kDown : (troubled.empty() ? Tone::kPlain : Tone::kFault);
  }
  [[nodiscard]] std::size_t up() const { return count - down; }

  std::size_t count = 0;  // but for those of a node that is out
  std::size_t down = 0;
  std::vector<const Cable*> troubled;
  std::vector<Rate> odd_rates;  // of those that don't run at the title's
  bool trunk = false;           // between switches
  std::uint64_t load = 0;       // of the busiest
};

class Subject {
 public:
  Subject(const Topology& fabric, const Request& wanted);

  template <typename Visit>
  void for_each_cable(NodeIndex index, Visit visit) const {
    for (unsigned port = 1; port <= topology.nodes[index].port_count(); ++port) {
      if (const Cable* cable = topology.cable_at({index, port})) {
        visit(*cable, cable->other_end({index, port}).node);
      }
    }
  }

  // Without the padding that a switch's firmware adds.
  [[nodiscard]] std::string name(NodeIndex index) const;
  // A node is out if it is drained, or is a switch that has lost all of its links. That is marked
  // once, on the node, and its cables count as no trouble.
  [[nodiscard]] bool is_out(NodeIndex index) const { return !out_[index].empty(); }
  [[nodiscard]] bool is_folded(NodeIndex index) const { return folded_[index]; }
  // What is to be said of a node beside its name.
  [[nodiscard]] Texts remarks(NodeIndex index) const;
  // The hosts of some switches that have no box: a line for each that is not folded, and a count.
  [[nodiscard]] Texts hosts_of(const Nodes& members, const std::vector<bool>& boxed) const;

  void add(Bundle& bundle, const Cable& cable) const;
  [[nodiscard]] Texts label(const Bundle& bundle) const;
  // The cable's load, of those between switches, that is the top of the scale.
  [[nodiscard]] std::uint64_t peak() const { return peak_; }

  // The counts and the usual rates.
  [[nodiscard]] std::string summary() const;
  // The first few troubles by name, since they can be hard to follow in a dense picture.
  [[nodiscard]] Texts notes(const std::vector<bool>& in_view) const;

  const Topology& topology;
  const Request& request;

 private:
  [[nodiscard]] bool is_trunk(const Cable& cable) const;
  [[nodiscard]] bool has_odd_rate(const Cable& cable) const;
  [[nodiscard]] bool is_troubled(const Cable& cable) const;
  [[nodiscard]] std::string why_out(NodeIndex index) const;
  [[nodiscard]] bool can_fold(NodeIndex index) const;
  [[nodiscard]] Text brief(NodeIndex index) const;

  std::vector<std::string> out_;  // by node: why, or ""
  std::vector<bool> folded_;
  std::optional<Rate> trunk_rate_;
  std::optional<Rate> host_rate_;
  std::uint64_t peak_ = 0;
};

}  // namespace softib::cli::picture
