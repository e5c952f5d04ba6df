// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/functions.hpp"

#include "text.hpp"
#include "view/json_value.hpp"
#include "view/table.hpp"

namespace softib::cli {
namespace {

std::string pci_link_cell(const Node& node, const PciLink& best) {
  if (node.is_inner()) {
    return "virtual";
  }
  if (node.pci_fault.fallen) {
    return "fallen off the bus";
  }
  const PciLink trained = node.pci_fault.trained(best);
  return trained.describe() + (trained == best ? "" : ", degraded from " + best.describe());
}

Json pci_link_object(const PciLink& link) {
  return link.width != 0 ? Json{{"generation", link.generation}, {"width", link.width}} : Json();
}

}  // namespace

std::string functions_table(const Topology& live, const std::vector<NodeIndex>& nodes) {
  std::vector<Cells> rows{{"ADDRESS", "DEVICE", "NODE", "LINK"}};
  for (const NodeIndex index : nodes) {
    const Node& node = live.nodes[index];
    const PciFunction function = node.function.value_or(PciFunction{});
    rows.push_back({function.address, node.device.empty() ? "-" : printable(node.device),
                    node.name(), pci_link_cell(node, function.link)});
  }
  return align(rows);
}

std::string functions_json(const Topology& live, const std::vector<NodeIndex>& nodes) {
  Json functions = Json::array();
  for (const NodeIndex index : nodes) {
    const Node& node = live.nodes[index];
    const PciFunction function = node.function.value_or(PciFunction{});
    const PciFault& fault = node.pci_fault;
    functions.push_back(
        {{"address", function.address},
         {"device", node.device.empty() ? Json() : Json(printable(node.device))},
         {"node", node.name()},
         {"guid", guid_text(node.guid)},
         {"adapter_guid", node.is_inner() ? Json(guid_text(node.adapter)) : Json()},
         {"link", pci_link_object(fault.fallen ? PciLink{} : fault.trained(function.link))},
         {"own_link", pci_link_object(function.link)},
         {"fallen", fault.fallen}});
  }
  return dump({{"functions", std::move(functions)}});
}

}  // namespace softib::cli
