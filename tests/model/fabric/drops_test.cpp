// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Packets that are wrong for where they go: the words for each, and the counter that it moves.
#include "fabric/rig.hpp"

namespace softib::test {
namespace {

class Drops : public ActiveSubnet {
 protected:
  Drops() {
    defaults.mft_size = 32;
    nodes[right].enhanced_port0 = true;
    sim::tracer = [this](const softib_incident& incident) { words_ = incident.words.text; };
  }
  ~Drops() override { sim::tracer = {}; }

  std::string drop_of(const Burst& burst) {
    words_.clear();
    host().transmit(burst);
    sim::run();
    return words_;
  }

  // A MAD's length of zeros, addressed as a GMP.
  Burst gmp(std::uint16_t dlid) {
    Burst burst = host().envelope(dlid, make_mad(MadClass::kPerf, Method::kGet, Attr::kNotice));
    burst.payload = host().data(dlid).payload;
    return burst;
  }

 private:
  std::string words_;
};

TEST_F(Drops, AnUnattachedNodeTakesOnlyMadsOnTheirOwnLanes) {
  EXPECT_EQ(drop_of(host().data(lid(far))), "LID 1 sent to QP 0x7, which does not exist");
  Burst burst = gmp(lid(far));
  burst.dest_qp = 0;
  EXPECT_EQ(drop_of(burst), "LID 1 sent to QP 0x0 by the wrong transport or lane");
  burst = host().data(lid(far));
  burst.dest_qp = 1;
  EXPECT_EQ(drop_of(burst), "LID 1 sent QP 0x1 something that is no MAD for it");
}

TEST_F(Drops, AReplyWithNoHopsLeftGoesNowhere) {
  Mad reply = directed(make_mad(MadClass::kSubn, Method::kGetResp, Attr::kNodeInfo), {1});
  reply.status.set(Mad::kReturning);
  const Extent extent = Extent::at(&reply, sizeof(reply));
  Burst burst = host().envelope(lid(left), reply);
  burst.payload = Payload(extent);
  EXPECT_EQ(drop_of(burst), "an SMP's directed route leads nowhere");
}

TEST_F(Drops, AnEnhancedPort0TakesNoGmpBeforeItIsArmed) {
  order({right, 0}, PortState::kDown);
  EXPECT_EQ(drop_of(gmp(lid(right))), "the port is not yet Armed, for a packet from LID 1");
}

TEST_F(Drops, ABadPKeysTrapHasTheGids) {
  Burst burst = gmp(lid(far));
  burst.p_key = 0x8009;
  burst.has_grh = true;
  burst.grh.sgid.guid.set(0x11);
  burst.grh.dgid.guid.set(0x22);
  EXPECT_EQ(drop_of(burst), "LID 1 sent P_Key 0x8009, which QP 0x1 does not match");
  const auto details =
      host().traps(TrapNumber::kBadPKey).at(0).mad().read<BadKeyDetails>(kNoticeDetails);
  EXPECT_EQ(details.sgid, burst.grh.sgid);
  EXPECT_EQ(details.dgid, burst.grh.dgid);
}

TEST_F(Drops, AnAdapterDiscardsAnSlThatMapsToNoLane) {
  program(a, set(Attr::kSlToVlMappingTable, 0, Be64::of(0xf000'0000'0000'0000)));
  EXPECT_EQ(drop_of(host().data(lid(b))),
            "the SL of a packet to LID 4 maps to no operational lane");
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_XMIT_DISCARDS), 1U);
}

TEST_F(Drops, MadsThatFindNoReceiveAreCounted) {
  const auto drop = [&](const Burst& burst, DropReason reason) {
    Runner runner;
    const ReadSection section;
    host().ca.port(1).drop(burst, reason, runner);
  };
  drop(gmp(lid(a)), DropReason::kNoVl15Receive);
  drop(gmp(lid(a)), DropReason::kNoReceive);
  drop(host().data(lid(a)), DropReason::kNoReceive);
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_VL15_DROPPED), 1U);
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_QP1_DROPPED), 1U);
}

TEST_F(Drops, LoopbackNeedsAnActivePortToo) {
  order({a, 1}, PortState::kDown);
  EXPECT_EQ(drop_of(host().data(lid(a))),
            "the link is not Active, for a packet from LID 1 to LID 1");
  EXPECT_EQ(counter({a, 1}, SOFTIB_COUNTER_INACTIVE_DISCARDS), 1U);
}

TEST_F(Drops, MulticastNeedsAGroupAndADataLane) {
  Burst burst = host().data(0xc005);
  EXPECT_EQ(drop_of(burst), "no port is in the multicast group of LID 0xc005");
  burst.vl = kManagementVl;
  EXPECT_EQ(drop_of(burst), "a packet from LID 1 is for LID 49157, which is not this port's");
}

TEST_F(Drops, AGroupBeyondTheTableTakesTheDefaultPorts) {
  const Burst burst = host().data(0xc020);
  EXPECT_EQ(drop_of(burst), "no port is in the multicast group of LID 0xc020");
  for (const std::uint32_t node : {left, right}) {
    auto info = data_of<SwitchInfo>(smp(node, get(Attr::kSwitchInfo)));
    info.default_multicast_primary_port = 3;
    info.default_multicast_not_primary_port = 1;
    program(node, set(Attr::kSwitchInfo, 0, info));
  }
  host().transmit(burst);
  EXPECT_EQ(host(b).psns().size(), 1U);
}

}  // namespace
}  // namespace softib::test
