// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A timed fabric under test. Expected values come from the rates of the specification's tables.
#pragma once

#include <gmock/gmock.h>
#include <softib/timing.h>

#include <memory>

#include "fabric/rig.hpp"
#include "wire/congestion.hpp"

namespace softib::test {

constexpr std::uint8_t kUsualLife = 0x12;
constexpr std::uint8_t kEndlessLife = 0x14;
// Of packets with 4096 bytes of payload, which have 26 more.
constexpr double kEfficiency = 4096.0 / 4122;

using Traffic = std::unique_ptr<softib_traffic, void (*)(softib_traffic*)>;

struct Outcome {
  [[nodiscard]] double gbps(std::size_t flow) const {
    return 8.0 * static_cast<double>(flows.at(flow).bytes) / static_cast<double>(state.measured_ns);
  }

  softib_traffic_state state{};
  std::vector<softib_flow_result> flows;
  std::vector<softib_ring_hop> ring;
};

inline softib_flow flow(std::uint32_t from, std::uint32_t to, std::uint8_t sl = 0) {
  return {.from = {from, 0}, .to = {to, 0}, .sl = sl};
}

inline Outcome outcome_of(const Traffic& traffic) {
  Outcome outcome;
  softib_traffic_query(traffic.get(), &outcome.state);
  for (softib_flow_result each;
       softib_traffic_query_flow(traffic.get(), outcome.flows.size(), &each);) {
    outcome.flows.push_back(each);
  }
  for (softib_ring_hop hop; softib_traffic_query_ring(traffic.get(), outcome.ring.size(), &hop);) {
    outcome.ring.push_back(hop);
  }
  return outcome;
}

class TimedRig : public Rig {
 protected:
  TimedRig() { defaults.timing.enabled = true; }

  std::uint32_t add_host(softib_port_id at, std::uint8_t speed = 0, std::uint8_t width = 4) {
    const std::uint32_t node = add(SOFTIB_NODE_CA);
    join({node, 1}, at, width, speed);
    return node;
  }

  // With OpenSM's lifetimes and thresholds.
  void start(std::initializer_list<std::uint32_t> attached = {0}) {
    build(attached);
    set_up_subnet();
  }

  void set_up_subnet() {
    bring_up();
    set_lifetimes(kUsualLife, kUsualLife);
  }

  template <typename Action>
  void each_switch(Action action) {
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
      if (nodes[node].type == SOFTIB_NODE_SWITCH) {
        action(node);
      }
    }
  }

  void set_lifetimes(std::uint8_t head, std::uint8_t whole, std::uint8_t stall_count = 7) {
    each_switch([&](std::uint32_t node) {
      auto info = data_of<SwitchInfo>(smp(node, get(Attr::kSwitchInfo)));
      info.life_time_and_state_change = whole << SwitchInfo::kLifeTimeShift;
      program(node, set(Attr::kSwitchInfo, 0, info));
      for (std::uint8_t port = 1; port <= nodes[node].num_ports; ++port) {
        change_port({node, port}, [&](PortInfo& each) {
          each.vl_stall_and_hoq_life = stall_count << 5 | head;
          each.error_thresholds = 0x88;
        });
      }
    });
  }

  // Each entry has a lane and its weight.
  void set_arbitration(softib_port_id id, bool high,
                       std::initializer_list<std::pair<int, int>> entries) {
    VlArbitrationBlock block{};
    std::ranges::transform(entries, block.begin(),
                           [](auto entry) { return Be16::of(entry.first << 8 | entry.second); });
    program(id.node, set(Attr::kVlArbitrationTable, (high ? 3 : 1) << 16 | id.port, block));
  }

  std::optional<Mad> gmp(std::uint32_t node, const Mad& mad) {
    return hosts.contains(node) ? host(node).ask_self(mad) : host().ask(lid(node), mad);
  }

  // The 32 bits at an offset in an attribute of the PMA's.
  std::uint32_t pma_word(softib_port_id id, Attr attribute, std::size_t offset) {
    Mad mad = make_mad(MadClass::kPerf, Method::kGet, attribute);
    mad.at(Mad::kData + 1) = id.port;
    return gmp(id.node, mad).value().read<Be32>(Mad::kData + offset).get();
  }

  int try_traffic(const std::vector<softib_flow>& flows, const softib_traffic_params& params,
                  Traffic& traffic) {
    softib_traffic* made = nullptr;
    const int result =
        softib_fabric_start_traffic(fabric, &params, flows.data(), flows.size(), &made, &error);
    traffic.reset(made);
    return result;
  }

  Traffic begin(const std::vector<softib_flow>& flows, const softib_traffic_params& params) {
    Traffic traffic(nullptr, softib_traffic_destroy);
    if (try_traffic(flows, params, traffic) != 0) {
      throw std::runtime_error(error.text);
    }
    return traffic;
  }

  Outcome measure(const std::vector<softib_flow>& flows, const softib_traffic_params& params) {
    const Traffic traffic = begin(flows, params);
    sim::run();
    Outcome outcome = outcome_of(traffic);
    EXPECT_TRUE(outcome.state.ended);
    return outcome;
  }

  softib_clock clock() {
    softib_clock found{};
    EXPECT_TRUE(softib_fabric_query_clock(fabric, &found));
    return found;
  }
};

// Three hosts on a switch, at ports 1 to 3.
class TimedStar : public TimedRig {
 protected:
  void start_at(std::uint8_t speed, std::uint8_t width = 4) {
    for (const std::uint32_t node : {a, b, c}) {
      join({node, 1}, {hub, static_cast<std::uint8_t>(node + 1)}, width, speed);
    }
    start({a, b});
  }

  const std::uint32_t a = add(SOFTIB_NODE_CA);
  const std::uint32_t b = add(SOFTIB_NODE_CA);
  const std::uint32_t c = add(SOFTIB_NODE_CA);
  const std::uint32_t hub = add(SOFTIB_NODE_SWITCH, 4);
};

// After Gran et al., "First experiences with congestion control in InfiniBand hardware": H1 to H3
// on one switch and H4 to H7 on another, on DDR, with QDR between them.
class ParkingLot : public TimedRig {
 protected:
  static constexpr double kHostGbps = 16 * kEfficiency;
  static constexpr std::uint32_t kLeft = 7;
  static constexpr std::uint32_t kRight = 8;
  static constexpr std::uint8_t kTrunk = 8;

  void SetUp() override {
    for (std::uint8_t number = 1; number <= 7; ++number) {
      add_host({number <= 3 ? kLeft : kRight, number}, SOFTIB_SPEED_DDR);
    }
    add(SOFTIB_NODE_SWITCH, 8);
    add(SOFTIB_NODE_SWITCH, 8);
    join({kLeft, kTrunk}, {kRight, kTrunk}, 4, SOFTIB_SPEED_QDR);
    start();
  }

  static std::uint32_t h(unsigned number) { return number - 1; }

  // H6, H7, H2 and H3 send to H5, and then the victim H1 to H4.
  Outcome contend(std::uint64_t duration_ms, std::uint8_t victim_sl = 0, std::uint64_t seed = 1) {
    return measure({flow(h(6), h(5)), flow(h(7), h(5)), flow(h(2), h(5)), flow(h(3), h(5)),
                    flow(h(1), h(4), victim_sl)},
                   {.duration_ns = duration_ms * kMillisecondNs, .seed = seed});
  }
};

}  // namespace softib::test
