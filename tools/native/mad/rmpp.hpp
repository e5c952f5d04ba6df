// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The two ends of a transfer by the Reliable Multi-Packet Transaction Protocol, IBA 13.6. They only
// keep count: an Agent sends their packets and runs their timers.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "mad/rules.hpp"

namespace softib::mad {

using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_of(const Mad& mad) {
  return {reinterpret_cast<const std::uint8_t*>(&mad), sizeof(mad)};
}

// An ACK, a STOP or an ABORT, for whoever sent a MAD.
Mad rmpp_reply(const Mad& mad, RmppHeader::Type type, RmppHeader::Status status,
               std::uint32_t segment = 0, std::uint32_t window_last = 0);

// What is wrong with an active header in itself.
RmppHeader::Status fault_of(const RmppHeader& rmpp);

class Segmenter {
 public:
  enum class Ack : std::uint8_t { kOld, kProgress, kTooBig };

  // The message's headers are those of the MAD that next() is given.
  Segmenter(MadClass mgmt_class, Bytes message);

  // Makes the MAD the next segment, if the window has room for one.
  bool next(Mad& mad);
  Ack take_ack(std::uint32_t segment, std::uint32_t window_last);
  void rewind() { sent_ = acked_; }

  [[nodiscard]] bool may_send() const {
    return sent_ < segments_ && sent_ < window_last_ && sent_ - acked_ < kMaxInFlight;
  }
  [[nodiscard]] bool done() const { return acked_ == segments_; }

 private:
  // Whatever window the peer offers, one transfer must not hold up other programs.
  static constexpr std::uint32_t kMaxInFlight = 4096;

  const std::size_t header_bytes_;
  const std::size_t segment_bytes_;
  const std::vector<std::uint8_t> data_;
  const std::uint32_t segments_;
  std::uint32_t sent_ = 0;
  std::uint32_t acked_ = 0;
  std::uint32_t window_last_ = 1;
};

class Assembler {
 public:
  // As in Linux.
  static constexpr std::uint32_t kWindow = 64;

  // Takes a DATA packet. True if an ACK is due.
  bool take(const Mad& mad);
  [[nodiscard]] Mad ack(const Mad& mad) const;

  [[nodiscard]] bool done() const { return last_ != 0 && in_order_ >= last_; }
  [[nodiscard]] std::size_t size_bytes() const { return message_.size(); }
  // Once it is done: the first segment's headers, and all the data.
  std::vector<std::uint8_t> take_message();

 private:
  std::vector<std::uint8_t> message_;
  std::bitset<kWindow> ahead_;  // Bit 0 is the segment after those that are in order.
  std::size_t length_ = 0;
  std::uint32_t in_order_ = 0;
  std::uint32_t acked_ = 0;
  std::uint32_t last_ = 0;
  std::uint32_t window_last_ = 1;
};

}  // namespace softib::mad
