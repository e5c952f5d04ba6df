// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz.hpp"
#include "wire/aeth.hpp"
#include "wire/crc.hpp"
#include "wire/packet.hpp"

namespace softib::fuzz {
namespace {

constexpr std::array kTypes{SOFTIB_QPT_RC, SOFTIB_QPT_UC, SOFTIB_QPT_UD};
constexpr std::uint32_t kMemoryBytes = 16 * 1024;

// Makes the CRCs right for whatever the other bytes now are.
void seal(Bytes& packet) {
  const std::size_t vcrc_at = packet.size() - kVcrcBytes;
  const std::size_t icrc_at = vcrc_at - Burst::kIcrcBytes;
  const bool has_grh =
      (packet[1] & 3) == 3 && icrc_at >= Burst::kLrhBytes + sizeof(Grh) + Burst::kBthBytes;
  const std::uint32_t icrc = invariant_crc({packet.data(), icrc_at}, has_grh);
  std::memcpy(&packet[icrc_at], &icrc, sizeof(icrc));
  const std::uint16_t vcrc = variant_crc({packet.data(), vcrc_at});
  std::memcpy(&packet[vcrc_at], &vcrc, sizeof(vcrc));
}

}  // namespace

void Input::scribble(std::span<std::uint8_t> bytes) {
  for (std::uint32_t count = below(4); count != 0 && !bytes.empty(); --count) {
    const std::size_t at = below(bytes.size());
    ConsumeData(&bytes[at], std::min<std::size_t>(1 + below(8), bytes.size() - at));
  }
}

Victim::Victim(Input& input, std::uint32_t switches, bool timed)
    : Line(input.PickValueInArray(kTypes), switches, kMemoryBytes, {.timing = {.enabled = timed}}) {
}

Victim::~Victim() {
  require(near_secret.read(0, 64) == Bytes(64) && far_secret.read(0, 64) == Bytes(64),
          "memory changes only as its key allows");
}

fabric::Port& Victim::port(softib_port_id id) {
  return static_cast<fabric::Fabric*>(chain.fabric())->nodes()[id.node]->port(id.port);
}

void Victim::keep_busy(Input& input) {
  b.cq.poll_all();
  if (b.qp.state() != SOFTIB_QPS_RTS) {
    reconnect();
  }
  if (input.flag() && b.qp.recv_memory.used() < 4) {
    b.qp.post_recv(0, {b.mr.sge(0, input.below(8192)), b.mr.sge(8192, input.below(8192))});
  }
  if (input.flag() && b.qp.type == SOFTIB_QPT_RC && b.qp.send_memory.used() < 4) {
    // With no peer to answer, the fuzzer's packets are the responses.
    a.qp.modify(SOFTIB_QPS_RESET);
    b.qp.post(rdma(static_cast<softib_wr_opcode>(input.below(7)),
                   {b.mr.sge(0, input.flag() ? 8 : input.below(kMemoryBytes))}, a.mr));
  }
}

Bytes Victim::make_packet(Input& input) {
  const softib_hw_qp_attr attr = b.qp.query();
  Burst burst;
  burst.dlid = input.usually(b.lid);
  burst.slid = a.lid;
  burst.service = input.PickValueInArray({Service::kRc, Service::kUc, Service::kUd});
  burst.operation = static_cast<Operation>(input.below(8));
  burst.first = !input.flag();
  burst.last = !input.flag();
  burst.trailer = static_cast<Trailer>(burst.last ? input.below(3) : 0);
  burst.trailer_value = input.usually(b.mr.key());
  burst.ack_request = input.flag();
  burst.syndrome = input.usually(syndrome::kAck);
  burst.p_key = kDefaultPKey;
  burst.dest_qp = input.usually(b.qp.qpn);
  burst.psn = (is_response(burst.operation) ? attr.sq_psn - 1 : attr.rq_psn + 1) - input.below(6);
  burst.q_key = Qp::kQKey;
  burst.r_key = input.usually(input.flag() ? far_secret.key() : b.mr.key());
  burst.address = input.usually(b.mr.address(input.below(kMemoryBytes + 8)));
  burst.has_grh = input.below(8) == 7;
  burst.grh.dgid = {Be64::of(kDefaultGidPrefix), Be64::of(port({1, 1}).guid)};
  const Bytes payload(input.flag() ? 4096 * input.below(2) : input.below(4097), 0xee);
  const Extent extent = Extent::at(payload.data(), payload.size());
  burst.payload = Payload(extent);
  burst.dma_length = input.flag() ? input.usually(input.below(kMemoryBytes)) : payload.size();

  Bytes packet(sizeof(PacketBuffer));
  packet.resize(encode_packet(burst, packet).size());
  input.scribble({packet.data(), std::min<std::size_t>(packet.size(), 96)});
  if (input.below(16) != 15) {
    seal(packet);
  } else {
    packet.resize(input.below(packet.size() + 1));
  }
  packet.shrink_to_fit();
  return packet;
}

}  // namespace softib::fuzz
