// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Clients of the native host that say anything on either socket and in their shared memory, beside
// one that behaves and must not notice.
#include "fuzz.hpp"
#include "rig.hpp"

namespace softib::fuzz {
namespace {

namespace test = native::test;
using native::Call;

constexpr std::array kDevices{"softib0", "softib1"};
constexpr std::array kAgents{test::kDirectedClient, test::kSaClient, test::kSaServer,
                             mad::Registration{{}, 0, MadClass::kSubnAdm, 2, 1, 1}};

template <typename T>
void scribble_on(Input& input, T& value) {
  input.scribble({reinterpret_cast<std::uint8_t*>(&value), sizeof(value)});
}

// Mostly a step of an RMPP transfer, in the transaction of the last MAD that any client got.
native::Slot make_slot(Input& input, const Mad& last) {
  native::Slot slot{
      {0, 0, input.below(2) * 50, input.below(3), sizeof(slot), test::to_lid(1 + input.below(2))},
      last};
  if (input.below(4) == 3) {
    slot.mad = test::directed(Attr::kSmInfo, Bytes(input.below(3), 1));
    slot.envelope.address = test::to_lid(kPermissiveLid, 0);
  } else {
    slot.mad.method = input.flag() ? test::kGetTableResp : test::kGetTable;
    slot.mad.write(mad::RmppHeader::kOffset,
                   mad::RmppHeader{1,
                                   static_cast<mad::RmppHeader::Type>(1 + input.below(4)),
                                   static_cast<std::uint8_t>(input.below(8)),
                                   {},
                                   Be32::of(input.below(70)),
                                   Be32::of(input.below(300))});
    slot.envelope.length += input.flag() ? input.below(2000) : 0;
  }
  scribble_on(input, slot);
  return slot;
}

// No command comes from the input but these, so that none opens a socket or ends the fabric.
std::string make_request(Input& input) {
  constexpr std::array<std::uint8_t, 6> kCommands{
      SOFTIB_NL_CMD_FABRIC_GET, SOFTIB_NL_CMD_NODE_GET,      SOFTIB_NL_CMD_PORT_GET,
      SOFTIB_NL_CMD_DETACH,     SOFTIB_NL_CMD_CAPTURE_START, SOFTIB_NL_CMD_ATTACH};
  const std::uint64_t guid = input.flag() ? 0x100 : 0x200;
  std::string request =
      input.below(4) == 3
          ? test::netlink(native::kMembershipType, 0,
                          test::raw(native::Membership{input.below(3), input.below(2)}))
          : test::command(input.PickValueInArray(kCommands),
                          test::attribute(SOFTIB_NL_A_NODE_GUID, test::raw(guid)) +
                              (input.flag() ? test::attribute(SOFTIB_NL_A_PORT_NUM, "\1") : ""),
                          input.flag() ? NLM_F_DUMP : NLM_F_ACK);
  input.scribble({reinterpret_cast<std::uint8_t*>(request.data()), NLMSG_HDRLEN});
  request.resize(input.usually<std::uint8_t>(request.size()));
  return request;
}

}  // namespace

void clients(Input& input) {
  test::Rig rig;
  auto control = std::make_unique<test::Client>(rig, native::kControlSocket);
  require(test::status_in(control->ask(test::load_pairs(4))) == 0, "the fabric loads");
  test::RawPort bystander(rig, "host2");
  {
    test::RawPort manager(rig, "softib0");
    test::activate_pair([&](const Mad& smp) {
      manager.put(smp);
      manager.ring();
      return manager.take().value().mad;
    });
  }

  std::array<std::unique_ptr<test::RawPort>, 3> ports;
  Mad last = test::request(test::kSaClient, test::kGetTable, Attr::kNodeInfo);
  while (input.more()) {
    std::unique_ptr<test::RawPort>& port = ports[input.below(ports.size())];
    const std::uint32_t action = input.below(16);
    if (!port || action == 15) {
      port = std::make_unique<test::RawPort>(rig, input.flag() ? "host0" : "host1",
                                             input.PickValueInArray(kAgents));
    } else if (action == 14) {
      control = std::make_unique<test::Client>(rig, native::kControlSocket);
    } else if (action == 13) {
      control->send(make_request(input));
    } else if (action == 12) {
      Call call = test::call_for(static_cast<Call::Kind>(1 + input.below(6)),
                                 input.PickValueInArray(kDevices), input.below(3));
      call.registration = input.PickValueInArray(kAgents);
      scribble_on(input, call);
      port->send(test::raw(call).substr(0, input.usually<std::uint8_t>(sizeof(call))));
    } else if (action == 11) {
      native::Channel& shared = *port->shared;
      const std::array words{&shared.to_host.written, &shared.to_host.read, &shared.rung,
                             &shared.to_program.read, &shared.sleepers,     &shared.backlog};
      *input.PickValueInArray(words) += input.usually(input.below(200));
    } else if (action == 10) {
      sim::run_for(input.flag() ? 3 * kSecondNs : 60 * kMillisecondNs);
    } else if (action >= 8) {
      const std::optional<native::Slot> slot = port->take();
      last = slot && slot->mad.mgmt_class == MadClass::kSubnAdm ? slot->mad : last;
    } else {
      const native::Slot slot = make_slot(input, last);
      for (std::size_t count = std::min<std::size_t>(native::slots_for(slot.envelope.length), 8);
           count != 0; --count) {
        port->put(slot);
      }
    }
    port->ring();
  }
  require(bystander.probe({1}) == 0x400, "a client harms no other");
}

}  // namespace softib::fuzz
