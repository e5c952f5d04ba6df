// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// paging.h's entry points.
#include <softib/paging.h>

#include "hca/hca.hpp"

namespace {

softib::hca::Hca& adapter_of(softib_hw* hw) { return *static_cast<softib::hca::Hca*>(hw); }
softib::hca::Space& space_of(softib_hw_space* space) {
  return *static_cast<softib::hca::Space*>(space);
}

}  // namespace

int softib_hw_create_space(softib_hw* hw, const softib_hw_space_params* params,
                           softib_hw_space** space) {
  using softib::hca::Space;
  if (!Space::valid(*params)) {
    return to_errno(softib::Error::kInvalid);
  }
  auto made =
      softib::make_box<Space>(softib::Alloc::kCharged, adapter_of(hw).keys().paging(), *params);
  if (!made || !made->allocated()) {
    return to_errno(softib::Error::kNoMemory);
  }
  *space = give_away(std::move(made));
  return 0;
}

void softib_hw_destroy_space(softib_hw_space* space) {
  const softib::Box<softib::hca::Space> owner(&space_of(space));
}

int softib_hw_create_paged_mr(softib_hw* hw, softib_hw_space* space, std::uint32_t pdn,
                              std::uint64_t iova, std::uint32_t access, std::uint32_t* key) {
  softib::hca::Hca& hca = adapter_of(hw);
  if (hca.fails_registration()) {
    return to_errno(softib::Error::kNoMemory);
  }
  return to_errno(hca.has_pd(pdn)
                      ? hca.keys().create_paged_region(space_of(space), pdn, iova, access, *key)
                      : softib::Error::kInvalid);
}

void softib_hw_serve_space(softib_hw_space* space) { space_of(space).serve(); }

void softib_hw_unmap(softib_hw_space* space, std::uint64_t first, std::uint64_t last) {
  space_of(space).unmap(first, last);
}

int softib_hw_prefetch(softib_hw* hw, std::uint32_t pdn, const softib_sge* ranges,
                       std::uint32_t count, softib_page_use use, bool wait) {
  return to_errno(adapter_of(hw).keys().prefetch(pdn, {ranges, count}, use, wait));
}

void softib_hw_query_space(softib_hw_space* space, softib_hw_space_counters* counters) {
  *counters = space_of(space).counters();
}
