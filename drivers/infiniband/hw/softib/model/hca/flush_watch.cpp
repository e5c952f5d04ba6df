// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/flush_watch.hpp"

#include <algorithm>

namespace softib::hca {
namespace {

constexpr std::uint64_t kShortestWatchNs = kMillisecondNs;
constexpr std::uint64_t kLongestWatchNs = 128 * kMillisecondNs;
// Many rings are looked at less often.
constexpr std::uint64_t kWatchNsPerRing = 32 * kMicrosecondNs;
constexpr std::uint32_t kRingsPerLock = 256;

// Only a hint, since the user can write both indices.
bool seems_posted(const FlushWatch::Entry& entry) {
  return __atomic_load_n(&entry.ring->producer, __ATOMIC_RELAXED) !=
         ((__atomic_load_n(&entry.ring->consumer, __ATOMIC_RELAXED) + entry.spare) & entry.mask);
}

}  // namespace

void FlushWatch::look_soon(Entry& entry) {
  const Guard guard(lock_);
  if (!entry.linked()) {
    entries_.push_back(entry);
    ++count_;
  }
  set_timer(kShortestWatchNs);
}

void FlushWatch::forget(Entry& entry) {
  const Guard guard(lock_);
  if (entry.linked()) {
    entry.unlink();
    --count_;
  }
}

// The list turns round, so that it can change between two holds of the lock.
void FlushWatch::on_work() {
  for (std::uint32_t seen = 0;; softib_os_yield()) {
    const Guard guard(lock_);
    for (const std::uint32_t end = std::min(seen + kRingsPerLock, count_); seen < end; ++seen) {
      Entry& entry = *entries_.pop_front();
      entries_.push_back(entry);
      if (seems_posted(entry)) {
        entry.work.queue();
      }
    }
    if (seen >= count_) {
      work_.check_timer();
      return set_timer(2 * period_ns_);
    }
  }
}

void FlushWatch::set_timer(std::uint64_t period_ns) {
  period_ns_ = std::min(std::max(period_ns, count_ * kWatchNsPerRing), kLongestWatchNs);
  if (count_ != 0) {
    work_.queue_by(now_ns() + period_ns_);
  }
}

}  // namespace softib::hca
