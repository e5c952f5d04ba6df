// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Synthetic flows between CAs, which need no adapter.
#pragma once

#include <softib/timing.h>

#include <array>
#include <cstdint>

#include "fabric/time/timeline.hpp"

namespace softib::fabric::timed {

class Traffic;

// The packets of either the warm-up or the time after it.
struct Arrivals {
  bool warm = false;
  std::uint64_t packets = 0;
  std::uint64_t latency_sum_ns = 0;
  std::uint64_t longest_ps = 0;
};

// Sends as fast as it may, and is never acknowledged.
class Flow final : public Source {
 public:
  Packet* next(Engine& engine) override;
  void ended(Engine& engine, const Packet& packet, bool arrived) override;

  Traffic* traffic = nullptr;
  Outlet* from = nullptr;
  const Outlet* to = nullptr;
  Flow* follower = nullptr;            // It may send a packet for each of this one's that ends.
  std::uint64_t allowance = kNeverPs;  // Packets that it may have sent by now.
  std::uint64_t sent = 0;
  Arrivals arrivals;
  std::uint64_t lost = 0;
  std::uint64_t notifications = 0;
  std::uint16_t slid = 0;
  std::uint16_t dlid = 0;
  std::uint16_t p_key = 0;
  std::uint16_t payload_bytes = 0;
  std::uint8_t sl = 0;
};

// Once it has started, the Timeline's lock guards it.
class Traffic final : public softib_traffic, public Run {
 public:
  Traffic(const softib_traffic_params& params, Array<Flow> flows)
      : params_(params), flows_(std::move(flows)) {}

  // Makes a flow one between two Active ports. Needs the fabric's mutex.
  Error aim(std::uint32_t index, const softib_flow& wanted, Port& from, Port& to,
            softib_error* error);
  void start(Engine& engine);

  void end(Engine& engine) override;
  void deadlocked(RingHop first, std::uint64_t since_ps) override;
  [[nodiscard]] bool lacks_host() const override;

  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] bool is_warm(std::uint64_t now_ps) const { return now_ps >= warm_ps_; }
  // In these two, the time is used only until it has ended.
  void query(std::uint64_t now_ps, softib_traffic_state& state) const;
  [[nodiscard]] bool query_flow(std::uint64_t now_ps, std::uint32_t index,
                                softib_flow_result& result) const;
  [[nodiscard]] bool query_ring(std::uint32_t index, softib_ring_hop& hop) const;

 private:
  const softib_traffic_params params_;
  const Array<Flow> flows_;
  std::uint64_t start_ps_ = 0;
  std::uint64_t warm_ps_ = 0;
  std::uint64_t end_ps_ = 0;
  bool ended_ = false;
  bool lost_host_ = false;
  // The first deadlock.
  std::uint64_t deadlock_ps_ = 0;
  std::uint32_t ring_length_ = 0;
  std::array<softib_ring_hop, SOFTIB_MAX_RING_HOPS> ring_{};
};

}  // namespace softib::fabric::timed
