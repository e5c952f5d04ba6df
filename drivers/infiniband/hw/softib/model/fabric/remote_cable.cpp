// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packets on a remote cable, and its flow control.
#include "fabric/remote_cable.hpp"

#include <algorithm>

#include "fabric/drop.hpp"
#include "fabric/fabric.hpp"
#include "fabric/forward.hpp"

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
static_assert(SOFTIB_WINDOW_DATAGRAMS == RemoteCable::kWindowPackets * kMostPieces);

bool is_after(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) > 0; }

}  // namespace

RemoteCable::RemoteCable(Port& port, const softib_remote_params& params)
    : Cable(&port, nullptr), port_(port), params_(params) {
  outward().parking_count = kQueuedPackets;
}

RemoteCable::~RemoteCable() { work_.stop(); }

Box<RemoteCable::Held> RemoteCable::make_held(std::uint32_t length) {
  Box<Held> held = make_box<Held>(Alloc::kNoWait);
  if (!held) {
    return {};
  }
  held->buffer = Array<std::uint8_t>::make(length, Alloc::kNoWait);
  held->length = length;
  return held->buffer.size() == length ? std::move(held) : nullptr;
}

void RemoteCable::discard_all() {
  lock_.assert_held();
  while (const Box<Held> held{outward_.pop_front()}) {
    outward().let_go();
  }
  while (const Box<Held> held{inward_.pop_front()}) {
    inward().let_go();
  }
  partial_.reset();
}

void RemoteCable::update() {
  outward().parking_count = fault_.delay_ns != 0 ? kParkingPackets : kQueuedPackets;
  work_.queue();
}

bool RemoteCable::is_due(const Held* held) const {
  return held != nullptr &&
         (fault_.delay_ns == 0 || held->entered_ns + fault_.delay_ns <= now_ns());
}

// Outward

Cable::Fate RemoteCable::carry(const Port& /*from*/, const Burst& packet, std::uint8_t hops,
                               Runner& runner) {
  Box<Held> held = make_held(encoded_bytes(packet));
  if (!held) {
    return Fate::kNoRoom;
  }
  encode_packet(packet, held->bytes());
  held->hops = hops;

  const Guard guard(lock_);
  if (outward().held_count >= kMaxPackets || !up_) {
    return Fate::kNoRoom;
  }
  const Fate fate = outward().draw(fault_);
  expose(outward(), fate, held->bytes());
  held->length = fate == Fate::kLost ? 0 : held->length;
  held->entered_ns = fault_.delay_ns != 0 ? now_ns() : 0;
  outward_.push_back(*held.release());
  ++outward().held_count;
  wake(runner);
  return Fate::kHeldBack;
}

void RemoteCable::take_credit(const FrameHeader& header) {
  const std::uint32_t credit = header.credit.get();
  if (is_after(credit, far_credit_) && !is_after(credit, next_number_)) {
    far_credit_ = credit;
  }
  must_send_ = must_send_ || (header.flags & FrameHeader::kAnswer) != 0;
}

bool RemoteCable::may_send() const {
  return must_send_ || (has_credit() && is_due(outward_.front())) ||
         (up_ && own_credit() - told_credit_ >= kWindowPackets / 3);
}

void RemoteCable::send_batch(Runner& runner) {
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
    while (has_credit() && is_due(outward_.front()) &&
           writer.add(outward_.front()->bytes(), outward_.front()->hops)) {
      Destroy()(outward_.pop_front());
      outward().let_go();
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

std::uint32_t RemoteCable::own_credit() const {
  return inward_.empty() ? expected_ : inward_.front()->number;
}

void RemoteCable::skip_to(std::uint32_t number, Damage& damage) {
  if (is_after(number, expected_)) {
    damage.lost += std::min(number - expected_, kWindowPackets);
    expected_ = number;
    partial_.reset();
  }
}

// The network may lose, repeat and reorder. A packet that isn't whole and in order is lost.
void RemoteCable::take_pieces(std::uint32_t number, std::span<const std::uint8_t> pieces,
                              Damage& damage) {
  skip_to(number, damage);
  for (Piece piece{}; take_piece(pieces, piece); ++number) {
    if (is_after(expected_, number) || (partial_ && piece.offset < partial_bytes_)) {
      continue;
    }
    skip_to(number, damage);
    if (piece.offset == 0 && piece.packet_length != 0) {
      partial_ = make_held(piece.packet_length);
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

void RemoteCable::queue_inward(Damage& damage) {
  Box<Held> held = std::move(partial_);
  held->number = expected_++;
  if (inward().held_count >= kWindowPackets) {
    ++damage.overrun;
    return;
  }
  const Fate fate = inward().draw(fault_);
  expose(inward(), fate, held->bytes());
  if (fate == Fate::kLost) {
    ++damage.lost;
    return;
  }
  held->entered_ns = fault_.delay_ns != 0 ? now_ns() : 0;
  inward_.push_back(*held.release());
  ++inward().held_count;
}

void RemoteCable::receive(std::span<const std::uint8_t> datagram) {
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
    if (!inward_.empty() || may_send()) {
      wake(runner);
    }
  }
  count_drops(DropReason::kLost, damage.lost);
  count_drops(DropReason::kBadFrame, damage.overrun);
  port_.counters.add(SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS, damage.overrun);
  runner.run();
}

// False if a cable further on has no room for it, and will resume this one.
bool RemoteCable::deliver(Held& held, Runner& runner) {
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

void RemoteCable::deliver_next(Runner& runner) {
  const bool delivered = deliver(*delivering_, runner);
  if (delivered) {
    delivering_.reset();
  }
  const Guard guard(lock_);
  // If it is no longer parked, its resume() has been and gone.
  blocked_ = !delivered && parked_on.get() != nullptr;
  if (delivered && !is_due(inward_.front())) {
    blocked_until_ns_ = 0;
  }
}

// Running

void RemoteCable::wake(Runner& runner) {
  lock_.assert_held();
  if (!running_ && !closing_) {
    running_ = true;
    pins_.pin();
    runner.add(*this);
  }
}

// Packets are delivered first, so that their answers and their credit can leave together.
bool RemoteCable::step(Runner& runner) {
  bool delivers = false;
  bool sends = false;
  {
    const Guard guard(lock_);
    if (!delivering_ && is_due(inward_.front())) {
      delivering_.reset(inward_.pop_front());
      inward().let_go();
    }
    delivers = delivering_ && !blocked_ && !closing_;
    sends = !delivers && may_send() && !closing_;
    running_ = delivers || sends;
    if (!running_) {
      set_timer();
    }
  }
  if (delivers) {
    deliver_next(runner);
  } else if (sends) {
    send_batch(runner);
  } else {
    pins_.unpin();
  }
  return delivers || sends;
}

void RemoteCable::hand_off() {
  {
    const Guard guard(lock_);
    running_ = false;
    work_.queue();
  }
  pins_.unpin();
}

std::uint64_t RemoteCable::heartbeat_ns() const {
  return sent_ns_ + (waits_for_credit() ? kProbeNs : kHeartbeatNs);
}

// A timer is only ever brought forward. One that fires early finds nothing due and is set again.
void RemoteCable::set_timer() {
  std::uint64_t next_ns = heartbeat_ns();
  if (const Held* held = outward_.front(); held != nullptr && has_credit()) {
    next_ns = std::min(next_ns, held->entered_ns + fault_.delay_ns);
  }
  if (const Held* held = inward_.front(); held != nullptr && !delivering_) {
    next_ns = std::min(next_ns, held->entered_ns + fault_.delay_ns);
  }
  next_ns = std::min(next_ns, parting_ns_ != 0 ? parting_ns_ : kNever);
  if (timer_ns_ == 0 || next_ns < timer_ns_) {
    timer_ns_ = next_ns;
    work_.queue_at(next_ns);
  }
}

// The timer, a change to the link or the fault, room further on, or a runner out of budget.
void RemoteCable::on_work() {
  if (!pins_.try_pin()) {
    return;
  }
  watch_link();
  Runner runner;
  {
    const Guard guard(lock_);
    const std::uint64_t time_ns = now_ns();
    timer_ns_ = time_ns >= timer_ns_ ? 0 : timer_ns_;
    must_send_ = must_send_ || time_ns >= heartbeat_ns();
    blocked_ = blocked_ && parked_on.get() != nullptr && time_ns < blocked_until_ns_;
    wake(runner);
  }
  runner.run();
  pins_.unpin();
}

}  // namespace softib::fabric
