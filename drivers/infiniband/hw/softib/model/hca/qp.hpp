// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair: its state and attributes, its turn on a runner, and the checks on what arrives.
#pragma once

#include <softib/hw.h>

#include <cstdint>
#include <optional>

#include "base/memory.hpp"
#include "base/stepper.hpp"
#include "base/sync.hpp"
#include "hca/dma.hpp"
#include "hca/flush_watch.hpp"
#include "hca/requester.hpp"
#include "hca/responder.hpp"
#include "port/port.hpp"

// What C calls a Qp.
struct softib_hw_qp {};

namespace softib {

class Cq;
class Hca;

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
  [[nodiscard]] bool special() const { return type_ <= SOFTIB_QPT_GSI; }
  [[nodiscard]] std::uint8_t home_port() const { return home_port_; }
  [[nodiscard]] softib_qp_state state() const { return state_.get(); }

  // qp_state.cpp
  Error modify(const softib_hw_qp_attr& attr, std::uint32_t mask);
  void query(softib_hw_qp_attr& attr);

  Error run_send_queue();
  void kick_send_queue() { work_.queue(); }
  void kick_recv_queue();

  // qp_receive.cpp. Call it in a read section.
  Dropped receive(std::uint8_t port, const Burst& burst, Runner& runner);

  bool step(Runner& runner) override;
  void on_work(Runner& runner);
  void resume() override { work_.queue(); }

  // For the requester and the responder, which hold the lock.

  [[nodiscard]] const softib_hw_qp_attr& attr() const { return attr_; }
  [[nodiscard]] const Accessor& accessor() const { return accessor_; }
  [[nodiscard]] CaPort& port() const { return *port_; }
  [[nodiscard]] std::uint32_t mtu() const;
  Gather& gather() { return gather_; }

  // Requests that have begun go on in SQD.
  [[nodiscard]] bool sending() const {
    return state() == SOFTIB_QPS_RTS || state() == SOFTIB_QPS_SQD;
  }

  // Gives a burst the headers of the connection.
  void address(Burst& burst) const;

  void complete_send(softib_cqe& cqe);
  void complete_receive(softib_cqe& cqe, bool solicited);
  void raise(softib_hw_event event) { notices_ |= 1U << event; }

  // IBA 10.3.1.6 and 10.3.1.7. The caller then completes the request at fault.
  void fail_send_queue();
  void fail_receive_queue(std::optional<softib_hw_event> event);

  void count(softib_hw_counter counter, std::uint32_t events = 1) const {
    port_->counters.add(counter, events);
  }

  // qp_failure.cpp. The first fills in whose failure it is, and reports it.
  [[gnu::cold]] void report(Failure failure) const;
  void count_failed_send(Status status) const;
  void count_failed_receive(Status status) const;

  bool migrate_if_armed();

 private:
  // Holds the lock. What must be told to the provider is told after it has been released.
  class [[nodiscard]] Locked : softib::Immovable {
   public:
    explicit Locked(Qp& qp) : qp_(qp) { qp_.lock_.lock(); }
    ~Locked() {
      if (qp_.notices_ == 0) {
        qp_.lock_.unlock();
      } else {
        qp_.unlock_and_tell_provider();
      }
    }

   private:
    Qp& qp_;
  };

  // Bits of notices_ above those of the events.
  static constexpr std::uint32_t kSendCqNotices = 24;
  static constexpr std::uint32_t kRecvCqNotices = 26;

  enum class Source : std::uint8_t { kRequester, kResponder };

  // qp.cpp
  Next prepare(Burst& burst);
  void notice_drained();
  Next flush();
  Next next_burst(Burst& burst);
  void put_back(std::uint32_t packets_taken, std::uint32_t wakeups_before);
  void watch_for_receives();
  void complete(Cq& cq, std::uint32_t first_notice, softib_cqe& cqe, bool solicited);
  void unlock_and_tell_provider();
  void tell_provider(std::uint32_t notices);

  // qp_receive.cpp
  Dropped receive_locked(std::uint8_t port, const Burst& burst);
  Dropped receive_datagram(std::uint8_t port, const Burst& burst);
  Dropped check_connection(std::uint8_t port, const Burst& burst);

  // qp_state.cpp
  [[nodiscard]] bool valid_transition(const softib_hw_qp_attr& attr, std::uint32_t mask) const;
  [[nodiscard]] bool valid_attributes(const softib_hw_qp_attr& attr, std::uint32_t mask) const;
  void apply(const softib_hw_qp_attr& attr, std::uint32_t mask);
  void apply_migration(const softib_hw_qp_attr& attr, std::uint32_t mask);
  void enter(softib_qp_state next);
  void enter_error();
  void reset();
  void clear_attributes();
  void use_port(std::uint8_t port);
  void migrate();

  Hca& hca_;
  Cq& send_cq_;
  Cq& recv_cq_;
  void* const context_;
  const Accessor accessor_;
  const softib_qp_type type_;
  const Service service_;
  const std::uint8_t home_port_;  // Where QP0 or QP1 stays, and any other starts.
  std::uint32_t qpn_ = 0;

  SpinLock lock_;  // All that follows, but the gather list and the watch.
  Relaxed<softib_qp_state> state_;
  std::uint32_t notices_ = 0;
  std::uint32_t wakeups_ = 0;  // Runs of the work.
  bool parked_ = false;
  bool established_ = false;  // COMM_EST has been raised.
  bool has_alt_path_ = false;
  bool last_wqe_due_ = false;
  Source last_source_ = Source::kRequester;
  CaPort* port_ = nullptr;
  softib_hw_qp_attr attr_{};
  Requester requester_;
  Responder responder_;

  Gather gather_;
  FlushWatch::Entry watched_;
};

}  // namespace softib
