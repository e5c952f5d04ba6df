// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A stand-in for the fabric that a test can watch and disturb, a packet at a time.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "base/work.hpp"
#include "port/port.hpp"
#include "support/driver.hpp"

namespace softib {

// A burst that owns its payload.
struct Packet {
  explicit Packet(const Burst& burst);
  [[nodiscard]] Burst borrow(Extent& extent) const;

  Burst headers;
  driver::Bytes payload;
};

// Joins any number of two-port CAs. Port p of the nth CA has LID 16 n + 4 p and an LMC of 2.
class TestLink {
 public:
  enum class Fate { kPass, kDrop, kDuplicate, kDelay, kRefuse };

  // With a seed, its adapters are strict.
  explicit TestLink(std::optional<std::uint64_t> seed = {});
  TestLink(const TestLink&) = delete;
  TestLink& operator=(const TestLink&) = delete;
  ~TestLink();

  Ca& add_ca();

  // Sends a packet that no adapter made.
  void inject(const Burst& burst);

  // Lets those go on whose packets were refused.
  void make_room();

  // Drops the next packets of an operation, after letting some pass.
  void drop_next(Operation operation, int count = 1, int after = 0);

  // Packets that were sent.
  [[nodiscard]] std::size_t count(Operation operation) const;

  // Asked for each packet, if set. Neighbours that pass stay one burst.
  std::function<Fate(const Burst&)> fate;
  // If set, says of each packet whether its burst is cut before it.
  std::function<bool()> cut_here;
  std::uint64_t delay_ns = kMillisecondNs;
  bool logging = true;
  bool long_bursts = false;

  std::vector<Burst> sent;  // Headers, a packet each; the payloads tell only their length.
  std::size_t bursts = 0;
  std::vector<DropReason> drops;
  std::vector<Failure> mistakes;
  const std::optional<std::uint64_t> strict_seed;

 private:
  class TestCa;
  class TestPort;

  std::uint32_t transmit(const Burst& burst, Sender& sender, Runner& runner);
  void deliver(const Burst& burst, Runner& runner);
  void deliver_delayed();

  std::vector<std::unique_ptr<TestCa>> cas_;
  List<Sender> parked_;
  std::deque<std::pair<std::uint64_t, Packet>> delayed_;
  Work timer_;
};

}  // namespace softib
