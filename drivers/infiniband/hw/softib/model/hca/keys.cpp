// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/keys.hpp"

#include <algorithm>

namespace softib::hca {
namespace {

constexpr std::uint32_t kTagMask = 0xff;
constexpr std::uint32_t kRemoteWrites = SOFTIB_ACCESS_REMOTE_WRITE | SOFTIB_ACCESS_REMOTE_ATOMIC;
constexpr std::uint32_t kRemoteRights = kRemoteWrites | SOFTIB_ACCESS_REMOTE_READ;
constexpr std::uint8_t kMinPageShift = 9;
constexpr std::uint8_t kMaxPageShift = 30;

// Remote writes are only granted on memory that may be written locally, IBA 10.6.3.1.
bool writes_allowed(std::uint32_t wanted, std::uint32_t region_access) {
  return (wanted & kRemoteWrites) == 0 || (region_access & SOFTIB_ACCESS_LOCAL_WRITE) != 0;
}

bool valid_region(const softib_hw_mr_params& region) {
  if (region.page_shift < kMinPageShift || region.page_shift > kMaxPageShift ||
      region.num_pages > UINT64_MAX >> region.page_shift) {
    return false;
  }
  const std::uint64_t mapped = region.num_pages << region.page_shift;
  return writes_allowed(region.access, region.access) &&
         (region.length == 0 ||
          (region.offset < mapped && region.length <= mapped - region.offset &&
           region.length - 1 <= UINT64_MAX - region.iova));
}

std::uint64_t base_address(std::uint64_t iova, std::uint32_t access) {
  return (access & SOFTIB_ACCESS_ZERO_BASED) != 0 ? 0 : iova;
}

std::uint32_t with_tag(std::uint32_t value, std::uint32_t tagged) {
  return (value & ~kTagMask) | (tagged & kTagMask);
}

}  // namespace

bool Key::try_pin() {
  std::uint32_t seen = __atomic_load_n(&state_, __ATOMIC_RELAXED);
  while ((seen & kValid) != 0 && !__atomic_compare_exchange_n(&state_, &seen, seen + 1, true,
                                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
  }
  return (seen & kValid) != 0;
}

void Key::unpin() {
  const std::uint32_t* const address = &state_;
  if (__atomic_sub_fetch(&state_, 1, __ATOMIC_ACQ_REL) == 0) {
    softib_os_wake(address);
  }
}

Error KeyTable::add(Box<Key> key, bool valid, std::uint32_t& value) {
  if (!key || !quota_for(*key).take()) {
    return Error::kNoMemory;
  }
  const Error error = table_.insert(*key, [&](std::uint32_t id) {
    // The top bit stays clear for consumers that make their next key by adding 1.
    value = key->value_ = id << 8 | (next_tag_++ & (kTagMask >> 1));
    if (valid) {
      key->validate();
    }
  });
  if (failed(error)) {
    quota_for(*key).give_back();
    return error;
  }
  give_away(std::move(key));
  return Error::kNone;
}

Error KeyTable::create_region(const softib_hw_mr_params& params, std::uint32_t& value) {
  if (!valid_region(params)) {
    return Error::kInvalid;
  }
  auto key = make_box<Key>(Alloc::kCharged, Key::Kind::kRegion, params.pdn);
  if (key) {
    key->mapping_ = {params.pages,  params.offset, base_address(params.iova, params.access),
                     params.length, params.access, params.page_shift};
  }
  return add(std::move(key), true, value);
}

Error KeyTable::create_paged_region(Space& space, std::uint32_t pdn, std::uint64_t iova,
                                    std::uint32_t access, std::uint32_t& value) {
  if (!writes_allowed(access, access) || space.length() - 1 > UINT64_MAX - iova) {
    return Error::kInvalid;
  }
  auto key = make_box<Key>(Alloc::kCharged, Key::Kind::kRegion, pdn);
  if (key) {
    key->mapping_ = {.offset = space.start(),
                     .iova = base_address(iova, access),
                     .length = space.length(),
                     .access = access,
                     .space = &space};
  }
  return add(std::move(key), true, value);
}

Error KeyTable::create_dma_region(std::uint32_t pdn, std::uint32_t access, std::uint32_t& value) {
  if (!writes_allowed(access, access)) {
    return Error::kInvalid;
  }
  auto key = make_box<Key>(Alloc::kCommand, Key::Kind::kDma, pdn);
  if (key) {
    key->mapping_ = {.length = UINT64_MAX, .access = access};
  }
  return add(std::move(key), true, value);
}

Error KeyTable::create_fast_region(std::uint32_t pdn, std::span<const std::uint64_t> pages,
                                   std::uint32_t& value) {
  if (pages.empty() || pages.size() > SOFTIB_MAX_FAST_REG_PAGES) {
    return Error::kInvalid;
  }
  auto key = make_box<Key>(Alloc::kCommand, Key::Kind::kFastRegion, pdn);
  if (!key) {
    return Error::kNoMemory;
  }
  key->staged_pages_ = pages.data();
  key->own_pages_ = Array<std::uint64_t>::make(pages.size(), Alloc::kCommand);
  return key->own_pages_.empty() ? Error::kNoMemory : add(std::move(key), false, value);
}

Error KeyTable::create_window(std::uint32_t pdn, std::uint8_t type, std::uint32_t& value) {
  if (type != 1 && type != 2) {
    return Error::kInvalid;
  }
  const Key::Kind kind = type == 1 ? Key::Kind::kType1Window : Key::Kind::kType2Window;
  return add(make_box<Key>(Alloc::kCharged, kind, pdn), false, value);
}

Error KeyTable::destroy(std::uint32_t value) {
  Key* key = nullptr;
  {
    const Guard guard(lock_);
    key = find(value);
    if (key == nullptr) {
      return Error::kInvalid;
    }
    if (key->windows_ != 0) {
      return Error::kBusy;
    }
    table_.erase(value >> 8);
    key->invalidate();
  }
  softib_os_wait_for_zero(&key->state_);
  {
    const Guard guard(lock_);
    settle(*key);
  }
  quota_for(*key).give_back();
  retire(Box<Key>(key));
  return Error::kNone;
}

KeyFault Key::refusal(const Accessor& who, const softib_sge& range, std::uint32_t rights) const {
  if (value_ != range.lkey) {
    return KeyFault::kStale;
  }
  if (kind_ != Kind::kRegion) {
    if (!is_window() && !who.kernel) {
      return KeyFault::kKernelOnly;
    }
    if (is_window() && (rights & kRemoteRights) == 0) {
      return KeyFault::kWindowAsLKey;
    }
    if (kind_ == Kind::kType2Window && qp_serial_ != who.qp_serial) {
      return KeyFault::kOtherQp;
    }
  }
  if ((mapping_.access & rights) != rights) {
    return KeyFault::kNoRight;
  }
  return mapping_.contains(range.addr, range.length) ? KeyFault::kNone : KeyFault::kOutOfBounds;
}

KeyPin KeyTable::pin(const Accessor& who, const softib_sge& range, std::uint32_t rights,
                     Extent& extent, const Demand& demand) const {
  Key* key = find_in(who.pdn, range.lkey);
  if (key == nullptr || !key->try_pin()) {
    return {};
  }
  KeyPin pinned(key);
  if (key->refusal(who, range, rights) != KeyFault::kNone) {
    return {};
  }
  const Key::Mapping& mapping = key->mapping_;
  extent = {mapping.pages, mapping.offset + (range.addr - mapping.iova),
            std::min(range.length, demand.now_bytes), mapping.page_shift};
  if (mapping.space != nullptr && extent.length != 0) [[unlikely]] {
    const bool writing = (rights & (SOFTIB_ACCESS_LOCAL_WRITE | kRemoteWrites)) != 0;
    pinned.copies_ = mapping.space->begin_copy(extent, range, writing, demand);
    if (pinned.copies_ == nullptr) {
      return {};
    }
  }
  return pinned;
}

Error KeyTable::pin_to_prefetch(std::uint32_t pdn, const softib_sge& range, softib_page_use use,
                                KeyPin& pinned) const {
  const ReadSection section;
  Key* key = find(range.lkey);
  if (key == nullptr || !key->try_pin()) {
    return Error::kNotFound;
  }
  pinned = KeyPin(key);
  const KeyFault fault = key->refusal(
      {0, pdn, false}, range, use == SOFTIB_PAGE_WRITE ? +SOFTIB_ACCESS_LOCAL_WRITE : kLocalRead);
  if (fault == KeyFault::kStale) {
    return Error::kNotFound;
  }
  if (key->pdn_ != pdn) {
    return Error::kNotPermitted;
  }
  if (key->kind_ != Key::Kind::kRegion || key->mapping_.space == nullptr) {
    return Error::kInvalid;
  }
  if (fault != KeyFault::kNone) {
    return fault == KeyFault::kNoRight ? Error::kNotPermitted : Error::kBadAddress;
  }
  return Error::kNone;
}

Error KeyTable::prefetch(std::uint32_t pdn, std::span<const softib_sge> ranges, softib_page_use use,
                         bool wait) const {
  // One bad range refuses them all.
  for (const bool checking : {true, false}) {
    for (const softib_sge& range : ranges) {
      KeyPin pinned;
      if (const Error error = pin_to_prefetch(pdn, range, use, pinned); failed(error)) {
        return error;
      }
      if (checking || range.length == 0) {
        continue;
      }
      const Key::Mapping& mapping = pinned.key_->mapping_;
      const std::uint64_t address = mapping.offset + (range.addr - mapping.iova);
      if (!wait) {
        mapping.space->prefetch_later(address, range.length, use);
      } else if (!mapping.space->prefetch_now(address, range.length, use)) {
        return Error::kBadAddress;
      }
    }
  }
  return Error::kNone;
}

KeyFault KeyTable::refusal(const Accessor& who, const softib_sge& range,
                           std::uint32_t rights) const {
  Key* key = find(range.lkey);
  if (key == nullptr || key->pdn_ != who.pdn) {
    return key == nullptr ? KeyFault::kUnknown : KeyFault::kOtherPd;
  }
  if (!key->try_pin()) {
    return KeyFault::kInvalid;
  }
  const KeyPin pinned(key);
  return key->refusal(who, range, rights);
}

void KeyTable::explain(const Accessor& who, std::span<const softib_sge> ranges,
                       std::uint32_t rights, Failure& failure) const {
  for (const softib_sge& range : ranges) {
    if (range.length != 0 && failure.key_fault == KeyFault::kNone) {
      failure.key_fault = refusal(who, range, rights);
      failure.key = range.lkey;
      failure.rights = rights;
      failure.address = range.addr;
      failure.length = range.length;
    }
  }
}

Key* KeyTable::find_in(std::uint32_t pdn, std::uint32_t value) const {
  Key* key = find(value);
  return key != nullptr && key->pdn_ == pdn ? key : nullptr;
}

// Tells whether the key is invalid and unused. A window then lets go of its region.
bool KeyTable::settle(Key& key) {
  lock_.assert_held();
  if (key.state() != 0) {
    return false;
  }
  if (key.region_ != nullptr) {
    --key.region_->windows_;
    key.region_ = nullptr;
  }
  return true;
}

KeyTable::Outcome KeyTable::register_fast(const Accessor& who, const softib_send_wqe& wr) {
  const auto& reg = wr.reg;
  const Guard guard(lock_);
  Key* key = find_in(who.pdn, reg.key);
  if (key == nullptr || key->kind_ != Key::Kind::kFastRegion || key->valid() ||
      reg.num_pages > key->own_pages_.size() ||
      !valid_region({nullptr, reg.num_pages, reg.iova, reg.length, reg.offset, who.pdn, reg.access,
                     reg.page_shift})) {
    return Outcome::kRefused;
  }
  if (!settle(*key)) {
    return Outcome::kBusy;
  }
  std::copy_n(key->staged_pages_, reg.num_pages, key->own_pages_.begin());
  key->mapping_ = {key->own_pages_.data(),
                   reg.offset,
                   base_address(reg.iova, reg.access),
                   reg.length,
                   reg.access,
                   reg.page_shift};
  key->value_ = reg.key;
  key->validate();
  return Outcome::kDone;
}

// IBA 10.6.7.2.
Key* KeyTable::bindable_region(const Key& window, const softib_send_wqe& wr) const {
  const auto& bind = wr.bind;
  Key* region = find_in(window.pdn_, bind.mr_lkey);
  if (region == nullptr || region->kind_ != Key::Kind::kRegion || region->value_ != bind.mr_lkey) {
    return nullptr;
  }
  const Key::Mapping& mapping = region->mapping_;
  const bool zero_based = (bind.access & SOFTIB_ACCESS_ZERO_BASED) != 0;
  const bool allowed = (mapping.access & SOFTIB_ACCESS_MW_BIND) != 0 &&
                       writes_allowed(bind.access, mapping.access) &&
                       mapping.contains(bind.addr, bind.length) &&
                       !(zero_based && window.kind_ == Key::Kind::kType1Window);
  return allowed ? region : nullptr;
}

KeyTable::Outcome KeyTable::bind(const Accessor& who, const softib_send_wqe& wr) {
  const auto& bind = wr.bind;
  const Guard guard(lock_);
  Key* window = find_in(who.pdn, bind.mw_rkey);
  if (window == nullptr || !window->is_window()) {
    return Outcome::kRefused;
  }
  // A type 1 window is rebound at will, and unbound by a length of 0. Type 2 must be invalidated.
  if (window->kind_ == Key::Kind::kType2Window && (window->valid() || bind.length == 0)) {
    return Outcome::kRefused;
  }
  Key* region = bind.length != 0 ? bindable_region(*window, wr) : nullptr;
  if (bind.length != 0 && region == nullptr) {
    return Outcome::kRefused;
  }

  window->invalidate();
  if (!settle(*window)) {
    return Outcome::kBusy;
  }
  window->value_ = with_tag(window->value_, bind.new_rkey);
  if (region != nullptr) {
    const Key::Mapping& whole = region->mapping_;
    window->mapping_ = {whole.pages,
                        whole.offset + (bind.addr - whole.iova),
                        base_address(bind.addr, bind.access),
                        bind.length,
                        bind.access & kRemoteRights,
                        whole.page_shift,
                        whole.space};
    window->qp_serial_ = who.qp_serial;
    window->region_ = region;
    ++region->windows_;
    window->validate();
  }
  return Outcome::kDone;
}

[[gnu::noinline]] KeyTable::Outcome KeyTable::invalidate(const Accessor& who, std::uint32_t value,
                                                         bool remote) {
  const Guard guard(lock_);
  Key* key = find_in(who.pdn, value);
  if (key == nullptr ||
      (key->kind_ != Key::Kind::kFastRegion && key->kind_ != Key::Kind::kType2Window)) {
    return Outcome::kRefused;
  }
  // A consumer whose registration was flushed invalidates a free key by the tag it would have had.
  if (key->value_ != value && (remote || key->valid())) {
    return Outcome::kRefused;
  }
  if (key->is_window() && key->qp_serial_ != who.qp_serial && (remote || key->valid())) {
    return Outcome::kRefused;
  }
  key->invalidate();
  return settle(*key) ? Outcome::kDone : Outcome::kBusy;
}

[[gnu::noinline]] bool KeyTable::settled(std::uint32_t value) {
  const Guard guard(lock_);
  Key* key = find(value);
  // A key only becomes valid again after it has settled.
  return key == nullptr || key->valid() || settle(*key);
}

}  // namespace softib::hca
