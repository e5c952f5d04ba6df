// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A fabric as the CLI holds it, whether it comes from a file, a generator or the kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/fault.hpp"
#include "topology/pci.hpp"
#include "topology/rate.hpp"

namespace softib::cli {

inline constexpr std::size_t kMaxNodes = std::size_t{48} * 1024;
inline constexpr unsigned kMaxPorts = 254;
// Of all nodes together, with each switch's port 0.
inline constexpr std::size_t kMaxFabricPorts = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxDescriptionBytes = 64;

inline constexpr std::uint32_t kMellanoxVendorId = 0x2c9;

using Guid = std::uint64_t;
using NodeIndex = std::uint32_t;

// Made-up GUIDs are locally administered EUI-64s, with room for a node's ports after its own.
inline constexpr Guid kMadeUpGuidBase = 0x0600'0001'0000'0000;
inline constexpr Guid kMadeUpGuidStep = 0x100;

// NodeInfo:NodeType.
enum class NodeType : std::uint8_t { kCa = 1, kSwitch = 2, kRouter = 3 };

// PortInfo:PortState and PortPhysicalState.
enum class PortState : std::uint8_t { kDown = 1, kInit, kArmed, kActive };
enum class PhysicalState : std::uint8_t {
  kSleep = 1,
  kPolling,
  kDisabled,
  kTraining,
  kLinkUp,
};

struct Port {
  // A switch has these three on port 0 only.
  Guid guid = 0;
  std::uint16_t lid = 0;
  std::uint8_t lmc = 0;

  std::optional<std::uint32_t> cable;   // an index into Topology::cables
  std::optional<std::uint32_t> remote;  // or into Topology::remotes
  PortState state = PortState::kDown;
  PhysicalState physical_state = PhysicalState::kPolling;
  bool growing = false;  // one of its counters is
  bool runs_sm = false;
  // In the window of a timed fabric's VirtualClock: it had packets and sent none, or sent with a
  // queue.
  std::uint64_t wait_ns = 0;
  std::uint64_t crowded_ns = 0;
};

struct Node {
  NodeType type = NodeType::kCa;
  Guid guid = 0;
  Guid system_image_guid = 0;
  std::string description;
  std::uint32_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::uint32_t revision = 0;
  bool enhanced_port0 = false;
  std::vector<Port> ports{1};  // by port number; only a switch has a port 0
  std::string device;          // the Linux device of an attached CA
  std::string cut_off{};       // why, if that has been asked of the live fabric
  std::optional<PciFunction> function{};
  PciFault pci_fault{};
  Guid adapter = 0;  // the CA, of a vSwitch or a virtual function of the live fabric

  [[nodiscard]] bool is_inner() const { return adapter != 0; }
  [[nodiscard]] bool is_switch() const { return type == NodeType::kSwitch; }
  // A CA that is not a switch's aggregation node, nor a virtual function.
  [[nodiscard]] bool is_host() const;
  [[nodiscard]] unsigned port_count() const { return static_cast<unsigned>(ports.size()) - 1; }
  // The port that holds the GUID and LID by which port `number` is reached.
  [[nodiscard]] const Port& address_of(unsigned number) const {
    return ports.at(is_switch() ? 0 : number);
  }
  // The description as printable text, or the GUID if there is none.
  [[nodiscard]] std::string name() const;
};

struct PortRef {
  NodeIndex node = 0;
  unsigned port = 0;

  bool operator==(const PortRef&) const = default;
};

struct Cable {
  std::array<PortRef, 2> ends;
  Rate rate;                      // its own
  std::optional<Rate> trained{};  // of a live link that is up
  bool pulled = false;            // by itself
  std::array<bool, 2> drained{};  // pulled by a drain of the node at that end
  bool link_up = true;            // false too while an end is disabled
  Fault fault{};

  [[nodiscard]] std::size_t side_of(PortRef end) const { return ends[0] == end ? 0 : 1; }
  [[nodiscard]] PortRef other_end(PortRef end) const { return ends.at(1 - side_of(end)); }
  [[nodiscard]] bool drained_at(PortRef end) const { return drained.at(side_of(end)); }
  [[nodiscard]] bool plugged() const { return !pulled && !drained[0] && !drained[1]; }
  [[nodiscard]] Rate running_rate() const { return trained.value_or(rate); }
};

// A cable of the live fabric that ends on another machine. Both of its `ends` are the port here.
struct RemoteCable : Cable {
  std::string listen;
  std::string peer;
  unsigned version = 0;
  unsigned peer_version = 0;  // 0 while the peer is silent

  // Why its link is down.
  [[nodiscard]] std::string trouble() const;
};

// A counter that grows steadily.
struct Growth {
  PortRef port;
  std::string counter;
  std::uint64_t per_second = 0;
};

struct Counts {
  std::size_t switches = 0;
  std::size_t cas = 0;
  std::size_t routers = 0;
  std::size_t cables = 0;

  bool operator==(const Counts&) const = default;
  // "2 switches, 4 CAs, 7 cables".
  [[nodiscard]] std::string describe() const;
};

// What a scenario has done to a fabric.
struct Troubles {
  std::size_t pulled = 0;
  std::size_t faults = 0;
  std::size_t growths = 0;

  // "3 pulled cables, 1 fault"; or "".
  [[nodiscard]] std::string describe() const;
};

struct Topology {
  std::vector<Node> nodes;
  std::vector<Cable> cables;
  std::vector<RemoteCable> remotes;
  std::vector<Growth> growths;

  [[nodiscard]] Port& port(PortRef ref) { return nodes.at(ref.node).ports.at(ref.port); }
  [[nodiscard]] const Port& port(PortRef ref) const {
    return nodes.at(ref.node).ports.at(ref.port);
  }
  [[nodiscard]] const Cable* cable_at(PortRef ref) const;
  [[nodiscard]] const RemoteCable* remote_at(PortRef ref) const;
  // Of either kind.
  [[nodiscard]] const Cable* any_cable_at(PortRef ref) const;
  // Over either kind of cable.
  [[nodiscard]] bool has_link(PortRef ref) const;
  // "leaf1/7".
  [[nodiscard]] std::string port_name(PortRef ref) const;
  [[nodiscard]] Counts counts() const;
  [[nodiscard]] Troubles troubles() const;

  // Joins two free ports.
  Cable& connect(PortRef a, PortRef b, Rate rate);
};

std::string guid_text(Guid guid);
std::string node_name(std::string_view description, Guid guid);
// The spellings of ibstat.
std::string_view type_name(NodeType type);
std::string_view state_name(PortState state);
std::string_view state_name(PhysicalState state);

}  // namespace softib::cli
