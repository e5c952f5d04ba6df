// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Traffic, agents and control on real threads, for the sanitizers to watch.
#include <atomic>
#include <thread>

#include "fabric/rig.hpp"

namespace softib::test {
namespace {

// An adapter that only counts, so any number of threads can deliver to it.
class Counting final : public CaClient, public Sender {
 public:
  void receive(std::uint8_t /*port*/, const Burst& burst, Runner& /*runner*/) override {
    (burst.dest_qp > 1 ? data : mads) += burst.packets;
  }
  void port_changed(std::uint8_t /*port*/, bool /*active*/) override {}
  void resume() override {}

  std::atomic<std::uint64_t> data = 0;
  std::atomic<std::uint64_t> mads = 0;
};

using Threads = ActiveSubnet;

TEST_F(Threads, NoPacketIsLostOrMiscountedWhileCablesAndTablesChange) {
  constexpr std::uint64_t kPackets = 20'000;
  std::array<Counting, 2> adapters;
  const std::array ends{near, far};
  std::array<Ca*, 2> cas{};
  for (std::size_t i = 0; i < ends.size(); ++i) {
    softib_ca* attached = nullptr;
    ASSERT_EQ(softib_fabric_attach(fabric, ends[i], &attached, &error), 0);
    cas[i] = static_cast<Ca*>(attached);
    cas[i]->connect(adapters[i]);
    for (const PortState wanted : {PortState::kArmed, PortState::kActive}) {
      PortInfo info = port_info({a, 1});
      info.lid.set(lid(ends[i]));
      info.phys_state_and_down_default = {};
      info.speed_supported_and_state = Nibbles::of(0, static_cast<unsigned>(wanted));
      const Mad request = set(Attr::kPortInfo, 1, info);
      Mad reply{};
      cas[i]->mad_ifc({0, 1, true}, &request, &reply);
      order({i == 0 ? left : right, 2}, wanted);
    }
  }
  const std::uint64_t counted = counter({far, 1}, SOFTIB_COUNTER_RCV_PKTS);

  std::atomic<int> running = 2;
  const Mad query = get(Attr::kPortInfo);
  const Extent extent = Extent::at(&query, sizeof(query));
  const auto send = [&](std::size_t i, const Burst& data, Burst smp) {
    smp.slid = lid(ends[i]);
    smp.payload = Payload(extent);
    for (std::uint64_t sent = 0; sent < kPackets; std::this_thread::yield()) {
      Runner runner;
      {
        const ReadSection section;
        Burst burst = data.slice(0, std::min<std::uint64_t>(data.packets, kPackets - sent));
        sent += cas[i]->port(1).transmit(burst, adapters[i], runner);
        cas[i]->port(1).transmit(smp, adapters[i], runner);
      }
      runner.run();
    }
    cas[i]->port(1).unpark(adapters[i]);
    --running;
  };
  std::thread one(send, 0, host().data(lid(far), 50), host().envelope(lid(left), query));
  std::thread other(send, 1, host().data(lid(near), 50), host().envelope(lid(right), query));
  for (std::uint32_t round = 0; running != 0; ++round) {
    fault({left, 3}, {round % 4 != 0 ? kMillisecondNs : 0, 0, 0, 0});
    route(left, 64 + round * 64 % 40'000, 1);
    counter({far, 1}, SOFTIB_COUNTER_RCV_PKTS);
    sim::run_for(kMillisecondNs / 2);
  }
  one.join();
  other.join();
  sim::run_for(kMillisecondNs);

  EXPECT_EQ(adapters[0].data, kPackets);
  EXPECT_EQ(adapters[1].data, kPackets);
  EXPECT_EQ(counter({far, 1}, SOFTIB_COUNTER_RCV_PKTS) - counted, kPackets + adapters[1].mads);
  for (Ca* ca : cas) {
    ca->disconnect();
    softib_fabric_detach(ca);
  }
}

}  // namespace
}  // namespace softib::test
