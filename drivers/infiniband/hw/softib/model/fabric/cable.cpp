// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/cable.hpp"

#include <algorithm>

#include "fabric/drop.hpp"
#include "fabric/fabric.hpp"
#include "fabric/forward.hpp"

namespace softib::fabric {
namespace {

constinit LockClass cable_class{"softib_cable", {}};

static_assert(sizeof(PacketBuffer) == SOFTIB_MAX_PACKET_BYTES);

// Packets that a worker delivers in each direction before it lets other work run.
constexpr unsigned kBatchPackets = 64;

}  // namespace

// A copy of a packet that is still on its way.
struct Cable::Held : Link<Held> {
  Burst packet;
  Array<std::byte> bytes;
  Extent extent;
  std::uint64_t entered_ns = 0;
  std::uint32_t flushes = 0;
  std::uint8_t hops = 0;
};

// SplitMix64, which gives a good sequence from any seed.
std::uint64_t Cable::Direction::random() {
  std::uint64_t mixed = random_state += 0x9e37'79b9'7f4a'7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58'476d'1ce4'e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d0'49bb'1331'11eb;
  return mixed ^ mixed >> 31;
}

bool Cable::Direction::chance(std::uint32_t probability) {
  return probability != 0 && random() % SOFTIB_PROBABILITY_ONE < probability;
}

Cable::Cable(Port& end) : lock_(cable_class) {
  // A seed then means the same, whichever end was named.
  directions_[0].from = std::min(&end, end.peer);
  directions_[1].from = std::max(&end, end.peer);
  for (Direction& direction : directions_) {
    direction.cable = direction.from->cable = this;
  }
}

Cable::~Cable() {
  work_.stop();
  for (Direction& direction : directions_) {
    SOFTIB_CHECK(direction.parked.empty());
    while (Held* held = direction.held.pop_front()) {
      Destroy()(held);
    }
  }
  while (softib_tap* tap = taps_.pop_front()) {
    tap->cable = nullptr;
    tap->ops->ended(tap->context);
  }
}

std::uint32_t Cable::clear_run(const Port& from, std::uint32_t packets) {
  const Guard guard(lock_);
  Direction& direction = direction_from(from);
  if (tap_count_ != 0 || fault_.delay_ns != 0 || direction.held_count != 0) {
    return 1;
  }
  // The draws for a packet that goes alone are left for carry() to make again.
  const std::uint64_t start = direction.random_state;
  std::uint64_t after_run = start;
  std::uint32_t run = 0;
  for (; run < packets && !direction.chance(fault_.loss) && !direction.chance(fault_.corrupt);
       ++run) {
    after_run = direction.random_state;
  }
  direction.random_state = run > 1 ? after_run : start;
  return std::max(run, 1U);
}

Cable::Fate Cable::carry(const Port& from, const Burst& packet, std::uint8_t hops) {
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
Cable::Fate Cable::damage(Direction& direction, const Burst& packet) {
  Fate fate = direction.chance(fault_.loss) ? Fate::kLost : Fate::kAcross;
  const bool corrupt = fate == Fate::kAcross && direction.chance(fault_.corrupt);
  if (!corrupt && tap_count_ == 0) {
    return fate;
  }
  const std::span<std::uint8_t> bytes = encode_packet(packet, wire_);
  if (corrupt) {
    const std::uint64_t bit = direction.random() % (bytes.size() * 8);
    bytes[bit / 8] ^= 1U << bit % 8;
    Burst received;
    Extent payload;
    if (decode_packet(bytes, received, payload) != Decoded::kOk) {
      fate = Fate::kBadCrc;
    }
  }
  for (softib_tap* tap = taps_.front(); tap != nullptr; tap = taps_.next(*tap)) {
    tap->ops->packet(tap->context, bytes.data(), static_cast<std::uint32_t>(bytes.size()),
                     tap->port == direction.from);
  }
  return fate;
}

bool Cable::hold_back(Direction& direction, const Burst& packet, std::uint8_t hops) {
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
  direction.held.push_back(*held.release());
  if (direction.held_count++ == 0) {
    update();
  }
  return true;
}

std::uint32_t Cable::admit(Port& from, std::uint32_t packets, Sender& sender) {
  Direction& direction = direction_from(from);
  for (;;) {
    {
      const Guard guard(lock_);
      const std::uint32_t room = kParkingPackets - std::min(direction.held_count, kParkingPackets);
      if (room >= packets) {
        return packets;
      }
      if (sender.parked_on.get() == nullptr) {
        sender.parked_on.set(&direction);
        direction.parked.push_back(sender);
      }
      if (sender.parked_on.get() == &direction) {
        from.counters.add(SOFTIB_COUNTER_XMIT_WAIT, 1);
        return room;
      }
    }
    // It waits for another cable, whose resume() may have come already.
    unpark(sender);
  }
}

void Cable::unpark(Sender& sender) {
  while (auto* direction = static_cast<Direction*>(sender.parked_on.get())) {
    const Guard guard(direction->cable->lock_);
    if (sender.parked_on.get() == direction) {
      sender.unlink();
      sender.parked_on.set(nullptr);
    }
  }
}

softib_fault Cable::fault() {
  const Guard guard(lock_);
  return fault_;
}

void Cable::set_fault(const softib_fault& fault) {
  const Guard guard(lock_);
  fault_ = fault;
  directions_[0].random_state = fault.seed;
  directions_[1].random_state = ~fault.seed;
  update();
}

bool Cable::add_tap(softib_tap& tap) {
  const Guard guard(lock_);
  if (tap_count_ == SOFTIB_MAX_TAPS) {
    return false;
  }
  ++tap_count_;
  tap.cable = this;
  taps_.push_back(tap);
  update();
  return true;
}

void Cable::remove_tap(softib_tap& tap) {
  const Guard guard(lock_);
  --tap_count_;
  tap.unlink();
  update();
}

void Cable::flush() {
  const Guard guard(lock_);
  ++flushes_;
  update();
}

std::uint64_t Cable::due_ns(const Held& held) const {
  return held.flushes == flushes_ ? held.entered_ns + fault_.delay_ns : 0;
}

void Cable::on_work() {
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
bool Cable::deliver_next(Direction& direction) {
  Held* held = nullptr;
  bool flushed = false;
  {
    const Guard guard(lock_);
    held = direction.held.front();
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
    --direction.held_count;
    while (direction.held_count <= kParkingPackets / 2 && !direction.parked.empty()) {
      Sender* sender = direction.parked.pop_front();
      sender->resume();
      // Last, since unpark() takes this as leave to free the sender.
      sender->parked_on.set(nullptr);
    }
  }
  Destroy()(held);
  runner.run();
  return true;
}

// Sets the timer for the next packet, and takes a cable that has nothing to do off the data path.
void Cable::update() {
  lock_.assert_held();
  constexpr std::uint64_t kNever = ~std::uint64_t{0};
  std::uint64_t next_ns = kNever;
  for (const Direction& direction : directions_) {
    if (const Held* held = direction.held.front()) {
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
