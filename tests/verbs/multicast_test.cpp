// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Multicast, IBA 10.5, in groups that the subnet manager has routed.
#include <endian.h>

#include <array>

#include "endpoint.hpp"

namespace verbs {
namespace {

constexpr std::uint32_t kMulticastQpn = 0xffffff;

ibv_gid group_gid(std::uint16_t number) {
  return {.global = {htobe64(0xff12'5349'ffff'0000), htobe64(number)}};
}

// An SA MAD that holds an MCMemberRecord, IBA 15.2.1.1 and 15.2.5.17. Numbers are big-endian.
struct MembershipMad {
  std::uint8_t base_version = 1;
  std::uint8_t mgmt_class = 0x03;
  std::uint8_t class_version = 2;
  std::uint8_t method = 0;
  std::uint16_t status = 0;
  std::uint64_t transaction_id = 0;
  std::uint16_t attribute_id = htobe16(0x38);
  std::array<std::uint8_t, 30> unused_headers{};
  // MGID, PortGID, Q_Key, TClass, P_Key, SL, FlowLabel and JoinState.
  std::uint64_t component_mask = htobe64(0x130c7);
  ibv_gid mgid{};
  ibv_gid port_gid{};
  std::uint32_t q_key = htobe32(kQKey);
  std::uint16_t mlid = 0;
  std::uint16_t mtu_and_traffic_class = 0;
  std::uint16_t p_key = 0xffff;
  std::array<std::uint8_t, 6> unused_fields{};
  std::uint8_t join_state = 1;
  std::array<std::uint8_t, 151> padding{};
};
static_assert(sizeof(MembershipMad) == 256 && offsetof(MembershipMad, mgid) == 56);

constexpr std::uint8_t kJoin = 0x02;
constexpr std::uint8_t kLeave = 0x15;

// Asks the SA to add a port to a group, or to remove it. Gives the group's LID.
std::uint16_t change_membership(const Hca& hca, const ibv_gid& group, std::uint8_t method) {
  constexpr std::uint32_t kGsiQKey = 0x80010000;
  Endpoint client(hca, kUd);
  client.raise(client, {.q_key = kGsiQKey});
  ibv_ah_attr address{.dlid = hca.port().sm_lid, .port_num = 1};
  const Owned<ibv_ah> sa = own(ibv_create_ah(hca.pd(), &address));

  const Region& buffer = client.buffer();
  auto* mads = reinterpret_cast<MembershipMad*>(buffer.bytes().data());
  mads[0] = {
      .method = method, .transaction_id = client.qpn(), .mgid = group, .port_gid = hca.gid()};
  client.receive(1, {buffer.sge(kPageBytes, kGrhBytes), buffer.sge(sizeof(*mads), sizeof(*mads))});
  client.post(client.request(IBV_WR_SEND, sizeof(*mads)).to(sa.get(), 1, kGsiQKey).unsignalled());
  client.expect(1);
  EXPECT_EQ(mads[1].status, 0);
  return be16toh(mads[1].mlid);
}

class Multicast : public TwoHcas {
 protected:
  void SetUp() override {
    TwoHcas::SetUp();
    for (Endpoint* end : {&sender, &neighbour, &first, &second}) {
      end->raise(*end);
    }
    lid = change_membership(near, group, kJoin);
    ASSERT_EQ(change_membership(far, group, kJoin), lid);
    ah = handle_for(group);

    // The SA answers before it programs the switch.
    Endpoint scout(far, kUd);
    scout.raise(scout);
    attach(scout);
    scout.receive(1);
    await("the switch's multicast table", [&] {
      send(ah);
      settle();
      ibv_wc wc{};
      return ibv_poll_cq(scout.cq(), 1, &wc) == 1;
    });
    ASSERT_EQ(detach(scout), 0);
  }

  void TearDown() override {
    for (const Endpoint* end : {&sender, &neighbour, &first, &second}) {
      static_cast<void>(detach(*end));
    }
    change_membership(near, group, kLeave);
    change_membership(far, group, kLeave);
  }

  [[nodiscard]] Owned<ibv_ah> handle_for(const ibv_gid& gid) const {
    ibv_ah_attr address{.grh = {.dgid = gid}, .dlid = lid, .is_global = 1, .port_num = 1};
    return own(ibv_create_ah(near.pd(), &address));
  }

  void attach(const Endpoint& end) const {
    check(ibv_attach_mcast(end.qp(), &group, lid), "ibv_attach_mcast");
  }

  [[nodiscard]] int detach(const Endpoint& end) const {
    return ibv_detach_mcast(end.qp(), &group, lid);
  }

  void send(const Owned<ibv_ah>& handle) const {
    sender.buffer().fill();
    sender.post(Request(IBV_WR_SEND, {sender.buffer().sge(kPageBytes, 500)})
                    .to(handle.get(), kMulticastQpn)
                    .unsignalled());
  }

  void expect_one_copy(const Endpoint& end) const {
    const ibv_wc wc = end.expect(1);
    EXPECT_EQ(wc.wc_flags, IBV_WC_GRH);
    EXPECT_EQ(wc.src_qp, sender.qpn());
    EXPECT_EQ(wc.slid, near.port().lid);
    EXPECT_TRUE(same(end.buffer().bytes(offsetof(ibv_grh, dgid), sizeof(group)), group.raw));
    EXPECT_TRUE(same(end.buffer().bytes(kGrhBytes, 500), sender.buffer().bytes(kPageBytes, 500)));
    expect_no_completion(end.cq());
  }

  const ibv_gid group = group_gid(1);
  std::uint16_t lid = 0;
  Endpoint sender{near, kUd};
  Endpoint neighbour{near, kUd};
  Endpoint first{far, kUd};
  Endpoint second{far, kUd};
  Owned<ibv_ah> ah;
};

TEST_F(Multicast, EachAttachedQpGetsOneCopyTheSenderToo) {
  const auto all = {&sender, &neighbour, &first, &second};
  for (const Endpoint* end : all) {
    attach(*end);
    attach(*end);
    end->receive(1);
    end->receive(2);
  }
  send(ah);
  for (const Endpoint* end : all) {
    expect_one_copy(*end);
  }
}

TEST_F(Multicast, DetachedQpGetsNone) {
  for (const Endpoint* end : {&first, &second}) {
    attach(*end);
    end->receive(1);
  }
  EXPECT_EQ(detach(second), 0);
  EXPECT_EQ(detach(second), EINVAL);
  send(ah);
  expect_one_copy(first);
  expect_no_completion(second.cq());
}

TEST_F(Multicast, AnotherGroupOnTheSameLidIsNotDelivered) {
  attach(first);
  first.receive(1);
  send(handle_for(group_gid(2)));
  expect_no_completion(first.cq());
}

TEST_F(Multicast, OnlyUdQpsAndMulticastAddressesAttach) {
  const ibv_gid unicast = far.gid();
  EXPECT_EQ(ibv_attach_mcast(Endpoint(far).qp(), &group, lid), EINVAL);
  EXPECT_EQ(ibv_attach_mcast(first.qp(), &unicast, lid), EINVAL);
  EXPECT_EQ(ibv_attach_mcast(first.qp(), &group, far.port().lid), EINVAL);
}

TEST_F(Multicast, AttachedQpCannotBeDestroyed) {
  attach(first);
  EXPECT_EQ(ibv_destroy_qp(first.qp()), EBUSY);
}

TEST_F(Multicast, LimitsAreTrue) {
  const ibv_device_attr limits = far.limits();
  const auto for_each_group = [&](auto verb) {
    int done = 0;
    for (int number = 0; number <= limits.max_mcast_grp; ++number) {
      const ibv_gid gid = group_gid(number);
      done += verb(first.qp(), &gid, lid) == 0 ? 1 : 0;
    }
    return done;
  };
  EXPECT_EQ(for_each_group(ibv_attach_mcast), limits.max_mcast_grp);
  EXPECT_EQ(for_each_group(ibv_detach_mcast), limits.max_mcast_grp);

  std::vector<std::unique_ptr<Endpoint>> members;
  for (int i = 0; i < limits.max_mcast_qp_attach; ++i) {
    attach(*members.emplace_back(std::make_unique<Endpoint>(far, kUd)));
  }
  EXPECT_EQ(ibv_attach_mcast(first.qp(), &group, lid), ENOMEM);
  for (const auto& member : members) {
    EXPECT_EQ(detach(*member), 0);
  }
}

}  // namespace
}  // namespace verbs
