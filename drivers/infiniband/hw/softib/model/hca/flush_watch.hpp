// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// User space posts receives without a doorbell, and a QP in Error must flush them. So an adapter
// looks at the rings of all such QPs, on one timer: soon after any change, and then less often.
#pragma once

#include <softib/ring.h>

#include <cstdint>

#include "base/list.hpp"
#include "base/sync.hpp"
#include "base/work.hpp"
#include "hca/ring.hpp"

namespace softib::hca {

inline constinit LockClass flush_watch_class{"softib_flush_watch", {}};

class FlushWatch {
 public:
  struct Entry : Listed<Entry> {
    Entry(const RecvRing& receives, Work& flush)
        : ring(receives.header()),
          mask(receives.slots() - 1),
          spare(receives.spare()),
          work(flush) {}

    const softib_ring_header* const ring;
    const std::uint32_t mask;
    const std::uint32_t spare;
    Work& work;  // Queued when the ring isn't empty.
  };

  ~FlushWatch() { work_.stop(); }

  // The entry may be watched already.
  void look_soon(Entry& entry);
  // Or not at all. Afterwards its ring and its work are left alone.
  void forget(Entry& entry);

 private:
  void on_work();
  void set_timer(std::uint64_t period_ns);

  SpinLock lock_{flush_watch_class};
  List<Entry> entries_;
  std::uint32_t count_ = 0;
  std::uint64_t period_ns_ = 0;
  TimedWork work_{Work::calling<&FlushWatch::on_work>(this)};
};

}  // namespace softib::hca
