// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory regions and windows, and the checks on each access to them, IBA 10.6.
#pragma once

#include <softib/hw.h>

#include <cstdint>
#include <utility>

#include "base/memory.hpp"
#include "base/sync.hpp"
#include "hca/id_table.hpp"
#include "hca/paging.hpp"
#include "port/failure.hpp"
#include "wire/payload.hpp"

namespace softib::hca {

// The QP, or its SRQ, on whose behalf a key is used.
struct Accessor {
  std::uint64_t qp_serial;  // Unlike a QPN, never reused.
  std::uint32_t pdn;
  bool kernel;
};

// A local read needs no right.
constexpr std::uint32_t kLocalRead = 0;

class Key : public Retirable {
 public:
  enum class Kind : std::uint8_t { kRegion, kDma, kFastRegion, kType1Window, kType2Window };

  Key(Kind kind, std::uint32_t pdn) : Retirable{}, kind_(kind), pdn_(pdn) {}

 private:
  friend class KeyPin;
  friend class KeyTable;

  // Changes only under the table's lock, while the key is invalid and no copy is in progress.
  struct Mapping {
    const std::uint64_t* pages = nullptr;
    std::uint64_t offset = 0;  // Of the first byte within the pages.
    std::uint64_t iova = 0;
    std::uint64_t length = 0;
    std::uint32_t access = 0;
    std::uint8_t page_shift = 0;
    Space* space = nullptr;  // On demand: has the pages, and offset is an address in it.

    [[nodiscard]] bool contains(std::uint64_t address, std::uint64_t size) const {
      return address >= iova && size <= length && address - iova <= length - size;
    }
  };

  // The other bits of state_ count the copies in progress.
  static constexpr std::uint32_t kValid = 1U << 31;

  [[nodiscard]] bool is_window() const {
    return kind_ == Kind::kType1Window || kind_ == Kind::kType2Window;
  }
  [[nodiscard]] std::uint32_t state() const { return __atomic_load_n(&state_, __ATOMIC_ACQUIRE); }
  [[nodiscard]] bool valid() const { return (state() & kValid) != 0; }
  void validate() { __atomic_store_n(&state_, kValid, __ATOMIC_RELEASE); }
  void invalidate() { __atomic_fetch_and(&state_, ~kValid, __ATOMIC_ACQ_REL); }
  [[nodiscard]] bool try_pin();
  void unpin();
  // Of a key that is pinned.
  [[nodiscard]] KeyFault refusal(const Accessor& who, const softib_sge& range,
                                 std::uint32_t rights) const;

  const Kind kind_;
  const std::uint32_t pdn_;
  std::uint32_t state_ = 0;
  std::uint32_t value_ = 0;  // As the consumer knows it; changes along with the mapping.
  Mapping mapping_;

  std::uint32_t windows_ = 0;    // A region: those bound to it.
  Key* region_ = nullptr;        // A window: what it is bound to.
  std::uint64_t qp_serial_ = 0;  // A type 2 window: the QP that bound it.

  const std::uint64_t* staged_pages_ = nullptr;  // A fast region: the provider's list,
  Array<std::uint64_t> own_pages_;               // and the copy that is in force.
};

// Keeps a key's memory in place during a copy. Empty if the access was refused.
class KeyPin {
 public:
  KeyPin() = default;
  explicit KeyPin(Key* pinned) : key_(pinned) {}
  KeyPin(const KeyPin&) = delete;
  KeyPin& operator=(const KeyPin&) = delete;
  KeyPin(KeyPin&& other) noexcept
      : key_(std::exchange(other.key_, nullptr)), copies_(std::exchange(other.copies_, nullptr)) {}
  KeyPin& operator=(KeyPin&& other) noexcept {
    std::swap(key_, other.key_);
    std::swap(copies_, other.copies_);
    return *this;
  }
  ~KeyPin() {
    if (key_ != nullptr) {
      if (copies_ != nullptr) [[unlikely]] {
        PageTable::end_copy(copies_);
      }
      key_->unpin();
    }
  }

  explicit operator bool() const { return key_ != nullptr; }

  // Whether a message's bytes may land in any order. Only pinned pages are sure to wait for them.
  [[nodiscard]] bool relaxed() const {
    return (key_->mapping_.access & SOFTIB_ACCESS_RELAXED_ORDERING) != 0 && copies_ == nullptr;
  }

 private:
  friend class KeyTable;

  Key* key_ = nullptr;
  std::uint32_t* copies_ = nullptr;  // On demand: keeps the pages too.
};

inline constinit LockClass keys_class{"softib_keys", {}};

class KeyTable {
 public:
  // Of an operation that a send queue runs. None of them sleeps: kBusy means that copies through
  // the key's old mapping are still ending, and asks for the same call again.
  enum class Outcome : std::uint8_t { kDone, kBusy, kRefused };

  void shuffle(std::uint64_t seed) { table_.shuffle(seed); }

  Error create_region(const softib_hw_mr_params& params, std::uint32_t& value);
  Error create_paged_region(Space& space, std::uint32_t pdn, std::uint64_t iova,
                            std::uint32_t access, std::uint32_t& value);
  Error create_dma_region(std::uint32_t pdn, std::uint32_t access, std::uint32_t& value);
  Error create_fast_region(std::uint32_t pdn, std::span<const std::uint64_t> pages,
                           std::uint32_t& value);
  Error create_window(std::uint32_t pdn, std::uint8_t type, std::uint32_t& value);
  Error destroy(std::uint32_t value);

  // Checks key, PD, rights and bounds, and finds the bytes that are needed now. Call it in a read
  // section.
  KeyPin pin(const Accessor& who, const softib_sge& range, std::uint32_t rights, Extent& extent,
             const Demand& demand = {}) const;

  Paging& paging() { return paging_; }
  Error prefetch(std::uint32_t pdn, std::span<const softib_sge> ranges, softib_page_use use,
                 bool wait) const;

  // After pin() has refused one of some ranges: says which, and why. Call it in a read section.
  [[gnu::cold]] void explain(const Accessor& who, std::span<const softib_sge> ranges,
                             std::uint32_t rights, Failure& failure) const;

  Outcome register_fast(const Accessor& who, const softib_send_wqe& wr);
  Outcome bind(const Accessor& who, const softib_send_wqe& wr);
  Outcome invalidate(const Accessor& who, std::uint32_t value, bool remote);

  // After invalidate() gave kBusy: whether those copies have ended. Invalidates nothing.
  [[nodiscard]] bool settled(std::uint32_t value);

 private:
  Error add(Box<Key> key, bool valid, std::uint32_t& value);
  Quota& quota_for(const Key& key) { return key.is_window() ? window_quota_ : region_quota_; }
  [[nodiscard]] Key* find(std::uint32_t value) const { return table_.find(value >> 8); }
  [[nodiscard]] Key* find_in(std::uint32_t pdn, std::uint32_t value) const;
  [[nodiscard]] Key* bindable_region(const Key& window, const softib_send_wqe& wr) const;
  [[nodiscard]] KeyFault refusal(const Accessor& who, const softib_sge& range,
                                 std::uint32_t rights) const;
  Error pin_to_prefetch(std::uint32_t pdn, const softib_sge& range, softib_page_use use,
                        KeyPin& pinned) const;
  bool settle(Key& key);

  SpinLock lock_{keys_class};  // Held to change any key, and to take one out of the table.
  Quota region_quota_{SOFTIB_MAX_MR};
  Quota window_quota_{SOFTIB_MAX_MW};
  std::uint8_t next_tag_ = 0;
  IdTable<Key> table_{SOFTIB_MAX_MR + SOFTIB_MAX_MW};
  Paging paging_;
};

}  // namespace softib::hca
