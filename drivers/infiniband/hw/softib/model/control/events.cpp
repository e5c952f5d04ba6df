// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/events.hpp"

#include <algorithm>

namespace softib::control {
namespace {

softib_group group_of(bool incidents) {
  return incidents ? SOFTIB_GROUP_INCIDENTS : SOFTIB_GROUP_EVENTS;
}

}  // namespace

Events::Events(Host host)
    : softib_listener{[](const softib_listener* self, bool incidents) {
                        return static_cast<const Events*>(self)->wanted(incidents);
                      },
                      [](const softib_listener* self, const softib_event* event) {
                        static_cast<const Events*>(self)->send(*event);
                      }},
      host_(host) {}

std::uint64_t Events::count(softib_group group) {
  const Guard guard(lock_);
  return serials_[group];
}

softib_event Events::about(const char* name, const softib_node_record* node) {
  softib_event event{};
  event.name = name;
  if (node != nullptr) {
    event.node_guid = node->guid;
    std::copy_n(node->description, sizeof(event.description), event.description);
  }
  return event;
}

bool Events::wanted(bool incidents) const {
  return host_.ops.listening(host_.context, group_of(incidents));
}

void Events::send(const softib_event& event) const {
  const softib_group group = group_of(event.is_incident);
  const Guard guard(lock_);
  Writer out(buffer_);
  out.open(SOFTIB_NL_A_EVENT)
      .put(SOFTIB_NL_EVENT_SERIAL, ++serials_[group])
      .put(SOFTIB_NL_EVENT_TIME_NS, host_.ops.wall_clock_ns())
      .text(SOFTIB_NL_EVENT_NAME, event.name)
      .put(SOFTIB_NL_EVENT_PORT_NUM, event.port)
      .text(SOFTIB_NL_EVENT_TEXT, event.words.text);
  if (event.node_guid != 0) {
    out.put(SOFTIB_NL_EVENT_NODE_GUID, event.node_guid)
        .description(SOFTIB_NL_EVENT_DESCRIPTION, event.description);
  }
  if (event.has_value) {
    out.put(SOFTIB_NL_EVENT_VALUE, event.value);
  }
  const softib_message message = out.finish(SOFTIB_NL_CMD_EVENT, 0);
  host_.ops.multicast(host_.context, group, &message);
}

}  // namespace softib::control
