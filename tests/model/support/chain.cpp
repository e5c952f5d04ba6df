// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/chain.hpp"

#include "fabric/topology/fabric.hpp"

namespace softib::driver {
namespace {

void must(int error) {
  if (error != 0) {
    throw Refused(error);
  }
}

}  // namespace

Chain::Chain(std::uint32_t switches, const softib_fabric_defaults& defaults) {
  const std::uint32_t last = kFirstSwitch + switches - 1;
  std::vector<softib_node_record> nodes(last + 1);
  std::vector<softib_cable_record> cables{{{{0, 1}, {kFirstSwitch, 1}}, 0, 0},
                                          {{{1, 1}, {last, 2}}, 0, 0},
                                          {{{2, 1}, {kFirstSwitch, 3}}, 0, 0}};
  for (std::uint32_t node = 0; node <= last; ++node) {
    nodes[node].guid = (node + 1) << 8;
    nodes[node].type = node < kFirstSwitch ? SOFTIB_NODE_CA : SOFTIB_NODE_SWITCH;
    nodes[node].num_ports = node < kFirstSwitch ? 1 : 4;
    if (node > kFirstSwitch) {
      cables.push_back({{{node - 1, 2}, {node, 1}}, 0, 0});
    }
  }
  softib_builder* builder = nullptr;
  must(softib_builder_create(&defaults, &builder, nullptr));
  int error = softib_builder_add_nodes(builder, nodes.data(), nodes.size(), nullptr);
  if (error == 0) {
    error = softib_builder_add_cables(builder, cables.data(), cables.size(), nullptr);
  }
  if (error != 0) {
    softib_builder_destroy(builder);
    throw Refused(error);
  }
  softib_fabric* made = nullptr;
  must(softib_builder_finish(builder, &made, nullptr));
  fabric_.reset(made);
}

Chain::~Chain() {
  for (softib_ca* ca : attached_) {
    softib_fabric_detach(ca);
  }
}

softib_ca* Chain::attach(std::uint32_t node) {
  softib_ca* ca = nullptr;
  must(softib_fabric_attach(fabric(), node, &ca, nullptr));
  return attached_.emplace_back(ca);
}

softib_port_state Chain::state(softib_port_id port) const {
  softib_port_state found{};
  must(softib_fabric_query_port(fabric(), port, &found));
  return found;
}

std::uint64_t Chain::counter(softib_port_id port, softib_counter which) const {
  std::array<std::uint64_t, SOFTIB_COUNTER_COUNT> values{};
  must(softib_fabric_query_counters(fabric(), port, values.data()));
  return values[which];
}

std::uint64_t Chain::count(softib_port_id port, std::string_view reason) const {
  std::uint32_t wanted = 0;
  for (; softib_reason_name(wanted) == nullptr || reason != softib_reason_name(wanted); ++wanted) {
    must(softib_reason_name(wanted) != nullptr ? 0 : -ENOENT);
  }
  std::uint32_t found = wanted;
  const std::uint64_t count = softib_fabric_next_reason(fabric(), port, &found);
  return found == wanted ? count : 0;
}

void Chain::set_fault(softib_port_id port, const softib_fault& fault) const {
  must(softib_fabric_set_fault(fabric(), port, &fault, nullptr));
}

void Chain::route(std::uint32_t node, std::uint16_t dlid, std::uint8_t port) const {
  auto& model = *static_cast<fabric::Fabric*>(fabric());
  const Guard guard(model.mutex);
  agent::SwitchState& state = model.nodes()[node]->switching;
  const auto entry = [port](std::size_t) { return port; };
  must(state.lft.assign(dlid, 1, entry, agent::SwitchState::kNoPort) ? 0 : -ENOMEM);
  state.lft_top.set(std::max(state.lft_top.get(), dlid));
}

void Chain::activate() const {
  auto& model = *static_cast<fabric::Fabric*>(fabric());
  const auto count = static_cast<std::uint32_t>(model.nodes().size());
  for (std::uint32_t node = kFirstSwitch; node < count; ++node) {
    route(node, 1, 1);
    route(node, 2, 2);
    route(node, 3, node == kFirstSwitch ? 3 : 1);
    for (std::uint32_t target = kFirstSwitch; target < count; ++target) {
      route(node, target + 1, target == node ? 0 : (target < node ? 1 : 2));
    }
  }
  const Guard guard(model.mutex);
  for (std::uint32_t index = 0; index < count; ++index) {
    fabric::Node& node = *model.nodes()[index];
    constexpr std::uint8_t kEndlessLife = 0x14;
    node.end_port(1).lid.set(index + 1);
    node.switching.life_time.set(kEndlessLife);
    for (fabric::Port& port : node.all_ports()) {
      port.state.set(port.phy.up() ? PortState::kActive : PortState::kDown);
      port.vl_stall_and_hoq_life = kEndlessLife;
      node.port_programmed(port);
    }
  }
}

Station::Station(Chain& chain, std::uint32_t node, softib_qp_type type, std::uint32_t memory_bytes)
    : lid(node + 1),
      ca(chain.attach(node)),
      adapter(ca, true),
      mr(adapter, memory_bytes),
      qp(adapter, cq, cq, {.type = type}) {}

Line::Line(softib_qp_type type, std::uint32_t switches, std::uint32_t memory_bytes,
           const softib_fabric_defaults& defaults)
    : chain(switches, defaults), a(chain, 0, type, memory_bytes), b(chain, 1, type, memory_bytes) {
  chain.activate();
  reconnect();
}

void Line::reconnect() {
  for (auto [end, peer] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
    softib_hw_qp_attr attr = path_to(peer->lid, peer->qp.qpn);
    attr.path_mtu = kMtu4096;
    must(end->qp.modify(SOFTIB_QPS_RESET));
    end->qp.connect(attr);
  }
}

}  // namespace softib::driver
