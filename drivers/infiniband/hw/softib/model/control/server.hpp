// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The server's state, and a command in progress.
//
// Lock order, outermost first:
//   softib_control::mutex       all but the pings
//   the host's and the model's locks
//   softib_control::pings_lock  the pings, and so their clients' lives; or else that of the events
#pragma once

#include <algorithm>

#include "control/attributes.hpp"
#include "control/capture.hpp"
#include "control/subnet.hpp"

namespace softib::control {

using OwnedBuilder =
    std::unique_ptr<softib_builder, Calling<softib_builder, softib_builder_destroy>>;

using OwnedTraffic =
    std::unique_ptr<softib_traffic, Calling<softib_traffic, softib_traffic_destroy>>;

// What a client has sent in requests with MORE.
template <typename T>
struct Staged {
  Array<T> room;
  std::size_t count = 0;
};

// A ping in progress, which may outlive its client.
struct Ping : Listed<Ping> {
  softib_control* server = nullptr;
  softib_client* client = nullptr;
  std::uint32_t seq = 0;
};

inline constinit LockClass server_class{"softib_control", {}};
inline constinit LockClass pings_class{"softib_control_pings", {}};

}  // namespace softib::control

// What goes when a client closes.
struct softib_session {
  softib::control::OwnedBuilder builder;
  softib::control::PciOptions pci;  // Of that fabric.
  softib::control::Staged<softib_edit> edits;
  softib::control::Staged<softib_flow> flows;
  std::uint32_t flows_generation = 0;  // Their nodes' numbers hold only in that.
  softib::control::OwnedTraffic traffic;
  softib::Box<softib::control::Capture> capture;
};

struct softib_control {
  softib_control(softib::control::Host host, softib::control::OwnedFabric fabric)
      : host(host), events(host), subnet(host, events, std::move(fabric)) {}

  const softib::control::Host host;
  softib::Mutex mutex{softib::control::server_class};
  softib::SpinLock pings_lock{softib::control::pings_class};
  softib::List<softib::control::Ping> pings;
  std::array<std::uint8_t, SOFTIB_MAX_ATTRS_BYTES> reply;
  softib::control::Events events;
  softib::control::Subnet subnet;  // Destroyed first, as that ends the pings.
};

namespace softib::control {

// The request's shape has been checked. The model checks its values.
class Call : public Outcome {
 public:
  Call(softib_control& server, softib_request& request)
      : Outcome{&request.error},
        server(server),
        subnet(server.subnet),
        request(request),
        in({static_cast<const std::uint8_t*>(request.message.attrs), request.message.length}),
        out(server.reply) {}

  [[nodiscard]] softib_fabric* fabric() const { return subnet.fabric(); }

  // Sends what has been written, as the reply or as an entry of the dump.
  bool send() {
    const softib_message message = out.finish(request.message.cmd, request.message.seq);
    const int result = request.reply(&request, &message);
    return result == kNoMemory ? no_memory() : check(result);
  }

  // The client's, made if need be. Null after a refusal.
  softib_session* session() {
    softib_session*& session = request.client->session;
    if (session == nullptr) {
      session = give_away(make_box<softib_session>(Alloc::kCommand));
    }
    return session != nullptr || no_memory() ? session : nullptr;
  }

  bool find_node(const Attribute& guid, std::uint32_t& node) {
    if (!guid) {
      return missing("a node's GUID");
    }
    return softib_fabric_find_guid(fabric(), guid.number(), &node) == 0 ||
           refuse(kNotFound, "no node has GUID ", Hex{guid.number()});
  }

  // What the request's NODE_GUID and PORT_NUM name.
  bool find_node(std::uint32_t& node) { return find_node(in[SOFTIB_NL_A_NODE_GUID], node); }
  bool find_port(softib_port_id& id) {
    id.port = in.number(SOFTIB_NL_A_PORT_NUM);
    return in.has(SOFTIB_NL_A_PORT_NUM) ? find_node(id.node) : missing("a port number");
  }

  // Makes room for an element for each attribute of a type.
  template <typename T>
  bool make_room(Array<T>& array, std::uint16_t type) {
    const std::uint32_t count = in.count(type);
    array = Array<T>::make(count, Alloc::kCommand);
    return array.size() == count || no_memory();
  }

  // Adds an element for each attribute of a type, up to so many in all, which a function reads.
  template <typename T, typename Read>
  bool stage(Staged<T>& staged, std::uint16_t type, std::size_t most, const char* whole,
             const char* parts, Read read) {
    const std::size_t total = staged.count + in.count(type);
    if (total > most) {
      return refuse(kInvalid, whole, " has at most ", most, " ", parts);
    }
    if (total > staged.room.size()) {
      auto room = Array<T>::make(std::clamp(2 * staged.room.size(), total, most), Alloc::kCommand);
      if (room.empty()) {
        return no_memory();
      }
      std::copy_n(staged.room.begin(), staged.count, room.begin());
      staged.room = std::move(room);
    }
    for (Attributes rest = in; const Attribute each = rest.take();) {
      if (each.type == type &&
          !read(*this, Attributes(each.payload), staged.room[staged.count++])) {
        return false;
      }
    }
    return true;
  }

  softib_control& server;
  Subnet& subnet;
  softib_request& request;
  const Attributes in;
  Writer out;
};

}  // namespace softib::control
