// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A packet in a timed fabric, and the pool of them.
#pragma once

#include <array>
#include <cstdint>

#include "fabric/link/delay_queue.hpp"
#include "fabric/link/link.hpp"
#include "fabric/time/event_queue.hpp"

namespace softib::fabric::timed {

struct Outlet;
class Source;

// A credit is for so many bytes, IBA 7.9.
constexpr std::uint32_t kBlockBytes = 64;

// It has what switches go by. Only one that an adapter or an agent has sent has a cargo.
struct Packet : Event {
  Packet() : Event(Kind::kFree) {}

  // Takes all that it keeps of a burst of one packet.
  void describe(const Burst& burst);
  // The burst's payload refers to the extent.
  [[nodiscard]] Burst burst(Extent& extent) const;

  [[nodiscard]] std::uint16_t blocks() const { return (bytes + kBlockBytes - 1) / kBlockBytes; }
  // About the memory that it takes, if it has a cargo.
  [[nodiscard]] std::uint32_t weight() const {
    return payload_bytes + sizeof(Packet) + sizeof(Held);
  }
  [[nodiscard]] agent::Traffic traffic() const {
    return {1, bytes / 4U, sl, vl, is_multicast_lid(dlid)};
  }
  [[nodiscard]] std::uint32_t longest_payload() const { return payload_bytes; }
  [[nodiscard]] bool is_notification() const { return (marks & Burst::kBecn) != 0; }

  std::uint8_t sl = 0;
  std::uint8_t vl = 0;
  std::uint8_t from_vl = 0;
  std::uint8_t input = 0;  // The port that it came into this switch by, else 0.
  std::uint8_t hops = 0;
  std::uint8_t marks = 0;
  Fate fate = Fate::kAcross;  // On its cable.
  bool shares_input = false;  // The packet before it there went to another output.
  std::uint16_t dlid = 0;
  std::uint16_t p_key = 0;
  std::uint16_t bytes = 0;  // From the LRH through the VCRC.
  std::uint16_t payload_bytes = 0;
  Outlet* at = nullptr;    // On a cable that of the port ahead, and else the one to leave by.
  Outlet* from = nullptr;  // Whose credits it holds, if any.
  // While it waits: the next from its input, and if it is the first of those, the last.
  Packet* behind = nullptr;
  Packet* last = nullptr;
  std::uint64_t expiry_ps = kNeverPs;  // Of its lifetime in this switch.
  std::uint32_t duration_ps = 0;       // On its last cable.
  std::uint32_t psn = 0;
  Packet* original = nullptr;  // Of a multicast copy that has yet to leave its switch.
  Source* source = nullptr;    // Of a CNP, the one that it is for.
  std::uint64_t sent_ps = 0;
  Box<Held> cargo;
  std::uint16_t slid = 0;
  std::uint16_t copies = 0;
  std::uint8_t static_rate = 0;
  bool counted = false;  // In the search for deadlocks.
};

// As for a burst.
void drop(Port& port, const Packet& packet, DropReason reason);

class PacketPool : Immovable {
 public:
  static constexpr std::uint32_t kMaxPackets = 1U << 22;

  PacketPool() = default;
  ~PacketPool();

  // Null if there are too many, or memory runs out. Never sleeps.
  Packet* make() { return free_ != nullptr || grow() ? &take_free() : nullptr; }
  void free(Packet& packet);
  [[nodiscard]] std::uint32_t count() const { return count_; }

  // Gives back nearly all memory. There must be no packets.
  void shrink();

  // The action may free packets and make them.
  template <typename Action>
  void for_each(Action action) {
    for (Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
      for (Packet& packet : chunk->packets) {
        if (packet.kind != Event::Kind::kFree) {
          action(packet);
        }
      }
    }
  }

 private:
  struct Chunk {
    Chunk* next = nullptr;
    std::array<Packet, (4096 - sizeof(void*)) / sizeof(Packet)> packets;
  };

  bool grow();
  void thread(Chunk& chunk);
  Packet& take_free();

  Chunk* chunks_ = nullptr;
  Packet* free_ = nullptr;
  std::uint32_t count_ = 0;
};

}  // namespace softib::fabric::timed
