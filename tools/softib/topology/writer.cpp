// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace softib::cli {
namespace {

struct Spelling {
  char id_prefix;
  std::string_view guid_key;
  std::string_view keyword;
};

Spelling spelling(const Node& node) {
  if (node.is_switch()) {
    return {'S', "switchguid", "Switch"};
  }
  return node.type == NodeType::kCa ? Spelling{'H', "caguid", "Ca"} : Spelling{'R', "rtguid", "Rt"};
}

// A description can't be allowed to end its line, or it could forge a record.
std::string one_line(std::string description) {
  std::ranges::replace_if(
      description, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return description;
}

void write_header(std::string& text, const Node& node) {
  const auto out = std::back_inserter(text);
  const Spelling words = spelling(node);
  const Port& port0 = node.ports[0];
  fmt::format_to(out, "\nvendid={:#x}\ndevid={:#x}\nsysimgguid={:#x}\n{}={:#x}", node.vendor_id,
                 node.device_id, node.system_image_guid, words.guid_key, node.guid);
  if (node.is_switch()) {
    fmt::format_to(out, "({:x})", port0.guid);
  }
  fmt::format_to(out, "\n{}\t{} \"{}-{:016x}\"\t\t# \"{}\"", words.keyword, node.port_count(),
                 words.id_prefix, node.guid, one_line(node.description));
  if (node.is_switch()) {
    fmt::format_to(out, " {} port 0 lid {} lmc {}", node.enhanced_port0 ? "enhanced" : "base",
                   port0.lid, port0.lmc);
  }
  text += '\n';
}

void write_link(std::string& text, const Topology& topology, PortRef local, const Cable& cable,
                Rate rate) {
  const auto out = std::back_inserter(text);
  const PortRef remote = cable.other_end(local);
  const Node& peer = topology.nodes[remote.node];
  const Port& port = topology.port(local);
  const bool on_switch = topology.nodes[local.node].is_switch();

  fmt::format_to(out, "[{}]", local.port);
  if (!on_switch) {
    fmt::format_to(out, "({:x}) ", port.guid);
  }
  fmt::format_to(out, "\t\"{}-{:016x}\"[{}]", spelling(peer).id_prefix, peer.guid, remote.port);
  if (!peer.is_switch()) {
    fmt::format_to(out, "{}({:x}) ", on_switch ? "" : " ", topology.port(remote).guid);
  }
  text += "\t\t# ";
  if (!on_switch) {
    fmt::format_to(out, "lid {} lmc {} ", port.lid, port.lmc);
  }
  fmt::format_to(out, "\"{}\" lid {} {}\n", one_line(peer.description),
                 peer.address_of(remote.port).lid, rate_name(rate));
}

}  // namespace

std::string write_topology(const Topology& topology, std::string_view title) {
  return write_title(title) + write_records(topology, Cables::kLinked);
}

std::string write_title(std::string_view title) {
  return fmt::format("#\n# Topology file: {}\n#\n", title);
}

std::string write_records(const Topology& topology, Cables which) {
  std::string text;
  for (const NodeType type : {NodeType::kSwitch, NodeType::kCa, NodeType::kRouter}) {
    for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
      const Node& node = topology.nodes[index];
      if (node.type != type) {
        continue;
      }
      write_header(text, node);
      for (unsigned number = 1; number <= node.port_count(); ++number) {
        const Cable* cable = topology.cable_at({index, number});
        if (cable != nullptr && (cable->link_up || which == Cables::kAll)) {
          write_link(text, topology, {index, number}, *cable,
                     which == Cables::kAll ? cable->rate : cable->running_rate());
        }
      }
    }
  }
  return text;
}

}  // namespace softib::cli
