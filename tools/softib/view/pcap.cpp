// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/pcap.hpp"

#include <algorithm>

namespace softib::cli {
namespace {

constexpr std::uint32_t kNanosecondPcapMagic = 0xa1b23c4d;
constexpr std::uint32_t kLinkTypeErf = 197;
constexpr std::uint32_t kSnapLength = 0xffff;

constexpr std::size_t kErfHeaderBytes = 16;
constexpr char kErfTypeInfiniband = 21;
constexpr unsigned kErfVaryingLength = 0x04;

constexpr std::uint64_t kNsPerSecond = 1'000'000'000;

void append_little_endian(std::string& out, std::uint64_t value, unsigned bytes) {
  for (unsigned i = 0; i < bytes; ++i) {
    out += static_cast<char>(value >> (8 * i));
  }
}

void append_be16(std::string& out, std::uint64_t value) {
  out += {static_cast<char>(value >> 8U), static_cast<char>(value)};
}

}  // namespace

std::string pcap_file_header() {
  std::string out;
  append_little_endian(out, kNanosecondPcapMagic, 4);
  append_little_endian(out, 2, 2);  // version 2.4
  append_little_endian(out, 4, 2);
  append_little_endian(out, 0, 8);  // reserved
  append_little_endian(out, kSnapLength, 4);
  append_little_endian(out, kLinkTypeErf, 4);
  return out;
}

void append_pcap_record(std::string& out, const PcapPacket& packet) {
  const std::uint64_t seconds = packet.time_ns / kNsPerSecond;
  const std::uint64_t ns = packet.time_ns % kNsPerSecond;
  const std::size_t record_bytes = kErfHeaderBytes + packet.bytes.size();
  for (const std::uint64_t field :
       {seconds, ns, std::uint64_t{record_bytes}, std::uint64_t{record_bytes}}) {
    append_little_endian(out, field, 4);
  }

  append_little_endian(out, (ns << 32U) / kNsPerSecond, 4);
  append_little_endian(out, seconds, 4);
  out += {kErfTypeInfiniband, static_cast<char>(kErfVaryingLength | packet.interface)};
  append_be16(out, record_bytes);
  append_be16(out, std::min<std::uint64_t>(packet.lost_before, 0xffff));
  append_be16(out, packet.bytes.size());
  out += packet.bytes;
}

}  // namespace softib::cli
