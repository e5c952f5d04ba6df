// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair: its state and attributes, its turn on a runner, and the checks on what arrives.
#pragma once

#include <softib/hw.h>

#include <cstdint>

#include "base/memory.hpp"
#include "base/stepper.hpp"
#include "base/sync.hpp"
#include "hca/dma.hpp"
#include "hca/flush_watch.hpp"
#include "hca/requester.hpp"
#include "hca/responder.hpp"
#include "hca/strict_qp.hpp"
#include "port/port.hpp"

// What C calls a Qp.
struct softib_hw_qp {};

namespace softib::hca {

class Cq;
class Hca;

constexpr bool is_special(std::uint8_t type) {
  return type == SOFTIB_QPT_SMI || type == SOFTIB_QPT_GSI;
}

// Where a QP's completions and events go. Notices of them gather under the QP's lock, and the
// provider is told once it has been released.
struct Consumer {
  // A bit for each softib_hw_event, and above those two for each CQ.
  static constexpr std::uint32_t kSendCqNotices = 24;
  static constexpr std::uint32_t kRecvCqNotices = 26;

  void tell(const softib_hw_ops& ops, std::uint32_t taken, const Srq* srq) const;

  Cq& send_cq;
  Cq& recv_cq;
  void* const context;
  std::uint32_t notices = 0;
};

// What Modify QP has set, IBA 11.2.4.2. Reset forgets it all. See qp_state.cpp.
struct Attributes : softib_hw_qp_attr {
  Attributes(const Hca& hca, std::uint8_t home_port);

  // Takes the attributes in the mask, but for the state, the PSNs and the migration state.
  void apply(const Hca& hca, const softib_hw_qp_attr& attr, std::uint32_t mask);
  void use_port(const Hca& hca, std::uint8_t number);
  void use_alt_path(const Hca& hca);

  CaPort* ca_port = nullptr;
  bool has_alt_path = false;
};

class Qp final : public softib_hw_qp, public Retirable, public Stepper<Qp>, public Sender {
 public:
  Qp(Hca& hca, const softib_hw_qp_params& params, std::uint64_t serial);
  [[nodiscard]] bool allocate(const softib_hw_qp_params& params);
  void set_qpn(std::uint32_t qpn) { qpn_ = qpn; }

  // For a QP that can no longer be looked up: waits until nothing uses it.
  void shut_down();

  [[nodiscard]] Hca& hca() const { return hca_; }
  [[nodiscard]] std::uint32_t qpn() const { return qpn_; }
  [[nodiscard]] softib_qp_type type() const { return type_; }
  [[nodiscard]] Service service() const { return service_; }
  [[nodiscard]] bool reliable() const { return service_ == Service::kRc; }
  [[nodiscard]] bool special() const { return is_special(type_); }
  [[nodiscard]] std::uint8_t home_port() const { return home_port_; }
  [[nodiscard]] softib_qp_state state() const { return state_.get(); }
  template <typename... States>
  [[nodiscard]] bool in(States... states) const {
    const softib_qp_state now = state();
    return ((now == states) || ...);
  }

  // qp_state.cpp
  Error modify(const softib_hw_qp_attr& attr, std::uint32_t mask);
  void query(softib_hw_qp_attr& attr);

  // host_faults.cpp. Call it in a read section.
  Error fail_on_purpose(softib_error* error);

  Error run_send_queue();
  void kick_send_queue() { work_.queue(); }
  void kick_recv_queue();

  // qp_receive.cpp. Call it in a read section.
  Dropped receive(std::uint8_t port, const Burst& burst, Runner& runner);

  bool step(Runner& runner) override;
  void hand_off() override;
  void on_work(Runner& runner);
  void resume() override { work_.queue(); }
  void resume_on(Runner& runner) override;

  // For the requester and the responder, which hold the lock.

  [[nodiscard]] const softib_hw_qp_attr& attr() const { return attr_; }
  [[nodiscard]] const Accessor& accessor() const { return accessor_; }
  [[nodiscard]] CaPort& port() const { return *attr_.ca_port; }
  [[nodiscard]] std::uint32_t mtu() const;
  Gather& gather() { return gather_; }
  // Null unless the adapter is strict, and for QP0 and QP1.
  [[nodiscard]] StrictQp* strict() const { return strict_.get(); }

  // Requests that have begun go on in SQD.
  [[nodiscard]] bool sending() const { return in(SOFTIB_QPS_RTS, SOFTIB_QPS_SQD); }

  // As scatter() of dma.hpp, with the adapter's keys.
  [[nodiscard]] bool scatter(const Accessor& who, SgeList sges, std::uint64_t offset,
                             const Payload& payload, bool ends_message, PageFault* fault) const;

  // Gives a burst the headers of the connection.
  void address(Burst& burst) const;
  // Makes a burst the one that starts with a given packet of a message.
  Cut cut(Burst& burst, std::uint32_t message_length, std::uint32_t packet) const;

  void complete_send(softib_cqe& cqe);
  void complete_receive(softib_cqe& cqe, bool solicited);
  void raise(softib_hw_event event) { consumer_.notices |= 1U << event; }

  // IBA 10.3.1.6 and 10.3.1.7. The caller then completes the request at fault.
  void fail_send_queue();
  // The responder still sends the results that it owed, and then its NAK.
  void enter_error();

  void count(softib_hw_counter counter, std::uint32_t events = 1) const {
    port().counters.add(counter, events);
  }

  // qp_failure.cpp. The first fills in whose failure it is, and reports it.
  [[gnu::cold]] void report(Failure failure, std::uint64_t wr_id = 0) const;
  void count_failed_send(Status status) const;
  void count_failed_receive(Status status) const;

  bool migrate_if_armed();

 private:
  // Holds the lock, and tells the provider afterwards.
  class [[nodiscard]] Locked : softib::Immovable {
   public:
    explicit Locked(Qp& qp) : qp_(qp) { qp_.lock_.lock(); }
    ~Locked() {
      if (qp_.consumer_.notices == 0) {
        qp_.lock_.unlock();
      } else {
        qp_.unlock_and_tell_provider();
      }
    }

   private:
    Qp& qp_;
  };

  // Whose turn it is to send, and whether the cable has room.
  struct Turns {
    bool responder_was_last = false;
    bool parked = false;
    std::uint32_t wakeups = 0;  // Runs of the work.
  };

  // The runner's own.
  struct Outgoing {
    Burst burst;
    CaPort* port = nullptr;
    std::uint32_t wakeups = 0;  // As they were when the burst was made.
  };

  // qp.cpp
  bool take_step(Runner& runner);
  Next plan_step();
  bool finish_step(Next next, Runner& runner);
  Burst& new_burst();
  void transmit(Runner& runner);
  [[nodiscard]] bool needs_only_to_respond() const;
  [[nodiscard]] bool is_quiet() const { return needs_only_to_respond() && !responder_.has_work(); }
  void wake_to_respond(Runner& runner);
  void wake_to_complete(Runner& runner);
  void take_back_ack();
  Next prepare(Burst& burst);
  void notice_drained();
  Next flush();
  Next next_burst(Burst& burst, bool responder_due);
  void put_back(std::uint32_t packets_taken);
  void watch_for_receives();
  void complete(Cq& cq, std::uint32_t first_notice, softib_cqe& cqe, bool solicited);
  void unlock_and_tell_provider();

  // strict_qp.cpp
  void note_posts();
  void note_kernel_posts();
  Next next_strict_burst(Burst& burst);

  // qp_receive.cpp
  Dropped receive_locked(std::uint8_t port, const Burst& burst);
  Dropped receive_datagram(std::uint8_t port, const Burst& burst);
  Dropped check_connection(std::uint8_t port, const Burst& burst);

  // qp_state.cpp
  [[nodiscard]] bool valid_transition(const softib_hw_qp_attr& attr, std::uint32_t mask) const;
  [[nodiscard]] bool valid_attributes(const softib_hw_qp_attr& attr, std::uint32_t mask) const;
  void apply(const softib_hw_qp_attr& attr, std::uint32_t mask);
  void enter(softib_qp_state next);
  void reset();
  void migrate();

  Hca& hca_;
  const Accessor accessor_;
  const softib_qp_type type_;
  const Service service_;
  const std::uint8_t home_port_;  // Where QP0 or QP1 stays, and any other starts.
  std::uint32_t qpn_ = 0;
  Box<StrictQp> strict_;

  SpinLock lock_;  // Guards this group.
  Relaxed<softib_qp_state> state_;
  bool established_ = false;   // COMM_EST has been raised.
  bool last_wqe_due_ = false;  // LAST_WQE_REACHED has yet to be.
  Turns turns_;
  Consumer consumer_;
  Attributes attr_;
  Requester requester_;
  Responder responder_;

  Outgoing outgoing_;
  bool ack_ready_ = false;  // That burst is an ACK which waits for the next step.
  Gather gather_;
  FlushWatch::Entry watched_;
};

}  // namespace softib::hca
