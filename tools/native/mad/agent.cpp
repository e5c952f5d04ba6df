// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mad/agent.hpp"

#include <algorithm>

namespace softib::mad {
namespace {

// Linux's times: for an ACK, for a whole transfer, and to repeat the last ACK if it is asked for.
constexpr std::uint32_t kAckWaitMs = 2'000;
constexpr std::uint32_t kTransferMs = 40'000;
constexpr std::uint32_t kLingerMs = 10'000;

// Deadlines fall on ticks, as in a kernel, so that one look at all the sends serves for many.
constexpr std::uint64_t kTickNs = 4 * kMillisecondNs;

bool same_peer(const Address& a, const Address& b) {
  return (a.has_grh != 0) == (b.has_grh != 0) && (a.has_grh != 0 ? a.gid == b.gid : a.lid == b.lid);
}

}  // namespace

Agent::Agent(Port& port, const Registration& registration, User& user, std::uint32_t number)
    : port_(port),
      registration_(registration),
      user_(user),
      number_(number),
      id_(port.add(*this)) {}

void Agent::send(const Envelope& envelope, Bytes message) {
  const Address& to = envelope.address;
  Mad mad{};
  std::copy_n(message.begin(), std::min(message.size(), sizeof(mad)),
              reinterpret_cast<std::uint8_t*>(&mad));
  if (const int error = check_send(registration_, port_.number(), to, mad, message.size())) {
    return give_back(envelope, mad, error);
  }
  if (!is_answer(mad)) {
    mad.transaction_id.set(std::uint64_t{id_} << 32 | (mad.transaction_id.get() & 0xffff'ffff));
  }
  if (is_duplicate(mad, to)) {
    return give_back(envelope, mad, EINVAL);
  }
  if (mad.is_directed() && start_directed(mad, port_.number()) == Way::kOwnPort) {
    return port_.loop_back(*this, mad, to);
  }

  const bool segmented = registration_.wants_whole_messages() && rmpp_active(mad);
  if (registration_.wants_whole_messages()) {
    mad.write(RmppHeader::kOffset, RmppHeader{});
  }
  if (envelope.timeout_ms == 0 && !segmented) {
    return transmit(mad, to);
  }
  if (!user_.has_room()) {
    return give_back(envelope, mad, ENOBUFS);
  }
  Send& send = sends_
                   .emplace(std::piecewise_construct, std::tuple(mad.transaction_id.get()),
                            std::forward_as_tuple(user_, envelope, mad))
                   ->second;
  if (segmented) {
    send.segments = std::make_unique<Segmenter>(mad.mgmt_class, message);
    send.charge.set_bytes(message.size());
  }
  attempt(send);
}

// A program that does its own RMPP sends many packets of one transaction.
bool Agent::is_duplicate(const Mad& mad, const Address& to) const {
  if (!registration_.wants_whole_messages() && rmpp_active(mad)) {
    return false;
  }
  const auto [first, end] = sends_.equal_range(mad.transaction_id.get());
  return std::any_of(first, end, [&](const auto& entry) {
    const Send& send = entry.second;
    return send.mad.mgmt_class == mad.mgmt_class && is_answer(send.mad) == is_answer(mad) &&
           (!is_answer(mad) || same_peer(send.envelope.address, to));
  });
}

void Agent::transmit(const Mad& mad, const Address& to) {
  port_.transmit(registration_.qpn(), mad, to);
}

// Sends the MAD, or the segments that the window has room for, and starts to wait.
void Agent::attempt(Send& send) {
  std::uint32_t wait_ms = send.envelope.timeout_ms;
  if (!send.segments) {
    transmit(send.mad, send.envelope.address);
  } else if (!send.segments->done()) {
    while (send.segments->next(send.mad)) {
      transmit(send.mad, send.envelope.address);
    }
    wait_ms = wait_ms == 0 ? kAckWaitMs : std::min(wait_ms, kAckWaitMs);
  }
  send.deadline_ns = deadline_in(wait_ms, kTickNs);
}

void Agent::give_back(Envelope envelope, const Mad& mad, int error) {
  envelope.status = error;
  envelope.length = sizeof(envelope) + Mad::kHeaderBytes;
  user_.deliver(envelope, bytes_of(mad).first(Mad::kHeaderBytes));
}

void Agent::deliver(const Address& from, Bytes message) {
  const auto length = static_cast<std::uint32_t>(sizeof(Envelope) + message.size());
  user_.deliver({number_, 0, 0, 0, length, from}, message);
}

// An answer may come from anywhere, as after a redirection, but must come to where its request
// left. An ACK of an answer must come from where that went.
bool Agent::belongs_to(const Packet& packet, const Send& send) const {
  const Address& to = send.envelope.address;
  const Address& from = packet.peer;
  if (packet.mad.mgmt_class != send.mad.mgmt_class) {
    return false;
  }
  if (packet.mad.is_directed()) {
    return true;
  }
  if (is_answer(packet.mad) == is_answer(send.mad) || (to.has_grh != 0) != (from.has_grh != 0)) {
    return false;
  }
  if (is_answer(send.mad)) {
    return same_peer(to, from);
  }
  if (to.has_grh != 0) {
    return to.gid_index == from.gid_index;
  }
  const unsigned differing = to.path_bits ^ from.path_bits;
  return differing == 0 || differing % (1U << port_.attributes().lmc) == 0;
}

Agent::Sends::iterator Agent::find_send(const Packet& packet) {
  const auto [first, end] = sends_.equal_range(packet.mad.transaction_id.get());
  const auto found =
      std::find_if(first, end, [&](const auto& entry) { return belongs_to(packet, entry.second); });
  return found != end ? found : sends_.end();
}

void Agent::receive(const Packet& packet) {
  if (registration_.wants_whole_messages() && rmpp_active(packet.mad)) {
    receive_rmpp(packet);
  } else {
    complete(packet, bytes_of(packet.mad));
  }
}

void Agent::complete(const Packet& packet, Bytes message) {
  if (is_answer(packet.mad)) {
    if (const auto send = find_send(packet); send != sends_.end()) {
      sends_.erase(send);
    } else if (registration_.wants_whole_messages() || !rmpp_active(packet.mad)) {
      return;
    }
  }
  deliver(packet.peer, message);
}

void Agent::receive_rmpp(const Packet& packet) {
  const RmppHeader rmpp = RmppHeader::of(packet.mad);
  const bool is_data = rmpp.type == RmppHeader::Type::kData;
  if (const RmppHeader::Status fault = fault_of(rmpp); fault != RmppHeader::Status::kNormal) {
    if (!is_data || fault == RmppHeader::Status::kBadVersion) {
      end_transfer(packet);
    }
    refuse(packet, fault);
  } else if (is_data) {
    take_data(packet);
  } else if (rmpp.type == RmppHeader::Type::kAck) {
    take_ack(packet);
  } else {
    end_transfer(packet);
  }
}

void Agent::take_data(const Packet& packet) {
  const Mad& mad = packet.mad;
  const ArrivalKey key{mad.transaction_id.get(), packet.peer.lid.get(), packet.peer.qpn.get(),
                       mad.mgmt_class,           mad.class_version,     mad.method};
  auto found = arrivals_.find(key);
  if (found == arrivals_.end()) {
    if (RmppHeader::of(mad).segment.get() != 1 ||
        (is_answer(mad) && find_send(packet) == sends_.end())) {
      return;
    }
    found = arrivals_.try_emplace(key, user_, packet).first;
    found->second.deadline_ns = deadline_in(kTransferMs, kSecondNs);
  }

  Arrival& arrival = found->second;
  Assembler& segments = arrival.segments;
  const bool was_done = segments.done();
  const bool ack_due = segments.take(mad);
  arrival.charge.set_bytes(segments.size_bytes());
  if (!was_done && (!user_.has_room() || segments.size_bytes() > kMaxMessageBytes + sizeof(Mad))) {
    arrivals_.erase(found);
    return transmit(
        rmpp_reply(mad, RmppHeader::Type::kStop, RmppHeader::Status::kResourcesExhausted),
        packet.peer);
  }
  if (ack_due) {
    transmit(segments.ack(mad), packet.peer);
  }
  if (segments.done() && !was_done) {
    complete(arrival.first, segments.take_message());
    arrival.charge.set_bytes(0);
    arrival.deadline_ns = deadline_in(kLingerMs, kSecondNs);
  }
}

void Agent::take_ack(const Packet& packet) {
  const auto found = find_send(packet);
  if (found == sends_.end() || !found->second.segments) {
    return;
  }
  Send& send = found->second;
  if (!send.segments->done()) {
    const RmppHeader rmpp = RmppHeader::of(packet.mad);
    const Segmenter::Ack ack =
        send.segments->take_ack(rmpp.segment.get(), rmpp.length_or_window.get());
    if (ack == Segmenter::Ack::kTooBig) {
      sends_.erase(found);
      return refuse(packet, RmppHeader::Status::kSegmentTooBig);
    }
    if (ack == Segmenter::Ack::kProgress) {
      send.retries_left = send.envelope.retries;
    }
    if (send.segments->done() && send.envelope.timeout_ms == 0) {
      sends_.erase(found);
      return;
    }
    if (ack == Segmenter::Ack::kProgress || send.segments->may_send()) {
      attempt(send);
    }
  }
  // A request that has arrived turns the transfer round, IBA 13.6.6.3.
  if (send.segments->done() && !is_answer(send.mad)) {
    transmit(rmpp_reply(packet.mad, RmppHeader::Type::kAck, RmppHeader::Status::kNormal, 0, 1),
             packet.peer);
  }
}

// As in Linux, the program isn't told.
void Agent::end_transfer(const Packet& packet) {
  const auto found = find_send(packet);
  if (found != sends_.end() && found->second.segments && !found->second.segments->done()) {
    sends_.erase(found);
  }
}

void Agent::refuse(const Packet& packet, RmppHeader::Status status) {
  transmit(rmpp_reply(packet.mad, RmppHeader::Type::kAbort, status), packet.peer);
}

// Never early: a program that waits for the same time itself must see its own wait end first.
std::uint64_t Agent::deadline_in(std::uint64_t wait_ms, std::uint64_t grain_ns) {
  const std::uint64_t deadline_ns =
      ((now_ns() + wait_ms * kMillisecondNs) / grain_ns + 2) * grain_ns;
  timer_.queue_by(deadline_ns);
  return deadline_ns;
}

void Agent::on_timer() {
  const std::uint64_t time_ns = timer_.check_timer();
  const auto is_due = [&](std::uint64_t deadline_ns) {
    if (deadline_ns > time_ns) {
      timer_.queue_by(deadline_ns);
    }
    return deadline_ns <= time_ns;
  };
  for (auto entry = sends_.begin(); entry != sends_.end();) {
    Send& send = entry->second;
    if (!is_due(send.deadline_ns)) {
      ++entry;
    } else if (send.retries_left == 0 || (send.segments && send.segments->done())) {
      give_back(send.envelope, send.mad, ETIMEDOUT);
      entry = sends_.erase(entry);
    } else {
      --send.retries_left;
      if (send.segments) {
        send.segments->rewind();
      }
      attempt(send);
      ++entry;
    }
  }
  std::erase_if(arrivals_, [&](const auto& entry) {
    const Arrival& arrival = entry.second;
    const bool due = is_due(arrival.deadline_ns);
    if (due && !arrival.segments.done()) {
      refuse(arrival.first, RmppHeader::Status::kTotalTimeTooLong);
    }
    return due;
  });
}

}  // namespace softib::mad
