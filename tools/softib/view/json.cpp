// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "view/json.hpp"

#include <algorithm>

#include "text.hpp"
#include "units.hpp"
#include "view/events.hpp"
#include "view/json_value.hpp"

namespace softib::cli {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(printable(text)); }

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json counts_object(const Topology& topology) {
  const Counts counts = topology.counts();
  return {{"switches", counts.switches},
          {"cas", counts.cas},
          {"routers", counts.routers},
          {"cables", counts.cables},
          {"hosts", std::ranges::count_if(topology.nodes, &Node::is_host)}};
}

// Adds what both kinds of cable have.
Json with_link(Json json, const Cable& cable, PortRef end) {
  Json pulled_by = Json::array();
  const std::size_t side = cable.side_of(end);
  for (const auto& [name, pulled] :
       {std::pair("cable", cable.pulled), std::pair("node", cable.drained.at(side)),
        std::pair("peer", cable.drained.at(1 - side))}) {
    if (pulled) {
      pulled_by.push_back(name);
    }
  }
  json.update(Json{{"width", cable.running_rate().width},
                   {"speed", speed_name(cable.running_rate().speed)},
                   {"plugged", cable.plugged()},
                   {"fault", fault_object(cable.fault)},
                   {"pulled_by", std::move(pulled_by)},
                   {"own_width", cable.rate.width},
                   {"own_speed", speed_name(cable.rate.speed)}});
  return json;
}

Json cable_object(const Topology& topology, PortRef end) {
  const Cable* cable = topology.cable_at(end);
  if (cable == nullptr) {
    return nullptr;
  }
  const PortRef peer = cable->other_end(end);
  return with_link(
      {{"peer_guid", guid_text(topology.nodes[peer.node].guid)}, {"peer_port", peer.port}}, *cable,
      end);
}

Json remote_object(const RemoteCable* cable) {
  if (cable == nullptr) {
    return nullptr;
  }
  return with_link(
      {{"listen", cable->listen},
       {"peer", cable->peer},
       {"version", cable->version},
       {"peer_version", cable->peer_version != 0 ? Json(cable->peer_version) : Json()}},
      *cable, cable->ends[0]);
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
          {"cut_off", text_or_null(node.cut_off)},
          {"system_image_guid", guid_text(node.system_image_guid)},
          {"vendor_id", node.vendor_id},
          {"device_id", node.device_id},
          {"device", text_or_null(node.device)},
          {"ports", std::move(ports)}};
}

Json place_object(const Node& node) {
  return {
      {"node", node.name()}, {"guid", guid_text(node.guid)}, {"device", text_or_null(node.device)}};
}

Json place_object(const Topology& topology, PortRef port) {
  Json json = place_object(topology.nodes[port.node]);
  json["port"] = port.port;
  return json;
}

Json devices_array(const Topology& live, const std::vector<NodeIndex>& cas) {
  Json devices = Json::array();
  for (const NodeIndex index : cas) {
    devices.push_back(place_object(live.nodes[index]));
  }
  return devices;
}

Json reply_object(const PingReply& reply) {
  const auto if_answered = [&](auto value) { return reply.error.empty() ? Json(value) : Json(); };
  return {{"error", text_or_null(reply.error)},
          {"attempts", reply.attempts},
          {"time_ns", if_answered(reply.round_trip_ns)},
          {"slid", if_answered(reply.slid)},
          {"dlid", if_answered(reply.dlid)},
          {"sl", if_answered(reply.sl)},
          {"pkey", if_answered(reply.p_key)},
          {"mtu", if_answered(reply.mtu_bytes)}};
}

}  // namespace

Json fault_object(const Fault& fault) {
  if (!fault.any()) {
    return nullptr;
  }
  // As a string, since many JSON readers round integers past 2^53.
  return {{"loss", fault.loss_ppb / double{kCertainPpb}},
          {"corrupt", fault.corrupt_ppb / double{kCertainPpb}},
          {"delay_ns", fault.delay_ns},
          {"seed", std::to_string(fault.seed)},
          {"flap_period_ns", fault.flap_period_ns},
          {"flap_down_ns", fault.flap_down_ns},
          {"flap_random", fault.flap_random},
          {"width", or_null(fault.limit.width)},
          {"speed", fault.limit.speed ? Json(speed_name(*fault.limit.speed)) : Json()}};
}

std::string check_json(const TopologyFile& file) {
  Json json = counts_object(file.topology);
  json["warnings"] = file.warnings;
  if (file.scenario) {
    const Troubles troubles = file.topology.troubles();
    const std::optional<std::vector<Attachment>>& attached = file.scenario->attached;
    json["scenario"] = {{"version", kScenarioVersion},
                        {"devices", attached ? Json(attached->size()) : Json()},
                        {"pulled", troubles.pulled},
                        {"faults", troubles.faults},
                        {"growing", troubles.growths}};
  }
  return dump(json);
}

std::string fabric_json(const Topology& topology, const HardwareDefaults& defaults,
                        const std::optional<VirtualClock>& clock) {
  Json json = counts_object(topology);
  json["strict"] = defaults.strict.enabled;
  json["seed"] = or_null(defaults.strict.chosen_seed());
  json["timed"] = Json();
  if (clock) {
    json["timed"] = {{"time_ns", clock->time_ns},
                     {"slowdown", clock->slowdown != 0 ? Json(clock->slowdown) : Json()},
                     {"waited_ns", clock->waited_ns},
                     {"behind", clock->behind},
                     {"credits", defaults.timing.credits},
                     {"cable_ns", defaults.timing.cable_ns},
                     {"switch_ns", defaults.timing.switch_ns}};
  }
  Json& nodes = json["nodes"] = Json::array();
  for (NodeIndex index = 0; index < topology.nodes.size(); ++index) {
    nodes.push_back(node_object(topology, index));
  }
  return dump(json);
}

std::string node_json(const Topology& topology, NodeIndex index) {
  return dump(node_object(topology, index));
}

std::string nodes_json(const Topology& topology, const std::vector<NodeIndex>& nodes) {
  Json json{{"nodes", Json::array()}};
  for (const NodeIndex index : nodes) {
    json["nodes"].push_back(node_object(topology, index));
  }
  return dump(json);
}

std::string devices_json(const Topology& live, const std::vector<NodeIndex>& cas) {
  return dump({{"devices", devices_array(live, cas)}});
}

std::string load_json(const Topology& file, const Topology& live,
                      const std::vector<NodeIndex>& cas) {
  Json json = counts_object(file);
  json["devices"] = devices_array(live, cas);
  return dump(json);
}

std::string update_json(const Topology& after, const std::vector<NodeIndex>& cas,
                        const std::vector<Change>& changes, bool dry_run) {
  Json json = counts_object(after);
  json["devices"] = devices_array(after, cas);
  json["dry_run"] = dry_run;
  Json& list = json["changes"] = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"change", change.name()},
                    {"node", change.node},
                    {"guid", guid_text(change.guid)},
                    {"port", or_null(change.port)},
                    {"lost_device", text_or_null(change.lost_device)},
                    {"text", change.text}});
  }
  return dump(json);
}

std::string event_json(const Event& event) {
  const auto of_node = [&](auto value) { return event.node != 0 ? Json(value) : Json(); };
  return dump({{"event", event.name},
               {"node", of_node(event_node(event))},
               {"port", of_node(event.port)},
               {"guid", of_node(guid_text(event.node))},
               {"value", or_null(event.value)},
               {"time_ns", event.time_ns},
               {"text", event.text}},
              -1);
}

std::string subnet_json(const Topology& live, const SubnetReport& report) {
  Json json = counts_object(live);
  json["managers"] = Json::array();
  for (const SubnetReport::Manager& manager : report.managers) {
    Json& entry = json["managers"].emplace_back(place_object(live, manager.port));
    entry["log"] = text_or_null(manager.log);
    entry["config"] = text_or_null(manager.settings_file);
    entry["routing_engine"] = text_or_null(manager.routing_engine);
  }
  json["ports"] = Json::array();
  for (const SubnetReport::Attached& attached : report.ports) {
    Json& entry = json["ports"].emplace_back(place_object(live, attached.port));
    entry["state"] = state_name(live.port(attached.port).state);
    entry["lid"] = live.port(attached.port).lid;
    entry["interface"] = text_or_null(attached.interface);
    entry["address"] = text_or_null(attached.address);
  }
  return dump(json);
}

std::string counters_json(const Topology& live, const std::vector<PortCounters>& ports) {
  Json json{{"ports", Json::array()}};
  for (const PortCounters& each : ports) {
    Json& counters = json["ports"].emplace_back(place_object(live, each.port))["counters"];
    for (const Counter& counter : each.counters) {
      counters[counter.name] = counter.value;
    }
  }
  return dump(json);
}

std::string ping_json(const Node& from, const Node& to, const std::vector<PingReply>& replies,
                      const PingSummary& summary) {
  const auto time = [&](std::uint64_t ns) { return summary.answered != 0 ? Json(ns) : Json(); };
  Json json{{"from", place_object(from)},
            {"to", place_object(to)},
            {"sent", summary.sent},
            {"received", summary.answered},
            {"min_ns", time(summary.least_ns)},
            {"avg_ns", time(summary.mean_ns())},
            {"max_ns", time(summary.most_ns)},
            {"pings", Json::array()}};
  for (const PingReply& reply : replies) {
    json["pings"].push_back(reply_object(reply));
  }
  return dump(json);
}

std::string host_faults_json(const Topology& live, const std::vector<AdapterFaults>& adapters) {
  const auto count = [](std::optional<std::uint32_t> calls) {
    return calls == 0U ? Json() : or_null(calls);
  };
  Json json{{"adapters", Json::array()}};
  for (const auto& [index, faults] : adapters) {
    const Node& node = live.nodes[index];
    json["adapters"].push_back({{"node", node.name()},
                                {"guid", guid_text(node.guid)},
                                {"device", text_or_null(node.device)},
                                {"reg_mr", count(faults.registration)},
                                {"create_qp", count(faults.qp_creation)}});
  }
  return dump(json);
}

std::string incidents_json(const Places& places, const std::vector<Incident>& recent,
                           const std::vector<Incident>& totals) {
  Json json{{"recent", Json::array()}, {"counts", Json::array()}};
  for (const Incident& incident : recent) {
    Json& entry = json["recent"].emplace_back(total_object(places, incident));
    entry["failed_qpn"] = incident.failed_qpn ? Json(*incident.failed_qpn) : Json();
    entry["mistake"] = Json();
    if (const std::optional<Mistake>& mistake = incident.mistake) {
      entry["mistake"] = {{"qpn", mistake->qpn},
                          {"pid", mistake->pid != 0 ? Json(mistake->pid) : Json()},
                          {"process", text_or_null(mistake->process)},
                          {"wr_id", fmt::format("{:#x}", mistake->wr_id)}};
    }
    entry["age_ns"] = incident.age_ns;
    entry["text"] = places.sentence(incident);
  }
  for (const Incident& total : totals) {
    json["counts"].push_back(total_object(places, total));
  }
  return dump(json);
}

}  // namespace softib::cli
