// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Takes MADs to the agents of nodes that have no host, and the agents' replies back to the wire.
//
// A MAD arrives in a read section and an agent may sleep, so it is copied into a parcel, which gets
// a step of its own on the runner that brought it.
#pragma once

#include <atomic>
#include <cstdint>

#include "agent/directed_route.hpp"
#include "base/work.hpp"
#include "fabric/node.hpp"

namespace softib::fabric {

// A MAD from one of a node's own ports, as a packet. The extent covers the MAD. In a read section.
Burst mad_burst(const Port& from, const agent::MadAddress& to, const Mad& mad,
                const Extent& extent);

// The transaction id of a burst that is a response MAD, or 0.
std::uint64_t response_id(const Burst& burst);

// Whether a burst for an attached CA's QP1 answers the node's own agent.
bool is_reply_to_agent(const Node& node, const Burst& burst);

class Mailroom;

class Parcel final : public Runnable {
 public:
  Parcel(Mailroom& mailroom, const Burst& burst);

  // The MAD is now at a port, having come in a burst.
  void arrive(Port& port, const Burst& burst);

  bool step(Runner& runner) override;
  void hand_off() override;

 private:
  void take_smp(Runner& runner);
  void take_gmp(Runner& runner);
  bool answer();
  void move(agent::RouteStep step, Runner& runner);

  Mailroom& mailroom_;
  Port* port_ = nullptr;  // Null once its way has ended.
  Mad mad_;
  Extent extent_;
  Burst packet_;
};

class Mailroom : Immovable {
 public:
  static constexpr std::uint32_t kMaxParcels = 4096;

  explicit Mailroom(agent::Common& common);
  // Nothing else may be running in the fabric.
  ~Mailroom();

  // Takes whatever is addressed to a node's end port and is not for an adapter. In a read section.
  void receive(Port& in, const Burst& burst, Runner& runner, Parcel* carrier);

 private:
  friend class Parcel;

  Parcel* make_parcel(const Burst& burst);
  void destroy(Parcel& parcel);
  void keep_for_worker(Parcel& parcel);
  void on_work();

  // A parcel on a runner pins the fabric.
  agent::Common& common_;
  std::atomic<std::uint32_t> parcels_{};
  SpinLock lock_;
  List<Runnable> waiting_;
  Work work_{Work::calling<&Mailroom::on_work>(this)};
};

}  // namespace softib::fabric
