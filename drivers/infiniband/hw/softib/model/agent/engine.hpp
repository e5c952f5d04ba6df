// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The management agent engine, which answers a request from a table of handlers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/managed.hpp"
#include "wire/mad.hpp"

namespace softib::agent {

// A request and its reply. Handlers run under the fabric's mutex, and may sleep.
struct Call {
  [[nodiscard]] std::uint32_t modifier() const { return request.attribute_modifier.get(); }

  template <typename T>
  [[nodiscard]] T attribute() const {
    return request.read<T>(data_offset);
  }

  template <typename T>
  MadStatus answer(const T& attribute) {
    reply.write(data_offset, attribute);
    return MadStatus::kOk;
  }

  ManagedNode& node;
  const Mad& request;
  Mad& reply;
  std::uint8_t port;  // Where the request arrived.
  std::uint16_t slid;
  bool has_m_key;  // It needs none, or has been found to carry the right one.
  std::size_t data_offset = 0;
};

struct ClassVersion {
  MadClass mgmt_class;
  std::uint8_t version;

  friend constexpr bool operator==(const ClassVersion&, const ClassVersion&) = default;
};

// A Get's handler fills the attribute. A Set's handler only makes the change, or none if it fails:
// the Get's handler then fills the reply with what is in force.
struct Handler {
  ClassVersion service;
  Method method;
  Attr attribute;
  MadStatus (*function)(Call& call);
};

constexpr bool keys_are_unique(std::span<const Handler> handlers) {
  for (std::size_t i = 0; i < handlers.size(); ++i) {
    for (const Handler& other : handlers.first(i)) {
      if (other.service == handlers[i].service && other.method == handlers[i].method &&
          other.attribute == handlers[i].attribute) {
        return false;
      }
    }
  }
  return true;
}

struct Agent {
  std::span<const Handler> handlers;
  std::size_t data_offset;
  std::size_t data_bytes;
  // If there is one, it sees each request first, and false drops it.
  bool (*admit)(Call& call) = nullptr;

  [[nodiscard]] const Handler* find(const Mad& request, Method method) const;
};

// True if the call's reply has been written, whatever its status; false if none is due.
bool serve(const Agent& agent, Call& call);

}  // namespace softib::agent
