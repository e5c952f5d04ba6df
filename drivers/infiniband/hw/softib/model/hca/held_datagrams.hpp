// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Datagrams that wait, in order, for the pages of a receive. Their senders can't be told to retry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/list.hpp"
#include "base/memory.hpp"
#include "hca/paging.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

class HeldDatagrams {
 public:
  struct Datagram : Listed<Datagram> {
    Burst burst;
    Extent extent;
    Array<std::byte> bytes;
    std::uint16_t p_key_index = 0;
  };

  explicit HeldDatagrams(Paging& paging) : adapter_quota_(paging.held_datagrams) {}

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] const Datagram& front() const { return *datagrams_.front(); }

  // Copies one, or tells that there is no room. Never sleeps.
  [[nodiscard]] bool push(const Burst& burst, std::uint16_t p_key_index);
  void pop();
  // Must be called before the end.
  void clear();

 private:
  Quota& adapter_quota_;
  List<Datagram> datagrams_;
  std::uint32_t count_ = 0;
};

}  // namespace softib::hca
