// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fabric/link/delay_queue.hpp"

#include <algorithm>

namespace softib::fabric {

Box<Held> Held::make(std::uint32_t length) {
  Box<Held> held = make_box<Held>(Alloc::kNoWait);
  if (!held) {
    return {};
  }
  held->buffer = Array<std::uint8_t>::make(length, Alloc::kNoWait);
  held->length = length;
  return held->buffer.size() == length ? std::move(held) : nullptr;
}

void DelayQueue::push(Box<Held> held) {
  held->entered_ns = delay_ns != 0 ? now_ns() : 0;
  held_.push_back(*held.release());
  ++count_;
}

void DelayQueue::let_go() {
  --count_;
  left_in_round_ -= left_in_round_ != 0 ? 1 : 0;
  if (count_ == 0 || (left_in_round_ == 0 && count_ <= parking_count / 2)) {
    start_round();
  }
}

Box<Held> DelayQueue::pop() {
  Box<Held> held = take();
  if (held) {
    let_go();
  }
  return held;
}

std::uint32_t DelayQueue::room() const { return parking_count - std::min(count_, parking_count); }

std::uint32_t DelayQueue::room_for(const Sender& sender, std::uint32_t packets) const {
  const std::uint32_t turn = sender.turn_packets.get();
  const bool contended = shared_ || has_waiters();
  if (count_ == 0 && (!contended || turn == 0)) {
    return packets;
  }
  return std::min({packets, room(), contended ? turn : packets});
}

void DelayQueue::start_round() {
  // Only a packet that leaves starts a round, so an empty queue can leave nobody waiting.
  const std::uint32_t most = count_ == 0 ? UINT32_MAX : room();
  List<Sender> chosen;
  std::uint32_t count = 0;
  for (; count < most && has_waiters(); ++count) {
    chosen.push_back(*(passed_over_.empty() ? parked_ : passed_over_).pop_front());
  }
  shared_ = count > 1;
  // That leaves all of them time to run.
  left_in_round_ = shared_ ? parking_count / 4 : 0;
  while (Sender* sender = chosen.pop_front()) {
    sender->turn_packets.set(std::max(room() / count, 1U));
    sender->resume();
    // Last, since unpark() takes this as leave to free the sender.
    sender->parked_on.set(nullptr);
  }
}

std::uint32_t DelayQueue::admit(std::uint32_t packets, Sender& sender) {
  const std::uint32_t room = room_for(sender, packets);
  if (room != packets && count_ == 0) {
    sender.resume();
  } else if (room != packets && sender.parked_on.get() == nullptr) {
    sender.parked_on.set(this);
    (room == 0 && sender.turn_packets.get() != 0 ? passed_over_ : parked_).push_back(sender);
  }
  return room;
}

void DelayQueue::unpark(Sender& sender) {
  const ReadSection section;  // The link can be removed.
  while (auto* queue = static_cast<DelayQueue*>(sender.parked_on.get())) {
    const Guard guard(queue->lock_);
    if (sender.parked_on.get() == queue) {
      sender.unlink();
      sender.parked_on.set(nullptr);
    }
  }
}

}  // namespace softib::fabric
