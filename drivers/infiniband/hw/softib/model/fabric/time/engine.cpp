// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The loop of events, and the ends of packets.
#include "fabric/time/engine.hpp"

#include <bit>

#include "base/flatten.hpp"
#include "fabric/switch/rules.hpp"
#include "fabric/time/prefetch.hpp"

namespace softib::fabric::timed {
namespace {

// Senders are parked long before this, unless many leave their packets behind in a deadlock.
constexpr std::uint64_t kMostCargoBytes = 512U << 20;
// With fewer, they and their ports stay in the caches.
constexpr std::uint32_t kCachedPackets = 4096;

}  // namespace

SOFTIB_FLATTEN bool Engine::run(std::uint64_t limit_ps, unsigned events, Runner& its_runner,
                                Delivery& delivery) {
  runner = &its_runner;
  bool more = true;
  for (; more && events != 0 && runner != nullptr; --events) {
    // Timers would only move the clock.
    Event* event = is_idle() ? nullptr : queue_.pop(limit_ps);
    more = event != nullptr;
    if (more) {
      if (pool.count() > kCachedPackets) {
        prefetch(queue_.coming());
      }
      now_ps = event->time_ps;
      handle(*event, delivery);
    }
  }
  runner = nullptr;
  shown_ps.set(now_ps);
  if (is_idle()) {
    rest();
  }
  return more;
}

void Engine::handle(Event& event, Delivery& delivery) {
  using enum Event::Kind;
  switch (event.kind) {
    case kArrival:
      return arrive(static_cast<Packet&>(event), delivery);
    case kRelayed:
      return offer(static_cast<Packet&>(event));
    case kDelivery:
      return deliver(static_cast<Packet&>(event), delivery);
    case kCredit:
      return take_credit(static_cast<Packet&>(event));
    case kTurn:
      return serve(static_cast<Outlet&>(event));
    case kLifetime:
      return expire(*static_cast<Outlet::Rest&>(event).outlet);
    case kSource:
      return pull(static_cast<Source&>(event));
    case kInspection:
      return inspect();
    default:
      SOFTIB_CHECK(event.kind == kRunEnd);
      return static_cast<Run&>(event).end(*this);
  }
}

[[gnu::noinline]] void Engine::rest() {
  while (Event* event = queue_.take_any()) {
    if (event->kind == Event::Kind::kLifetime) {
      static_cast<Outlet::Rest*>(event)->outlet->timer_ps = kNeverPs;
    }
  }
  pool.shrink();
}

[[gnu::noinline]] Packet* Engine::load(const Burst& burst) {
  Box<Held> cargo = cargo_bytes < kMostCargoBytes ? Held::make(burst.payload.length()) : nullptr;
  Packet* packet = cargo ? pool.make() : nullptr;
  if (packet != nullptr) {
    burst.payload.copy_to(cargo->buffer.data());
    cargo->headers = burst;
    packet->describe(burst);
    packet->cargo = std::move(cargo);
    cargo_bytes += packet->weight();
  }
  return packet;
}

void Engine::idle_until(std::uint64_t time_ps) {
  now_ps = std::max(now_ps, std::min(time_ps, due_ps()));
  shown_ps.set(now_ps);
}

[[gnu::noinline]] void Engine::finish(Packet& packet, bool arrived) {
  leave_buffer(packet, now_ps);
  cargo_bytes -= packet.cargo ? packet.weight() : 0;
  if (Source* source = packet.source) {
    // A port that drops all that it is given would otherwise take it in no time.
    if (packet.hops == 0 && packet.kind != Event::Kind::kBacklogged && !packet.is_notification()) {
      source->has_queued = false;
      source->free_ps = now_ps + kMicrosecondPs;
      pull(*source);
    }
    --source->packets;
    source->ended(*this, packet, arrived);
  }
  pool.free(packet);
}

[[gnu::noinline]] void Engine::discard(Packet& packet, Port& port, DropReason reason) {
  drop(port, packet, reason);
  finish(packet);
}

void Engine::flush(Outlet& outlet, unsigned vl, DropReason reason) {
  while (outlet.has_packets(vl)) {
    discard(outlet.pop(vl, now_ps, now_ps), *outlet.port, reason);
  }
}

void Engine::reconsider(Outlet& outlet) {
  if (outlet.waiting == 0) {
    return;
  }
  if (outlet.far == nullptr || !rules::sends_data(*outlet.port)) {
    while (outlet.waiting != 0) {
      flush(outlet, std::countr_zero(outlet.waiting), DropReason::kNotActive);
    }
  } else if (outlet.in_switch) {
    set_timer(outlet, now_ps);
  }
  serve(outlet);
}

void Engine::sweep() {
  for (Run* next = runs.front(); next != nullptr;) {
    if (Run& run = *std::exchange(next, runs.next(*next)); run.lacks_host()) {
      run.end(*this);
    }
  }
  pool.for_each([this](Packet& packet) {
    if (packet.from == nullptr || !packet.from->gone) {
      return;
    }
    packet.from = nullptr;
    if (packet.kind == Event::Kind::kCredit) {
      packet.unlink();
      pool.free(packet);
    }
  });
  withdraw([](const Packet& packet) { return packet.at->gone; });
}

}  // namespace softib::fabric::timed
