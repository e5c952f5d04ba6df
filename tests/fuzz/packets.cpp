// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Packets into a switch's port, and from there to a QP.
#include "fabric/switch/forward.hpp"
#include "fuzz.hpp"
#include "wire/packet.hpp"

namespace softib::fuzz {

void packets(Input& input) {
  Victim victim(input);
  while (input.more()) {
    victim.keep_busy(input);
    const Bytes bytes = victim.make_packet(input);
    Burst packet;
    Extent payload;
    if (decode_packet(bytes, packet, payload) != Decoded::kOk) {
      continue;
    }
    require(encoded_bytes(packet) <= bytes.size(), "a packet holds no more than its bytes");
    Runner runner;
    {
      const ReadSection section;
      fabric::arrive(victim.port({Chain::kFirstSwitch, 1}), packet, 1, runner);
    }
    runner.run();
    sim::run_for(input.flag() ? 100 * kMillisecondNs : 0);
  }
}

}  // namespace softib::fuzz
