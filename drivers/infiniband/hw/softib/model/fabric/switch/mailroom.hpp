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
#include "fabric/topology/node.hpp"

namespace softib::fabric {

class Mailroom;

class Parcel final : public Runnable {
 public:
  Parcel(Mailroom& mailroom, const Burst& burst);

  // The MAD is now at a port, having come in a burst. It takes over a pin on that node.
  void arrive(Port& port, const Burst& burst);
  [[nodiscard]] Node& node() const { return *port_->node; }
  // The port by which a directed route leaves the switch that it has come to. Null if the MAD must
  // arrive there, as for its agent. Passing through needs no pin and no step.
  Port* pass_through(Port& in);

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

  Mailroom();
  // All nodes have gone.
  ~Mailroom() { work_.stop(); }

  // Takes whatever is addressed to a node's end port and is not for an adapter. In a read section.
  void receive(Port& in, const Burst& burst, Runner& runner, Parcel* carrier);

  // Drops the parcels that wait for the worker at a node which is being removed.
  void forget_leaving_nodes();

 private:
  friend class Parcel;

  Parcel* make_parcel(const Burst& burst);
  void destroy(Parcel& parcel);
  void keep_for_worker(Parcel& parcel);
  void on_work();

  std::atomic<std::uint32_t> parcels_{};
  SpinLock lock_;
  List<Runnable> waiting_;
  Work work_{Work::calling<&Mailroom::on_work>(this)};
};

}  // namespace softib::fabric
