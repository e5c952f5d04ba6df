// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A cable from a port to another machine, over datagrams that may be lost.
//
// Each end sends no more packets than the other has room for, and tells its own room in every
// datagram. A packet's room is free once it has gone on its way, so a full cable further on holds
// this one up, as on real links.
#pragma once

#include "base/memory.hpp"
#include "base/stepper.hpp"
#include "fabric/link/queued_link.hpp"
#include "wire/frame.hpp"

// What C calls a RemoteLink.
struct softib_remote {};

namespace softib::fabric {

class RemoteLink final : public QueuedLink, public softib_remote, Stepper<RemoteLink>, Sender {
 public:
  static constexpr std::uint32_t kWindowPackets = 128;
  static constexpr std::uint64_t kHeartbeatNs = 500 * kMillisecondNs;
  static constexpr std::uint64_t kSilenceNs = 5 * kSecondNs;

  RemoteLink(Port& port, const softib_remote_params& params);
  ~RemoteLink() override { stop_work(); }

  // remote_training.cpp. These two take the fabric's mutex. The first fails if the port has a
  // cable.
  [[nodiscard]] bool plug_in();
  void take_out();

  void retrain(LinkDowned counting, std::uint64_t parting_reply) override;
  void return_to_init(Port& end) override;
  void describe(const Port& end, softib_port_state& state) override;

  // remote_link.cpp
  Fate carry(const Port& from, const Burst& packet, std::uint8_t hops, Runner& runner) override;
  // The datagram is untrusted. Callers take turns. May sleep.
  void receive(std::span<const std::uint8_t> datagram);

 private:
  friend Stepper;

  // What a datagram has brought that must be counted once the lock is released.
  struct Damage {
    std::uint32_t lost = 0;
    std::uint32_t overrun = 0;
  };

  Direction& outward() { return directions_[0]; }
  Direction& inward() { return directions_[1]; }

  // remote_training.cpp
  [[nodiscard]] bool is_news(const FrameHeader& header) const;
  void hear(const FrameHeader& header);
  void hear_other_version(std::uint8_t version);
  void start_session();
  void watch_link();
  void count_drops(DropReason reason, std::uint32_t packets);

  // remote_link.cpp
  void discard_all();
  void take_credit(const FrameHeader& header);
  void skip_to(std::uint32_t number, Damage& damage);
  void take_pieces(std::uint32_t number, std::span<const std::uint8_t> pieces, Damage& damage);
  void queue_inward(Damage& damage);
  [[nodiscard]] std::uint32_t own_credit();
  [[nodiscard]] bool has_credit() const { return next_number_ - far_credit_ < kWindowPackets; }
  [[nodiscard]] bool waits_for_credit() { return !has_credit() && outward().count() != 0; }
  [[nodiscard]] bool may_send();
  void deliver_next(Runner& runner);
  bool deliver(Held& held, Runner& runner);
  void send_batch(Runner& runner);
  void on_work(Runner& runner);
  [[nodiscard]] std::uint64_t heartbeat_ns();
  void set_timer();
  bool step(Runner& runner) override;
  void resume() override { work_.queue(); }
  void update() override;

  Port& port_;
  const softib_remote_params params_;

  // The link. These change under both the fabric's mutex and the lock.
  FrameHeader own_{};
  FrameHeader far_{};  // The last news from there; its session is 0 while it is silent.
  std::uint8_t other_version_ = 0;
  bool up_ = false;
  bool closing_ = false;
  std::uint64_t parting_ns_ = 0;  // The port is down, but a last reply may leave until then.

  // Under the lock.
  std::uint64_t heard_ns_ = 0;
  std::uint64_t sent_ns_ = 0;
  bool must_send_ = true;  // Even with no packet.
  bool blocked_ = false;   // The first packet inward waits for another cable.

  std::uint32_t next_number_ = 0;
  std::uint32_t far_credit_ = 0;

  Box<Held> partial_;  // The packet numbered expected_, of which some pieces have come.
  std::uint32_t partial_bytes_ = 0;
  std::uint32_t expected_ = 0;
  std::uint32_t told_credit_ = 0;

  // The runner's own.
  Box<Held> delivering_;
  std::uint64_t blocked_until_ns_ = 0;  // Stays as it is while blocked_.
  std::array<std::uint8_t, SOFTIB_MAX_BATCH_BYTES> batch_{};
};

}  // namespace softib::fabric
