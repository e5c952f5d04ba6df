// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/link/queued_link.hpp"

#include "base/random.hpp"

namespace softib::fabric {
namespace {

constinit LockClass link_class{"softib_link", {}};

static_assert(sizeof(PacketBuffer) == SOFTIB_MAX_PACKET_BYTES);

}  // namespace

std::uint64_t Dice::roll() { return random_at(std::exchange(state, state + kRandomStride), 0); }

Fate Dice::draw(const softib_fault& fault) {
  const auto chance = [this](std::uint32_t probability) {
    return probability != 0 && roll() % SOFTIB_PROBABILITY_ONE < probability;
  };
  if (chance(fault.loss)) {
    return Fate::kLost;
  }
  return chance(fault.corrupt) ? Fate::kBadCrc : Fate::kAcross;
}

QueuedLink::QueuedLink(const Ends& ends, agent::LinkRate rate)
    : Link(ends, rate), lock_(link_class), directions_{{{lock_, ends[0]}, {lock_, ends[1]}}} {}

QueuedLink::~QueuedLink() {
  while (softib_tap* tap = taps_.pop_front()) {
    tap->link = nullptr;
    tap->ops->ended(tap->context);
  }
}

void QueuedLink::expose(Direction& direction, Fate fate, std::span<std::uint8_t> bytes) {
  if (fate == Fate::kBadCrc) {
    const std::uint64_t bit = direction.dice.roll() % (bytes.size() * 8);
    bytes[bit / 8] ^= 1U << bit % 8;
  }
  for (softib_tap* tap = taps_.front(); tap != nullptr; tap = taps_.next(*tap)) {
    tap->ops->packet(tap->context, bytes.data(), static_cast<std::uint32_t>(bytes.size()),
                     tap->port == direction.from);
  }
}

std::uint32_t QueuedLink::admit(Port& from, std::uint8_t vl, std::uint32_t packets,
                                Sender& sender) {
  DelayQueue& queue = direction_from(from);
  // If it waits for another link, that one's resume() may have come already.
  for (;; DelayQueue::unpark(sender)) {
    const Guard guard(lock_);
    const std::uint32_t room = queue.admit(packets, sender);
    if (room == packets || queue.count() == 0) {
      return room;
    }
    if (sender.parked_on.get() == &queue) {
      from.counters.add(SOFTIB_COUNTER_XMIT_WAIT, 1);
      from.counters.details.add(agent::Detail::kXmitWaitVl + vl, 1);
      return room;
    }
  }
}

void QueuedLink::describe(const Port& end, softib_port_state& state) {
  Link::describe(end, state);
  state.fault = fault_;
}

void QueuedLink::set_fault(const softib_fault& fault) {
  {
    const Guard guard(lock_);
    fault_ = fault;
    directions_[0].delay_ns = directions_[1].delay_ns = fault.delay_ns;
    directions_[0].dice = {fault.seed};
    directions_[1].dice = {~fault.seed};
    update();
  }
  const agent::LinkRate limit{fault.width != 0 ? fault.width : kNoLimit.width,
                              fault.speed != 0 ? fault.speed : kNoLimit.speed};
  if (std::exchange(limit_, limit) != limit) {
    retrain(LinkDowned::kCounted);
  }
  // Cables that are given one seed must not all fall together.
  flap_dice_ = {fault.seed ^ ends_[0]->node->guid << 8 ^ ends_[0]->number};
  enter_flap_phase(false);
}

void QueuedLink::enter_flap_phase(bool down) {
  hinder(kFlapping, down);
  if (fault_.flap_period_ns != 0) {
    const std::uint64_t mean_ns =
        down ? fault_.flap_down_ns : fault_.flap_period_ns - fault_.flap_down_ns;
    flap_due_ns_ =
        now_ns() + (fault_.flap_random ? mean_ns / 2 + flap_dice_.roll() % mean_ns : mean_ns);
    flap_work_.queue_at(flap_due_ns_);
  }
}

// The timer may be that of an earlier fault.
void QueuedLink::on_flap_work() {
  const Guard guard(shared().mutex);
  if (fault_.flap_period_ns != 0 && now_ns() >= flap_due_ns_) {
    enter_flap_phase((hindrances_ & kFlapping) == 0);
  }
}

bool QueuedLink::add_tap(softib_tap& tap) {
  const Guard guard(lock_);
  if (tap_count_ == SOFTIB_MAX_TAPS) {
    return false;
  }
  ++tap_count_;
  tap.link = this;
  taps_.push_back(tap);
  update();
  return true;
}

void QueuedLink::remove_tap(softib_tap& tap) {
  const Guard guard(lock_);
  --tap_count_;
  tap.unlink();
  update();
}

}  // namespace softib::fabric
