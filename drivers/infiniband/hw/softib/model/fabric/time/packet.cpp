// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/packet.hpp"

#include "fabric/journal/drop.hpp"
#include "fabric/time/source.hpp"

namespace softib::fabric::timed {
namespace {

// The payload of each packet that has no cargo.
constexpr std::array<std::uint8_t, mtu_bytes(kMtu4096)> kZeroes{};

}  // namespace

void Packet::describe(const Burst& burst) {
  sl = burst.sl;
  marks = burst.marks;
  dlid = burst.dlid;
  slid = burst.slid;
  p_key = burst.p_key;
  bytes = static_cast<std::uint16_t>(encoded_bytes(burst));
  payload_bytes = static_cast<std::uint16_t>(burst.payload.length());
  static_rate = burst.static_rate;
}

Burst Packet::burst(Extent& extent) const {
  Burst made;
  if (cargo) {
    made = cargo->headers;
  } else {
    made.service = is_notification() ? Service::kCnp : Service::kUc;
    made.last = !is_notification();  // A CNP has the low bits of a first packet's opcode.
    made.sl = sl;
    made.dlid = dlid;
    made.slid = slid;
    made.p_key = p_key;
    made.dest_qp = source->qpn;
    made.psn = psn & kPsnMask;
  }
  extent = Extent::at(cargo ? cargo->buffer.data() : kZeroes.data(), payload_bytes);
  made.payload = Payload(extent);
  made.vl = vl;
  made.marks = marks;
  return made;
}

[[gnu::noinline]] void drop(Port& port, const Packet& packet, DropReason reason) {
  Extent extent;
  fabric::drop(port, packet.burst(extent), reason);
}

PacketPool::~PacketPool() {
  SOFTIB_CHECK(count_ == 0);
  while (chunks_ != nullptr) {
    Destroy()(std::exchange(chunks_, chunks_->next));
  }
}

void PacketPool::thread(Chunk& chunk) {
  for (Packet& packet : chunk.packets) {
    packet.behind = std::exchange(free_, &packet);
  }
}

[[gnu::noinline]] bool PacketPool::grow() {
  Chunk* chunk = count_ < kMaxPackets ? make_box<Chunk>(Alloc::kNoWait).release() : nullptr;
  if (chunk != nullptr) {
    chunk->next = std::exchange(chunks_, chunk);
    thread(*chunk);
  }
  return chunk != nullptr;
}

Packet& PacketPool::take_free() {
  ++count_;
  return *new (std::exchange(free_, free_->behind)) Packet;
}

void PacketPool::free(Packet& packet) {
  --count_;
  packet.cargo.reset();
  packet.kind = Event::Kind::kFree;
  packet.behind = std::exchange(free_, &packet);
}

void PacketPool::shrink() {
  if (chunks_ != nullptr && chunks_->next != nullptr) {
    while (chunks_->next != nullptr) {
      Destroy()(std::exchange(chunks_, chunks_->next));
    }
    free_ = nullptr;
    thread(*chunks_);
  }
}

}  // namespace softib::fabric::timed
