// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a remote cable's link trains and falls. It is up while each end hears the other repeat its
// session.
#include "agent/events.hpp"
#include "fabric/journal/drop.hpp"
#include "fabric/link/remote_link.hpp"

namespace softib::fabric {
namespace {

// Time for the reply to the SMP that took the link down.
constexpr std::uint64_t kPartingNs = 100 * kMillisecondNs;

agent::RateMasks offer_in(const FrameHeader& header) {
  if ((header.flags & FrameHeader::kWilling) == 0) {
    return {};
  }
  return {header.widths, header.speeds, header.extended_speeds,
          (header.flags & FrameHeader::kFdr10) != 0};
}

}  // namespace

bool RemoteLink::plug_in() {
  const Guard guard(shared().mutex);
  if (port_.link.get() != nullptr) {
    return false;
  }
  port_.link.set(this);
  ++shared().delaying_links;
  own_.magic.set(FrameHeader::kMagic);
  own_.version = FrameHeader::kVersion;
  own_.session.set(params_.seed);
  agent::announce(*port_.node, {"connected", port_.number}, "to another machine");
  hinder(kUnfitted, false);
  return true;
}

void RemoteLink::take_out() {
  {
    const Guard guard(shared().mutex);
    hinder(kUnfitted, true);
    const Guard inner(lock_);
    closing_ = true;
  }
  // Bursts may have found the link up, and must still find it in place.
  softib_os_wait_for_readers();
  {
    const Guard guard(shared().mutex);
    port_.link.set(nullptr);
    agent::announce(*port_.node, {"disconnected", port_.number}, "from another machine");
  }
  close();
  --shared().delaying_links;
  drain();
  DelayQueue::unpark(*this);
  stop_work();
  {
    const Guard guard(lock_);
    discard_all();
  }
  // The far end needn't wait for the silence.
  Runner unused;
  send_batch(unused);
  softib_os_wait_for_readers();
}

// Only now do changes to the enabled widths and speeds take effect.
void RemoteLink::start_session() {
  const agent::RateMasks offer = port_.phy.offer(limit_);
  const bool willing = hindrances_ == 0 && !port_.phy.disabled;
  port_.parting_reply.set(0);

  const Guard guard(lock_);
  own_.session.set(std::max(own_.session.get() + 1, 1U));
  own_.flags = (willing ? FrameHeader::kWilling : 0) | (offer.fdr10 ? FrameHeader::kFdr10 : 0);
  own_.widths = offer.width;
  own_.speeds = offer.speed;
  own_.extended_speeds = offer.speed_ext;
  up_ = false;
  parting_ns_ = 0;
  discard_all();
  must_send_ = true;
  work_.queue();
}

void RemoteLink::retrain(LinkDowned counting, std::uint64_t parting_reply) {
  const bool was_up = port_.phy.up();
  port_.parting_reply.set(was_up ? parting_reply : 0);
  set_rate(port_, {}, counting);
  if (!was_up || parting_reply == 0) {
    return start_session();
  }
  const Guard guard(lock_);
  parting_ns_ = now_ns() + kPartingNs;
  work_.queue();
}

void RemoteLink::return_to_init(Port& end) {
  end_returns_to_init(end);
  const Guard guard(lock_);
  ++own_.resets;
  must_send_ = true;
  work_.queue();
}

void RemoteLink::describe(const Port& end, softib_port_state& state) {
  QueuedLink::describe(end, state);
  const Guard guard(lock_);
  state.remote = params_.context;
  state.far_version = far_.session.get() != 0 ? far_.version : other_version_;
}

bool RemoteLink::is_news(const FrameHeader& header) const {
  return header.session != far_.session || header.echo != far_.echo || header.resets != far_.resets;
}

void RemoteLink::hear(const FrameHeader& header) {
  const Guard guard(shared().mutex);
  if (closing_ || parting_ns_ != 0) {
    return;
  }
  const bool answered = header.echo == own_.session;
  const bool stays_up = up_ && answered && header.session == far_.session;
  const agent::LinkRate rate =
      answered ? agent::negotiate(offer_in(own_), offer_in(header)) : agent::LinkRate{};
  const bool reset = stays_up && header.resets != far_.resets;
  if (!stays_up) {
    set_rate(port_, {}, LinkDowned::kCounted);
  }
  {
    const Guard inner(lock_);
    far_ = header;
    own_.echo = header.session;
    other_version_ = 0;
    heard_ns_ = now_ns();
    must_send_ = true;
    if (!stays_up) {
      discard_all();
      up_ = rate.width != 0;
      expected_ = told_credit_ = header.number.get();
      far_credit_ = next_number_;
    }
  }
  if (!stays_up) {
    set_rate(port_, rate, LinkDowned::kCounted);
  } else if (reset) {
    end_returns_to_init(port_);
  }
}

void RemoteLink::hear_other_version(std::uint8_t version) {
  const Guard guard(shared().mutex);
  const Guard inner(lock_);
  if (far_.session.get() == 0) {
    other_version_ = version;
    heard_ns_ = now_ns();
  }
}

// Ends a parting, or notices a silence.
void RemoteLink::watch_link() {
  const auto overdue = [this](bool& silent) {
    const Guard guard(lock_);
    const std::uint64_t time_ns = now_ns();
    silent = (far_.session.get() != 0 || other_version_ != 0) && time_ns >= heard_ns_ + kSilenceNs;
    return !closing_ && (silent || (parting_ns_ != 0 && time_ns >= parting_ns_));
  };
  bool silent = false;
  if (!overdue(silent)) {
    return;
  }
  const Guard guard(shared().mutex);
  if (!overdue(silent)) {
    return;
  }
  if (silent) {
    const Guard inner(lock_);
    far_ = {};
    own_.echo = {};
    other_version_ = 0;
  }
  retrain(LinkDowned::kCounted, 0);
}

// For packets of which nothing is known.
void RemoteLink::count_drops(DropReason reason, std::uint32_t packets) {
  if (packets != 0) {
    Burst unknown;
    unknown.packets = packets;
    const ReadSection section;
    drop(port_, unknown, reason);
  }
}

}  // namespace softib::fabric
