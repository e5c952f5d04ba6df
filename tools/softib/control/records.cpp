// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/records.hpp"

#include <rdma/softib_netlink.h>

#include <algorithm>

#include "control/endpoint.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

static_assert(SOFTIB_NL_SPEED_NDR - SOFTIB_NL_SPEED_SDR == static_cast<int>(Speed::kNdr));
static_assert(static_cast<int>(Edit::Op::kAddNode) == SOFTIB_NL_EDIT_OP_ADD_NODE &&
              static_cast<int>(Edit::Op::kDisconnect) == SOFTIB_NL_EDIT_OP_DISCONNECT);
static_assert(SOFTIB_NL_PROBABILITY_ONE == kCertainPpb);

void put_port_ref(Request& request, int node_type, int number_type, PortRef ref) {
  request.put<uint32_t>(node_type, ref.node)
      .put<uint8_t>(number_type, static_cast<uint8_t>(ref.port));
}

void put_rate(Request& request, int width_type, int speed_type, PartialRate rate) {
  if (rate.width) {
    request.put<uint8_t>(width_type, *rate.width);
  }
  if (rate.speed) {
    request.put<uint8_t>(speed_type,
                         static_cast<uint8_t>(SOFTIB_NL_SPEED_SDR + static_cast<int>(*rate.speed)));
  }
}

void put_node_fields(Request& request, const Node& node) {
  request.put<uint64_t>(SOFTIB_NL_NODE_GUID, node.guid)
      .put<NodeType>(SOFTIB_NL_NODE_TYPE, node.type)
      .put<uint8_t>(SOFTIB_NL_NODE_PORT_COUNT, static_cast<uint8_t>(node.port_count()))
      .put_bytes(SOFTIB_NL_NODE_DESCRIPTION, node.description.data(), node.description.size())
      .put<uint64_t>(SOFTIB_NL_NODE_SYS_IMAGE_GUID, node.system_image_guid)
      .put<uint32_t>(SOFTIB_NL_NODE_VENDOR_ID, node.vendor_id)
      .put<uint16_t>(SOFTIB_NL_NODE_DEVICE_ID, node.device_id)
      .put<uint32_t>(SOFTIB_NL_NODE_REVISION, node.revision)
      .put_flag(SOFTIB_NL_NODE_ENHANCED_PORT0, node.enhanced_port0);
}

Rate read_rate(const Attributes& record, int width_type, int speed_type) {
  const int code =
      std::clamp<int>(record.get<uint8_t>(speed_type), SOFTIB_NL_SPEED_SDR, SOFTIB_NL_SPEED_NDR);
  return {record.get<uint8_t>(width_type), static_cast<Speed>(code - SOFTIB_NL_SPEED_SDR)};
}

Fault read_fault(const Attributes& record) {
  const Rate limit = read_rate(record, SOFTIB_NL_FAULT_WIDTH, SOFTIB_NL_FAULT_SPEED);
  const bool slowed = record.get<uint8_t>(SOFTIB_NL_FAULT_SPEED) != 0;
  return {.loss_ppb = record.get<uint32_t>(SOFTIB_NL_FAULT_LOSS),
          .corrupt_ppb = record.get<uint32_t>(SOFTIB_NL_FAULT_CORRUPT),
          .delay_ns = record.get<uint64_t>(SOFTIB_NL_FAULT_DELAY_NS),
          .seed = record.get<uint64_t>(SOFTIB_NL_FAULT_SEED),
          .flap_period_ns = record.get<uint64_t>(SOFTIB_NL_FAULT_FLAP_PERIOD_NS),
          .flap_down_ns = record.get<uint64_t>(SOFTIB_NL_FAULT_FLAP_DOWN_NS),
          .flap_random = record.has(SOFTIB_NL_FAULT_FLAP_RANDOM),
          .limit = {limit.width != 0 ? std::optional(limit.width) : std::nullopt,
                    slowed ? std::optional(limit.speed) : std::nullopt}};
}

// The record is of the cable's first end.
void read_link(const Attributes& record, Cable& cable) {
  cable.link_up = record.has(SOFTIB_NL_PORT_ACTIVE_WIDTH);
  cable.rate = read_rate(record, SOFTIB_NL_PORT_WIDTH, SOFTIB_NL_PORT_SPEED);
  if (cable.link_up) {
    cable.trained = read_rate(record, SOFTIB_NL_PORT_ACTIVE_WIDTH, SOFTIB_NL_PORT_ACTIVE_SPEED);
  }
  const auto by = record.get<uint8_t>(SOFTIB_NL_PORT_PULLED_BY);
  cable.drained = {(by & SOFTIB_NL_PULL_NODE) != 0, (by & SOFTIB_NL_PULL_PEER) != 0};
  cable.pulled = by != 0 ? (by & SOFTIB_NL_PULL_CABLE) != 0 : record.has(SOFTIB_NL_PORT_PULLED);
  if (record.has(SOFTIB_NL_PORT_FAULT)) {
    cable.fault = read_fault(record.nest(SOFTIB_NL_PORT_FAULT));
  }
}

RemoteCable read_remote(const Attributes& record) {
  const auto endpoint = [&](int address_type, int port_type) {
    return Endpoint{std::string(record.bytes(address_type)), record.get<uint16_t>(port_type)}
        .text();
  };
  return {{},
          endpoint(SOFTIB_NL_REMOTE_LISTEN_ADDRESS, SOFTIB_NL_REMOTE_LISTEN_PORT),
          endpoint(SOFTIB_NL_REMOTE_PEER_ADDRESS, SOFTIB_NL_REMOTE_PEER_PORT),
          record.get<uint8_t>(SOFTIB_NL_REMOTE_VERSION),
          record.get<uint8_t>(SOFTIB_NL_REMOTE_PEER_VERSION)};
}

bool exists(const Topology& topology, PortRef ref) {
  return ref.node < topology.nodes.size() && ref.port <= topology.nodes[ref.node].port_count();
}

VirtualClock read_clock(const Attributes& clock) {
  return {.time_ns = clock.get<uint64_t>(SOFTIB_NL_CLOCK_TIME_NS),
          .window_ns = clock.get<uint64_t>(SOFTIB_NL_CLOCK_WINDOW_NS),
          .waited_ns = clock.get<uint64_t>(SOFTIB_NL_CLOCK_WAITED_NS),
          .packet_hops = clock.get<uint64_t>(SOFTIB_NL_CLOCK_PACKET_HOPS),
          .slowdown = clock.get<uint32_t>(SOFTIB_NL_CLOCK_SLOWDOWN),
          .behind = clock.has(SOFTIB_NL_CLOCK_BEHIND)};
}

}  // namespace

void put_defaults(Request& request, const HardwareDefaults& defaults, Rate rate) {
  request.put_nest(SOFTIB_NL_A_DEFAULTS, [&] {
    request.put<uint16_t>(SOFTIB_NL_DEFAULTS_MTU, static_cast<uint16_t>(defaults.mtu_bytes))
        .put<uint8_t>(SOFTIB_NL_DEFAULTS_DATA_VLS, static_cast<uint8_t>(defaults.data_vls))
        .put<uint32_t>(SOFTIB_NL_DEFAULTS_LFT_SIZE, defaults.lft_size)
        .put<uint32_t>(SOFTIB_NL_DEFAULTS_MFT_SIZE, defaults.mft_size)
        .put<uint16_t>(SOFTIB_NL_DEFAULTS_SWITCH_PKEYS,
                       static_cast<uint16_t>(defaults.switch_p_keys));
    put_rate(request, SOFTIB_NL_DEFAULTS_WIDTH, SOFTIB_NL_DEFAULTS_SPEED, {rate.width, rate.speed});
    request.put_flag(SOFTIB_NL_DEFAULTS_PCI, defaults.pci.any())
        .put_flag(SOFTIB_NL_DEFAULTS_PCI_IDS, defaults.pci.own_ids);
    if (defaults.pci.vfs != 0) {
      request.put<uint8_t>(SOFTIB_NL_DEFAULTS_VFS, static_cast<uint8_t>(defaults.pci.vfs));
    }
    if (const std::optional<uint64_t> seed = defaults.strict.chosen_seed()) {
      request.put<uint64_t>(SOFTIB_NL_DEFAULTS_STRICT_SEED, *seed);
    }
    if (const TimingOptions& timing = defaults.timing; timing.enabled) {
      request.put_flag(SOFTIB_NL_DEFAULTS_TIMED)
          .put<uint32_t>(SOFTIB_NL_DEFAULTS_SLOWDOWN, timing.slowdown)
          .put<uint32_t>(SOFTIB_NL_DEFAULTS_CREDITS, timing.credits)
          .put<uint32_t>(SOFTIB_NL_DEFAULTS_CABLE_NS, timing.cable_ns)
          .put<uint32_t>(SOFTIB_NL_DEFAULTS_SWITCH_NS, timing.switch_ns);
    }
  });
}

void put_node(Request& request, const Node& node) {
  request.put_nest(SOFTIB_NL_A_NODE, [&] { put_node_fields(request, node); });
}

void put_port(Request& request, PortRef ref, const Port& port) {
  request.put_nest(SOFTIB_NL_A_PORT, [&] {
    put_port_ref(request, SOFTIB_NL_PORT_NODE, SOFTIB_NL_PORT_NUM, ref);
    request.put<uint64_t>(SOFTIB_NL_PORT_GUID, port.guid)
        .put<uint16_t>(SOFTIB_NL_PORT_LID, port.lid)
        .put<uint8_t>(SOFTIB_NL_PORT_LMC, port.lmc);
  });
}

void put_cable(Request& request, const Cable& cable) {
  request.put_nest(SOFTIB_NL_A_CABLE, [&] {
    put_port_ref(request, SOFTIB_NL_PORT_NODE, SOFTIB_NL_PORT_NUM, cable.ends[0]);
    put_port_ref(request, SOFTIB_NL_PORT_PEER_NODE, SOFTIB_NL_PORT_PEER_NUM, cable.ends[1]);
    put_rate(request, SOFTIB_NL_PORT_WIDTH, SOFTIB_NL_PORT_SPEED,
             {cable.rate.width, cable.rate.speed});
  });
}

void put_fault(Request& request, const Fault& fault) {
  request.put_nest(SOFTIB_NL_A_FAULT, [&] {
    request.put<uint32_t>(SOFTIB_NL_FAULT_LOSS, fault.loss_ppb)
        .put<uint32_t>(SOFTIB_NL_FAULT_CORRUPT, fault.corrupt_ppb)
        .put<uint64_t>(SOFTIB_NL_FAULT_DELAY_NS, fault.delay_ns)
        .put<uint64_t>(SOFTIB_NL_FAULT_SEED, fault.seed);
    if (fault.flap_period_ns != 0) {
      request.put<uint64_t>(SOFTIB_NL_FAULT_FLAP_PERIOD_NS, fault.flap_period_ns)
          .put<uint64_t>(SOFTIB_NL_FAULT_FLAP_DOWN_NS, fault.flap_down_ns)
          .put_flag(SOFTIB_NL_FAULT_FLAP_RANDOM, fault.flap_random);
    }
    put_rate(request, SOFTIB_NL_FAULT_WIDTH, SOFTIB_NL_FAULT_SPEED, fault.limit);
  });
}

void put_edit(Request& request, const Edit& edit) {
  const bool whole = edit.op == Edit::Op::kAddNode || edit.op == Edit::Op::kChangeNode;
  request.put_nest(SOFTIB_NL_A_EDIT, [&] {
    request.put<Edit::Op>(SOFTIB_NL_EDIT_OP, edit.op).put_nest(SOFTIB_NL_EDIT_NODE, [&] {
      if (whole) {
        put_node_fields(request, *edit.node);
      } else {
        request.put<uint64_t>(SOFTIB_NL_NODE_GUID, edit.node->guid);
      }
    });
    if (!whole && edit.op != Edit::Op::kRemoveNode) {
      request.put<uint8_t>(SOFTIB_NL_EDIT_PORT_NUM, static_cast<uint8_t>(edit.port));
    }
    if (edit.op == Edit::Op::kAddressPort) {
      const Port& port = edit.node->ports.at(edit.port);
      request.put<uint64_t>(SOFTIB_NL_EDIT_PORT_GUID, port.guid)
          .put<uint16_t>(SOFTIB_NL_EDIT_LID, port.lid)
          .put<uint8_t>(SOFTIB_NL_EDIT_LMC, port.lmc);
    } else if (edit.op == Edit::Op::kConnect) {
      request.put<uint64_t>(SOFTIB_NL_EDIT_PEER_GUID, edit.peer)
          .put<uint8_t>(SOFTIB_NL_EDIT_PEER_NUM, static_cast<uint8_t>(edit.peer_port));
      put_rate(request, SOFTIB_NL_EDIT_WIDTH, SOFTIB_NL_EDIT_SPEED, edit.rate);
    }
  });
}

FabricInfo read_info(const Attributes& reply) {
  const Attributes defaults = reply.nest(SOFTIB_NL_A_DEFAULTS);
  const StrictOptions strict =
      defaults.has(SOFTIB_NL_DEFAULTS_STRICT_SEED)
          ? StrictOptions{true, defaults.get<uint64_t>(SOFTIB_NL_DEFAULTS_STRICT_SEED)}
          : StrictOptions{};
  return {.generation = reply.get<uint32_t>(SOFTIB_NL_A_GENERATION),
          .defaults = {.mtu_bytes = defaults.get<uint16_t>(SOFTIB_NL_DEFAULTS_MTU),
                       .data_vls = defaults.get<uint8_t>(SOFTIB_NL_DEFAULTS_DATA_VLS),
                       .lft_size = defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_LFT_SIZE),
                       .mft_size = defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_MFT_SIZE),
                       .switch_p_keys = defaults.get<uint16_t>(SOFTIB_NL_DEFAULTS_SWITCH_PKEYS),
                       .pci = {defaults.has(SOFTIB_NL_DEFAULTS_PCI),
                               defaults.has(SOFTIB_NL_DEFAULTS_PCI_IDS),
                               defaults.get<uint8_t>(SOFTIB_NL_DEFAULTS_VFS)},
                       .strict = strict,
                       .timing = {defaults.has(SOFTIB_NL_DEFAULTS_TIMED),
                                  defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_SLOWDOWN),
                                  defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_CREDITS),
                                  defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_CABLE_NS),
                                  defaults.get<uint32_t>(SOFTIB_NL_DEFAULTS_SWITCH_NS)}},
          .rate = read_rate(defaults, SOFTIB_NL_DEFAULTS_WIDTH, SOFTIB_NL_DEFAULTS_SPEED),
          .last_serial = {reply.get<uint64_t>(SOFTIB_NL_A_EVENT_COUNT),
                          reply.get<uint64_t>(SOFTIB_NL_A_INCIDENT_COUNT)},
          .clock = reply.has(SOFTIB_NL_A_CLOCK)
                       ? std::optional(read_clock(reply.nest(SOFTIB_NL_A_CLOCK)))
                       : std::nullopt};
}

Node read_node(const Attributes& record) {
  Node node{.type = record.get<NodeType>(SOFTIB_NL_NODE_TYPE),
            .guid = record.get<uint64_t>(SOFTIB_NL_NODE_GUID),
            .system_image_guid = record.get<uint64_t>(SOFTIB_NL_NODE_SYS_IMAGE_GUID),
            .description = record.text(SOFTIB_NL_NODE_DESCRIPTION),
            .vendor_id = record.get<uint32_t>(SOFTIB_NL_NODE_VENDOR_ID),
            .device_id = record.get<uint16_t>(SOFTIB_NL_NODE_DEVICE_ID),
            .revision = record.get<uint32_t>(SOFTIB_NL_NODE_REVISION),
            .enhanced_port0 = record.has(SOFTIB_NL_NODE_ENHANCED_PORT0),
            .ports = std::vector<Port>(record.get<uint8_t>(SOFTIB_NL_NODE_PORT_COUNT) + 1U),
            .device = record.text(SOFTIB_NL_NODE_DEVICE),
            .adapter = record.get<uint64_t>(SOFTIB_NL_NODE_ADAPTER_GUID)};
  if (record.has(SOFTIB_NL_NODE_FUNCTION)) {
    const Attributes function = record.nest(SOFTIB_NL_NODE_FUNCTION);
    node.function = {function.text(SOFTIB_NL_FUNCTION_ADDRESS),
                     function.text(SOFTIB_NL_FUNCTION_DEVICE),
                     {function.get<uint8_t>(SOFTIB_NL_FUNCTION_GENERATION),
                      function.get<uint8_t>(SOFTIB_NL_FUNCTION_WIDTH)}};
    node.pci_fault = {{function.get<uint8_t>(SOFTIB_NL_FUNCTION_MOST_GENERATION),
                       function.get<uint8_t>(SOFTIB_NL_FUNCTION_MOST_WIDTH)},
                      function.has(SOFTIB_NL_FUNCTION_FALLEN)};
  }
  return node;
}

void read_port(const Attributes& record, Topology& topology,
               const std::function<NodeIndex(NodeIndex)>& place) {
  const PortRef ref{place(record.get<uint32_t>(SOFTIB_NL_PORT_NODE)),
                    record.get<uint8_t>(SOFTIB_NL_PORT_NUM)};
  const PortRef peer{place(record.get<uint32_t>(SOFTIB_NL_PORT_PEER_NODE)),
                     record.get<uint8_t>(SOFTIB_NL_PORT_PEER_NUM)};
  if (!exists(topology, ref)) {
    return;
  }
  Port& port = topology.port(ref);
  port.guid = record.get<uint64_t>(SOFTIB_NL_PORT_GUID);
  port.lid = record.get<uint16_t>(SOFTIB_NL_PORT_LID);
  port.lmc = record.get<uint8_t>(SOFTIB_NL_PORT_LMC);
  port.state = record.get<PortState>(SOFTIB_NL_PORT_STATE);
  port.physical_state = record.get<PhysicalState>(SOFTIB_NL_PORT_PHYS_STATE);
  port.runs_sm = record.has(SOFTIB_NL_PORT_IS_SM);
  port.wait_ns = record.get<uint64_t>(SOFTIB_NL_PORT_WAIT_NS);
  port.crowded_ns = record.get<uint64_t>(SOFTIB_NL_PORT_CROWDED_NS);
  port.growing = record.has(SOFTIB_NL_PORT_GROWING);
  if (record.has(SOFTIB_NL_PORT_REMOTE)) {
    port.remote = static_cast<uint32_t>(topology.remotes.size());
    RemoteCable& cable =
        topology.remotes.emplace_back(read_remote(record.nest(SOFTIB_NL_PORT_REMOTE)));
    cable.ends = {ref, ref};
    read_link(record, cable);
  } else if (!port.cable && record.has(SOFTIB_NL_PORT_PEER_NODE) && exists(topology, peer)) {
    read_link(record, topology.connect(ref, peer, {}));
  }
}

}  // namespace softib::cli
