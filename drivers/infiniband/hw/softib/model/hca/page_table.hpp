// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The pages of a process that the adapter may touch just now. They come and go under traffic.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/list.hpp"
#include "base/memory.hpp"
#include "base/sync.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

// Pages by number: an address shifted right.
struct PageRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool empty() const { return first >= end; }
  [[nodiscard]] std::uint64_t size() const { return end - first; }
  bool operator==(const PageRange&) const = default;
};

// It holds no reference to a page: the host calls remove() before it takes one away.
class PageTable : Immovable {
 public:
  static constexpr std::uint8_t kMinPageShift = 12;

  enum class Right : std::uint8_t { kNone, kRead, kWrite };

  // An attempt to get pages from the host, which a removal of any of them meanwhile spoils.
  class Attempt : public Listed<Attempt> {
   public:
    Attempt(PageTable& table, PageRange pages);
    ~Attempt();

   private:
    friend class PageTable;

    PageTable& table_;
    const PageRange pages_;
    bool spoiled_ = false;
  };

  enum class Added : std::uint8_t { kDone, kSpoiled, kNoMemory };

  // With copies, the addresses are good until end_copy(). Without, a page is missing.
  struct Found {
    const std::uint64_t* addresses = nullptr;
    std::uint32_t* copies = nullptr;
    std::uint64_t missing = 0;
  };

  explicit PageTable(std::uint64_t most_pages);
  ~PageTable();
  [[nodiscard]] bool allocated() const { return !buckets_.empty(); }

  // Takes the pages of at most kBurstBytes. These never sleep.
  Found begin_copy(PageRange pages, Right right);
  static void end_copy(std::uint32_t* copies);

  // Adds the attempt's first pages, and counts those that are new or have a new right.
  Added add(const Attempt& attempt, std::span<const std::uint64_t> addresses, Right right,
            std::uint64_t& gained);

  // Waits for the copies that may use the pages, and tells how many there were. Allocates nothing.
  std::uint64_t remove(PageRange pages);

 private:
  // A leaf repeats the start of the next, so that the pages of a burst are in one array, as those
  // of a pinned region are. With that it fills 4 KiB.
  static constexpr std::uint32_t kOverlap = kBurstBytes >> kMinPageShift;
  static constexpr std::uint32_t kLeafPages = 432;

  struct Leaf : Listed<Leaf> {
    [[nodiscard]] std::uint64_t first() const { return number * kLeafPages; }
    // Those of some pages that it has entries for.
    [[nodiscard]] PageRange share_of(PageRange pages) const;

    std::uint64_t number = 0;
    std::uint32_t present = 0;
    std::array<std::uint64_t, kLeafPages + kOverlap> addresses{};
    std::array<Right, kLeafPages + kOverlap> rights{};
  };

  // The other bits of an element of copies_ count them.
  static constexpr std::uint32_t kCurrent = 1U << 31;
  static constexpr std::uint64_t kMaxBuckets = 1024;

  static PageRange leaves_with(PageRange pages);
  static std::uint64_t fill(Leaf& leaf, std::uint64_t first,
                            std::span<const std::uint64_t> addresses, Right right);
  [[nodiscard]] List<Leaf>& bucket(std::uint64_t number) const {
    return buckets_[number % buckets_.size()];
  }
  [[nodiscard]] Leaf* find(std::uint64_t number) const;
  bool clear(List<Leaf>& leaves, PageRange pages, List<Leaf>& emptied, std::uint64_t& lost);
  void wait_for_copies();

  Mutex removal_mutex_;
  SpinLock lock_;  // Guards the rest. It is the innermost of the adapter's.
  Array<List<Leaf>> buckets_;
  List<Attempt> attempts_;
  // A removal waits for one count while new copies go to the other, so neither holds up the other.
  std::array<std::uint32_t, 2> copies_{kCurrent, 0};
  std::uint32_t current_ = 0;
};

}  // namespace softib::hca
