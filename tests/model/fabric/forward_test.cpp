// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Switches, multicast, and cables with faults and taps.
#include <cerrno>
#include <numeric>

#include "fabric/link/link.hpp"
#include "fabric/rig.hpp"
#include "fabric/topology/fabric.hpp"
#include "wire/packet.hpp"

namespace softib::test {
namespace {

using Forward = ActiveSubnet;
using Psns = std::vector<std::uint32_t>;

constexpr std::uint16_t kMlid = 0xc001;

Psns first_psns(std::uint32_t count) {
  Psns psns(count);
  std::iota(psns.begin(), psns.end(), 0);
  return psns;
}

TEST_F(Forward, ABurstArrivesWholeUncopiedAndCountedAsItsPackets) {
  const auto before = counter({left, 3}, SOFTIB_COUNTER_XMIT_DATA);
  const auto packets_before = counter({right, 3}, SOFTIB_COUNTER_UNICAST_RCV_PKTS);
  const std::size_t allocations = sim::total_allocations();
  EXPECT_EQ(host().transmit(host().data(lid(b), 10)), 10U);

  EXPECT_EQ(sim::total_allocations(), allocations);
  EXPECT_TRUE(sim::idle());
  ASSERT_EQ(host(b).inbox.size(), 1U);
  EXPECT_EQ(host(b).psns(), first_psns(10));
  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_XMIT_DATA) - before, 10U * (8 + 12 + 256 + 4) / 4);
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_UNICAST_RCV_PKTS) - packets_before, 10U);
}

TEST_F(Forward, TrafficThatNobodyReadsIsCountedPastTheWidthOfItsTally) {
  const auto words = counter({right, 3}, SOFTIB_COUNTER_RCV_DATA);
  const auto packets = counter({right, 3}, SOFTIB_COUNTER_RCV_PKTS);
  fabric::Port& port = static_cast<fabric::Fabric*>(fabric)->nodes()[left]->port(3);
  agent::Counters& far_end = fabric::peer_of(port)->counters;
  for (int i = 0; i < 1024; ++i) {
    port.sent.add({1, 1U << 28, 0, 0, false}, port.counters, far_end);
  }
  for (int i = 0; i < 1024; ++i) {
    port.sent.add({1U << 20, 1, 9, 1, false}, port.counters, far_end);
  }
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_RCV_DATA) - words, (1ULL << 38) + 1024);
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_RCV_PKTS) - packets, (1ULL << 30) + 1024);
}

TEST_F(Forward, APortsOwnLidsLoopBack) {
  change_port({a, 1}, [](PortInfo& info) {
    info.lid.set(8);
    info.protect_and_lmc = 2;
  });
  const auto before = counter({a, 1}, SOFTIB_COUNTER_XMIT_PKTS);
  host().transmit(host().data(11));
  EXPECT_EQ(host().psns().size(), 1U);
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_XMIT_PKTS), before);
  host().transmit(host().data(12));
  EXPECT_EQ(host().psns().size(), 1U);
}

TEST_F(Forward, OnlyTheTablesDecide) {
  route(right, lid(b), 0xff);
  host().transmit(host().data(lid(b), 2));
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_DLID_MAPPING_ERRORS), 2U);

  route(right, lid(b), 2);
  host().transmit(host().data(lid(b)));
  EXPECT_EQ(counter({far, 1}, SOFTIB_COUNTER_RCV_ERRORS), 1U);

  route(right, lid(b), 3);
  host().transmit(host().data(lid(b)));
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_LOOPING_ERRORS), 1U);

  route(right, lid(b), 9);
  host().transmit(host().data(lid(b)));
  EXPECT_EQ(counter({right, 9}, SOFTIB_COUNTER_INACTIVE_DISCARDS), 1U);

  // This one is above LinearFDBTop.
  route(left, 40, 3);
  host().transmit(host().data(40));
  EXPECT_EQ(counter({left, 1}, SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS), 1U);
  EXPECT_TRUE(host(b).inbox.empty());
}

TEST_F(Forward, DataNeedsAnActiveSenderAndAnArmedReceiver) {
  order({left, 3}, PortState::kDown);
  order({left, 3}, PortState::kArmed);
  host().transmit(host().data(lid(b)));
  order({left, 3}, PortState::kActive);
  host().transmit(host().data(lid(b)));
  EXPECT_TRUE(host(b).psns().empty());
  order({right, 3}, PortState::kArmed);
  host().transmit(host().data(lid(b)));
  EXPECT_EQ(host(b).psns().size(), 1U);
}

TEST_F(Forward, OnlyThePacketsThatExceedTheMtuAreDropped) {
  change_port({left, 3}, [](PortInfo& info) { info.neighbor_mtu_and_sm_sl = Nibbles::of(1, 0); });
  Burst burst = host().data(lid(b), 5);
  burst.mtu = 512;
  burst.packets = 3;
  host().transmit(burst);
  EXPECT_EQ(host(b).psns(), Psns{2});
  EXPECT_EQ(counter({left, 3}, SOFTIB_COUNTER_NEIGHBOR_MTU_DISCARDS), 2U);
}

TEST_F(Forward, EachLinkMapsTheSlAndVl15DropsIt) {
  program(right, set(Attr::kSlToVlMappingTable, 3 << 8 | 1, Be64::of(0x05f9'0000'0000'0000)));
  for (const std::uint8_t sl : {1, 2, 3}) {
    Burst burst = host().data(lid(b));
    burst.sl = sl;
    host().transmit(burst);
  }
  ASSERT_EQ(host(b).inbox.size(), 1U);
  EXPECT_EQ(host(b).inbox[0].burst.vl, 5);
  EXPECT_EQ(counter({right, 3}, SOFTIB_COUNTER_VL_MAPPING_ERRORS), 2U);
}

TEST_F(Forward, UnprogrammedSlsStayOnOperationalLanes) {
  change_port({right, 1},
              [](PortInfo& info) { info.operational_vls_and_enforcement = Nibbles::of(2, 0); });
  Burst burst = host().data(lid(b));
  burst.sl = 15;
  host().transmit(burst);
  EXPECT_EQ(host(b).inbox.at(0).burst.vl, 1);
}

TEST_F(Forward, SwitchPortsEnforcePartitions) {
  set_p_keys({left, 1}, {0xffff, 0x8001, 0x0002, 0x0003, 0x8004});
  set_p_keys({right, 1}, {0x7fff, 0x0001, 0x8002, 0x0003});
  for (const std::uint32_t node : {left, right}) {
    change_port({node, 1},
                [](PortInfo& info) { info.operational_vls_and_enforcement = Nibbles::of(0, 0xc); });
  }
  std::vector<std::uint16_t> passed;
  for (const std::uint16_t key : {0x8001, 0x0002, 0x8002, 0x0003, 0x8004, 0x8005, 0x8000, 0x0000}) {
    Burst burst = host().data(lid(b));
    burst.p_key = key;
    host().transmit(burst);
  }
  for (const Received& each : host(b).inbox) {
    passed.push_back(each.burst.p_key);
  }
  EXPECT_EQ(passed, (std::vector<std::uint16_t>{0x8001, 0x0002}));
  EXPECT_EQ(counter({left, 1}, SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS), 4U);
  EXPECT_EQ(counter({right, 1}, SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS), 2U);

  sim::run();
  const auto details = host()
                           .traps(TrapNumber::kSwitchBadPKey)
                           .at(0)
                           .mad()
                           .read<SwitchBadPKeyDetails>(kNoticeDetails);
  EXPECT_EQ(details.p_key.get(), 0x8002);
  EXPECT_EQ(details.switch_lid.get(), lid(left));
  EXPECT_EQ(details.port, 1);
}

class Mesh : public Rig {
 protected:
  // Three switches in a ring by their ports 17 and 18, with an attached CA on port 1 of each.
  void SetUp() override {
    for (const softib_node_type type : {SOFTIB_NODE_CA, SOFTIB_NODE_SWITCH}) {
      for (int i = 0; i < 3; ++i) {
        add(type, type == SOFTIB_NODE_CA ? 1 : 20);
      }
    }
    for (std::uint32_t i = 0; i < 3; ++i) {
      join({i, 1}, {3 + i, 1});
      join({3 + i, 17}, {3 + (i + 1) % 3, 18});
    }
    build({0, 1, 2});
    bring_up();
  }

  void set_group(std::uint32_t node, std::uint32_t port_mask) {
    for (const std::uint32_t position : {0U, 1U}) {
      MulticastForwardingBlock block{};
      block[kMlid % 32].set(port_mask >> (16 * position) & 0xffff);
      program(node, set(Attr::kMulticastForwardingTable, position << 28, block));
    }
  }

  std::vector<std::size_t> copies() {
    return {host(0).psns().size(), host(1).psns().size(), host(2).psns().size()};
  }
};

TEST_F(Mesh, MulticastReachesEachMemberOnceAndLoopsBack) {
  set_group(3, 1 << 1 | 1 << 17 | 1 << 18);
  set_group(4, 1 << 1 | 1 << 18);
  set_group(5, 1 << 1 | 1 << 17);
  host(0).transmit(host(0).data(kMlid));
  host(1).transmit(host(1).data(kMlid));
  EXPECT_EQ(copies(), (std::vector<std::size_t>{2, 2, 2}));
  EXPECT_EQ(counter({2, 1}, SOFTIB_COUNTER_MULTICAST_RCV_PKTS), 2U);

  auto info = data_of<SwitchInfo>(smp(5, get(Attr::kSwitchInfo)));
  info.multicast_fdb_top.set(kMlid - 1);
  program(5, set(Attr::kSwitchInfo, 0, info));
  host(0).transmit(host(0).data(kMlid));
  EXPECT_EQ(copies(), (std::vector<std::size_t>{3, 3, 2}));
}

TEST_F(Mesh, LoopsAndStormsDieOutEvenThroughADelay) {
  for (const std::uint32_t node : {3, 4, 5}) {
    route(node, 7, 17);
    set_group(node, 1 << 1 | 1 << 17 | 1 << 18);
  }
  for (const std::uint64_t delay_ns : {0, 1000}) {
    fault({3, 17}, {delay_ns, 0, 0, 0});
    const auto before = counter({3, 17}, SOFTIB_COUNTER_UNICAST_XMIT_PKTS);
    host().transmit(host().data(7));
    host().transmit(host().data(kMlid));
    EXPECT_TRUE(sim::run_until_idle());
    EXPECT_EQ(counter({3, 17}, SOFTIB_COUNTER_UNICAST_XMIT_PKTS) - before, 43U);
  }
  EXPECT_GT(copies()[1], 2U);
}

TEST_F(Rig, ABurstCrossesManyLossyCablesAsItsPacketsWould) {
  constexpr std::uint32_t kLast = 13;
  add(SOFTIB_NODE_CA);
  for (std::uint32_t node = 1; node <= kLast; ++node) {
    add(node == kLast ? SOFTIB_NODE_CA : SOFTIB_NODE_SWITCH, 2);
    join({node - 1, static_cast<std::uint8_t>(node == 1 ? 1 : 2)}, {node, 1});
  }
  build({0, kLast});
  bring_up();
  const auto survivors = [&](std::uint32_t per_burst) {
    for (std::uint32_t node = 1; node <= kLast; ++node) {
      fault({node, 1}, {0, node, SOFTIB_PROBABILITY_ONE / 100, 0});
    }
    host(kLast).inbox.clear();
    for (Burst burst = host().data(lid(kLast), per_burst); burst.psn < 1024;
         burst.psn += per_burst) {
      host().transmit(burst);
    }
    return host(kLast).psns();
  };
  const Psns singly = survivors(1);
  EXPECT_NEAR(singly.size(), 899, 40);
  EXPECT_EQ(survivors(256), singly);
}

class Faults : public ActiveSubnet {
 protected:
  static constexpr std::uint32_t kPercent = SOFTIB_PROBABILITY_ONE / 100;

  // Sends PSNs from 0 on in bursts, until the fabric takes no more. Returns how many it took.
  std::uint32_t send(std::uint32_t total, std::uint32_t per_burst, std::uint32_t psn = 0) {
    while (psn < total) {
      Burst burst = host().data(lid(b), std::min(per_burst, total - psn));
      burst.psn = psn;
      const std::uint32_t taken = host().transmit(burst);
      psn += taken;
      if (taken < burst.packets) {
        break;
      }
    }
    return psn;
  }

  Psns survivors(std::uint64_t seed, std::uint32_t per_burst) {
    fault({left, 3}, {0, seed, 10 * kPercent, 0});
    fault({b, 1}, {0, seed, 0, 10 * kPercent});
    host(b).inbox.clear();
    EXPECT_EQ(send(1000, per_burst), 1000U);
    return host(b).psns();
  }
};

TEST_F(Faults, ASeedPicksTheSamePacketsHoweverTheyAreGrouped) {
  const Psns singly = survivors(1, 1);
  const auto lost = counter({right, 3}, SOFTIB_COUNTER_SYMBOL_ERRORS);
  const auto corrupted = counter({b, 1}, SOFTIB_COUNTER_RCV_ERRORS);
  EXPECT_NEAR(lost, 100, 30);
  EXPECT_NEAR(corrupted, 90, 30);
  EXPECT_EQ(singly.size() + lost + corrupted, 1000U);
  EXPECT_EQ(survivors(1, 37), singly);
  // A burst is cut only where a packet is missing.
  EXPECT_LE(host(b).inbox.size(), 1000 / 37 + 1 + lost + corrupted);
  EXPECT_NE(survivors(2, 1), singly);
}

TEST_F(Faults, ADelayHoldsACopyAndNothingOvertakesIt) {
  fault({left, 3}, {kMillisecondNs, 0, 0, 0});
  host().memory[0] = 1;
  send(2, 2);
  host().memory[0] = 2;
  sim::run_for(kMillisecondNs - 1);
  EXPECT_TRUE(host(b).inbox.empty());

  fault({left, 3}, {});
  send(3, 1, 2);
  sim::run();
  EXPECT_EQ(host(b).psns(), first_psns(3));
  EXPECT_EQ(host(b).inbox[0].bytes[0], 1);

  // The cable is sound again, so bursts stay whole.
  send(10, 10);
  EXPECT_EQ(host(b).inbox.back().burst.packets, 10U);
}

TEST_F(Faults, FullCablesParkTheSenderAndLoseNothing) {
  fault({left, 3}, {kMillisecondNs, 0, 0, 0});
  fault({b, 1}, {5 * kMillisecondNs, 0, 0, 0});
  const auto before = counter({a, 1}, SOFTIB_COUNTER_XMIT_PKTS);
  std::uint32_t sent = send(5000, 100);
  EXPECT_EQ(sent, 1024U);
  while (sent < 5000) {
    for (const int seen = host().resumes; host().resumes == seen;) {
      ASSERT_FALSE(sim::idle());
      sim::run_for(kMillisecondNs);
    }
    sent = send(5000, 100, sent);
  }
  sim::run_until_idle();
  EXPECT_EQ(host(b).psns(), first_psns(5000));
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_XMIT_PKTS) - before, 5000U);
}

TEST_F(Faults, ACableThatIsStillDrainingParksItsSendersToo) {
  fault({left, 3}, {kMillisecondNs, 0, 0, 0});
  send(1, 1);
  fault({left, 3}, {});
  EXPECT_EQ(send(5000, 100, 1), 1024U);
}

TEST_F(Faults, WhatCannotBeParkedFillsTheCableAndIsThenDropped) {
  fault({a, 1}, {kSecondNs, 0, 0, 0});
  for (int i = 0; i < 21; ++i) {
    EXPECT_EQ(host().transmit(host().data(kMlid, 100)), 100U);
  }
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_XMIT_DISCARDS), 2100U - 2048);
}

TEST_F(Faults, PullingACableLosesWhatIsOnItAndFreesItsSenders) {
  fault({left, 3}, {kSecondNs, 0, 0, 0});
  send(2000, 100);
  plug({left, 3}, false);
  plug({left, 3}, true);
  sim::run();
  EXPECT_EQ(host().resumes, 1);
  sim::run_for(2 * kSecondNs);
  EXPECT_TRUE(host(b).psns().empty());
}

TEST_F(Faults, AnUnparkedSenderIsNotResumed) {
  fault({left, 3}, {kSecondNs, 0, 0, 0});
  send(2000, 100);
  host().ca.port(1).unpark(host());
  sim::run_until_idle();
  EXPECT_EQ(host().resumes, 0);
}

TEST_F(Faults, RemovingASwitchTakesItsNeighboursDown) {
  ASSERT_EQ(softib_fabric_set_node_links(fabric, right, false, &error), 0);
  EXPECT_EQ(host(b).events, (std::vector{true, false}));
  EXPECT_EQ(port_state({left, 3}), PortState::kDown);
  EXPECT_TRUE(state({far, 1}).pulled);
  ASSERT_EQ(softib_fabric_set_node_links(fabric, right, true, &error), 0);
  EXPECT_EQ(port_state({b, 1}), PortState::kInit);
}

TEST_F(Faults, BadFaultsAreRefusedByName) {
  const softib_fault too_likely{0, 0, SOFTIB_PROBABILITY_ONE + 1, 0};
  EXPECT_EQ(softib_fabric_set_fault(fabric, {left, 3}, &too_likely, &error), -EINVAL);
  EXPECT_EQ(softib_fabric_set_link(fabric, {left, 4}, false, &error), -EINVAL);
  EXPECT_STREQ(error.text, "port 4 of \"node1\" (0x0000000000000200) has no cable");
  EXPECT_EQ(softib_fabric_set_link(fabric, {99, 1}, false, nullptr), -ENOENT);
}

struct Capture {
  std::vector<Decoded> results;
  std::vector<bool> outbound;
  bool ended = false;
};

constexpr softib_tap_ops kCaptureOps{
    [](void* context, const void* bytes, std::uint32_t length, bool outbound) {
      Burst packet;
      Extent payload;
      auto& capture = *static_cast<Capture*>(context);
      capture.results.push_back(
          decode_packet({static_cast<const std::uint8_t*>(bytes), length}, packet, payload));
      capture.outbound.push_back(outbound);
    },
    [](void* context) { static_cast<Capture*>(context)->ended = true; }};

TEST_F(Faults, ATapSeesEachPacketBothWaysWithItsDamageAndOutlivesTheFabric) {
  Capture capture;
  softib_tap* tap = nullptr;
  ASSERT_EQ(softib_fabric_add_tap(fabric, {right, 3}, &kCaptureOps, &capture, &tap, &error), 0);
  send(2, 2);
  fault({left, 3}, {0, 0, 0, SOFTIB_PROBABILITY_ONE});
  host(b).transmit(host(b).data(lid(a)));
  EXPECT_EQ(capture.results, (std::vector{Decoded::kOk, Decoded::kOk, Decoded::kBadVcrc}));
  EXPECT_EQ(capture.outbound, (std::vector{false, false, true}));
  EXPECT_TRUE(host().psns().empty());

  destroy();
  EXPECT_TRUE(capture.ended);
  softib_fabric_remove_tap(tap);
}

TEST_F(Faults, MadsBeyondTheAgentsQueueAreDroppedAndTheRestAnswered) {
  const Mad mad = get(Attr::kNodeInfo);
  const Extent extent = Extent::at(&mad, sizeof(mad));
  Runner runner;
  for (int i = 0; i < 4100; ++i) {
    const ReadSection section;
    Burst burst = host().envelope(lid(far), mad);
    burst.payload = Payload(extent);
    host().ca.port(1).transmit(burst, host(), runner);
  }
  runner.run();
  EXPECT_EQ(host().inbox.size(), Runner::kBudgetSteps);
  sim::run();
  EXPECT_EQ(host().inbox.size(), 4096U);
  EXPECT_EQ(counter({far, 1}, SOFTIB_COUNTER_VL15_DROPPED), 4U);
}

TEST_F(Faults, MadsThatWaitForTheWorkerGoWithTheirFabric) {
  const Mad mad = get(Attr::kNodeInfo);
  const Extent extent = Extent::at(&mad, sizeof(mad));
  Burst burst = host().envelope(lid(far), mad);
  burst.payload = Payload(extent);
  Runner runner;
  runner.spend(Runner::kBudgetBytes);
  {
    const ReadSection section;
    host().ca.port(1).transmit(burst, host(), runner);
  }
  runner.run();
  EXPECT_FALSE(sim::idle());
  destroy();
  EXPECT_TRUE(sim::idle());
  EXPECT_EQ(sim::live_allocations(), 0U);
}

}  // namespace
}  // namespace softib::test
