// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/identity.hpp"

#include <algorithm>

#include "agent/events.hpp"
#include "agent/traps.hpp"

namespace softib::agent {
namespace {

template <typename Action>
void each_end_port(ManagedNode& node, Action action) {
  const unsigned last = node.is_switch() ? 0 : node.port_count;
  for (unsigned number = node.first_port(); number <= last; ++number) {
    action(node.port(static_cast<std::uint8_t>(number)));
  }
}

}  // namespace

void set_description(ManagedNode& node, std::span<const char, SOFTIB_NODE_DESC_SIZE> description) {
  if (std::equal(description.begin(), description.end(), node.description.begin())) {
    return;
  }
  const NodeDescription before = node.description;
  std::copy(description.begin(), description.end(), node.description.begin());
  announce(node, {"node_changed"}, "was called ", Quoted{before.data()});
  each_end_port(node, [&](const ManagedPort& port) {
    trap_local_change(node, port, LocalChangeDetails::kDescriptionChanged);
  });
}

void set_system_image_guid(ManagedNode& node, std::uint64_t guid) {
  if (std::exchange(node.system_image_guid, guid) != guid) {
    announce(node, {"node_changed"}, "has system image GUID ", Hex{guid});
    each_end_port(node, [&](const ManagedPort& port) { trap_system_image_guid(node, port); });
  }
}

}  // namespace softib::agent
