// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mad/device.hpp"

namespace softib::mad {

Device::Device(softib_ca* ca) : ca_(ca) {
  try {
    open();
  } catch (...) {
    close();
    throw;
  }
}

void Device::open() {
  softib_hw* hw = nullptr;
  must(softib_hw_open(ca_, &QueuePairs::kOps, nullptr, &hw));
  hw_ = hw;
  std::uint32_t pdn = 0;
  must(softib_hw_alloc_pd(hw, &pdn));
  pdn_ = pdn;
  std::uint32_t key = 0;
  must(softib_hw_create_dma_mr(hw, pdn, SOFTIB_ACCESS_LOCAL_WRITE, &key));
  key_ = key;
  const unsigned count = attributes().num_ports;
  for (unsigned number = 1; number <= count; ++number) {
    ports_.push_back(std::make_unique<Port>(hw, number, pdn, key));
  }
}

void Device::close() {
  ports_.clear();
  if (key_) {
    softib_hw_destroy_key(hw_, *key_);
  }
  if (pdn_) {
    softib_hw_free_pd(hw_, *pdn_);
  }
  if (hw_ != nullptr) {
    softib_hw_close(hw_);
  }
  softib_fabric_detach(ca_);
}

softib_hw_node_attr Device::attributes() const {
  softib_hw_node_attr attr{};
  softib_hw_query_node(hw_, &attr);
  return attr;
}

}  // namespace softib::mad
