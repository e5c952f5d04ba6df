// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "agent/transactions.hpp"

#include <algorithm>
#include <cstddef>

#include "agent/events.hpp"

namespace softib::agent {
namespace {

constinit LockClass transactions_class{"softib_transactions", {}};

// The time of a trap that has nowhere to go, and so needs no timer.
constexpr std::uint64_t kNever = ~std::uint64_t{0};

bool is_trap(const Transaction& transaction) { return transaction.request.method == Method::kTrap; }

// SubnetTimeout bounds a port's rate of traps, IBA 13.4.9. Kept between 17 ms and 17 s.
std::uint64_t trap_interval_ns(const ManagedPort& port) {
  return timeout_ns(std::clamp<std::uint8_t>(port.subnet_timeout.get(), 12, 22));
}

// Each wait for a TrapRepress is twice the last, up to 256 intervals.
std::uint64_t trap_wait_ns(const ManagedPort& port, std::uint32_t attempts) {
  return trap_interval_ns(port) << std::min(attempts, 8U);
}

bool can_send_traps(const ManagedPort& port) {
  return port.sm_lid.get() != 0 && port.lid.get() != 0 && port.state.get() != PortState::kDown;
}

const char* meaning_of(TrapNumber number) {
  switch (number) {
    case TrapNumber::kLinkStateChange:
      return "a link has changed";
    case TrapNumber::kLinkIntegrity:
      return "a link has too many errors";
    case TrapNumber::kBufferOverrun:
      return "a port has too many buffer overruns";
    case TrapNumber::kFlowControlWatchdog:
      return "a link has brought no credits for too long";
    case TrapNumber::kLocalChange:
      return "its capabilities or its description have changed";
    case TrapNumber::kSystemImageGuidChange:
      return "its system image GUID has changed";
    case TrapNumber::kBadMKey:
      return "bad M_Key";
    case TrapNumber::kBadQKey:
      return "bad Q_Key";
    default:
      return "bad P_Key";
  }
}

}  // namespace

class Transactions::Trap final : public Transaction {
 public:
  Trap(const ManagedNode& node, std::uint8_t its_port, TrapNumber its_number) : number(its_number) {
    port = its_port;
    request.start(MadClass::kSubn, 1, Method::kTrap, Attr::kNotice);
    std::uint8_t type = is_of_key() ? NoticeHeader::kSecurity : NoticeHeader::kInformational;
    if (number < TrapNumber::kLocalChange) {
      type = NoticeHeader::kUrgent;
    }
    request.write(Mad::kData, NoticeHeader{static_cast<std::uint8_t>(NoticeHeader::kGeneric | type),
                                           Be24::of(static_cast<std::uint32_t>(node.type)),
                                           Be16::of(static_cast<std::uint16_t>(number)),
                                           {},
                                           {}});
  }

  void finish(End /*end*/, const Mad* /*reply*/) override { Destroy()(this); }

  [[nodiscard]] bool is_of_key() const { return number >= TrapNumber::kBadMKey; }
  // Any packet can cause one of these.
  [[nodiscard]] bool is_violation() const {
    return is_of_key() ||
           (number >= TrapNumber::kLinkIntegrity && number <= TrapNumber::kFlowControlWatchdog);
  }

  // Takes new details, and keeps the flags of local changes that are still unreported.
  void update(const NoticeDetails& details) {
    const auto old = request.read<LocalChangeDetails>(kNoticeDetails);
    request.write(kNoticeDetails, details);
    if (number == TrapNumber::kLocalChange) {
      auto merged = request.read<LocalChangeDetails>(kNoticeDetails);
      merged.other_local_changes.set(merged.other_local_changes.get() |
                                     old.other_local_changes.get());
      merged.change_flags.set(merged.change_flags.get() | old.change_flags.get());
      request.write(kNoticeDetails, merged);
    }
  }

  // The port may have got its LID since the trap was raised.
  void sign(Be16 lid) {
    request.write(Mad::kData + offsetof(NoticeHeader, issuer_lid), lid);
    if (number == TrapNumber::kLinkStateChange) {
      request.write(kNoticeDetails + offsetof(LinkStateChangeDetails, lid), lid);
    } else if (number == TrapNumber::kSwitchBadPKey) {
      request.write(kNoticeDetails + offsetof(SwitchBadPKeyDetails, switch_lid), lid);
    } else if (!is_of_key()) {
      static_assert(offsetof(LocalChangeDetails, lid) == offsetof(LinkErrorDetails, lid));
      static_assert(offsetof(LocalChangeDetails, lid) == offsetof(SystemImageGuidDetails, lid));
      request.write(kNoticeDetails + offsetof(LocalChangeDetails, lid), lid);
    }
  }

  TrapNumber number;
  // A violation's trap stays for an interval after it was sent, to hold the next one back.
  bool repressed = false;
};

// What the worker does next, once it has let go of the lock.
struct Transactions::Attempt {
  Transaction* timed_out = nullptr;
  Mad mad{};
  MadAddress to;
  std::uint8_t port = 0;
};

Transactions::Transactions(ManagedNode& node) : node_(node), lock_(transactions_class) {}

Transactions::~Transactions() {
  work_.stop();
  flush();
}

bool Transactions::start(Transaction& transaction) {
  const Guard guard(lock_);
  unsigned requests = 0;
  for (const Transaction* each = list_.front(); each != nullptr; each = list_.next(*each)) {
    requests += is_trap(*each) ? 0 : 1;
  }
  if (requests >= kMaxRequests) {
    return false;
  }
  transaction.due_ns = 0;
  list_.push_back(transaction);
  begin(transaction);
  return true;
}

void Transactions::take_reply(const Mad& reply) {
  Transaction* transaction = nullptr;
  {
    const Guard guard(lock_);
    transaction = find(reply.transaction_id.get());
    if (transaction == nullptr || is_trap(*transaction) ||
        transaction->request.mgmt_class != reply.mgmt_class) {
      return;
    }
    transaction->unlink();
  }
  transaction->finish(Transaction::End::kAnswered, &reply);
}

void Transactions::raise(std::uint8_t port, TrapNumber number, const NoticeDetails& details) {
  const Guard guard(lock_);
  Trap* trap = nullptr;
  for (Transaction* each = list_.front(); each != nullptr; each = list_.next(*each)) {
    if (is_trap(*each) && each->port == port && static_cast<Trap*>(each)->number == number) {
      trap = static_cast<Trap*>(each);
    }
  }
  if (trap == nullptr) {
    trap = make_box<Trap>(Alloc::kNoWait, node_, port, number).release();
    if (trap == nullptr) {
      return;
    }
    list_.push_back(*trap);
  } else if (!trap->is_violation()) {
    trap->due_ns = 0;
  } else if (!trap->repressed) {
    return;
  }
  // With a new id, a TrapRepress that is on its way for the last change can't end this one.
  trap->repressed = false;
  trap->update(details);
  begin(*trap);
}

void Transactions::repress(std::uint64_t transaction_id) {
  const Guard guard(lock_);
  Transaction* transaction = find(transaction_id);
  if (transaction == nullptr || !is_trap(*transaction)) {
    return;
  }
  auto* trap = static_cast<Trap*>(transaction);
  trap->repressed = true;
  if (!trap->is_violation() || trap->due_ns == kNever) {
    trap->unlink();
    Destroy()(trap);
  } else {
    hasten(*trap, trap->sent_ns + trap_interval_ns(node_.port(trap->port)));
  }
}

void Transactions::reconsider() {
  const Guard guard(lock_);
  for (Transaction* each = list_.front(); each != nullptr; each = list_.next(*each)) {
    const ManagedPort& port = node_.port(each->port);
    if (is_trap(*each) && can_send_traps(port)) {
      each->attempts = 0;
      // A subnet manager programs the routes after the LIDs, so at once would be too soon.
      hasten(*each, now_ns() + trap_interval_ns(port));
    }
  }
}

void Transactions::flush() {
  for (;;) {
    Transaction* transaction = nullptr;
    {
      const Guard guard(lock_);
      transaction = list_.pop_front();
    }
    if (transaction == nullptr) {
      return;
    }
    transaction->finish(Transaction::End::kFlushed, nullptr);
  }
}

void Transactions::begin(Transaction& transaction) {
  transaction.request.transaction_id.set(kIdPrefix << 32 | ++last_id_);
  transaction.attempts = 0;
  work_.queue();
}

void Transactions::hasten(Transaction& transaction, std::uint64_t due_ns) {
  if (due_ns < transaction.due_ns) {
    transaction.due_ns = due_ns;
    work_.queue();
  }
}

Transaction* Transactions::find(std::uint64_t transaction_id) {
  Transaction* each = list_.front();
  while (each != nullptr && each->request.transaction_id.get() != transaction_id) {
    each = list_.next(*each);
  }
  return each;
}

void Transactions::on_work() {
  if (!node_.pins.try_pin()) {
    return;
  }
  for (Attempt attempt; next_attempt(attempt);) {
    if (attempt.timed_out != nullptr) {
      std::exchange(attempt.timed_out, nullptr)->finish(Transaction::End::kTimedOut, nullptr);
    } else {
      node_.send(attempt.port, attempt.to, attempt.mad);
    }
  }
  node_.pins.unpin();
}

// If nothing is due, sets the timer for what is next.
bool Transactions::next_attempt(Attempt& attempt) {
  const Guard guard(lock_);
  const std::uint64_t now = now_ns();
  std::uint64_t earliest_ns = kNever;
  for (Transaction* next = list_.front(); next != nullptr;) {
    Transaction& transaction = *std::exchange(next, list_.next(*next));
    if (transaction.due_ns > now) {
      earliest_ns = std::min(earliest_ns, transaction.due_ns);
    } else if (prepare(transaction, now, attempt)) {
      return true;
    }
  }
  if (earliest_ns != kNever) {
    work_.queue_at(earliest_ns);
  }
  return false;
}

// False for a trap that has ended or must wait.
bool Transactions::prepare(Transaction& transaction, std::uint64_t now, Attempt& attempt) {
  const ManagedPort& port = node_.port(transaction.port);
  if (is_trap(transaction)) {
    auto& trap = static_cast<Trap&>(transaction);
    if (trap.repressed) {
      trap.unlink();
      Destroy()(&trap);
      return false;
    }
    if (!can_send_traps(port)) {
      trap.due_ns = kNever;
      return false;
    }
    trap.timeout_ns = trap_wait_ns(port, trap.attempts);
    trap.sign(Be16::of(port.lid.get()));
    if (const auto number = static_cast<std::uint16_t>(trap.number); trap.attempts == 0) {
      announce(node_, {"trap", port.number, number}, "sends trap ", number, ": ",
               meaning_of(trap.number));
    }
  } else if (transaction.attempts >= transaction.attempt_limit) {
    transaction.unlink();
    attempt.timed_out = &transaction;
    return true;
  }

  ++transaction.attempts;
  transaction.sent_ns = now;
  transaction.due_ns = now + transaction.timeout_ns;
  attempt.mad = transaction.request;
  attempt.port = transaction.port;
  attempt.to = transaction.to;
  if (attempt.to.dlid == 0) {
    attempt.to.dlid = port.sm_lid.get();
    attempt.to.sl = port.sm_sl.get();
  }
  return true;
}

}  // namespace softib::agent
