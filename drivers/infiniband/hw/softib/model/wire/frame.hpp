// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The datagrams of a cable to another machine. Documentation/machines.rst has the protocol.
#pragma once

#include <cstdint>
#include <span>

#include "wire/endian.hpp"

namespace softib {

// Starts each datagram. Its first two fields stay as they are in every version.
struct FrameHeader {
  static constexpr std::uint16_t kMagic = 0x5349;
  static constexpr std::uint8_t kVersion = 1;

  static constexpr std::uint8_t kWilling = 1;  // The port is neither disabled nor pulled.
  static constexpr std::uint8_t kFdr10 = 2;
  static constexpr std::uint8_t kAnswer = 4;  // The sender waits for credit.

  Be16 magic;
  std::uint8_t version;
  std::uint8_t flags;
  Be32 session;  // Never 0. Changes whenever the sender takes its link down.
  Be32 echo;     // The last session that the sender has heard.
  Be32 number;   // Of the first piece's packet, or with no piece, of the next to be sent.
  Be32 credit;   // The number of the next packet that the sender will take out of its buffer.
  std::uint8_t widths;  // These three are those enabled, as PortInfo has them.
  std::uint8_t speeds;
  std::uint8_t extended_speeds;
  std::uint8_t resets;  // Counts the sender's returns to Init.
};
static_assert(sizeof(FrameHeader) == 24);

// Comes before some bytes of a packet. Each further piece of a datagram is of the next packet.
struct PieceHeader {
  Be16 packet_length;  // 0 stands for a packet that a fault has lost.
  Be16 offset;
  Be16 size;
  std::uint8_t hops;  // Cables that the packet has crossed, with this one.
  std::uint8_t reserved;
};
static_assert(sizeof(PieceHeader) == 8);

struct Piece {
  std::uint32_t packet_length;
  std::uint32_t offset;
  std::span<const std::uint8_t> bytes;
  std::uint8_t hops;
};

enum class Framing : std::uint8_t { kOk, kOtherVersion, kMalformed };

// Checks a whole datagram, which is untrusted. With kOtherVersion, only the version is filled in.
Framing read_frame(std::span<const std::uint8_t> datagram, FrameHeader& header,
                   std::span<const std::uint8_t>& pieces);

// Takes the first piece off. False if there is no sound one.
bool take_piece(std::span<const std::uint8_t>& pieces, Piece& piece);

// Cuts packets into datagrams that lie end to end. All but the last have the full size.
class FrameWriter {
 public:
  // The header's number is that of the first packet to be added.
  FrameWriter(std::span<std::uint8_t> buffer, std::uint32_t datagram_bytes,
              const FrameHeader& header);

  // False, with nothing written, if the packet might not fit.
  bool add(std::span<const std::uint8_t> packet, std::uint8_t hops);

  [[nodiscard]] std::span<const std::uint8_t> written() const { return buffer_.first(used_); }

 private:
  void put(const void* bytes, std::size_t size);
  void start_datagram();

  std::span<std::uint8_t> buffer_;
  std::size_t datagram_bytes_;
  FrameHeader header_;
  std::size_t used_ = 0;
  std::size_t datagram_end_ = 0;
};

}  // namespace softib
