// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a switch gets rid of packets that can't go on, IBA 18.2.5.4.
#include "fabric/time/engine.hpp"

namespace softib::fabric::timed {
namespace {

constexpr std::uint64_t kStalledLifetimes = 8;

std::uint64_t head_expiry_ps(const Outlet& outlet, const Lane& lane) {
  return saturating_sum(lane.wait.since_ps, outlet.head_life_ps);
}

// Where the head's lifetime is no longer than the switch's, it is the one that moves a blocked
// lane. The packets that have outlived the other then go when their turn comes.
std::uint64_t front_expiry_ps(const Outlet& outlet, const Lane& lane) {
  const std::uint64_t head_ps = head_expiry_ps(outlet, lane);
  return outlet.head_life_ps <= lifetime_ps(outlet.node->switching.life_time.get())
             ? head_ps
             : std::min(head_ps, lane.front().expiry_ps);
}

}  // namespace

// It is only ever brought forward. One that fires early finds nothing due, and is set again.
void Engine::set_timer(Outlet& outlet, std::uint64_t time_ps) {
  if (time_ps < outlet.timer_ps) {
    outlet.rest->cancel();
    schedule(*outlet.rest, outlet.timer_ps = std::max(time_ps, now_ps));
  }
}

[[gnu::noinline]] void Engine::expire(Outlet& outlet) {
  outlet.timer_ps = kNeverPs;
  for (unsigned vl = 0; vl < kDataLanes; ++vl) {
    while (outlet.has_packets(vl)) {
      if (const std::uint64_t due_ps = front_expiry_ps(outlet, outlet.lane(vl)); due_ps > now_ps) {
        set_timer(outlet, due_ps);
        break;
      }
      inspect_before_discard();
      expire_front(outlet, vl);
    }
  }
  serve(outlet);
}

void Engine::expire_front(Outlet& outlet, unsigned vl) {
  Lane& lane = outlet.lane(vl);
  const bool at_head = head_expiry_ps(outlet, lane) <= now_ps;
  discard(outlet.pop(vl, now_ps, now_ps), *outlet.port,
          at_head ? DropReason::kHeadOfQueue : DropReason::kSwitchLifetime);
  if (at_head && outlet.rest->stall_count != 0 && ++lane.expired >= outlet.rest->stall_count) {
    lane.expired = 0;
    outlet.may_be_stalled = true;
    outlet.rest->lanes[vl].stalled_until_ps = now_ps + kStalledLifetimes * outlet.head_life_ps;
    flush(outlet, vl, DropReason::kStalledLane);
  }
}

}  // namespace softib::fabric::timed
