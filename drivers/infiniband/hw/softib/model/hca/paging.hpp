// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand paging: who waits for which pages, and how they are got from the host.
#pragma once

#include <softib/paging.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/list.hpp"
#include "base/sync.hpp"
#include "hca/id_table.hpp"
#include "hca/page_table.hpp"
#include "port/failure.hpp"
#include "port/port.hpp"

// What C calls a Space.
struct softib_hw_space {};

namespace softib::hca {

inline constinit LockClass paging_class{"softib_paging", {}};

// What the spaces and the QPs of one adapter share.
struct Paging {
  [[nodiscard]] bool in_use() const { return spaces.load(std::memory_order_relaxed) != 0; }

  SpinLock lock{paging_class};  // Guards the faults and the lists of them. Inside Qp::lock_.
  Quota held_datagrams{SOFTIB_MAX_HELD};
  std::atomic<std::uint32_t> spaces{0};
};

// The pages that a QP's requester, or its responder, is waiting for. Call it under the QP's lock.
class PageFault : public Listed<PageFault> {
 public:
  PageFault(Paging& paging, Sender& qp) : paging_(paging), qp_(qp) {}

  // After an access has failed: whether it only lacked a page, and should be tried again once
  // nothing is pending. The QP is woken then.
  [[nodiscard]] bool postponed() { return std::exchange(postponed_, false); }
  [[nodiscard]] bool pending() const { return pending_.get(); }

  // Stops waiting, and forgets a page that couldn't be had.
  void forget();

  // Names such a page, unless a key is at fault.
  void explain(Failure& failure) const;

 private:
  friend class Space;

  struct Request {
    PageRange pages;
    std::uint64_t address = 0;  // In the first page, as the key's users know it.
    std::uint32_t key = 0;
    softib_page_use use{};

    bool operator==(const Request&) const = default;
  };

  void finish();

  Paging& paging_;
  Sender& qp_;
  Request request_;
  bool failed_ = false;  // The request's first page can't be had.
  Relaxed<bool> pending_;
  bool postponed_ = false;
};

// What an access needs of an on-demand region. A pinned one has everything.
struct Demand {
  PageFault* fault = nullptr;            // Null if a missing page is just refused.
  std::uint32_t now_bytes = UINT32_MAX;  // How much of the range is copied now, up to kBurstBytes.
  std::uint32_t soon_bytes = 0;          // How much, from its start, is worth getting in one go.
};

class Space : public softib_hw_space, Immovable {
 public:
  static bool valid(const softib_hw_space_params& params);
  Space(Paging& paging, const softib_hw_space_params& params);
  ~Space();
  [[nodiscard]] bool allocated() const { return table_.allocated(); }

  [[nodiscard]] std::uint64_t start() const { return params_.start; }
  [[nodiscard]] std::uint64_t length() const { return params_.length; }

  // Turns an extent of the process's addresses into one of pages, and gives what
  // PageTable::end_copy() takes. Null if a page is missing. The range is the extent as the key's
  // user named it. Never sleeps.
  std::uint32_t* begin_copy(Extent& extent, const softib_sge& range, bool writing,
                            const Demand& demand);

  // These have their rules in paging.h.
  void serve();
  void unmap(std::uint64_t first, std::uint64_t last);
  [[nodiscard]] bool prefetch_now(std::uint64_t address, std::uint32_t length, softib_page_use use);
  void prefetch_later(std::uint64_t address, std::uint32_t length, softib_page_use use);
  [[nodiscard]] softib_hw_space_counters counters() const;

 private:
  struct Prefetch : Listed<Prefetch> {
    PageRange pages;
    softib_page_use use{};
  };

  // The most that a fault gets beyond what is missing, and that a prefetch gets between faults.
  static constexpr std::uint32_t kMostAheadBytes = 4U << 20;

  [[nodiscard]] PageRange pages_of(std::uint64_t address, std::uint64_t length) const;
  void begin_fault(PageFault& fault, const PageFault::Request& request);
  bool serve_fault();
  void serve_prefetch();
  std::uint64_t get(PageRange pages, softib_page_use use, std::atomic<std::uint64_t>& counter);
  std::uint32_t get_batch(PageRange pages, softib_page_use use, std::uint64_t& gained);

  Paging& paging_;
  const softib_hw_space_params params_;
  PageTable table_;
  List<PageFault> faults_;
  List<Prefetch> prefetches_;
  Quota prefetch_quota_{SOFTIB_MAX_PREFETCHES};
  std::atomic<std::uint64_t> faulted_{0};
  std::atomic<std::uint64_t> prefetched_{0};
  std::atomic<std::uint64_t> invalidated_{0};
};

}  // namespace softib::hca
