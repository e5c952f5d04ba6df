// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Devices, remote cables, and what belongs to a client.
#include "control/rig.hpp"
#include "fabric/topology/fabric.hpp"

namespace softib::test {
namespace {

using Sessions = Served;

TEST_F(Sessions, ADevicesNameMustBeWellSpeltAndFree) {
  const auto named = [](const std::string& name) {
    return guid(kHost2) + text(SOFTIB_NL_A_DEVICE, name);
  };
  host.foreign_names = {"mlx5_0"};
  for (const std::string& name : Strings{"", "a/b", "ib%d", "..", "\xe9", std::string(64, 'x')}) {
    EXPECT_EQ(refusal(SOFTIB_NL_CMD_ATTACH, named(name)), EINVAL) << name;
  }
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_ATTACH, named("first")), EEXIST);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_ATTACH, named("mlx5_0")), EEXIST);
  EXPECT_EQ(load(attach(1, "twin") + attach(2, "twin")).error, EEXIST);
  EXPECT_EQ(get_text(ok(SOFTIB_NL_CMD_ATTACH, named("a.b-c_0")), SOFTIB_NL_A_DEVICE), "a.b-c_0");
  EXPECT_EQ(client.call(SOFTIB_NL_CMD_ATTACH, guid(kHost2)).text,
            "the node is attached already, as a.b-c_0");
}

TEST_F(Sessions, ALoadThatCannotPublishBringsTheOldDevicesBack) {
  const std::uint32_t before = generation();
  host.unpublishable_name = "bad";
  EXPECT_EQ(
      load(attach(1, "good") + attach(2, "bad")).text,
      "can't publish; the old fabric stays, and 2 of its 2 devices are back as after a reboot");
  EXPECT_EQ(generation(), before);
  EXPECT_EQ(host.devices.size(), 2U);
  EXPECT_EQ(get_text(nodes(guid(kHost10)).at(0), SOFTIB_NL_NODE_DEVICE), "last");
}

TEST_F(Sessions, ARemoteCablesPeerMustBeOneMachine) {
  const std::string zeros(16, '\0');
  for (const std::string& peer :
       Strings{zeros.substr(12), "\xff\xff\xff\xff", "\xe0\1\1\1", zeros, "\xff" + zeros.substr(1),
               zeros.substr(6) + "\xff\xff\1\2\3\4"}) {
    EXPECT_EQ(refusal(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends(peer)), EINVAL);
  }
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends(zeros + "\1")), EAFNOSUPPORT);

  const std::string peer = zeros.substr(1) + "\1";
  ok(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends(peer));
  EXPECT_EQ(
      get(get(ports(guid(kLeaf)).at(4), SOFTIB_NL_PORT_REMOTE), SOFTIB_NL_REMOTE_PEER_ADDRESS),
      peer);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends()), EBUSY);
  EXPECT_EQ(load("").error, 0);
  EXPECT_EQ(host.remote_cables, 0U);
}

TEST_F(Sessions, WhatAClientHasStagedIsItsOwnAndGoesWithIt) {
  const auto before = snapshot();
  ControlClient other(host);
  EXPECT_EQ(other.call(SOFTIB_NL_CMD_LOAD_BEGIN).error, 0);
  EXPECT_EQ(other
                .call(SOFTIB_NL_CMD_UPDATE,
                      edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kLeaf) + attr(SOFTIB_NL_A_MORE))
                .error,
            0);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_LOAD_COMMIT), EPROTO);
  ok(SOFTIB_NL_CMD_UPDATE);

  other.close();
  EXPECT_EQ(other.call(SOFTIB_NL_CMD_LOAD_COMMIT).error, EPROTO);
  EXPECT_EQ(other.call(SOFTIB_NL_CMD_UPDATE).error, 0);
  EXPECT_EQ(snapshot(), before);
}

TEST_F(Sessions, ACaptureEndsOnceWhenItsCableGoes) {
  ok(SOFTIB_NL_CMD_CAPTURE_START, port(kHost2, 1));
  const std::uint32_t seq = client.seq;
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_CAPTURE_START, port(kHost1, 1)), EBUSY);
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost2));
  ok(SOFTIB_NL_CMD_CAPTURE_START, port(kHost1, 1));

  ASSERT_EQ(client.inbox.size(), 1U);
  EXPECT_EQ(client.inbox[0].command, SOFTIB_NL_CMD_CAPTURE_END);
  EXPECT_EQ(client.inbox[0].seq, seq);
}

// The source's port is made Active by hand, and its query of the SA gets no further than the leaf.
TEST_F(Sessions, APingsResultGoesToItsClientUnlessThatHasClosed) {
  auto& model = *static_cast<fabric::Fabric*>(softib_control_fabric(host.server));
  fabric::Port& source = model.nodes()[2]->port(1);
  source.sm_lid.set(11);
  source.state.set(PortState::kActive);

  const std::string ping =
      guid(kHost2) + nest(SOFTIB_NL_A_PING, u64(SOFTIB_NL_PING_TO_GUID, kHost10));
  ControlClient impatient(host);
  EXPECT_EQ(impatient.call(SOFTIB_NL_CMD_PING, ping).text, "");
  ok(SOFTIB_NL_CMD_PING, ping);
  impatient.close();
  sim::run_until_idle();

  EXPECT_TRUE(impatient.inbox.empty());
  ASSERT_EQ(client.inbox.size(), 1U);
  EXPECT_EQ(client.inbox[0].seq, client.seq);
  EXPECT_EQ(value<std::uint32_t>(nests(client.inbox, SOFTIB_NL_A_PING)[0], SOFTIB_NL_PING_ERRNO),
            ETIMEDOUT);

  // The server's end cancels this one.
  ok(SOFTIB_NL_CMD_PING, ping);
}

}  // namespace
}  // namespace softib::test
