// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A cable from a port to another machine, over datagrams that may be lost.
//
// Each end sends no more packets than the other has room for, and tells its own room in every
// datagram. A packet's room is free once it has gone on its way, so a full cable further on holds
// this one up, as on real links.
#pragma once

#include "base/memory.hpp"
#include "base/work.hpp"
#include "fabric/cable.hpp"
#include "fabric/link.hpp"
#include "wire/frame.hpp"

// What C calls a RemoteCable.
struct softib_remote {};

namespace softib::fabric {

class RemoteCable final : public softib_remote, public Cable, Runnable, Sender {
 public:
  static constexpr std::uint32_t kWindowPackets = 128;
  static constexpr std::uint64_t kHeartbeatNs = 500 * kMillisecondNs;
  static constexpr std::uint64_t kSilenceNs = 5 * kSecondNs;

  RemoteCable(Port& port, const softib_remote_params& params);
  ~RemoteCable();

  // remote_link.cpp. These two take the fabric's mutex. The first fails if the port has a cable.
  [[nodiscard]] bool plug_in();
  void take_out();

  // These three need the mutex, and do what link.hpp says.
  void retrain(LinkDowned counting, std::uint64_t parting_reply);
  void return_to_init();
  void describe(softib_port_state& state);

  // remote_cable.cpp
  std::uint32_t clear_run(const Port& /*from*/, std::uint32_t /*packets*/) override { return 1; }
  Fate carry(const Port& from, const Burst& packet, std::uint8_t hops, Runner& runner) override;
  // The datagram is untrusted. Callers take turns. May sleep.
  void receive(std::span<const std::uint8_t> datagram);

 private:
  // A packet's bytes on their way out or in.
  struct Held : Listed<Held> {
    [[nodiscard]] std::span<std::uint8_t> bytes() { return {buffer.data(), length}; }

    std::uint64_t entered_ns = 0;
    std::uint32_t number = 0;  // Only on the way in.
    std::uint32_t length = 0;
    std::uint8_t hops = 0;
    Array<std::uint8_t> buffer;
  };

  // What a datagram has brought that must be counted once the lock is released.
  struct Damage {
    std::uint32_t lost = 0;
    std::uint32_t overrun = 0;
  };

  Direction& outward() { return directions_[0]; }
  Direction& inward() { return directions_[1]; }

  // remote_link.cpp
  [[nodiscard]] bool is_news(const FrameHeader& header) const;
  void hear(const FrameHeader& header);
  void hear_other_version(std::uint8_t version);
  void start_session();
  void watch_link();
  void count_drops(DropReason reason, std::uint32_t packets);

  // remote_cable.cpp
  static Box<Held> make_held(std::uint32_t length);
  void discard_all();
  void take_credit(const FrameHeader& header);
  void skip_to(std::uint32_t number, Damage& damage);
  void take_pieces(std::uint32_t number, std::span<const std::uint8_t> pieces, Damage& damage);
  void queue_inward(Damage& damage);
  [[nodiscard]] std::uint32_t own_credit() const;
  [[nodiscard]] bool is_due(const Held* held) const;
  [[nodiscard]] bool has_credit() const { return next_number_ - far_credit_ < kWindowPackets; }
  [[nodiscard]] bool waits_for_credit() const { return !has_credit() && !outward_.empty(); }
  [[nodiscard]] bool may_send() const;
  void deliver_next(Runner& runner);
  bool deliver(Held& held, Runner& runner);
  void send_batch(Runner& runner);
  void wake(Runner& runner);
  void on_work();
  [[nodiscard]] std::uint64_t heartbeat_ns() const;
  void set_timer();
  bool step(Runner& runner) override;
  void hand_off() override;
  void resume() override { work_.queue(); }
  void update() override;

  Port& port_;
  const softib_remote_params params_;
  PinCount pins_;  // A runner has one, and so has the work.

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
  std::uint64_t timer_ns_ = 0;  // When the work's timer fires, or 0.
  bool running_ = false;        // It is on a runner.
  bool must_send_ = true;       // Even with no packet.
  bool blocked_ = false;        // The first packet inward waits for another cable.

  List<Held> outward_;
  std::uint32_t next_number_ = 0;
  std::uint32_t far_credit_ = 0;

  List<Held> inward_;
  Box<Held> partial_;  // The packet numbered expected_, of which some pieces have come.
  std::uint32_t partial_bytes_ = 0;
  std::uint32_t expected_ = 0;
  std::uint32_t told_credit_ = 0;

  // The runner's own.
  Box<Held> delivering_;
  std::uint64_t blocked_until_ns_ = 0;  // Stays as it is while blocked_.
  std::array<std::uint8_t, SOFTIB_MAX_BATCH_BYTES> batch_{};

  Work work_{Work::calling<&RemoteCable::on_work>(this)};
};

}  // namespace softib::fabric
