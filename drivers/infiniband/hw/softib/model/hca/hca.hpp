// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An adapter: its objects, and the way from a port to a QP.
//
// Lock order, outermost first:
//   IdTable::mutex_, MulticastTable::mutex_   sleep, so only commands take them; never nested
//   Qp::lock_          state, attributes, requester and responder
//   KeyTable::lock_    changes to keys; using a key takes no lock
//   Srq::lock_         the next receive WQE
//   Cq::lock_          the producer index and the armed state
//   FlushWatch::lock_  the QPs in Error
// The last four never nest. A QP is released before its burst is delivered, since the peer may be
// sending to it. The provider is called with none held: a consumer's handler may post again.
#pragma once

#include <softib/hw.h>

#include <atomic>
#include <cstdint>

#include "base/flatten.hpp"
#include "base/memory.hpp"
#include "hca/flush_watch.hpp"
#include "hca/host_faults.hpp"
#include "hca/id_table.hpp"
#include "hca/keys.hpp"
#include "hca/multicast.hpp"
#include "hca/strict_adapter.hpp"
#include "port/port.hpp"

// What C calls an Hca.
struct softib_hw {};

namespace softib::hca {

class Cq;
class Qp;
class Srq;

class Hca final : public softib_hw, public CaClient {
 public:
  static Error open(Ca& ca, const softib_hw_ops& ops, void* context, softib_hw*& opened);
  static void close(Hca* hca);

  Hca(Ca& ca, const softib_hw_ops& ops, void* context, std::uint32_t first_qpn);

  [[nodiscard]] Ca& ca() const { return ca_; }
  [[nodiscard]] const softib_hw_ops& ops() const { return ops_; }
  [[nodiscard]] std::uint8_t port_count() const { return static_cast<std::uint8_t>(ports_.size()); }
  [[nodiscard]] bool has_port(std::uint8_t port) const { return port >= 1 && port <= port_count(); }
  [[nodiscard]] CaPort& port(std::uint8_t number) const { return *ports_[number - 1].link; }
  KeyTable& keys() { return keys_; }
  MulticastTable& multicast() { return multicast_; }
  FlushWatch& flush_watch() { return flush_watch_; }
  // Null unless it is strict.
  [[nodiscard]] const StrictAdapter* strict() const { return strict_.get(); }

  // Counts a registration of user space, and tells whether it is to fail.
  [[nodiscard]] bool fails_registration() { return registrations_.strikes(); }

  Error alloc_pd(std::uint32_t& pdn);
  void free_pd(std::uint32_t pdn) { pds_.erase(pdn); }
  [[nodiscard]] bool has_pd(std::uint32_t pdn) const { return pds_.find(pdn) != nullptr; }

  Error destroy_key(std::uint32_t key);

  Error create_ah(std::uint32_t pdn, const softib_av& av, std::uint32_t& ah_num);
  void destroy_ah(std::uint32_t ah_num);
  // Null unless the handle exists and is in the PD. Call it in a read section.
  [[nodiscard]] const softib_av* find_ah(std::uint32_t pdn, std::uint32_t ah_num) const;

  Error create_cq(const softib_hw_cq_params& params, softib_hw_cq*& created);
  void destroy_cq(Cq* cq);
  Error create_srq(const softib_hw_srq_params& params, softib_hw_srq*& created);
  void destroy_srq(Srq* srq);
  Error create_qp(const softib_hw_qp_params& params, softib_hw_qp*& created, std::uint32_t& qpn);
  void destroy_qp(Qp* qp);

  void receive(std::uint8_t port, const Burst& burst, Runner& runner) override;
  void port_changed(std::uint8_t port, bool active) override;

  // host_faults.cpp
  Error set_host_faults(const std::uint32_t* registration, const std::uint32_t* qp_creation,
                        const std::uint32_t* qpn, softib_error* error) override;
  [[nodiscard]] softib_host_faults host_faults() const override;

 private:
  struct Ah : Retirable {
    std::uint32_t pdn;
    softib_av av;
  };

  struct Port {
    CaPort* link = nullptr;
    std::array<std::atomic<Qp*>, 2> special_qps{};
  };

  [[nodiscard]] bool become_strict(std::uint64_t seed, std::uint64_t node_guid);
  [[nodiscard]] bool valid_qp(const softib_hw_qp_params& params) const;
  Error publish(Qp& qp, const softib_hw_qp_params& params);
  [[nodiscard]] Qp* find_qp(std::uint8_t port, std::uint32_t qpn) const;
  void receive_multicast(std::uint8_t port, const Burst& burst, Runner& runner);
  void deliver_in_parts(std::uint8_t port, const Burst& burst, Runner& runner);
  void deliver(std::uint8_t port, std::uint32_t qpn, const Burst& burst, Runner& runner);

  Ca& ca_;
  const softib_hw_ops& ops_;
  void* const context_;
  Array<Port> ports_;
  Quota cq_quota_{SOFTIB_MAX_CQ};
  Quota srq_quota_{SOFTIB_MAX_SRQ};
  std::atomic<std::uint64_t> last_qp_serial_{0};
  IdTable<Qp> qps_;
  KeyTable keys_;
  IdTable<Ah> ahs_{SOFTIB_MAX_AH};
  IdTable<Hca> pds_{SOFTIB_MAX_PD};  // A PD is only a number, so each entry is just "this".
  MulticastTable multicast_;
  FlushWatch flush_watch_;
  Box<StrictAdapter> strict_;
  Countdown registrations_;
  Countdown qp_creations_;
};

}  // namespace softib::hca
