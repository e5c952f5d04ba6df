// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's instances.
#pragma once

#include "agent/engine.hpp"

namespace softib::agent {

extern const Agent kSma;
extern const Agent kPma;
extern const Agent kVendorAgent;  // Classes 0x09 and 0x0a.
extern const Agent kIbpingAgent;
extern const Agent kCongestionAgent;

// Only a timed fabric has congestion.
inline bool is_for_congestion_agent(const ManagedNode& node, const Mad& mad) {
  return mad.mgmt_class == MadClass::kCongestion && !node.congestion.empty();
}

// The vendor agent stands in for a class that has none, and so calls it unsupported.
inline const Agent& agent_for(const ManagedNode& node, const Mad& request) {
  if (request.is_smp()) {
    return kSma;
  }
  if (request.mgmt_class == MadClass::kPerf) {
    return kPma;
  }
  if (is_for_congestion_agent(node, request)) {
    return kCongestionAgent;
  }
  return request.mgmt_class == MadClass::kIbping ? kIbpingAgent : kVendorAgent;
}

// Whether an attached CA leaves a MAD to its host.
inline bool is_for_software(const ManagedNode& node, const Mad& mad) {
  if (mad.method != Method::kGet && mad.method != Method::kSet &&
      !(mad.is_smp() && mad.method == Method::kTrapRepress)) {
    return true;
  }
  if (mad.is_smp()) {
    return mad.attribute() == Attr::kSmInfo ||
           (mad.attribute() >= Attr::kFirstVendorSmp && kSma.find(mad, Method::kGet) == nullptr);
  }
  return mad.mgmt_class != MadClass::kPerf && mad.mgmt_class != MadClass::kVendorPing &&
         mad.mgmt_class != MadClass::kVendorInfo && !is_for_congestion_agent(node, mad);
}

// PortInfo's and ClassPortInfo's RespTimeValue: 268 ms, since an agent may wait for a worker.
constexpr std::uint8_t kRespTimeValue = 16;

}  // namespace softib::agent
