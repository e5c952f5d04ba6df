// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue, IBA 10.2.6.
#pragma once

#include <softib/hw.h>

#include <cstdint>

#include "base/sync.hpp"
#include "hca/ring.hpp"

// What C calls a Cq.
struct softib_hw_cq {};

namespace softib::hca {

class Hca;

inline constinit LockClass cq_class{"softib_cq", {}};

class Cq : public softib_hw_cq {
 public:
  enum class Push : std::uint8_t {
    kQuiet,
    kNotify,    // It was armed for this completion.
    kOverflow,  // It was full, and is in error from now on.
    kInError,
  };

  Cq(Hca& hca, const softib_hw_cq_params& params);

  [[nodiscard]] Hca& hca() const { return hca_; }
  [[nodiscard]] void* context() const { return context_; }
  [[nodiscard]] bool user() const { return user_; }

  // The caller raises the events, once it holds no lock.
  [[nodiscard]] Push push(const softib_cqe& cqe, std::uint32_t qpn, bool solicited);

  std::uint32_t capacity();

  // As softib_hw_arm_cq().
  bool arm(bool solicited_only);

  Error resize(softib_hw_resize& move);

 private:
  void disarm();

  Hca& hca_;
  void* const context_;
  const bool user_;
  bool armed_ = false;
  bool wants_any_ = false;  // It is armed for the next completion, solicited or not.
  bool in_error_ = false;
  // Entries are numbered from 1.
  std::uint64_t newest_ = 0;
  std::uint64_t newest_solicited_ = 0;
  std::uint64_t newest_notified_ = 0;  // The newest when the last notice was given.
  CompletionRing ring_;
  IrqLock lock_{cq_class};
};

}  // namespace softib::hca
