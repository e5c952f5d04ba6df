// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/engine.hpp"

#include <algorithm>

namespace softib::agent {
namespace {

// LID-routed and directed SMPs share their handlers.
ClassVersion service_of(const Mad& mad) {
  return {mad.is_directed() ? MadClass::kSubn : mad.mgmt_class, mad.class_version};
}

// IBA 13.4.7 says which of the statuses a miss gets.
MadStatus why_unsupported(const Agent& agent, const Mad& request) {
  const ClassVersion service = service_of(request);
  bool has_class = false;
  bool has_version = false;
  for (const Handler& handler : agent.handlers) {
    has_class = has_class || handler.service.mgmt_class == service.mgmt_class;
    has_version = has_version || handler.service == service;
  }
  if (request.base_version != Mad::kBaseVersion || (has_class && !has_version)) {
    return MadStatus::kBadVersion;
  }
  return request.method == Method::kGet || request.method == Method::kSet
             ? MadStatus::kUnsupportedAttribute
             : MadStatus::kUnsupportedMethod;
}

bool expects_reply(Method method) {
  return method != Method::kSend && method != Method::kTrap && method != Method::kTrapRepress;
}

}  // namespace

const Handler* Agent::find(const Mad& request, Method method) const {
  if (request.base_version != Mad::kBaseVersion) {
    return nullptr;
  }
  const ClassVersion service = service_of(request);
  const Attr attribute = request.attribute();
  for (const Handler& handler : handlers) {
    if (handler.attribute == attribute && handler.method == method && handler.service == service) {
      return &handler;
    }
  }
  return nullptr;
}

bool serve(const Agent& agent, Call& call) {
  const Mad& request = call.request;
  if (request.is_response() || (agent.admit != nullptr && !agent.admit(call))) {
    return false;
  }
  call.data_offset = agent.data_offset;
  call.reply = request;
  std::fill_n(&call.reply.at(agent.data_offset), agent.data_bytes, 0);

  const Handler* handler = agent.find(request, request.method);
  const MadStatus status =
      handler != nullptr ? handler->function(call) : why_unsupported(agent, request);
  if (handler != nullptr && request.method == Method::kSet) {
    agent.find(request, Method::kGet)->function(call);
  }

  call.reply.method = request.method == Method::kSet
                          ? Method::kGetResp
                          : static_cast<Method>(static_cast<unsigned>(request.method) | 0x80);
  call.reply.status.set(static_cast<std::uint16_t>(status) |
                        (request.is_directed() ? Mad::kReturning : 0));
  return expects_reply(request.method);
}

}  // namespace softib::agent
