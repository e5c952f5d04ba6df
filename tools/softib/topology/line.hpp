// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The syntax of one line of a topology file. What lines mean together is the readers' job.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "topology/fields.hpp"
#include "topology/listing.hpp"
#include "topology/remarks.hpp"

namespace softib::cli {

// A comment, or a warning of the program that wrote the file.
struct CommentLine {
  bool holds_header = false;
  std::string_view text{};  // after the "#"
};

// An empty line, or one of ibnetdiscover's titles.
struct BlankLine {};

// A prompt, say.
struct UnknownLine {
  std::string_view text;
};

// vendid=0x2c9 and its like, which precede a node's header.
struct AttributeLine {
  enum class Key : std::uint8_t { kVendorId, kDeviceId, kSystemImageGuid };
  Key key{};
  std::uint64_t value = 0;
};

// switchguid=0x200(200), or ibsim's switchguid+16.
struct GuidLine {
  NodeType type{};
  bool relative = false;
  Guid value = 0;
  Guid in_parentheses = 0;
};

// ibsim's width=, speed= or extspeed=, for the nodes that follow.
struct RateLine {
  RateFacts rate;
};

// ibsim's module="rack1", a prefix for the ids that follow.
struct ModuleLine {
  std::string_view name;
};

// ibsim's include "rack.net"
struct IncludeLine {
  std::string_view path;
};

// ibsim's `do`, with a command of its console.
struct CommandLine {
  enum class Verb : std::uint8_t { kLink, kGuid, kBaseLid, kLeftOut };
  Verb verb{};
  std::string_view name;
  std::string_view instead;  // what does the job of one that is left out
  PortFacts port;            // its number is 0 if none is given
  PortFacts peer;
};

// Switch 36 "S-…" # "leaf1" enhanced port 0 lid 1 lmc 0
struct HeaderLine {
  NodeType type{};
  std::uint64_t port_count = 0;
  NodeId id;
  Remarks remarks;
};

// [1] "H-…"[1](…) # "host1" lid 2 4xHDR, or ibsim's @[1] "uplink", which names a port.
struct LinkLine {
  PortFacts local;         // of the node whose header came last
  std::string_view label;  // in the place of the local port's GUID
  bool alias = false;
  PortFacts peer;
  bool peer_port_given = false;
  Remarks remarks;
};

using Line = std::variant<CommentLine, BlankLine, UnknownLine, AttributeLine, GuidLine, RateLine,
                          ModuleLine, IncludeLine, CommandLine, HeaderLine, LinkLine, PortListLine,
                          LstLine, LinkInfoHeader, LinkInfoLine>;

// Throws Error for a line that is part of a topology, but damaged. The result points into `text`.
Line parse_line(std::string_view text);

}  // namespace softib::cli
