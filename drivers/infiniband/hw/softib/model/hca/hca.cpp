// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/hca.hpp"

#include "hca/cq.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"
#include "hca/srq.hpp"

namespace softib::hca {
namespace {

// Adapters start at different QPNs, as real ones soon do, so that a program which mixes up its own
// number and its peer's fails here too.
std::uint32_t first_qpn(std::uint64_t node_guid) {
  return 0x40 + static_cast<std::uint32_t>(node_guid % 61) * 8;
}

template <typename T, typename Params, typename Handle>
Error create_queue(Hca& hca, Quota& quota, const Params& params, Handle*& created) {
  auto queue = make_box<T>(Alloc::kCharged, hca, params);
  if (!queue || !quota.take()) {
    return Error::kNoMemory;
  }
  created = give_away(std::move(queue));
  return Error::kNone;
}

}  // namespace

Error Hca::open(Ca& ca, const softib_hw_ops& ops, void* context, softib_hw*& opened) {
  softib_hw_node_attr node{};
  ca.query_node(node);
  const std::optional<std::uint64_t> seed = ca.strict_seed();
  auto hca = make_box<Hca>(Alloc::kCommand, ca, ops, context, first_qpn(node.node_guid));
  if (!hca || hca->ports_.empty() || (seed && !hca->become_strict(*seed, node.node_guid))) {
    return Error::kNoMemory;
  }
  ca.connect(*hca);
  opened = give_away(std::move(hca));
  return Error::kNone;
}

void Hca::close(Hca* hca) {
  const Box<Hca> owner(hca);
  hca->ca_.disconnect();
}

Hca::Hca(Ca& ca, const softib_hw_ops& ops, void* context, std::uint32_t first_qpn)
    : ca_(ca),
      ops_(ops),
      context_(context),
      ports_(Array<Port>::make(ca.port_count(), Alloc::kCommand)),
      qps_(SOFTIB_MAX_QP, first_qpn) {
  for (std::uint8_t index = 0; index < port_count(); ++index) {
    ports_[index].link = &ca.port(index + 1);
  }
}

bool Hca::become_strict(std::uint64_t seed, std::uint64_t node_guid) {
  strict_ = make_box<StrictAdapter>(Alloc::kCommand, seed, node_guid);
  if (strict_) {
    qps_.shuffle(strict_->seed_for_qpns());
    keys_.shuffle(strict_->seed_for_keys());
  }
  return strict_ != nullptr;
}

Error Hca::alloc_pd(std::uint32_t& pdn) {
  return pds_.insert(*this, [&](std::uint32_t id) { pdn = id; });
}

Error Hca::destroy_key(std::uint32_t key) {
  if (strict_) {
    strict_->note_deregistered(key);
  }
  return keys_.destroy(key);
}

Error Hca::create_ah(std::uint32_t pdn, const softib_av& av, std::uint32_t& ah_num) {
  if (!has_pd(pdn) || !valid_address(av, port_count())) {
    return Error::kInvalid;
  }
  auto ah = make_box<Ah>(Alloc::kCharged, Ah{{}, pdn, av});
  if (!ah || failed(ahs_.insert(*ah, [&](std::uint32_t id) { ah_num = id; }))) {
    return Error::kNoMemory;
  }
  give_away(std::move(ah));
  return Error::kNone;
}

void Hca::destroy_ah(std::uint32_t ah_num) {
  Box<Ah> ah(ahs_.find(ah_num));
  ahs_.erase(ah_num);
  retire(std::move(ah));
}

const softib_av* Hca::find_ah(std::uint32_t pdn, std::uint32_t ah_num) const {
  const Ah* ah = ahs_.find(ah_num);
  return ah != nullptr && ah->pdn == pdn ? &ah->av : nullptr;
}

Error Hca::create_cq(const softib_hw_cq_params& params, softib_hw_cq*& created) {
  if (!CompletionRing::valid(params.ring, params.user)) {
    return Error::kInvalid;
  }
  return create_queue<Cq>(*this, cq_quota_, params, created);
}

void Hca::destroy_cq(Cq* cq) {
  const Box<Cq> owner(cq);
  cq_quota_.give_back();
}

Error Hca::create_srq(const softib_hw_srq_params& params, softib_hw_srq*& created) {
  if (!has_pd(params.pdn) || !RecvRing::valid(params.ring, params.max_sge, params.user)) {
    return Error::kInvalid;
  }
  return create_queue<Srq>(*this, srq_quota_, params, created);
}

void Hca::destroy_srq(Srq* srq) {
  const Box<Srq> owner(srq);
  srq_quota_.give_back();
}

bool Hca::valid_qp(const softib_hw_qp_params& params) const {
  const auto usable = [&](const auto* queue) {
    return queue != nullptr && &queue->hca() == this && queue->user() == params.user;
  };
  if (params.type > SOFTIB_QPT_UD || !has_pd(params.pdn) || !SendRing::valid(params) ||
      !usable(static_cast<Cq*>(params.send_cq)) || !usable(static_cast<Cq*>(params.recv_cq))) {
    return false;
  }
  if (is_special(params.type) && (params.user || !has_port(params.port))) {
    return false;
  }
  return params.srq != nullptr
             ? usable(static_cast<Srq*>(params.srq))
             : RecvRing::valid(params.recv_ring, params.max_recv_sge, params.user);
}

Error Hca::publish(Qp& qp, const softib_hw_qp_params& params) {
  if (!qp.special()) {
    return qps_.insert(qp, [&](std::uint32_t qpn) { qp.set_qpn(qpn); });
  }
  qp.set_qpn(params.type);
  Qp* none = nullptr;
  return ports_[params.port - 1].special_qps[params.type].compare_exchange_strong(none, &qp)
             ? Error::kNone
             : Error::kBusy;
}

Error Hca::create_qp(const softib_hw_qp_params& params, softib_hw_qp*& created,
                     std::uint32_t& qpn) {
  if (!valid_qp(params)) {
    return Error::kInvalid;
  }
  if (params.user && qp_creations_.strikes()) {
    return Error::kNoMemory;
  }
  auto qp = make_box<Qp>(Alloc::kCharged, *this, params, ++last_qp_serial_);
  if (!qp) {
    return Error::kNoMemory;
  }
  if (const Error error = qp->allocate(params) ? publish(*qp, params) : Error::kNoMemory;
      failed(error)) {
    qp->shut_down();
    return error;
  }
  qpn = qp->qpn();
  created = give_away(std::move(qp));
  return Error::kNone;
}

void Hca::destroy_qp(Qp* qp) {
  if (qp->special()) {
    ports_[qp->home_port() - 1].special_qps[qp->qpn()].store(nullptr);
  } else {
    if (qp->type() == SOFTIB_QPT_UD) {
      multicast_.detach_all(qp->qpn());
    }
    qps_.erase(qp->qpn());
  }
  qp->shut_down();
  retire(Box<Qp>(qp));
}

Qp* Hca::find_qp(std::uint8_t port, std::uint32_t qpn) const {
  const auto& special = ports_[port - 1].special_qps;
  return qpn < special.size() ? special[qpn].load(std::memory_order_acquire) : qps_.find(qpn);
}

SOFTIB_FLATTEN void Hca::receive(std::uint8_t port, const Burst& burst, Runner& runner) {
  CaPort& link = this->port(port);
  if ((burst.vl == kManagementVl) != (burst.dest_qp == 0)) {
    link.drop(burst, DropReason::kWrongService, runner);
  } else if (is_multicast_lid(burst.dlid)) {
    receive_multicast(port, burst, runner);
  } else if (burst.has_grh && !owns_gid(link.registers, burst.grh.dgid)) {
    link.drop(burst, DropReason::kWrongGid, runner);
  } else if (burst.payload.length() > kBurstBytes && keys_.paging().in_use()) [[unlikely]] {
    deliver_in_parts(port, burst, runner);
  } else {
    deliver(port, burst.dest_qp, burst, runner);
  }
}

// An on-demand region would take a long burst only a packet at a time.
[[gnu::noinline]] void Hca::deliver_in_parts(std::uint8_t port, const Burst& burst,
                                             Runner& runner) {
  const std::uint32_t most = kBurstBytes / burst.mtu;
  for (std::uint32_t from = 0; from < burst.packets; from += most) {
    deliver(port, burst.dest_qp, burst.slice(from, std::min(most, burst.packets - from)), runner);
  }
}

[[gnu::noinline]] void Hca::receive_multicast(std::uint8_t port, const Burst& burst,
                                              Runner& runner) {
  bool wanted = false;
  if (burst.has_grh && burst.dest_qp == kMulticastQpn) {
    multicast_.for_each_qp(burst.grh.dgid, [&](std::uint32_t qpn) {
      wanted = true;
      deliver(port, qpn, burst, runner);
    });
  }
  if (!wanted) {
    this->port(port).drop(burst, DropReason::kWrongGid, runner);
  }
}

void Hca::deliver(std::uint8_t port, std::uint32_t qpn, const Burst& burst, Runner& runner) {
  Qp* qp = find_qp(port, qpn);
  const Dropped dropped = qp != nullptr ? qp->receive(port, burst, runner) : DropReason::kNoSuchQp;
  if (dropped) {
    this->port(port).drop(burst, *dropped, runner);
  }
}

void Hca::port_changed(std::uint8_t port, bool active) {
  ops_.port_event(context_, port, active ? SOFTIB_EVENT_PORT_ACTIVE : SOFTIB_EVENT_PORT_ERR);
}

}  // namespace softib::hca
