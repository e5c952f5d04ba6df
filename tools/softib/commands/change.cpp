// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/change.hpp"

#include <algorithm>

#include "commands/address.hpp"
#include "error.hpp"
#include "host/host.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/select.hpp"
#include "view/json.hpp"

namespace softib::cli {
namespace {

// The one node of a name, or those of a pattern that are of the right kind.
std::vector<NodeIndex> nodes_among(const Topology& live, const std::string& text,
                                   std::string_view kind,
                                   const std::function<bool(const Node&)>& is_kind) {
  if (!is_pattern(live, text)) {
    return {find_node(live, text)};
  }
  std::vector<NodeIndex> nodes = select_nodes(live, text);
  std::erase_if(nodes, [&](NodeIndex node) { return !is_kind(live.nodes[node]); });
  if (nodes.empty()) {
    throw Error("no {} matches \"{}\"", kind, printable(text));
  }
  return nodes;
}

}  // namespace

void attach_each(Fabric& fabric, Topology& live, const std::vector<Attachment>& hosts) {
  for (auto next = hosts.begin(); next != hosts.end(); ++next) {
    try {
      live.nodes[next->node].device = fabric.attach(live.nodes[next->node].guid, next->device);
    } catch (const Error&) {
      std::for_each(hosts.begin(), next,
                    [&](const Attachment& done) { fabric.detach(live.nodes[done.node].guid); });
      throw;
    }
  }
}

std::vector<NodeIndex> nodes_of(const std::vector<Attachment>& hosts) {
  std::vector<NodeIndex> nodes(hosts.size());
  std::ranges::transform(hosts, nodes.begin(), &Attachment::node);
  return nodes;
}

void warn_of_umad_limits(const Topology& live, const std::vector<NodeIndex>& cas) {
  for (const std::string& warning : current_host()->umad_limits().warnings(live, cas)) {
    tell("warning: " + warning);
  }
}

void run(const AttachOptions& options) {
  Fabric fabric;
  std::vector<Attachment> hosts;
  std::vector<std::string> names{options.node};
  if (const std::size_t equals = options.node.rfind('='); equals != kNone) {
    names.push_back(options.node.substr(0, equals));
  }
  const Search search = [&](const Topology& topology) {
    hosts.clear();
    if (options.node.find('=') != kNone && options.name.empty()) {
      hosts = select_hosts(topology, options.node);
      return;
    }
    const auto is_free = [](const Node& node) {
      return node.is_host() && node.device.empty() && !node.function;
    };
    for (const NodeIndex node : nodes_among(topology, options.node, "unattached host", is_free)) {
      hosts.push_back({node, options.name});
    }
  };
  Topology live = look_up(fabric, names, search, Fabric::Detail::kNodes);
  if (hosts.size() > 1 && !options.name.empty()) {
    throw UsageError("--name is for one CA; for several, write as in 'host[1-4]=mlx5_[0-3]'");
  }
  attach_each(fabric, live, hosts);
  const std::vector<NodeIndex> cas = nodes_of(hosts);
  warn_of_umad_limits(live, cas);
  std::string devices;
  for (const NodeIndex index : cas) {
    devices += live.nodes[index].device + "\n";
  }
  Output().write(options.json ? devices_json(live, cas) : devices);
}

void run(const DetachOptions& options) {
  Fabric fabric;
  std::vector<NodeIndex> cas;
  const Search search = [&](const Topology& topology) {
    cas = nodes_among(topology, options.node, "attached CA", [](const Node& node) {
      return (!node.device.empty() || node.function) && !node.is_inner();
    });
  };
  const Topology live = look_up(fabric, {options.node}, search, Fabric::Detail::kNodes);
  for (const NodeIndex index : cas) {
    fabric.detach(live.nodes[index].guid);
  }
}

void run(const CableOptions& options) {
  if (options.clear ? options.listen || options.peer : !options.listen || !options.peer) {
    throw UsageError("give both --listen and --peer, or else --clear");
  }
  if (options.clear) {
    Fabric fabric;
    fabric.remove_remote(resolve_port(fabric, options.port));
    return;
  }
  const Endpoint listen = Endpoint::parse(*options.listen);
  const Endpoint peer = Endpoint::parse(*options.peer);
  if (listen.text() == peer.text()) {
    throw UsageError("--listen and --peer are the same; each end of a cable needs its own");
  }
  Fabric fabric;
  fabric.add_remote(resolve_port(fabric, options.port), listen, peer);
}

}  // namespace softib::cli
