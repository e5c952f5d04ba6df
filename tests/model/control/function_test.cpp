// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Attached CAs as PCI functions, with the test in the PCI core's place.
#include "control/rig.hpp"

namespace softib::test {
namespace {

using Adapter = driver::ControlHost::Adapter;

class Functions : public Served {
 protected:
  void SetUp() override {
    ASSERT_EQ(load_with_vfs(attach(1, "mlx5_0") + u32(SOFTIB_NL_A_ATTACH, 3)).text, "");
    first = &host.adapters.front();
    ASSERT_EQ(bind(0), 0);
    sim::run();
  }

  static std::string pci(std::uint8_t vfs) {
    return nest(SOFTIB_NL_A_DEFAULTS,
                attr(SOFTIB_NL_DEFAULTS_PCI) + u8(SOFTIB_NL_DEFAULTS_VFS, vfs));
  }

  ControlAnswer load_with_vfs(const std::string& attached) {
    ok(SOFTIB_NL_CMD_LOAD_BEGIN, pci(2));
    ok(SOFTIB_NL_CMD_LOAD_ADD, records());
    return client.call(SOFTIB_NL_CMD_LOAD_COMMIT, attached);
  }

  int bind(std::uint32_t function) {
    return -softib_control_bind(host.server, first, function, this, nullptr);
  }
  int set_vfs(std::uint32_t count) {
    return -softib_control_set_vfs(host.server, first, count, nullptr);
  }

  [[nodiscard]] std::uint64_t vswitch() const { return first->description.first_vf_guid - 1; }
  std::string port_of(std::uint64_t node, std::size_t index) { return ports(guid(node)).at(index); }
  std::uint64_t peer_of(std::uint64_t node, std::size_t index) {
    const std::string end = port_of(node, index);
    return has(end, SOFTIB_NL_PORT_PEER_GUID) ? value<std::uint64_t>(end, SOFTIB_NL_PORT_PEER_GUID)
                                              : 0;
  }

  Adapter* first = nullptr;
};

TEST_F(Functions, AFunctionIsADeviceOnlyWhileItIsBoundAndKeepsItsName) {
  const std::string unbound = nodes(guid(kHost10)).at(0);
  EXPECT_FALSE(has(unbound, SOFTIB_NL_NODE_DEVICE));
  EXPECT_EQ(get_text(get(unbound, SOFTIB_NL_NODE_FUNCTION), SOFTIB_NL_FUNCTION_DEVICE), "softib0");

  host.device("mlx5_0")->name = "renamed";
  EXPECT_EQ(get_text(nodes(guid(kHost1)).at(0), SOFTIB_NL_NODE_DEVICE), "renamed");
  softib_control_unbind(host.server, first, 0);
  EXPECT_EQ(host.device("renamed"), nullptr);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_ATTACH, guid(kHost2) + text(SOFTIB_NL_A_DEVICE, "mlx5_0")),
            EEXIST);
  EXPECT_EQ(bind(0), 0);
  EXPECT_NE(host.device("mlx5_0"), nullptr);
}

TEST_F(Functions, TheLinkKeepsUpWithThePort) {
  EXPECT_EQ(first->link.generation, 4);
  EXPECT_EQ(first->link.width, 16);
  const std::string one = u8(SOFTIB_NL_EDIT_PORT_NUM, 1);
  ok(SOFTIB_NL_CMD_UPDATE,
     edit(SOFTIB_NL_EDIT_OP_DISCONNECT, kHost2, one) +
         edit(SOFTIB_NL_EDIT_OP_CONNECT, kHost2,
              one + u64(SOFTIB_NL_EDIT_PEER_GUID, kLeaf) + u8(SOFTIB_NL_EDIT_PEER_NUM, 2) +
                  u8(SOFTIB_NL_EDIT_SPEED, SOFTIB_NL_SPEED_FDR)));
  ok(SOFTIB_NL_CMD_ATTACH, guid(kHost2));
  EXPECT_EQ(host.adapters.back().link.generation, 3);
  EXPECT_EQ(host.adapters.back().link.width, 8);
}

TEST_F(Functions, TheCableOfAnAdapterIsItsUplinkAndComesBackWithItsTroubles) {
  EXPECT_EQ(peer_of(kLeaf, 1), vswitch());
  EXPECT_EQ(peer_of(kHost1, 0), vswitch());
  ok(SOFTIB_NL_CMD_FAULT_SET,
     port(kHost1, 1) + nest(SOFTIB_NL_A_FAULT, u32(SOFTIB_NL_FAULT_LOSS, 7)));
  ok(SOFTIB_NL_CMD_LINK_SET, guid(kHost1) + u8(SOFTIB_NL_A_PLUGGED, 0));
  EXPECT_FALSE(has(port_of(kHost1, 0), SOFTIB_NL_PORT_PULLED));
  ASSERT_EQ(set_vfs(2), 0);

  ok(SOFTIB_NL_CMD_DETACH, guid(kHost1));
  EXPECT_TRUE(first->forgotten);
  EXPECT_EQ(bind(0), ENODEV);
  EXPECT_EQ(nodes().size(), 5U);
  const std::string end = port_of(kHost1, 0);
  EXPECT_EQ(peer_of(kHost1, 0), kLeaf);
  EXPECT_EQ(value<std::uint8_t>(end, SOFTIB_NL_PORT_PULLED_BY), SOFTIB_NL_PULL_NODE);
  EXPECT_EQ(value<std::uint32_t>(get(end, SOFTIB_NL_PORT_FAULT), SOFTIB_NL_FAULT_LOSS), 7U);
}

TEST_F(Functions, AVirtualOneTakesItsGuidsAtTheNextBindUnlessTheyAreInUse) {
  ASSERT_EQ(set_vfs(2), 0);
  ASSERT_EQ(bind(2), 0);
  EXPECT_NE(host.device("mlx5_2"), nullptr);
  EXPECT_EQ(set_vfs(3), ERANGE);
  softib_control_unbind(host.server, first, 2);

  const auto before = snapshot();
  first->vfs[1].node_guid = kHost2;
  EXPECT_EQ(bind(2), EEXIST);
  EXPECT_EQ(snapshot(), before);

  first->vfs[1] = {0xa, 0xb, true};
  ASSERT_EQ(bind(2), 0);
  EXPECT_EQ(get_text(nodes(guid(0xa)).at(0), SOFTIB_NL_NODE_DEVICE), "mlx5_2");
  EXPECT_EQ(value<std::uint64_t>(nodes(guid(0xa)).at(0), SOFTIB_NL_NODE_ADAPTER_GUID), kHost1);
  EXPECT_EQ(value<std::uint64_t>(port_of(0xa, 0), SOFTIB_NL_PORT_GUID), 0xbU);
  EXPECT_TRUE(has(port_of(0xa, 0), SOFTIB_NL_PORT_PULLED));
  first->vfs[1].disabled = false;
  softib_control_sync_vf_links(host.server, first);
  EXPECT_FALSE(has(port_of(0xa, 0), SOFTIB_NL_PORT_PULLED));
}

TEST_F(Functions, AnUpdateMovesOrRemovesAnAdapterWholeAndLeavesItsInsideAlone) {
  ASSERT_EQ(set_vfs(1), 0);
  const std::uint64_t vf = first->description.first_vf_guid;
  const std::string one = u8(SOFTIB_NL_EDIT_PORT_NUM, 1);
  const auto before = snapshot();
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, vswitch())), EBUSY);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_DISCONNECT, vf, one)), EBUSY);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_DETACH, guid(vf)), EBUSY);
  EXPECT_EQ(snapshot(), before);

  const std::string to_port_4 =
      edit(SOFTIB_NL_EDIT_OP_CONNECT, kHost1,
           one + u64(SOFTIB_NL_EDIT_PEER_GUID, kLeaf) + u8(SOFTIB_NL_EDIT_PEER_NUM, 4));
  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_DISCONNECT, kHost1, one) + to_port_4);
  EXPECT_EQ(peer_of(kLeaf, 1), 0U);
  EXPECT_EQ(peer_of(kLeaf, 4), vswitch());

  ok(SOFTIB_NL_CMD_UPDATE, edit(SOFTIB_NL_EDIT_OP_REMOVE_NODE, kHost1) +
                               edit(SOFTIB_NL_EDIT_OP_ADD_NODE, record(kHost1, "new")) + to_port_4);
  EXPECT_EQ(peer_of(kLeaf, 4), kHost1);
  EXPECT_TRUE(first->forgotten);
  EXPECT_EQ(guids(guid(vf) + guid(vswitch())), Numbers{});
}

TEST_F(Functions, AFallFailsAllTheAdaptersDevicesAndKeepsThemFromBinding) {
  ASSERT_EQ(set_vfs(2), 0);
  ASSERT_EQ(bind(1), 0);
  const auto fault = [](const std::string& inner) { return nest(SOFTIB_NL_A_FUNCTION, inner); };
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_FUNCTION_SET,
                    guid(kHost1) + fault(u8(SOFTIB_NL_FUNCTION_MOST_WIDTH, 3))),
            EINVAL);
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_FUNCTION_SET, guid(kHost2)), ENODEV);
  ok(SOFTIB_NL_CMD_FUNCTION_SET, guid(kHost1) + fault(u8(SOFTIB_NL_FUNCTION_MOST_WIDTH, 4)));
  EXPECT_EQ(first->link.width, 4);
  EXPECT_FALSE(host.device("mlx5_0")->failed);

  ok(SOFTIB_NL_CMD_FUNCTION_SET, guid(kHost1) + fault(attr(SOFTIB_NL_FUNCTION_FALLEN)));
  EXPECT_EQ(first->link.width, 0);
  EXPECT_TRUE(host.device("mlx5_0")->failed && host.device("mlx5_1")->failed);
  EXPECT_EQ(bind(2), ENODEV);
  ok(SOFTIB_NL_CMD_FUNCTION_SET, guid(kHost1));
  EXPECT_EQ(bind(2), 0);
}

TEST_F(Functions, ALoadThatFailsLeavesThemBound) {
  host.unpublishable_name = "bad";
  EXPECT_EQ(load(attach(1, "bad")).error, EIO);
  EXPECT_FALSE(first->forgotten);
  EXPECT_NE(host.device("mlx5_0"), nullptr);
  EXPECT_EQ(set_vfs(1), 0);
}

TEST_F(Functions, OptionsThatCannotHoldAreRefused) {
  EXPECT_EQ(refusal(SOFTIB_NL_CMD_LOAD_BEGIN, pci(SOFTIB_MAX_VFS + 1)), EINVAL);
  EXPECT_EQ(
      refusal(SOFTIB_NL_CMD_LOAD_BEGIN, nest(SOFTIB_NL_A_DEFAULTS, u8(SOFTIB_NL_DEFAULTS_VFS, 1))),
      EINVAL);
  driver::ControlHost plain(false);
  EXPECT_EQ(ControlClient(plain).call(SOFTIB_NL_CMD_LOAD_BEGIN, pci(0)).error, EOPNOTSUPP);
}

}  // namespace
}  // namespace softib::test
