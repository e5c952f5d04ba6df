// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: cables to other machines.
#include <softib/fabric.h>

#include "api/lookup.hpp"
#include "fabric/remote_cable.hpp"

using namespace softib;
using namespace softib::fabric;

static_assert(SOFTIB_FRAMING_VERSION == FrameHeader::kVersion);

int softib_fabric_add_remote(softib_fabric* fabric, softib_port_id id,
                             const softib_remote_params* params, softib_remote** remote,
                             softib_error* error) {
  Port* port = nullptr;
  const int result = with_port(fabric, id, error, [&](Port& found) {
    port = &found;
    return id.port != 0 ? Error::kNone
                        : refuse(error, Error::kInvalid, "port 0 of ", name_of(*found.node),
                                 " can't take a cable");
  });
  if (result != 0) {
    return result;
  }
  if (params->datagram_bytes < SOFTIB_MIN_DATAGRAM_BYTES ||
      params->datagram_bytes > SOFTIB_MAX_DATAGRAM_BYTES) {
    return to_errno(refuse(error, Error::kInvalid, "the network must take datagrams of ",
                           SOFTIB_MIN_DATAGRAM_BYTES, " bytes"));
  }
  Box<RemoteCable> cable = make_box<RemoteCable>(Alloc::kCommand, *port, *params);
  if (!cable) {
    return to_errno(no_memory(error));
  }
  if (!cable->plug_in()) {
    return to_errno(refuse(error, Error::kBusy, "port ", id.port, " of ", name_of(*port->node),
                           " already has a cable"));
  }
  *remote = cable.release();
  return 0;
}

void softib_remote_receive(softib_remote* remote, const void* datagram, std::uint32_t length) {
  static_cast<RemoteCable*>(remote)->receive({static_cast<const std::uint8_t*>(datagram), length});
}

void softib_remote_remove(softib_remote* remote) {
  const Box<RemoteCable> cable(static_cast<RemoteCable*>(remote));
  cable->take_out();
}
