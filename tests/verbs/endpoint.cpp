// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "endpoint.hpp"

#include <endian.h>

#include <utility>

namespace verbs {

Request::Request(ibv_wr_opcode opcode, std::vector<ibv_sge> list) : sges(std::move(list)) {
  wr.opcode = opcode;
  wr.send_flags = IBV_SEND_SIGNALED;
  if (opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
    wr.imm_data = htobe32(kImmediate);
  }
}

Request& Request::id(std::uint64_t wr_id) {
  wr.wr_id = wr_id;
  return *this;
}

Request& Request::with(unsigned flags) {
  wr.send_flags |= flags;
  return *this;
}

Request& Request::unsignalled() {
  wr.send_flags &= ~IBV_SEND_SIGNALED;
  return *this;
}

Request& Request::at(std::uint64_t address, std::uint32_t r_key) {
  if (wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    wr.wr.atomic.remote_addr = address;
    wr.wr.atomic.rkey = r_key;
  } else {
    wr.wr.rdma = {address, r_key};
  }
  return *this;
}

Request& Request::at(const Region& region, std::size_t offset) {
  return at(region.address(offset), region.mr()->rkey);
}

Request& Request::operands(std::uint64_t compare_add, std::uint64_t swap) {
  wr.wr.atomic.compare_add = compare_add;
  wr.wr.atomic.swap = swap;
  return *this;
}

Request& Request::to(ibv_ah* ah, std::uint32_t qpn, std::uint32_t q_key) {
  wr.wr.ud = {ah, qpn, q_key};
  return *this;
}

Request& Request::invalidating(std::uint32_t key) {
  wr.invalidate_rkey = key;
  return *this;
}

ibv_ah_attr address_of(const Hca& destination, const Path& path) {
  ibv_ah_attr attr{
      .dlid = static_cast<std::uint16_t>(destination.port(path.port).lid + path.destination_bits),
      .sl = path.sl,
      .src_path_bits = path.source_bits,
      .port_num = path.port};
  if (path.grh) {
    attr.is_global = 1;
    attr.grh = {.dgid = destination.gid(path.port),
                .flow_label = 0x12345,
                .hop_limit = 1,
                .traffic_class = 0x67};
  }
  return attr;
}

Endpoint::Endpoint(const Hca& hca, const Shape& shape)
    : hca_(hca),
      cq_(hca.create_cq(static_cast<int>(2 * (shape.cap.max_send_wr + shape.cap.max_recv_wr)))),
      buffer_(shape.pd != nullptr ? shape.pd : hca.pd(), kBufferBytes) {
  ibv_cq* cq = shape.cq != nullptr ? shape.cq : cq_.get();
  ibv_qp_init_attr init{.send_cq = cq,
                        .recv_cq = cq,
                        .srq = shape.srq,
                        .cap = shape.cap,
                        .qp_type = shape.type,
                        .sq_sig_all = shape.signal_all ? 1 : 0};
  qp_ = own(ibv_create_qp(buffer_.mr()->pd, &init));
  cap_ = init.cap;
}

ibv_qp_attr Endpoint::query() const {
  ibv_qp_attr attr{};
  ibv_qp_init_attr init{};
  check(ibv_query_qp(qp(), &attr, (IBV_QP_DEST_QPN << 1) - 1, &init), "ibv_query_qp");
  return attr;
}

std::pair<ibv_qp_attr, int> Endpoint::step(const Endpoint& peer, const Path& path,
                                           ibv_qp_state state) const {
  constexpr int kPath = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  constexpr int kResponder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  constexpr int kRequester =
      IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  const bool ud = qp_->qp_type == IBV_QPT_UD;
  const bool rc = qp_->qp_type == IBV_QPT_RC;

  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT) {
    mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
  } else if (state == IBV_QPS_RTR) {
    mask |= (ud ? 0 : kPath) | (rc ? kResponder : 0);
  } else {
    mask |= IBV_QP_SQ_PSN | (rc ? kRequester : 0);
  }
  return {{.qp_state = state,
           .path_mtu = path.mtu,
           .qkey = path.q_key,
           .rq_psn = path.psn,
           .sq_psn = path.psn,
           .dest_qp_num = peer.qpn(),
           .qp_access_flags = path.access,
           .ah_attr = address_of(peer.hca(), path),
           .pkey_index = path.p_key_index,
           .max_rd_atomic = path.reads,
           .max_dest_rd_atomic = path.reads,
           .min_rnr_timer = 12,
           .port_num = path.port,
           .timeout = path.timeout,
           .retry_cnt = path.retries,
           .rnr_retry = path.rnr_retries},
          mask};
}

void Endpoint::raise(const Endpoint& peer, const Path& path, ibv_qp_state state) {
  for (int next = IBV_QPS_INIT; next <= state; ++next) {
    const auto [attr, mask] = step(peer, path, static_cast<ibv_qp_state>(next));
    modify(attr, mask);
  }
  peer_ = &peer;
  if (qp_->qp_type == IBV_QPT_UD) {
    ibv_ah_attr address = address_of(peer.hca(), path);
    ah_ = own(ibv_create_ah(qp_->pd, &address));
  }
}

int Endpoint::try_modify(ibv_qp_attr attr, int mask) const {
  return ibv_modify_qp(qp(), &attr, mask);
}

void Endpoint::modify(const ibv_qp_attr& attr, int mask) const {
  check(try_modify(attr, mask), "ibv_modify_qp");
}

void Endpoint::move(ibv_qp_state state) const { modify({.qp_state = state}, IBV_QP_STATE); }

Request Endpoint::request(ibv_wr_opcode opcode, std::uint32_t length) const {
  Request request(opcode, {});
  if (length != 0) {
    request.sges.push_back(buffer_.sge(0, length));
  }
  return ah_ ? request.to(ah_.get(), peer_->qpn()) : request.at(peer_->buffer());
}

int Endpoint::try_post(std::vector<Request> requests) const {
  ibv_send_wr* first = nullptr;
  for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
    request->wr.sg_list = request->sges.data();
    request->wr.num_sge = static_cast<int>(request->sges.size());
    request->wr.next = std::exchange(first, &request->wr);
  }
  ibv_send_wr* bad = nullptr;
  return ibv_post_send(qp(), first, &bad);
}

void Endpoint::post(const Request& request) const { post_all({request}); }

void Endpoint::post_all(const std::vector<Request>& requests) const {
  check(try_post(requests), "ibv_post_send");
}

ibv_wc Endpoint::execute(const Request& request, ibv_wc_status status) const {
  post(request);
  return expect(request.wr.wr_id, status);
}

int Endpoint::try_receive(std::uint64_t wr_id, std::vector<ibv_sge> sges) const {
  ibv_recv_wr wr{.wr_id = wr_id, .sg_list = sges.data(), .num_sge = static_cast<int>(sges.size())};
  ibv_recv_wr* bad = nullptr;
  return qp_->srq != nullptr ? ibv_post_srq_recv(qp_->srq, &wr, &bad)
                             : ibv_post_recv(qp(), &wr, &bad);
}

void Endpoint::receive(std::uint64_t wr_id, const std::vector<ibv_sge>& sges) const {
  check(try_receive(wr_id, sges), "posting a receive");
}

void Endpoint::receive(std::uint64_t wr_id) const {
  receive(wr_id, {buffer_.sge(0, kBufferBytes)});
}

void connect(Endpoint& a, Endpoint& b, const Path& path) {
  Path back = path;
  std::swap(back.source_bits, back.destination_bits);
  a.raise(b, path);
  b.raise(a, back);
}

ibv_wc expect_delivery(const Endpoint& from, const Endpoint& to, std::uint32_t length) {
  constexpr std::uint64_t kId = 0xde11;
  from.buffer().fill();
  to.receive(kId);
  from.execute(from.request(IBV_WR_SEND, length));
  const ibv_wc wc = to.expect(kId);
  EXPECT_EQ(wc.byte_len, to.header_bytes() + length);
  EXPECT_TRUE(same(to.buffer().bytes(to.header_bytes(), length), from.buffer().bytes(0, length)));
  return wc;
}

Pair::Pair(const Hca& near, const Hca& far, const Shape& shape, const Path& path)
    : a(near, shape), b(far, shape) {
  connect(a, b, path);
}

const char* name_of(ibv_qp_type type) {
  if (type == IBV_QPT_UD) {
    return "UD";
  }
  return type == IBV_QPT_RC ? "RC" : "UC";
}

void TwoHcas::await_active() const {
  for (const Hca* hca : {&near, &far}) {
    for (const std::uint8_t port : {1, 2}) {
      await("an Active port", [&] { return hca->port(port).state == IBV_PORT_ACTIVE; });
    }
  }
}

Meanwhile::Meanwhile(const std::string& command, std::string undo) : undo_(std::move(undo)) {
  run(command);
}

Meanwhile::~Meanwhile() { EXPECT_NO_THROW(run(undo_)); }

}  // namespace verbs
