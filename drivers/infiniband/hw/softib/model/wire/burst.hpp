// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A burst: consecutive packets of one message, as one set of decoded headers and a borrowed
// payload.
#pragma once

#include <algorithm>
#include <cstdint>

#include "wire/grh.hpp"
#include "wire/opcode.hpp"
#include "wire/payload.hpp"

namespace softib {

// The most that a burst carries, unless it is a long one.
constexpr std::uint32_t kBurstBytes = 64 * 1024;
// A long one has no more packets than any may have at the least MTU.
constexpr std::uint32_t kLongBurstPackets = 256;
constexpr std::uint32_t kPsnMask = 0xff'ffff;

constexpr std::uint32_t psn_add(std::uint32_t psn, std::uint32_t count) {
  return (psn + count) & kPsnMask;
}

// How far psn is past base, counting round the wrap.
constexpr std::uint32_t psn_offset(std::uint32_t psn, std::uint32_t base) {
  return (psn - base) & kPsnMask;
}

// Every packet but the last carries mtu bytes. A field counts only for packets that have its
// header.
struct Burst {
  static constexpr std::uint32_t kLrhBytes = 8;
  static constexpr std::uint32_t kBthBytes = 12;
  static constexpr std::uint32_t kIcrcBytes = 4;
  static constexpr std::uint8_t kFecn = 0x80;
  static constexpr std::uint8_t kBecn = 0x40;

  // LRH
  std::uint16_t dlid = 0;
  std::uint16_t slid = 0;
  std::uint8_t sl = 0;
  std::uint8_t vl = 0;  // A sender gives 15 for QP0, else 0; each link then maps the SL.
  bool has_grh = false;
  std::uint8_t static_rate = 0;  // Of its address vector, and in no header.

  // BTH
  Service service = Service::kUd;
  Operation operation = Operation::kSend;
  Trailer trailer = Trailer::kNone;  // Only with last.
  bool first = true;                 // The first packet starts its message.
  bool last = true;                  // The last packet ends it.
  bool solicited = false;            // On the last packet.
  bool ack_request = false;          // On the last packet.
  bool mig_request = true;
  std::uint8_t marks = 0;     // kFecn and kBecn
  std::uint8_t syndrome = 0;  // AETH
  std::uint16_t p_key = 0;
  std::uint16_t mtu = 4096;  // In bytes.
  std::uint32_t dest_qp = 0;
  std::uint32_t psn = 0;  // Of the first packet.
  std::uint32_t packets = 1;

  std::uint32_t q_key = 0;   // DETH
  std::uint32_t src_qp = 0;  // DETH; a connected QP gives it too, for a CNP to find
  std::uint32_t msn = 0;     // AETH
  // ImmDt in network byte order, as the verbs have it; or IETH's R_Key in the host's.
  std::uint32_t trailer_value = 0;
  std::uint32_t r_key = 0;        // RETH, AtomicETH
  std::uint32_t dma_length = 0;   // RETH
  std::uint64_t address = 0;      // RETH, AtomicETH
  std::uint64_t atomic_data = 0;  // AtomicETH's swap or add data; AtomicAckETH's original
  std::uint64_t compare = 0;      // AtomicETH

  Payload payload;
  Grh grh{};  // Its payload length is left for whoever needs a packet's bytes: see packet_grh().

  // Packets [from, from + count) as a burst of their own.
  [[nodiscard]] constexpr Burst slice(std::uint32_t from, std::uint32_t count) const {
    Burst part = *this;
    const std::uint32_t offset = from * mtu;
    part.psn = psn_add(psn, from);
    part.packets = count;
    part.first = first && from == 0;
    if (from + count == packets) {
      part.payload = payload.slice(offset, payload.length() - offset);
    } else {
      part.payload = payload.slice(offset, count * mtu);
      part.last = part.solicited = part.ack_request = false;
      part.trailer = Trailer::kNone;
    }
    return part;
  }

  // Bytes of the extended transport headers in all the packets together, IBA 9.3.
  [[nodiscard]] constexpr std::uint32_t extended_header_bytes() const {
    const Opcodes& opcodes = opcodes_of(operation);
    const std::uint32_t others =
        (service == Service::kUd ? 8 : 0) + (trailer == Trailer::kNone ? 0 : 4);
    if (first && packets == 1) [[likely]] {
      return others + opcodes.header_bytes;
    }
    return others + (first ? opcodes.header_bytes : 0) + (last && opcodes.has(kAeth) ? 4 : 0);
  }

  // Whether its service has such packets. A datagram is a whole message.
  [[nodiscard]] constexpr bool has_valid_opcode() const {
    return (opcodes_of(operation, trailer).services & on(service)) != 0 &&
           (service != Service::kUd || (first && last));
  }

  // Bytes of all the packets from LRH through ICRC, which is what LRH:PktLen and the PMA count.
  [[nodiscard]] constexpr std::uint32_t wire_bytes() const {
    const std::uint32_t grh_bytes = has_grh ? sizeof(Grh) : 0;
    return packets * (kLrhBytes + grh_bytes + kBthBytes + kIcrcBytes) + extended_header_bytes() +
           ((payload.length() + 3) & ~3U);
  }

  // The complete GRH of a burst of one packet.
  [[nodiscard]] constexpr Grh packet_grh() const {
    Grh header = grh;
    header.payload_length.set(static_cast<std::uint16_t>(wire_bytes() - kLrhBytes - sizeof(Grh)));
    return header;
  }

  // The payload of the longest packet, for a link to compare with its MTU.
  [[nodiscard]] constexpr std::uint32_t longest_payload() const {
    return packets > 1 ? mtu : payload.length();
  }
};

}  // namespace softib
