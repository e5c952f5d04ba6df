// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work requests, once copied out of a ring and checked.
#pragma once

#include <softib/ring.h>

#include <cstdint>
#include <span>

namespace softib::hca {

using Status = softib_wc_status;
using SgeList = std::span<const softib_sge>;

struct SendWqe {
  softib_send_wqe wr;
  softib_sge* data;  // Private room for its SGEs or its inline bytes.
  std::uint64_t first_psn;
  std::uint32_t packets;  // PSNs that it takes.
  std::uint32_t length;
  std::uint32_t ah_num;  // Stands for wr.ud.av on a user's UD QP.
  Status status;
  bool executed;  // A local operation has had its effect.

  [[nodiscard]] std::uint64_t end_psn() const { return first_psn + packets; }
  [[nodiscard]] SgeList sges() const { return {data, wr.num_sge}; }
  [[nodiscard]] bool has_flag(softib_send_flags flag) const { return (wr.flags & flag) != 0; }

  [[nodiscard]] bool is_local() const {
    return wr.opcode == SOFTIB_WR_LOCAL_INV || wr.opcode == SOFTIB_WR_BIND_MW ||
           wr.opcode == SOFTIB_WR_REG_MR;
  }

  [[nodiscard]] bool is_atomic() const {
    return wr.opcode == SOFTIB_WR_ATOMIC_CMP_AND_SWP || wr.opcode == SOFTIB_WR_ATOMIC_FETCH_AND_ADD;
  }

  [[nodiscard]] bool is_read_or_atomic() const {
    return wr.opcode == SOFTIB_WR_RDMA_READ || is_atomic();
  }
};

struct RecvWqe {
  std::uint64_t wr_id;
  softib_sge* data;  // Private room for its SGEs.
  std::uint64_t length;
  std::uint32_t num_sge;
  Status status;

  [[nodiscard]] SgeList sges() const { return {data, num_sge}; }
};

}  // namespace softib::hca
