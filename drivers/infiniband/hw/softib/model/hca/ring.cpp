// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "hca/ring.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>
#include <utility>

namespace softib::hca {
namespace {

constexpr std::uint8_t kMaxLog2SlotSize = 12;
constexpr std::uint8_t kUnknownOpcode = 0xff;

// The most that a resize copies at a time, which it does with interrupts off.
constexpr std::uint32_t kMoveStepBytes = 64 * 1024;

// The fence keeps the compiler from reading the ring again in place of the copy.
void copy_in(void* to, const std::byte* from, std::size_t size_bytes) {
  __builtin_memcpy(to, from, size_bytes);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

template <typename T>
T copy_in(const std::byte* from) {
  T value;
  copy_in(&value, from, sizeof(T));
  return value;
}

// The library's own total can't be trusted, and wr_set_sge_list() of rdma-core 44 gets it wrong.
std::uint64_t copy_sges(softib_sge* to, const std::byte* from, std::uint32_t count) {
  std::uint64_t length = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    to[i] = copy_in<softib_sge>(from + i * sizeof(softib_sge));
    length += to[i].length;
  }
  return length;
}

std::size_t send_header_bytes(bool user) {
  return user ? sizeof(softib_user_send_wqe) : sizeof(softib_send_wqe);
}

std::size_t recv_header_bytes(bool user) {
  return user ? sizeof(softib_user_recv_wqe) : sizeof(softib_recv_wqe);
}

softib_user_cqe to_user(const softib_cqe& cqe, std::uint32_t qpn) {
  std::uint32_t flags = cqe.flags & ~SOFTIB_WC_WITH_INV;
  if ((cqe.flags & SOFTIB_WC_WITH_INV) != 0) {
    flags |= SOFTIB_USER_WC_WITH_INV;
  }
  return {.wr_id = cqe.wr_id,
          .status = cqe.status,
          .opcode = cqe.opcode,
          .vendor_err = 0,
          .byte_len = cqe.byte_len,
          .ex = cqe.ex,
          .qp_num = qpn,
          .src_qp = cqe.src_qp,
          .wc_flags = flags,
          .pkey_index = cqe.pkey_index,
          .slid = cqe.slid,
          .sl = cqe.sl,
          .dlid_path_bits = cqe.dlid_path_bits,
          .port_num = cqe.port,
          .reserved = 0};
}

}  // namespace

bool Ring::fits(const softib_hw_ring& memory, std::size_t entry_bytes, std::uint32_t most) {
  return memory.header != nullptr && memory.slots >= 2 &&
         (memory.slots & (memory.slots - 1)) == 0 && memory.slots - 1 <= most &&
         memory.spare < memory.slots - 1 && memory.log2_slot_size <= kMaxLog2SlotSize &&
         entry_bytes <= std::size_t{1} << memory.log2_slot_size;
}

Error Ring::move_to(softib_hw_resize& move, std::uint32_t from, std::uint32_t count) {
  const Ring next(move.ring, user_);
  if (count > next.capacity()) {
    return Error::kInvalid;
  }
  // The consumer may have passed what was copied.
  if (!std::exchange(move.begun, true) || move.copied - from > count) {
    move.copied = from;
  }
  const std::uint8_t log2_bytes = std::min(log2_slot_size_, next.log2_slot_size_);
  for (std::uint32_t left = kMoveStepBytes >> log2_bytes; move.copied != from + count; --left) {
    if (left == 0) {
      return Error::kAgain;
    }
    __builtin_memcpy(next.slot(move.copied), slot(move.copied), std::size_t{1} << log2_bytes);
    ++move.copied;
  }
  *this = next;
  store(header_->consumer, from);
  store(header_->producer, from + count);
  return Error::kNone;
}

bool SendRing::valid(const softib_hw_qp_params& params) {
  const std::size_t data_bytes =
      std::max<std::size_t>(params.max_send_sge * sizeof(softib_sge), params.max_inline);
  return params.max_send_sge <= SOFTIB_MAX_SGE && params.max_inline <= SOFTIB_MAX_INLINE &&
         fits(params.send_ring, send_header_bytes(params.user) + data_bytes, SOFTIB_MAX_WR);
}

std::uint32_t SendRing::data_sges() const {
  const std::uint32_t for_inline = (max_inline_ + sizeof(softib_sge) - 1) / sizeof(softib_sge);
  return std::max({max_sge_, for_inline, 1U});
}

// Returns the number of SGEs that the entry claims.
std::uint32_t SendRing::read_user_header(const std::byte* entry, SendWqe& wqe) const {
  // Each field is read once, and no others: the entry is mostly padding.
  const auto& user = *reinterpret_cast<const volatile softib_user_send_wqe*>(entry);
  const std::uint32_t opcode = user.opcode;
  const std::uint32_t num_sge = user.dma.num_sge;
  const std::uint32_t length = user.dma.length;

  softib_send_wqe& wr = wqe.wr;
  wr.wr_id = user.wr_id;
  // Only ibv_wr_atomic_write() lays an atomic write out, with its word inline.
  const bool known =
      opcode <= SOFTIB_WR_SEND_WITH_INV ||
      (opcode == SOFTIB_WR_ATOMIC_WRITE && num_sge == 0 && length == sizeof(std::uint64_t));
  wr.opcode = known ? opcode : kUnknownOpcode;
  wr.flags = static_cast<std::uint8_t>(user.send_flags);
  wr.ex = user.ex;
  wr.inline_length = length;
  // wr_set_inline_data() of rdma-core 44 doesn't set the flag.
  if (num_sge == 0 && length != 0) {
    wr.flags |= SOFTIB_SEND_INLINE;
  }

  if (datagram_) {
    wr.ud = {{}, user.ud.remote_qpn, user.ud.remote_qkey, 0};
    wqe.ah_num = user.ud.ah_num;
  } else if (wqe.is_atomic()) {
    const auto& atomic = user.atomic;
    wr.rdma = {atomic.remote_addr, atomic.compare_add, atomic.swap, atomic.rkey};
  } else if (wr.opcode == SOFTIB_WR_BIND_MW) {
    const auto& mw = user.mw;
    wr.bind = {mw.addr, mw.length, mw.mr_lkey, mw.mw_rkey, mw.rkey, mw.access};
  } else {
    wr.rdma = {user.rdma.remote_addr, 0, 0, user.rdma.rkey};
  }
  return num_sge;
}

void SendRing::read(std::uint32_t position, SendWqe& wqe) const {
  const std::byte* entry = slot(consumer_ + position);
  std::uint32_t num_sge = 0;
  if (user_) {
    num_sge = read_user_header(entry, wqe);
  } else {
    wqe.wr = copy_in<softib_send_wqe>(entry);
    num_sge = wqe.wr.num_sge;
  }
  wqe.wr.num_sge = 0;
  wqe.length = 0;
  wqe.status = SOFTIB_WC_SUCCESS;
  if (wqe.is_local()) {
    return;
  }

  const std::byte* data = entry + send_header_bytes(user_);
  if (wqe.has_flag(SOFTIB_SEND_INLINE)) {
    // Every slot has room for an atomic write's word, whatever the QP's inline limit.
    static_assert(sizeof(softib_user_send_wqe) + 8 <= std::bit_ceil(sizeof(softib_user_send_wqe)));
    const bool word = user_ && wqe.wr.opcode == SOFTIB_WR_ATOMIC_WRITE;
    if (wqe.wr.inline_length > (word ? sizeof(std::uint64_t) : max_inline_) ||
        wqe.is_read_or_atomic()) {
      wqe.status = SOFTIB_WC_LOC_QP_OP_ERR;
      return;
    }
    wqe.length = wqe.wr.inline_length;
    copy_in(wqe.data, data, wqe.length);
    return;
  }

  if (num_sge > max_sge_) {
    wqe.status = SOFTIB_WC_LOC_QP_OP_ERR;
    return;
  }
  const std::uint64_t length = copy_sges(wqe.data, data, num_sge);
  if (length > SOFTIB_MAX_MESSAGE_BYTES) {
    wqe.status = SOFTIB_WC_LOC_LEN_ERR;
    return;
  }
  wqe.wr.num_sge = static_cast<std::uint8_t>(num_sge);
  wqe.length = static_cast<std::uint32_t>(length);
}

void SendRing::mark(std::uint32_t position) {
  if (user_) {
    const std::uint32_t opcode = kUnknownOpcode;
    __builtin_memcpy(slot(consumer_ + position) + offsetof(softib_user_send_wqe, opcode), &opcode,
                     sizeof(opcode));
  }
}

bool SendRing::may_have_refused(std::uint32_t index) const {
  return !user_ || copy_in<std::uint32_t>(slot(index) + offsetof(softib_user_send_wqe, opcode)) !=
                       kUnknownOpcode;
}

bool RecvRing::valid(const softib_hw_ring& memory, std::uint32_t max_sge, bool user) {
  return max_sge <= SOFTIB_MAX_SGE &&
         fits(memory, recv_header_bytes(user) + max_sge * sizeof(softib_sge), SOFTIB_MAX_WR);
}

Take RecvRing::take(RecvWqe& wqe, std::uint64_t needed_bytes) {
  if (posted() == 0) {
    return Take::kEmpty;
  }
  const std::byte* entry = slot(consumer_);
  if (user_) {
    const auto header = copy_in<softib_user_recv_wqe>(entry);
    wqe.wr_id = header.wr_id;
    wqe.num_sge = header.dma.num_sge;
  } else {
    const auto header = copy_in<softib_recv_wqe>(entry);
    wqe.wr_id = header.wr_id;
    wqe.num_sge = header.num_sge;
  }
  wqe.status = SOFTIB_WC_SUCCESS;
  if (wqe.num_sge > max_sge_) {
    wqe.status = SOFTIB_WC_LOC_QP_OP_ERR;
    wqe.num_sge = 0;
  }
  wqe.length = copy_sges(wqe.data, entry + recv_header_bytes(user_), wqe.num_sge);
  if (wqe.status == SOFTIB_WC_SUCCESS && wqe.length < needed_bytes) {
    return Take::kTooShort;
  }
  release();
  return Take::kTaken;
}

Error RecvRing::resize(softib_hw_resize& move) {
  const Error error =
      valid(move.ring, max_sge_, user_) ? move_to(move, consumer_, posted()) : Error::kInvalid;
  if (!failed(error)) {
    release(0);
  }
  return error;
}

bool CompletionRing::valid(const softib_hw_ring& memory, bool user) {
  return fits(memory, user ? sizeof(softib_user_cqe) : sizeof(softib_cqe), SOFTIB_MAX_CQE);
}

std::uint32_t CompletionRing::unconsumed() {
  const std::uint32_t consumer = load(header_->consumer);
  // Before rdma-core 55, ibv_end_poll() after an empty ibv_next_poll() takes the consumer past the
  // producer. That is no overflow: carry on from where the consumer will look next.
  if (((consumer - consumer_seen_) & mask_) > ((producer_ - consumer_seen_) & mask_)) {
    producer_ = consumer;
  }
  consumer_seen_ = consumer;
  return (producer_ - consumer) & mask_;
}

bool CompletionRing::push(const softib_cqe& cqe, std::uint32_t qpn) {
  if (unconsumed() >= capacity()) {
    return false;
  }
  if (user_) {
    new (slot(producer_)) softib_user_cqe(to_user(cqe, qpn));
  } else {
    __builtin_memcpy(slot(producer_), &cqe, sizeof(cqe));
  }
  store(header_->producer, ++producer_);
  return true;
}

Error CompletionRing::resize(softib_hw_resize& move) {
  const std::uint32_t count = unconsumed();
  consumer_seen_ = producer_ - count;
  return valid(move.ring, user_) ? move_to(move, consumer_seen_, count) : Error::kInvalid;
}

}  // namespace softib::hca
