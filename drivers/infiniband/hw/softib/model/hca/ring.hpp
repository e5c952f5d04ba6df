// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The adapter's end of the rings in ring.h. Nothing else in the model knows the user ABI.
//
// A user can rewrite all of a ring at any time. So sizes and the adapter's own index are private,
// the other index is masked, and a slot is copied before it is checked.
#pragma once

#include <softib/hw.h>

#include <cstddef>
#include <cstdint>

#include "base/check.hpp"
#include "hca/wqe.hpp"

namespace softib::hca {

class Ring {
 public:
  Ring() = default;
  Ring(const softib_hw_ring& memory, bool user)
      : header_(memory.header),
        mask_(memory.slots - 1),
        spare_(memory.spare),
        log2_slot_size_(memory.log2_slot_size),
        user_(user) {}

  // Entries that it can hold.
  [[nodiscard]] std::uint32_t capacity() const { return mask_ - spare_; }
  [[nodiscard]] std::uint32_t slots() const { return mask_ + 1; }
  [[nodiscard]] std::uint32_t spare() const { return spare_; }
  [[nodiscard]] bool user() const { return user_; }

 protected:
  static bool fits(const softib_hw_ring& memory, std::size_t entry_bytes, std::uint32_t most);

  [[nodiscard]] std::byte* slot(std::uint32_t index) const {
    return reinterpret_cast<std::byte*>(header_ + 1) +
           (static_cast<std::size_t>(index & mask_) << log2_slot_size_);
  }

  static std::uint32_t load(const std::uint32_t& index) {
    return __atomic_load_n(&index, __ATOMIC_ACQUIRE);
  }
  void store(std::uint32_t& index, std::uint32_t value) const {
    __atomic_store_n(&index, value & mask_, __ATOMIC_RELEASE);
  }

  // A step of a move, of the entries from an index on. Each keeps its index, before masking.
  Error move_to(softib_hw_resize& move, std::uint32_t from, std::uint32_t count);

  softib_ring_header* header_ = nullptr;
  std::uint32_t mask_ = 0;
  std::uint32_t spare_ = 0;
  std::uint8_t log2_slot_size_ = 0;
  bool user_ = false;
};

// A ring that the adapter consumes.
class WorkRing : public Ring {
 public:
  WorkRing() = default;
  WorkRing(const softib_hw_ring& memory, bool user) : Ring(memory, user) { release(0); }

  // The index of the oldest entry, which only grows.
  [[nodiscard]] std::uint32_t oldest() const { return consumer_; }

  // Entries posted and not yet released.
  [[nodiscard]] std::uint32_t posted() const {
    return (load(header_->producer) - consumer_) & mask_;
  }

  // Gives the oldest slots back. That comes before their completions show.
  void release(std::uint32_t count = 1) {
    consumer_ += count;
    store(header_->consumer, consumer_ - spare_);
  }

  // Is done with the oldest entry, but keeps its slot until the next release.
  void pass() { ++consumer_; }

  void discard_all() { release(posted()); }

 protected:
  std::uint32_t consumer_ = 0;
};

class SendRing : public WorkRing {
 public:
  explicit SendRing(const softib_hw_qp_params& params)
      : WorkRing(params.send_ring, params.user),
        max_sge_(params.max_send_sge),
        max_inline_(params.max_inline),
        datagram_(params.type != SOFTIB_QPT_RC && params.type != SOFTIB_QPT_UC) {}

  static bool valid(const softib_hw_qp_params& params);

  // The room that SendWqe::data needs, in SGEs.
  [[nodiscard]] std::uint32_t data_sges() const;

  // Copies the entry that is this far past the oldest. Sets wr, data, length, ah_num and status.
  void read(std::uint32_t position, SendWqe& wqe) const;

  // ibv_post_send() fills the slot after the last before it finds the ring full. So a mark in a
  // free slot, this far past the oldest, shows later whether a post was refused at that index. The
  // kernel's posts leave no such trace.
  void mark(std::uint32_t position);
  [[nodiscard]] bool may_have_refused(std::uint32_t index) const;

 private:
  std::uint32_t read_user_header(const std::byte* entry, SendWqe& wqe) const;

  std::uint32_t max_sge_;
  std::uint32_t max_inline_;
  bool datagram_;
};

enum class Take : std::uint8_t { kEmpty, kTooShort, kTaken, kTakenAndLimitReached };

class RecvRing : public WorkRing {
 public:
  RecvRing() = default;
  RecvRing(const softib_hw_ring& memory, std::uint32_t max_sge, bool user)
      : WorkRing(memory, user), max_sge_(max_sge) {}

  static bool valid(const softib_hw_ring& memory, std::uint32_t max_sge, bool user);

  // Copies and releases the oldest entry. A sound one of fewer bytes than are needed stays.
  [[nodiscard]] Take take(RecvWqe& wqe, std::uint64_t needed_bytes = 0);

  [[nodiscard]] const softib_ring_header* header() const { return header_; }

  Error resize(softib_hw_resize& move);

 private:
  std::uint32_t max_sge_ = 0;
};

class CompletionRing : public Ring {
 public:
  using Ring::Ring;

  static bool valid(const softib_hw_ring& memory, bool user);

  // Catches up with the consumer, and returns how many entries it has yet to take.
  std::uint32_t unconsumed();

  // False if the ring is full.
  [[nodiscard]] bool push(const softib_cqe& cqe, std::uint32_t qpn);

  Error resize(softib_hw_resize& move);

 private:
  std::uint32_t producer_ = 0;
  std::uint32_t consumer_seen_ = 0;
};

}  // namespace softib::hca
