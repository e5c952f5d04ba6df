// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Datagrams into a remote cable, from a far end that knows the protocol but doesn't keep to it.
#include "fuzz.hpp"
#include "support/network.hpp"
#include "wire/frame.hpp"

namespace softib::fuzz {

void frames(Input& input) {
  constexpr softib_port_id kPort{Chain::kFirstSwitch, 4};
  FrameHeader far{};
  Victim victim(input);
  Plug plug(victim.chain.fabric(), kPort, nullptr, 512 + input.below(1000));
  plug.filter = [&](const Bytes& datagram) {
    FrameHeader sent;
    std::span<const std::uint8_t> pieces;
    require(read_frame(datagram, sent, pieces) == Framing::kOk, "what is sent is well formed");
    far = {sent.magic, sent.version, FrameHeader::kWilling, Be32::of(7), sent.session,
           far.number, sent.number,  sent.widths,           sent.speeds, sent.extended_speeds,
           0};
  };
  sim::run();

  Bytes batch(16 * 1024);
  while (input.more()) {
    victim.chain.activate();
    victim.chain.route(kPort.node, victim.a.lid, kPort.port);
    victim.keep_busy(input);
    if (input.below(16) == 15) {
      victim.chain.set_fault(kPort, {input.below(2) * kMillisecondNs, 0, 0, 0});
    }
    const std::size_t datagram_bytes = 512 + input.below(4000);
    FrameWriter writer(batch, datagram_bytes, far);
    for (std::uint32_t count = input.below(4); count != 0; --count) {
      writer.add(victim.make_packet(input), input.usually<std::uint8_t>(1));
      far.number.set(far.number.get() + 1);
    }
    for (std::span rest = writer.written(); !rest.empty();) {
      Bytes datagram(rest.begin(), rest.begin() + std::min(rest.size(), datagram_bytes));
      rest = rest.subspan(datagram.size());
      input.scribble({datagram.data(), std::min<std::size_t>(datagram.size(), 40)});
      datagram.resize(input.below(16) == 15 ? input.below(datagram.size()) : datagram.size());
      for (std::uint32_t copies = input.usually(1U) % 3; copies != 0; --copies) {
        plug.post(datagram);
      }
    }
    sim::run_for(input.PickValueInArray({0U, 0U, 2U, 600U, 6000U}) * kMillisecondNs);
  }
}

}  // namespace softib::fuzz
