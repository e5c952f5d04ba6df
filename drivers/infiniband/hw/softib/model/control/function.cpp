// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/function.hpp"

#include <softib/rates.hpp>

namespace softib::control {
namespace {

struct PciRow {
  unsigned gbps;
  softib_pci_link link;
};
constexpr auto kPciLinks = std::to_array<PciRow>(
    {{16, {1, 8}}, {32, {2, 8}}, {63, {3, 8}}, {126, {3, 16}}, {252, {4, 16}}, {504, {5, 16}}});

// NodeInfo has a vendor's OUI, and PCI another number. ConnectX has one device id in both.
constexpr std::uint32_t kMellanoxOui = 0x2c9;
constexpr std::uint16_t kMellanoxPciId = 0x15b3;
// A virtual function has the next id. From ConnectX-6 Dx on, all have the same one.
constexpr std::uint16_t kMellanoxCommonVfId = 0x101e;

}  // namespace

softib_function describe_function(softib_fabric* fabric, const softib_node_record& ca,
                                  const PciOptions& options) {
  unsigned gbps = 0;
  for (std::uint8_t number = ca.num_ports; number != 0; --number) {
    const softib_port_state port = port_with_guid(fabric, ca.guid, number);
    if (port.cabled || (number == 1 && gbps == 0)) {
      gbps = std::max(gbps, data_mbps(port.width, port.speed) / 1000);
    }
  }
  const auto* row = std::ranges::lower_bound(kPciLinks, gbps, {}, &PciRow::gbps);
  softib_function function{
      .guid = ca.guid,
      .first_vf_guid = 0,
      .vendor_id = SOFTIB_PCI_VENDOR_ID,
      .device_id = SOFTIB_PCI_PF_ID,
      .vf_device_id = SOFTIB_PCI_VF_ID,
      .link = row != kPciLinks.end() ? row->link : softib_pci_link{SOFTIB_MAX_PCI_GENERATION, 16},
      .total_vfs = options.vfs};
  if (options.own_ids && ca.vendor_id == kMellanoxOui) {
    function.vendor_id = kMellanoxPciId;
    function.device_id = ca.device_id;
    function.vf_device_id = std::min<unsigned>(ca.device_id + 1, kMellanoxCommonVfId);
  }
  return function;
}

}  // namespace softib::control
