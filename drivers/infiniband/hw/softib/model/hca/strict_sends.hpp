// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The send queue of a strict QP: requests start late, unsignalled ones keep their slots, and what
// is sent is compared with what was posted. It runs under the QP's lock, but for fingerprint().
#pragma once

#include <softib/hw.h>

#include <array>
#include <cstdint>

#include "base/memory.hpp"
#include "base/work.hpp"
#include "hca/ring.hpp"
#include "hca/wqe.hpp"
#include "wire/burst.hpp"

namespace softib::hca {

class Qp;

// A request is noted, then given its time, and then due, which lets the requester fetch it.
class StrictSends {
 public:
  // The least gives an emulated CPU the time to return from the doorbell and make its mistake.
  static constexpr std::uint64_t kLeastDelayNs = 200 * kMicrosecondNs;
  static constexpr std::uint64_t kMostDelayNs = 1000 * kMicrosecondNs;
  // A doorbell reads no more of its requests' buffers. The rest go unchecked.
  static constexpr std::uint32_t kMostReadBytes = 64U << 20;

  // Of the first bytes of a message.
  struct Fingerprint {
    std::uint32_t bytes = 0;
    std::uint32_t crc = 0;
  };

  // A copy of a slot.
  struct Post : Immovable {
    Post() { wqe.data = room.data(); }

    static_assert(SOFTIB_MAX_INLINE <= SOFTIB_MAX_SGE * sizeof(softib_sge));
    std::array<softib_sge, SOFTIB_MAX_SGE> room;
    SendWqe wqe{};
    std::uint32_t index = 0;
    bool is_settled = false;  // Its buffer must stay as it is now.
  };

  StrictSends(Qp& qp, SendRing& ring, bool signal_all)
      : qp_(qp), ring_(ring), signal_all_(signal_all) {}
  [[nodiscard]] bool allocate();

  // The requester has nothing in flight, and no slot is held.
  void restart();

  // These three note a request. The first gives false if there is none.
  [[nodiscard]] bool copy_next(Post& post);
  [[nodiscard]] Fingerprint fingerprint(const Post& post, std::uint32_t most_bytes) const;
  void note(const Post& post, Fingerprint posted);

  // Gives those that have been noted their times.
  void schedule(std::uint64_t time_ns);

  // How many may be in flight by now.
  std::uint32_t count_due(std::uint64_t time_ns);
  // When the next is due, or 0.
  [[nodiscard]] std::uint64_t deadline_ns() const;

  // A burst is leaving, with a request's bytes from an offset on.
  void compare(const SendWqe& wqe, std::uint32_t position, std::uint32_t offset, Payload payload);

  // The oldest request is done.
  void release(bool has_completion);

  // The consumer ends the QP's work. Call it in a read section.
  void abandon();

 private:
  struct Entry {
    std::uint64_t due_ns;
    Fingerprint posted;
    Fingerprint sent;
  };

  [[nodiscard]] Entry& entry(std::uint32_t index) const {
    return entries_[index & (entries_.size() - 1)];
  }
  // Whether there are requests in the ring before an index.
  [[nodiscard]] bool is_ahead(std::uint32_t index) const {
    return index - ring_.oldest() - 1 < entries_.size();
  }

  Qp& qp_;
  SendRing& ring_;
  const bool signal_all_;
  Array<Entry> entries_;

  // The ring's indices, each one past the last such request: due_ <= scheduled_ <= noted_.
  std::uint32_t due_ = 0;
  std::uint32_t scheduled_ = 0;
  std::uint32_t noted_ = 0;
  std::uint32_t reads_end_ = 0;         // Atomics too.
  std::uint32_t fenced_reads_end_ = 0;  // Those that a fence follows.

  std::uint32_t unsignalled_ = 0;  // The latest requests, in a row.
  std::uint64_t last_wr_id_ = 0;
};

}  // namespace softib::hca
