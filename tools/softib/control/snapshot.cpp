// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fabric's calls that read a topology.
#include <rdma/softib_netlink.h>

#include <map>
#include <set>

#include "control/fabric.hpp"
#include "control/records.hpp"

namespace softib::cli {
namespace {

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
