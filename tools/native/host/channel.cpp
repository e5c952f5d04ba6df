// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "host/channel.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace softib::native {
namespace {

// Sealed, as the host would die of touching a page that the program had cut off.
Channel* share(Fd& memory) {
  memory = Fd(checked(memfd_create("softib", MFD_CLOEXEC | MFD_ALLOW_SEALING), "shared memory"));
  checked(ftruncate(memory.get(), sizeof(Channel)), "shared memory");
  checked(fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL),
          "shared memory");
  void* address =
      mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  checked(address != MAP_FAILED ? 0 : -1, "shared memory");
  return static_cast<Channel*>(address);
}

}  // namespace

ChannelEnd::ChannelEnd(Loop& loop, Owner& owner, std::array<Fd, kPassedCount>& passed)
    : owner_(owner),
      shared_(share(passed[kMemory]), [](Channel* shared) { munmap(shared, sizeof(*shared)); }) {
  // Each write is an edge, so the count never has to be read.
  doorbell_.emplace(loop, Fd(checked(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")),
                    EPOLLIN | EPOLLET, [this](std::uint32_t) { work_.queue(); });
  passed[kDoorbell] = Fd(checked(fcntl(doorbell_->fd(), F_DUPFD_CLOEXEC, 0), "eventfd"));

  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC), "a pipe");
  passed[kBell] = Fd(ends[0]);
  // The pages of a user's pipes are limited, and this one holds a byte.
  fcntl(ends[1], F_SETPIPE_SZ, 1);
  bell_.emplace(loop, Fd(ends[1]), 0, [this](std::uint32_t) { owner_.end(); });
}

ChannelEnd::~ChannelEnd() { shared_->removed = 1; }

bool ChannelEnd::take_messages() {
  Ring& ring = shared_->to_host;
  const std::uint32_t count = ring.written - read_;
  broken_ = broken_ || count > Ring::kSlots;
  for (std::uint32_t taken = 0; taken < count && !broken_; ++taken) {
    Slot slot;
    std::memcpy(&slot, &ring.at(read_), sizeof(slot));
    // The compiler must not go back to the ring for a field.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    ring.read.store(++read_, std::memory_order_release);
    take_slot(slot);
  }
  if (broken_) {
    owner_.end();
  }
  return count != 0 && !broken_;
}

void ChannelEnd::take_slot(const Slot& slot) {
  mad::Bytes part(reinterpret_cast<const std::uint8_t*>(&slot), sizeof(slot));
  if (long_message_.empty()) {
    const std::size_t length = std::size_t{slot.envelope.length} - sizeof(slot.envelope);
    part = mad::bytes_of(slot.mad);
    if (length <= part.size()) {
      return owner_.take(slot.envelope, part.first(length));
    }
    if (length > mad::kMaxMessageBytes) {
      broken_ = true;
      return;
    }
    long_envelope_ = slot.envelope;
  }
  const std::size_t missing = long_envelope_.length - sizeof(long_envelope_) - long_message_.size();
  part = part.first(std::min(missing, part.size()));
  long_message_.insert(long_message_.end(), part.begin(), part.end());
  if (part.size() == missing) {
    owner_.take(long_envelope_, std::exchange(long_message_, {}));
  }
}

// Whatever the program writes in its count, it spoils only its own messages.
Slot* ChannelEnd::free_slot() {
  Ring& ring = shared_->to_program;
  return written_ - ring.read < Ring::kSlots ? &ring.at(written_) : nullptr;
}

void ChannelEnd::deliver(const mad::Envelope& envelope, mad::Bytes message) {
  Slot* slot = backlog_.empty() && message.size() <= sizeof(Mad) ? free_slot() : nullptr;
  if (slot != nullptr) {
    slot->envelope = envelope;
    std::memcpy(&slot->mad, message.data(), message.size());
    shared_->to_program.written.store(++written_, std::memory_order_release);
  } else if (backlog_bytes_ < kMaxBacklogBytes) {
    std::vector<std::uint8_t>& whole =
        backlog_.emplace_back(slots_for(envelope.length) * sizeof(Slot));
    std::memcpy(whole.data(), &envelope, sizeof(envelope));
    std::memcpy(&whole[sizeof(envelope)], message.data(), message.size());
    backlog_bytes_ += whole.size();
  }
  busy_ = true;
  work_.queue();
}

bool ChannelEnd::send_backlog() {
  if (backlog_.empty()) {
    return false;
  }
  shared_->backlog = 1;
  std::uint32_t count = 0;
  for (Slot* slot = nullptr;
       count < Ring::kSlots && !backlog_.empty() && (slot = free_slot()) != nullptr; ++count) {
    const std::vector<std::uint8_t>& whole = backlog_.front();
    std::memcpy(slot, &whole[front_sent_bytes_], sizeof(Slot));
    shared_->to_program.written.store(++written_, std::memory_order_release);
    backlog_bytes_ -= sizeof(Slot);
    front_sent_bytes_ += sizeof(Slot);
    if (front_sent_bytes_ == whole.size()) {
      front_sent_bytes_ = 0;
      backlog_.pop_front();
    }
  }
  shared_->backlog = backlog_.empty() ? 0 : 1;
  return count != 0;
}

void ChannelEnd::ring(bool unasked) {
  full_barrier();
  if (shared_->to_program.read != written_ && (unasked || shared_->sleepers != 0) &&
      shared_->rung.exchange(1) == 0) {
    const char byte = 0;
    [[maybe_unused]] const ssize_t ignored = write(bell_->fd(), &byte, 1);
  }
}

// Comes again after the work that the messages cause, so one ring tells of all their answers.
void ChannelEnd::on_work() {
  const bool sent = send_backlog();
  if (take_messages()) {
    busy_ = true;
    work_.queue();
    return ring(false);
  }
  shared_->host = Channel::Host::kDozing;
  ring(false);
  busy_ = busy_ || sent;
  if (!broken_ && (sent || shared_->to_host.written != read_)) {
    work_.queue();
  }
  if (!doze_.timer_set()) {
    doze_.queue_by(now_ns() + Channel::kDozeNs);
  }
}

void ChannelEnd::on_doze() {
  const std::uint64_t time_ns = doze_.check_timer();
  if (std::exchange(busy_, false)) {
    doze_.queue_by(time_ns + Channel::kDozeNs);
  } else {
    shared_->host = Channel::Host::kAsleep;
  }
  ring(true);
  if (!broken_ && shared_->to_host.written != read_) {
    work_.queue();
  }
}

}  // namespace softib::native
