// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packets on a remote cable, and its flow control.
#include "fabric/link/remote_link.hpp"

#include <algorithm>

#include "fabric/journal/drop.hpp"
#include "fabric/switch/forward.hpp"

namespace softib::fabric {
namespace {

// Packets that wait to be sent before senders are parked. A long queue would only delay
// acknowledgements and SMPs, and be sent in vain after a loss.
constexpr std::uint32_t kQueuedPackets = 32;

// How soon an end that waits for credit asks again, in case the news was lost.
constexpr std::uint64_t kProbeNs = 10 * kMillisecondNs;

// Cables in a ring can wait for each other. Like a switch's head-of-queue lifetime, this ends it:
// from then until the queue is empty, packets that find no room are discarded.
constexpr std::uint64_t kLongestBlockNs = kSecondNs;

// Sending a byte takes about as long as copying this many.
constexpr std::uint32_t kSendCost = 16;

// A packet takes most datagrams when it is sent alone.
constexpr std::size_t kLeastPieceBytes =
    SOFTIB_MIN_DATAGRAM_BYTES - sizeof(FrameHeader) - sizeof(PieceHeader);
constexpr std::size_t kMostPieces = (sizeof(PacketBuffer) - 1) / kLeastPieceBytes + 1;
static_assert(SOFTIB_WINDOW_DATAGRAMS == RemoteLink::kWindowPackets * kMostPieces);

bool is_after(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) > 0; }

}  // namespace

RemoteLink::RemoteLink(Port& port, const softib_remote_params& params)
    : QueuedLink({&port, nullptr}, port.phy.best),
      Stepper(lock_, SOFTIB_OS_WORK_URGENT, SOFTIB_OS_WORK_URGENT),
      port_(port),
      params_(params) {
  plain_.set(false);
  outward().parking_count = kQueuedPackets;
}

void RemoteLink::discard_all() {
  lock_.assert_held();
  while (outward().pop() || inward().pop()) {
  }
  partial_.reset();
}

void RemoteLink::update() {
  outward().parking_count = fault_.delay_ns != 0 ? DelayQueue::kParkingPackets : kQueuedPackets;
  work_.queue();
}

// Outward

Fate RemoteLink::carry(const Port& /*from*/, const Burst& packet, std::uint8_t hops,
                       Runner& runner) {
  Box<Held> held = Held::make(encoded_bytes(packet));
  if (!held) {
    return Fate::kNoRoom;
  }
  encode_packet(packet, held->bytes());
  held->hops = hops;

  const Guard guard(lock_);
  if (outward().count() >= DelayQueue::kMaxPackets || !up_) {
    return Fate::kNoRoom;
  }
  const Fate fate = outward().dice.draw(fault_);
  expose(outward(), fate, held->bytes());
  held->length = fate == Fate::kLost ? 0 : held->length;
  outward().push(std::move(held));
  wake(runner);
  return Fate::kHeldBack;
}

void RemoteLink::take_credit(const FrameHeader& header) {
  const std::uint32_t credit = header.credit.get();
  if (is_after(credit, far_credit_) && !is_after(credit, next_number_)) {
    far_credit_ = credit;
  }
  must_send_ = must_send_ || (header.flags & FrameHeader::kAnswer) != 0;
}

bool RemoteLink::may_send() {
  return must_send_ || (has_credit() && outward().is_due()) ||
         (up_ && own_credit() - told_credit_ >= kWindowPackets / 3);
}

void RemoteLink::send_batch(Runner& runner) {
  std::span<const std::uint8_t> batch;
  {
    const Guard guard(lock_);
    FrameHeader header = own_;
    header.number.set(next_number_);
    header.credit.set(told_credit_ = own_credit());
    header.flags |= waits_for_credit() ? FrameHeader::kAnswer : 0;
    const std::size_t most = std::size_t{SOFTIB_MAX_BATCH_DATAGRAMS} * params_.datagram_bytes;
    FrameWriter writer({batch_.data(), std::min(most, batch_.size())}, params_.datagram_bytes,
                       header);
    while (has_credit() && outward().is_due() &&
           writer.add(outward().front()->bytes(), outward().front()->hops)) {
      outward().pop();
      ++next_number_;
    }
    batch = writer.written();
    must_send_ = false;
    sent_ns_ = now_ns();
  }
  runner.spend(static_cast<std::uint32_t>(batch.size()) * kSendCost);
  params_.send(params_.context, batch.data(), static_cast<std::uint32_t>(batch.size()));
}

// Inward

std::uint32_t RemoteLink::own_credit() {
  return inward().count() == 0 ? expected_ : inward().front()->number;
}

void RemoteLink::skip_to(std::uint32_t number, Damage& damage) {
  if (is_after(number, expected_)) {
    damage.lost += std::min(number - expected_, kWindowPackets);
    expected_ = number;
    partial_.reset();
  }
}

// The network may lose, repeat and reorder. A packet that isn't whole and in order is lost.
void RemoteLink::take_pieces(std::uint32_t number, std::span<const std::uint8_t> pieces,
                             Damage& damage) {
  skip_to(number, damage);
  for (Piece piece{}; take_piece(pieces, piece); ++number) {
    if (is_after(expected_, number) || (partial_ && piece.offset < partial_bytes_)) {
      continue;
    }
    skip_to(number, damage);
    if (piece.offset == 0 && piece.packet_length != 0) {
      partial_ = Held::make(piece.packet_length);
      partial_bytes_ = 0;
    }
    if (!partial_ || piece.offset != partial_bytes_ || piece.packet_length != partial_->length) {
      skip_to(number + 1, damage);
      continue;
    }
    std::copy(piece.bytes.begin(), piece.bytes.end(), partial_->buffer.begin() + piece.offset);
    partial_->hops = std::min(piece.hops, kMaxHops);
    partial_bytes_ += static_cast<std::uint32_t>(piece.bytes.size());
    if (partial_bytes_ == partial_->length) {
      queue_inward(damage);
    }
  }
}

void RemoteLink::queue_inward(Damage& damage) {
  Box<Held> held = std::move(partial_);
  held->number = expected_++;
  if (inward().count() >= kWindowPackets) {
    ++damage.overrun;
    return;
  }
  const Fate fate = inward().dice.draw(fault_);
  expose(inward(), fate, held->bytes());
  if (fate == Fate::kLost) {
    ++damage.lost;
    return;
  }
  inward().push(std::move(held));
}

void RemoteLink::receive(std::span<const std::uint8_t> datagram) {
  FrameHeader header;
  std::span<const std::uint8_t> pieces;
  if (const Framing framing = read_frame(datagram, header, pieces); framing != Framing::kOk) {
    if (framing == Framing::kOtherVersion) {
      hear_other_version(header.version);
    }
    return count_drops(DropReason::kBadFrame, 1);
  }
  bool news = false;
  {
    const Guard guard(lock_);
    news = is_news(header);
  }
  if (news) {
    hear(header);
  }

  Damage damage;
  Runner runner;
  {
    const Guard guard(lock_);
    heard_ns_ = now_ns();
    if (up_ && !is_news(header)) {
      take_credit(header);
      take_pieces(header.number.get(), pieces, damage);
    }
    if (inward().count() != 0 || may_send()) {
      wake(runner);
    }
  }
  count_drops(DropReason::kLost, damage.lost);
  count_drops(DropReason::kBadFrame, damage.overrun);
  port_.counters.add(SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, damage.overrun);
  runner.run();
}

// False if a cable further on has no room for it, and will resume this one.
bool RemoteLink::deliver(Held& held, Runner& runner) {
  Burst packet;
  Extent payload;
  if (const Decoded decoded = decode_packet(held.bytes(), packet, payload);
      decoded != Decoded::kOk) {
    count_drops(decoded == Decoded::kMalformed ? DropReason::kBadFrame : DropReason::kBadCrc, 1);
    return true;
  }
  runner.spend(held.length * kSendCost);
  const ReadSection section;
  const bool stalled = blocked_until_ns_ != 0 && now_ns() >= blocked_until_ns_;
  if (has_room_onward(port_, packet, *this)) {
    blocked_until_ns_ = stalled ? blocked_until_ns_ : 0;
    arrive(port_, packet, held.hops, runner);
    return true;
  }
  if (stalled) {
    discard_for_want_of_room(port_, packet);
  } else if (blocked_until_ns_ == 0) {
    blocked_until_ns_ = now_ns() + kLongestBlockNs;
  }
  return stalled;
}

void RemoteLink::deliver_next(Runner& runner) {
  const bool delivered = deliver(*delivering_, runner);
  if (delivered) {
    delivering_.reset();
  }
  const Guard guard(lock_);
  // If it is no longer parked, its resume() has been and gone.
  blocked_ = !delivered && parked_on.get() != nullptr;
  if (delivered && !inward().is_due()) {
    blocked_until_ns_ = 0;
  }
}

// Running

// Packets are delivered first, so that their answers and their credit can leave together.
bool RemoteLink::step(Runner& runner) {
  bool delivers = false;
  bool sends = false;
  {
    const Guard guard(lock_);
    if (!delivering_ && inward().is_due()) {
      delivering_ = inward().pop();
    }
    delivers = delivering_ && !blocked_ && !closing_;
    sends = !delivers && may_send() && !closing_;
    if (!delivers && !sends) {
      set_timer();
      leave_runner();
    }
  }
  if (delivers) {
    deliver_next(runner);
  } else if (sends) {
    send_batch(runner);
  }
  return delivers || sends;
}

std::uint64_t RemoteLink::heartbeat_ns() {
  return sent_ns_ + (waits_for_credit() ? kProbeNs : kHeartbeatNs);
}

void RemoteLink::set_timer() {
  constexpr std::uint64_t kNever = DelayQueue::kNever;
  work_.queue_by(std::min({heartbeat_ns(), has_credit() ? outward().due_ns() : kNever,
                           delivering_ ? kNever : inward().due_ns(),
                           parting_ns_ != 0 ? parting_ns_ : kNever}));
}

// The timer, a change to the link or the fault, room further on, or a runner out of budget.
void RemoteLink::on_work(Runner& runner) {
  watch_link();
  const Guard guard(lock_);
  const std::uint64_t time_ns = work_.check_timer();
  must_send_ = must_send_ || time_ns >= heartbeat_ns();
  blocked_ = blocked_ && parked_on.get() != nullptr && time_ns < blocked_until_ns_;
  wake(runner);
}

}  // namespace softib::fabric
