// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A host on the simulated clock, in the process of a test or a fuzzer, and clients for it.
#pragma once

#include <sys/eventfd.h>
#include <sys/mman.h>

#include <optional>

#include "host/control_client.hpp"
#include "host/host.hpp"
#include "host/umad_client.hpp"
#include "mads.hpp"
#include "peer.hpp"
#include "support/sim.hpp"

namespace softib::native::test {

struct Rig {
  // Until the host has nothing to do, but for its timers.
  void settle() {
    do {
      sim::run();
    } while (loop.dispatch(false));
  }

  Loop loop;
  Directory directory;
  Host host{loop, directory};
};

// A client that has been greeted.
struct Client : Peer {
  Client(Rig& its_rig, const char* name) : Peer(its_rig.directory.path(), name), rig(its_rig) {
    rig.settle();
    if (receive() != raw(Greeting{})) {
      throw std::runtime_error("no greeting");
    }
  }

  std::string ask(const std::string& datagram) {
    send(datagram);
    rig.settle();
    return receive();
  }

  Rig& rig;
};

inline Call call_for(Call::Kind kind, std::string_view ca, std::uint32_t number = 0) {
  Call call{kind, number, {}, {}};
  ca.copy(call.ca.data(), call.ca.size());
  return call;
}

// An open port with agent 0 registered.
struct RawPort : Client {
  RawPort(Rig& its_rig, const char* ca, const mad::Registration& registration = kDirectedClient,
          std::uint32_t port = 0)
      : Client(its_rig, kUmadSocket) {
    send(raw(call_for(Call::Kind::kOpen, ca, port)));
    rig.settle();
    std::array<int, kPassedCount> fds{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(fds))> control{};
    msghdr message{.msg_control = control.data(), .msg_controllen = control.size()};
    if (recvmsg(fd, &message, MSG_DONTWAIT) < 0 || message.msg_controllen == 0) {
      throw std::runtime_error("no port");
    }
    std::memcpy(fds.data(), CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(fds));
    for (std::size_t i = 0; i < fds.size(); ++i) {
      passed[i] = Fd(fds[i]);
    }
    shared = static_cast<Channel*>(
        mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, fds[kMemory], 0));
    registered = parse<Answer>(ask(raw(Call{Call::Kind::kRegister, 0, {}, registration})));
  }
  ~RawPort() { munmap(shared, sizeof(Channel)); }

  void put(const Slot& slot) const { shared->to_host.at(shared->to_host.written++) = slot; }
  void put(const Mad& mad, const mad::Address& to = to_lid(kPermissiveLid, 0),
           std::uint32_t timeout_ms = 100) const {
    put({{0, 0, timeout_ms, 0, sizeof(Slot), to}, mad});
  }

  void ring() {
    eventfd_write(passed[kDoorbell].get(), 1);
    rig.settle();
  }

  std::optional<Slot> take() const {
    Ring& in = shared->to_program;
    return in.read != in.written ? std::optional(in.at(in.read++)) : std::nullopt;
  }

  // The GUID of the node at the end of a path, or 0.
  std::uint64_t probe(const std::vector<std::uint8_t>& path) {
    put(directed(Attr::kNodeInfo, path));
    ring();
    const std::optional<Slot> answer = take();
    return answer ? node_guid_in(answer->mad) : 0;
  }

  std::array<Fd, kPassedCount> passed;
  Channel* shared = nullptr;
  Answer registered{};
};

}  // namespace softib::native::test
