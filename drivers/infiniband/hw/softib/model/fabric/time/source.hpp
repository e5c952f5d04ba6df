// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What feeds a CA's port: a QP, or a synthetic flow.
#pragma once

#include <cstdint>

#include "fabric/time/packet.hpp"
#include "fabric/time/throttle.hpp"

namespace softib::fabric::timed {

class Engine;

// It has one packet at a time in its outlet's queue, so sources take turns as a switch's inputs do.
class Source : public Event {
 public:
  // Its next packet, with its outlet. After null, Engine::pull() must follow once it has one.
  virtual Packet* next(Engine& engine) = 0;

  // One of its packets, or a CNP for it, is about to be freed. This call may free the source.
  virtual void ended(Engine& engine, const Packet& packet, bool arrived) = 0;

  Throttle throttle;
  std::uint64_t free_ps = 0;    // When its next packet may go.
  std::uint32_t most_mbps = 0;  // Of payload; or 0.
  std::uint32_t qpn = 0;
  std::uint32_t peer_qpn = 0;
  Service service = Service::kUc;
  std::uint32_t packets = 0;   // That name it.
  std::uint16_t unmarked = 0;  // Its packets that have met congestion since one was marked.
  bool has_queued = false;

 protected:
  Source() : Event(Kind::kSource) {}
  ~Source() = default;
};

}  // namespace softib::fabric::timed
