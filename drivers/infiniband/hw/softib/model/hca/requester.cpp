// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requester's way from the ring to the wire, and back to the CQ.
#include "hca/requester.hpp"

#include <algorithm>

#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"

namespace softib::hca {
namespace {

struct Verb {
  std::uint8_t services = 0;
  softib_wc_opcode completion = SOFTIB_WC_SEND;
  Operation operation = Operation::kSend;
  Trailer trailer = Trailer::kNone;
};

constexpr Verb remote(softib_wc_opcode completion, Operation operation,
                      Trailer trailer = Trailer::kNone) {
  return {opcodes_of(operation, trailer).services, completion, operation, trailer};
}

// By softib_wr_opcode, IBA 10.8.3.1.
constexpr auto kVerbs = [] {
  using enum Operation;
  std::array<Verb, SOFTIB_WR_REG_MR + 1> verbs{};
  verbs[SOFTIB_WR_SEND] = remote(SOFTIB_WC_SEND, kSend);
  verbs[SOFTIB_WR_SEND_WITH_IMM] = remote(SOFTIB_WC_SEND, kSend, Trailer::kImmediate);
  verbs[SOFTIB_WR_SEND_WITH_INV] = remote(SOFTIB_WC_SEND, kSend, Trailer::kInvalidate);
  verbs[SOFTIB_WR_RDMA_WRITE] = remote(SOFTIB_WC_RDMA_WRITE, kWrite);
  verbs[SOFTIB_WR_RDMA_WRITE_WITH_IMM] = remote(SOFTIB_WC_RDMA_WRITE, kWrite, Trailer::kImmediate);
  verbs[SOFTIB_WR_RDMA_READ] = remote(SOFTIB_WC_RDMA_READ, kReadRequest);
  verbs[SOFTIB_WR_ATOMIC_CMP_AND_SWP] = remote(SOFTIB_WC_COMP_SWAP, kCompareSwap);
  verbs[SOFTIB_WR_ATOMIC_FETCH_AND_ADD] = remote(SOFTIB_WC_FETCH_ADD, kFetchAdd);
  // An ordinary write will do: see store().
  verbs[SOFTIB_WR_ATOMIC_WRITE] = {kOnRc, SOFTIB_WC_ATOMIC_WRITE, kWrite};
  verbs[SOFTIB_WR_LOCAL_INV] = {kOnConnected, SOFTIB_WC_LOCAL_INV};
  verbs[SOFTIB_WR_BIND_MW] = {kOnConnected, SOFTIB_WC_BIND_MW};
  verbs[SOFTIB_WR_REG_MR] = {kOnConnected, SOFTIB_WC_REG_MR};
  return verbs;
}();

// An unknown opcode is on no service.
const Verb& verb_of(const SendWqe& wqe) {
  static constexpr Verb kUnknown;
  return wqe.wr.opcode < kVerbs.size() ? kVerbs[wqe.wr.opcode] : kUnknown;
}

constexpr std::uint32_t kOwnQKey = 1U << 31;

}  // namespace

Requester::Requester(Qp& qp, const softib_hw_qp_params& params)
    : qp_(qp),
      ring_(params),
      signal_all_(params.signal_all),
      page_fault_(qp.hca().keys().paging(), qp) {}

bool Requester::allocate() {
  // Without acknowledgements a request is finished before the next begins.
  const std::uint32_t size = qp_.reliable() ? std::min(ring_.slots(), kMaxWindow) : 1;
  most_in_flight_ = size;
  const std::size_t sges = ring_.data_sges();
  window_ = Array<SendWqe>::make(size, Alloc::kCharged);
  window_data_ = Array<softib_sge>::make(size * sges, Alloc::kCharged);
  if (window_.empty() || window_data_.empty()) {
    return false;
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    window_[i].data = &window_data_[i * sges];
  }
  return true;
}

void Requester::start(std::uint32_t psn) {
  awaited_ = sending_ = oldest_;
  acked_psn_ = send_psn_ = sent_psn_ = fetched_psn_ = kPsnOrigin + wire_psn(psn);
  reads_outstanding_ = 0;
  ack_deadline_ns_ = rnr_deadline_ns_ = 0;
  retrying_ = false;
  page_fault_.forget();
  reload_retries();
  if (StrictQp* strict = qp_.strict()) {
    strict->sends.restart();
  }
}

void Requester::reset() {
  ring_.discard_all();
  oldest_ = fetched_;
  start(0);
}

void Requester::recover() {
  // What was posted before now is flushed, even if the runner hasn't got to it.
  std::uint32_t steps = ring_.capacity() / kFlushesPerStep + 1;
  while (steps != 0 && flush()) {
    --steps;
  }
  start(next_psn());
}

bool Requester::fetch() {
  const std::uint32_t in_flight = fetched_ - oldest_;
  if (qp_.state() != SOFTIB_QPS_RTS || in_flight >= most_in_flight_ ||
      in_flight >= ring_.posted()) {
    return false;
  }
  SendWqe& wqe = at(fetched_++);
  ring_.read(in_flight, wqe);
  if (wqe.status == SOFTIB_WC_SUCCESS) {
    wqe.status = check(wqe);
  }
  wqe.executed = false;
  wqe.first_psn = fetched_psn_;
  wqe.packets = wqe.is_local() ? 0 : packets_for(wqe.length, qp_.mtu());
  fetched_psn_ = wqe.end_psn();
  return true;
}

Status Requester::check(SendWqe& wqe) const {
  if ((verb_of(wqe).services & on(qp_.service())) == 0) {
    return SOFTIB_WC_LOC_QP_OP_ERR;
  }
  if (wqe.is_atomic() && wqe.length != sizeof(std::uint64_t)) {
    return SOFTIB_WC_LOC_LEN_ERR;
  }
  if (wqe.wr.opcode == SOFTIB_WR_ATOMIC_WRITE &&
      wqe.wr.rdma.remote_addr % sizeof(std::uint64_t) != 0) {
    return SOFTIB_WC_LOC_QP_OP_ERR;
  }
  if (qp_.service() != Service::kUd) {
    return SOFTIB_WC_SUCCESS;
  }

  auto& ud = wqe.wr.ud;
  if (ring_.user()) {
    const softib_av* av = qp_.hca().find_ah(qp_.accessor().pdn, wqe.ah_num);
    if (av == nullptr) {
      return SOFTIB_WC_LOC_QP_OP_ERR;
    }
    ud.av = *av;
  }
  if (qp_.type() != SOFTIB_QPT_GSI) {
    ud.pkey_index = qp_.attr().pkey_index;
  }
  if (ud.pkey_index >= SOFTIB_PKEY_TABLE_SIZE || !valid_address(ud.av, qp_.hca().port_count())) {
    return SOFTIB_WC_LOC_QP_OP_ERR;
  }
  return wqe.length <= qp_.mtu() ? SOFTIB_WC_SUCCESS : SOFTIB_WC_LOC_LEN_ERR;
}

// Whether a request that has never been on the wire may go now.
bool Requester::may_start(const SendWqe& wqe) const {
  if (wqe.has_flag(SOFTIB_SEND_FENCE) && reads_outstanding_ != 0) {
    return false;
  }
  // An earlier request may yet need the key, for a retry or for its response.
  if (wqe.wr.opcode == SOFTIB_WR_LOCAL_INV) {
    return sending_ == oldest_;
  }
  return wqe.end_psn() - acked_psn_ <= kPsnWindow &&
         (!wqe.is_read_or_atomic() || reads_outstanding_ < qp_.attr().max_rd_atomic);
}

[[gnu::noinline]] Next Requester::execute_local(SendWqe& wqe) {
  KeyTable& keys = qp_.hca().keys();
  const Accessor& who = qp_.accessor();
  KeyTable::Outcome outcome = KeyTable::Outcome::kRefused;
  if (wqe.wr.opcode == SOFTIB_WR_LOCAL_INV) {
    outcome = keys.invalidate(who, wqe.wr.ex, false);
  } else if (wqe.wr.opcode == SOFTIB_WR_BIND_MW) {
    outcome = keys.bind(who, wqe.wr);
  } else {
    outcome = keys.register_fast(who, wqe.wr);
  }
  wqe.executed = outcome == KeyTable::Outcome::kDone;
  if (outcome == KeyTable::Outcome::kRefused) {
    wqe.status = SOFTIB_WC_MW_BIND_ERR;
  }
  return Next::kAgain;
}

Next Requester::next_burst(Burst& burst) {
  if (rnr_deadline_ns_ != 0 || page_fault_.pending()) {
    return Next::kNothing;
  }
  for (;; ++sending_) {
    if (sending_ == fetched_ && !fetch()) {
      return Next::kNothing;
    }
    const SendWqe& wqe = at(sending_);
    // A faulty request holds up the queue until those before it are complete.
    if (wqe.status != SOFTIB_WC_SUCCESS) {
      return sending_ == oldest_ ? Next::kAgain : Next::kNothing;
    }
    if (wqe.is_local() ? !wqe.executed : send_psn_ < wqe.end_psn()) {
      break;
    }
  }

  SendWqe& wqe = at(sending_);
  const bool starting = wqe.is_local() || sent_psn_ == wqe.first_psn;
  if (starting && !may_start(wqe)) {
    return Next::kNothing;
  }
  if (wqe.is_local()) {
    return execute_local(wqe);
  }
  if (!build(wqe, burst)) {
    wqe.status = page_fault_.postponed() ? SOFTIB_WC_SUCCESS : SOFTIB_WC_LOC_PROT_ERR;
    return Next::kAgain;
  }

  burst_psn_ = send_psn_;
  send_psn_ = wqe.is_read_or_atomic() ? wqe.end_psn() : send_psn_ + burst.packets;
  sent_psn_ = std::max(sent_psn_, send_psn_);
  if (starting && wqe.is_read_or_atomic()) {
    ++reads_outstanding_;
  }
  return Next::kBurst;
}

void Requester::put_back(std::uint32_t packets_taken) {
  // A retry may have gone further back meanwhile, or an earlier copy been acknowledged.
  send_psn_ = std::max(acked_psn_, std::min(send_psn_, burst_psn_ + packets_taken));
}

bool Requester::build(const SendWqe& wqe, Burst& burst) {
  const Verb& verb = verb_of(wqe);
  const auto packet = static_cast<std::uint32_t>(send_psn_ - wqe.first_psn);
  burst.operation = verb.operation;
  burst.psn = wire_psn(send_psn_);
  burst.ack_request = qp_.reliable();
  if (qp_.service() == Service::kUd) {
    address_datagram(wqe, burst);
  } else {
    qp_.address(burst);
    // Only a read is asked for again from its middle: a write's RETH is in its first packet.
    const std::uint32_t done = verb.operation == Operation::kReadRequest ? packet * burst.mtu : 0;
    burst.address = wqe.wr.rdma.remote_addr + done;
    burst.dma_length = wqe.length - done;
    burst.r_key = wqe.wr.rdma.rkey;
  }

  if (wqe.is_read_or_atomic()) {
    const bool swap = verb.operation == Operation::kCompareSwap;
    burst.atomic_data = swap ? wqe.wr.rdma.swap : wqe.wr.rdma.compare_add;
    burst.compare = swap ? wqe.wr.rdma.compare_add : 0;
    return true;
  }

  const Cut cut = qp_.cut(burst, wqe.length, packet);
  if (burst.last) {
    burst.trailer = verb.trailer;
    burst.trailer_value = wqe.wr.ex;
    burst.solicited = wqe.has_flag(SOFTIB_SEND_SOLICITED) &&
                      (verb.operation == Operation::kSend || verb.trailer != Trailer::kNone);
  }
  if (wqe.has_flag(SOFTIB_SEND_INLINE)) {
    burst.payload = qp_.gather().from_bytes(wqe.data, wqe.length).slice(cut.offset, cut.length);
    return true;
  }
  return qp_.gather().from_keys(qp_.hca().keys(), qp_.accessor(), kLocalRead, wqe.sges(),
                                cut.offset, cut.length, burst.payload, &page_fault_);
}

[[gnu::noinline]] SOFTIB_FLATTEN void Requester::address_datagram(const SendWqe& wqe,
                                                                  Burst& burst) const {
  const auto& ud = wqe.wr.ud;
  const PortRegisters& port = qp_.port().registers;
  address_burst(burst, ud.av, port);
  burst.service = Service::kUd;
  burst.mtu = static_cast<std::uint16_t>(mtu_bytes(kMtu4096));
  burst.p_key = port.p_keys[ud.pkey_index].get();
  burst.dest_qp = ud.remote_qpn & kMulticastQpn;
  burst.src_qp = qp_.qpn();
  burst.q_key = (ud.remote_qkey & kOwnQKey) != 0 ? qp_.attr().qkey : ud.remote_qkey;
  if (qp_.type() == SOFTIB_QPT_SMI) {
    burst.vl = kManagementVl;
    burst.p_key = kDefaultPKey;
    if (burst.dlid == kPermissiveLid) {
      burst.slid = kPermissiveLid;
    }
  }
}

void Requester::retire() {
  if (!qp_.reliable()) {
    acked_psn_ = send_psn_;
  }
  while (oldest_ != fetched_ && qp_.sending()) {
    const SendWqe& wqe = at(oldest_);
    if (wqe.status != SOFTIB_WC_SUCCESS) {
      report(wqe);
      // The state changes first, for a consumer that queries it on seeing the completion.
      qp_.fail_send_queue();
    } else if (wqe.is_local() ? !wqe.executed : acked_psn_ < wqe.end_psn()) {
      return;
    }
    complete(wqe, wqe.status);
  }
}

bool Requester::flush() {
  for (std::uint32_t count = 0; count < kFlushesPerStep; ++count) {
    if (oldest_ == fetched_) {
      if (ring_.posted() == 0) {
        return false;
      }
      SendWqe& unseen = at(fetched_++);
      ring_.read(0, unseen);
      complete(unseen, SOFTIB_WC_WR_FLUSH_ERR);
      continue;
    }
    // What had finished before the error struck is not flushed.
    const SendWqe& wqe = at(oldest_);
    const bool finished = wqe.status == SOFTIB_WC_SUCCESS && wqe.end_psn() <= acked_psn_ &&
                          (wqe.executed || !wqe.is_local());
    complete(wqe, finished ? SOFTIB_WC_SUCCESS : SOFTIB_WC_WR_FLUSH_ERR);
  }
  return true;
}

void Requester::complete(const SendWqe& wqe, Status status) {
  awaited_ += awaited_ == oldest_ ? 1 : 0;
  sending_ += sending_ == oldest_ ? 1 : 0;
  ++oldest_;
  const bool has_completion =
      status != SOFTIB_WC_SUCCESS || signal_all_ || wqe.has_flag(SOFTIB_SEND_SIGNALED);
  if (StrictQp* strict = qp_.strict()) [[unlikely]] {
    strict->sends.release(has_completion);
  } else {
    ring_.release();
  }
  if (status != SOFTIB_WC_SUCCESS) {
    acked_psn_ = 0;  // Nothing succeeds after a failure.
    qp_.count_failed_send(status);
  } else if (!has_completion) {
    return;
  }
  softib_cqe cqe{};
  cqe.wr_id = wqe.wr.wr_id;
  cqe.status = status;
  cqe.opcode = verb_of(wqe).completion;
  cqe.byte_len = status == SOFTIB_WC_SUCCESS ? wqe.length : 0;
  qp_.complete_send(cqe);
}

}  // namespace softib::hca
