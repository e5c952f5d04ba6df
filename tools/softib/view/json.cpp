// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "text.hpp"
#include "units.hpp"

namespace softib::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json counts_object(const Topology& topology) {
  const Counts counts = topology.counts();
  return {{"switches", counts.switches},
          {"cas", counts.cas},
          {"routers", counts.routers},
          {"cables", counts.cables},
          {"hosts", std::ranges::count_if(topology.nodes, &Node::is_host)}};
}

Json fault_object(const Fault& fault) {
  if (!fault.any()) {
    return nullptr;
  }
  // As a string, since many JSON readers round integers past 2^53.
  return {{"loss", fault.loss_ppb / double{kCertainPpb}},
          {"corrupt", fault.corrupt_ppb / double{kCertainPpb}},
          {"delay_ns", fault.delay_ns},
          {"seed", std::to_string(fault.seed)}};
}

Json cable_object(const Topology& topology, PortRef end) {
  const Cable* cable = topology.cable_at(end);
  if (cable == nullptr) {
    return nullptr;
  }
  const PortRef peer = cable->other_end(end);
  return {{"peer_guid", guid_text(topology.nodes[peer.node].guid)},
          {"peer_port", peer.port},
          {"width", cable->rate.width},
          {"speed", speed_name(cable->rate.speed)},
          {"plugged", cable->plugged},
          {"fault", fault_object(cable->fault)}};
}

Json remote_object(const RemoteCable* cable) {
  if (cable == nullptr) {
    return nullptr;
  }
  return {{"listen", cable->listen},
          {"peer", cable->peer},
          {"version", cable->version},
          {"peer_version", cable->peer_version != 0 ? Json(cable->peer_version) : Json()},
          {"width", cable->rate.width},
          {"speed", speed_name(cable->rate.speed)},
          {"plugged", cable->plugged},
          {"fault", fault_object(cable->fault)}};
}

Json total_object(const Places& places, const Incident& incident) {
  return {{"node", places.node(incident)},
          {"guid", guid_text(incident.node)},
          {"port", incident.port},
          {"reason", incident.reason},
          {"count", incident.count}};
}

Json node_object(const Topology& topology, NodeIndex index) {
  const Node& node = topology.nodes[index];
  Json ports = Json::array();
  for (unsigned number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
    const Port& address = node.address_of(number);
    ports.push_back({{"port", number},
                     {"guid", guid_text(address.guid)},
                     {"lid", address.lid},
                     {"lmc", address.lmc},
                     {"state", state_name(node.ports[number].state)},
                     {"physical_state", state_name(node.ports[number].physical_state)},
                     {"cable", cable_object(topology, {index, number})},
                     {"remote", remote_object(topology.remote_at({index, number}))}});
  }
  return {{"guid", guid_text(node.guid)},
          {"type", lower(type_name(node.type))},
          {"description", printable(node.description)},
          {"system_image_guid", guid_text(node.system_image_guid)},
          {"vendor_id", node.vendor_id},
          {"device_id", node.device_id},
          {"device", node.device.empty() ? Json() : Json(printable(node.device))},
          {"ports", std::move(ports)}};
}

}  // namespace

std::string check_json(const TopologyFile& file) {
  Json json = counts_object(file.topology);
  json["warnings"] = file.warnings;
  return dump(json);
}

std::string fabric_json(const Topology& topology) {
  Json json = counts_object(topology);
  Json& nodes = json["nodes"] = Json::array();
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    nodes.push_back(node_object(topology, index));
  }
  return dump(json);
}

std::string node_json(const Topology& topology, NodeIndex index) {
  return dump(node_object(topology, index));
}

std::string incidents_json(const Places& places, const std::vector<Incident>& recent,
                           const std::vector<Incident>& totals) {
  Json json{{"recent", Json::array()}, {"counts", Json::array()}};
  for (const Incident& incident : recent) {
    Json& entry = json["recent"].emplace_back(total_object(places, incident));
    entry["failed_qpn"] = incident.failed_qpn ? Json(*incident.failed_qpn) : Json();
    entry["age_ns"] = incident.age_ns;
    entry["text"] = places.sentence(incident);
  }
  for (const Incident& total : totals) {
    json["counts"].push_back(total_object(places, total));
  }
  return dump(json);
}

}  // namespace softib::cli
