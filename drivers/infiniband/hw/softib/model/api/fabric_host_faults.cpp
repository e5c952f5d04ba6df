// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// fabric.h: the faults that an adapter has in store for its programs.
#include <softib/fabric.h>

#include "api/lookup.hpp"
#include "port/port.hpp"

namespace softib::fabric {
namespace {

template <typename Action>
int with_adapter(softib_fabric* fabric, std::uint32_t number, softib_error* error, Action action) {
  return with_node(fabric, number, error, [&](Node& node) {
    CaClient* adapter = node.client.get();
    return adapter != nullptr ? action(*adapter)
                              : refuse(error, Error::kNotFound, name_of(node), " is not attached");
  });
}

}  // namespace
}  // namespace softib::fabric

int softib_fabric_set_host_faults(softib_fabric* fabric, std::uint32_t node,
                                  const std::uint32_t* registration,
                                  const std::uint32_t* qp_creation, const std::uint32_t* qpn,
                                  softib_error* error) {
  return softib::fabric::with_adapter(fabric, node, error, [&](softib::CaClient& adapter) {
    return adapter.set_host_faults(registration, qp_creation, qpn, error);
  });
}

int softib_fabric_query_host_faults(softib_fabric* fabric, std::uint32_t node,
                                    softib_host_faults* faults, softib_error* error) {
  return softib::fabric::with_adapter(fabric, node, error, [&](const softib::CaClient& adapter) {
    *faults = adapter.host_faults();
    return softib::Error::kNone;
  });
}
