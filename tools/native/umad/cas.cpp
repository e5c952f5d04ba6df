// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What libibumad reads from sysfs: the CAs and their ports.
#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "umad/connection.hpp"
#include "umad/umad.hpp"

namespace softib::umad {
namespace {

using native::CaInfo;
using Kind = native::Call::Kind;

constexpr unsigned kNodeTypeCa = 1;
constexpr std::uint8_t kStateDown = 1;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <typename T>
T* allocate(std::size_t count = 1) {
  return static_cast<T*>(std::calloc(count, sizeof(T)));
}

int describe(const char* ca_name, int number, CaInfo& info) {
  return ask_once(call_on(Kind::kDescribe, ca_name, number),
                  std::as_writable_bytes(std::span(&info, 1)));
}

// A program that has been given a CA sees no other, as if it ran on that machine.
class Names {
 public:
  Names() : names_(allocate<CaName>(native::kMaxListedCas)) {
    if (!names_) {
      status_ = fail(ENOMEM);
    } else if (CaInfo info{}; own_ca() != nullptr) {
      status_ = describe(nullptr, 0, info) < 0 ? -errno : 1;
      *names_ = info.name;
    } else {
      status_ = ask_once(call_on(Kind::kList, nullptr, 0),
                         std::as_writable_bytes(std::span(names_.get(), native::kMaxListedCas)));
    }
  }

  [[nodiscard]] bool failed() const { return status_ < 0; }
  [[nodiscard]] std::span<const CaName> first(std::size_t max = SIZE_MAX) const {
    return {names_.get(), std::min<std::size_t>(std::max(status_, 0), max)};
  }

 private:
  std::unique_ptr<CaName, Free> names_;
  int status_ = 0;
};

// As sysfs has it, less any fraction.
unsigned rate_gbps(const softib_hw_port_attr& attr) {
  constexpr std::array kLanes{1U, 4U, 8U, 12U, 2U};
  constexpr std::array kLaneTenths{25U, 50U, 100U, 100U, 140U, 250U, 500U, 1000U};
  const unsigned width = std::countr_zero(attr.active_width);
  const unsigned speed = std::countr_zero(attr.active_speed);
  return width < kLanes.size() && speed < kLaneTenths.size()
             ? kLanes[width] * kLaneTenths[speed] / 10
             : 0;
}

int fill_port(const CaInfo& info, unsigned number, PortInfo& port) {
  const CaInfo::Port& from = info.ports[number - 1];
  const softib_hw_port_attr& attr = from.attr;
  port = {.ca_name = info.name,
          .number = static_cast<int>(number),
          .base_lid = attr.lid,
          .lmc = attr.lmc,
          .sm_lid = attr.sm_lid,
          .sm_sl = attr.sm_sl,
          .state = attr.state,
          .phys_state = attr.phys_state,
          .rate_gbps = rate_gbps(attr),
          .capability_mask = htobe32(attr.capability_mask),
          .gid_prefix = htobe64(attr.gid_prefix),
          .guid = htobe64(from.guid),
          .p_key_count = static_cast<unsigned>(from.p_keys.size()),
          .p_keys = allocate<std::uint16_t>(from.p_keys.size()),
          .link_layer = {"InfiniBand"}};
  if (port.p_keys == nullptr) {
    return fail(ENOMEM);
  }
  std::ranges::copy(from.p_keys, port.p_keys);
  return 0;
}

// The port that has a link, if the caller has left the choice; or 0.
unsigned linked_port(const CaInfo& info, unsigned number) {
  for (unsigned port = 1; port <= info.node.num_ports; ++port) {
    if ((number == 0 || number == port) && info.ports[port - 1].attr.state > kStateDown) {
      return port;
    }
  }
  return 0;
}

}  // namespace

int umad_init() { return 0; }
int umad_done() { return 0; }

int umad_get_cas_names(CaName* names, int max) {
  const Names all;
  const std::span some = all.first(std::max(max, 0));
  std::ranges::copy(some, names);
  return all.failed() ? -1 : static_cast<int>(some.size());
}

CaListNode* umad_get_ca_device_list() {
  struct Node : CaListNode {
    CaName text;
  };
  const Names all;
  CaListNode* head = nullptr;
  CaListNode** end = &head;
  for (const CaName& name : all.first()) {
    Node* node = allocate<Node>();
    if (node == nullptr) {
      umad_free_ca_device_list(head);
      errno = ENOMEM;
      return nullptr;
    }
    *node = {{nullptr, node->text.data()}, name};
    *end = node;
    end = &node->next;
  }
  errno = all.failed() ? errno : 0;
  return head;
}

void umad_free_ca_device_list(CaListNode* head) {
  while (head != nullptr) {
    std::free(std::exchange(head, head->next));
  }
}

int umad_sort_ca_device_list(CaListNode** head, std::size_t size) {
  std::size_t count = 0;
  for (const CaListNode* node = *head; node != nullptr; node = node->next) {
    ++count;
  }
  if (size > 1 && size != count) {
    return EINVAL;
  }
  for (CaListNode* rest = std::exchange(*head, nullptr); rest != nullptr;) {
    CaListNode* node = std::exchange(rest, rest->next);
    CaListNode** place = head;
    while (*place != nullptr && std::strcmp((*place)->name, node->name) <= 0) {
      place = &(*place)->next;
    }
    node->next = std::exchange(*place, node);
  }
  return 0;
}

int umad_get_ca_portguids(const char* ca_name, std::uint64_t* guids, int max) {
  CaInfo info{};
  if (const int status = describe(ca_name, 0, info); status < 0 || guids == nullptr) {
    return status;
  }
  if (info.node.num_ports >= max) {
    return fail(ENOMEM);
  }
  guids[0] = 0;
  for (unsigned number = 1; number <= info.node.num_ports; ++number) {
    guids[number] = htobe64(info.ports[number - 1].guid);
  }
  return info.node.num_ports + 1;
}

int umad_get_ca(const char* ca_name, Ca* ca) {
  CaInfo info{};
  if (const int status = describe(ca_name, 0, info); status < 0) {
    return status;
  }
  *ca = {.name = info.name,
         .node_type = kNodeTypeCa,
         .port_count = info.node.num_ports,
         .firmware_version = {"1.0.0"},
         .type = {"softib"},
         .hardware_version = {},
         .node_guid = htobe64(info.node.node_guid),
         .system_guid = htobe64(info.node.sys_image_guid),
         .ports = {}};
  std::snprintf(ca->hardware_version.data(), ca->hardware_version.size(), "%x", info.node.revision);
  for (unsigned number = 1; number <= info.node.num_ports; ++number) {
    ca->ports[number] = allocate<PortInfo>();
    if (ca->ports[number] == nullptr || fill_port(info, number, *ca->ports[number]) < 0) {
      umad_release_ca(ca);
      return fail(ENOMEM);
    }
  }
  return 0;
}

int umad_release_ca(Ca* ca) {
  if (ca == nullptr) {
    return -ENODEV;
  }
  for (PortInfo*& port : ca->ports) {
    umad_release_port(port);
    std::free(std::exchange(port, nullptr));
  }
  return 0;
}

int umad_get_port(const char* ca_name, int number, PortInfo* port) {
  CaInfo info{};
  if (const int status = describe(ca_name, number, info); status < 0) {
    return status;
  }
  if (info.chosen_port == 0 || info.chosen_port > info.node.num_ports) {
    return fail(number != 0 ? EIO : ENODEV);
  }
  return fill_port(info, info.chosen_port, *port);
}

int umad_release_port(PortInfo* port) {
  if (port == nullptr) {
    return -ENODEV;
  }
  std::free(std::exchange(port->p_keys, nullptr));
  port->p_key_count = 0;
  return 0;
}

int umad_get_issm_path(const char* ca_name, int number, char* path, int max) {
  const int file = ask_once(call_on(Kind::kIssm, ca_name, number));
  if (file < 0) {
    return file;
  }
  const int length = std::snprintf(path, std::max(max, 0), "%s/issm%d", host_directory(), file);
  return length < max ? 0 : fail(ENAMETOOLONG);
}

int umad_get_smi_gsi_pairs(CaPair* pairs, std::size_t max) {
  const Names all;
  std::fill_n(pairs, max, CaPair{});
  for (const CaName& name : all.first(max)) {
    *pairs++ = {name, 0, name, 0};
  }
  return all.failed() ? -1 : static_cast<int>(all.first(max).size());
}

int umad_get_smi_gsi_pair_by_ca_name(const char* ca_name, std::uint8_t number, CaPair* pair,
                                     unsigned /*enforce_smi*/) {
  if (pair == nullptr) {
    return -1;
  }
  *pair = {};
  const auto choose = [&](const char* name, bool named) {
    CaInfo info{};
    if (describe(name, number, info) < 0 || number > info.node.num_ports) {
      return false;
    }
    // A port that the caller has singled out needs no link.
    const unsigned only = info.node.num_ports == 1 ? 1 : number;
    const unsigned port = named && only != 0 ? only : linked_port(info, number);
    *pair = {info.name, port, info.name, port};
    return port != 0;
  };
  if (ca_name != nullptr || own_ca() != nullptr) {
    return choose(ca_name, true) ? 0 : fail(ENODEV);
  }
  const Names all;
  const auto has_link = [&](const CaName& name) { return choose(name.data(), false); };
  return std::ranges::any_of(all.first(), has_link) ? 0 : fail(ENODEV);
}

}  // namespace softib::umad
