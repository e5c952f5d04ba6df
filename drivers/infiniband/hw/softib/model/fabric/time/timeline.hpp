// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A timed fabric's clock, and the worker that follows it. All that reaches the Engine comes here.
#pragma once

#include <softib/timing.h>

#include <cstdint>

#include "base/stepper.hpp"
#include "fabric/time/engine.hpp"
#include "fabric/time/pace.hpp"

// It outlives its fabric, as a tap does.
struct softib_traffic : softib::Listed<softib_traffic> {
  softib::fabric::timed::Timeline* timeline = nullptr;  // Null once the fabric has gone.
};

namespace softib::fabric::timed {

class Timeline final : Stepper<Timeline> {
 public:
  // The timing is complete.
  explicit Timeline(const softib_timing& timing);
  // The fabric has no nodes any more.
  ~Timeline();

  // Holds the lock in a read section, with the engine's time brought up to date.
  class [[nodiscard]] Access : softib::Immovable {
   public:
    explicit Access(Timeline& timeline);
    ~Access();
    Engine& operator*() const { return timeline_.engine_; }
    Engine* operator->() const { return &timeline_.engine_; }

   private:
    const ReadSection section_;
    Timeline& timeline_;
  };

  // These two take no lock. See CaPort.
  [[nodiscard]] std::uint64_t time_ns() const;
  [[nodiscard]] std::uint64_t wall_time_of(std::uint64_t deadline_ns) const;

  void count_qps(int change);
  void query(softib_clock& clock);

  // An agent's packet, for a data lane.
  void send(Port& port, const Burst& packet);

  // These need the fabric's mutex. The first follows each change to what a port goes by.
  void configure(Port& port);
  void settle(Port& port);
  void describe(const Port& port, softib_port_state& state);

  // For a node whose links are down for good. After sweep() and a grace period, it may be freed.
  void forget(Node& node);
  void sweep();

  // Before synthetic traffic, if no other runs: has the ports' waits count from now. On an idle
  // fabric, it also makes the result independent of what came before.
  void start_afresh(Nodes nodes, std::uint64_t seed);

  List<softib_traffic> traffics;  // The callers of fabric.h take turns at it.

 private:
  friend Stepper;

  [[nodiscard]] bool is_paced() const { return timing_.steady || qps_ != 0; }
  void catch_up();
  void await_next_event();
  void on_work(Runner& runner);
  bool step(Runner& runner) override;

  const softib_timing timing_;
  SpinLock lock_;  // Guards the rest.
  int qps_ = 0;
  bool stepping_ = false;
  Relaxed<std::uint64_t> free_until_ps_;  // Up to which time passes with the wall clock alone.
  std::uint64_t window_start_ps_ = 0;
  std::uint64_t window_end_ps_ = 0;
  Pace pace_;
  Engine engine_;
};

}  // namespace softib::fabric::timed
