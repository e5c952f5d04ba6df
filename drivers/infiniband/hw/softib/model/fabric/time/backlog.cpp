// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/time/backlog.hpp"

#include "fabric/journal/drop.hpp"

namespace softib::fabric::timed {
namespace {

// A sender is parked at this weight, and resumed at half of it.
constexpr std::uint32_t kFullWeight = kBurstBytes;
// With more than this in the whole fabric, each sender has one packet at a time.
constexpr std::uint64_t kCrowdedBytes = 16U << 20;

}  // namespace

std::uint32_t Backlog::room_for(const Engine& engine, const Burst& burst) const {
  if (engine.cargo_bytes >= kCrowdedBytes) {
    return packets_.empty() ? 1 : 0;
  }
  return weight_ < kFullWeight ? burst.packets : 0;
}

std::uint32_t Backlog::transmit(Timeline& timeline, Port& port, const Burst& burst,
                                Sender& sender) {
  const Timeline::Access engine(timeline);
  if (sender.source == nullptr) {
    sender.source = give_away(make_box<Backlog>(Alloc::kNoWait, sender));
  }
  auto* backlog = static_cast<Backlog*>(sender.source);
  if (backlog == nullptr) {
    fabric::drop(port, burst, DropReason::kCableFull);
    return burst.packets;
  }
  backlog->qpn = burst.src_qp;
  backlog->peer_qpn = burst.dest_qp;
  backlog->service = burst.service;
  const std::uint32_t taken = backlog->room_for(*engine, burst);
  for (std::uint32_t i = 0; i < taken; ++i) {
    Packet* packet = engine->load(burst.slice(i, 1));
    if (packet == nullptr) {
      fabric::drop(port, burst.slice(i, 1), DropReason::kCableFull);
      continue;
    }
    packet->kind = Kind::kBacklogged;
    packet->at = &outlet_of(port);
    packet->source = backlog;
    ++backlog->packets;
    backlog->weight_ += packet->weight();
    backlog->packets_.push_back(*packet);
  }
  backlog->parked_ = taken != burst.packets;
  engine->pull(*backlog);
  return taken;
}

void Backlog::forget(Timeline& timeline, Sender& sender) {
  const Timeline::Access engine(timeline);
  if (auto* backlog = static_cast<Backlog*>(std::exchange(sender.source, nullptr))) {
    backlog->sender_ = nullptr;
    backlog->parked_ = false;
    backlog->destroy_if_unused();
  }
}

Packet* Backlog::next(Engine& engine) {
  auto* packet = static_cast<Packet*>(packets_.pop_front());
  weight_ -= packet != nullptr ? packet->weight() : 0;
  if (parked_ && weight_ <= kFullWeight / 2) {
    parked_ = false;
    if (Runner* runner = std::exchange(engine.runner, nullptr)) {
      sender_->resume_on(*runner);
    } else {
      sender_->resume();
    }
  }
  return packet;
}

void Backlog::ended(Engine& /*engine*/, const Packet& /*packet*/, bool /*arrived*/) {
  destroy_if_unused();
}

void Backlog::destroy_if_unused() {
  if (sender_ == nullptr && packets == 0) {
    cancel();
    Destroy()(this);
  }
}

}  // namespace softib::fabric::timed
