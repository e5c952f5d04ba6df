// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/link/faulty_link.hpp"

#include <algorithm>

#include "fabric/journal/drop.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric {
namespace {

// Packets that a worker delivers in each direction before it lets other work run.
constexpr unsigned kBatchPackets = 64;

}  // namespace

QueuedLink* FaultyLink::need(Link& link) {
  if (QueuedLink* queued = link.queued()) {
    return queued;
  }
  FaultyLink* made = make_box<FaultyLink>(Alloc::kNoIo, link).release();
  if (made != nullptr) {
    for (Port* end : made->ends_) {
      end->link.set(made);
    }
    retire(Box<Link>(&link));
  }
  return made;
}

FaultyLink::FaultyLink(const Link& plain) : QueuedLink(plain.ends_, plain.rate_) {
  hindrances_ = plain.hindrances_;
}

std::uint32_t FaultyLink::clear_run(const Port& from, std::uint32_t packets) {
  const Guard guard(lock_);
  Direction& direction = direction_from(from);
  if (tap_count_ != 0 || fault_.delay_ns != 0 || direction.count() != 0) {
    return 1;
  }
  // The draws for a packet that goes alone are left for carry() to make again.
  const Dice start = direction.dice;
  Dice after_run = start;
  std::uint32_t run = 0;
  for (; run < packets && direction.dice.draw(fault_) == Fate::kAcross; ++run) {
    after_run = direction.dice;
  }
  direction.dice = run > 1 ? after_run : start;
  return std::max(run, 1U);
}

Fate FaultyLink::carry(const Port& from, const Burst& packet, std::uint8_t hops,
                       Runner& /*runner*/) {
  if (packet.packets > 1) {
    return Fate::kAcross;
  }
  const Guard guard(lock_);
  Direction& direction = direction_from(from);
  if (direction.count() >= DelayQueue::kMaxPackets) {
    return Fate::kNoRoom;
  }
  const Fate fate = damage(direction, packet);
  if (fate != Fate::kAcross || (fault_.delay_ns == 0 && direction.count() == 0)) {
    return fate;
  }
  Box<Held> held = Held::make(packet.payload.length());
  if (!held) {
    return Fate::kNoRoom;
  }
  packet.payload.copy_to(held->buffer.data());
  held->headers = packet;
  held->hops = hops;
  direction.push(std::move(held));
  if (direction.count() == 1) {
    update();
  }
  return Fate::kHeldBack;
}

Fate FaultyLink::strike(const Port& from, const Burst& packet) {
  const Guard guard(lock_);
  return damage(direction_from(from), packet);
}

Fate FaultyLink::damage(Direction& direction, const Burst& packet) {
  const Fate fate = direction.dice.draw(fault_);
  if (fate != Fate::kBadCrc && tap_count_ == 0) {
    return fate;
  }
  const std::span<std::uint8_t> bytes = encode_packet(packet, wire_);
  expose(direction, fate, bytes);
  Burst received;
  Extent payload;
  const bool unnoticed =
      fate == Fate::kBadCrc && decode_packet(bytes, received, payload) == Decoded::kOk;
  return unnoticed ? Fate::kAcross : fate;
}

void FaultyLink::retrain(LinkDowned counting, std::uint64_t parting_reply) {
  Link::retrain(counting, parting_reply);
  lose_held_packets();
}

void FaultyLink::lose_held_packets() {
  for (Direction& direction : directions_) {
    List<Held> lost;
    {
      const Guard guard(lock_);
      while (Box<Held> held = direction.pop()) {
        lost.push_back(*held.release());
      }
      update();
    }
    while (const Box<Held> held{lost.pop_front()}) {
      drop(*direction.from, held->headers, DropReason::kNotActive);
    }
  }
}

void FaultyLink::close() {
  QueuedLink::close();
  lose_held_packets();
  work_.stop();
  shared().delaying_links -= holds_back_ ? 1 : 0;
}

void FaultyLink::on_work() {
  for (Direction& direction : directions_) {
    for (unsigned i = 0; i < kBatchPackets && deliver_next(direction); ++i) {
    }
  }
  const Guard guard(lock_);
  update();
}

// False if no packet is due. One keeps its room until it has arrived, so that none overtakes it.
bool FaultyLink::deliver_next(Direction& direction) {
  Box<Held> held;
  {
    const Guard guard(lock_);
    if (!direction.is_due()) {
      return false;
    }
    held = direction.take();
  }
  const Extent extent = Extent::at(held->buffer.data(), held->length);
  held->headers.payload = Payload(extent);
  Runner runner;
  {
    const ReadSection section;
    arrive(*far_end(*direction.from), held->headers, held->hops, runner);
  }
  {
    const Guard guard(lock_);
    direction.let_go();
  }
  runner.run();
  return true;
}

// Sets the timer for the next packet, and takes a link that has nothing to do off the data path.
void FaultyLink::update() {
  lock_.assert_held();
  const std::uint64_t next_ns = std::min(directions_[0].due_ns(), directions_[1].due_ns());
  if (next_ns <= now_ns()) {
    work_.queue();
  } else if (next_ns != DelayQueue::kNever) {
    work_.queue_at(next_ns);
  }

  // Once its delay is cleared, a link goes on holding packets back until it has drained.
  const bool holds_back =
      fault_.delay_ns != 0 || directions_[0].count() != 0 || directions_[1].count() != 0;
  if (std::exchange(holds_back_, holds_back) != holds_back) {
    shared().delaying_links += holds_back ? 1 : -1;
  }
  plain_.set(!holds_back && tap_count_ == 0 && fault_.loss == 0 && fault_.corrupt == 0);
}

}  // namespace softib::fabric
