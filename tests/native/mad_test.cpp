// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The MAD layer of two attached CAs, with a switch between them.
#include <gtest/gtest.h>

#include <deque>

#include "mad/agent.hpp"
#include "mad/device.hpp"
#include "mads.hpp"
#include "support/chain.hpp"
#include "support/sim.hpp"

namespace softib::native::test {
namespace {

using mad::RmppHeader;

struct Received {
  mad::Envelope envelope;
  Message message;

  [[nodiscard]] Mad mad() const { return start_of(message); }
};

class Program final : public mad::User {
 public:
  Program(mad::Device& device, const mad::Registration& registration)
      : agent_(device.port(1), registration, *this, 0) {}

  void send(const Message& message, const mad::Address& to, std::uint32_t timeout_ms = 0,
            std::uint32_t retries = 0) {
    agent_.send({0, 0, timeout_ms, retries, 0, to}, message);
    sim::run();
  }
  void send(const Mad& mad, const mad::Address& to, std::uint32_t timeout_ms = 0,
            std::uint32_t retries = 0) {
    send(message_of(mad), to, timeout_ms, retries);
  }

  // Throws if there is none.
  Received take() {
    Received first = inbox.at(0);
    inbox.pop_front();
    return first;
  }

  Mad ask(const Mad& mad, const mad::Address& to) {
    send(mad, to, 100);
    return take().mad();
  }

  void deliver(const mad::Envelope& envelope, mad::Bytes message) override {
    EXPECT_EQ(envelope.length, sizeof(envelope) + message.size());
    inbox.push_back({envelope, {message.begin(), message.end()}});
  }

  std::deque<Received> inbox;

 private:
  mad::Agent agent_;
};

class Mads : public testing::Test {
 protected:
  static constexpr softib_port_id kCableOfA{0, 1};

  Mads() { chain.activate(); }

  softib_ca* attach(std::uint32_t node) {
    softib_ca* ca = nullptr;
    mad::must(softib_fabric_attach(chain.fabric(), node, &ca, nullptr));
    return ca;
  }

  std::uint64_t sent_by(std::uint32_t node) {
    return chain.counter({node, 1}, SOFTIB_COUNTER_XMIT_PKTS);
  }

  const mad::Address to_a = to_lid(1);
  const mad::Address to_b = to_lid(2);
  const mad::Address by_path = to_lid(kPermissiveLid, 0);
  driver::Chain chain;
  mad::Device a{attach(0)};
  mad::Device b{attach(1)};
};

Mad sa_get(std::uint64_t id = 1) { return request(kSaClient, Method::kGet, Attr::kPathRecord, id); }

Mad answer_to(Mad mad) {
  mad.method = Method::kGetResp;
  return mad;
}

TEST_F(Mads, DirectedSmpsReachTheOwnPortASwitchAndAnAttachedCa) {
  Program program(a, kDirectedClient);
  EXPECT_EQ(node_guid_in(program.ask(directed(Attr::kNodeInfo, {}), by_path)), 0x100U);
  EXPECT_EQ(sent_by(0), 0U);
  EXPECT_EQ(node_guid_in(program.ask(directed(Attr::kNodeInfo, {1}), by_path)), 0x400U);

  const Mad far = program.ask(directed(Attr::kNodeInfo, {1, 2}), by_path);
  EXPECT_EQ(node_guid_in(far), 0x200U);
  EXPECT_EQ(far.status.get(), Mad::kReturning);
  EXPECT_EQ(far.hop_pointer, 0);
  EXPECT_EQ(far.at(Mad::kReturnPath + 2), 1);
}

TEST_F(Mads, APathThatLeavesByAnotherPortIsRefused) {
  Program program(a, kDirectedClient);
  program.send(directed(Attr::kNodeInfo, {2}), by_path, 100);
  EXPECT_EQ(program.take().envelope.status, EINVAL);
  EXPECT_EQ(sent_by(0), 0U);
}

TEST_F(Mads, SmInfoGoesToASubnetManagerAndBackAlongThePath) {
  mad::Registration serving = kDirectedClient;
  serving.methods[0] = bit_of(Method::kGet);
  Program manager(b, serving);
  Program program(a, kDirectedClient);
  program.send(directed(Attr::kSmInfo, {1, 2}), by_path, 100);

  Mad answer = answer_to(manager.take().mad());
  answer.status.set(Mad::kReturning);
  answer.at(Mad::kData) = 42;
  manager.send(answer, by_path);
  EXPECT_EQ(program.take().mad().at(Mad::kData), 42);
}

TEST_F(Mads, AGetThatNobodyServesIsCalledUnsupported) {
  Program client(a, kSaClient);
  EXPECT_EQ(client.ask(sa_get(), to_b).status.get(), 0x000c);
  Program program(a, kDirectedClient);
  EXPECT_EQ(program.ask(directed(Attr::kSmInfo, {1, 2}), by_path).status.get(), 0x800c);
}

TEST_F(Mads, EachAnswerReachesTheAgentThatAskedAndOnlyOnce) {
  Program server(b, kSaServer);
  Program first(a, kSaClient);
  Program second(a, kSaClient);
  first.send(sa_get(0xdead'0000'0007), to_b, 100);
  second.send(sa_get(0xdead'0000'0007), to_b, 100);
  const Received of_first = server.take();
  const Received of_second = server.take();
  EXPECT_NE(of_first.mad().transaction_id, of_second.mad().transaction_id);

  server.send(answer_to(of_second.mad()), of_second.envelope.address);
  server.send(answer_to(of_second.mad()), of_second.envelope.address);
  EXPECT_TRUE(first.inbox.empty());
  ASSERT_EQ(second.inbox.size(), 1U);
  EXPECT_EQ(second.take().mad().transaction_id.get() & 0xffff'ffff, 7U);
}

TEST_F(Mads, AnUnansweredRequestIsRepeatedAndThenComesBack) {
  Program server(b, kSaServer);
  Program client(a, kSaClient);
  client.send(sa_get(), to_b, 100, 2);
  sim::run_for(299 * kMillisecondNs);
  EXPECT_EQ(server.inbox.size(), 3U);
  EXPECT_TRUE(client.inbox.empty());

  sim::run_for(30 * kMillisecondNs);
  const Received back = client.take();
  EXPECT_EQ(back.envelope.status, ETIMEDOUT);
  EXPECT_EQ(back.message.size(), Mad::kHeaderBytes);
  EXPECT_EQ(back.mad().transaction_id, server.take().mad().transaction_id);

  server.send(answer_to(server.take().mad()), to_a);
  EXPECT_TRUE(client.inbox.empty());
}

TEST_F(Mads, ARequestIsRefusedWhileAnotherHasItsId) {
  Program server(b, kSaServer);
  Program client(a, kSaClient);
  client.send(sa_get(), to_b, 100);
  client.send(sa_get(), to_b, 100);
  EXPECT_EQ(client.take().envelope.status, EINVAL);
  EXPECT_EQ(server.inbox.size(), 1U);
}

TEST_F(Mads, AMethodHasOneServerForEachClassVersionAndOui) {
  const mad::Registration ping{{bit_of(Method::kGet)}, 0x1405, MadClass::kIbping, 1, 0, 0};
  mad::Registration other = ping;
  other.oui = 0x2c9;
  Program server(b, ping);
  EXPECT_FALSE(b.port(1).admits(ping));
  ASSERT_TRUE(b.port(1).admits(other));
  Program other_server(b, other);

  Mad mad = request(ping, Method::kGet, Attr::kIbping);
  mad.write(kVendorOui, Be24::of(other.oui));
  Program client(a, {{}, 0x1405, MadClass::kIbping, 1, 0, 0});
  client.send(mad, to_b);
  EXPECT_TRUE(server.inbox.empty());
  EXPECT_EQ(other_server.inbox.size(), 1U);

  other.oui = 0;
  EXPECT_FALSE(b.port(1).admits(other));
  EXPECT_FALSE(b.port(1).admits({{}, 0, MadClass::kPerf, 1, 1, 0}));
}

TEST_F(Mads, AGrhArrivesAsTheWayBack) {
  Program server(b, kSaServer);
  Program client(a, kSaClient);
  mad::Address global = to_b;
  global.has_grh = 1;
  global.gid = {Be64::of(kDefaultGidPrefix), Be64::of(chain.state({1, 1}).guid)};
  global.flow_label.set(0x12345);
  client.send(sa_get(), global, 100);

  const Received asked = server.take();
  EXPECT_EQ(asked.envelope.address.gid.guid.get(), chain.state({0, 1}).guid);
  EXPECT_EQ(asked.envelope.address.flow_label.get(), 0x12345U);
  server.send(answer_to(asked.mad()), asked.envelope.address);
  EXPECT_EQ(client.take().envelope.address.gid, global.gid);
}

TEST_F(Mads, IsSmIsTrappedToTheSubnetManagerUntilThatRepressesIt) {
  Program local(a, kDirectedClient);
  Mad set = local.ask(directed(Attr::kPortInfo, {}), by_path);
  set.method = Method::kSet;
  set.status.set(0);
  set.hop_pointer = 0;
  set.write(Mad::kData + 18, Be16::of(2));  // MasterSMLID
  set.at(Mad::kData + 32) &= 0xf0;          // The states stay.
  set.at(Mad::kData + 33) &= 0x0f;
  ASSERT_EQ(local.ask(set, by_path).status.get(), Mad::kReturning);

  Program manager(b, {{bit_of(Method::kTrap)}, 0, MadClass::kSubn, 1, 0, 0});
  a.port(1).set_is_sm(true);
  sim::run();
  Received trap = manager.take();
  EXPECT_EQ(trap.envelope.address.lid.get(), 1);
  EXPECT_EQ(trap.mad().read<Be16>(Mad::kData + 4).get(), 144);

  Mad repress = trap.mad();
  repress.method = Method::kTrapRepress;
  manager.send(repress, trap.envelope.address);
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_TRUE(manager.inbox.empty());
}

TEST_F(Mads, ACaThatKeepsItsLinksIsActiveThroughout) {
  const std::uint64_t downed = chain.counter({2, 1}, SOFTIB_COUNTER_LINK_DOWNED);
  for (const bool is_sm : {true, false}) {
    softib_ca* ca = attach(2);
    softib_fabric_keep_links(ca);
    mad::Device c(ca);
    EXPECT_EQ(c.port(1).attributes().state, 4);
    EXPECT_EQ(c.port(1).attributes().capability_mask & 2, 0U);
    c.port(1).set_is_sm(is_sm);
  }
  EXPECT_EQ(chain.state({2, 1}).state, 4);
  EXPECT_EQ(chain.counter({2, 1}, SOFTIB_COUNTER_LINK_DOWNED), downed);
}

TEST_F(Mads, ManyRequestsWaitTheirTurnAtASlowCable) {
  chain.set_fault(kCableOfA, {.delay_ns = kMillisecondNs});
  const mad::Registration perf{{}, 0, MadClass::kPerf, 1, 0, 0};
  Program client(a, perf);
  constexpr unsigned kCount = 3000;
  for (unsigned id = 0; id < kCount; ++id) {
    client.send(request(perf, Method::kGet, Attr::kClassPortInfo, id), to_b, 1000);
  }
  sim::run_for(500 * kMillisecondNs);
  ASSERT_EQ(client.inbox.size(), kCount);
  EXPECT_EQ(client.inbox.back().envelope.status, 0U);
}

class Rmpp : public Mads {
 protected:
  // The server has a request, and answers it.
  Message answer(Program& client, std::size_t data_bytes, std::uint32_t wait_ms = 1000,
                 std::uint32_t retries = 3) {
    client.send(request(kSaClient, kGetTable, Attr::kNodeInfo, ++id), to_b, wait_ms);
    const Received asked = server.take();
    chain.set_fault(kCableOfA, fault);
    const Message message = long_message(asked.mad(), kGetTableResp, data_bytes);
    server.send(message, asked.envelope.address, 0, retries);
    return message;
  }

  // What a program that does its own RMPP sends for a packet.
  void reply(Program& program, const Mad& packet, const RmppHeader& rmpp) {
    Mad mad = packet;
    mad.method = kGetTable;
    mad.write(RmppHeader::kOffset, rmpp);
    program.send(mad, to_b);
  }

  static RmppHeader ack(std::uint32_t segment, std::uint32_t window) {
    return {1,  RmppHeader::Type::kAck, RmppHeader::kActive,
            {}, Be32::of(segment),      Be32::of(window)};
  }

  static constexpr mad::Registration kOwnRmpp{{}, 0, MadClass::kSubnAdm, 2, 1, 1};
  Program server{b, kSaServer};
  softib_fault fault{};
  std::uint64_t id = 0;
};

TEST_F(Rmpp, AnAnswerOfAnyLengthArrivesWholeFromSegmentsOnTheWire) {
  Program client(a, kSaClient);
  for (const std::size_t length : {0, 1, 199, 200, 201, 400, 65 * 200, 65 * 200 + 1, 300'007}) {
    const std::uint64_t before = sent_by(1);
    const Message sent = answer(client, length);
    const Received whole = client.take();
    EXPECT_EQ(whole.envelope.status, 0U);
    EXPECT_EQ(data_of(whole.message), data_of(sent)) << length;
    EXPECT_EQ(sent_by(1) - before, std::max<std::size_t>(1, (length + 199) / 200));
  }
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_TRUE(server.inbox.empty());
}

TEST_F(Rmpp, LostSegmentsAndAcksAreMadeGood) {
  Program client(a, kSaClient);
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    chain.set_fault(kCableOfA, {});
    fault = {.seed = seed, .loss = SOFTIB_PROBABILITY_ONE / 20};
    const std::uint64_t before = sent_by(1);
    const Message sent = answer(client, 200 * 200, 60'000, 7);
    sim::run_until_idle();
    ASSERT_EQ(client.inbox.size(), 1U);
    EXPECT_EQ(data_of(client.take().message), data_of(sent));
    EXPECT_GT(sent_by(1) - before, 200U);
    EXPECT_TRUE(server.inbox.empty());
  }
}

TEST_F(Rmpp, BothEndsGiveUpOnADeadCable) {
  Program client(a, kSaClient);
  fault = {.loss = SOFTIB_PROBABILITY_ONE};
  answer(client, 1000);
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_EQ(client.take().envelope.status, ETIMEDOUT);
  EXPECT_EQ(server.take().envelope.status, ETIMEDOUT);
}

TEST_F(Rmpp, ALongRequestGetsALongAnswer) {
  Program client(a, kSaClient);
  const Message asked = long_message(sa_get(), kGetTable, 5000);
  client.send(asked, to_b, 1000);
  const Received got = server.take();
  EXPECT_EQ(data_of(got.message), data_of(asked));

  const Message answered = long_message(got.mad(), kGetTableResp, 30'000);
  server.send(answered, got.envelope.address);
  EXPECT_EQ(data_of(client.take().message), data_of(answered));
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_TRUE(client.inbox.empty() && server.inbox.empty());
}

// The values are those of IBA 13.6.2.3.
TEST_F(Rmpp, AProgramThatDoesItsOwnSeesEachSegmentAndSetsTheWindow) {
  Program client(a, kOwnRmpp);
  answer(client, 3 * 200 + 50);
  const Mad first = client.take().mad();
  EXPECT_EQ(RmppHeader::of(first).flags, RmppHeader::kActive | RmppHeader::kFirst);
  EXPECT_EQ(RmppHeader::of(first).length_or_window.get(), 650U + 4 * 20);
  EXPECT_TRUE(client.inbox.empty());

  reply(client, first, ack(1, 3));
  EXPECT_EQ(client.inbox.size(), 2U);
  reply(client, first, ack(3, 9));
  const RmppHeader last = RmppHeader::of(client.inbox.at(2).mad());
  EXPECT_EQ(last.flags, RmppHeader::kActive | RmppHeader::kLast);
  EXPECT_EQ(last.segment.get(), 4U);
  EXPECT_EQ(last.length_or_window.get(), 50U + 20);

  reply(client, first, ack(4, 9));
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_EQ(client.inbox.size(), 3U);
  EXPECT_TRUE(server.inbox.empty());
}

TEST_F(Rmpp, AFaultyAckAbortsTheTransfer) {
  Program client(a, kOwnRmpp);
  RmppHeader of_next_version = ack(1, 2);
  of_next_version.version = 2;
  for (const auto& [rmpp, status] :
       {std::pair(ack(2, 2), 123), std::pair(ack(1, 0), 122), std::pair(of_next_version, 125)}) {
    answer(client, 1000);
    reply(client, client.take().mad(), rmpp);
    sim::run_until_idle();
    ASSERT_EQ(client.inbox.size(), 1U);
    const RmppHeader abort = RmppHeader::of(client.take().mad());
    EXPECT_EQ(abort.type, RmppHeader::Type::kAbort);
    EXPECT_EQ(static_cast<int>(abort.status), status);
  }
}

TEST_F(Rmpp, ARequestThatNeverEndsIsAborted) {
  Program client(a, kOwnRmpp);
  reply(
      client, sa_get(),
      {1, RmppHeader::Type::kData, RmppHeader::kActive | RmppHeader::kFirst, {}, Be32::of(1), {}});
  EXPECT_EQ(RmppHeader::of(client.take().mad()).type, RmppHeader::Type::kAck);
  EXPECT_TRUE(sim::run_until_idle());
  EXPECT_EQ(RmppHeader::of(client.take().mad()).status, RmppHeader::Status::kTotalTimeTooLong);
  EXPECT_TRUE(server.inbox.empty());
}

}  // namespace
}  // namespace softib::native::test
