// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The syntax of one line of a topology file. What lines mean together is Assembler's job.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "topology/topology.hpp"

namespace softib::cli {

// How a line refers to a node: by GUID, as in "S-0002c90300a1b2c3", or by ibsim's free name.
struct NodeId {
  std::string_view name;
  std::optional<Guid> guid;
  std::optional<NodeType> type;
};

// What a line says of one port.
struct PortFacts {
  NodeId node;
  std::uint64_t number = 0;
  Guid guid = 0;
  std::uint16_t lid = 0;
  std::uint8_t lmc = 0;
};

struct RateFacts {
  std::optional<std::uint8_t> width;
  std::optional<Speed> speed;
  bool beyond_ndr = false;
};

// vendid=0x2c9 and its like, which precede a node's header.
struct AttributeLine {
  enum class Key : std::uint8_t { kVendorId, kDeviceId, kSystemImageGuid, kNodeGuid };
  Key key{};
  std::uint64_t value = 0;
  Guid port_guid = 0;
};

// Switch 36 "S-…" # "leaf1" enhanced port 0 lid 1 lmc 0
struct HeaderLine {
  NodeType type{};
  std::uint64_t port_count = 0;
  PortFacts port0;
  std::optional<std::string_view> description;
  bool enhanced_port0 = false;
};

// [1] "H-…"[1](…) # "host1" lid 2 4xHDR
struct LinkLine {
  PortFacts local;  // of the node whose header came last
  PortFacts peer;
  std::optional<std::string_view> peer_description;
  RateFacts rate;
};

// SW 1 1 0x… 4x HDR - CA 2 1 0x… ( 'leaf1' - 'host1' )
struct PortListLine {
  PortFacts local;
  std::optional<PortFacts> peer;
  std::string_view descriptions;  // between the outer quotes
  RateFacts rate;
};

// A comment, a prompt, a warning or a title.
struct OtherLine {};

using Line = std::variant<OtherLine, AttributeLine, HeaderLine, LinkLine, PortListLine>;

// Throws Error for a line that is part of a topology, but damaged. The result points into `text`.
Line parse_line(std::string_view text);

}  // namespace softib::cli
