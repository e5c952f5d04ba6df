// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// QP0 and QP1 of a port, over hw.h.
#pragma once

#include <softib/hw.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <system_error>
#include <vector>

#include "base/work.hpp"
#include "mad/rules.hpp"
#include "wire/grh.hpp"

namespace softib::mad {

// Throws for a negative errno.
inline void must(int error) {
  if (error != 0) {
    throw std::system_error(-error, std::generic_category());
  }
}

// A Work that stops when it goes.
template <typename Base = Work>
struct Scoped : Base {
  using Base::Base;
  ~Scoped() { this->stop(); }
};

struct Packet {
  Mad mad;
  Address peer;
  std::uint8_t qpn;  // The port's own.
};

// The program's end of a ring of ring.h.
template <typename Entry, std::uint32_t kSlots>
class Queue {
 public:
  softib_hw_ring ring() { return {&header_, kSlots, kLog2SlotBytes, 0}; }

  [[nodiscard]] std::uint32_t used() const {
    return (header_.producer - header_.consumer) % kSlots;
  }
  [[nodiscard]] std::uint32_t room() const { return kSlots - 1 - used(); }

  Entry& next_in() { return slots_[header_.producer].entry; }
  void push() { header_.producer = (header_.producer + 1) % kSlots; }
  Entry pop() {
    const Entry entry = slots_[header_.consumer].entry;
    header_.consumer = (header_.consumer + 1) % kSlots;
    return entry;
  }

 private:
  static constexpr std::uint8_t kLog2SlotBytes = std::bit_width(sizeof(Entry) - 1);

  union Slot {
    std::array<std::byte, std::size_t{1} << kLog2SlotBytes> bytes;
    Entry entry;
  };

  softib_ring_header header_{};
  std::array<Slot, kSlots> slots_{};
};

class QueuePairs : Immovable {
 public:
  // Packets that wait to be sent, and that wait for the receiver. More are lost.
  static constexpr std::size_t kMaxWaiting = 16384;

  // For softib_hw_open().
  static const softib_hw_ops kOps;

  // The receiver is called by a worker. The key is for all of the process's memory.
  QueuePairs(softib_hw* hw, std::uint8_t port, std::uint32_t pdn, std::uint32_t key,
             std::function<void(Packet&)> receiver);

  // The address has passed check_send().
  void send(unsigned qpn, const Mad& mad, const Address& to);

 private:
  static constexpr std::uint32_t kDepth = 8;

  struct SendEntry {
    softib_send_wqe wqe;
    Mad mad;
  };
  struct ReceiveEntry {
    softib_recv_wqe wqe;
    softib_sge sge;
  };
  struct Buffer {
    Grh grh;
    Mad mad;
  };
  struct Pair {
    Queue<SendEntry, kDepth> sends;
    Queue<ReceiveEntry, kDepth> receives;
    std::array<Buffer, kDepth - 1> buffers{};
    std::deque<Packet> unsent;
    std::unique_ptr<softib_hw_qp, void (*)(softib_hw_qp*)> qp{nullptr, softib_hw_destroy_qp};
  };

  void create(unsigned qpn, std::uint32_t pdn);
  void post_send(Pair& pair, const Mad& mad, const Address& to) const;
  void post_receive(unsigned qpn, std::size_t index);
  void on_completion();
  [[nodiscard]] Address sender_of(const softib_cqe& cqe, const Grh& grh) const;
  void on_work();

  softib_hw* const hw_;
  const std::uint8_t port_;
  const std::uint32_t key_;
  const std::function<void(Packet&)> receiver_;
  std::vector<Packet> arrived_;
  std::vector<Packet> handling_;
  Scoped<> work_{Work::calling<&QueuePairs::on_work>(this)};
  Queue<softib_cqe, 4 * kDepth> completions_;
  std::unique_ptr<softib_hw_cq, void (*)(softib_hw_cq*)> cq_{nullptr, softib_hw_destroy_cq};
  std::array<Pair, 2> pairs_;
};

}  // namespace softib::mad
