// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/rig.hpp"

namespace softib::driver {

End::End(TestLink& link, bool user, softib_qp_type type)
    : ca(link.add_ca()),
      lid(ca.port(1).registers.lid.get()),
      adapter(&ca, user),
      qp(adapter, send_cq, recv_cq, {.type = type}) {}

Completion End::only(Cq& cq) {
  sim::run();
  const std::vector<Completion> completions = cq.poll_all();
  if (completions.size() != 1) {
    throw std::runtime_error(std::to_string(completions.size()) + " completions instead of one");
  }
  return completions[0];
}

Send End::datagram(std::uint16_t dlid, std::uint32_t qpn, std::uint32_t length) const {
  Send send = request(SOFTIB_WR_SEND, {mr.sge(0, length)});
  send.wr.ud = {path_to(dlid, 0).av, qpn, Qp::kQKey, 0};
  return send;
}

Statuses statuses(Cq& cq) {
  sim::run();
  Statuses all;
  for (const Completion& completion : cq.poll_all()) {
    all.push_back(completion.status);
  }
  return all;
}

Ids wr_ids(Cq& cq) {
  sim::run();
  Ids all;
  for (const Completion& completion : cq.poll_all()) {
    all.push_back(completion.wr_id);
  }
  return all;
}

Rig::Rig(softib_qp_type type, bool user, std::optional<std::uint64_t> seed)
    : link(seed), a(link, user, type), b(link, user, type) {
  a.mr.write(0, pattern(kMemoryBytes));
  reconnect();
}

void Rig::reconnect(const std::function<void(softib_hw_qp_attr&)>& change) {
  for (auto [end, peer] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
    softib_hw_qp_attr attr = path_to(peer->lid, peer->qp.qpn);
    if (change) {
      change(attr);
    }
    end->qp.modify(SOFTIB_QPS_RESET);
    end->qp.connect(attr);
  }
  link.sent.clear();
}

Send Rig::write(std::uint32_t length, std::uint64_t wr_id) {
  return rdma(SOFTIB_WR_RDMA_WRITE, {a.mr.sge(0, length)}, b.mr, 0, wr_id);
}

Send Rig::read(std::uint32_t length, std::uint64_t wr_id) {
  return rdma(SOFTIB_WR_RDMA_READ, {a.mr.sge(0, length)}, b.mr, 0, wr_id);
}

Send Rig::send(std::uint32_t length, std::uint64_t wr_id) {
  return request(SOFTIB_WR_SEND, {a.mr.sge(0, length)}, wr_id);
}

Send Rig::fetch_add(std::uint64_t amount, std::uint64_t remote_offset) {
  Send send = rdma(SOFTIB_WR_ATOMIC_FETCH_AND_ADD, {a.mr.sge(0, 8)}, b.mr, remote_offset);
  send.wr.rdma.compare_add = amount;
  return send;
}

Burst Rig::next_request(Operation operation) {
  Burst burst;
  burst.dlid = b.lid;
  burst.slid = a.lid;
  burst.service = b.qp.type == SOFTIB_QPT_RC ? Service::kRc : Service::kUc;
  burst.operation = operation;
  burst.p_key = kDefaultPKey;
  burst.mtu = kMtu;
  burst.dest_qp = b.qp.qpn;
  burst.psn = b.qp.query().rq_psn;
  burst.address = b.mr.address();
  burst.r_key = b.mr.key();
  return burst;
}

}  // namespace softib::driver
