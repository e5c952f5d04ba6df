// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/paging.hpp"

#include <algorithm>
#include <array>

namespace softib::hca {
namespace {

constexpr std::uint8_t kMaxHostPageShift = 16;

// A write to a shared page spoils its own first attempt, as the host then replaces the page.
constexpr std::uint32_t kMostAttempts = 8;

}  // namespace

[[gnu::noinline]] void PageFault::forget() {
  const Guard guard(paging_.lock);
  if (linked()) {
    unlink();
  }
  pending_.set(false);
  failed_ = false;
}

void PageFault::explain(Failure& failure) const {
  const Guard guard(paging_.lock);
  if (failed_ && failure.key_fault == KeyFault::kNone) {
    failure.key_fault = KeyFault::kUnmapped;
    failure.key = request_.key;
    failure.address = request_.address;
  }
}

// The lock keeps the QP, which takes it to forget() before it goes.
void PageFault::finish() {
  paging_.lock.assert_held();
  unlink();
  pending_.set(false);
  qp_.resume();
}

bool Space::valid(const softib_hw_space_params& params) {
  return params.page_shift >= PageTable::kMinPageShift && params.page_shift <= kMaxHostPageShift &&
         params.length != 0 && params.length <= UINT64_MAX - params.start;
}

Space::Space(Paging& paging, const softib_hw_space_params& params)
    : paging_(paging), params_(params), table_(params.length >> params.page_shift) {
  ++paging_.spaces;
}

Space::~Space() {
  --paging_.spaces;
  const Guard guard(paging_.lock);
  while (PageFault* fault = faults_.front()) {
    fault->finish();
  }
  while (Prefetch* prefetch = prefetches_.pop_front()) {
    const Box<Prefetch> owner(prefetch);
  }
}

PageRange Space::pages_of(std::uint64_t address, std::uint64_t length) const {
  return {address >> params_.page_shift, ((address + length - 1) >> params_.page_shift) + 1};
}

[[gnu::noinline]] std::uint32_t* Space::begin_copy(Extent& extent, const softib_sge& range,
                                                   bool writing, const Demand& demand) {
  if (extent.length > kBurstBytes) {
    return nullptr;
  }
  const std::uint8_t shift = params_.page_shift;
  const PageRange pages = pages_of(extent.start, extent.length);
  const PageTable::Found found =
      table_.begin_copy(pages, writing ? PageTable::Right::kWrite : PageTable::Right::kRead);
  if (found.copies != nullptr) {
    extent = {found.addresses, extent.start - (pages.first << shift), extent.length, shift};
  } else if (demand.fault != nullptr) {
    const std::uint64_t wanted =
        std::min<std::uint64_t>(std::clamp(demand.soon_bytes, extent.length, kMostAheadBytes),
                                start() + length() - extent.start);
    const std::uint64_t before = std::max(found.missing << shift, extent.start) - extent.start;
    begin_fault(*demand.fault, {{found.missing, pages_of(extent.start, wanted).end},
                                range.addr + before,
                                range.lkey,
                                writing ? SOFTIB_PAGE_WRITE : SOFTIB_PAGE_READ});
  }
  return found.copies;
}

// If another is pending, this one comes again when that has ended.
void Space::begin_fault(PageFault& fault, const PageFault::Request& request) {
  const Guard guard(paging_.lock);
  const PageFault::Request& last = fault.request_;
  if (fault.failed_ && last.key == request.key && last.use == request.use &&
      last.pages.first == request.pages.first) {
    return;
  }
  fault.postponed_ = true;
  if (!fault.linked()) {
    fault.request_ = request;
    fault.failed_ = false;
    fault.pending_.set(true);
    faults_.push_back(fault);
    params_.pager->interrupt(params_.context);
  }
}

void Space::serve() {
  if (!serve_fault()) {
    serve_prefetch();
  }
  const Guard guard(paging_.lock);
  if (!faults_.empty() || !prefetches_.empty()) {
    params_.pager->interrupt(params_.context);
  }
}

bool Space::serve_fault() {
  PageFault::Request request;
  {
    const Guard guard(paging_.lock);
    if (faults_.empty()) {
      return false;
    }
    request = faults_.front()->request_;
  }
  // A later page that can't be had gets a fault of its own, if it is ever needed.
  const bool failed = get(request.pages, request.use, faulted_) == 0;

  // The QP may have stopped waiting, or gone.
  const Guard guard(paging_.lock);
  if (PageFault* fault = faults_.front(); fault != nullptr && fault->request_ == request) {
    fault->failed_ = failed;
    fault->finish();
  }
  return true;
}

void Space::serve_prefetch() {
  Box<Prefetch> prefetch;
  {
    const Guard guard(paging_.lock);
    prefetch.reset(prefetches_.pop_front());
  }
  if (!prefetch) {
    return;
  }
  PageRange& rest = prefetch->pages;
  const PageRange part{rest.first,
                       std::min(rest.end, rest.first + (kMostAheadBytes >> params_.page_shift))};
  rest.first = get(part, prefetch->use, prefetched_) == part.size() ? part.end : rest.end;
  if (rest.empty()) {
    prefetch_quota_.give_back();
    return;
  }
  const Guard guard(paging_.lock);
  prefetches_.push_back(*give_away(std::move(prefetch)));
}

bool Space::prefetch_now(std::uint64_t address, std::uint32_t length, softib_page_use use) {
  const PageRange pages = pages_of(address, length);
  return get(pages, use, prefetched_) == pages.size();
}

// It is only advice, so it may be dropped.
void Space::prefetch_later(std::uint64_t address, std::uint32_t length, softib_page_use use) {
  auto prefetch = make_box<Prefetch>(Alloc::kCharged);
  if (prefetch && prefetch_quota_.take()) {
    prefetch->pages = pages_of(address, length);
    prefetch->use = use;
    const Guard guard(paging_.lock);
    prefetches_.push_back(*give_away(std::move(prefetch)));
    params_.pager->interrupt(params_.context);
  }
}

// Tells how many pages come before the first that can't be had.
std::uint64_t Space::get(PageRange pages, softib_page_use use,
                         std::atomic<std::uint64_t>& counter) {
  PageRange rest = pages;
  while (!rest.empty()) {
    std::uint64_t gained = 0;
    const std::uint32_t count =
        get_batch({rest.first, std::min(rest.end, rest.first + SOFTIB_PAGE_IN_BATCH)}, use, gained);
    counter.fetch_add(gained, std::memory_order_relaxed);
    if (count == 0 && use != SOFTIB_PAGE_READ_IF_RESIDENT) {
      break;
    }
    rest.first += std::max(count, 1U);
    softib_os_yield();
  }
  return rest.first - pages.first;
}

// Pages that the host keeps taking away count as got, and lost again.
[[gnu::noinline]] std::uint32_t Space::get_batch(PageRange pages, softib_page_use use,
                                                 std::uint64_t& gained) {
  const auto right = use == SOFTIB_PAGE_WRITE ? PageTable::Right::kWrite : PageTable::Right::kRead;
  std::array<std::uint64_t, SOFTIB_PAGE_IN_BATCH> addresses{};
  std::uint32_t count = 0;
  auto added = PageTable::Added::kSpoiled;
  for (std::uint32_t i = 0; i < kMostAttempts && added == PageTable::Added::kSpoiled; ++i) {
    const PageTable::Attempt attempt(table_, pages);
    count = params_.pager->page_in(params_.context, pages.first << params_.page_shift,
                                   static_cast<std::uint32_t>(pages.size()), use, addresses.data());
    if (count == 0) {
      return 0;
    }
    added = table_.add(attempt, std::span(addresses).first(count), right, gained);
  }
  return added != PageTable::Added::kNoMemory ? count : 0;
}

void Space::unmap(std::uint64_t first, std::uint64_t last) {
  const PageRange pages{first >> params_.page_shift, (last >> params_.page_shift) + 1};
  invalidated_.fetch_add(table_.remove(pages), std::memory_order_relaxed);
}

softib_hw_space_counters Space::counters() const {
  return {faulted_.load(std::memory_order_relaxed), prefetched_.load(std::memory_order_relaxed),
          invalidated_.load(std::memory_order_relaxed)};
}

}  // namespace softib::hca
