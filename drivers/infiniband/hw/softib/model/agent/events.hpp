// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Telling the fabric's listener what happens. None of it sleeps, and any lock may be held.
#pragma once

#include <softib/fabric.h>

#include <algorithm>
#include <optional>

#include "agent/managed.hpp"
#include "base/text.hpp"

namespace softib::agent {

// fabric.h lists the names, and what their values mean.
struct Event {
  const char* name;
  std::uint8_t port = 0;
  std::optional<std::uint64_t> value = std::nullopt;
  bool is_incident = false;
};

inline bool is_watched(const ManagedNode& node, bool incidents = false) {
  const softib_listener* listener = node.common->listener.get();
  return listener != nullptr && listener->wants(listener, incidents);
}

// Without the fabric's mutex, a description that is just being changed may come out mixed.
template <typename... Parts>
[[gnu::noinline]] void announce(const ManagedNode& node, const Event& event,
                                const Parts&... words) {
  const softib_listener* listener = node.common->listener.get();
  if (listener == nullptr || !listener->wants(listener, event.is_incident)) {
    return;
  }
  softib_event told{};
  told.name = event.name;
  told.node_guid = node.guid;
  told.value = event.value.value_or(0);
  std::copy(node.description.begin(), node.description.end(), told.description);
  told.port = event.port;
  told.has_value = event.value.has_value();
  told.is_incident = event.is_incident;
  Text text(&told.words);
  static_cast<void>((text << ... << words));
  listener->event(listener, &told);
}

// Needs the fabric's mutex.
inline void set_state(const ManagedNode& node, ManagedPort& port, PortState state) {
  constexpr std::array kNames{"", "Down", "Initializing", "Armed", "Active"};
  if (port.state.get() != state) {
    port.state.set(state);
    const auto number = static_cast<std::uint8_t>(state);
    announce(node, {"port_state", port.number, number}, "is ", kNames[number]);
  }
}

}  // namespace softib::agent
