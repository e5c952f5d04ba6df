// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/held_datagrams.hpp"

namespace softib::hca {

[[gnu::noinline]] bool HeldDatagrams::push(const Burst& burst, std::uint16_t p_key_index) {
  const std::uint32_t length = burst.payload.length();
  auto held = count_ < SOFTIB_MAX_HELD_PER_QP ? make_box<Datagram>(Alloc::kNoWait) : nullptr;
  if (!held) {
    return false;
  }
  held->bytes = Array<std::byte>::make(length, Alloc::kNoWait);
  if (held->bytes.size() != length || !adapter_quota_.take()) {
    return false;
  }
  burst.payload.copy_to(held->bytes.data());
  held->extent = Extent::at(held->bytes.data(), length);
  held->burst = burst;
  held->burst.payload = Payload(held->extent);
  held->p_key_index = p_key_index;
  datagrams_.push_back(*give_away(std::move(held)));
  ++count_;
  return true;
}

[[gnu::noinline]] void HeldDatagrams::pop() {
  const Box<Datagram> owner(datagrams_.pop_front());
  --count_;
  adapter_quota_.give_back();
}

void HeldDatagrams::clear() {
  while (!empty()) {
    pop();
  }
}

}  // namespace softib::hca
