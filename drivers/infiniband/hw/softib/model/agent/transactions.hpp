// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's request side: a node's own requests and traps, until each is answered.
#pragma once

#include <cstdint>

#include "agent/managed.hpp"
#include "base/list.hpp"
#include "base/work.hpp"
#include "wire/notice.hpp"

namespace softib::agent {

// Its maker fills the request, and hands it over with Transactions::start().
class Transaction : public Listed<Transaction> {
 public:
  enum class End : std::uint8_t { kAnswered, kTimedOut, kFlushed };

  // Takes the transaction back, with the reply if it was answered. Called with no spinning lock
  // held, but must not sleep.
  virtual void finish(End end, const Mad* reply) = 0;

  Mad request{};
  MadAddress to;
  std::uint8_t port = 0;
  std::uint32_t attempt_limit = 0;
  std::uint64_t timeout_ns = 0;

  // The request side fills these.
  std::uint32_t attempts = 0;
  std::uint64_t sent_ns = 0;
  std::uint64_t due_ns = 0;

 protected:
  ~Transaction() = default;
};

// No call sleeps, but for the destructor.
class Transactions : Immovable {
 public:
  static constexpr unsigned kMaxRequests = 64;

  explicit Transactions(ManagedNode& node);
  ~Transactions();

  // The MAD core numbers its agents below 2^24 in this half of a transaction id.
  static constexpr std::uint64_t kIdPrefix = 0x736f'6674;
  static bool is_own_id(std::uint64_t id) { return id >> 32 == kIdPrefix; }

  // False if the node has too many requests in progress.
  [[nodiscard]] bool start(Transaction& transaction);

  // Ends the request that a response is for, if there is one.
  void take_reply(const Mad& reply);

  // A port has one trap of each number at a time. If memory runs out the trap is lost.
  void raise(std::uint8_t port, TrapNumber number, const NoticeDetails& details);
  void repress(std::uint64_t transaction_id);

  // A port's link has changed, or a subnet manager has programmed it. So traps that waited may be
  // able to go, and those that have backed off may be heard.
  void reconsider();

  // Ends everything.
  void flush();

 private:
  class Trap;
  struct Attempt;

  void on_work();
  bool next_attempt(Attempt& attempt);
  bool prepare(Transaction& transaction, std::uint64_t now, Attempt& attempt);
  void begin(Transaction& transaction);
  void hasten(Transaction& transaction, std::uint64_t due_ns);
  Transaction* find(std::uint64_t transaction_id);

  ManagedNode& node_;
  SpinLock lock_;  // Guards the rest, and the transactions on the list.
  List<Transaction> list_;
  std::uint32_t last_id_ = 0;
  Work work_{Work::calling<&Transactions::on_work>(this)};
};

}  // namespace softib::agent
