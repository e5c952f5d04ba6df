// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: looking at a fabric, attaching its CAs, and its record of what happens.
#include <softib/fabric.h>

#include <algorithm>

#include "api/lookup.hpp"
#include "fabric/time/timeline.hpp"
#include "fabric/topology/attached_ca.hpp"

namespace softib::fabric {
namespace {

void describe(Port& port, softib_port_state& state) {
  const agent::ManagedPort& end = port.node->end_port(port.number);
  state = {};
  state.guid = end.guid;
  state.lid = end.lid.get();
  state.sm_lid = end.sm_lid.get();
  state.lmc = end.lmc.get();
  state.is_sm = (port.software_capabilities & capability::kIsSm) != 0;
  state.state = static_cast<std::uint8_t>(port.state.get());
  state.phys_state = static_cast<std::uint8_t>(port.phy.state());
  state.width = port.phy.best.width;
  state.speed = port.phy.best.speed;
  state.active_width = port.phy.active.width;
  state.active_speed = port.phy.active.speed;
  AttachedCa* attached = port.node->attached;
  state.growing = port.counters.growing() ||
                  (attached != nullptr && attached->port(port.number).counters.growing());
  if (Link* link = port.link.get()) {
    link->describe(port, state);
  }
  if (timed::Timeline* timeline = port.node->shared().timeline) {
    timeline->describe(port, state);
  }
}

bool has_words(const NodeDescription& description, const char* words) {
  const auto at = [&](std::size_t i) { return i < description.size() ? description[i] : '\0'; };
  for (std::size_t start = 0; at(start) != '\0'; ++start) {
    std::size_t same = 0;
    while (words[same] != '\0' && words[same] == at(start + same)) {
      ++same;
    }
    if (same != 0 && words[same] == '\0' && !is_alphanumeric(at(start + same)) &&
        (start == 0 || !is_alphanumeric(at(start - 1)))) {
      return true;
    }
  }
  return false;
}

bool matches(const Node& node, const softib_search& search) {
  const auto answers = [&](const Port& port) {
    return port.guid == search.guid || (search.lid != 0 && port.owns(search.lid));
  };
  return node.guid == search.guid ||
         (search.text != nullptr && has_words(node.description, search.text)) ||
         ((search.guid != 0 || search.lid != 0) && std::ranges::any_of(node.end_ports(), answers));
}

}  // namespace
}  // namespace softib::fabric

using namespace softib;
using namespace softib::fabric;

std::uint32_t softib_fabric_node_count(const softib_fabric* fabric) {
  return static_cast<std::uint32_t>(static_cast<const Fabric*>(fabric)->nodes().size());
}

void softib_fabric_query_defaults(const softib_fabric* fabric, softib_fabric_defaults* defaults) {
  *defaults = static_cast<const Fabric*>(fabric)->defaults();
}

int softib_fabric_find_guid(softib_fabric* fabric, std::uint64_t guid, std::uint32_t* node) {
  const Node* found = fabric_of(fabric).find(guid);
  if (found == nullptr) {
    return to_errno(Error::kNotFound);
  }
  *node = found->index;
  return 0;
}

int softib_fabric_search(softib_fabric* fabric, const softib_search* search, std::uint32_t* node) {
  const Guard guard(fabric_of(fabric).mutex);
  const Nodes nodes = fabric_of(fabric).nodes();
  for (std::uint32_t index = *node; index < nodes.size(); ++index) {
    if (matches(*nodes[index], *search)) {
      *node = index;
      return 0;
    }
  }
  return to_errno(Error::kNotFound);
}

int softib_fabric_query_node(softib_fabric* fabric, std::uint32_t node, softib_node_state* state) {
  return with_node(fabric, node, nullptr, [&](const Node& found) {
    *state = {};
    softib_node_record& record = state->record;
    record.guid = found.guid;
    record.sys_image_guid = found.system_image_guid;
    record.vendor_id = found.vendor_id;
    record.revision = found.revision;
    record.device_id = found.device_id;
    record.type = static_cast<std::uint8_t>(found.type);
    record.num_ports = found.port_count;
    record.enhanced_port0 = found.switching.enhanced_port0;
    std::copy(found.description.begin(), found.description.end(), record.description);
    state->attached = found.attached != nullptr;
    return Error::kNone;
  });
}

int softib_fabric_query_port(softib_fabric* fabric, softib_port_id id, softib_port_state* state) {
  return with_port(fabric, id, nullptr, [&](Port& port) {
    describe(port, *state);
    return Error::kNone;
  });
}

int softib_fabric_attach(softib_fabric* fabric, std::uint32_t node, softib_ca** ca,
                         softib_error* error) {
  return with_node(fabric, node, error, [&](Node& found) {
    if (found.type != NodeType::kCa) {
      return invalid(error, name_of(found), " is a ", found.is_switch() ? "switch" : "router",
                     "; only a CA can be attached");
    }
    if (found.attached != nullptr) {
      return refuse(error, Error::kBusy, name_of(found), " is already attached");
    }
    if (AttachedCa::attach(found) == nullptr) {
      return no_memory(error);
    }
    *ca = found.attached;
    return Error::kNone;
  });
}

void softib_fabric_keep_links(softib_ca* ca) { static_cast<AttachedCa*>(ca)->keep_links(); }

void softib_fabric_detach(softib_ca* ca) {
  auto* attached = static_cast<AttachedCa*>(ca);
  const Guard guard(attached->node().common->mutex);
  attached->detach();
}

const char* softib_reason_name(std::uint32_t reason) { return reason_name(reason); }

bool softib_fabric_query_incident(softib_fabric* fabric, std::uint32_t index,
                                  softib_incident* incident) {
  return index < SOFTIB_MAX_INCIDENTS && fabric_of(fabric).journal.query(index, *incident);
}

std::uint64_t softib_fabric_next_reason(softib_fabric* fabric, softib_port_id id,
                                        std::uint32_t* reason) {
  Port* port = nullptr;
  return failed(find_port(fabric_of(fabric).nodes(), id, port, nullptr))
             ? 0
             : fabric_of(fabric).journal.next_count(*port, *reason);
}

void softib_fabric_listen(softib_fabric* fabric, const softib_listener* listener) {
  fabric_of(fabric).listener.set(listener);
}
