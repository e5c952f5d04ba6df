// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The binary interface of rdma-core's libibumad, so that its headers needn't be installed. Its
// manual pages say what each call does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "umad_protocol.hpp"

namespace softib::umad {

using native::CaName;

// Capabilities, GUIDs and the prefix are in network byte order.
struct PortInfo {
  CaName ca_name;
  int number;
  unsigned base_lid;
  unsigned lmc;
  unsigned sm_lid;
  unsigned sm_sl;
  unsigned state;
  unsigned phys_state;
  unsigned rate_gbps;
  std::uint32_t capability_mask;
  std::uint64_t gid_prefix;
  std::uint64_t guid;
  unsigned p_key_count;
  std::uint16_t* p_keys;
  std::array<char, 20> link_layer;
};

struct Ca {
  CaName name;
  unsigned node_type;
  int port_count;
  std::array<char, 20> firmware_version;
  std::array<char, 40> type;
  std::array<char, 20> hardware_version;
  std::uint64_t node_guid;
  std::uint64_t system_guid;
  std::array<PortInfo*, native::kMaxCaPorts + 1> ports;
};

// Some adapters take SMPs on one device and other MADs on another. Here the two are the same.
struct CaPair {
  CaName smi_name;
  std::uint32_t smi_port;
  CaName gsi_name;
  std::uint32_t gsi_port;
};

struct CaListNode {
  CaListNode* next;
  const char* name;
};

struct RegistrationRequest {
  static constexpr std::uint32_t kUserRmpp = 1;

  std::uint8_t mgmt_class;
  std::uint8_t class_version;
  std::uint32_t flags;
  std::array<std::uint64_t, 2> methods;
  std::uint32_t oui;
  std::uint8_t rmpp_version;
};

#pragma GCC visibility push(default)
extern "C" {

int umad_init();
int umad_done();

int umad_get_cas_names(CaName* names, int max);
CaListNode* umad_get_ca_device_list();
int umad_sort_ca_device_list(CaListNode** head, std::size_t size);
void umad_free_ca_device_list(CaListNode* head);
int umad_get_ca_portguids(const char* ca_name, std::uint64_t* guids, int max);
int umad_get_ca(const char* ca_name, Ca* ca);
int umad_release_ca(Ca* ca);
int umad_get_port(const char* ca_name, int number, PortInfo* port);
int umad_release_port(PortInfo* port);
int umad_get_issm_path(const char* ca_name, int number, char* path, int max);
int umad_get_smi_gsi_pairs(CaPair* pairs, std::size_t max);
int umad_get_smi_gsi_pair_by_ca_name(const char* ca_name, std::uint8_t number, CaPair* pair,
                                     unsigned enforce_smi);

int umad_open_port(const char* ca_name, int number);
int umad_open_smi_port(const char* ca_name, int number);
int umad_close_port(int port_id);
int umad_get_fd(int port_id);
int umad_register(int port_id, int mgmt_class, int class_version, std::uint8_t rmpp_version,
                  const long* methods);
int umad_register_oui(int port_id, int mgmt_class, std::uint8_t rmpp_version,
                      const std::uint8_t* oui, const long* methods);
int umad_register2(int port_id, RegistrationRequest* request, std::uint32_t* agent);
int umad_unregister(int port_id, int agent);
int umad_send(int port_id, int agent, void* umad, int length, int timeout_ms, int retries);
int umad_recv(int port_id, void* umad, int* length, int timeout_ms);
int umad_poll(int port_id, int timeout_ms);

std::size_t umad_size();
void* umad_get_mad(void* umad);
mad::Address* umad_get_mad_addr(void* umad);
int umad_status(void* umad);
int umad_set_addr(void* umad, int dlid, int qpn, int sl, int q_key);
int umad_set_addr_net(void* umad, std::uint16_t dlid, std::uint32_t qpn, int sl,
                      std::uint32_t q_key);
int umad_set_grh(void* umad, void* address);
int umad_set_pkey(void* umad, int index);
int umad_get_pkey(void* umad);

int umad_debug(int level);
void umad_dump(void* umad);
void umad_addr_dump(mad::Address* address);

const char* umad_class_str(std::uint8_t mgmt_class);
const char* umad_method_str(std::uint8_t mgmt_class, std::uint8_t method);
const char* umad_attribute_str(std::uint8_t mgmt_class, std::uint16_t attribute);
const char* umad_common_mad_status_str(std::uint16_t status);
const char* umad_sa_mad_status_str(std::uint16_t status);
}
#pragma GCC visibility pop

}  // namespace softib::umad
