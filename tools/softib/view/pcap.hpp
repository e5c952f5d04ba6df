// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Captures as Wireshark reads them. It has no mapping for pcap's own InfiniBand link type, so each
// packet is wrapped in an Extensible Record Format header.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace softib::cli {

std::string pcap_file_header();

struct PcapPacket {
  std::string_view bytes;  // from the LRH through the VCRC
  std::uint64_t time_ns = 0;
  std::uint64_t lost_before = 0;
  unsigned interface = 0;  // 0 to 3
};
void append_pcap_record(std::string& out, const PcapPacket& packet);

}  // namespace softib::cli
