// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Seeded nonsense in rings and packets. The sanitizers watch every access besides.
#include <random>

#include "hca/rig.hpp"

namespace softib::driver {
namespace {

class Garbage {
 public:
  // Every other seed has strict adapters.
  Garbage(softib_qp_type type, std::uint32_t seed)
      : rig_(type, true, seed % 2 == 0 ? std::nullopt : std::optional<std::uint64_t>(seed)),
        random_(seed) {}

  // Posts plausible requests, then overwrites parts of all of a's rings, headers included.
  void scribble() {
    End& a = rig_.a;
    for (int i = 0; i < 8 && a.qp.send_memory.slot_to_fill() != nullptr; ++i) {
      Send send = a.datagram(rig_.b.lid, rig_.b.qp.qpn, below(3000));
      if (a.qp.type != SOFTIB_QPT_UD) {
        send = rdma(static_cast<softib_wr_opcode>(below(8)), send.sges, rig_.b.mr);
      }
      a.qp.enqueue(send);
    }
    for (RingMemory* memory :
         {&a.qp.send_memory, &a.qp.recv_memory, &a.send_cq.memory, &a.recv_cq.memory}) {
      auto* words = reinterpret_cast<std::uint32_t*>(memory->ring().header);
      for (std::uint32_t i = below(200); i != 0; --i) {
        words[below(memory->size_bytes() / 4)] = value();
      }
      if (below(8) == 0) {
        memory->ring().header->producer = value();
        memory->ring().header->consumer = value();
      }
    }
    a.qp.doorbell();
    if (rig_.b.qp.send_memory.slot_to_fill() != nullptr) {
      rig_.b.qp.post(rig_.b.datagram(a.lid, a.qp.qpn, 100));
    }
    sim::run_for(kMillisecondNs);
  }

  // Sends b a packet that is close to the one it expects, as a request or as a response.
  void inject() {
    End& b = rig_.b;
    if (b.qp.state() != SOFTIB_QPS_RTS) {
      rig_.reconnect();
    }
    b.send_cq.poll_all();
    b.recv_cq.poll_all();
    if (b.qp.recv_memory.used() < 4) {
      b.qp.post_recv(0, {b.mr.sge(0, below(4000)), b.mr.sge(5000, below(4000))});
    }
    rig_.link.fate = [](const Burst&) { return Fate::kDrop; };
    if (b.qp.type == SOFTIB_QPT_RC && b.qp.send_memory.used() < 4) {
      b.qp.post(rdma(static_cast<softib_wr_opcode>(below(7)),
                     {b.mr.sge(0, below(2) == 0 ? 8 : below(5000))}, rig_.a.mr));
    }

    Burst burst = rig_.next_request(static_cast<Operation>(below(8)));
    burst.service = b.qp.type == SOFTIB_QPT_UD ? Service::kUd : burst.service;
    burst.psn = psn_add(is_response(burst.operation) ? b.qp.query().sq_psn : burst.psn,
                        below(2) == 0 ? 0 : below(12) - 10);
    burst.packets = 1 + below(2) * below(4);
    burst.first = below(3) != 0;
    burst.last = below(3) != 0;
    burst.trailer = static_cast<Trailer>(burst.last ? below(3) : 0);
    burst.trailer_value = value();
    burst.ack_request = below(2) == 0;
    burst.syndrome = below(2) == 0 ? syndrome::kAck : below(256);
    burst.q_key = Qp::kQKey;
    burst.r_key = below(4) == 0 ? value() : burst.r_key;
    burst.address += below(4) == 0 ? value() : 0;
    const Bytes bytes((burst.packets - 1) * kMtu + (below(2) == 0 ? below(2) * kMtu : below(kMtu)));
    const Extent extent = Extent::at(bytes.data(), bytes.size());
    burst.payload = Payload(extent);
    burst.dma_length = below(2) == 0 ? bytes.size() : value();
    rig_.link.inject(burst);
    sim::run_for(below(4) == 0 ? kAckTimeoutNs : 0);
  }

  // Memory that was never granted is as it was, and other QPs work.
  void check() {
    rig_.link.fate = {};
    EXPECT_EQ(private_.read(0, 4096), Bytes(4096, 0));
    Cq near_cq(rig_.a.adapter, 1);
    Cq far_cq(rig_.b.adapter, 1);
    Qp near(rig_.a.adapter, near_cq, near_cq, {});
    Qp far(rig_.b.adapter, far_cq, far_cq, {});
    near.connect(path_to(rig_.b.lid, far.qpn));
    far.connect(path_to(rig_.a.lid, near.qpn));
    near.post(rig_.write(8));
    sim::run_for(kMillisecondNs);
    EXPECT_EQ(End::only(near_cq).status, SOFTIB_WC_SUCCESS);
  }

 private:
  std::uint32_t below(std::size_t limit) { return random_() % limit; }

  std::uint32_t value() {
    const std::array choices{below(16),       below(5000),    rig_.a.mr.key(),
                             rig_.b.mr.key(), private_.key(), kMemoryBytes - 1,
                             0x8000'0000U,    UINT32_MAX,     below(UINT32_MAX)};
    return choices[below(choices.size())];
  }

  Rig rig_;
  const Mr private_{rig_.b.adapter, 4096, {.access = SOFTIB_ACCESS_LOCAL_WRITE}};
  std::mt19937 random_;
};

void run_garbage(void (Garbage::*disturb)(), std::uint32_t seeds, int rounds) {
  for (const softib_qp_type type : {SOFTIB_QPT_RC, SOFTIB_QPT_UC, SOFTIB_QPT_UD}) {
    for (std::uint32_t seed = 0; seed < seeds; ++seed) {
      SCOPED_TRACE(testing::Message() << "type " << type << ", seed " << seed);
      Garbage garbage(type, seed);
      for (int round = 0; round < rounds; ++round) {
        (garbage.*disturb)();
      }
      garbage.check();
    }
  }
}

TEST(Nonsense, InARingHarmsOnlyItsOwner) { run_garbage(&Garbage::scribble, 60, 6); }

TEST(Nonsense, InAPacketHarmsOnlyItsQp) { run_garbage(&Garbage::inject, 6, 4000); }

}  // namespace
}  // namespace softib::driver
