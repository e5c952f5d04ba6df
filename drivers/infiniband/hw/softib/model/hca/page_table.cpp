// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/page_table.hpp"

#include <algorithm>

namespace softib::hca {
namespace {

constinit LockClass page_table_class{"softib_pages", {}};
constinit LockClass page_removal_class{"softib_page_removal", {}};

PageRange common_pages(PageRange one, PageRange other) {
  return {std::max(one.first, other.first), std::min(one.end, other.end)};
}

template <typename T>
void free_all(List<T>& list) {
  while (T* item = list.pop_front()) {
    const Box<T> owner(item);
  }
}

}  // namespace

PageTable::Attempt::Attempt(PageTable& table, PageRange pages) : table_(table), pages_(pages) {
  const Guard guard(table_.lock_);
  table_.attempts_.push_back(*this);
}

PageTable::Attempt::~Attempt() {
  const Guard guard(table_.lock_);
  unlink();
}

PageRange PageTable::Leaf::share_of(PageRange pages) const {
  return common_pages(pages, {first(), first() + rights.size()});
}

PageTable::PageTable(std::uint64_t most_pages)
    : removal_mutex_(page_removal_class),
      lock_(page_table_class),
      buckets_(Array<List<Leaf>>::make(std::min(most_pages / kLeafPages + 1, kMaxBuckets),
                                       Alloc::kCharged)) {}

PageTable::~PageTable() {
  for (List<Leaf>& leaves : buckets_) {
    free_all(leaves);
  }
}

// The numbers of the leaves that have entries for some pages.
PageRange PageTable::leaves_with(PageRange pages) {
  return {(pages.first - std::min<std::uint64_t>(pages.first, kOverlap)) / kLeafPages,
          (pages.end - 1) / kLeafPages + 1};
}

PageTable::Leaf* PageTable::find(std::uint64_t number) const {
  const List<Leaf>& leaves = bucket(number);
  Leaf* leaf = leaves.front();
  while (leaf != nullptr && leaf->number != number) {
    leaf = leaves.next(*leaf);
  }
  return leaf;
}

PageTable::Found PageTable::begin_copy(PageRange pages, Right right) {
  const Guard guard(lock_);
  const Leaf* leaf = find(pages.first / kLeafPages);
  if (leaf == nullptr) {
    return {.missing = pages.first};
  }
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (leaf->rights[page - leaf->first()] < right) {
      return {.missing = page};
    }
  }
  __atomic_fetch_add(&copies_[current_], 1, __ATOMIC_RELAXED);
  return {&leaf->addresses[pages.first - leaf->first()], &copies_[current_]};
}

void PageTable::end_copy(std::uint32_t* copies) {
  if (__atomic_sub_fetch(copies, 1, __ATOMIC_ACQ_REL) == 0) {
    softib_os_wake(copies);
  }
}

PageTable::Added PageTable::add(const Attempt& attempt, std::span<const std::uint64_t> addresses,
                                Right right, std::uint64_t& gained) {
  const std::uint64_t first = attempt.pages_.first;
  const PageRange numbers = leaves_with({first, first + addresses.size()});
  Box<Leaf> spare;
  for (std::uint64_t number = numbers.first; number < numbers.end;) {
    {
      const Guard guard(lock_);
      if (attempt.spoiled_) {
        return Added::kSpoiled;
      }
      Leaf* leaf = find(number);
      if (leaf == nullptr && spare) {
        leaf = give_away(std::move(spare));
        leaf->number = number;
        bucket(number).push_back(*leaf);
      }
      if (leaf != nullptr) {
        gained += fill(*leaf, first, addresses, right);
        ++number;
        continue;
      }
    }
    spare = make_box<Leaf>(Alloc::kCharged);
    if (!spare) {
      return Added::kNoMemory;
    }
  }
  return Added::kDone;
}

std::uint64_t PageTable::fill(Leaf& leaf, std::uint64_t first,
                              std::span<const std::uint64_t> addresses, Right right) {
  const PageRange share = leaf.share_of({first, first + addresses.size()});
  std::uint64_t gained = 0;
  for (std::uint64_t page = share.first; page < share.end; ++page) {
    const std::uint64_t index = page - leaf.first();
    // A page that is present can't have moved, and a copy may be reading its address.
    if (leaf.rights[index] == Right::kNone) {
      leaf.addresses[index] = addresses[page - first];
      ++leaf.present;
    }
    gained += leaf.rights[index] < right && index < kLeafPages ? 1 : 0;
    leaf.rights[index] = std::max(leaf.rights[index], right);
  }
  return gained;
}

std::uint64_t PageTable::remove(PageRange pages) {
  // One that finds its pages gone must still wait for the copies that an earlier removal waits for.
  const Guard one_at_a_time(removal_mutex_);
  {
    const Guard guard(lock_);
    for (Attempt* each = attempts_.front(); each != nullptr; each = attempts_.next(*each)) {
      each->spoiled_ = each->spoiled_ || !common_pages(each->pages_, pages).empty();
    }
  }

  const PageRange numbers = leaves_with(pages);
  List<Leaf> emptied;
  std::uint64_t lost = 0;
  bool changed = false;
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(numbers.size(), buckets_.size()); ++i) {
    changed = clear(bucket(numbers.first + i), pages, emptied, lost) || changed;
  }
  if (changed) {
    wait_for_copies();
  }
  free_all(emptied);
  return lost;
}

// Tells whether any entry was there.
bool PageTable::clear(List<Leaf>& leaves, PageRange pages, List<Leaf>& emptied,
                      std::uint64_t& lost) {
  const Guard guard(lock_);
  bool changed = false;
  for (Leaf* next = leaves.front(); next != nullptr;) {
    Leaf& leaf = *std::exchange(next, leaves.next(*next));
    const PageRange share = leaf.share_of(pages);
    for (std::uint64_t page = share.first; page < share.end; ++page) {
      const std::uint64_t index = page - leaf.first();
      if (std::exchange(leaf.rights[index], Right::kNone) != Right::kNone) {
        changed = true;
        lost += index < kLeafPages ? 1 : 0;
        --leaf.present;
      }
    }
    if (leaf.present == 0) {
      leaf.unlink();
      emptied.push_back(leaf);
    }
  }
  return changed;
}

void PageTable::wait_for_copies() {
  std::uint32_t* earlier = nullptr;
  {
    const Guard guard(lock_);
    earlier = &copies_[current_];
    current_ ^= 1;
    __atomic_store_n(&copies_[current_], kCurrent, __ATOMIC_RELAXED);
    __atomic_fetch_and(earlier, ~kCurrent, __ATOMIC_RELAXED);
  }
  softib_os_wait_for_zero(earlier);
}

}  // namespace softib::hca
