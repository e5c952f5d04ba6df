// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/frame.hpp"

#include <algorithm>

#include "wire/packet.hpp"

namespace softib {

bool take_piece(std::span<const std::uint8_t>& pieces, Piece& piece) {
  PieceHeader header{};
  if (pieces.size() < sizeof(header)) {
    return false;
  }
  __builtin_memcpy(&header, pieces.data(), sizeof(header));
  const std::uint32_t length = header.packet_length.get();
  const std::uint32_t offset = header.offset.get();
  const std::uint32_t size = header.size.get();
  if (length > sizeof(PacketBuffer) || offset + size > length ||
      size > pieces.size() - sizeof(header)) {
    return false;
  }
  piece = {length, offset, pieces.subspan(sizeof(header), size), header.hops};
  pieces = pieces.subspan(sizeof(header) + size);
  return true;
}

Framing read_frame(std::span<const std::uint8_t> datagram, FrameHeader& header,
                   std::span<const std::uint8_t>& pieces) {
  header = {};
  std::copy_n(datagram.begin(), std::min(datagram.size(), sizeof(header)),
              reinterpret_cast<std::uint8_t*>(&header));
  if (header.magic.get() != FrameHeader::kMagic || header.version == 0) {
    return Framing::kMalformed;
  }
  if (header.version != FrameHeader::kVersion) {
    return Framing::kOtherVersion;
  }
  if (datagram.size() < sizeof(header) || header.session.get() == 0) {
    return Framing::kMalformed;
  }
  pieces = datagram.subspan(sizeof(header));
  std::span<const std::uint8_t> rest = pieces;
  for (Piece piece{}; take_piece(rest, piece);) {
  }
  // What is too short for a piece is padding.
  return rest.size() < sizeof(PieceHeader) ? Framing::kOk : Framing::kMalformed;
}

FrameWriter::FrameWriter(std::span<std::uint8_t> buffer, std::uint32_t datagram_bytes,
                         const FrameHeader& header)
    : buffer_(buffer), datagram_bytes_(datagram_bytes), header_(header) {
  start_datagram();
}

void FrameWriter::put(const void* bytes, std::size_t size) {
  std::copy_n(static_cast<const std::uint8_t*>(bytes), size, buffer_.begin() + used_);
  used_ += size;
}

void FrameWriter::start_datagram() {
  std::fill(buffer_.begin() + used_, buffer_.begin() + datagram_end_, 0);
  used_ = datagram_end_;
  datagram_end_ += datagram_bytes_;
  put(&header_, sizeof(header_));
}

bool FrameWriter::add(std::span<const std::uint8_t> packet, std::uint8_t hops) {
  constexpr std::size_t kOverhead = sizeof(FrameHeader) + 2 * sizeof(PieceHeader);
  const std::size_t most_pieces = packet.size() / (datagram_bytes_ - kOverhead) + 2;
  if (used_ + packet.size() + most_pieces * kOverhead > buffer_.size()) {
    return false;
  }
  std::size_t done = 0;
  do {
    if (datagram_end_ - used_ < sizeof(PieceHeader)) {
      start_datagram();
    }
    const std::size_t size =
        std::min(packet.size() - done, datagram_end_ - used_ - sizeof(PieceHeader));
    const auto field = [](std::size_t value) {
      return Be16::of(static_cast<std::uint16_t>(value));
    };
    const PieceHeader piece{field(packet.size()), field(done), field(size), hops, 0};
    put(&piece, sizeof(piece));
    put(packet.data() + done, size);
    done += size;
  } while (done < packet.size());
  header_.number.set(header_.number.get() + 1);
  return true;
}

}  // namespace softib
