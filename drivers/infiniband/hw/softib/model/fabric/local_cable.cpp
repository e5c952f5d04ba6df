// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/local_cable.hpp"

#include <algorithm>

#include "fabric/drop.hpp"
#include "fabric/fabric.hpp"
#include "fabric/forward.hpp"

namespace softib::fabric {
namespace {

// Packets that a worker delivers in each direction before it lets other work run.
constexpr unsigned kBatchPackets = 64;

}  // namespace

// A copy of a packet that is still on its way.
struct LocalCable::Held : Listed<Held> {
  Burst packet;
  Array<std::byte> bytes;
  Extent extent;
  std::uint64_t entered_ns = 0;
  std::uint32_t flushes = 0;
  std::uint8_t hops = 0;
};

// With the ends in a fixed order, a seed means the same whichever end was named.
LocalCable::LocalCable(Port& end) : Cable(std::min(&end, end.peer), std::max(&end, end.peer)) {
  end.cable = end.peer->cable = this;
}

LocalCable::~LocalCable() {
  work_.stop();
  for (List<Held>& queue : held_) {
    while (Held* held = queue.pop_front()) {
      Destroy()(held);
    }
  }
}

std::uint32_t LocalCable::clear_run(const Port& from, std::uint32_t packets) {
  const Guard guard(lock_);
  Direction& direction = direction_from(from);
  if (tap_count_ != 0 || fault_.delay_ns != 0 || direction.held_count != 0) {
    return 1;
  }
  // The draws for a packet that goes alone are left for carry() to make again.
  const std::uint64_t start = direction.random_state;
  std::uint64_t after_run = start;
  std::uint32_t run = 0;
  for (; run < packets && direction.draw(fault_) == Fate::kAcross; ++run) {
    after_run = direction.random_state;
  }
  direction.random_state = run > 1 ? after_run : start;
  return std::max(run, 1U);
}

Cable::Fate LocalCable::carry(const Port& from, const Burst& packet, std::uint8_t hops,
                              Runner& /*runner*/) {
  if (packet.packets > 1) {
    return Fate::kAcross;
  }
  const Guard guard(lock_);
  Direction& direction = direction_from(from);
  if (direction.held_count >= kMaxPackets) {
    return Fate::kNoRoom;
  }
  const Fate fate = damage(direction, packet);
  if (fate != Fate::kAcross || (fault_.delay_ns == 0 && direction.held_count == 0)) {
    return fate;
  }
  return hold_back(direction, packet, hops) ? Fate::kHeldBack : Fate::kNoRoom;
}

// Applies loss and corruption, and shows the result to the taps.
Cable::Fate LocalCable::damage(Direction& direction, const Burst& packet) {
  const Fate fate = direction.draw(fault_);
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

bool LocalCable::hold_back(Direction& direction, const Burst& packet, std::uint8_t hops) {
  const std::uint32_t length = packet.payload.length();
  Box<Held> held = make_box<Held>(Alloc::kNoWait);
  if (!held) {
    return false;
  }
  held->bytes = Array<std::byte>::make(length, Alloc::kNoWait);
  if (held->bytes.size() != length) {
    return false;
  }
  packet.payload.copy_to(held->bytes.data());
  held->extent = Extent::at(held->bytes.data(), length);
  held->packet = packet;
  held->packet.payload = Payload(held->extent);
  held->entered_ns = now_ns();
  held->flushes = flushes_;
  held->hops = hops;
  held_in(direction).push_back(*held.release());
  if (direction.held_count++ == 0) {
    update();
  }
  return true;
}

void LocalCable::flush() {
  const Guard guard(lock_);
  ++flushes_;
  update();
}

std::uint64_t LocalCable::due_ns(const Held& held) const {
  return held.flushes == flushes_ ? held.entered_ns + fault_.delay_ns : 0;
}

void LocalCable::on_work() {
  agent::Common& common = *directions_[0].from->node->common;
  if (!common.enter()) {
    return;
  }
  for (Direction& direction : directions_) {
    for (unsigned i = 0; i < kBatchPackets && deliver_next(direction); ++i) {
    }
  }
  {
    const Guard guard(lock_);
    update();
  }
  common.leave();
}

// False if no packet is due.
bool LocalCable::deliver_next(Direction& direction) {
  Held* held = nullptr;
  bool flushed = false;
  {
    const Guard guard(lock_);
    held = held_in(direction).front();
    if (held == nullptr || due_ns(*held) > now_ns()) {
      return false;
    }
    flushed = held->flushes != flushes_;
  }

  Runner runner;
  {
    const ReadSection section;
    if (flushed) {
      drop(*direction.from, held->packet, DropReason::kNotActive);
    } else {
      arrive(*direction.from->peer, held->packet, held->hops, runner);
    }
  }

  {
    const Guard guard(lock_);
    held->unlink();
    direction.let_go();
  }
  Destroy()(held);
  runner.run();
  return true;
}

// Sets the timer for the next packet, and takes a cable that has nothing to do off the data path.
void LocalCable::update() {
  lock_.assert_held();
  std::uint64_t next_ns = kNever;
  for (const Direction& direction : directions_) {
    if (const Held* held = held_in(direction).front()) {
      next_ns = std::min(next_ns, due_ns(*held));
    }
  }
  if (next_ns <= now_ns()) {
    work_.queue();
  } else if (next_ns != kNever) {
    work_.queue_at(next_ns);
  }

  // Once its delay is cleared, a cable goes on holding packets back until it has drained.
  const bool holds_back = next_ns != kNever || fault_.delay_ns != 0;
  if (std::exchange(holds_back_, holds_back) != holds_back) {
    directions_[0].from->node->fabric->count_delaying_cables(holds_back ? 1 : -1);
  }
  const bool needed = holds_back || tap_count_ != 0 || fault_.loss != 0 || fault_.corrupt != 0;
  for (const Direction& direction : directions_) {
    direction.from->disturbed.set(needed ? this : nullptr);
  }
}

}  // namespace softib::fabric
