// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "wire/packet.hpp"

#include <algorithm>
#include <bit>

#include "wire/crc.hpp"
#include "wire/mad.hpp"

namespace softib {
namespace {

// Local Route Header, IBA 7.7.
struct Lrh {
  static constexpr std::uint8_t kNextBth = 2;
  static constexpr std::uint8_t kNextGrh = 3;
  static constexpr std::uint16_t kLengthMask = 0x7ff;

  Nibbles vl_and_version;
  Nibbles sl_and_next_header;
  Be16 dlid;
  Be16 length_words;
  Be16 slid;
};
static_assert(sizeof(Lrh) == Burst::kLrhBytes);

// Base Transport Header, IBA 9.2.
struct Bth {
  static constexpr unsigned kServiceShift = 5;
  static constexpr unsigned kCodeMask = 0x1f;
  static constexpr unsigned kSolicited = 0x8;
  static constexpr unsigned kMigRequest = 0x4;
  static constexpr unsigned kPadMask = 0x3;
  static constexpr std::uint8_t kAckRequest = 0x80;

  std::uint8_t opcode;
  Nibbles flags_and_version;
  Be16 p_key;
  std::uint8_t marks;
  Be24 dest_qp;
  std::uint8_t ack_request;
  Be24 psn;
};
static_assert(sizeof(Bth) == Burst::kBthBytes);

// A packet that has no opcode gets a reserved one.
std::uint8_t opcode_of(const Burst& packet) {
  const Opcodes& row = opcodes_of(packet.operation, packet.trailer);
  const std::uint8_t starting = packet.last ? row.only : row.first;
  const std::uint8_t following = packet.last ? row.last : row.middle;
  return static_cast<std::uint8_t>(static_cast<unsigned>(packet.service) << Bth::kServiceShift |
                                   ((packet.first ? starting : following) & Bth::kCodeMask));
}

bool set_opcode(Burst& packet, std::uint8_t opcode) {
  const std::uint8_t code = opcode & Bth::kCodeMask;
  packet.service = static_cast<Service>(opcode >> Bth::kServiceShift);
  for (const Opcodes& row : kOpcodeRows) {
    packet.first = code == row.only || code == row.first;
    packet.last = code == row.only || code == row.last;
    if (packet.first || packet.last || code == row.middle) {
      packet.operation = row.operation;
      packet.trailer = row.trailer;
      return packet.has_valid_opcode();
    }
  }
  return false;
}

// These two move through a packet whose length has been checked.
struct Writer {
  std::uint8_t* at;

  template <typename T>
  void raw(const T& value) {
    __builtin_memcpy(at, &value, sizeof(T));
    at += sizeof(T);
  }
  template <std::size_t kBytes, typename T>
  void number(const T& value) {
    raw(BigEndian<T, kBytes>::of(value));
  }
  void reserved() { *at++ = 0; }
  void crc(std::uint32_t value, std::size_t bytes) {
    for (; bytes != 0; --bytes, value >>= 8) {
      *at++ = static_cast<std::uint8_t>(value);
    }
  }
};

struct Reader {
  const std::uint8_t* at;

  template <typename T>
  void raw(T& value) {
    __builtin_memcpy(&value, at, sizeof(T));
    at += sizeof(T);
  }
  template <std::size_t kBytes, typename T>
  void number(T& value) {
    BigEndian<T, kBytes> field{};
    raw(field);
    value = field.get();
  }
  void reserved() { ++at; }
};

std::uint32_t stored_crc(std::span<const std::uint8_t> bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = bytes.size(); i-- != 0;) {
    value = value << 8 | bytes[i];
  }
  return value;
}

// Writes or reads the extended transport headers, IBA 9.3.
template <typename Cursor, typename Packet>
void extended_headers(Cursor& cursor, Packet& packet) {
  const Opcodes& opcodes = opcodes_of(packet.operation);
  if (packet.service == Service::kUd) {
    cursor.template number<4>(packet.q_key);
    cursor.reserved();
    cursor.template number<3>(packet.src_qp);
  }
  if (packet.first && (opcodes.has(kReth) || opcodes.has(kAtomicEth))) {
    cursor.template number<8>(packet.address);
    cursor.template number<4>(packet.r_key);
    if (opcodes.has(kAtomicEth)) {
      cursor.template number<8>(packet.atomic_data);
      cursor.template number<8>(packet.compare);
    } else {
      cursor.template number<4>(packet.dma_length);
    }
  }
  if (opcodes.has(kAeth) && (packet.first || packet.last)) {
    cursor.raw(packet.syndrome);
    cursor.template number<3>(packet.msn);
  }
  if (packet.first && opcodes.has(kAtomicAckEth)) {
    cursor.template number<8>(packet.atomic_data);
  }
  if (packet.trailer == Trailer::kImmediate) {
    cursor.raw(packet.trailer_value);
  } else if (packet.trailer == Trailer::kInvalidate) {
    cursor.template number<4>(packet.trailer_value);
  }
}

// The bytes end before the ICRC, and reach at least through the BTH.
bool decode_transport(std::span<const std::uint8_t> bytes, Burst& packet, Extent& payload) {
  Reader reader{bytes.data() + sizeof(Lrh)};
  if (packet.has_grh) {
    reader.raw(packet.grh);
  }
  Bth bth{};
  reader.raw(bth);
  if (bth.flags_and_version.low() != 0 || !set_opcode(packet, bth.opcode)) {
    return false;
  }
  const unsigned flags = bth.flags_and_version.high();
  packet.solicited = (flags & Bth::kSolicited) != 0;
  packet.mig_request = (flags & Bth::kMigRequest) != 0;
  packet.p_key = bth.p_key.get();
  packet.marks = bth.marks & (Burst::kFecn | Burst::kBecn);
  packet.dest_qp = bth.dest_qp.get();
  packet.ack_request = (bth.ack_request & Bth::kAckRequest) != 0;
  packet.psn = bth.psn.get();

  const auto left = static_cast<std::uint32_t>(bytes.data() + bytes.size() - reader.at);
  const std::uint32_t overhead = packet.extended_header_bytes() + (flags & Bth::kPadMask);
  if (left < overhead || left - overhead > mtu_bytes(kMtu4096)) {
    return false;
  }
  extended_headers(reader, packet);
  payload = Extent::at(reader.at, left - overhead);
  packet.payload = Payload(payload);
  if (!packet.last) {
    // Only a message's last packet may be short, so this one shows the path's MTU.
    packet.mtu = static_cast<std::uint16_t>(payload.length);
    if (payload.length < mtu_bytes(kMtu256) || std::bit_floor(payload.length) != payload.length) {
      return false;
    }
  }
  return (payload.length == 0 || has_payload(packet.operation)) &&
         (!packet.has_grh || packet.grh.payload_length == packet.packet_grh().payload_length);
}

}  // namespace

std::span<std::uint8_t> encode_packet(const Burst& packet, std::span<std::uint8_t> buffer) {
  const std::uint32_t pad = -packet.payload.length() & Bth::kPadMask;
  Writer writer{buffer.data()};
  const auto written = [&] { return std::span(buffer.data(), writer.at); };

  writer.raw(Lrh{
      Nibbles::of(packet.vl, 0),
      Nibbles::of(packet.sl, packet.has_grh ? Lrh::kNextGrh : Lrh::kNextBth), Be16::of(packet.dlid),
      Be16::of(static_cast<std::uint16_t>(packet.wire_bytes() / 4)), Be16::of(packet.slid)});
  if (packet.has_grh) {
    writer.raw(packet.packet_grh());
  }
  const unsigned flags =
      (packet.solicited ? Bth::kSolicited : 0) | (packet.mig_request ? Bth::kMigRequest : 0) | pad;
  writer.raw(Bth{opcode_of(packet), Nibbles::of(flags, 0), Be16::of(packet.p_key), packet.marks,
                 Be24::of(packet.dest_qp), packet.ack_request ? Bth::kAckRequest : std::uint8_t{0},
                 Be24::of(packet.psn)});
  extended_headers(writer, packet);
  packet.payload.copy_to(writer.at);
  writer.at = std::fill_n(writer.at + packet.payload.length(), pad, 0);
  writer.crc(invariant_crc(written(), packet.has_grh), Burst::kIcrcBytes);
  writer.crc(variant_crc(written()), kVcrcBytes);
  return written();
}

Decoded decode_packet(std::span<const std::uint8_t> bytes, Burst& packet, Extent& payload) {
  constexpr std::size_t kShortest = sizeof(Lrh) + sizeof(Bth) + Burst::kIcrcBytes;
  if (bytes.size() < kShortest + kVcrcBytes) {
    return Decoded::kMalformed;
  }
  const auto checked = bytes.first(bytes.size() - kVcrcBytes);
  if (variant_crc(checked) != stored_crc(bytes.last(kVcrcBytes))) {
    return Decoded::kBadVcrc;
  }

  Lrh lrh{};
  Reader{bytes.data()}.raw(lrh);
  const unsigned next_header = lrh.sl_and_next_header.low() & 3U;
  packet = Burst{};
  packet.vl = lrh.vl_and_version.high();
  packet.sl = lrh.sl_and_next_header.high();
  packet.dlid = lrh.dlid.get();
  packet.slid = lrh.slid.get();
  packet.has_grh = next_header == Lrh::kNextGrh;
  if (lrh.vl_and_version.low() != 0 || next_header < Lrh::kNextBth ||
      std::size_t{4} * (lrh.length_words.get() & Lrh::kLengthMask) != checked.size() ||
      (packet.has_grh && checked.size() < kShortest + sizeof(Grh))) {
    return Decoded::kMalformed;
  }

  const auto invariant = checked.first(checked.size() - Burst::kIcrcBytes);
  if (invariant_crc(invariant, packet.has_grh) != stored_crc(checked.last(Burst::kIcrcBytes))) {
    return Decoded::kBadIcrc;
  }
  return decode_transport(invariant, packet, payload) ? Decoded::kOk : Decoded::kMalformed;
}

}  // namespace softib
