// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/counters.hpp"

#include "base/work.hpp"

namespace softib::agent {

void Counters::count_sent(std::uint64_t packets, std::uint64_t words, bool multicast) {
  add(SOFTIB_COUNTER_XMIT_DATA, words);
  add(SOFTIB_COUNTER_XMIT_PKTS, packets);
  add(multicast ? SOFTIB_COUNTER_MULTICAST_XMIT_PKTS : SOFTIB_COUNTER_UNICAST_XMIT_PKTS, packets);
}

void Counters::count_received(std::uint64_t packets, std::uint64_t words, bool multicast) {
  add(SOFTIB_COUNTER_RCV_DATA, words);
  add(SOFTIB_COUNTER_RCV_PKTS, packets);
  add(multicast ? SOFTIB_COUNTER_MULTICAST_RCV_PKTS : SOFTIB_COUNTER_UNICAST_RCV_PKTS, packets);
}

std::uint64_t Counters::get(softib_counter counter) {
  catch_up(counter);
  return values_[counter].get();
}

void Counters::set(softib_counter counter, std::uint64_t value) {
  if (growth_) {
    set_rate(counter, (*growth_)[counter].per_second);
  }
  values_[counter].set(value);
}

bool Counters::prepare_rates() {
  if (!growth_) {
    growth_ = make_box<std::array<Growth, SOFTIB_COUNTER_COUNT>>(Alloc::kNoIo);
  }
  return growth_ != nullptr;
}

void Counters::set_rate(softib_counter counter, std::uint64_t per_second) {
  catch_up(counter);
  if (growth_) {
    (*growth_)[counter] = {per_second, now_ns(), 0};
  }
}

void Counters::catch_up(softib_counter counter) {
  if (!growth_) {
    return;
  }
  Growth& growth = (*growth_)[counter];
  const std::uint64_t rate = growth.per_second;
  const std::uint64_t elapsed_ns = now_ns() - growth.since_ns;
  const std::uint64_t part_ns = elapsed_ns % kSecondNs;

  // The rate times the time, in pieces that fit 64 bits.
  std::uint64_t total = 0;
  if (__builtin_mul_overflow(rate, elapsed_ns / kSecondNs, &total)) {
    total = std::numeric_limits<std::uint64_t>::max();
  }
  total =
      saturating_sum(total, rate / kSecondNs * part_ns + rate % kSecondNs * part_ns / kSecondNs);
  add(counter, total - growth.credited);
  growth.credited = total;
}

}  // namespace softib::agent
