// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// MADs into each agent, by each way, and traffic through whatever they have programmed.
#include "fabric/switch/forward.hpp"
#include "fabric/switch/mad_packet.hpp"
#include "fuzz.hpp"

namespace softib::fuzz {
namespace {

constexpr std::array kClasses{MadClass::kSubn,       MadClass::kSubnDirected, MadClass::kPerf,
                              MadClass::kVendorPing, MadClass::kVendorInfo,   MadClass::kIbping,
                              MadClass::kSubnAdm,    MadClass::kCongestion};
constexpr std::array kMethods{Method::kSet, Method::kGet, Method::kTrapRepress, Method::kGetResp,
                              Method::kTrap};

// Most Sets are refused unless they start from what a Get gives.
Mad make_mad(Input& input, Victim& victim) {
  Mad mad{};
  const auto attribute = static_cast<Attr>(input.below(16) == 15 ? 0xff90 : input.below(0x38));
  mad.start(input.PickValueInArray(kClasses), 1, Method::kGet, attribute);
  mad.class_version = mad.mgmt_class == MadClass::kCongestion ? 2 : 1;
  mad.attribute_modifier.set(input.usually(input.below(6)));
  if (input.flag()) {
    const softib_hw_mad_source source{0, 1, true};
    const Mad request = mad;
    softib_hw_mad_ifc(victim.b.adapter.hw, &source, &request, &mad);
    mad.status.set(0);
  }
  mad.method = input.PickValueInArray(kMethods);
  if (mad.is_directed()) {
    mad.hop_pointer = 1;
    mad.hop_count = input.below(5);
    mad.write(Mad::kDrSlid, Be16::of(input.usually(kPermissiveLid)));
    mad.write(Mad::kDrDlid, Be16::of(input.usually(kPermissiveLid)));
    for (unsigned hop = 1; hop <= mad.hop_count; ++hop) {
      mad.at(Mad::kInitialPath + hop) = input.below(6);
    }
  }
  const std::span bytes(reinterpret_cast<std::uint8_t*>(&mad), sizeof(mad));
  input.scribble(bytes.subspan(Mad::kData, 64));
  input.scribble(bytes);
  return mad;
}

}  // namespace

void mads(Input& input) {
  Victim victim(input, 2, input.flag());
  while (input.more()) {
    const Mad mad = make_mad(input, victim);
    const std::uint32_t way = input.below(8);
    if (way == 7) {
      const softib_ping ping{{2, 0}, {input.below(5), 0}, 0, 0, [](auto...) {}, nullptr, 0, 0,
                             false};
      softib_fabric_ping(victim.chain.fabric(), &ping, nullptr);
    } else if (way == 6) {
      const softib_hw_mad_source source{1, 1, false};
      Mad reply{};
      softib_hw_mad_ifc(victim.b.adapter.hw, &source, &mad, &reply);
    } else {
      const std::array<std::uint16_t, 6> lids{3, 4, 5, kPermissiveLid, kFirstMulticastLid, 2};
      const Extent extent = Extent::at(&mad, sizeof(mad));
      Runner runner;
      {
        const ReadSection section;
        fabric::Port& from = victim.port({0, 1});
        Burst burst = fabric::mad_burst(from, {lids[way]}, mad, extent);
        fabric::send_from(from, burst, runner);
      }
      runner.run();
    }
    // With the shortest subnet timeout, a trap is repeated very often.
    sim::run_for(input.flag() ? 50 * kMillisecondNs : 0);
  }
}

}  // namespace softib::fuzz
