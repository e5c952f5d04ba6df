// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: cables to other machines.
#include <softib/fabric.h>

#include "api/lookup.hpp"
#include "fabric/link/remote_link.hpp"

using namespace softib;
using namespace softib::fabric;

static_assert(SOFTIB_FRAMING_VERSION == FrameHeader::kVersion);

int softib_fabric_add_remote(softib_fabric* fabric, softib_port_id id,
                             const softib_remote_params* params, softib_remote** remote,
                             softib_error* error) {
  Port* port = nullptr;
  if (const Error result = find_port(fabric_of(fabric).nodes(), id, port, error); failed(result)) {
    return to_errno(result);
  }
  if (id.port == 0) {
    return to_errno(invalid(error, *port, " can't take a cable"));
  }
  if (fabric_of(fabric).timeline != nullptr) {
    return to_errno(refuse(error, Error::kUnsupported,
                           "a timed fabric has no cables to other machines, whose clocks differ"));
  }
  if (params->datagram_bytes < SOFTIB_MIN_DATAGRAM_BYTES ||
      params->datagram_bytes > SOFTIB_MAX_DATAGRAM_BYTES) {
    return to_errno(refuse(error, Error::kInvalid, "the network must take datagrams of ",
                           SOFTIB_MIN_DATAGRAM_BYTES, " bytes"));
  }
  Box<RemoteLink> cable = make_box<RemoteLink>(Alloc::kCommand, *port, *params);
  if (!cable) {
    return to_errno(no_memory(error));
  }
  if (!cable->plug_in()) {
    return to_errno(refuse(error, Error::kBusy, *port, " already has a cable"));
  }
  *remote = cable.release();
  return 0;
}

void softib_remote_receive(softib_remote* remote, const void* datagram, std::uint32_t length) {
  static_cast<RemoteLink*>(remote)->receive({static_cast<const std::uint8_t*>(datagram), length});
}

void softib_remote_remove(softib_remote* remote) {
  const Box<RemoteLink> cable(static_cast<RemoteLink*>(remote));
  cable->take_out();
}
