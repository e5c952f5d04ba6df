// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/managed.hpp"

#include "agent/sampler.hpp"
#include "agent/transactions.hpp"

namespace softib::agent {

namespace {

constinit LockClass fabric_class{"softib_fabric", {}};

}  // namespace

Common::Common() : started_ns(now_ns()), mutex(fabric_class) {}

ManagedNode::ManagedNode() = default;
ManagedNode::~ManagedNode() = default;

Transactions* ManagedNode::need_transactions() { return transactions_.need(*this); }

}  // namespace softib::agent
