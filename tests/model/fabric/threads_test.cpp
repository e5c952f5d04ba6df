// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Traffic, agents and control on real threads, for the sanitizers to watch.
#include <atomic>
#include <thread>

#include "fabric/edits.hpp"
#include "fabric/topology/fabric.hpp"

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

// Data, floods and SMPs go to a part that comes and goes, beside data that must all arrive.
TEST_F(Threads, NodesAndCablesComeAndGoUnderTrafficThatTheyDoNotCarry) {
  constexpr std::uint64_t kLeaf = 0x9000;
  constexpr std::uint64_t kHost = 0xa000;
  route(right, 40, 9);
  program(right,
          set(Attr::kMulticastForwardingTable, 0, MulticastForwardingBlock{Be16::of(1 << 9)}));
  Counting near_adapter;
  Counting far_adapter;
  const auto swap_in = [&](std::uint32_t node, Counting& adapter) {
    static_cast<fabric::Fabric*>(fabric)->nodes()[node]->client.set(&adapter);
  };
  const Mad query = directed(get(Attr::kNodeInfo), {1, 9, 2});
  const std::array bursts{host(b).data(lid(near)), host(b).data(40, 3),
                          host(b).data(kFirstMulticastLid),
                          host(b).envelope(kPermissiveLid, query)};
  softib_ca* attached = nullptr;
  ASSERT_EQ(softib_fabric_attach(fabric, near, &attached, &error), 0);
  swap_in(near, near_adapter);
  swap_in(b, far_adapter);

  std::atomic<bool> done = false;
  std::uint64_t rounds = 0;
  std::thread traffic([&] {
    Mad smp = query;
    smp.hop_pointer = 1;
    const Extent extent = Extent::at(&smp, sizeof(smp));
    for (; !done; ++rounds, std::this_thread::yield()) {
      Runner runner;
      for (Burst burst : bursts) {
        const ReadSection section;
        burst.payload = burst.dest_qp == 0 ? Payload(extent) : burst.payload;
        host(b).ca.port(1).transmit(burst, far_adapter, runner);
      }
      runner.run();
    }
    host(b).ca.port(1).unpark(far_adapter);
  });
  for (std::uint32_t round = 0; round < 200 || far_adapter.mads == 0; ++round) {
    EXPECT_EQ(
        try_update(fabric,
                   {add_node(kLeaf, SOFTIB_NODE_SWITCH, 4), add_node(kHost, SOFTIB_NODE_CA, 1),
                    connect({nodes[right].guid, 9}, {kLeaf, 1}), connect({kLeaf, 2}, {kHost, 1})},
                   &error),
        0);
    order({right, 9}, PortState::kArmed);
    order({right, 9}, PortState::kActive);
    fault({right, 9}, {.delay_ns = round % 2 * kMicrosecondNs});
    std::this_thread::yield();
    sim::run_for(2 * kMicrosecondNs);
    EXPECT_EQ(try_update(fabric, {remove_node(kHost), remove_node(kLeaf)}, &error), 0);
  }
  done = true;
  traffic.join();
  sim::run();

  EXPECT_EQ(near_adapter.data, rounds);
  static_cast<Ca*>(attached)->disconnect();
  softib_fabric_detach(attached);
  hosts.erase(b);
}

}  // namespace
}  // namespace softib::test
