// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests that no well-made client sends.
#include <random>

#include "control/rig.hpp"

namespace softib::test {
namespace {

using Shape = Served;

TEST_F(Shape, AMalformedRequestIsRefusedWithACauseAndChangesNothing) {
  const auto before = snapshot();
  const std::string pull = port(kHost1, 1) + u8(SOFTIB_NL_A_PLUGGED, 0);
  const std::string counter = u64(SOFTIB_NL_COUNTER_VALUE, 1);
  const struct {
    std::uint8_t command;
    std::string attributes;
    int error;
  } cases[] = {
      {SOFTIB_NL_CMD_LINK_SET, pull + "\1", EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + raw<std::uint16_t>(3) + raw<std::uint16_t>(9), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + guid(kHost1).substr(0, 11), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + attr(0), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + attr(999), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + text(SOFTIB_NL_A_DEVICE, "x"), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + u32(SOFTIB_NL_A_NODE_GUID, kHost1), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + u8(SOFTIB_NL_A_DRAIN, 1), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, pull + nest(SOFTIB_NL_A_DRAIN, ""), EINVAL},
      {SOFTIB_NL_CMD_LINK_SET, u8(SOFTIB_NL_A_PLUGGED, 2) + pull, ERANGE},
      {SOFTIB_NL_CMD_ATTACH, guid(kHost2) + attr(SOFTIB_NL_A_DEVICE, "abcd"), EINVAL},
      {SOFTIB_NL_CMD_ATTACH, guid(kHost2) + attr(SOFTIB_NL_A_DEVICE), EINVAL},
      {SOFTIB_NL_CMD_FAULT_SET, port(kHost1, 1) + attr(SOFTIB_NL_A_FAULT), EINVAL},
      {SOFTIB_NL_CMD_FAULT_SET, port(kHost1, 1) + nest(SOFTIB_NL_A_FAULT, "\xff\xff\2\1"), EINVAL},
      {SOFTIB_NL_CMD_COUNTER_SET,
       port(kHost1, 1) +
           nest(SOFTIB_NL_A_COUNTER, counter + text(SOFTIB_NL_COUNTER_NAME, std::string(64, 'x'))),
       ERANGE},
      {SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_ADD_NODE, record(9, std::string(65, 'x'))),
       ERANGE},
      {SOFTIB_NL_CMD_UPDATE,
       edit(SOFTIB_NL_EDIT_OP_ADD_NODE, record(9, "x") + u32(SOFTIB_NL_NODE_INDEX, 0)), EINVAL},
      {SOFTIB_NL_CMD_UPDATE, nest(SOFTIB_NL_A_EDIT, ""), EINVAL},
      {SOFTIB_NL_CMD_UPDATE, edit(99, kHost1), EINVAL},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(refusal(each.command, each.attributes), each.error) << "case " << &each - cases;
  }
  EXPECT_EQ(snapshot(), before);
}

TEST_F(Shape, ACommandMustExistAndBeOfItsKind) {
  for (const int command :
       std::initializer_list<int>{0, SOFTIB_NL_CMD_NODE_GET, SOFTIB_NL_CMD_EVENT, 255}) {
    EXPECT_EQ(client.call(command).error, EOPNOTSUPP) << command;
  }
  EXPECT_EQ(client.dump(SOFTIB_NL_CMD_FABRIC_GET).error, EOPNOTSUPP);
}

TEST_F(Shape, OnlyTheGetCommandsWorkWithoutPrivilege) {
  client.privileged = false;
  std::set<int> open;
  for (int command = 0; command < 256; ++command) {
    for (const ControlAnswer& answer : {client.call(command), client.dump(command)}) {
      if (answer.error != EPERM && answer.error != EOPNOTSUPP) {
        open.insert(command);
      }
    }
  }
  EXPECT_EQ(open,
            (std::set<int>{SOFTIB_NL_CMD_FABRIC_GET, SOFTIB_NL_CMD_NODE_GET, SOFTIB_NL_CMD_PORT_GET,
                           SOFTIB_NL_CMD_COUNTER_GET, SOFTIB_NL_CMD_ROUTES_GET,
                           SOFTIB_NL_CMD_TABLES_GET, SOFTIB_NL_CMD_HOST_FAULT_GET,
                           SOFTIB_NL_CMD_TRAFFIC_GET, SOFTIB_NL_CMD_FLOW_GET}));
}

// The sanitizers and the check for leaks do most of the judging.
TEST_F(Shape, ADamagedRequestIsCarriedOutOrRefusedWithACause) {
  const std::vector<ControlMessage> sound{
      {SOFTIB_NL_CMD_LOAD_BEGIN, nest(SOFTIB_NL_A_DEFAULTS, u16(SOFTIB_NL_DEFAULTS_MTU, 2048))},
      {SOFTIB_NL_CMD_LOAD_ADD, records()},
      {SOFTIB_NL_CMD_LOAD_COMMIT, attach(1, "a") + attach(2, "b")},
      {SOFTIB_NL_CMD_ATTACH, guid(kHost2) + text(SOFTIB_NL_A_DEVICE, "c")},
      {SOFTIB_NL_CMD_REMOTE_SET, port(kLeaf, 4) + ends()},
      {SOFTIB_NL_CMD_CAPTURE_START, port(kHost1, 1)},
      {SOFTIB_NL_CMD_COUNTER_GET, port(kHost1, 1)},
      {SOFTIB_NL_CMD_PING_EXPLAIN,
       guid(kHost1) + nest(SOFTIB_NL_A_PING, u64(SOFTIB_NL_PING_TO_GUID, kHost2))},
      {SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost1) +
                                 edit(SOFTIB_NL_EDIT_OP_ADD_NODE, record(kHost1, "x"))},
  };
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 9000; ++i) {
    ControlMessage message = sound[i % sound.size()];
    std::string& bytes = message.attributes;
    if (const unsigned how = random() % 3; how == 0) {
      bytes[random() % bytes.size()] ^= static_cast<char>(1 << random() % 8);
    } else if (how == 1) {
      bytes.resize(random() % bytes.size());
    }
    const ControlAnswer answer = client.call(message.command, bytes);
    ASSERT_EQ(answer.error != 0, !answer.text.empty()) << "request " << i;
    refused += answer.error != 0 ? 1 : 0;
  }
  EXPECT_GT(refused, 3000);
  EXPECT_GT(generation(), 100U);
}

}  // namespace
}  // namespace softib::test
