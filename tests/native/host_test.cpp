// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The host's two sockets, with clients that behave and clients that don't.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/resource.h>

#include <filesystem>

#include "rig.hpp"

namespace softib::native::test {
namespace {

std::string of_node(std::uint64_t guid) { return attribute(SOFTIB_NL_A_NODE_GUID, raw(guid)); }

std::vector<nlmsghdr> headers_in(const std::string& datagram) {
  std::vector<nlmsghdr> headers;
  for (std::size_t offset = 0; offset < datagram.size();
       offset += NLMSG_ALIGN(headers.back().nlmsg_len)) {
    headers.push_back(parse<nlmsghdr>(datagram, offset));
  }
  return headers;
}

// A UDP port of the loopback address that is taken while this lives.
struct TakenPort {
  TakenPort() {
    socklen_t size = sizeof(address);
    checked(bind(fd.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
    getsockname(fd.get(), reinterpret_cast<sockaddr*>(&address), &size);
  }

  Fd fd{socket(AF_INET, SOCK_DGRAM, 0)};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
};

std::string cable_port_2(std::uint64_t guid, const sockaddr_in& own, const sockaddr_in& peer) {
  return command(SOFTIB_NL_CMD_REMOTE_SET,
                 of_node(guid) + attribute(SOFTIB_NL_A_PORT_NUM, raw(std::uint8_t{2})) +
                     nest(SOFTIB_NL_A_REMOTE,
                          attribute(SOFTIB_NL_REMOTE_LISTEN_ADDRESS, raw(own.sin_addr)) +
                              attribute(SOFTIB_NL_REMOTE_LISTEN_PORT, raw(ntohs(own.sin_port))) +
                              attribute(SOFTIB_NL_REMOTE_PEER_ADDRESS, raw(peer.sin_addr)) +
                              attribute(SOFTIB_NL_REMOTE_PEER_PORT, raw(ntohs(peer.sin_port)))));
}

class Sockets : public testing::Test {
 protected:
  static constexpr std::uint32_t kNodes = 200;

  void SetUp() override { ASSERT_EQ(status_in(control.ask(load_pairs(kNodes))), 0); }

  void TearDown() override {
    RawPort bystander(rig, "host2");
    EXPECT_EQ(bystander.probe({1}), 0x400U);
  }

  std::string ask_umad(const Call& call) { return Client(rig, kUmadSocket).ask(raw(call)); }

  CaInfo describe(std::string_view ca) {
    return parse<CaInfo>(ask_umad(call_for(Call::Kind::kDescribe, ca)), sizeof(Answer));
  }

  std::vector<nlmsghdr> drain(Client& client) {
    std::vector<nlmsghdr> all;
    for (std::string datagram; rig.settle(), !(datagram = client.receive()).empty();) {
      const std::vector<nlmsghdr> some = headers_in(datagram);
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }

  Rig rig;
  Client control{rig, kControlSocket};
};

TEST_F(Sockets, TheDirectoryIsPrivate) {
  namespace fs = std::filesystem;
  EXPECT_EQ(fs::status(rig.directory.path()).permissions(), fs::perms::owner_all);
}

TEST_F(Sockets, AnotherUserIsTurnedAwayEvenFromAnOpenDirectory) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "only root can be another user";
  }
  for (const char* name : {"", "/control"}) {
    std::filesystem::permissions(rig.directory.path() + name, std::filesystem::perms::all);
  }
  ASSERT_EQ(seteuid(65534), 0);
  std::optional<Peer> stranger;
  EXPECT_NO_THROW(stranger.emplace(rig.directory.path(), kControlSocket));
  ASSERT_EQ(seteuid(0), 0);
  rig.settle();
  EXPECT_TRUE(stranger.value().dropped());
}

TEST_F(Sockets, ARefusalCarriesItsCause) {
  const std::string ack = control.ask(command(SOFTIB_NL_CMD_ATTACH, of_node(0x100)));
  EXPECT_EQ(status_in(ack), -EBUSY);
  EXPECT_EQ(parse<nlmsghdr>(ack).nlmsg_seq, 7U);
  EXPECT_EQ(parse<nlattr>(ack, NLMSG_LENGTH(sizeof(nlmsgerr))).nla_type, NLMSGERR_ATTR_MSG);
  EXPECT_NE(ack.find("attached"), std::string::npos);
}

TEST_F(Sockets, ADumpHasEachEntryAndAnEnd) {
  control.send(command(SOFTIB_NL_CMD_PORT_GET, "", NLM_F_DUMP));
  const std::vector<nlmsghdr> all = drain(control);
  ASSERT_EQ(all.size(), 2 * kNodes + 1);
  EXPECT_EQ(all.front().nlmsg_flags, NLM_F_MULTI);
  EXPECT_EQ(all.back().nlmsg_type, NLMSG_DONE);
}

TEST_F(Sockets, AControlClientThatNeverReadsIsNotHeardEither) {
  Client greedy(rig, kControlSocket);
  const std::string request =
      command(SOFTIB_NL_CMD_COUNTER_GET,
              of_node(0x100) + attribute(SOFTIB_NL_A_PORT_NUM, raw(std::uint8_t{1})));
  std::string batch;
  for (int i = 0; i < 100; ++i) {
    batch += request;
  }
  std::size_t batches = 0;
  for (; batches < 1000 && greedy.send(batch); ++batches) {
    rig.settle();
  }
  EXPECT_LT(batches, 1000U);
  EXPECT_EQ(status_in(control.ask(command(SOFTIB_NL_CMD_DETACH, of_node(0x200)))), 0);
}

TEST_F(Sockets, OnlyAMemberHearsEvents) {
  Client member(rig, kControlSocket);
  const auto set_member = [&](std::uint32_t value) {
    ASSERT_EQ(status_in(member.ask(netlink(kMembershipType, NLM_F_ACK, raw(Membership{0, value})))),
              0);
  };
  set_member(1);
  control.ask(command(SOFTIB_NL_CMD_DETACH, of_node(0x200)));
  EXPECT_EQ(parse<genlmsghdr>(member.receive(), NLMSG_HDRLEN).cmd, SOFTIB_NL_CMD_EVENT);
  drain(member);
  set_member(0);
  control.ask(command(SOFTIB_NL_CMD_DETACH, of_node(0x100)));
  EXPECT_EQ(member.receive(), "");
}

TEST_F(Sockets, AMemberThatFallsBehindIsToldOfTheLoss) {
  Client member(rig, kControlSocket);
  member.ask(netlink(kMembershipType, 0, raw(Membership{0, 1})));
  const std::string attributes(4000, '\0');
  const softib_message event{attributes.data(), 4000, 0, SOFTIB_NL_CMD_EVENT};
  std::size_t queued = 0;
  for (std::size_t count = 0; count < ControlClient::kMaxQueuedBytes / 2000; ++count) {
    queued += rig.host.members(SOFTIB_GROUP_EVENTS).at(0)->announce(event) == 0 ? 1 : 0;
  }
  const std::vector<nlmsghdr> all = drain(member);
  ASSERT_EQ(all.size(), queued + 1);
  EXPECT_EQ(all.back().nlmsg_type, NLMSG_OVERRUN);
}

TEST_F(Sockets, AnyCaIsFoundByItsNamesAndAttachedOnce) {
  for (const char* name : {"host5", "host5 hca", "0x600", "0x601", "lid:6", "softib2"}) {
    const CaInfo info = describe(name);
    EXPECT_EQ(info.node.node_guid, 0x600U) << name;
    EXPECT_STREQ(info.name.data(), "softib2");
    EXPECT_EQ(info.node.num_ports, 2);
    EXPECT_EQ(info.chosen_port, 1U);
  }
  EXPECT_EQ(describe("").node.node_guid, 0x100U);

  const auto refusal = parse<Answer>(ask_umad(call_for(Call::Kind::kOpen, "host")));
  EXPECT_EQ(refusal.error, ENODEV);
  EXPECT_STREQ(refusal.cause.data(), "no device or CA is named \"host\"");
  EXPECT_EQ(parse<Answer>(ask_umad(call_for(Call::Kind::kOpen, "softib0", 3))).error, EINVAL);
}

TEST_F(Sockets, APortHasIsSmWhileAnyoneHoldsItsFile) {
  const std::string path =
      rig.directory.path() + "/issm" +
      std::to_string(parse<Answer>(ask_umad(call_for(Call::Kind::kIssm, "softib1"))).value);
  const auto is_sm = [&] { return (describe("softib1").ports[0].attr.capability_mask & 2) != 0; };
  EXPECT_FALSE(is_sm());
  Fd first(open(path.c_str(), O_RDONLY));
  Fd second(open(path.c_str(), O_RDONLY));
  EXPECT_TRUE(is_sm());
  first = Fd();
  EXPECT_TRUE(is_sm());
  second = Fd();
  EXPECT_FALSE(is_sm());
}

TEST_F(Sockets, DetachingOrLoadingTakesAPortFromItsProgram) {
  RawPort detached(rig, "softib1");
  RawPort replaced(rig, "softib0");
  detached.put(directed(Attr::kNodeInfo, {1, 2}));
  detached.ring();
  ASSERT_EQ(status_in(control.ask(command(SOFTIB_NL_CMD_DETACH, of_node(0x200)))), 0);
  EXPECT_TRUE(detached.dropped() && detached.shared->removed != 0);
  EXPECT_EQ(replaced.probe({1}), 0x200U);

  ASSERT_EQ(status_in(control.ask(load_pairs(4))), 0);
  EXPECT_TRUE(replaced.dropped() && replaced.shared->removed != 0);
}

TEST_F(Sockets, ACableOverUdpCarriesMads) {
  TakenPort near;
  TakenPort far;
  const std::string refusal = control.ask(cable_port_2(0x100, near.address, far.address));
  EXPECT_EQ(status_in(refusal), -EADDRINUSE);
  EXPECT_NE(refusal.find("is in use"), std::string::npos);

  near.fd = Fd();
  ASSERT_EQ(status_in(control.ask(cable_port_2(0x100, near.address, far.address))), 0);
  far.fd = Fd();
  ASSERT_EQ(status_in(control.ask(cable_port_2(0x900, far.address, near.address))), 0);
  for (int step = 0; step < 100 && describe("softib0").ports[1].attr.state == 1; ++step) {
    sim::run_for(50 * kMillisecondNs);
  }
  EXPECT_EQ(RawPort(rig, "softib0", kDirectedClient, 2).probe({2}), 0x900U);
}

TEST_F(Sockets, AProgramThatDiesFreesItsMethodsAndItsLastMadGoesOut) {
  mad::Registration serving = kDirectedClient;
  serving.methods[0] = bit_of(Method::kGet);
  RawPort listener(rig, "softib1", serving);
  {
    const RawPort dying(rig, "softib0", serving);
    EXPECT_EQ(RawPort(rig, "softib0", serving).registered.error, EINVAL);
    dying.put(directed(Attr::kSmInfo, {1}));
  }
  rig.settle();
  EXPECT_EQ(listener.take().value().mad.attribute(), Attr::kSmInfo);
  EXPECT_EQ(RawPort(rig, "softib0", serving).registered.error, 0);
}

TEST_F(Sockets, AProgramThatBreaksTheProtocolIsDropped) {
  RawPort miscounting(rig, "softib0");
  miscounting.shared->to_host.written = Ring::kSlots + 1;
  miscounting.ring();
  EXPECT_TRUE(miscounting.dropped());

  for (const std::uint32_t length : {0U, 63U, UINT32_MAX}) {
    RawPort port(rig, "softib0");
    port.put(Slot{{.length = length}, {}});
    port.ring();
    EXPECT_TRUE(port.dropped()) << length;
  }

  RawPort babbling(rig, "softib0");
  EXPECT_EQ(babbling.ask("hello"), "");
  EXPECT_TRUE(babbling.dropped());
  EXPECT_NE(ftruncate(babbling.passed[kMemory].get(), 0), 0);
}

TEST_F(Sockets, AProgramThatStopsReadingLosesOnlyWhatIsPastItsBacklog) {
  RawPort deaf(rig, "softib0");
  const std::size_t kept = Ring::kSlots + ChannelEnd::kMaxBacklogBytes / sizeof(Slot) + 1;
  Slot slot{{0, 0, 100, 0, sizeof(Slot), {}}, directed(Attr::kNodeDescription, {})};
  for (std::size_t id = 0; id < kept + 500; ++id) {
    slot.mad.transaction_id.set(id);
    deaf.put(slot);
    if (id % Ring::kSlots == 0) {
      deaf.ring();
    }
  }
  deaf.ring();
  EXPECT_EQ(RawPort(rig, "softib0").probe({1}), 0x200U);

  std::size_t count = 0;
  for (; deaf.shared->to_program.read != deaf.shared->to_program.written; deaf.ring()) {
    while (const std::optional<Slot> answer = deaf.take()) {
      ASSERT_EQ(answer->mad.transaction_id.get() & 0xffff'ffff, count++);
    }
  }
  EXPECT_EQ(count, kept);
}

TEST_F(Sockets, ADozingHostFindsAMadUnaskedAndThenFallsAsleep) {
  RawPort port(rig, "softib0");
  ASSERT_EQ(port.probe({1}), 0x200U);
  ASSERT_EQ(port.shared->host, Channel::Host::kDozing);
  port.put(directed(Attr::kNodeInfo, {1}));
  sim::run_for(2 * Channel::kDozeNs);
  pollfd bell{port.passed[kBell].get(), POLLIN, 0};
  EXPECT_EQ(poll(&bell, 1, 0), 1);
  EXPECT_TRUE(port.take());

  EXPECT_TRUE(sim::run_until_idle(kSecondNs));
  EXPECT_EQ(port.shared->host, Channel::Host::kAsleep);
}

TEST_F(Sockets, AClientIsTurnedAwayWhileTheHostHasNoDescriptors) {
  const Peer late(rig.directory.path(), kUmadSocket);
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit full{static_cast<rlim_t>(Fd(dup(late.fd)).get()), before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &full);
  rig.loop.dispatch(false);
  setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_TRUE(late.dropped());
}

}  // namespace
}  // namespace softib::native::test
