// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Pictures of a fabric, as Graphviz graphs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topology/topology.hpp"

namespace softib::cli::picture {

// A folded host is only counted in its switch. Attached hosts, and those whose cable is down or
// faulty, are never folded.
enum class HostStyle : std::uint8_t { kAuto, kShow, kFold };

enum class Layout : std::uint8_t { kAuto, kTiers, kGroups, kMatrix };

enum class Tone : std::uint8_t { kPlain, kAttached, kRoute, kFault, kDown };

// A line of text, not yet escaped.
struct Text {
  std::string words;
  Tone tone = Tone::kPlain;
};

// A path, a credit loop or a tree of congestion.
struct Route {
  struct Hop {
    PortRef out;
    unsigned vl = 0;
    Text remark{};
  };
  struct Mark {
    NodeIndex node = 0;
    Text text;
  };

  std::string title;
  std::vector<Hop> hops;
  std::vector<Mark> marks;  // its ends
  std::vector<Text> notes;
  bool loop = false;
};

struct Request {
  HostStyle hosts = HostStyle::kAuto;
  Layout layout = Layout::kAuto;
  std::optional<NodeIndex> around{};
  std::optional<Route> route{};
  std::vector<std::uint64_t> load{};  // for heat: by cable, the paths in its busier direction
};

// Throws Error if the layout that is asked for does not suit the fabric.
std::string draw_dot(const Topology& topology, const Request& request);

}  // namespace softib::cli::picture
