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
static_assert(SOFTIB_NL_PROBABILITY_ONE == kCertainPpb);

void put_port_ref(Request& request, int node_type, int number_type, PortRef ref) {
  request.put<uint32_t>(node_type, ref.node)
      .put<uint8_t>(number_type, static_cast<uint8_t>(ref.port));
}

Rate read_rate(const Attributes& record, int width_type, int speed_type) {
  const int code =
      std::clamp<int>(record.get<uint8_t>(speed_type), SOFTIB_NL_SPEED_SDR, SOFTIB_NL_SPEED_NDR);
  return {record.get<uint8_t>(width_type), static_cast<Speed>(code - SOFTIB_NL_SPEED_SDR)};
}

Fault read_fault(const Attributes& record) {
  return {.loss_ppb = record.get<uint32_t>(SOFTIB_NL_FAULT_LOSS),
          .corrupt_ppb = record.get<uint32_t>(SOFTIB_NL_FAULT_CORRUPT),
          .delay_ns = record.get<uint64_t>(SOFTIB_NL_FAULT_DELAY_NS),
          .seed = record.get<uint64_t>(SOFTIB_NL_FAULT_SEED)};
}

void read_link(const Attributes& record, Cable& cable) {
  cable.link_up = record.has(SOFTIB_NL_PORT_ACTIVE_WIDTH);
  cable.rate = cable.link_up
                   ? read_rate(record, SOFTIB_NL_PORT_ACTIVE_WIDTH, SOFTIB_NL_PORT_ACTIVE_SPEED)
                   : read_rate(record, SOFTIB_NL_PORT_WIDTH, SOFTIB_NL_PORT_SPEED);
  cable.plugged = !record.has(SOFTIB_NL_PORT_PULLED);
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

}  // namespace

uint8_t speed_code(Speed speed) {
  return static_cast<uint8_t>(SOFTIB_NL_SPEED_SDR + static_cast<int>(speed));
}

void put_node(Request& request, const Node& node) {
  request.put_nest(SOFTIB_NL_A_NODE, [&] {
    request.put<uint64_t>(SOFTIB_NL_NODE_GUID, node.guid)
        .put<NodeType>(SOFTIB_NL_NODE_TYPE, node.type)
        .put<uint8_t>(SOFTIB_NL_NODE_PORT_COUNT, static_cast<uint8_t>(node.port_count()))
        .put_bytes(SOFTIB_NL_NODE_DESCRIPTION, node.description.data(), node.description.size())
        .put<uint64_t>(SOFTIB_NL_NODE_SYS_IMAGE_GUID, node.system_image_guid)
        .put<uint32_t>(SOFTIB_NL_NODE_VENDOR_ID, node.vendor_id)
        .put<uint16_t>(SOFTIB_NL_NODE_DEVICE_ID, node.device_id);
    request.put_flag(SOFTIB_NL_NODE_ENHANCED_PORT0, node.enhanced_port0);
  });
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
    request.put<uint8_t>(SOFTIB_NL_PORT_WIDTH, cable.rate.width)
        .put<uint8_t>(SOFTIB_NL_PORT_SPEED, speed_code(cable.rate.speed));
  });
}

void put_fault(Request& request, const Fault& fault) {
  request.put_nest(SOFTIB_NL_A_FAULT, [&] {
    request.put<uint32_t>(SOFTIB_NL_FAULT_LOSS, fault.loss_ppb)
        .put<uint32_t>(SOFTIB_NL_FAULT_CORRUPT, fault.corrupt_ppb)
        .put<uint64_t>(SOFTIB_NL_FAULT_DELAY_NS, fault.delay_ns)
        .put<uint64_t>(SOFTIB_NL_FAULT_SEED, fault.seed);
  });
}

Node read_node(const Attributes& record) {
  return {.type = record.get<NodeType>(SOFTIB_NL_NODE_TYPE),
          .guid = record.get<uint64_t>(SOFTIB_NL_NODE_GUID),
          .system_image_guid = record.get<uint64_t>(SOFTIB_NL_NODE_SYS_IMAGE_GUID),
          .description = record.text(SOFTIB_NL_NODE_DESCRIPTION),
          .vendor_id = record.get<uint32_t>(SOFTIB_NL_NODE_VENDOR_ID),
          .device_id = record.get<uint16_t>(SOFTIB_NL_NODE_DEVICE_ID),
          .enhanced_port0 = record.has(SOFTIB_NL_NODE_ENHANCED_PORT0),
          .ports = std::vector<Port>(record.get<uint8_t>(SOFTIB_NL_NODE_PORT_COUNT) + 1U),
          .device = record.text(SOFTIB_NL_NODE_DEVICE)};
}

void read_port(const Attributes& record, Topology& topology) {
  const PortRef ref{record.get<uint32_t>(SOFTIB_NL_PORT_NODE),
                    record.get<uint8_t>(SOFTIB_NL_PORT_NUM)};
  const PortRef peer{record.get<uint32_t>(SOFTIB_NL_PORT_PEER_NODE),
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
