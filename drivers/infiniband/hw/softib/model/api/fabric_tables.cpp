// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: the tables, as the switches go by them.
#include <softib/fabric.h>

#include <algorithm>

#include "api/lookup.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric {
namespace {

void read_unicast(const Node& node, softib_routes& part) {
  const std::uint32_t end =
      std::min<std::uint32_t>(node.switching.lft_top.get() + 1, part.lid + SOFTIB_ROUTES_PER_PART);
  for (std::uint32_t lid = part.lid; lid < end; ++lid) {
    const Port* out = look_up(node, static_cast<std::uint16_t>(lid));
    part.ports[part.count++] = out != nullptr ? out->number : std::uint8_t{SOFTIB_NO_ROUTE};
  }
  part.next_lid = end;
}

void read_next_group(const Node& node, softib_routes& part) {
  const std::size_t stored = node.switching.mft.stored().size() / node.masks_per_mlid() + 1;
  const std::size_t end = kFirstMulticastLid + std::min<std::size_t>(stored, node.common->mft_size);
  for (part.next_lid = std::max<std::uint32_t>(part.lid, kFirstMulticastLid);
       part.count == 0 && part.next_lid < end; ++part.next_lid) {
    part.lid = part.next_lid;
    for (unsigned number = 0;
         (number = next_member(node, static_cast<std::uint16_t>(part.lid), 0, number + 1)) != 0;) {
      part.ports[part.count++] = static_cast<std::uint8_t>(number);
    }
  }
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

int softib_fabric_query_routes(softib_fabric* fabric, std::uint32_t node, softib_routes* part) {
  return with_node(fabric, node, nullptr, [&](const Node& found) {
    part->count = 0;
    if (found.is_switch() && part->lid <= found.switching.lft_top.get()) {
      read_unicast(found, *part);
    } else if (found.is_switch()) {
      read_next_group(found, *part);
    }
    return part->count != 0 ? Error::kNone : Error::kNotFound;
  });
}

int softib_fabric_query_port_tables(softib_fabric* fabric, softib_port_id id,
                                    softib_port_tables* tables) {
  return with_port(fabric, id, nullptr, [&](const Port& port) {
    tables->data_lanes = port.data_lanes();
    tables->enforcement = port.enforcement.get();
    tables->pkey_count = 0;
    static_cast<void>(port.find_p_key([&](std::uint16_t key) {
      if ((key & ~kFullMember) != 0) {
        tables->pkeys[tables->pkey_count++] = key;
      }
      return false;
    }));
    const unsigned inputs =
        port.node->is_switch() && !port.vl_maps.all_default() ? port.node->port_count + 1 : 1;
    for (unsigned input = 0; input < inputs; ++input) {
      tables->vl_maps[input] = port.vl_map(static_cast<std::uint8_t>(input));
    }
    tables->vl_map_count = static_cast<std::uint8_t>(inputs);
    return Error::kNone;
  });
}
