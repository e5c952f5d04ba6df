// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What arrives at a strict QP: reads and atomics are answered late, and a message's bytes land out
// of order where its region allows it. It runs under the QP's lock, in a read section.
#pragma once

#include <softib/hw.h>

#include <cstdint>

#include "base/memory.hpp"
#include "base/work.hpp"
#include "hca/dma.hpp"
#include "hca/keys.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

class Qp;

// Sends, writes and atomics are executed in their order, IBA 9.5. But a read may fetch its bytes
// after later requests have been executed, and the requester may gather those before a result has
// reached it. Those are the entries of the table in IBA 10.8.3.3 that ask for a fence.
class StrictArrivals {
 public:
  // More than the delays of two requests can differ, and far less than any ACK timeout.
  static constexpr std::uint64_t kMostHoldNs = 2 * kMillisecondNs;
  static constexpr std::uint64_t kLateNs = 500 * kMicrosecondNs;
  static constexpr std::uint32_t kMostLateBytes = 4096;

  explicit StrictArrivals(Qp& qp) : qp_(qp) {}

  // On the way to Reset.
  void restart();

  // Until when the responder must send nothing, or 0. It owes the results between two indices.
  std::uint64_t hold(std::uint64_t time_ns, std::uint32_t serving, std::uint32_t accepted);

  // Stand for store() of an RDMA write's burst at an address, and scatter().
  void write(std::uint64_t address, std::uint32_t r_key, const KeyPin& pin, const Extent& extent,
             const Burst& burst);
  [[nodiscard]] bool scatter(const Accessor& who, SgeList sges, std::uint64_t offset,
                             Payload payload, bool ends_message, PageFault* fault);

  // Stores the bytes that are late, as it must before the next request is executed.
  void land();

 private:
  Qp& qp_;
  std::uint32_t messages_ = 0;  // That have landed out of order.

  std::uint32_t held_end_ = 0;  // The results before it have had their delay, or are having it.
  std::uint64_t held_until_ns_ = 0;

  softib_sge late_{};
  std::uint64_t late_until_ns_ = 0;
  Array<std::byte> late_bytes_;  // From the first such write on.
};

}  // namespace softib::hca
