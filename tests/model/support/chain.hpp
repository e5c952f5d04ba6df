// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Real adapters on a real fabric, with no subnet manager and no test framework.
#pragma once

#include <softib/fabric.h>

#include <array>
#include <memory>
#include <string_view>

#include "support/driver.hpp"

namespace softib::driver {

// Nodes 0 and 1 are CAs, on port 1 of the first switch and on port 2 of the last. Node 2 is an
// unattached CA on port 3 of the first, and port 4 of each is free. Node n has LID n + 1.
class Chain {
 public:
  static constexpr std::uint32_t kFirstSwitch = 3;

  explicit Chain(std::uint32_t switches = 1, const softib_fabric_defaults& defaults = {});
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain();

  // Gives out LIDs and routes, and makes each link Active. Opening an adapter undoes that.
  void activate() const;
  void route(std::uint32_t node, std::uint16_t dlid, std::uint8_t port) const;

  [[nodiscard]] softib_fabric* fabric() const { return fabric_.get(); }
  softib_ca* attach(std::uint32_t node);

  [[nodiscard]] softib_port_state state(softib_port_id port) const;
  [[nodiscard]] std::uint64_t counter(softib_port_id port, softib_counter which) const;
  // Of drops or failures, by the reason's name.
  [[nodiscard]] std::uint64_t count(softib_port_id port, std::string_view reason) const;
  void set_fault(softib_port_id port, const softib_fault& fault) const;

 private:
  std::unique_ptr<softib_fabric, void (*)(softib_fabric*)> fabric_{nullptr, softib_fabric_destroy};
  std::vector<softib_ca*> attached_;
};

// An adapter with a QP, its CQ and some memory.
struct Station {
  Station(Chain& chain, std::uint32_t node, softib_qp_type type, std::uint32_t memory_bytes);

  const std::uint16_t lid;
  softib_ca* const ca;
  Adapter adapter;
  Cq cq{adapter, 255};
  Mr mr;
  Qp qp;
};

// Two stations at the ends of a chain, connected.
struct Line {
  explicit Line(softib_qp_type type = SOFTIB_QPT_RC, std::uint32_t switches = 1,
                std::uint32_t memory_bytes = 64 * 1024,
                const softib_fabric_defaults& defaults = {});

  // From any state, at an MTU of 4096.
  void reconnect();

  Chain chain;
  Station a;
  Station b;
};

}  // namespace softib::driver
