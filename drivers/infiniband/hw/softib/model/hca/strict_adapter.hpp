// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a strict adapter has that its QPs share.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "base/random.hpp"
#include "base/sync.hpp"

namespace softib::hca {

// Each choice is a function of the seed and of what it is for, never of the time or of the choices
// before it. So it is the same however the work is scheduled.
class StrictAdapter {
 public:
  StrictAdapter(std::uint64_t fabric_seed, std::uint64_t node_guid)
      : seed_(random_at(random_at(fabric_seed, 0), node_guid)) {}

  [[nodiscard]] std::uint64_t seed_for_keys() const { return random_at(seed_, 0); }
  [[nodiscard]] std::uint64_t seed_for_qpns() const { return random_at(seed_, 1); }
  [[nodiscard]] std::uint64_t seed_for_qp(std::uint32_t qpn) const { return random_at(seed_, qpn); }

  // Tells a key that has gone from one that never was, for the latest.
  void note_deregistered(std::uint32_t key) { gone_[next_gone_++ % gone_.size()].set(key); }
  [[nodiscard]] bool was_deregistered(std::uint32_t key) const {
    return key != 0 && std::ranges::any_of(gone_, [key](auto& gone) { return gone.get() == key; });
  }

 private:
  const std::uint64_t seed_;
  std::atomic<std::uint32_t> next_gone_{0};
  std::array<Relaxed<std::uint32_t>, 1000> gone_{};
};

}  // namespace softib::hca
