// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A cable, and the link that trains over it.
//
// This class is the plain kind, which packets cross untouched. The other kinds derive from it.
#pragma once

#include <array>
#include <cstdint>

#include "fabric/topology/node.hpp"

namespace softib::fabric {

class QueuedLink;

enum class Fate : std::uint8_t { kAcross, kHeldBack, kLost, kBadCrc, kNoRoom };
enum class LinkDowned : bool { kNotCounted, kCounted };

class Link : public Retirable, Immovable {
 public:
  // The second end is null if it is on another machine.
  using Ends = std::array<Port*, 2>;

  // What can keep a link down, besides its ports. The first three are an enum softib_pull, as the
  // first end sees it.
  enum Hindrance : std::uint8_t {
    kPulled = SOFTIB_PULL_CABLE,
    kFirstDrained = SOFTIB_PULL_NODE,
    kSecondDrained = SOFTIB_PULL_PEER,
    kAnyPull = kPulled | kFirstDrained | kSecondDrained,
    kFlapping = 8,
    kUnfitted = 16,
  };

  // An update fits it, once both ports know it.
  Link(const Ends& ends, agent::LinkRate rate) : Retirable{}, ends_(ends), rate_(rate) {}
  virtual ~Link() = default;
  // A virtual destructor must be able to name it, though only Destroy frees a link.
  static void operator delete(void* memory) { softib_os_free(memory); }

  // For the data path, in a read section. A link that is_plain() needs none of the others.

  [[nodiscard]] Port* far_end(const Port& end) const {
    return &end == ends_[0] ? ends_[1] : ends_[0];
  }
  [[nodiscard]] bool is_plain() const { return plain_.get(); }
  // Of the next packets, how many to carry() as one burst: those that it leaves alone, or else 1.
  virtual std::uint32_t clear_run(const Port& /*from*/, std::uint32_t /*packets*/) { return 1; }
  virtual Fate carry(const Port& /*from*/, const Burst& /*packet*/, std::uint8_t /*hops*/,
                     Runner& /*runner*/) {
    return Fate::kAcross;
  }
  // How many of some packets the sender may send now. If not all, it will be resumed.
  virtual std::uint32_t admit(Port& /*from*/, std::uint8_t /*vl*/, std::uint32_t packets,
                              Sender& /*sender*/) {
    return packets;
  }

  // These need the fabric's mutex.

  [[nodiscard]] const Ends& ends() const { return ends_; }
  [[nodiscard]] agent::LinkRate rate() const { return rate_; }
  // Takes it down, and trains it again if nothing hinders and both its ends allow. If it stays
  // down, the reply with that transaction id may still cross.
  virtual void retrain(LinkDowned counting, std::uint64_t parting_reply = 0);
  // Takes both ends of a trained link back to Init, that one first.
  virtual void return_to_init(Port& end);
  // Adds some hindrances or takes them away, and retrains if that makes a difference.
  void hinder(unsigned mask, bool hindered);
  [[nodiscard]] Hindrance drain_of(const Port& end) const {
    return &end == ends_[0] ? kFirstDrained : kSecondDrained;
  }
  virtual void describe(const Port& end, softib_port_state& state);
  // Null unless it is of a kind that takes faults and taps.
  virtual QueuedLink* queued() { return nullptr; }

  // Ends its work, without the mutex, once it has been down for a grace period and its ports have
  // forgotten it. It can be destroyed after another.
  virtual void close() {}

  Link* next_to_go = nullptr;  // In an update that removes it.

 protected:
  [[nodiscard]] Shared& shared() const { return ends_[0]->node->shared(); }

  static constexpr agent::LinkRate kNoLimit{12, SOFTIB_SPEED_NDR};

  const Ends ends_;
  const agent::LinkRate rate_;
  agent::LinkRate limit_ = kNoLimit;  // Of what it trains to.
  std::uint8_t hindrances_ = kUnfitted;
  Relaxed<bool> plain_{true};

  friend class FaultyLink;
};

// The port at the other end of a port's cable, if that is on this machine. Needs the fabric's mutex
// or a read section.
inline Port* peer_of(const Port& port) {
  const Link* link = port.link.get();
  return link != nullptr ? link->far_end(port) : nullptr;
}

// What retrain() and return_to_init() do at one end. A rate of 0 leaves it down.
void set_rate(Port& end, agent::LinkRate rate, LinkDowned counting);
void end_returns_to_init(Port& end);

}  // namespace softib::fabric
