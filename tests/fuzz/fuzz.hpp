// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the fuzzers share. Each takes one input, and aborts if a rule is broken.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <span>

#include "fabric/topology/fabric.hpp"
#include "support/chain.hpp"
#include "support/host.hpp"
#include "support/sim.hpp"

namespace softib::fuzz {

using namespace driver;

class Input : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  [[nodiscard]] bool more() { return remaining_bytes() != 0; }
  bool flag() { return ConsumeBool(); }
  std::uint32_t below(std::size_t limit) {
    return ConsumeIntegralInRange<std::uint32_t>(0, limit - 1);
  }

  // Mostly the value that would be right, and else any.
  template <typename T>
  T usually(T right) {
    return below(8) != 7 ? right : ConsumeIntegral<T>();
  }

  // Overwrites a few of some bytes.
  void scribble(std::span<std::uint8_t> bytes);
};

void require(bool holds, const char* rule);

// Two adapters with connected QPs, and beside each QP's memory some that nothing may touch.
class Victim : public Line {
 public:
  explicit Victim(Input& input, std::uint32_t switches = 1, bool timed = false);
  ~Victim();

  fabric::Port& port(softib_port_id id);
  // Gives b's QP work to answer for, and a way out of the Error state.
  void keep_busy(Input& input);
  // The bytes of a packet that is more or less what b's QP expects.
  Bytes make_packet(Input& input);

  const Mr near_secret{a.adapter, 64, {.pdn = a.adapter.alloc_pd()}};
  const Mr far_secret{b.adapter, 64, {.access = 0}};
};

void packets(Input& input);
void mads(Input& input);
void rings(Input& input);
void frames(Input& input);
void clients(Input& input);
void topologies(Input& input);

}  // namespace softib::fuzz
