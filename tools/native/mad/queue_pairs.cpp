// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mad/queue_pairs.hpp"

#include <cstring>
#include <utility>

namespace softib::mad {
namespace {

constexpr std::uint32_t kUseOwnQKey = 1U << 31;

void ignore_event(void* /*context*/, softib_hw_event /*event*/) {}

}  // namespace

const softib_hw_ops QueuePairs::kOps{
    .completion = [](void* context) { static_cast<QueuePairs*>(context)->on_completion(); },
    .cq_event = ignore_event,
    .qp_event = ignore_event,
    .srq_event = ignore_event,
    .port_event = [](void* /*context*/, std::uint8_t /*port*/, softib_hw_event /*event*/) {},
};

QueuePairs::QueuePairs(softib_hw* hw, std::uint8_t port, std::uint32_t pdn, std::uint32_t key,
                       std::function<void(Packet&)> receiver)
    : hw_(hw), port_(port), key_(key), receiver_(std::move(receiver)) {
  const softib_hw_cq_params params{completions_.ring(), this, false};
  softib_hw_cq* cq = nullptr;
  must(softib_hw_create_cq(hw, &params, &cq));
  cq_.reset(cq);
  softib_hw_arm_cq(cq, false);
  create(0, pdn);
  create(1, pdn);
}

void QueuePairs::create(unsigned qpn, std::uint32_t pdn) {
  Pair& pair = pairs_[qpn];
  softib_hw_qp_params params{};
  params.send_ring = pair.sends.ring();
  params.recv_ring = pair.receives.ring();
  params.send_cq = params.recv_cq = cq_.get();
  params.pdn = pdn;
  params.max_send_sge = params.max_recv_sge = 1;
  params.max_inline = sizeof(Mad);
  params.type = qpn == 0 ? SOFTIB_QPT_SMI : SOFTIB_QPT_GSI;
  params.port = port_;
  softib_hw_qp* qp = nullptr;
  std::uint32_t number = 0;
  must(softib_hw_create_qp(hw_, &params, &qp, &number));
  pair.qp.reset(qp);

  softib_hw_qp_attr attr{};
  attr.qkey = qpn == 0 ? 0 : kGsiQKey;
  const auto move_to = [&](softib_qp_state state, std::uint32_t mask) {
    attr.cur_state = std::exchange(attr.state, state);
    must(softib_hw_modify_qp(qp, &attr, SOFTIB_QP_STATE | mask));
  };
  move_to(SOFTIB_QPS_INIT, SOFTIB_QP_PKEY_INDEX | SOFTIB_QP_QKEY);
  move_to(SOFTIB_QPS_RTR, 0);
  move_to(SOFTIB_QPS_RTS, SOFTIB_QP_SQ_PSN);
  for (std::size_t index = 0; index < pair.buffers.size(); ++index) {
    post_receive(qpn, index);
  }
}

void QueuePairs::send(unsigned qpn, const Mad& mad, const Address& to) {
  Pair& pair = pairs_[qpn];
  if (pair.unsent.empty() && pair.sends.room() != 0) {
    post_send(pair, mad, to);
  } else if (pair.unsent.size() < kMaxWaiting) {
    pair.unsent.push_back({mad, to, 0});
  }
}

// The ring fills only behind a full cable. The request that fills it tells when that has moved.
void QueuePairs::post_send(Pair& pair, const Mad& mad, const Address& to) const {
  SendEntry& entry = pair.sends.next_in();
  entry.wqe = {};
  entry.wqe.opcode = SOFTIB_WR_SEND;
  entry.wqe.flags = SOFTIB_SEND_INLINE | (pair.sends.room() == 1 ? SOFTIB_SEND_SIGNALED : 0);
  entry.wqe.inline_length = sizeof(Mad);
  entry.wqe.ud = {.av = {.dlid = to.lid.get(),
                         .sl = to.sl,
                         .src_path_bits = to.path_bits,
                         .static_rate = 0,
                         .port = port_,
                         .has_grh = to.has_grh,
                         .reserved = 0,
                         .dgid = {},
                         .flow_label = to.flow_label.get(),
                         .sgid_index = to.gid_index,
                         .hop_limit = to.hop_limit,
                         .traffic_class = to.traffic_class,
                         .reserved2 = 0},
                  .remote_qpn = to.qpn.get(),
                  .remote_qkey = kUseOwnQKey,
                  .pkey_index = to.p_key_index};
  std::memcpy(entry.wqe.ud.av.dgid, &to.gid, sizeof(to.gid));
  entry.mad = mad;
  pair.sends.push();
  softib_hw_run_send_queue(pair.qp.get());
}

void QueuePairs::post_receive(unsigned qpn, std::size_t index) {
  Pair& pair = pairs_[qpn];
  pair.receives.next_in() = {
      {qpn * kDepth + index, 1, 0},
      {reinterpret_cast<std::uintptr_t>(&pair.buffers[index]), sizeof(Buffer), key_}};
  pair.receives.push();
}

// Frees each buffer as it fills, so a few serve for a burst of any length.
void QueuePairs::on_completion() {
  do {
    while (completions_.used() != 0) {
      const softib_cqe cqe = completions_.pop();
      if (cqe.status != SOFTIB_WC_SUCCESS || (cqe.opcode & SOFTIB_WC_RECV) == 0) {
        continue;
      }
      const auto qpn = static_cast<std::uint8_t>(cqe.wr_id / kDepth);
      Buffer& buffer = pairs_[qpn].buffers[cqe.wr_id % kDepth];
      // A short MAD must not end with the one before it.
      std::memset(reinterpret_cast<std::byte*>(&buffer) + cqe.byte_len, 0,
                  sizeof(buffer) - cqe.byte_len);
      if (arrived_.size() < kMaxWaiting) {
        arrived_.push_back({buffer.mad, sender_of(cqe, buffer.grh), qpn});
      }
      post_receive(qpn, cqe.wr_id % kDepth);
    }
  } while (softib_hw_arm_cq(cq_.get(), false));
  work_.queue();
}

Address QueuePairs::sender_of(const softib_cqe& cqe, const Grh& grh) const {
  Address from{};
  from.qpn.set(cqe.src_qp);
  from.lid.set(cqe.slid);
  from.sl = cqe.sl;
  from.path_bits = cqe.dlid_path_bits;
  from.p_key_index = cqe.pkey_index;
  if ((cqe.flags & SOFTIB_WC_GRH) == 0) {
    return from;
  }
  from.has_grh = 1;
  from.gid = grh.sgid;
  from.hop_limit = 0xff;
  from.traffic_class = static_cast<std::uint8_t>(grh.version_class_flow.get() >> 20);
  from.flow_label.set(grh.version_class_flow.get() & Grh::kFlowLabelMask);
  std::uint64_t guid = 0;
  for (std::uint8_t index = 0; softib_hw_query_guid(hw_, port_, index, &guid) == 0; ++index) {
    if (guid == grh.dgid.guid.get()) {
      from.gid_index = index;
      break;
    }
  }
  return from;
}

void QueuePairs::on_work() {
  for (Pair& pair : pairs_) {
    for (; !pair.unsent.empty() && pair.sends.room() != 0; pair.unsent.pop_front()) {
      post_send(pair, pair.unsent.front().mad, pair.unsent.front().peer);
    }
  }
  handling_.swap(arrived_);
  for (Packet& packet : handling_) {
    receiver_(packet);
  }
  handling_.clear();
}

}  // namespace softib::mad
