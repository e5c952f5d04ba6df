// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mad/port.hpp"

#include <algorithm>

#include "agent/directed_route.hpp"
#include "mad/agent.hpp"

namespace softib::mad {
namespace {

constexpr std::uint32_t kIsSm = 1U << 1;
// Linux's limits.
constexpr std::uint32_t kAgentIds = 1U << 24;
constexpr std::uint8_t kClassVersions = 0x83;
constexpr MadClass kLastClass{0x4f};

// Whether two would get the same requests, but for their methods.
bool same_service(const Registration& a, const Registration& b) {
  return a.mgmt_class == b.mgmt_class && a.class_version == b.class_version &&
         (!has_oui(a.mgmt_class) || a.oui == b.oui);
}

bool is_well_formed(const Packet& packet) {
  const Mad& mad = packet.mad;
  return mad.base_version == Mad::kBaseVersion && mad.is_smp() == (packet.qpn == 0) &&
         (mad.mgmt_class != kCm || mad.attribute() == Attr::kClassPortInfo ||
          mad.method == Method::kSend);
}

}  // namespace

Port::Port(softib_hw* hw, std::uint8_t number, std::uint32_t pdn, std::uint32_t key)
    : hw_(hw),
      number_(number),
      pairs_(hw, number, pdn, key, [this](Packet& packet) { receive(packet); }) {}

softib_hw_port_attr Port::attributes() const {
  softib_hw_port_attr attr{};
  softib_hw_query_port(hw_, number_, &attr);
  return attr;
}

void Port::set_is_sm(bool is_sm) {
  const softib_hw_port_modify modify{is_sm ? kIsSm : 0, is_sm ? 0 : kIsSm, false};
  softib_hw_modify_port(hw_, number_, &modify);
}

bool Port::admits(const Registration& registration) const {
  const MadClass mgmt_class = registration.mgmt_class;
  // Class 0 registers an agent that only sends.
  if (mgmt_class == MadClass{0}) {
    return registration.rmpp_version <= RmppHeader::kVersion && registration.user_rmpp == 0;
  }
  if (registration.rmpp_version > (has_rmpp(mgmt_class) ? RmppHeader::kVersion : 0) ||
      registration.class_version >= kClassVersions ||
      (mgmt_class > kLastClass && mgmt_class != MadClass::kSubnDirected) ||
      (has_oui(mgmt_class) && registration.oui == 0)) {
    return false;
  }
  return std::none_of(servers_.begin(), servers_.end(), [&](const Agent* server) {
    const Registration& other = server->registration();
    return same_service(other, registration) &&
           ((other.methods[0] & registration.methods[0]) != 0 ||
            (other.methods[1] & registration.methods[1]) != 0);
  });
}

// Ids go round, so that a late answer to a program that has ended reaches no other.
std::uint32_t Port::add(Agent& agent) {
  do {
    last_id_ = (last_id_ + 1) % kAgentIds;
  } while (!by_id_.emplace(last_id_, &agent).second);
  const Registration& registration = agent.registration();
  if (registration.mgmt_class != MadClass{0} &&
      (registration.methods[0] | registration.methods[1]) != 0) {
    servers_.push_back(&agent);
  }
  return last_id_;
}

void Port::remove(Agent& agent) {
  by_id_.erase(agent.id());
  std::erase(servers_, &agent);
}

Agent* Port::agent_for(const Mad& mad) const {
  if (is_answer(mad)) {
    const auto found = by_id_.find(mad.transaction_id.get() >> 32);
    return found != by_id_.end() ? found->second : nullptr;
  }
  const auto method = static_cast<unsigned>(mad.method);
  const Registration wanted{
      {}, mad.read<Be24>(kVendorOui).get(), mad.mgmt_class, mad.class_version, 0, 0};
  const auto found = std::find_if(servers_.begin(), servers_.end(), [&](const Agent* server) {
    return same_service(server->registration(), wanted) &&
           (server->registration().methods[method / 64] >> method % 64 & 1) != 0;
  });
  return found != servers_.end() ? *found : nullptr;
}

// As in Linux, nothing waits for the answer to one of these, so none ever times out.
void Port::loop_back(Agent& sender, const Mad& smp, const Address& to) {
  const softib_hw_mad_source source{smp.read<Be16>(Mad::kDrSlid).get(), number_, false};
  Address from{};
  from.lid.set(kPermissiveLid);
  from.p_key_index = to.p_key_index;
  Mad answer{};
  const softib_hw_mad_result result = softib_hw_mad_ifc(hw_, &source, &smp, &answer);
  if (result == SOFTIB_MAD_REPLY) {
    sender.deliver(from, bytes_of(answer));
  } else if (Agent* agent = result == SOFTIB_MAD_UNHANDLED ? agent_for(smp) : nullptr) {
    agent->deliver(from, bytes_of(smp));
  }
}

// Takes the last step of a directed SMP. False if its path doesn't end here.
bool Port::end_directed(Packet& packet) const {
  Mad& smp = packet.mad;
  if (!is_returning(smp)) {
    const bool by_lid = packet.peer.lid.get() != kPermissiveLid;
    return agent::route_step(smp, false, number_, by_lid).kind == agent::RouteStep::Kind::kToSma;
  }
  if (smp.hop_pointer == 1 && smp.read<Be16>(Mad::kDrSlid).get() == kPermissiveLid) {
    smp.hop_pointer = 0;
  }
  return smp.hop_pointer == 0 && smp.hop_count <= Mad::kMaxHops;
}

void Port::receive(Packet& packet) {
  const Mad& mad = packet.mad;
  if (!is_well_formed(packet) || (mad.is_directed() && !end_directed(packet))) {
    return;
  }
  if (mad.method == Method::kTrap && packet.peer.lid.get() == 0 && !mad.is_directed()) {
    return forward_trap(packet);
  }

  const softib_hw_mad_source source{packet.peer.lid.get(), number_, false};
  Mad answer;
  const softib_hw_mad_result result = softib_hw_mad_ifc(hw_, &source, &mad, &answer);
  if (result == SOFTIB_MAD_CONSUMED) {
    return;
  }
  if (result == SOFTIB_MAD_REPLY) {
    return reply(packet, answer);
  }
  if (Agent* agent = agent_for(mad)) {
    return agent->receive(packet);
  }
  if (mad.method == Method::kGet || mad.method == Method::kSet) {
    answer = mad;
    answer.method = Method::kGetResp;
    answer.status.set(static_cast<std::uint16_t>(MadStatus::kUnsupportedAttribute) |
                      (mad.is_directed() ? Mad::kReturning : 0));
    reply(packet, answer);
  }
}

// The adapter's agents leave it to their host to address a trap, and repeat one that is lost.
void Port::forward_trap(const Packet& trap) {
  const softib_hw_port_attr attr = attributes();
  Address sm{};
  sm.qpn.set(trap.qpn);
  sm.lid.set(attr.sm_lid);
  sm.sl = attr.sm_sl;
  sm.p_key_index = trap.peer.p_key_index;
  if (attr.sm_lid != 0) {
    transmit(trap.qpn, trap.mad, sm);
  }
}

void Port::reply(const Packet& request, Mad& answer) {
  if (!answer.is_directed() || start_directed(answer, number_) == Way::kWire) {
    transmit(request.qpn, answer, request.peer);
  }
}

}  // namespace softib::mad
