// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A shared receive queue, IBA 10.2.9.
#pragma once

#include <softib/hw.h>

#include <cstdint>

#include "base/sync.hpp"
#include "hca/ring.hpp"

// What C calls an Srq.
struct softib_hw_srq {};

namespace softib::hca {

class Hca;

inline constinit LockClass srq_class{"softib_srq", {}};

class Srq : public softib_hw_srq {
 public:
  Srq(Hca& hca, const softib_hw_srq_params& params);

  [[nodiscard]] Hca& hca() const { return hca_; }
  [[nodiscard]] void* context() const { return context_; }
  [[nodiscard]] std::uint32_t pdn() const { return pdn_; }
  [[nodiscard]] std::uint32_t max_sge() const { return max_sge_; }
  [[nodiscard]] bool user() const { return user_; }

  // The caller raises the limit event, once it holds no lock.
  [[nodiscard]] Take take(RecvWqe& wqe, std::uint64_t needed_bytes);

  // Either may be null.
  Error modify(softib_hw_resize* move, const std::uint32_t* limit);
  std::uint32_t limit();

 private:
  Hca& hca_;
  void* const context_;
  const std::uint32_t pdn_;
  const std::uint32_t max_sge_;
  const bool user_;
  std::uint32_t limit_ = 0;
  RecvRing ring_;
  IrqLock lock_{srq_class};
};

}  // namespace softib::hca
