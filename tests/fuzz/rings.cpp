// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work requests from rings that their owner overwrites, indices and all.
#include "fuzz.hpp"

namespace softib::fuzz {
namespace {

Send make_request(Input& input, Victim& victim, std::uint32_t window, std::uint32_t ah_num) {
  const Mr& mr = victim.a.mr;
  Send send = rdma(static_cast<softib_wr_opcode>(input.below(17)), {},
                   input.flag() ? victim.far_secret : victim.b.mr, input.below(64));
  send.wr.flags = input.below(16);
  send.wr.ex = window;
  for (std::uint32_t count = input.below(5); count != 0; --count) {
    const Mr& source = input.below(8) == 7 ? victim.near_secret : mr;
    send.sges.push_back(source.sge(input.below(64), input.flag() ? 8 : input.below(9000)));
  }
  send.inline_data.resize(input.flag() ? input.below(65) : 0, 0xee);
  if (victim.a.qp.type == SOFTIB_QPT_UD) {
    send.wr.ud = {{}, victim.b.qp.qpn, Qp::kQKey, 0};
    send.ah_num = ah_num;
  } else if (send.wr.opcode == SOFTIB_WR_BIND_MW) {
    send.wr.bind = {mr.address(), input.below(64), mr.key(), window, window, input.below(64)};
  }
  return send;
}

void scribble_on(RingMemory& memory, Input& input) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(memory.ring().header);
  const std::size_t first_slots = sizeof(softib_ring_header) + (2U << memory.ring().log2_slot_size);
  input.scribble({bytes, input.flag() ? memory.size_bytes() : first_slots});
  if (input.below(8) == 7) {
    memory.ring().header->producer = input.usually(input.below(80));
    memory.ring().header->consumer = input.usually(input.below(80));
  }
}

}  // namespace

void rings(Input& input) {
  Victim victim(input);
  Station& owner = victim.a;
  const std::uint32_t ah_num = owner.adapter.create_ah(path_to(victim.b.lid, 0).av);
  std::uint32_t window = 0;
  softib_hw_create_mw(owner.adapter.hw, owner.adapter.pdn, 1 + input.below(2), &window);

  // Each round may run a ring's worth of requests.
  for (int round = 0; round < 20 && input.more(); ++round) {
    if (owner.qp.state() != SOFTIB_QPS_RTS || victim.b.qp.state() != SOFTIB_QPS_RTS) {
      victim.reconnect();
    }
    if (owner.qp.send_memory.slot_to_fill() != nullptr) {
      owner.qp.enqueue(make_request(input, victim, window, ah_num));
    }
    for (Station* station : {&owner, &victim.b}) {
      if (input.flag() && station->qp.recv_memory.slot_to_fill() != nullptr) {
        station->qp.post_recv(0, {station->mr.sge(0, 16'000)});
      }
    }
    for (RingMemory* memory : {&owner.qp.send_memory, &owner.qp.recv_memory, &owner.cq.memory}) {
      scribble_on(*memory, input);
    }
    owner.qp.doorbell();
    if (input.flag() && victim.b.qp.send_memory.slot_to_fill() != nullptr) {
      Send send = request(SOFTIB_WR_SEND, {victim.b.mr.sge(0, 100)});
      send.wr.ud = {path_to(owner.lid, 0).av, owner.qp.qpn, Qp::kQKey, 0};
      victim.b.qp.post(send);
    }
    if (input.below(16) == 15) {
      owner.cq.resize(1 + input.below(300));
    }
    victim.b.cq.poll_all();
    sim::run_for(kMillisecondNs);
  }
  require(softib_hw_destroy_key(owner.adapter.hw, window) == 0, "a window can be destroyed");
}

}  // namespace softib::fuzz
