// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/managed.hpp"

#include "agent/transactions.hpp"

namespace softib::agent {

ManagedNode::~ManagedNode() { const Box<Transactions> owned(transactions()); }

Transactions* ManagedNode::need_transactions() {
  Transactions* present = transactions();
  if (present != nullptr) {
    return present;
  }
  void* memory = allocate(sizeof(Transactions), Alloc::kNoWait);
  if (memory == nullptr) {
    return nullptr;
  }
  auto* made = new (memory) Transactions(*this);
  if (transactions_.compare_exchange_strong(present, made, std::memory_order_acq_rel)) {
    return made;
  }
  // Another CPU was first. Ours was never used, and its destructor would sleep.
  softib_os_free(memory);
  return present;
}

}  // namespace softib::agent
