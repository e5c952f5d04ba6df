// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// hw.h's entry points.
#include <softib/hw.h>

#include <softib/counter_names.hpp>

#include "hca/cq.hpp"
#include "hca/hca.hpp"
#include "hca/path.hpp"
#include "hca/qp.hpp"
#include "hca/srq.hpp"

namespace {

namespace hca = softib::hca;
using softib::to_errno;

constexpr int kInvalid = to_errno(softib::Error::kInvalid);

static_assert(kHwCounterNames.size() == SOFTIB_HW_COUNTER_COUNT);

hca::Hca& model(softib_hw* hw) { return *static_cast<hca::Hca*>(hw); }
hca::Cq& model(softib_hw_cq* cq) { return *static_cast<hca::Cq*>(cq); }
hca::Srq& model(softib_hw_srq* srq) { return *static_cast<hca::Srq*>(srq); }
hca::Qp& model(softib_hw_qp* qp) { return *static_cast<hca::Qp*>(qp); }

}  // namespace

int softib_hw_open(softib_ca* ca, const softib_hw_ops* ops, void* context, softib_hw** hw) {
  return to_errno(hca::Hca::open(*static_cast<softib::Ca*>(ca), *ops, context, *hw));
}

void softib_hw_close(softib_hw* hw) { hca::Hca::close(&model(hw)); }

bool softib_hw_is_strict(softib_hw* hw) { return model(hw).strict() != nullptr; }

void softib_hw_query_node(softib_hw* hw, softib_hw_node_attr* attr) {
  model(hw).ca().query_node(*attr);
}

void softib_hw_set_description(softib_hw* hw, const char* description) {
  model(hw).ca().set_description(
      std::span<const char, SOFTIB_NODE_DESC_SIZE>(description, SOFTIB_NODE_DESC_SIZE));
}

void softib_hw_set_sys_image_guid(softib_hw* hw, std::uint64_t guid) {
  model(hw).ca().set_sys_image_guid(guid);
}

int softib_hw_query_port(softib_hw* hw, std::uint8_t port, softib_hw_port_attr* attr) {
  if (!model(hw).has_port(port)) {
    return kInvalid;
  }
  model(hw).ca().query_port(port, *attr);
  return 0;
}

int softib_hw_query_pkey(softib_hw* hw, std::uint8_t port, std::uint16_t index,
                         std::uint16_t* pkey) {
  if (!model(hw).has_port(port) || index >= SOFTIB_PKEY_TABLE_SIZE) {
    return kInvalid;
  }
  *pkey = model(hw).port(port).registers.p_keys[index].get();
  return 0;
}

int softib_hw_query_guid(softib_hw* hw, std::uint8_t port, std::uint16_t index,
                         std::uint64_t* guid) {
  if (!model(hw).has_port(port) || index >= SOFTIB_GID_TABLE_SIZE) {
    return kInvalid;
  }
  *guid = model(hw).port(port).registers.guids[index].get();
  return 0;
}

int softib_hw_modify_port(softib_hw* hw, std::uint8_t port, const softib_hw_port_modify* modify) {
  return model(hw).has_port(port) ? to_errno(model(hw).ca().modify_port(port, *modify)) : kInvalid;
}

const char* softib_hw_counter_name(std::uint32_t counter) {
  return counter < kHwCounterNames.size() ? kHwCounterNames[counter] : nullptr;
}

int softib_hw_query_counters(softib_hw* hw, std::uint8_t port,
                             std::uint64_t values[SOFTIB_HW_COUNTER_COUNT]) {
  if (!model(hw).has_port(port)) {
    return kInvalid;
  }
  model(hw).ca().query_counters(port, {values, SOFTIB_HW_COUNTER_COUNT});
  return 0;
}

softib_hw_mad_result softib_hw_mad_ifc(softib_hw* hw, const softib_hw_mad_source* source,
                                       const void* request, void* reply) {
  return model(hw).has_port(source->port) ? model(hw).ca().mad_ifc(*source, request, reply)
                                          : SOFTIB_MAD_CONSUMED;
}

int softib_hw_alloc_pd(softib_hw* hw, std::uint32_t* pdn) {
  return to_errno(model(hw).alloc_pd(*pdn));
}

void softib_hw_free_pd(softib_hw* hw, std::uint32_t pdn) { model(hw).free_pd(pdn); }

int softib_hw_check_av(softib_hw* hw, const softib_av* av) {
  return hca::valid_address(*av, model(hw).port_count()) ? 0 : kInvalid;
}

int softib_hw_create_ah(softib_hw* hw, std::uint32_t pdn, const softib_av* av,
                        std::uint32_t* ah_num) {
  return to_errno(model(hw).create_ah(pdn, *av, *ah_num));
}

void softib_hw_destroy_ah(softib_hw* hw, std::uint32_t ah_num) { model(hw).destroy_ah(ah_num); }

int softib_hw_create_mr(softib_hw* hw, const softib_hw_mr_params* params, std::uint32_t* key) {
  if (model(hw).fails_registration()) {
    return to_errno(softib::Error::kNoMemory);
  }
  return model(hw).has_pd(params->pdn) ? to_errno(model(hw).keys().create_region(*params, *key))
                                       : kInvalid;
}

int softib_hw_create_dma_mr(softib_hw* hw, std::uint32_t pdn, std::uint32_t access,
                            std::uint32_t* key) {
  return model(hw).has_pd(pdn) ? to_errno(model(hw).keys().create_dma_region(pdn, access, *key))
                               : kInvalid;
}

int softib_hw_create_fast_mr(softib_hw* hw, std::uint32_t pdn, const std::uint64_t* pages,
                             std::uint32_t max_pages, std::uint32_t* key) {
  return model(hw).has_pd(pdn)
             ? to_errno(model(hw).keys().create_fast_region(pdn, {pages, max_pages}, *key))
             : kInvalid;
}

int softib_hw_create_mw(softib_hw* hw, std::uint32_t pdn, std::uint8_t type, std::uint32_t* key) {
  return model(hw).has_pd(pdn) ? to_errno(model(hw).keys().create_window(pdn, type, *key))
                               : kInvalid;
}

int softib_hw_destroy_key(softib_hw* hw, std::uint32_t key) {
  return to_errno(model(hw).destroy_key(key));
}

int softib_hw_create_cq(softib_hw* hw, const softib_hw_cq_params* params, softib_hw_cq** cq) {
  return to_errno(model(hw).create_cq(*params, *cq));
}

void softib_hw_destroy_cq(softib_hw_cq* cq) { model(cq).hca().destroy_cq(&model(cq)); }

int softib_hw_resize_cq(softib_hw_cq* cq, softib_hw_resize* resize) {
  return to_errno(model(cq).resize(*resize));
}

bool softib_hw_arm_cq(softib_hw_cq* cq, bool solicited_only) {
  return model(cq).arm(solicited_only);
}

int softib_hw_create_srq(softib_hw* hw, const softib_hw_srq_params* params, softib_hw_srq** srq) {
  return to_errno(model(hw).create_srq(*params, *srq));
}

void softib_hw_destroy_srq(softib_hw_srq* srq) { model(srq).hca().destroy_srq(&model(srq)); }

int softib_hw_modify_srq(softib_hw_srq* srq, softib_hw_resize* resize, const std::uint32_t* limit) {
  return to_errno(model(srq).modify(resize, limit));
}

std::uint32_t softib_hw_query_srq_limit(softib_hw_srq* srq) { return model(srq).limit(); }

int softib_hw_create_qp(softib_hw* hw, const softib_hw_qp_params* params, softib_hw_qp** qp,
                        std::uint32_t* qpn) {
  return to_errno(model(hw).create_qp(*params, *qp, *qpn));
}

void softib_hw_destroy_qp(softib_hw_qp* qp) { model(qp).hca().destroy_qp(&model(qp)); }

int softib_hw_modify_qp(softib_hw_qp* qp, const softib_hw_qp_attr* attr, std::uint32_t mask) {
  return to_errno(model(qp).modify(*attr, mask));
}

void softib_hw_query_qp(softib_hw_qp* qp, softib_hw_qp_attr* attr) { model(qp).query(*attr); }

softib_qp_state softib_hw_qp_state(const softib_hw_qp* qp) {
  return static_cast<const hca::Qp*>(qp)->state();
}

int softib_hw_attach_mcast(softib_hw_qp* qp, const std::uint8_t* gid, std::uint16_t lid) {
  const hca::Qp& member = model(qp);
  return member.type() == SOFTIB_QPT_UD
             ? to_errno(member.hca().multicast().attach({hca::to_gid(gid), member.qpn(), lid}))
             : kInvalid;
}

int softib_hw_detach_mcast(softib_hw_qp* qp, const std::uint8_t* gid, std::uint16_t lid) {
  const hca::Qp& member = model(qp);
  return member.type() == SOFTIB_QPT_UD
             ? to_errno(member.hca().multicast().detach({hca::to_gid(gid), member.qpn(), lid}))
             : kInvalid;
}

int softib_hw_run_send_queue(softib_hw_qp* qp) { return to_errno(model(qp).run_send_queue()); }
void softib_hw_kick_send_queue(softib_hw_qp* qp) { model(qp).kick_send_queue(); }
void softib_hw_kick_recv_queue(softib_hw_qp* qp) { model(qp).kick_recv_queue(); }
