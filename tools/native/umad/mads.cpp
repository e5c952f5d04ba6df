// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// libibumad's calls on open ports, and on the envelopes of MADs.
#include <endian.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstring>

#include "umad/open_port.hpp"
#include "umad/umad.hpp"

namespace softib::umad {
namespace {

constexpr std::uint32_t kOpenFabricsOui = 0x001405;

std::atomic<int> debug_level = 0;

mad::Envelope& envelope_of(void* umad) { return *static_cast<mad::Envelope*>(umad); }

int add_agent(int port_id, const mad::Registration& registration) {
  OpenPort* port = OpenPort::find(port_id);
  return port != nullptr ? port->add_agent(registration) : fail(EBADF);
}

// The older calls give the methods as longs, and only one cause of failure.
int add_agent(int port_id, mad::Registration registration, const long* methods) {
  constexpr unsigned kLongBits = CHAR_BIT * sizeof(long);
  for (unsigned bit = 0; methods != nullptr && bit < 128; bit += kLongBits) {
    const std::uint64_t word = static_cast<unsigned long>(methods[bit / kLongBits]);
    registration.methods[bit / 64] |= word << bit % 64;
  }
  const int agent = add_agent(port_id, registration);
  return agent >= 0 ? agent : -EPERM;
}

}  // namespace

int umad_open_port(const char* ca_name, int number) { return OpenPort::open(ca_name, number); }
int umad_open_smi_port(const char* ca_name, int number) { return OpenPort::open(ca_name, number); }

int umad_close_port(int port_id) {
  OpenPort* port = OpenPort::find(port_id);
  return port != nullptr ? port->close() : 0;
}

int umad_get_fd(int port_id) {
  if (OpenPort* port = OpenPort::find(port_id)) {
    port->make_pollable();
  }
  return port_id;
}

int umad_register(int port_id, int mgmt_class, int class_version, std::uint8_t rmpp_version,
                  const long* methods) {
  return add_agent(port_id,
                   {{},
                    kOpenFabricsOui,
                    static_cast<MadClass>(mgmt_class),
                    static_cast<std::uint8_t>(class_version),
                    rmpp_version,
                    0},
                   methods);
}

int umad_register_oui(int port_id, int mgmt_class, std::uint8_t rmpp_version,
                      const std::uint8_t* oui, const long* methods) {
  if (mgmt_class > UINT8_MAX || !mad::has_oui(static_cast<MadClass>(mgmt_class))) {
    return -EINVAL;
  }
  const Be24 number{{oui[0], oui[1], oui[2]}};
  return add_agent(
      port_id, {{}, number.get(), static_cast<MadClass>(mgmt_class), 1, rmpp_version, 0}, methods);
}

// This one gives a positive errno.
int umad_register2(int port_id, RegistrationRequest* request, std::uint32_t* agent) {
  if (request == nullptr || agent == nullptr || request->oui >= 1U << 24) {
    return EINVAL;
  }
  if ((request->flags & ~RegistrationRequest::kUserRmpp) != 0) {
    request->flags = RegistrationRequest::kUserRmpp;
    return EINVAL;
  }
  const int added =
      add_agent(port_id, {request->methods, request->oui, MadClass{request->mgmt_class},
                          request->class_version, request->rmpp_version,
                          static_cast<std::uint8_t>(request->flags)});
  if (added < 0) {
    return -added;
  }
  *agent = added;
  return 0;
}

int umad_unregister(int port_id, int agent) {
  OpenPort* port = OpenPort::find(port_id);
  const int status = port != nullptr ? port->remove_agent(agent) : -EBADF;
  if (status < 0) {
    errno = -status;
  }
  return status < 0 ? -1 : 0;
}

int umad_send(int port_id, int agent, void* umad, int length, int timeout_ms, int retries) {
  OpenPort* port = OpenPort::find(port_id);
  errno = port == nullptr ? EBADF : (umad == nullptr || length < 0 ? EINVAL : 0);
  if (errno != 0) {
    return -EIO;
  }
  mad::Envelope& envelope = envelope_of(umad);
  envelope.agent = agent;
  envelope.timeout_ms = timeout_ms;
  envelope.retries = retries;
  if (debug_level > 1) {
    umad_dump(umad);
  }
  return port->send(umad, length) == 0 ? 0 : -EIO;
}

int umad_recv(int port_id, void* umad, int* length, int timeout_ms) {
  if (umad == nullptr || length == nullptr) {
    return fail(EINVAL);
  }
  OpenPort* port = OpenPort::find(port_id);
  return port != nullptr ? port->receive(umad, length, timeout_ms) : fail(EBADF);
}

int umad_poll(int port_id, int timeout_ms) {
  OpenPort* port = OpenPort::find(port_id);
  return port != nullptr ? port->receive(nullptr, nullptr, timeout_ms) : fail(EBADF);
}

std::size_t umad_size() { return sizeof(mad::Envelope); }
void* umad_get_mad(void* umad) { return &envelope_of(umad) + 1; }
mad::Address* umad_get_mad_addr(void* umad) { return &envelope_of(umad).address; }
int umad_status(void* umad) { return static_cast<int>(envelope_of(umad).status); }

int umad_set_addr(void* umad, int dlid, int qpn, int sl, int q_key) {
  mad::Address& address = envelope_of(umad).address;
  address.lid.set(dlid);
  address.qpn.set(qpn);
  address.q_key.set(q_key);
  address.sl = sl;
  return 0;
}

int umad_set_addr_net(void* umad, std::uint16_t dlid, std::uint32_t qpn, int sl,
                      std::uint32_t q_key) {
  return umad_set_addr(umad, be16toh(dlid), static_cast<int>(be32toh(qpn)), sl,
                       static_cast<int>(be32toh(q_key)));
}

// The flow label comes in the machine's byte order.
int umad_set_grh(void* umad, void* address) {
  mad::Address& to = envelope_of(umad).address;
  to.has_grh = address != nullptr ? 1 : 0;
  if (const auto* from = static_cast<const mad::Address*>(address)) {
    to.gid = from->gid;
    to.flow_label.set(std::bit_cast<std::uint32_t>(from->flow_label));
    to.hop_limit = from->hop_limit;
    to.traffic_class = from->traffic_class;
  }
  return 0;
}

int umad_set_pkey(void* umad, int index) {
  envelope_of(umad).address.p_key_index = index;
  return 0;
}

int umad_get_pkey(void* umad) { return envelope_of(umad).address.p_key_index; }

int umad_debug(int level) {
  if (level >= 0) {
    debug_level = level;
  }
  return debug_level;
}

void umad_dump(void* umad) {
  const mad::Envelope& envelope = envelope_of(umad);
  std::fprintf(stderr, "ibwarn: [%d] umad_dump: agent id %u status %x timeout %u\n", getpid(),
               envelope.agent, envelope.status, envelope.timeout_ms);
  umad_addr_dump(umad_get_mad_addr(umad));
}

void umad_addr_dump(mad::Address* address) {
  std::fprintf(stderr,
               "ibwarn: [%d] umad_addr_dump: qpn %u qkey 0x%x lid %u sl %u\n"
               "grh_present %u gid_index %u hop_limit %u traffic_class %u flow_label 0x%x "
               "pkey_index 0x%x\nGid 0x%016" PRIx64 "%016" PRIx64 "\n",
               getpid(), address->qpn.get(), address->q_key.get(), address->lid.get(), address->sl,
               address->has_grh, address->gid_index, address->hop_limit, address->traffic_class,
               address->flow_label.get(), address->p_key_index, address->gid.prefix.get(),
               address->gid.guid.get());
}

}  // namespace softib::umad
