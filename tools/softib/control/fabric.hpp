// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The live fabric, through the protocol of softib_netlink.h. Failures throw Error.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "control/endpoint.hpp"
#include "control/socket.hpp"
#include "topology/lookup.hpp"
#include "topology/scenario.hpp"
#include "topology/settings.hpp"
#include "topology/topology.hpp"
#include "update/edits.hpp"

namespace softib::cli {

// A node, or one of its ports. A GUID can't come to mean another node, as an index could.
struct Address {
  Guid node = 0;
  std::optional<unsigned> port;
};

// Of a timed fabric.
struct VirtualClock {
  std::uint64_t time_ns = 0;
  std::uint64_t window_ns = 0;  // over which the ports' waits are told
  std::uint64_t waited_ns = 0;  // of the wall clock, for the machine
  std::uint64_t packet_hops = 0;
  std::uint32_t slowdown = 0;  // 0 while it jumps from event to event
  bool behind = false;
};

struct FabricInfo {
  std::uint32_t generation = 0;  // changes with each load or update
  HardwareDefaults defaults;
  Rate rate;
  std::array<std::uint64_t, 2> last_serial{};  // of events, by Transport::Group
  std::optional<VirtualClock> clock{};
};

// A node is found if it matches any that isn't 0.
struct NodeSearch {
  std::string text;  // a word of its description, or its device
  Guid guid = 0;     // of the node or a port
  std::uint16_t lid = 0;
};

struct Counter {
  enum class Op : std::uint8_t { kSet, kAdd, kAddEachSecond };

  std::string name;
  std::uint64_t value = 0;
  Op op = Op::kSet;
  std::uint64_t per_second = 0;  // of one that is read
};

struct RouteFault {
  std::string words;
  bool absent = false;  // rather than wrong
  bool no_cable = false;
};

struct Ping {
  Address from;
  Address to;
  std::uint32_t timeout_ms = 0;
  std::uint32_t attempts = 0;
  std::optional<std::uint8_t> sl;
  std::uint16_t p_key = 0;  // 0 for any
};

struct PingReply {
  std::string error;     // empty after an answer
  bool no_path = false;  // the error is that the SA has none
  std::uint64_t round_trip_ns = 0;
  unsigned attempts = 0;
  unsigned slid = 0;
  unsigned dlid = 0;
  unsigned sl = 0;
  unsigned p_key = 0;
  unsigned mtu_bytes = 0;
};

struct CapturedPacket {
  std::string_view bytes;
  std::uint64_t time_ns = 0;
  std::uint64_t lost_so_far = 0;
  bool outbound = false;
};

struct Mistake {
  std::uint32_t qpn = 0;
  std::uint32_t pid = 0;  // 0 for the kernel
  std::string process;
  std::uint64_t wr_id = 0;
};

// Packets that were dropped alike, a QP that failed, a program's mistake or a deadlock. A total has
// only the first four fields.
struct Incident {
  Guid node = 0;
  unsigned port = 0;
  std::string reason;
  std::uint64_t count = 0;
  std::string cause;
  std::uint64_t age_ns = 0;
  std::optional<std::uint32_t> failed_qpn;
  std::optional<Mistake> mistake{};
  std::optional<Address> waits_for{};  // the next port of a deadlock's ring
};

// Which of user space's calls from now on an adapter fails; 0 for none.
struct HostFaults {
  std::optional<std::uint32_t> registration;
  std::optional<std::uint32_t> qp_creation;
};

struct Tables;

class Fabric {
 public:
  // Nodes alone are much quicker to get; their ports are then blank.
  enum class Detail : std::uint8_t { kNodes, kPorts };
  using ProgressReport = std::function<void(std::size_t done, std::size_t total)>;
  // Returns whether it wants more.
  using PacketSink = std::function<bool(const CapturedPacket&)>;

  explicit Fabric(Connector connect = connect_to_fabric)
      : connect_(std::move(connect)), socket_(connect_()) {}

  // Another connection to the same fabric.
  [[nodiscard]] std::unique_ptr<Transport> connect() const { return connect_(); }

  FabricInfo info();
  Topology snapshot(Detail detail = Detail::kPorts);
  // The nodes that are found, and with blank ports their peers; or nothing if they are many.
  std::optional<Topology> search(std::span<const NodeSearch> searches);
  // Those that exist, with blank ports.
  Topology nodes(const std::set<Guid>& guids);
  // A snapshot, with what its nodes forward by.
  Tables tables();
  // Completes a snapshot.
  void read_growths(Topology& live);

  // Sends a topology, which takes effect with commit().
  void stage(const Topology& topology, const HardwareDefaults& defaults, Rate default_rate,
             const ProgressReport& report);
  void commit(std::span<const Attachment> attached);

  // Makes all the edits or none. Throws Refusal with ESTALE if the generation has passed.
  void update(std::span<const Edit> edits, std::optional<std::uint32_t> generation = {},
              bool dry_run = false);

  // Returns the device's name; the module chooses one for "".
  std::string attach(Guid node, const std::string& name);
  void detach(Guid node);

  void add_remote(const Address& port, const Endpoint& listen, const Endpoint& peer);
  void remove_remote(const Address& port);

  // The oldest first.
  std::vector<Incident> recent_incidents();
  // Of some nodes, or without any of all.
  std::vector<Incident> incident_totals(const std::set<Guid>& nodes);

  // Plugging also ends any drain of the cable.
  void set_plugged(const Address& port, bool plugged);
  // Of all a node's cables, or of one.
  void set_drained(const Address& address, bool drained);
  void set(const Topology& topology, const Setting& setting);
  void set_fault(const Address& port, const Fault& fault);
  void set_pci_fault(Guid node, const PciFault& fault);
  // Sets those that are given, and puts any QP in Error.
  void set_host_faults(Guid node, const HostFaults& faults, std::optional<std::uint32_t> qpn);
  HostFaults host_faults(Guid node);
  std::vector<Counter> counters(const Address& port);
  void change_counters(const Address& port, std::span<const Counter> changes);

  // The first fault in the routes between the ports that a port reaches.
  std::optional<RouteFault> route_fault(const Address& port);
  // Why one port, or a switch, is cut off.
  std::optional<RouteFault> isolation(const Address& port);
  // That the SA gives a path or a multicast group, if it has a record of it.
  std::optional<std::uint8_t> service_level(const Address& from, std::uint16_t dlid);

  PingReply ping(const Ping& ping);
  // What would make it fail, or "".
  std::string explain(const Ping& ping);

  struct CaptureEnd {
    std::uint64_t lost = 0;
    bool fabric_gone = false;
  };
  // Calls `started` once packets are being kept, then passes them on until the sink has had enough,
  // `stop_fd` is readable or the fabric goes. Calls `idle` whenever it has caught up.
  CaptureEnd capture(const Address& port, int stop_fd, const std::function<void()>& started,
                     const PacketSink& sink, const std::function<void()>& idle);

 private:
  PingReply await_ping(const Request& request);

  Connector connect_;
  Socket socket_;
};

}  // namespace softib::cli
