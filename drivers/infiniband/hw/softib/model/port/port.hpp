// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where an adapter meets the fabric. The fabric implements Ca and CaPort; the adapter, CaClient.
#pragma once

#include <softib/fabric.h>
#include <softib/hw.h>

#include <array>
#include <cstdint>
#include <optional>

#include "base/check.hpp"
#include "base/counters.hpp"
#include "base/list.hpp"
#include "base/runner.hpp"
#include "base/sync.hpp"
#include "base/work.hpp"
#include "port/drop.hpp"
#include "port/failure.hpp"
#include "port/way.hpp"
#include "wire/burst.hpp"

// What C calls a Ca.
struct softib_ca {};

namespace softib {

// One who can be parked on a full cable. Its list and its members are the fabric's to use.
class Sender : public Listed<Sender> {
 public:
  // There is room again, or the cable has gone. Only queues work, so any lock may be held.
  virtual void resume() = 0;
  // Likewise, but it may go on by that runner, before virtual time does. No lock of its own is
  // held.
  virtual void resume_on(Runner& /*runner*/) { resume(); }

  Published<void> parked_on;
  Relaxed<std::uint32_t> turn_packets;  // What it may still send while others wait.
  void* source = nullptr;               // What it has queued on a timed fabric.
  Way way;

 protected:
  ~Sender() = default;
};

// What the SMA has programmed into an attached port, for the transport to read without a lock.
struct PortRegisters {
  Relaxed<std::uint16_t> lid;
  Relaxed<std::uint8_t> lmc;
  Relaxed<std::uint8_t> mtu_cap{kMtu4096};
  Relaxed<std::uint64_t> gid_prefix{kDefaultGidPrefix};
  std::array<Relaxed<std::uint16_t>, SOFTIB_PKEY_TABLE_SIZE> p_keys;
  std::array<Relaxed<std::uint64_t>, SOFTIB_GID_TABLE_SIZE> guids;
};

class CaPort {
 public:
  // Sends a burst, which is the callee's to change, and returns how many of its packets were taken.
  // A packet that is lost or dropped counts as taken. If some are left, the sender has been parked
  // and gets resume(); parking one that is parked already is harmless. Packets for the port's own
  // LIDs loop back, and so do multicast packets, besides leaving. The payload is not used after the
  // return. Call it in a read section, with no lock held.
  virtual std::uint32_t transmit(Burst& burst, Sender& sender, Runner& runner) = 0;

  // False while packets may have to wait in the fabric, whose queues a long burst would hog.
  [[nodiscard]] virtual bool takes_long_bursts() const { return false; }

  // Forgets a sender, wherever it is parked, so that no resume() follows the return.
  virtual void unpark(Sender& sender) = 0;

  // Accounts for a burst that the transport refused. Call it in a read section, with no lock held.
  virtual void drop(const Burst& burst, DropReason reason, Runner& runner) = 0;

  // Accounts for a failure or a mistake. Never sleeps, and a QP's lock may be held.
  virtual void report(const Failure& failure) = 0;

  // The clock of the transport's timers, and the earliest time on that of os.h at which it may
  // reach a deadline. They differ on a timed fabric. Any lock may be held.
  [[nodiscard]] virtual std::uint64_t time_ns() const { return now_ns(); }
  [[nodiscard]] virtual std::uint64_t wall_time_of(std::uint64_t deadline_ns) const {
    return deadline_ns;
  }

  // An ordinary QP has come, 1, or gone, -1. That clock keeps a steady pace while there are any.
  virtual void count_qps(int /*change*/) {}

  PortRegisters registers;
  CounterSet<softib_hw_counter, SOFTIB_HW_COUNTER_COUNT> counters;

 protected:
  ~CaPort() = default;
};

class CaClient {
 public:
  // A burst has passed the link layer's checks (port state, DLID, length, CRCs). Called in a read
  // section with no lock held, on any number of CPUs. Never transmits: responses join the runner.
  // The node's own traps come this way too, as a MAD for QP0 or QP1 with SLID 0.
  virtual void receive(std::uint8_t port, const Burst& burst, Runner& runner) = 0;

  // A port entered or left Active. Never sleeps and never calls the fabric.
  virtual void port_changed(std::uint8_t port, bool active) = 0;

  // fabric.h documents these two. Neither sleeps, nor calls the provider.
  virtual Error set_host_faults(const std::uint32_t* /*registration*/,
                                const std::uint32_t* /*qp_creation*/, const std::uint32_t* /*qpn*/,
                                softib_error* /*error*/) {
    return Error::kUnsupported;
  }
  [[nodiscard]] virtual softib_host_faults host_faults() const { return {}; }

 protected:
  ~CaClient() = default;
};

// A CA that has been attached. These calls may sleep, but for the first two. Port numbers have been
// checked. hw.h documents the commands.
class Ca : public softib_ca {
 public:
  [[nodiscard]] virtual std::uint8_t port_count() const = 0;
  virtual CaPort& port(std::uint8_t number) = 0;

  // Set if its adapter is to be strict.
  [[nodiscard]] virtual std::optional<std::uint64_t> strict_seed() const = 0;

  // Each bounces the links. After disconnect() no call on the client is in progress or follows.
  virtual void connect(CaClient& client) = 0;
  virtual void disconnect() = 0;

  virtual void query_node(softib_hw_node_attr& attr) = 0;
  virtual void set_description(std::span<const char, SOFTIB_NODE_DESC_SIZE> description) = 0;
  virtual void set_sys_image_guid(std::uint64_t guid) = 0;
  virtual void query_port(std::uint8_t port, softib_hw_port_attr& attr) = 0;
  virtual void query_counters(std::uint8_t port, std::span<std::uint64_t> values) = 0;
  virtual Error modify_port(std::uint8_t port, const softib_hw_port_modify& modify) = 0;
  virtual softib_hw_mad_result mad_ifc(const softib_hw_mad_source& source, const void* request,
                                       void* reply) = 0;

 protected:
  ~Ca() = default;
};

}  // namespace softib
