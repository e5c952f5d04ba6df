// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A tap on a cable, whose packets go to a client. The tap's callbacks take turns.
#pragma once

#include <softib/timing.h>

#include <utility>

#include "base/sync.hpp"
#include "control/attributes.hpp"
#include "control/host.hpp"

namespace softib::control {

class Capture : Immovable {
 public:
  Capture(Host host, softib_client* client, std::uint32_t seq)
      : host_(host), client_(client), seq_(seq) {}

  ~Capture() {
    if (tap_ != nullptr) {
      softib_fabric_remove_tap(tap_);
      end();
    }
  }

  int start(softib_fabric* fabric, softib_port_id id, softib_error* error) {
    static constexpr softib_tap_ops kOps{
        [](void* self, const void* bytes, std::uint32_t length, bool outbound) {
          static_cast<Capture*>(self)->pass_on(bytes, length, outbound);
        },
        [](void* self) { static_cast<Capture*>(self)->end(); }};
    fabric_ = fabric;
    return softib_fabric_add_tap(fabric, id, &kOps, this, &tap_, error);
  }

  [[nodiscard]] bool ended() const { return ended_; }

 private:
  bool send(std::uint8_t command) {
    const softib_message message = out_.finish(command, seq_);
    return host_.ops.send(client_, &message) == 0;
  }

  void pass_on(const void* bytes, std::uint32_t length, bool outbound) {
    // A socket that overran would lose CAPTURE_END and its ACKs too.
    if (host_.ops.congested(client_)) {
      ++lost_;
      return;
    }
    std::uint64_t virtual_ns = 0;
    const bool timed = softib_fabric_time_ns(fabric_, &virtual_ns);
    out_.open(SOFTIB_NL_A_CAPTURE)
        .put(SOFTIB_NL_CAPTURE_TIME_NS, timed ? virtual_ns : host_.ops.wall_clock_ns())
        .put(SOFTIB_NL_CAPTURE_LOST, lost_)
        .flag(SOFTIB_NL_CAPTURE_OUTBOUND, outbound)
        .bytes(SOFTIB_NL_CAPTURE_BYTES, bytes, length);
    lost_ += send(SOFTIB_NL_CMD_CAPTURE_PACKET) ? 0 : 1;
  }

  void end() {
    if (!std::exchange(ended_, true)) {
      out_.open(SOFTIB_NL_A_CAPTURE).put(SOFTIB_NL_CAPTURE_LOST, lost_);
      send(SOFTIB_NL_CMD_CAPTURE_END);
    }
  }

  const Host host_;
  softib_client* const client_;
  const std::uint32_t seq_;
  softib_fabric* fabric_ = nullptr;
  softib_tap* tap_ = nullptr;
  std::uint64_t lost_ = 0;
  bool ended_ = false;
  std::array<std::uint8_t, kSmallAttributesBytes + SOFTIB_MAX_PACKET_BYTES> buffer_;
  Writer out_{buffer_};
};

}  // namespace softib::control
