// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Moves packets through a timed fabric, from event to event.
//
// A packet is offered to an outlet, waits there for its turn and its credits, and is sent. It then
// holds those credits until it has left the buffer at the far end.
//
// The Timeline's lock guards all of it, and each outlet, source and run. Any call that may move a
// packet also needs a read section.
#pragma once

#include <softib/fabric.h>

#include <cstdint>
#include <span>

#include "fabric/link/queued_link.hpp"
#include "fabric/time/outlet.hpp"
#include "fabric/time/source.hpp"

namespace softib::fabric::timed {

// A lane of an outlet, in a credit loop.
struct RingHop {
  Outlet* outlet;
  std::uint8_t vl;

  [[nodiscard]] Lane& lane() const { return outlet->lane(vl); }
  [[nodiscard]] LaneRest& rest() const { return outlet->rest->lanes[vl]; }
  // The one that it waits for.
  [[nodiscard]] RingHop next() const { return {rest().debtor->at, rest().debtor->vl}; }
  bool operator==(const RingHop&) const = default;

  template <typename Action>
  void for_each_in_ring(Action action) const {
    RingHop hop = *this;
    do {
      action(hop);
      hop = hop.next();
    } while (hop != *this);
  }
};

// Synthetic traffic, whose event is its end.
class Run : public Event, public Listed<Run> {
 public:
  virtual void end(Engine& engine) = 0;
  // The hops are valid during the call.
  virtual void deadlocked(RingHop first, std::uint64_t since_ps) = 0;
  [[nodiscard]] virtual bool lacks_host() const = 0;

 protected:
  Run() : Event(Kind::kRunEnd) {}
  ~Run() = default;
};

// A packet for an adapter or an agent, which gets it once the lock is released.
struct Delivery {
  Box<Held> cargo;
  Port* in = nullptr;
};

class Engine : Immovable {
 public:
  explicit Engine(const softib_timing& timing) : timing_(timing) {}

  // engine.cpp

  // Handles so many events that are due by a time, but none after one that gives the runner work
  // or has a delivery. False if none is due any more.
  bool run(std::uint64_t limit_ps, unsigned events, Runner& runner, Delivery& delivery);
  // As far as the next event allows.
  void idle_until(std::uint64_t time_ps);
  [[nodiscard]] std::uint64_t due_ps() { return queue_.earliest_ps(); }
  [[nodiscard]] bool is_idle() const { return pool.count() == 0 && runs.empty(); }

  void schedule(Event& event, std::uint64_t time_ps) {
    event.time_ps = time_ps;
    queue_.add(event);
  }

  // A packet with a copy of a burst of one, or null if there is no memory for it.
  Packet* load(const Burst& burst);
  // After Outlet::configure().
  void reconsider(Outlet& outlet);
  // Takes each packet out that a test picks, wherever it is, and counts nothing.
  template <typename Test>
  void withdraw(Test doomed);
  // Forgets the outlets that are gone.
  void sweep();

  // sending.cpp

  // Takes a source's next packet, if it is time for that.
  void pull(Source& source);
  // A packet starts at its outlet, which may be that of a switch's port 0.
  void launch(Packet& packet);

  // deadlock.cpp. Tells the runs of a deadlock, and the journal of each new one.
  void inspect();

  std::uint64_t now_ps = 0;
  Relaxed<std::uint64_t> shown_ps;  // The same, less often, for those without the lock.
  std::uint64_t packet_hops = 0;
  std::uint64_t cargo_bytes = 0;  // The weight of the packets that have one.
  PacketPool pool;
  Dice dice;
  List<Run> runs;
  Runner* runner = nullptr;  // During run(). Setting it to null ends the batch.

 private:
  // engine.cpp
  void handle(Event& event, Delivery& delivery);
  void schedule(Packet& packet, Event::Kind kind, std::uint64_t time_ps) {
    packet.kind = kind;
    schedule(packet, time_ps);
  }
  void finish(Packet& packet, bool arrived = false);
  void discard(Packet& packet, Port& port, DropReason reason);
  void flush(Outlet& outlet, unsigned vl, DropReason reason);
  void rest();
  [[nodiscard]] std::uint64_t switch_ps() const { return timing_.switch_ns * kNanosecondPs; }

  // sending.cpp
  void offer(Packet& packet);
  void enqueue(Packet& packet);
  void serve(Outlet& outlet);
  void send(Outlet& outlet, Packet& packet);
  void strike(Outlet& outlet, Packet& packet);
  void leave_source(Outlet& outlet, Packet& packet);
  void leave_buffer(Packet& packet, std::uint64_t time_ps);
  void take_credit(Packet& credit);

  // receiving.cpp
  void arrive(Packet& packet, Delivery& delivery);
  [[nodiscard]] bool is_sound(Outlet& in, const Packet& packet);
  void relay(Outlet& in, Packet& packet);
  void relay_to(Outlet& out, Packet& packet);
  void replicate(Outlet& in, Packet& packet);
  void deliver(Packet& packet, Delivery& delivery);

  // lifetimes.cpp
  void set_timer(Outlet& outlet, std::uint64_t time_ps);
  void expire(Outlet& outlet);
  void expire_front(Outlet& outlet, unsigned vl);

  // congestion.cpp
  void mark(Outlet& outlet, Packet& packet);
  void notify(Outlet& in, const Packet& marked);
  void take_notification(Outlet& in, const Packet& packet);
  Throttle& throttle_for(Outlet& outlet, const Packet& packet);
  std::uint64_t throttled_until(Outlet& outlet, const Packet& packet);

  // deadlock.cpp
  void find_stuck_lanes();
  void report_ring(RingHop first);
  void inspect_later();
  void inspect_before_discard();

  const softib_timing timing_;
  Event inspection_{Event::Kind::kInspection};
  std::uint64_t inspected_ps_ = 0;
  EventQueue queue_;
};

template <typename Test>
void Engine::withdraw(Test doomed) {
  using enum Event::Kind;
  pool.for_each([&](Packet& packet) {
    if (packet.kind == kCopied || packet.kind == kCredit || !doomed(packet)) {
      return;
    }
    if (packet.kind != kWaiting) {
      packet.unlink();
      return finish(packet);
    }
    // Those that stay keep their order within each input.
    Outlet& outlet = *packet.at;
    List<Event> queued;
    for (const unsigned vl = packet.vl; outlet.has_packets(vl);) {
      queued.push_back(outlet.pop(vl, now_ps, now_ps));
    }
    while (auto* each = static_cast<Packet*>(queued.pop_front())) {
      doomed(*each) ? finish(*each) : outlet.push(*each, now_ps);
    }
    // Serving it now could send a packet that is doomed but has yet to be found.
    if (outlet.waiting != 0 && !outlet.linked()) {
      schedule(outlet, std::max(now_ps, outlet.free_ps));
    }
  });
}

}  // namespace softib::fabric::timed
