// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Numbers the fabric's events and the server's own, and sends them to their groups.
#pragma once

#include "base/sync.hpp"
#include "control/attributes.hpp"
#include "control/host.hpp"

namespace softib::control {

inline constinit LockClass events_class{"softib_control_events", {}};

class Events : public softib_listener {
 public:
  explicit Events(Host host);

  // The last serial number. Each event up to it has reached the group's members, or is lost.
  std::uint64_t count(softib_group group);

  // One of the server's own, about a node or else about the whole fabric.
  template <typename... Parts>
  void announce(const char* name, const softib_node_record* node, const Parts&... parts) {
    if (wanted(false)) {
      softib_event event = about(name, node);
      Text text(&event.words);
      static_cast<void>((text << ... << parts));
      send(event);
    }
  }

 private:
  static softib_event about(const char* name, const softib_node_record* node);
  [[nodiscard]] bool wanted(bool incidents) const;
  void send(const softib_event& event) const;

  const Host host_;
  // Held from numbering an event to sending it, so that the numbers arrive in order.
  mutable SpinLock lock_{events_class};
  mutable std::array<std::uint64_t, SOFTIB_GROUP_COUNT> serials_{};
  mutable std::array<std::uint8_t, kSmallAttributesBytes + sizeof(softib_event)> buffer_;
};

}  // namespace softib::control
