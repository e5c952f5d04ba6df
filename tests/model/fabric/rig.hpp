// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A fabric under test, hosts that stand in for adapters, and a minimal subnet manager.
#pragma once

#include <gtest/gtest.h>
#include <softib/fabric.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/work.hpp"
#include "port/port.hpp"
#include "support/sim.hpp"
#include "wire/notice.hpp"
#include "wire/smp.hpp"

namespace softib::test {

using Bytes = std::vector<std::uint8_t>;
using Path = std::vector<std::uint8_t>;

inline Mad make_mad(MadClass mgmt_class, Method method, Attr attribute,
                    std::uint32_t modifier = 0) {
  static std::uint64_t last_id = 0;
  Mad mad{};
  mad.start(mgmt_class, 1, method, attribute);
  mad.attribute_modifier.set(modifier);
  mad.transaction_id.set(++last_id);
  return mad;
}

inline Mad get(Attr attribute, std::uint32_t modifier = 0) {
  return make_mad(MadClass::kSubn, Method::kGet, attribute, modifier);
}

template <typename T>
Mad set(Attr attribute, std::uint32_t modifier, const T& value) {
  Mad mad = make_mad(MadClass::kSubn, Method::kSet, attribute, modifier);
  mad.write(Mad::kData, value);
  return mad;
}

inline MadStatus status_of(const std::optional<Mad>& reply) {
  return static_cast<MadStatus>(reply.value().status.get() & ~Mad::kReturning);
}

template <typename T>
T data_of(const std::optional<Mad>& reply) {
  return reply.value().read<T>(Mad::kData);
}

inline Mad directed(Mad smp, const Path& path) {
  smp.mgmt_class = MadClass::kSubnDirected;
  smp.hop_count = path.size();
  smp.write(Mad::kDrSlid, Be16::of(kPermissiveLid));
  smp.write(Mad::kDrDlid, Be16::of(kPermissiveLid));
  std::copy(path.begin(), path.end(), &smp.at(Mad::kInitialPath + 1));
  return smp;
}

struct Received {
  [[nodiscard]] Mad mad() const {
    Mad copy{};
    std::memcpy(&copy, bytes.data(), std::min(bytes.size(), sizeof(copy)));
    return copy;
  }

  Burst burst;
  Bytes bytes;
};

// Keeps what it receives, and sends from port 1.
class Host final : public CaClient, public Sender {
 public:
  explicit Host(softib_ca* attached) : ca(*static_cast<Ca*>(attached)) { ca.connect(*this); }
  ~Host() {
    ca.port(1).unpark(*this);
    ca.disconnect();
    softib_fabric_detach(&ca);
  }

  void receive(std::uint8_t /*port*/, const Burst& burst, Runner& /*runner*/) override {
    EXPECT_FALSE(sim::lock_held());
    Bytes bytes(burst.payload.length());
    burst.payload.copy_to(bytes.data());
    inbox.push_back({burst, bytes});
  }
  void port_changed(std::uint8_t /*port*/, bool active) override { events.push_back(active); }
  void resume() override { ++resumes; }

  [[nodiscard]] std::uint16_t lid() const { return ca.port(1).registers.lid.get(); }

  std::uint32_t transmit(Burst burst) {
    Runner runner;
    std::uint32_t taken = 0;
    {
      const ReadSection section;
      taken = ca.port(1).transmit(burst, *this, runner);
    }
    runner.run();
    return taken;
  }

  // Packets of 256 bytes, as one UC message.
  Burst data(std::uint16_t dlid, std::uint32_t packets = 1) {
    Burst burst;
    burst.service = Service::kUc;
    burst.dlid = dlid;
    burst.slid = lid();
    burst.p_key = kDefaultPKey;
    burst.dest_qp = 7;
    burst.mtu = 256;
    burst.packets = packets;
    burst.payload = Payload(&extent_, packets * 256);
    return burst;
  }

  // For QP0 or QP1, by its class. The payload is left to send().
  [[nodiscard]] Burst envelope(std::uint16_t dlid, const Mad& mad) const {
    Burst burst;
    burst.dlid = dlid;
    burst.slid = dlid == kPermissiveLid ? kPermissiveLid : lid();
    burst.p_key = kDefaultPKey;
    burst.vl = mad.is_smp() ? kManagementVl : 0;
    burst.dest_qp = burst.src_qp = mad.is_smp() ? 0 : 1;
    burst.q_key = kGsiQKey;
    return burst;
  }

  // Returns the response, if one comes at once.
  std::optional<Mad> send(Burst burst, const Mad& mad) {
    const Extent extent = Extent::at(&mad, sizeof(mad));
    burst.payload = Payload(extent);
    transmit(burst);
    sim::run();
    const auto reply = std::find_if(inbox.begin(), inbox.end(), [&](const Received& each) {
      return each.mad().is_response() && each.mad().transaction_id == mad.transaction_id;
    });
    if (reply == inbox.end()) {
      return {};
    }
    last_reply = *reply;
    inbox.erase(reply);
    return last_reply.mad();
  }

  std::optional<Mad> ask(std::uint16_t dlid, const Mad& mad) {
    return send(envelope(dlid, mad), mad);
  }

  // The path starts with this host's port.
  std::optional<Mad> ask_by(const Path& path, const Mad& smp) {
    Mad routed = directed(smp, path);
    routed.hop_pointer = 1;
    return ask(kPermissiveLid, routed);
  }

  std::optional<Mad> ask_self(const Mad& mad, std::uint8_t port = 1) {
    Mad reply{};
    const auto result = ca.mad_ifc({0x77, port, false}, &mad, &reply);
    return result == SOFTIB_MAD_REPLY ? std::optional(reply) : std::nullopt;
  }

  // Takes the traps with a number out of the inbox.
  std::vector<Received> traps(TrapNumber number) {
    std::vector<Received> found;
    std::erase_if(inbox, [&](const Received& each) {
      const bool wanted =
          each.mad().method == Method::kTrap &&
          data_of<NoticeHeader>(each.mad()).trap_number.get() == static_cast<unsigned>(number);
      if (wanted) {
        found.push_back(each);
      }
      return wanted;
    });
    return found;
  }

  void repress(const Received& trap) {
    Mad mad = trap.mad();
    mad.method = Method::kTrapRepress;
    EXPECT_FALSE(trap.burst.slid == 0 ? ask_self(mad) : ask(trap.burst.slid, mad));
  }

  // The PSN of each packet of data received.
  [[nodiscard]] std::vector<std::uint32_t> psns() const {
    std::vector<std::uint32_t> all;
    for (const Received& each : inbox) {
      for (std::uint32_t i = 0; each.burst.dest_qp > 1 && i < each.burst.packets; ++i) {
        all.push_back(each.burst.psn + i);
      }
    }
    return all;
  }

  Ca& ca;
  std::vector<Received> inbox;
  Received last_reply;
  std::vector<bool> events;
  int resumes = 0;
  Bytes memory = Bytes(kBurstBytes);

 private:
  Extent extent_ = Extent::at(memory.data(), kBurstBytes);
};

// Node 0 is a CA, from which the subnet is managed. Node n has GUID (n + 1) * 256 and LID n + 1.
class Rig : public testing::Test {
 protected:
  ~Rig() override { destroy(); }

  void destroy() {
    hosts.clear();
    softib_fabric_destroy(fabric);
    fabric = nullptr;
  }

  static std::uint16_t lid(std::uint32_t node) { return node + 1; }

  std::uint32_t add(softib_node_type type, std::uint8_t ports = 1) {
    softib_node_record record{};
    record.guid = (nodes.size() + 1) << 8;
    record.type = type;
    record.num_ports = ports;
    ("node" + std::to_string(nodes.size())).copy(record.description, sizeof(record.description));
    nodes.push_back(record);
    return nodes.size() - 1;
  }

  void join(softib_port_id a, softib_port_id b, std::uint8_t width = 0, std::uint8_t speed = 0) {
    cables.push_back({{a, b}, width, speed});
  }

  int try_build() {
    softib_builder* builder = nullptr;
    int result = softib_builder_create(&defaults, &builder, &error);
    if (result == 0) {
      result = softib_builder_add_nodes(builder, nodes.data(), nodes.size(), &error);
    }
    if (result == 0) {
      result = softib_builder_add_ports(builder, ports.data(), ports.size(), &error);
    }
    if (result == 0) {
      result = softib_builder_add_cables(builder, cables.data(), cables.size(), &error);
    }
    if (result != 0) {
      softib_builder_destroy(builder);
      return result;
    }
    return softib_builder_finish(builder, &fabric, &error);
  }

  void build(std::initializer_list<std::uint32_t> attached = {0}) {
    ASSERT_EQ(try_build(), 0) << error.text;
    for (const std::uint32_t node : attached) {
      softib_ca* ca = nullptr;
      ASSERT_EQ(softib_fabric_attach(fabric, node, &ca, &error), 0) << error.text;
      hosts.try_emplace(node, ca);
    }
    find_paths();
  }

  Host& host(std::uint32_t node = 0) { return hosts.at(node); }

  softib_port_state state(softib_port_id id) {
    softib_port_state found{};
    EXPECT_EQ(softib_fabric_query_port(fabric, id, &found), 0);
    return found;
  }

  PortState port_state(softib_port_id id) { return static_cast<PortState>(state(id).state); }

  std::uint64_t counter(softib_port_id id, softib_counter which) {
    std::array<std::uint64_t, SOFTIB_COUNTER_COUNT> values{};
    EXPECT_EQ(softib_fabric_query_counters(fabric, id, values.data()), 0);
    return values[which];
  }

  void plug(softib_port_id id, bool plugged) {
    ASSERT_EQ(softib_fabric_set_link(fabric, id, plugged, &error), 0) << error.text;
  }

  void fault(softib_port_id id, const softib_fault& fault) {
    ASSERT_EQ(softib_fabric_set_fault(fabric, id, &fault, &error), 0) << error.text;
  }

  // Gives a node's SMA an SMP: by a directed route, or on an attached CA as its host would.
  std::optional<Mad> smp(std::uint32_t node, const Mad& mad) {
    return hosts.contains(node) ? host(node).ask_self(mad) : host().ask_by(paths.at(node), mad);
  }

  void program(std::uint32_t node, const Mad& mad) {
    EXPECT_EQ(status_of(smp(node, mad)), MadStatus::kOk);
  }

  PortInfo port_info(softib_port_id id) {
    return data_of<PortInfo>(smp(id.node, get(Attr::kPortInfo, id.port)));
  }

  // Reads PortInfo, and writes it back with a change.
  template <typename Change>
  std::optional<Mad> change_port(softib_port_id id, Change change) {
    PortInfo info = port_info(id);
    info.speed_supported_and_state = info.phys_state_and_down_default = {};
    change(info);
    return smp(id.node, set(Attr::kPortInfo, id.port | PortInfo::kSmSupportsExtendedSpeeds, info));
  }

  std::optional<Mad> order(softib_port_id id, PortState wanted) {
    return change_port(id, [&](PortInfo& info) {
      info.speed_supported_and_state = Nibbles::of(0, static_cast<unsigned>(wanted));
    });
  }

  std::optional<Mad> order(softib_port_id id, PhysState wanted) {
    return change_port(id, [&](PortInfo& info) {
      info.phys_state_and_down_default = Nibbles::of(static_cast<unsigned>(wanted), 0);
    });
  }

  void route(std::uint32_t node, std::uint16_t dlid, std::uint8_t port) {
    auto block =
        data_of<LinearForwardingBlock>(smp(node, get(Attr::kLinearForwardingTable, dlid / 64)));
    block[dlid % 64] = port;
    program(node, set(Attr::kLinearForwardingTable, dlid / 64, block));
  }

  void set_p_keys(softib_port_id id, std::initializer_list<std::uint16_t> keys) {
    PKeyBlock block{};
    std::transform(keys.begin(), keys.end(), block.begin(), Be16::of);
    program(id.node, set(Attr::kPKeyTable, id.port << 16, block));
  }

  // Gives out LIDs and shortest routes, makes the links Active, and represses the traps so far.
  void bring_up() {
    for (const auto& [node, path] : paths) {
      const bool is_switch = nodes[node].type == SOFTIB_NODE_SWITCH;
      change_port({node, static_cast<std::uint8_t>(is_switch ? 0 : 1)},
                  [&, node = node](auto& info) {
                    info.lid.set(lid(node));
                    info.master_sm_lid.set(lid(0));
                  });
      if (is_switch) {
        route_switch(node);
      }
      for (std::uint8_t port = is_switch ? 0 : 1; port <= nodes[node].num_ports; ++port) {
        if (port_state({node, port}) == PortState::kInit) {
          order({node, port}, PortState::kArmed);
          order({node, port}, PortState::kActive);
        }
      }
    }
    sim::run_for(1100 * kMillisecondNs);
    for (const Received& trap : host().traps(TrapNumber::kLinkStateChange)) {
      host().repress(trap);
    }
    ASSERT_TRUE(sim::run_until_idle());
  }

  softib_fabric_defaults defaults{};
  std::vector<softib_node_record> nodes;
  std::vector<softib_port_record> ports;
  std::vector<softib_cable_record> cables;
  softib_error error{};
  softib_fabric* fabric = nullptr;
  std::map<std::uint32_t, Host> hosts;
  std::map<std::uint32_t, Path> paths;  // From node 0.

 private:
  std::map<std::uint32_t, Path> paths_from(std::uint32_t root) {
    std::map<std::uint32_t, Path> found{{root, {}}};
    for (std::deque<std::uint32_t> queue{root}; !queue.empty(); queue.pop_front()) {
      const std::uint32_t node = queue.front();
      for (std::uint8_t port = 1; port <= nodes[node].num_ports; ++port) {
        const softib_port_state link = state({node, port});
        if (link.cabled && found.try_emplace(link.peer.node, found[node]).second) {
          found[link.peer.node].push_back(port);
          queue.push_back(link.peer.node);
        }
      }
    }
    return found;
  }

  void find_paths() { paths = paths_from(0); }

  void route_switch(std::uint32_t node) {
    SwitchInfo info = data_of<SwitchInfo>(smp(node, get(Attr::kSwitchInfo)));
    info.linear_fdb_top.set(lid(nodes.size()));
    program(node, set(Attr::kSwitchInfo, 0, info));
    std::vector<LinearForwardingBlock> blocks(lid(nodes.size()) / 64 + 1);
    for (LinearForwardingBlock& block : blocks) {
      block.fill(0xff);
    }
    for (const auto& [target, path] : paths_from(node)) {
      blocks[lid(target) / 64][lid(target) % 64] = path.empty() ? 0 : path.front();
    }
    for (std::uint32_t i = 0; i < blocks.size(); ++i) {
      program(node, set(Attr::kLinearForwardingTable, i, blocks[i]));
    }
  }
};

// a -1- left -3- right -1- b, with an unattached CA on port 2 of each switch. a and b are attached.
class TwoSwitches : public Rig {
 protected:
  TwoSwitches() {
    join({a, 1}, {left, 1});
    join({near, 1}, {left, 2});
    join({left, 3}, {right, 3});
    join({b, 1}, {right, 1});
    join({far, 1}, {right, 2});
  }

  void SetUp() override { build({a, b}); }

  const std::uint32_t a = add(SOFTIB_NODE_CA);
  const std::uint32_t left = add(SOFTIB_NODE_SWITCH, 4);
  const std::uint32_t right = add(SOFTIB_NODE_SWITCH, 20);
  const std::uint32_t b = add(SOFTIB_NODE_CA);
  const std::uint32_t near = add(SOFTIB_NODE_CA, 2);
  const std::uint32_t far = add(SOFTIB_NODE_CA);
};

class ActiveSubnet : public TwoSwitches {
 protected:
  void SetUp() override {
    TwoSwitches::SetUp();
    bring_up();
  }
};

}  // namespace softib::test
