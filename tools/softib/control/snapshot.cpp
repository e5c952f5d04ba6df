// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fabric's calls that read a topology.
#include <rdma/softib_netlink.h>

#include <map>
#include <set>

#include "control/fabric.hpp"
#include "control/records.hpp"
#include "routes/tables.hpp"

namespace softib::cli {
namespace {

template <typename T>
std::vector<T> array_in(std::string_view bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), items.size() * sizeof(T), reinterpret_cast<char*>(items.data()));
  return items;
}

// What doesn't fit the topology is of a later generation, which makes the caller start again.
void read_table(const Attributes& record, Tables& tables) {
  const auto node = record.get<NodeIndex>(SOFTIB_NL_TABLE_NODE);
  const auto lid = record.get<std::uint16_t>(SOFTIB_NL_TABLE_LID);
  const auto ports = array_in<std::uint8_t>(record.bytes(SOFTIB_NL_TABLE_PORTS));
  const auto number = record.get<std::uint8_t>(SOFTIB_NL_TABLE_PORT_NUM);
  if (node >= tables.live.nodes.size() || number > tables.live.nodes[node].port_count()) {
    return;
  }
  if (record.has(SOFTIB_NL_TABLE_PORT_NUM)) {
    RoutePort& port = tables.ports[tables.index_of({node, number})];
    port.lanes = record.get<std::uint8_t>(SOFTIB_NL_TABLE_DATA_LANES);
    port.enforcement = record.get<std::uint8_t>(SOFTIB_NL_TABLE_ENFORCEMENT);
    port.p_keys = array_in<std::uint16_t>(record.bytes(SOFTIB_NL_TABLE_PKEYS));
    port.vl_maps = array_in<std::uint64_t>(record.bytes(SOFTIB_NL_TABLE_VL_MAPS));
  } else if (is_multicast_lid(lid)) {
    for (const std::uint8_t member : ports) {
      tables.groups[lid].push_back(tables.index_of({node, member}));
    }
  } else {
    tables.routes[node].resize(lid);
    tables.routes[node].insert(tables.routes[node].end(), ports.begin(), ports.end());
  }
}

// Collects some nodes in the fabric's order, and their ports.
class Part {
 public:
  explicit Part(Socket& socket) : socket_(socket) {}

  void search(const NodeSearch& search) {
    Request request(SOFTIB_NL_CMD_NODE_GET, Request::Kind::kDump);
    request.put_nest(SOFTIB_NL_A_SEARCH, [&] {
      request.put_string(SOFTIB_NL_SEARCH_TEXT, search.text);
      if (search.guid != 0) {
        request.put<Guid>(SOFTIB_NL_SEARCH_GUID, search.guid);
      }
      if (search.lid != 0) {
        request.put<std::uint16_t>(SOFTIB_NL_SEARCH_LID, search.lid);
      }
    });
    socket_.call(request, node_reader());
  }

  void add_nodes(const std::set<Guid>& guids) {
    socket_.dump_nodes(SOFTIB_NL_CMD_NODE_GET, guids, node_reader());
  }

  // Of the nodes so far. It adds the nodes at the other ends.
  void add_ports() {
    std::set<Guid> guids;
    for (const auto& [index, node] : nodes_) {
      guids.insert(node.guid);
    }
    std::set<Guid> peers;
    socket_.dump_nodes(SOFTIB_NL_CMD_PORT_GET, guids, [&](std::uint8_t, const Attributes& reply) {
      const Attributes port(ports_.emplace_back(reply.bytes(SOFTIB_NL_A_PORT)));
      const auto peer = port.get<Guid>(SOFTIB_NL_PORT_PEER_GUID);
      if (peer == 0 && port.has(SOFTIB_NL_PORT_PEER_NODE)) {
        throw Error("{}", kModuleIsOlder);
      }
      if (peer != 0 && !guids.contains(peer)) {
        peers.insert(peer);
      }
    });
    add_nodes(peers);
  }

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  Topology finish() && {
    Topology topology;
    std::map<NodeIndex, NodeIndex> places;
    for (auto& [index, node] : nodes_) {
      places.emplace(index, topology.nodes.size());
      topology.nodes.push_back(std::move(node));
    }
    for (const std::string& port : ports_) {
      read_port(Attributes(port), topology, [&](NodeIndex index) {
        const auto found = places.find(index);
        return found != places.end() ? found->second : NodeIndex{kMaxNodes};
      });
    }
    return topology;
  }

 private:
  Socket::Handler node_reader() {
    return [this](std::uint8_t, const Attributes& reply) {
      const Attributes record = reply.nest(SOFTIB_NL_A_NODE);
      nodes_[record.get<NodeIndex>(SOFTIB_NL_NODE_INDEX)] = read_node(record);
    };
  }

  Socket& socket_;
  std::map<NodeIndex, Node> nodes_;
  std::vector<std::string> ports_;
};

// A node's index holds only until the next update, so all must be read between two.
template <typename Read>
auto in_one_generation(Fabric& fabric, Read read) {
  constexpr int kAttempts = 10;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::uint32_t before = fabric.info().generation;
    auto result = read();
    if (fabric.info().generation == before) {
      return result;
    }
  }
  throw Error("the fabric keeps changing; try again");
}

}  // namespace

FabricInfo Fabric::info() {
  FabricInfo info;
  socket_.call(Request(SOFTIB_NL_CMD_FABRIC_GET),
               [&](std::uint8_t, const Attributes& reply) { info = read_info(reply); });
  return info;
}

Topology Fabric::snapshot(Detail detail) {
  return in_one_generation(*this, [&] {
    Topology topology;
    socket_.call(Request(SOFTIB_NL_CMD_NODE_GET, Request::Kind::kDump),
                 [&](std::uint8_t, const Attributes& reply) {
                   topology.nodes.push_back(read_node(reply.nest(SOFTIB_NL_A_NODE)));
                 });
    if (detail == Detail::kPorts) {
      socket_.call(Request(SOFTIB_NL_CMD_PORT_GET, Request::Kind::kDump),
                   [&](std::uint8_t, const Attributes& reply) {
                     read_port(reply.nest(SOFTIB_NL_A_PORT), topology, std::identity());
                   });
    }
    return topology;
  });
}

Tables Fabric::tables() {
  return in_one_generation(*this, [&] {
    Tables tables(snapshot());
    socket_.call(Request(SOFTIB_NL_CMD_TABLES_GET, Request::Kind::kDump),
                 [&](std::uint8_t, const Attributes& reply) {
                   read_table(reply.nest(SOFTIB_NL_A_TABLE), tables);
                 });
    return tables;
  });
}

std::optional<Topology> Fabric::search(std::span<const NodeSearch> searches) {
  constexpr std::size_t kMostFound = 64;
  return in_one_generation(*this, [&]() -> std::optional<Topology> {
    Part part(socket_);
    for (const NodeSearch& search : searches) {
      part.search(search);
    }
    if (part.size() > kMostFound) {
      return std::nullopt;
    }
    part.add_ports();
    return std::move(part).finish();
  });
}

Topology Fabric::nodes(const std::set<Guid>& guids) {
  return in_one_generation(*this, [&] {
    Part part(socket_);
    part.add_nodes(guids);
    return std::move(part).finish();
  });
}

void Fabric::read_growths(Topology& live) {
  for (NodeIndex index = 0; index < live.nodes.size(); ++index) {
    const Node& node = live.nodes[index];
    for (unsigned number = 0; number <= node.port_count(); ++number) {
      if (!node.ports[number].growing) {
        continue;
      }
      for (const Counter& counter : counters({node.guid, number})) {
        if (counter.per_second != 0) {
          live.growths.push_back({{index, number}, counter.name, counter.per_second});
        }
      }
    }
  }
}

}  // namespace softib::cli
