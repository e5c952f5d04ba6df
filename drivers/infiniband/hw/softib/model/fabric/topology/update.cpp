// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Planning an update. update_apply.cpp carries it out.
#include "fabric/topology/update.hpp"

#include <algorithm>
#include <bit>

#include "fabric/topology/live_node.hpp"

namespace softib::fabric {
namespace {

Error check_record(const softib_node_record& record, softib_error* error) {
  const Named name{record.description, record.guid};
  if (record.guid == 0) {
    return invalid(error, Quoted{record.description}, " has no GUID");
  }
  if (record.type < SOFTIB_NODE_CA || record.type > SOFTIB_NODE_ROUTER) {
    return invalid(error, name, " is of unknown type ", record.type);
  }
  if (record.num_ports == 0 || record.num_ports > SOFTIB_MAX_NODE_PORTS) {
    return invalid(error, name, " has ", record.num_ports, " ports; a node has from 1 to ",
                   SOFTIB_MAX_NODE_PORTS);
  }
  return record.vendor_id >> 24 == 0
             ? Error::kNone
             : invalid(error, name, " has a vendor id of more than 24 bits");
}

void fill(Node& node, const softib_node_record& record) {
  node.type = static_cast<NodeType>(record.type);
  node.port_count = record.num_ports;
  node.guid = record.guid;
  node.system_image_guid = record.sys_image_guid != 0 ? record.sys_image_guid : record.guid;
  node.vendor_id = record.vendor_id;
  node.device_id = record.device_id;
  node.revision = record.revision;
  std::copy_n(record.description, node.description.size(), node.description.begin());
  node.switching.enhanced_port0 = node.is_switch() && record.enhanced_port0;
  std::uint8_t number = node.first_port();
  for (Port& port : node.all_ports()) {
    port.node = &node;
    port.number = number++;
    port.neighbor_mtu.set(node.common->mtu_cap);
    port.operational_vls.set(node.common->vl_cap);
  }
}

bool reserve(Array<Node*>& array, std::size_t count) {
  if (count > array.size()) {
    auto grown = Array<Node*>::make(std::bit_ceil(count), Alloc::kCommand);
    if (grown.empty()) {
      return false;
    }
    std::copy(array.begin(), array.end(), grown.begin());
    array = std::move(grown);
  }
  return true;
}

// Gives a GUID to a node, unless another has it, or another of its ports.
Error claim(GuidIndex& index, const char* kind, std::uint64_t guid, Node& node,
            softib_error* error) {
  if (const Node* other = index.find(guid)) {
    return refuse(error, Error::kExists, Quoted{other->description.data()}, " and ",
                  Quoted{node.description.data()}, " both have ", kind, " GUID ", Hex{guid});
  }
  index.add(guid, &node);
  return Error::kNone;
}

}  // namespace

Update::Update(Fabric& fabric)
    : fabric_(fabric),
      node_count_(fabric.node_count_),
      port_count_(fabric.port_total.get()),
      end_port_count_(fabric.end_port_count_) {}

// Its ports' GUIDs are out of the index until finish(), so that any may change.
void Update::touch(Node& node) {
  if (node.linked()) {
    return;
  }
  touched_.push_back(node);
  for (Port& port : node.all_ports()) {
    port.next_link = port.link.get();
    port.next_guid = port.guid;
    fabric_.port_guids_.remove(port.guid, &node);
  }
}

Error Update::add_node(const softib_node_record& record, softib_error* error) {
  if (const Error result = check_record(record, error); failed(result)) {
    return result;
  }
  const bool is_switch = record.type == SOFTIB_NODE_SWITCH;
  const std::uint32_t ports = record.num_ports + (is_switch ? 1 : 0);
  const std::uint32_t end_ports = is_switch ? 1 : ports;
  if (node_count_ - leaving_count_ == SOFTIB_MAX_NODES) {
    return invalid(error, "a fabric has at most ", SOFTIB_MAX_NODES, " nodes");
  }
  if (port_count_ + ports > SOFTIB_MAX_FABRIC_PORTS) {
    return invalid(error, "a fabric has at most ", SOFTIB_MAX_FABRIC_PORTS, " ports");
  }
  Box<LiveNode> node = make_box<LiveNode>(Alloc::kCommand);
  if (node) {
    node->ports = Array<Port>::make(ports, Alloc::kCommand);
  }
  if (!node || node->ports.empty() || !reserve(fabric_.nodes_, node_count_ + 1) ||
      !fabric_.node_guids_.reserve(node_count_ + 1) ||
      !fabric_.port_guids_.reserve(end_port_count_ + end_ports)) {
    return no_memory(error);
  }
  node->common = &fabric_;
  node->index = node_count_;
  fill(*node, record);
  if (fabric_.timeline != nullptr) {
    node->timed_parts = make_box<timed::Outlets>(Alloc::kCommand);
    if (!node->timed_parts || !node->timed_parts->make(*node, fabric_.defaults().timing)) {
      return no_memory(error);
    }
  }
  touch(*node);
  fabric_.node_guids_.add(record.guid, node.get());
  fabric_.nodes_[node_count_++] = node.release();
  port_count_ += ports;
  end_port_count_ += end_ports;
  return Error::kNone;
}

Error Update::address_port(Port& port, std::uint64_t guid, std::uint16_t lid, std::uint8_t lmc,
                           softib_error* error) {
  Node& node = *port.node;
  if (node.is_switch() && port.number != 0) {
    return invalid(error, "only port 0 of switch ", name_of(node), " has a GUID and a LID");
  }
  if (lid >= kFirstMulticastLid) {
    return invalid(error, "LID ", lid, " of ", name_of(node), " is not a unicast LID");
  }
  if (lmc > PortInfo::kLmcMask) {
    return invalid(error, "LMC ", lmc, " of ", name_of(node), " is more than 7");
  }
  touch(node);
  port.next_guid = guid;
  if (node.stage == Node::Stage::kArriving) {
    port.lid.set(lid);
    port.lmc.set(lmc);
  }
  return Error::kNone;
}

Error Update::connect(Link::Ends ends, agent::LinkRate rate, softib_error* error) {
  for (const Port* end : ends) {
    touch(*end->node);
    if (end->number == 0) {
      return invalid(error, *end, " can't take a cable");
    }
    if (end->next_link != nullptr || ends[0] == ends[1]) {
      return invalid(error, *end, " already has a cable");
    }
  }
  rate.width = rate.width != 0 ? rate.width : fabric_.defaults().width;
  rate.speed = rate.speed != 0 ? rate.speed : fabric_.defaults().speed;
  if (const Error result = check_rate(rate, error); failed(result)) {
    return result;
  }
  // With the ends in a fixed order, a fault's seed means the same whichever was named first.
  const auto place = [](const Port* end) { return end->node->index << 8 | end->number; };
  if (place(ends[0]) > place(ends[1])) {
    std::swap(ends[0], ends[1]);
  }
  ends[0]->next_link = ends[1]->next_link = make_box<Link>(Alloc::kCommand, ends, rate).release();
  return ends[0]->next_link != nullptr ? Error::kNone : no_memory(error);
}

void Update::uncable(Port& port) {
  Link* link = port.next_link;
  for (Port* end : link->ends()) {
    if (end != nullptr) {
      touch(*end->node);
      end->next_link = nullptr;
    }
  }
  if (link != port.link.get()) {
    Destroy()(link);
  } else {
    links_go_ = true;
  }
}

Error Update::disconnect(Port& port, softib_error* error) {
  touch(*port.node);
  if (port.next_link == nullptr) {
    return invalid(error, port, " has no cable");
  }
  if (port.next_link->far_end(port) == nullptr) {
    return invalid(error, "the cable of ", port, " leads to another machine");
  }
  uncable(port);
  return Error::kNone;
}

Error Update::change_node(Node& node, softib_node_record record, softib_error* error) {
  record.type = static_cast<std::uint8_t>(node.type);
  record.num_ports = node.port_count;
  if (const Error result = check_record(record, error); failed(result)) {
    return result;
  }
  touch(node);
  node.next_record = make_box<softib_node_record>(Alloc::kCommand, record);
  return node.next_record ? Error::kNone : no_memory(error);
}

void Update::remove_node(Node& node) {
  touch(node);
  for (Port& port : node.all_ports()) {
    if (port.next_link != nullptr) {
      uncable(port);
    }
  }
  node.goes = true;
  fabric_.node_guids_.remove(node.guid, &node);
  ++leaving_count_;
  port_count_ -= node.all_ports().size();
  end_port_count_ -= node.end_ports().size();
}

Error Update::finish(softib_error* error) {
  for (Node* node = touched_.front(); node != nullptr; node = touched_.next(*node)) {
    if (node->goes) {
      continue;
    }
    if (fabric_.node_guids_.find(node->guid) != node &&
        failed(claim(fabric_.node_guids_, "node", node->guid, *node, error))) {
      return Error::kExists;
    }
    for (const Port& port : node->end_ports()) {
      if (failed(claim(fabric_.port_guids_, "port", port.next_guid, *node, error))) {
        return Error::kExists;
      }
    }
    softib_os_yield();
  }
  give_guids();
  return Error::kNone;
}

void Update::give_guids() {
  std::uint64_t spare = 0x0200'0000'0000'0000;  // Locally administered.
  each_node([&](Node& node) {
    const auto is_taken = [&](std::uint64_t guid) {
      const Node* owner = fabric_.node_guids_.find(guid);
      return guid == 0 || fabric_.port_guids_.find(guid) != nullptr ||
             (owner != nullptr && owner != &node);
    };
    for (Port& port : node.end_ports()) {
      if (port.next_guid == 0 && !node.goes) {
        for (port.next_guid = node.guid + port.number; is_taken(port.next_guid);) {
          port.next_guid = ++spare;
        }
        fabric_.port_guids_.add(port.next_guid, &node);
      }
    }
  });
}

Update::~Update() {
  each_changed_port([this](Port& port) {
    if (port.next_link != nullptr) {
      uncable(port);
    }
  });
  each_node([this](Node& node) {
    fabric_.node_guids_.remove(node.guid, &node);
    for (const Port& port : node.end_ports()) {
      fabric_.port_guids_.remove(port.next_guid, &node);
    }
  });
  while (Node* node = touched_.pop_front()) {
    if (node->stage == Node::Stage::kArriving) {
      Destroy()(static_cast<LiveNode*>(node));
      continue;
    }
    node->goes = false;
    node->next_record.reset();
    fabric_.node_guids_.add(node->guid, node);
    for (const Port& port : node->end_ports()) {
      fabric_.port_guids_.add(port.guid, node);
    }
  }
}

}  // namespace softib::fabric
