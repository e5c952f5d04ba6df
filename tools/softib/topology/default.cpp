// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/default.hpp"

#include <fmt/printf.h>
#include <softib/default_fabric.h>
#include <sys/utsname.h>
#include <zlib.h>

#include <cstring>

namespace softib::cli {

TopologyFile default_topology() {
  utsname machine{};
  uname(&machine);
  const char* const host = machine.nodename;
  const auto crc = static_cast<std::uint32_t>(
      ~crc32_z(0, static_cast<const Bytef*>(static_cast<const void*>(host)), std::strlen(host)));

  TopologyFile file;
  std::vector<Node>& nodes = file.topology.nodes;
  const auto add = [&](NodeType type, std::uint16_t device, unsigned ports, std::string name) {
    const Guid guid = SOFTIB_DEFAULT_GUID(crc) + nodes.size() * SOFTIB_DEFAULT_GUID_STEP;
    Node& node = nodes.emplace_back();
    node.type = type;
    node.guid = guid;
    node.description = std::move(name);
    node.vendor_id = SOFTIB_VENDOR_ID;
    node.device_id = device;
    node.ports.resize(ports + 1);
  };
  add(NodeType::kSwitch, SOFTIB_SWITCH_DEVICE_ID, SOFTIB_DEFAULT_SWITCH_PORTS,
      fmt::sprintf(SOFTIB_DEFAULT_SWITCH_NAME, host));
  for (unsigned ca = 0; ca < SOFTIB_DEFAULT_CAS; ++ca) {
    add(NodeType::kCa, SOFTIB_CA_DEVICE_ID, 1, fmt::sprintf(SOFTIB_DEFAULT_CA_NAME, host, ca));
    file.topology.connect({ca + 1, 1}, {0, ca + 1}, {});
  }
  file.origins.nodes.resize(nodes.size());
  file.origins.cables.resize(file.topology.cables.size());
  return file;
}

}  // namespace softib::cli
