// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/timeline.hpp"

#include "fabric/journal/drop.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric::timed {
namespace {

constinit LockClass timeline_class{"softib_timeline", {}};

constexpr unsigned kEventsPerStep = 128;
// An event takes about as long as copying so many bytes.
constexpr std::uint32_t kEventCost = 1024;

// The events' nanoseconds and the counters' ticks both start anew after so long.
constexpr std::uint64_t kCommonPeriodPs = 128'000;

}  // namespace

Timeline::Timeline(const softib_timing& timing)
    : Stepper(lock_, SOFTIB_OS_WORK_URGENT, SOFTIB_OS_WORK_BULK),
      timing_(timing),
      lock_(timeline_class),
      pace_(timing.slowdown),
      engine_(timing) {
  pace_.start_at(0);
  free_until_ps_.set(is_paced() ? kNeverPs : 0);
}

Timeline::~Timeline() {
  while (softib_traffic* traffic = traffics.pop_front()) {
    traffic->timeline = nullptr;
  }
  drain();
  stop_work();
}

Timeline::Access::Access(Timeline& timeline) : timeline_(timeline) {
  timeline_.lock_.lock();
  timeline_.catch_up();
}

Timeline::Access::~Access() {
  timeline_.await_next_event();
  timeline_.lock_.unlock();
}

std::uint64_t Timeline::time_ns() const {
  return std::max(engine_.shown_ps.get(), std::min(pace_.allowed_ps(), free_until_ps_.get())) /
         kNanosecondPs;
}

std::uint64_t Timeline::wall_time_of(std::uint64_t deadline_ns) const {
  return pace_.wall_time_after(elapsed(time_ns(), deadline_ns));
}

// While it is stepping, what an event provokes happens at that event's time.
void Timeline::catch_up() {
  if (!stepping_ && is_paced()) {
    engine_.idle_until(pace_.allowed_ps());
  }
}

void Timeline::await_next_event() {
  if (stepping_) {
    return;
  }
  const std::uint64_t due_ps = engine_.due_ps();
  free_until_ps_.set(is_paced() ? due_ps : 0);
  if (due_ps == kNeverPs) {
    return;
  }
  if (is_paced()) {
    work_.queue_by(pace_.wall_time_after(elapsed(pace_.allowed_ps(), due_ps) / kNanosecondPs));
  } else {
    work_.queue();
  }
}

void Timeline::on_work(Runner& runner) {
  const Guard guard(lock_);
  work_.check_timer();
  catch_up();
  stepping_ = true;
  free_until_ps_.set(0);
  wake(runner);
}

bool Timeline::step(Runner& runner) {
  const ReadSection section;
  Delivery delivery;
  bool more = false;
  {
    const Guard guard(lock_);
    const std::uint64_t limit_ps =
        is_paced() ? pace_.keep_near(std::max(engine_.due_ps(), engine_.now_ps)) : kNeverPs;
    const bool was_idle = engine_.is_idle();
    more = engine_.run(limit_ps, kEventsPerStep, runner, delivery);
    window_end_ps_ = was_idle ? window_end_ps_ : engine_.now_ps;
    if (!more) {
      stepping_ = false;
      await_next_event();
      leave_runner();
    }
  }
  // A delivery is never a runner's last step, so the fabric outlives it.
  if (Held* cargo = delivery.cargo.get()) {
    const Extent extent = Extent::at(cargo->buffer.data(), cargo->length);
    cargo->headers.payload = Payload(extent);
    runner.spend(cargo->length);
    end_way(*delivery.in, cargo->headers, runner);
  } else {
    runner.spend(kEventsPerStep * kEventCost);
  }
  return more;
}

void Timeline::count_qps(int change) {
  const Access engine(*this);
  if (!is_paced()) {
    pace_.start_at(engine->now_ps);
  }
  qps_ += change;
}

void Timeline::query(softib_clock& clock) {
  const Access engine(*this);
  clock = {
      .time_ns = engine->now_ps / kNanosecondPs,
      .window_ns = elapsed(window_start_ps_, engine->is_idle() ? window_end_ps_ : engine->now_ps) /
                   kNanosecondPs,
      .waited_ns = pace_.waited_ns(),
      .packet_hops = engine->packet_hops,
      .paced = is_paced(),
      .behind = pace_.is_behind()};
}

void Timeline::send(Port& port, const Burst& packet) {
  const Access engine(*this);
  if (Packet* loaded = engine->load(packet)) {
    loaded->at = &outlet_of(port);
    engine->launch(*loaded);
  } else {
    fabric::drop(port, packet, DropReason::kCableFull);
  }
}

void Timeline::configure(Port& port) {
  if (port.number != 0) {
    const Access engine(*this);
    outlet_of(port).configure(timing_);
    engine->reconsider(outlet_of(port));
  }
}

void Timeline::settle(Port& port) {
  const Access engine(*this);
  outlet_of(port).settle(engine->now_ps);
}

void Timeline::describe(const Port& port, softib_port_state& state) {
  const Access engine(*this);
  const Outlet& outlet = outlet_of(port);
  state.wait_ns =
      elapsed(outlet.rest->waited_before_ps, outlet.waited_ps(engine->now_ps)) / kNanosecondPs;
  state.crowded_ns = outlet.crowded_ps / kNanosecondPs;
}

void Timeline::forget(Node& node) {
  const Access engine(*this);
  for (const Port& port : node.all_ports()) {
    Outlet& outlet = outlet_of(port);
    outlet.gone = true;
    outlet.cancel();
    outlet.rest->cancel();
  }
}

void Timeline::sweep() { Access(*this)->sweep(); }

void Timeline::start_afresh(Nodes nodes, std::uint64_t seed) {
  {
    const Access engine(*this);
    if (!engine->runs.empty()) {
      return;
    }
    if (engine->is_idle() && !is_paced()) {
      engine->now_ps += kCommonPeriodPs - engine->now_ps % kCommonPeriodPs;
    }
    engine->dice = {seed};
    window_start_ps_ = window_end_ps_ = engine->now_ps;
  }
  for (const Node* node : nodes) {
    {
      const Access engine(*this);
      for (const Port& port : node->all_ports()) {
        Outlet& outlet = outlet_of(port);
        outlet.rest->waited_before_ps = outlet.waited_ps(engine->now_ps);
        outlet.crowded_ps = 0;
        if (engine->is_idle()) {
          outlet.restart();
        }
      }
    }
    softib_os_yield();
  }
}

}  // namespace softib::fabric::timed
