// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The checks that a QP makes on a packet's headers, IBA 9.6.
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"

namespace softib::hca {

// The read section keeps the QP's memory. If it is being destroyed it is in Reset, and takes
// nothing.
Dropped Qp::receive(std::uint8_t port, const Burst& burst, Runner& runner) {
  const Locked locked(*this);
  const softib_qp_state before = state();
  if (in(SOFTIB_QPS_RESET, SOFTIB_QPS_INIT, SOFTIB_QPS_ERR)) {
    return DropReason::kQpNotReady;
  }
  if (waits_on(runner)) {
    take_back_ack();  // One ACK will do for all that arrives before the step.
  }
  const Dropped dropped = receive_locked(port, burst);
  if (is_response(burst.operation) && !dropped) {
    wake_to_complete(runner);
  } else if (responder_.has_work() || state() != before) {
    wake_to_respond(runner);
  }
  return dropped;
}

Dropped Qp::receive_locked(std::uint8_t port, const Burst& burst) {
  if (burst.service != service_) {
    return DropReason::kWrongService;
  }
  if (service_ == Service::kUd) {
    return receive_datagram(port, burst);
  }
  if (const Dropped dropped = check_connection(port, burst)) {
    return dropped;
  }

  // The connection manager takes this for the RTU, which may have been lost.
  if (state() == SOFTIB_QPS_RTR && !std::exchange(established_, true)) {
    raise(SOFTIB_EVENT_COMM_EST);
  }
  if (!reliable()) {
    return responder_.receive_unreliable(burst);
  }
  if (!is_response(burst.operation)) {
    return responder_.receive_reliable(burst);
  }
  return sending() ? requester_.receive(burst) : DropReason::kQpNotReady;
}

[[gnu::noinline]] SOFTIB_FLATTEN Dropped Qp::receive_datagram(std::uint8_t port,
                                                              const Burst& burst) {
  if (port != attr_.port) {
    return DropReason::kWrongPath;
  }
  if (type_ == SOFTIB_QPT_SMI) {
    return responder_.receive_datagram(burst, 0);
  }

  std::optional<std::uint16_t> index;
  if (type_ == SOFTIB_QPT_GSI) {
    index = find_p_key(attr_.ca_port->registers, burst.p_key);
  } else if (p_keys_match(attr_.ca_port->registers.p_keys[attr_.pkey_index].get(), burst.p_key)) {
    index = attr_.pkey_index;
  }
  if (!index) {
    return DropReason::kPKeyViolation;
  }
  if (burst.q_key != attr_.qkey) {
    return DropReason::kQKeyViolation;
  }
  return responder_.receive_datagram(burst, *index);
}

// Also follows the peer through automatic path migration, IBA 17.2.8.
Dropped Qp::check_connection(std::uint8_t port, const Burst& burst) {
  const bool migrating = attr_.path_mig_state == SOFTIB_MIG_ARMED && burst.mig_request;
  const softib_av& av = migrating ? attr_.alt_av : attr_.av;
  const std::uint16_t p_key_index = migrating ? attr_.alt_pkey_index : attr_.pkey_index;
  const PortRegisters& registers = hca_.port(port).registers;

  Dropped dropped;
  if (!p_keys_match(registers.p_keys[p_key_index].get(), burst.p_key)) {
    dropped = DropReason::kPKeyViolation;
  } else if (port != (migrating ? attr_.alt_port : attr_.port) ||
             (migrating ? burst.slid != av.dlid : !comes_from(burst, av, registers))) {
    // Two paths may differ only in their path bits, so a migration must name the very LID.
    dropped = DropReason::kWrongPath;
  }

  if (migrating && dropped) {
    raise(SOFTIB_EVENT_PATH_MIG_ERR);
  } else if (migrating) {
    migrate();
  } else if (!dropped && attr_.path_mig_state == SOFTIB_MIG_REARM && !burst.mig_request) {
    attr_.path_mig_state = SOFTIB_MIG_ARMED;
  }
  return dropped;
}

}  // namespace softib::hca
