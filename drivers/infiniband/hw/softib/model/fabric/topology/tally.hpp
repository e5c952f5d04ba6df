// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Traffic that has crossed a cable one way, and is not yet in either end's counters.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "agent/counters.hpp"

namespace softib::fabric {

// Of one SL. One word, so that a hop costs one atomic step. It holds one kind of packets at a time:
// those of a lane, either unicast or multicast. Any context.
class Tally {
 public:
  // False, having added nothing, if it holds another kind or is half full.
  [[nodiscard]] bool add(const agent::Traffic& traffic) {
    const std::uint64_t kind = kind_of(traffic);
    std::uint64_t seen = word_.load(std::memory_order_relaxed);
    while ((seen & (kKindMask | kHalfFull)) == kind) {
      if (word_.compare_exchange_weak(seen, seen + amount_of(traffic), std::memory_order_relaxed))
          [[likely]] {
        return true;
      }
    }
    return false;
  }

  // Starts afresh with some traffic, which may be of no packets, and gives what it held.
  agent::Traffic replace(const agent::Traffic& traffic) {
    const std::uint64_t held =
        word_.exchange(kind_of(traffic) | amount_of(traffic), std::memory_order_relaxed);
    return {(held & ~kKindMask) >> kPacketShift, held & ((1ULL << kPacketShift) - 1), traffic.sl,
            static_cast<std::uint8_t>(held >> kVlShift), (held >> kMulticastShift & 1) != 0};
  }

  [[nodiscard]] bool empty() const {
    return (word_.load(std::memory_order_relaxed) & ~kKindMask) == 0;
  }

 private:
  // The words of data are lowest.
  static constexpr unsigned kPacketShift = 36;
  static constexpr unsigned kMulticastShift = 59;
  static constexpr unsigned kVlShift = 60;
  static constexpr std::uint64_t kKindMask = ~0ULL << kMulticastShift;
  static constexpr std::uint64_t kHalfFull =
      1ULL << (kMulticastShift - 1) | 1ULL << (kPacketShift - 1);

  static std::uint64_t kind_of(const agent::Traffic& traffic) {
    return std::uint64_t{traffic.vl} << kVlShift | std::uint64_t{traffic.multicast}
                                                       << kMulticastShift;
  }

  static std::uint64_t amount_of(const agent::Traffic& traffic) {
    return traffic.packets << kPacketShift | traffic.words;
  }

  std::atomic<std::uint64_t> word_{};
};

// Of all SLs.
class Tallies {
 public:
  // Counts packets for both ends, mostly in one atomic step.
  void add(const agent::Traffic& traffic, agent::Counters& out, agent::Counters& in) {
    Tally* found = &sl0_;
    if (const unsigned sl = traffic.sl % agent::kLevels; sl != 0) {
      auto* others = others_.get();
      found = others != nullptr ? &(*others)[sl] : nullptr;
    }
    if (found == nullptr || !found->add(traffic)) [[unlikely]] {
      start_afresh(found, traffic, out, in);
    }
  }

  // Moves them into the counters.
  void settle(agent::Counters& out, agent::Counters& in) {
    auto* others = others_.get();
    const std::uint8_t levels = others != nullptr ? agent::kLevels : 1;
    for (std::uint8_t sl = 0; sl < levels; ++sl) {
      if (Tally& each = sl == 0 ? sl0_ : (*others)[sl]; !each.empty()) {
        start_afresh(&each, {0, 0, sl, 0, false}, out, in);
      }
    }
  }

 private:
  [[gnu::noinline]] void start_afresh(Tally* found, agent::Traffic traffic, agent::Counters& out,
                                      agent::Counters& in) {
    if (found != nullptr) {
      traffic = found->replace(traffic);
    } else {
      others_.need();
    }
    if (traffic.packets != 0) {
      out.count_sent(traffic);
      in.count_received(traffic);
    }
  }

  Tally sl0_;
  Lazy<std::array<Tally, agent::kLevels>> others_;  // By SL.
};

}  // namespace softib::fabric
