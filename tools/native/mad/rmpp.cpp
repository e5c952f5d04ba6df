// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mad/rmpp.hpp"

#include <algorithm>
#include <utility>

namespace softib::mad {
namespace {

// A length counts all that follows the RMPP header, so the class's header once in each segment.
constexpr std::uint32_t kPayloadBytes = sizeof(Mad) - RmppHeader::kEnd;

}  // namespace

Mad rmpp_reply(const Mad& mad, RmppHeader::Type type, RmppHeader::Status status,
               std::uint32_t segment, std::uint32_t window_last) {
  Mad reply{};
  std::copy_n(bytes_of(mad).begin(), header_bytes(mad.mgmt_class),
              reinterpret_cast<std::uint8_t*>(&reply));
  reply.method = static_cast<Method>(static_cast<unsigned>(mad.method) ^ 0x80);
  const auto flags = static_cast<std::uint8_t>(
      (RmppHeader::of(mad).flags & RmppHeader::kResponseTime) | RmppHeader::kActive);
  reply.write(RmppHeader::kOffset, RmppHeader{RmppHeader::kVersion, type, flags, status,
                                              Be32::of(segment), Be32::of(window_last)});
  return reply;
}

RmppHeader::Status fault_of(const RmppHeader& rmpp) {
  using Status = RmppHeader::Status;
  const auto unless = [](bool holds, Status fault) { return holds ? Status::kNormal : fault; };
  if (rmpp.version != RmppHeader::kVersion) {
    return Status::kBadVersion;
  }
  switch (rmpp.type) {
    case RmppHeader::Type::kData:
    case RmppHeader::Type::kAck:
      break;
    case RmppHeader::Type::kStop:
      return unless(rmpp.status == Status::kResourcesExhausted, Status::kBadStatus);
    case RmppHeader::Type::kAbort:
      return unless(rmpp.status >= Status::kTotalTimeTooLong && rmpp.status <= Status::kUnspecified,
                    Status::kBadStatus);
    default:
      return Status::kBadType;
  }
  if (rmpp.status != Status::kNormal) {
    return Status::kBadStatus;
  }
  if (rmpp.type == RmppHeader::Type::kAck) {
    return unless(rmpp.length_or_window.get() >= rmpp.segment.get(), Status::kWindowTooSmall);
  }
  return unless((rmpp.segment.get() == 1) == ((rmpp.flags & RmppHeader::kFirst) != 0),
                Status::kBadSegmentNumber);
}

Segmenter::Segmenter(MadClass mgmt_class, Bytes message)
    : header_bytes_(header_bytes(mgmt_class)),
      segment_bytes_(sizeof(Mad) - header_bytes_),
      data_(message.begin() + static_cast<std::ptrdiff_t>(header_bytes_), message.end()),
      segments_(std::max<std::size_t>(1, (data_.size() + segment_bytes_ - 1) / segment_bytes_)) {}

bool Segmenter::next(Mad& mad) {
  if (!may_send()) {
    return false;
  }
  const Bytes rest = Bytes(data_).subspan(sent_++ * segment_bytes_);
  const std::size_t count = std::min(segment_bytes_, rest.size());
  std::fill_n(std::copy_n(rest.begin(), count, &mad.at(header_bytes_)), segment_bytes_ - count, 0);

  const auto padding = static_cast<std::uint32_t>(segments_ * segment_bytes_ - data_.size());
  RmppHeader rmpp{RmppHeader::kVersion,        RmppHeader::Type::kData, RmppHeader::kActive,
                  RmppHeader::Status::kNormal, Be32::of(sent_),         {}};
  if (sent_ == 1) {
    rmpp.flags |= RmppHeader::kFirst;
    rmpp.length_or_window.set(segments_ * kPayloadBytes - padding);
  }
  if (sent_ == segments_) {
    rmpp.flags |= RmppHeader::kLast;
    rmpp.length_or_window.set(kPayloadBytes - padding);
  }
  mad.write(RmppHeader::kOffset, rmpp);
  return true;
}

Segmenter::Ack Segmenter::take_ack(std::uint32_t segment, std::uint32_t window_last) {
  if (segment > std::min(segments_, window_last_)) {
    return Ack::kTooBig;
  }
  if (segment < acked_ || window_last < window_last_) {
    return Ack::kOld;
  }
  window_last_ = window_last;
  sent_ = std::max(sent_, segment);
  return std::exchange(acked_, segment) != segment ? Ack::kProgress : Ack::kOld;
}

bool Assembler::take(const Mad& mad) {
  const RmppHeader rmpp = RmppHeader::of(mad);
  const std::uint32_t segment = rmpp.segment.get();
  if (segment > window_last_) {
    return false;
  }
  // The sender has missed an ACK.
  if (segment <= acked_ || done()) {
    return true;
  }
  if (segment <= in_order_) {
    return false;
  }

  const std::size_t headers = header_bytes(mad.mgmt_class);
  const std::size_t end = headers + segment * (sizeof(Mad) - headers);
  const Bytes part = bytes_of(mad).subspan(segment == 1 ? 0 : headers);
  message_.resize(std::max(message_.size(), end));
  std::copy(part.begin(), part.end(), &message_[end - part.size()]);
  if ((rmpp.flags & RmppHeader::kLast) != 0) {
    const std::uint32_t payload = rmpp.length_or_window.get();
    last_ = segment;
    length_ = end - (payload <= kPayloadBytes ? kPayloadBytes - payload : 0);
  }

  for (ahead_.set(segment - in_order_ - 1); ahead_[0]; ahead_ >>= 1) {
    ++in_order_;
  }
  if (!done() && in_order_ < window_last_) {
    return false;
  }
  acked_ = done() ? last_ : in_order_;
  window_last_ += done() ? 0 : kWindow;
  return true;
}

Mad Assembler::ack(const Mad& mad) const {
  return rmpp_reply(mad, RmppHeader::Type::kAck, RmppHeader::Status::kNormal,
                    done() ? last_ : in_order_, window_last_);
}

std::vector<std::uint8_t> Assembler::take_message() {
  message_.resize(length_);
  return std::exchange(message_, {});
}

}  // namespace softib::mad
