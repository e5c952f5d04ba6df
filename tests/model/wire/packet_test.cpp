// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Packets as bytes, their CRCs, and the layouts of management attributes.
#include "wire/packet.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <numeric>
#include <random>
#include <vector>

#include "wire/crc.hpp"
#include "wire/gmp.hpp"
#include "wire/notice.hpp"
#include "wire/smp.hpp"

namespace softib {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes encode(const Burst& packet) {
  PacketBuffer buffer{};
  const auto bytes = encode_packet(packet, buffer);
  return {bytes.begin(), bytes.end()};
}

Decoded decode(const Bytes& bytes) {
  Burst packet;
  Extent payload;
  return decode_packet(bytes, packet, payload);
}

// A CRC as it is defined: a shift register, fed each byte from its low bit.
std::uint32_t shift_register_crc(std::span<const std::uint8_t> bytes, std::uint32_t polynomial,
                                 unsigned width) {
  std::uint32_t state = ~0U;
  for (const std::uint8_t byte : bytes) {
    for (unsigned bit = 0; bit < 8; ++bit) {
      const bool feedback = ((state >> (width - 1) ^ byte >> bit) & 1) != 0;
      state = state << 1 ^ (feedback ? polynomial : 0);
    }
  }
  std::uint32_t crc = 0;
  for (unsigned bit = 0; bit < width; ++bit) {
    crc |= (~state >> (width - 1 - bit) & 1) << bit;
  }
  return crc;
}

void fix_vcrc(Bytes& bytes) {
  const std::uint16_t crc = variant_crc(std::span(bytes).first(bytes.size() - 2));
  bytes[bytes.size() - 2] = crc & 0xff;
  bytes.back() = crc >> 8;
}

void fix_crcs(Bytes& bytes) {
  const std::uint32_t crc = invariant_crc(std::span(bytes).first(bytes.size() - 6), false);
  for (unsigned i = 0; i < 4; ++i) {
    bytes[bytes.size() - 6 + i] = crc >> (8 * i) & 0xff;
  }
  fix_vcrc(bytes);
}

class Packet : public testing::Test {
 protected:
  Packet() {
    std::iota(data.begin(), data.end(), 1);
    packet.dlid = 0x375c;
    packet.slid = 0x17d2;
    packet.sl = 1;
    packet.vl = 7;
    packet.service = Service::kRc;
    packet.operation = Operation::kWrite;
    packet.p_key = 0x2487;
    packet.dest_qp = 0x87b1b3;
    packet.psn = 0x0dec2a;
    packet.mig_request = false;
    packet.address = 0x0171'0a1c'015d'4002;
    packet.r_key = 0x38f2'7a05;
    packet.dma_length = 14;
    packet.payload = Payload(&extent, 14);
  }

  Bytes data = Bytes(4096);
  Extent extent = Extent::at(data.data(), 4096);
  Burst packet;
};

TEST_F(Packet, AWriteHasItsHeadersPayloadAndPadding) {
  const Bytes expected{0x70, 0x12, 0x37, 0x5c, 0x00, 0x0e, 0x17, 0xd2,                    // LRH
                       0x0a, 0x20, 0x24, 0x87, 0x00, 0x87, 0xb1, 0xb3, 0x00, 0x0d, 0xec,  // BTH
                       0x2a, 0x01, 0x71, 0x0a, 0x1c, 0x01, 0x5d, 0x40, 0x02,              // RETH
                       0x38, 0xf2, 0x7a, 0x05, 0x00, 0x00, 0x00, 0x0e, 1,    2,    3,    4,
                       5,    6,    7,    8,    9,    10,   11,   12,   13,   14,   0,    0};
  const Bytes bytes = encode(packet);
  ASSERT_EQ(bytes.size(), expected.size() + 6);
  EXPECT_EQ(Bytes(bytes.begin(), bytes.end() - 6), expected);
}

TEST_F(Packet, CrcsAreThoseOfTheirPolynomials) {
  const Bytes bytes = encode(packet);
  Bytes masked(bytes.begin(), bytes.end() - 6);
  masked[0] |= 0xf0;
  masked[12] = 0xff;
  const auto end = bytes.end();
  EXPECT_EQ(end[-6] | end[-5] << 8 | end[-4] << 16 | std::uint32_t{end[-3]} << 24,
            shift_register_crc(masked, 0x04c1'1db7, 32));
  EXPECT_EQ(end[-2] | end[-1] << 8U, shift_register_crc({bytes.begin(), end - 2}, 0x100b, 16));
}

TEST(Crc, IsThatOfAShiftRegisterAtEachLengthAndAlignment) {
  std::mt19937 random(1);
  Bytes bytes(sizeof(PacketBuffer) + 8);
  std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random()); });
  for (std::size_t length = 20; length <= sizeof(PacketBuffer); length += length < 300 ? 1 : 109) {
    const auto part = std::span(bytes).subspan(length / 8 % 8, length);
    part[0] |= 0xf0;
    part[12] = 0xff;
    EXPECT_EQ(invariant_crc(part, false), shift_register_crc(part, 0x04c1'1db7, 32)) << length;
    EXPECT_EQ(variant_crc(part), shift_register_crc(part, 0x100b, 16)) << length;
  }
}

TEST_F(Packet, IcrcIgnoresOnlyWhatSwitchesAndRoutersChange) {
  const auto icrc = [](const Burst& burst) {
    const Bytes bytes = encode(burst);
    return Bytes(bytes.end() - 6, bytes.end() - 2);
  };
  Burst changed = packet;
  changed.vl = 2;
  EXPECT_EQ(icrc(changed), icrc(packet));
  changed.dlid = 9;
  EXPECT_NE(icrc(changed), icrc(packet));

  packet.has_grh = changed.has_grh = true;
  packet.grh.version_class_flow = Grh::first_word(0, 0);
  changed.grh.version_class_flow = Grh::first_word(0xa5, 0x12345);
  changed.grh.hop_limit = 3;
  EXPECT_EQ(icrc(changed), icrc(packet));
  changed.grh.dgid.guid.set(1);
  EXPECT_NE(icrc(changed), icrc(packet));
}

TEST_F(Packet, EveryFlippedBitIsCaught) {
  const Bytes good = encode(packet);
  for (std::size_t bit = 0; bit < good.size() * 8; ++bit) {
    Bytes bytes = good;
    bytes[bit / 8] ^= 1U << bit % 8;
    EXPECT_EQ(decode(bytes), Decoded::kBadVcrc) << bit;
  }
  Bytes damaged_in_a_switch = good;
  damaged_in_a_switch[40] ^= 1;
  fix_vcrc(damaged_in_a_switch);
  EXPECT_EQ(decode(damaged_in_a_switch), Decoded::kBadIcrc);
}

TEST_F(Packet, EachOpcodeHasItsNumberAndSurvivesARoundTrip) {
  struct Case {
    std::uint8_t opcode;
    Operation operation;
    bool first;
    bool last;
    std::uint32_t header_bytes;
    std::uint32_t payload_bytes;
    Trailer trailer = Trailer::kNone;
  };
  using enum Operation;
  for (const Case& each :
       std::initializer_list<Case>{{0x00, kSend, true, false, 0, 4096},
                                   {0x21, kSend, false, false, 0, 256},
                                   {0x03, kSend, false, true, 4, 1, Trailer::kImmediate},
                                   {0x17, kSend, true, true, 4, 0, Trailer::kInvalidate},
                                   {0x64, kSend, true, true, 8, 256},
                                   {0x65, kSend, true, true, 12, 3, Trailer::kImmediate},
                                   {0x06, kWrite, true, false, 16, 1024},
                                   {0x28, kWrite, false, true, 0, 2},
                                   {0x0b, kWrite, true, true, 20, 4096, Trailer::kImmediate},
                                   {0x0c, kReadRequest, true, true, 16, 0},
                                   {0x0d, kReadResponse, true, false, 4, 512},
                                   {0x0e, kReadResponse, false, false, 0, 512},
                                   {0x0f, kReadResponse, false, true, 4, 5},
                                   {0x11, kAcknowledge, true, true, 4, 0},
                                   {0x12, kAtomicAcknowledge, true, true, 12, 0},
                                   {0x13, kCompareSwap, true, true, 28, 0},
                                   {0x14, kFetchAdd, true, true, 28, 0}}) {
    SCOPED_TRACE(static_cast<int>(each.opcode));
    packet.service = static_cast<Service>(each.opcode >> 5);
    packet.operation = each.operation;
    packet.first = each.first;
    packet.last = packet.solicited = packet.ack_request = each.last;
    packet.trailer = each.trailer;
    packet.has_grh = each.opcode % 2 != 0;
    packet.payload = Payload(&extent, each.payload_bytes);
    packet.q_key = packet.src_qp = packet.msn = packet.trailer_value = 0x123456;
    packet.atomic_data = packet.compare = 0x1122'3344'5566'7788;

    const Bytes bytes = encode(packet);
    const std::size_t bth = packet.has_grh ? 48 : 8;
    EXPECT_EQ(bytes[bth], each.opcode);
    EXPECT_EQ(bytes.size(), bth + 12 + each.header_bytes + (each.payload_bytes + 3) / 4 * 4 + 6);
    Burst decoded;
    Extent payload;
    ASSERT_EQ(decode_packet(bytes, decoded, payload), Decoded::kOk);
    EXPECT_EQ(encode(decoded), bytes);
  }
}

TEST_F(Packet, GoodCrcsDoNotExcuseBadHeaders) {
  // LVer, a raw packet, PktLen, an opcode of RD, a read request with data, a short First, and TVer.
  for (const auto& [offset, value] : std::initializer_list<std::pair<int, std::uint8_t>>{
           {0, 0x71}, {1, 0x10}, {5, 0x0f}, {8, 0x4a}, {8, 0x0c}, {8, 0x06}, {9, 0x21}}) {
    Bytes bytes = encode(packet);
    bytes[offset] = value;
    fix_crcs(bytes);
    EXPECT_EQ(decode(bytes), Decoded::kMalformed) << offset << " " << static_cast<int>(value);
  }
}

TEST_F(Packet, EachServiceHasTheOpcodesOfTheSpecAndNoOthers) {
  packet.operation = Operation::kSend;
  for (unsigned opcode = 0; opcode < 256; ++opcode) {
    bool known = false;
    // Some length suits its headers, with no payload or with an MTU of it.
    for (const std::uint32_t length : {0, 4, 12, 16, 28, 256, 260, 272}) {
      packet.payload = Payload(&extent, length);
      Bytes bytes = encode(packet);
      bytes[8] = opcode;
      fix_crcs(bytes);
      known = known || decode(bytes) == Decoded::kOk;
    }
    const bool rc = opcode <= 0x17 && opcode != 0x15;
    const bool uc = opcode >= 0x20 && opcode <= 0x2b;
    EXPECT_EQ(known, rc || uc || opcode == 0x64 || opcode == 0x65) << opcode;
  }
}

TEST_F(Packet, AnyShortPacketIsDecodedWithinItsBytes) {
  for (std::size_t size = 26; size <= 62; size += 4) {
    for (unsigned opcode = 0; opcode < 256; ++opcode) {
      Bytes bytes = encode(packet);
      bytes.resize(size);
      bytes.shrink_to_fit();
      bytes[5] = size / 4;
      bytes[8] = opcode;
      fix_crcs(bytes);
      Burst decoded;
      Extent payload;
      if (decode_packet(bytes, decoded, payload) == Decoded::kOk) {
        EXPECT_EQ(decoded.wire_bytes() + 2, size);
      }
    }
  }
  EXPECT_EQ(decode({}), Decoded::kMalformed);
}

// The offsets, in bits, are those of the spec's tables.
TEST(Layout, FieldsAreWhereTheSpecHasThem) {
  EXPECT_EQ(offsetof(Mad, transaction_id) * 8, 64U);
  EXPECT_EQ(offsetof(Mad, attribute_modifier) * 8, 160U);
  EXPECT_EQ(offsetof(NodeInfo, port_guid) * 8, 160U);
  EXPECT_EQ(offsetof(NodeInfo, vendor_id) * 8, 296U);
  EXPECT_EQ(offsetof(SwitchInfo, partition_enforcement_cap) * 8, 112U);
  EXPECT_EQ(offsetof(SwitchInfo, multicast_fdb_top) * 8, 144U);
  EXPECT_EQ(offsetof(PortInfo, local_port_num) * 8, 224U);
  EXPECT_EQ(offsetof(PortInfo, neighbor_mtu_and_sm_sl) * 8, 288U);
  EXPECT_EQ(offsetof(PortInfo, m_key_violations) * 8, 352U);
  EXPECT_EQ(offsetof(PortInfo, reregister_and_subnet_timeout) * 8, 408U);
  EXPECT_EQ(offsetof(PortInfo, capability_mask2) * 8, 480U);
  EXPECT_EQ(offsetof(PathRecord, dlid) * 8, 320U);
  EXPECT_EQ(offsetof(PathRecord, qos_class_and_sl) * 8, 424U);
  EXPECT_EQ(sizeof(NoticeHeader) * 8, 80U);
}

}  // namespace
}  // namespace softib
