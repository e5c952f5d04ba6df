// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "error.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// Locally administered EUI-64s. The SRP target listens on a node GUID as its service ID, and the CM
// keeps those that start with 0x02 for itself.
constexpr Guid kSwitchGuidBase = 0x0600'0002'0000'0000;
constexpr Guid kHostGuidBase = 0x0600'0003'0000'0000;
constexpr Guid kGuidStep = 0x100;

constexpr std::uint16_t kSwitchXDeviceId = 0xc738;
constexpr std::uint16_t kConnectX3DeviceId = 0x1003;

constexpr std::size_t kMaxTorusDimensions = 3;

Guid switch_guid(std::size_t index) { return kSwitchGuidBase + (index + 1) * kGuidStep; }

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

void check_size(std::uint64_t nodes, std::uint64_t ports) {
  if (nodes > kMaxNodes) {
    throw UsageError("that fabric has {} nodes; the limit is {}", nodes, kMaxNodes);
  }
  if (ports > kMaxPorts) {
    throw UsageError("that fabric needs switches with {} ports; the limit is {}", ports, kMaxPorts);
  }
}

void check_range(std::string_view what, std::uint64_t value, std::uint64_t min, std::uint64_t max) {
  if (value < min || value > max) {
    throw UsageError("{} must be {} to {}, not {}", what, min, max, value);
  }
}

// Switches are added first, so a switch's index among them is its NodeIndex.
class Builder {
 public:
  Builder(unsigned switch_ports, Rate rate) : switch_ports_(switch_ports), rate_(rate) {}

  void add_switch(std::string description) {
    Node& node = add(NodeType::kSwitch, switch_guid(topology_.nodes.size()), switch_ports_,
                     std::move(description));
    node.ports[0].guid = node.guid;
    node.enhanced_port0 = true;
  }

  // Returns the index of the first.
  NodeIndex add_switches(std::string_view stem, unsigned count) {
    const NodeIndex first = next_index();
    for (unsigned i = 1; i <= count; ++i) {
      add_switch(fmt::format("{}{}", stem, i));
    }
    return first;
  }

  // Fills ports 1 and up of one switch after the other.
  void add_hosts(unsigned count, unsigned per_switch) {
    for (unsigned i = 0; i < count; ++i) {
      const NodeIndex index = next_index();
      Node& node =
          add(NodeType::kCa, kHostGuidBase + (i + 1) * kGuidStep, 1, fmt::format("host{}", i + 1));
      node.ports[1].guid = node.guid + 1;
      connect({i / per_switch, i % per_switch + 1}, {index, 1});
    }
  }

  void connect(PortRef a, PortRef b) { topology_.connect(a, b, rate_); }
  Topology finish() && { return std::move(topology_); }

 private:
  [[nodiscard]] NodeIndex next_index() const {
    return static_cast<NodeIndex>(topology_.nodes.size());
  }

  Node& add(NodeType type, Guid guid, unsigned ports, std::string description) {
    Node& node = topology_.nodes.emplace_back();
    node.type = type;
    node.guid = node.system_image_guid = guid;
    node.description = std::move(description);
    node.ports.resize(ports + 1);
    // FDR10 is Mellanox's own. Tools take it for QDR unless they know the device.
    if (rate_.speed == Speed::kFdr10) {
      node.vendor_id = kMellanoxVendorId;
      node.device_id = node.is_switch() ? kSwitchXDeviceId : kConnectX3DeviceId;
    }
    return node;
  }

  unsigned switch_ports_;
  Rate rate_;
  Topology topology_;
};

struct TorusAxis {
  char name;
  unsigned size;
  unsigned stride;

  [[nodiscard]] unsigned coordinate(unsigned index) const { return index / stride % size; }
};

std::vector<TorusAxis> torus_axes(const TorusShape& shape) {
  check_range("the number of dimensions", shape.dimensions.size(), 1, kMaxTorusDimensions);
  check_range("--hosts-per-switch", shape.hosts_per_switch, 1, kMaxPorts);
  std::uint64_t switches = 1;
  std::vector<TorusAxis> axes;
  for (const unsigned size : shape.dimensions) {
    check_range("a dimension", size, 2, kMaxNodes);
    axes.push_back({static_cast<char>('x' + axes.size()), size, static_cast<unsigned>(switches)});
    switches *= size;
  }
  check_range("the number of switches", switches, 2, kMaxNodes);
  check_size(switches * (1 + shape.hosts_per_switch), shape.hosts_per_switch + 2 * axes.size());
  return axes;
}

}  // namespace

Topology generate(const FatTreeShape& shape, Rate rate) {
  check_range("--levels", shape.levels, 2, 3);
  check_range("--radix", shape.radix, 2, kMaxPorts);
  if (shape.radix % 2 != 0) {
    throw UsageError("--radix must be even: half of a switch's ports go up and half go down");
  }
  // A pod is a two-level tree. With three levels, its spines turn half of their ports to the core.
  const unsigned half = shape.radix / 2;
  const bool has_core = shape.levels == 3;
  const unsigned capacity = shape.radix * half * (has_core ? half : 1);
  const unsigned hosts = shape.hosts == 0 ? capacity : shape.hosts;
  if (hosts > capacity) {
    throw UsageError("{} levels of {}-port switches hold {} hosts; raise --radix or --levels",
                     shape.levels, shape.radix, capacity);
  }
  const auto leaves_per_pod = has_core ? half : static_cast<unsigned>(divide_up(hosts, half));
  const auto pods = static_cast<unsigned>(divide_up(hosts, std::uint64_t{leaves_per_pod} * half));
  const unsigned leaves = pods * leaves_per_pod;
  const unsigned cores = has_core ? half * half : 0;
  check_size(std::uint64_t{hosts} + leaves + std::uint64_t{pods} * half + cores, shape.radix);

  Builder builder(shape.radix, rate);
  builder.add_switches("leaf", leaves);
  const NodeIndex first_spine = builder.add_switches("spine", pods * half);
  const NodeIndex first_core = builder.add_switches("core", cores);
  builder.add_hosts(hosts, half);
  for (unsigned up = 0; up < half; ++up) {
    for (unsigned leaf = 0; leaf < leaves; ++leaf) {
      const NodeIndex spine = first_spine + leaf / leaves_per_pod * half + up;
      builder.connect({leaf, half + up + 1}, {spine, leaf % leaves_per_pod + 1});
    }
    for (unsigned spine = 0; has_core && spine < pods * half; ++spine) {
      const NodeIndex core = first_core + spine % half * half + up;
      builder.connect({first_spine + spine, half + up + 1}, {core, spine / half + 1});
    }
  }
  return std::move(builder).finish();
}

Topology generate(const TorusShape& shape, Rate rate) {
  const std::vector<TorusAxis> axes = torus_axes(shape);
  const unsigned switches = axes.back().stride * axes.back().size;
  Builder builder(shape.hosts_per_switch + 2 * static_cast<unsigned>(axes.size()), rate);
  for (unsigned index = 0; index < switches; ++index) {
    std::string name = "switch";
    for (const TorusAxis& axis : axes) {
      name += fmt::format("-{}", axis.coordinate(index));
    }
    builder.add_switch(std::move(name));
  }
  builder.add_hosts(switches * shape.hosts_per_switch, shape.hosts_per_switch);

  unsigned plus_port = shape.hosts_per_switch + 1;
  for (const TorusAxis& axis : axes) {
    for (unsigned index = 0; index < switches; ++index) {
      if (axis.coordinate(index) + 1 < axis.size) {
        builder.connect({index, plus_port}, {index + axis.stride, plus_port + 1});
      } else if (axis.size > 2) {
        builder.connect({index, plus_port}, {index - (axis.size - 1) * axis.stride, plus_port + 1});
      }
    }
    plus_port += 2;
  }
  return std::move(builder).finish();
}

Topology generate(const DragonflyShape& shape, Rate rate) {
  check_range("--groups", shape.groups, 2, kMaxNodes);
  check_range("--switches-per-group", shape.switches_per_group, 1, kMaxPorts);
  check_range("--hosts-per-switch", shape.hosts_per_switch, 1, kMaxPorts);
  check_range("--global-cables", shape.global_cables, 1, kMaxPorts);
  const unsigned size = shape.switches_per_group;
  const unsigned switches = shape.groups * size;
  const unsigned inner_ports = shape.hosts_per_switch + size - 1;
  const std::uint64_t ports =
      inner_ports + divide_up(std::uint64_t{shape.groups - 1} * shape.global_cables, size);
  check_size(std::uint64_t{switches} * (1 + shape.hosts_per_switch), ports);
  check_range("the number of ports in the fabric", switches * (1 + ports + shape.hosts_per_switch),
              1, kMaxFabricPorts);

  Builder builder(static_cast<unsigned>(ports), rate);
  for (unsigned group = 1; group <= shape.groups; ++group) {
    builder.add_switches(fmt::format("group{}-switch", group), size);
  }
  builder.add_hosts(switches * shape.hosts_per_switch, shape.hosts_per_switch);
  for (unsigned a = 0; a < switches; ++a) {
    for (unsigned b = a + 1; b % size != 0; ++b) {
      builder.connect({a, shape.hosts_per_switch + b % size},
                      {b, shape.hosts_per_switch + a % size + 1});
    }
  }
  // A group deals its global cables out to its switches in turn.
  std::vector<unsigned> dealt(shape.groups);
  const auto next_global_port = [&](unsigned group) {
    const unsigned turn = dealt[group]++;
    return PortRef{group * size + turn % size, inner_ports + turn / size + 1};
  };
  for (unsigned a = 0; a < shape.groups; ++a) {
    for (unsigned b = a + 1; b < shape.groups; ++b) {
      for (unsigned i = 0; i < shape.global_cables; ++i) {
        builder.connect(next_global_port(a), next_global_port(b));
      }
    }
  }
  return std::move(builder).finish();
}

std::vector<unsigned> parse_dimensions(std::string_view text) {
  std::vector<unsigned> dimensions;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("x,", start), text.size());
    const auto size = parse_unsigned(text.substr(start, end - start), 10);
    if (!size || *size > kMaxNodes) {
      throw UsageError("\"{}\" are no dimensions; write them as in 4x4x3", text);
    }
    dimensions.push_back(static_cast<unsigned>(*size));
    start = end + 1;
  }
  return dimensions;
}

std::string torus_2qos_conf(const TorusShape& shape) {
  const std::vector<TorusAxis> axes = torus_axes(shape);
  std::array<std::string, kMaxTorusDimensions> sizes{"1", "1", "1"};
  std::string links;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const TorusAxis& axis = axes[i];
    const auto add_link = [&](char direction, unsigned coordinate) {
      links += fmt::format("{}{}_link {} {}\n", axis.name, direction, guid_text(switch_guid(0)),
                           guid_text(switch_guid(std::size_t{coordinate} * axis.stride)));
    };
    // Two switches make no ring, so that dimension is a mesh.
    sizes.at(i) = fmt::format("{}{}", axis.size, axis.size == 2 ? "m" : "");
    add_link('p', 1);
    // OpenSM needs both directions to tell a ring of four from a face of the torus.
    if (axis.size > 2) {
      add_link('m', axis.size - 1);
    }
  }
  constexpr unsigned kDefaultPortGroup = 16;
  return fmt::format("torus {}\n{}portgroup_max_ports {}\n", fmt::join(sizes, " "), links,
                     std::max(kDefaultPortGroup, shape.hosts_per_switch + 1));
}

}  // namespace softib::cli
